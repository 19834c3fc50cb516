use std::path::{Path, PathBuf};

use crate::analysis::{Context, FileKind, Subject, key_faults};
use crate::codex::config::LayerConfig;
use crate::codex::discovery::StrayKind;
use crate::codex::disk::{Kind, Place, normalized, relative};
use crate::codex::layers::{Layer, LayerKind};
use crate::codex::paths::BadFile;
use crate::codex::{dotfiles, git_ignored};
use crate::fixes::{Fix, keys, translate};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, Item, Span, dotted};
use crate::text::{code, count, list, only_near};

pub const RULE: Rule = Rule {
    name: "missing-file",
    severity: "error; warning for a dangling link, or a file that git ignores",
    worst: Severity::Error,
    explanation: "A path leads to nothing that Codex can use.

A relative path starts at the folder of the file that it is in, so in `.codex/config.toml` it starts at \
`.codex/`, not at the project's root. Codex resolves it only if that file is valid on its own: beside a \
partial table such as `[mcp_servers.x] enabled = false`, any relative path stops Codex.

A missing file that git ignores may be generated, or private to each developer. All such agents of a config make \
one finding, which is a warning where no user config is read, as in CI.

The fix corrects the path. It is unsafe where a `config_file` only has `.codex/` too many. Any other path to a file \
of the same or a near name is manual.

> Ignoring malformed agent role definition
> config_file must point to an existing file
> failed to read model instructions file
> model instructions file is empty
> AbsolutePathBuf deserialized without a base path",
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
    files: &[FileKind::Config, FileKind::Requirements, FileKind::Agent, FileKind::Stray],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    match cx.subject {
        Subject::Config(config) => {
            check_agent_files(cx, report);
            check_needed_files(cx, report, &config.bad_files);
            check_unresolved_paths(cx, report, config);
        }
        Subject::Requirements(requirements) => check_needed_files(cx, report, &requirements.bad_files),
        Subject::Agent(_, agent) => check_needed_files(cx, report, &agent.bad_files),
        Subject::Stray(stray) if stray.kind == StrayKind::DanglingLink => {
            report.add(Severity::Warning, Span::at(0), "Codex loads nothing here: this link leads nowhere");
        }
        Subject::Stray(stray) if stray.kind == StrayKind::NotAFolder => {
            report.refusal(Span::at(0), "`agents` must be a folder");
        }
        _ => {}
    }
}

fn check_agent_files(cx: &Context, report: &mut Report) {
    let mut ignored = Vec::new();
    for (definition, declaration) in cx.declared().filter(|(definition, _)| definition.file.is_none()) {
        let Some((entry, path)) = declaration.get("config_file").zip(declaration.path.as_ref()) else {
            continue;
        };
        let is_missing = cx.disk.node(path).kind == Kind::Missing;
        if is_missing && dotfiles::will_be_made(cx.disk, path) && cx.setup.target.is_draft_home() {
            continue;
        }
        if is_missing && git_ignored::is_ignored(cx.disk, path) {
            ignored.push((code(&definition.name), entry.item.span));
            continue;
        }
        let reason = reason(cx, entry, path, if is_missing { "doesn't exist" } else { "is not a file" });
        report
            .dropped(definition, entry.item.span, &reason)
            .notes(note_on_relative_path(cx, &entry.item))
            .fixes(|| {
                let corrected = correct_path(cx, &entry.item, path)?;
                let translated = translate::fix(cx, &["agents", &declaration.entry.key, &entry.key], entry);
                let is_same = |fix: &Fix| fix.changes[0].edits == corrected.changes[0].edits;
                Some(translated.filter(is_same).unwrap_or(corrected))
            });
    }
    if let Some(first) = ignored.iter().map(|&(_, span)| span).min() {
        const MOST_NAMED: usize = 3;
        let agents = match ignored.len() {
            1..=MOST_NAMED => list(ignored.iter().map(|(name, _)| name), "and"),
            many => count(many, "agent"),
        };
        let files = if ignored.len() == 1 { "its file is" } else { "their files are" };
        let message = format!("Codex drops {agents} in this checkout: {files} missing, and ignored by git");
        report
            .add(severity_if_ignored(cx), first, message)
            .note("generate what is missing before Codex starts, or commit it");
    }
}

/// The severity for a missing file that git ignores. On a developer's machine the file is needed now, but a fresh
/// checkout can't tell whether it will be generated.
fn severity_if_ignored(cx: &Context) -> Severity {
    let is_own = |layer: &Layer| layer.kind == LayerKind::User && layer.config.is_some();
    let is_dotfiles = cx.setup.target.is_draft_home();
    if !is_dotfiles && cx.setup.layers.iter().any(is_own) { Severity::Error } else { Severity::Warning }
}

fn check_needed_files(cx: &Context, report: &mut Report, bad_files: &[BadFile]) {
    let will_be_made =
        |bad: &&BadFile| cx.setup.target.is_draft_home() && dotfiles::will_be_made(cx.disk, &bad.path);
    for bad in bad_files.iter().filter(|bad| !will_be_made(bad)) {
        let item = &bad.entry.item;
        let reason = reason(cx, &bad.entry, &bad.path, bad.fault.as_deref().unwrap_or("doesn't exist"));
        if bad.fault.is_some() {
            report.unusable(item.span, reason);
        } else if severity_if_ignored(cx) == Severity::Warning && git_ignored::is_ignored(cx.disk, &bad.path)
        {
            report.add(
                Severity::Warning,
                item.span,
                format!("Codex needs a file that git ignores: {reason}"),
            );
        } else {
            report
                .unusable(item.span, reason)
                .notes(note_on_relative_path(cx, item))
                .fixes(|| correct_path(cx, item, &bad.path));
        }
    }
}

fn reason(cx: &Context, entry: &Entry, path: &Path, fault: &str) -> String {
    let (written, shown) = (entry.item.as_str().unwrap_or_default(), cx.setup.show(path));
    match written {
        _ if written.contains("://") => {
            format!("{} takes a path on this machine, not a URL", code(&entry.key))
        }
        _ if Path::new(&shown).is_absolute() => format!("{} {fault}", code(written)),
        _ => format!("{} {fault}", code(&shown)),
    }
}

fn check_unresolved_paths(cx: &Context, report: &mut Report, config: &LayerConfig) {
    let cause = config.faults_alone.first().and_then(|fault| key_faults::locate(cx, fault));
    // `invalid-value` reports a fault under `[agents]`, with this consequence.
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

fn is_relative(path: &str) -> bool {
    Path::new(path).is_relative() && !path.starts_with(['~', '/']) && !path.contains(':')
}

fn note_on_relative_path(cx: &Context, item: &Item) -> Option<String> {
    let folder = cx.setup.show(cx.file().folder());
    let folder =
        if Path::new(&folder).is_absolute() { "this file's folder".to_owned() } else { code(&folder) };
    item.as_str().is_some_and(is_relative).then(|| format!("a relative path starts at {folder}"))
}

fn correct_path(cx: &Context, item: &Item, missing: &Path) -> Option<Fix> {
    let folder = cx.file().folder();
    let written = keys::path_as_typed(item.as_str()?).replace('\\', "/");
    let name = written.rsplit('/').next()?;
    let existing =
        |path: PathBuf| Some(normalized(&path)).filter(|path| cx.disk.node(path).kind == Kind::File);
    let bases = [Some(folder), folder.parent(), cx.setup.root.as_deref()].into_iter().flatten();
    let from_other_base =
        bases.filter(|_| is_relative(&written)).find_map(|base| existing(base.join(&written)));
    let similar = || {
        let beside = cx.disk.list(missing.parent()?);
        let names = beside.iter().filter_map(|(path, _)| path.file_name()?.to_str());
        existing(missing.with_file_name(only_near(name, names)?))
    };
    let found = from_other_base.or_else(|| existing(folder.join("agents").join(name))).or_else(similar)?;
    Some(keys::change_to(cx, item, &relative(&found, folder)))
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
    fn files_that_git_ignores_are_one_finding() {
        let table = "[agents.a]\nconfig_file = 'made/a.toml'\n              ^^^^^^^^^^^^^";
        let (files, rest) = (
            format!("# .codex/.gitignore\nmade/\n# .codex/config.toml\n{table}"),
            "[agents.b]\nconfig_file = 'made/b.toml'",
        );
        check(&format!("{files} warning[missing-file] drops `a` and `b` in this checkout\n{rest}"));
        check(&format!("# ~/.codex/config.toml\n{files} error[missing-file] ignored by git\n{rest}"));
    }

    #[test]
    fn a_url_is_not_shown() {
        check(
            r#"
            # .codex/config.toml
            model_instructions_file = "https://b:pw@a.example/x?t=1"
                                      ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ error[missing-file] start: `model_instructions_file` takes a path on this machine, not a URL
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
