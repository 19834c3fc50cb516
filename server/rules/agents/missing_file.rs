use std::path::{Path, PathBuf};

use crate::analysis::key_faults;
use crate::analysis::{Context, FileKind, Subject};
use crate::codex::config::LayerConfig;
use crate::codex::discovery::StrayKind;
use crate::codex::disk::{Kind, Place, normalized, relative};
use crate::codex::paths::BadFile;
use crate::fixes::{Fix, Safety};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Item, Span, dotted};
use crate::text::{code, nearest};

pub const RULE: Rule = Rule {
    name: "missing-file",
    severity: "error; warning for a dangling link",
    explanation: "A path leads to nothing that Codex can use.

A relative path starts at the folder of the file that it is in, so in `.codex/config.toml` it starts at \
`.codex/`, not at the project's root. Codex resolves it only if that file is valid on its own: beside a \
partial table such as `[mcp_servers.x] enabled = false`, any relative path stops Codex.

The fix corrects the path, where a file of that name is near.",
    bad: r#"# .codex/config.toml
[agents.scout]
description = "Reads code."
config_file = ".codex/roles/scout.toml"
# .codex/roles/scout.toml
model = "gpt-6-luna""#,
    good: r#"# .codex/config.toml
[agents.scout]
description = "Reads code."
config_file = "roles/scout.toml"
# .codex/roles/scout.toml
model = "gpt-6-luna""#,
    files: &[FileKind::Config, FileKind::Agent, FileKind::Stray],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    match cx.subject {
        Subject::Config(config) => {
            check_declared(cx, report);
            check_needed(cx, report, &config.bad_files);
            check_unresolved(cx, report, config);
        }
        Subject::Agent(_, agent) => check_needed(cx, report, &agent.bad_files),
        Subject::Stray(stray) if stray.kind == StrayKind::DanglingLink => {
            report.add(Severity::Warning, Span::at(0), "Codex loads nothing here: this link leads nowhere");
        }
        Subject::Stray(stray) if stray.kind == StrayKind::NotAFolder => {
            report.refusal(Span::at(0), "`agents` must be a folder");
        }
        _ => {}
    }
}

fn check_declared(cx: &Context, report: &mut Report) {
    for (definition, declaration) in cx.declared().filter(|(definition, _)| definition.file.is_none()) {
        let Some((entry, path)) = declaration.get("config_file").zip(declaration.path.as_ref()) else {
            continue;
        };
        let flaw = if cx.disk.node(path).kind == Kind::Missing { "doesn't exist" } else { "is not a file" };
        report
            .dropped(definition, entry.item.span, &format!("{} {flaw}", code(&cx.setup.show(path))))
            .notes(starts_here(cx, &entry.item))
            .fixes(|| correct(cx, &entry.item, path));
    }
}

fn check_needed(cx: &Context, report: &mut Report, bad_files: &[BadFile]) {
    for bad in bad_files {
        let reason =
            format!("{} {}", code(&cx.setup.show(&bad.path)), bad.flaw.as_deref().unwrap_or("doesn't exist"));
        let draft = report.unusable(bad.entry.item.span, reason);
        if bad.flaw.is_none() {
            draft.notes(starts_here(cx, &bad.entry.item)).fixes(|| correct(cx, &bad.entry.item, &bad.path));
        }
    }
}

fn check_unresolved(cx: &Context, report: &mut Report, config: &LayerConfig) {
    let cause = config.faults_alone.first().and_then(|fault| key_faults::locate(cx, fault));
    // A fault under `[agents]` has a finding of its own, which says this.
    let Some((path, cause)) = config.unresolved.first().zip(cause.filter(|cause| cause.path[0] != "agents"))
    else {
        return;
    };
    let key = code(&dotted(&cause.path));
    report
        .refusal(path.span, format!("it can't resolve a relative path in this file, because {key} is not valid without the other layers"))
        .note(format!("make {key} complete here, or make this file's paths absolute"))
        .related(Place::new(cx.file(), cause.entry.key_span), "not valid on its own");
}

fn starts_here(cx: &Context, item: &Item) -> Option<String> {
    let is_relative =
        item.as_str().is_some_and(|path| Path::new(path).is_relative() && !path.starts_with('~'));
    is_relative.then(|| format!("a relative path starts at {}", code(&cx.setup.show(cx.file().folder()))))
}

fn correct(cx: &Context, item: &Item, missing: &Path) -> Option<Fix> {
    let folder = cx.file().folder();
    let written = item.as_str()?.replace('\\', "/");
    let name = written.rsplit('/').next()?;
    let bases = [Some(folder), folder.parent(), cx.setup.root.as_deref()].into_iter().flatten();
    let same_name = bases
        .map(|base| base.join(&written))
        .chain([folder.join("agents").join(name), folder.join(format!("{written}.toml"))]);
    let is_file = |path: &PathBuf| cx.disk.node(path).kind == Kind::File;
    let exact = same_name.map(|path| normalized(&path)).find(is_file).map(|path| (path, Safety::Safe));
    let (found, safety) = exact.or_else(|| {
        let beside = cx.disk.list(missing.parent()?);
        let names = beside
            .iter()
            .filter(|(_, node)| node.kind == Kind::File)
            .filter_map(|(path, _)| path.file_name()?.to_str());
        Some((missing.with_file_name(nearest(name, names)?), Safety::Unsafe))
    })?;
    let path = relative(&found, folder);
    Some(
        Fix::new(format!("Change to {}", code(&path)), cx.file(), [cx.document().set_string(item, &path)])
            .claim(safety),
    )
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_path_from_the_projects_root_is_corrected() {
        check(
            r#"
            # .codex/config.toml
            model_instructions_file = "docs/base.md"
                                      ^^^^^^^^^^^^^^ error[missing-file] Codex won't start: `.codex/docs/base.md` doesn't exist
            #  fix: Change to `../docs/base.md`
            # docs/base.md
            Be brief.
            "#,
        );
    }

    #[test]
    fn a_partial_table_leaves_relative_paths_unresolved() {
        check(
            r#"
            # ~/.codex/config.toml
            mcp_servers.docs.command = "docs"
            # .codex/config.toml
            log_dir = "logs"
                      ^^^^^^ error[missing-file] `mcp_servers.docs` is not valid without the other layers
            mcp_servers.docs.enabled = false
            "#,
        );
    }
}
