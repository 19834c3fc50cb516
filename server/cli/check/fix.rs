//! `--fix`, `--diff` and `--replace-model`: the editor's fixes, applied in memory until none is left.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};

use super::bounds::Bounds;
use super::changes::{self, Changes};
use super::{Args, Scope, write};
use crate::cli::format::Format;
use crate::cli::session::Session;
use crate::cli::terminal::{self, say};
use crate::codex::Model;
use crate::codex::disk::File;
use crate::fixes::{Fix, Safety, swap};
use crate::words::{code, nearest};
use crate::workspace::Workspace;

pub enum Outcome {
    Shown { has_changes: bool },
    Written(Changes),
}

/// A file as it was, and the titles of what was done to it.
pub struct Fixed {
    pub original: Arc<File>,
    pub titles: Vec<String>,
}

#[derive(Default)]
struct Log {
    fixed: BTreeMap<Arc<Path>, Fixed>,
}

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
    let fixed: Vec<Fixed> = log.fixed.into_values().collect();
    if args.diff {
        write::diff(out, &session.workspace, &fixed)?;
        // The diff alone goes to standard output, so that it can be piped.
        Changes { agents, ..Changes::default() }.write(&mut anstream::stderr())?;
        if fixed.is_empty() && args.format == Format::Text {
            say("note", "there is nothing to change");
        }
        return Ok(Outcome::Shown { has_changes: !fixed.is_empty() });
    }
    write::files(&session.workspace, &fixed)?;
    let fixed = fixed.into_iter().map(|fixed| (terminal::path(&fixed.original.path), fixed.titles)).collect();
    Ok(Outcome::Written(Changes { fixed, agents }))
}

impl Log {
    fn record(&mut self, fix: &Fix) {
        for change in &fix.changes {
            let entry = self.fixed.entry(change.file.real.clone());
            entry
                .or_insert_with(|| Fixed { original: change.file.clone(), titles: Vec::new() })
                .titles
                .push(fix.title.clone());
        }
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
