//! `--fix`, `--diff` and `--replace-model`: the editor's fixes, applied in memory until none is left.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::bounds::Bounds;
use super::changes::{self, Changes};
use super::{Args, Scope, diff, write};
use crate::cli::terminal::{self, say};
use crate::codex::Model;
use crate::codex::disk::{Disk, File};
use crate::core::session::Session;
use crate::fixes::{Fix, Safety, swap};
use crate::text::{code, nearest};
use crate::workspace::Workspace;

pub enum Outcome {
    Shown { has_changes: bool },
    Written(Changes),
}

/// A file as it was and as it is to be, and the titles of what was done to it.
pub struct Fixed {
    pub original: Arc<File>,
    pub result: Arc<File>,
    pub titles: Vec<String>,
}

/// By real path, each changed file as it was, and its fixes' titles.
#[derive(Default)]
struct Log(BTreeMap<Arc<Path>, (Arc<File>, Vec<String>)>);

pub fn run(args: &Args, session: &mut Session, scope: &Scope, out: &mut dyn Write) -> Result<Outcome> {
    let before = changes::states(&session.workspace);
    let mut log = Log::default();
    for (old, new) in &args.replace_model {
        replace_model(&mut session.workspace, scope, old, new, &mut log)?;
    }
    if args.fix || args.diff && args.replace_model.is_empty() {
        let allowed = if args.unsafe_fixes { Safety::Unsafe } else { Safety::Safe };
        let bounds = Bounds::of(&session.workspace, scope);
        let files =
            |workspace: &Workspace| scope.files(workspace).iter().map(|file| file.real.clone()).collect();
        session.workspace.fix_all(files, allowed, |fix| bounds.allow(fix), |fix| log.record(fix));
        bounds.report();
    }
    let agents = changes::between(&before, &changes::states(&session.workspace));
    let fixed = log.finish(&session.workspace);
    if args.diff {
        let is_masked =
            fixed.iter().try_fold(false, |any, fixed| diff::write(out, fixed).map(|is| any || is))?;
        out.flush()?;
        // The diff alone goes to standard output, so that it can be piped.
        let _ = Changes { agents, ..Changes::default() }.write(&mut anstream::stderr());
        if fixed.is_empty() {
            say("note", "there is nothing to change");
        } else if is_masked {
            say("note", "what may be a secret is masked, so apply this with --fix and not with `patch`");
        }
        return Ok(Outcome::Shown { has_changes: !fixed.is_empty() });
    }
    write::files(&fixed)?;
    let fixed = fixed.into_iter().map(|fixed| (terminal::path(&fixed.original.path), fixed.titles)).collect();
    Ok(Outcome::Written(Changes { fixed, agents }))
}

impl Log {
    fn record(&mut self, fix: &Fix) {
        for change in &fix.changes {
            let entry = self.0.entry(change.file.real.clone());
            entry.or_insert_with(|| (change.file.clone(), Vec::new())).1.push(fix.title.clone());
        }
    }

    fn finish(self, workspace: &Workspace) -> Vec<Fixed> {
        let fixed = self.0.into_values().filter_map(|(original, titles)| {
            Some(Fixed { result: workspace.disk.toml(&original.path)?, original, titles })
        });
        fixed.filter(|fixed| fixed.result.document.text != fixed.original.document.text).collect()
    }
}

fn replace_model(
    workspace: &mut Workspace,
    scope: &Scope,
    old: &str,
    new: &str,
    log: &mut Log,
) -> Result<()> {
    let bounds = Bounds::of(workspace, scope);
    let mut found = false;
    for file in scope.files(workspace) {
        // One key at a time, since each swap moves the rest.
        let mut skipped = 0;
        while let Some(cx) = workspace.contexts(&file.real).first().copied() {
            let Some(site) = cx.model_sites().filter(|site| site.name == old && old != new).nth(skipped)
            else {
                break;
            };
            let slugs = cx.catalog().models.iter().map(|model| &*model.slug);
            let foreign = Model { slug: new.to_owned(), ..Model::default() };
            let target = match (cx.catalog().get(new), nearest(new, slugs)) {
                (Some(model), _) => model,
                (None, _) if !cx.uses_openai() || cx.catalog().lookup(new).is_some() => &foreign,
                (None, Some(meant)) => {
                    bail!("{} is not in Codex's catalog: did you mean {}?", code(new), code(meant))
                }
                (None, None) => {
                    bail!("{} is not in Codex's catalog: `codex-agents-lsp models` lists it", code(new))
                }
            };
            let fix = swap::swap(&cx, site, target);
            found = true;
            if bounds.allow(&fix) && workspace.apply(&fix) {
                log.record(&fix);
            } else {
                skipped += 1;
            }
        }
    }
    bounds.report();
    if !found {
        say("note", &format!("no file names {}", code(old)));
    }
    Ok(())
}
