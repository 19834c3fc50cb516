use std::path::{Path, PathBuf};

use crate::analysis::{Context, FileKind};
use crate::codex::Change;
use crate::codex::agent::is_blank;
use crate::codex::disk::{File, Kind, Place};
use crate::codex::layers::LayerKind;
use crate::codex::variables::references;
use crate::fixes::keys;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Item, Table};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "ignored-skill-config",
    severity: "warning where a skill stays as it was, else hint",
    worst: Severity::Warning,
    explanation: "A `[[skills.config]]` entry does nothing.

An entry has either the skill's `name`, or the `path` of its `SKILL.md`, not of its folder. It only switches a \
skill that Codex has found, and adds none. In a project's config, Codex ignores every entry. From Codex 0.149, an \
agent file can only switch a skill off.

The fixes complete the path, or keep one of the two keys.",
    bad: r#"# ~/.codex/config.toml
[[skills.config]]
path = "~/.agents/skills/tidy"
enabled = false"#,
    good: r#"# ~/.codex/config.toml
[[skills.config]]
path = "~/.agents/skills/tidy/SKILL.md"
enabled = false
# ~/.agents/skills/tidy/SKILL.md
Tidy up."#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

const SKILL_FILE: &str = "SKILL.md";

fn check(cx: &Context, report: &mut Report) {
    let Some(list) = cx.root().find(&["skills", "config"]) else { return };
    let items = list.item.as_array().unwrap_or_default();
    let is_config = cx.subject.kind() == FileKind::Config;
    if is_config && !items.is_empty() && cx.layer().is_some_and(|layer| layer.kind == LayerKind::Project) {
        let severity = items.iter().map(severity).min().unwrap_or(Severity::Hint);
        let message =
            "`[[skills.config]]` does nothing in a project's config: only your own can switch a skill";
        report.add(severity, list.key_span, message);
        return;
    }
    for item in items {
        let Some(table) = item.as_table().filter(|table| table.get("enabled").is_some()) else { continue };
        if !is_config && let Some(off) = switched_off_by_user(cx, table) {
            let message = "this skill stays off: an agent file can only switch one off";
            report.add(Severity::Warning, item.span, message).related(off, "it is switched off here");
            continue;
        }
        let (span, reason, removable) = match (table.get("name"), table.get("path")) {
            (Some(_), Some(path)) => (path.key_span, "it may have `name` or `path`, not both", Some(path)),
            (Some(name), None) if is_blank(table, "name") => (name.item.span, "its `name` is blank", None),
            // A misspelt key has a finding of its own.
            (None, None) if table.entries.len() == 1 => (item.span, "it has no `name` or `path`", None),
            (None, Some(path)) => {
                check_path(cx, report, &path.item, severity(item));
                continue;
            }
            _ => continue,
        };
        report
            .add(severity(item), span, format!("this entry does nothing: {reason}"))
            .fixes(|| removable.map(|entry| keys::remove(cx, entry)));
    }
}

/// Where a config switches off the skill that this entry of an agent file switches on.
fn switched_off_by_user(cx: &Context, entry: &Table) -> Option<Place> {
    let is_on = |entry: &Table| entry.get("enabled").and_then(|it| it.item.as_bool());
    is_on(entry).filter(|&is_on| is_on && cx.has(Change::AgentKeysLimited))?;
    let skill = |entry: &Table, file: &File| {
        let path = entry
            .string(&["path"])
            .map(|path| cx.disk.resolve(path, file.folder(), cx.setup.home.as_deref()));
        (entry.string(&["name"]).map(str::to_owned), path)
    };
    let mut own =
        cx.setup.config.parts.iter().filter(|part| cx.setup.layers[part.layer].kind != LayerKind::Project);
    own.find_map(|part| {
        let is_same = |other: &Table| {
            is_on(other) == Some(false) && skill(other, &part.file) == skill(entry, cx.file())
        };
        let mut others = part.kept.find(&["skills", "config"])?.item.as_array()?.iter();
        others
            .find(|other| other.as_table().is_some_and(is_same))
            .map(|other| Place::new(&part.file, other.span))
    })
}

/// A skill is on unless it is switched off, so an ignored `enabled = true` does no harm.
fn severity(entry: &Item) -> Severity {
    let enabled = entry.as_table().and_then(|table| table.get("enabled")?.item.as_bool());
    if enabled == Some(false) { Severity::Warning } else { Severity::Hint }
}

fn check_path(cx: &Context, report: &mut Report, item: &Item, severity: Severity) {
    let Some(written) = item.as_str().filter(|path| references(path).next().is_none()) else { return };
    let path = cx.disk.resolve(written, cx.file().folder(), cx.setup.home.as_deref());
    let change_to = |path: &str| keys::change_to(cx, item, path);
    if !written.to_lowercase().ends_with("skill.md") && cx.disk.node(&path).kind != Kind::File {
        let message = format!("this entry does nothing: `path` must lead to the skill's `{SKILL_FILE}`");
        let file = format!("{}/{SKILL_FILE}", written.trim_end_matches(['/', '\\']));
        report
            .add(severity, item.span, message)
            .fixes(|| (!written.ends_with(".md")).then(|| change_to(&file)));
    } else if cx.setup.is_on_users_machine && cx.disk.node(&path).kind == Kind::Missing {
        // Unless the skill is installed somewhere else, the entry is a harmless leftover.
        let found = path.parent().and_then(Path::file_name).and_then(|name| installed(cx, name.as_ref()));
        let message = format!("this entry does nothing: {} doesn't exist", code(&cx.setup.show(&path)));
        report
            .add(if found.is_some() { severity } else { Severity::Hint }, item.span, message)
            .fixes(|| Some(change_to(found?.to_str()?)));
    }
}

fn installed(cx: &Context, name: &Path) -> Option<PathBuf> {
    let beside = [&cx.setup.home, &cx.setup.root].into_iter().flatten().map(|folder| folder.join(".agents"));
    let folders = beside.chain(cx.setup.layers.iter().map(|layer| layer.folder.clone()));
    let mut files = folders.map(|folder| folder.join("skills").join(name).join(SKILL_FILE));
    files.find(|file| cx.disk.node(file).kind == Kind::File)
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_projects_entries_do_nothing() {
        check(
            r#"
            # ~/.codex/config.toml
            # .codex/config.toml
            [[skills.config]]
                     ^^^^^^ warning[ignored-skill-config] does nothing in a project's config
            name = "tidy"
            enabled = false
            "#,
        );
    }

    #[test]
    fn a_missing_path_is_a_warning_only_where_the_skill_is_elsewhere() {
        check(
            &r#"
            # os HOST
            # ~/.codex/config.toml
            skills.config = [
            { enabled = false, path = "skills/tidy/SKILL.md" },
                                      ^^^^^^^^^^^^^^^^^^^^^^ warning[ignored-skill-config] doesn't exist
            #  fix: tidy
            { enabled = false, path = "skills/gone/SKILL.md" },
                                      ^^^^^^^^^^^^^^^^^^^^^^ hint[ignored-skill-config] doesn't exist
            ]
            # ~/.agents/skills/tidy/SKILL.md
            "#
            .replace("HOST", crate::codex::Os::HOST.name()),
        );
    }
}
