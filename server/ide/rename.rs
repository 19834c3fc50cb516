//! The edits that go with a new name for an agent, or a new place for a file.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::agents_in;
use crate::analysis::Context;
use crate::codex::disk::{Disk, File, Kind, relative};
use crate::codex::hooks::MATCHER;
use crate::codex::hooks::events::{self, Matched};
use crate::codex::keys::{Scope, Shape};
use crate::codex::paths::written_paths;
use crate::codex::roster::Definition;
use crate::fixes::{FileEdits, Fix};
use crate::syntax::{Edit, Span};
use crate::text::code;
use crate::workspace::Workspace;

pub struct Renaming {
    pub changes: Vec<FileEdits>,
    /// The agent's file and its new path, where the file was named after the agent.
    pub file: Option<(Arc<File>, PathBuf)>,
}

/// A file or a folder that is about to move.
pub struct Move {
    from: PathBuf,
    to: PathBuf,
}

impl Move {
    pub fn new(disk: &dyn Disk, from: &Path, to: &Path) -> Move {
        Move { from: in_real_folder(disk, from), to: in_real_folder(disk, to) }
    }
}

/// Resolves links in a path's folder, but not in its name: moving a link doesn't move its target.
fn in_real_folder(disk: &dyn Disk, path: &Path) -> PathBuf {
    path.parent().zip(path.file_name()).map_or(path.into(), |(folder, name)| disk.real(folder).join(name))
}

/// The agent whose name is written here, and the inside of the name's quotes.
pub fn agent_at<'a>(cx: &Context<'a>, offset: usize) -> Option<(&'a Definition, Span)> {
    let (path, entry) = cx.root().entry_at(offset)?;
    let written = match path[..] {
        ["name"] if entry.item.as_str().is_some() => entry.item.span,
        ["agents", _] => entry.key_span,
        _ => return None,
    };
    let (definition, span) = agents_in(cx).into_iter().find(|(_, span)| *span == written)?;
    let text = cx.document().slice(span);
    let quotes = text.len() - text.trim_start_matches(['"', '\'']).len();
    let inside = Span::new(span.start + quotes, span.end.saturating_sub(quotes).max(span.start + quotes));
    Some((definition, if inside.touches(Span::at(offset)) { inside } else { span }))
}

/// Renames an agent in its `name`, its `[agents.NAME]` table and hooks' matchers, and with `moves_file` its file.
pub fn agent(
    workspace: &Workspace,
    cx: &Context,
    definition: &Definition,
    name: &str,
    moves_file: bool,
) -> Result<Renaming, String> {
    let name = name.trim();
    if name == definition.name.as_str() {
        return Ok(Renaming { changes: Vec::new(), file: None });
    }
    workspace.contexts(&cx.file().real).iter().try_for_each(|cx| check_name(cx, name))?;
    let declared_as = definition.declaration.as_ref().map(|table| table.entry.key.as_str());
    let mut fix = Fix::new("", cx.file(), []);
    if let Some(table) = definition.declaration.as_ref().filter(|_| declared_as != Some(name)) {
        let document = &table.config.document;
        let is_setting =
            cx.keys().get(Scope::Config, &["agents", name]).is_some_and(|key| !key.takes(Shape::Table));
        if is_setting || document.root.find(&["agents", name]).is_some() {
            return Err(format!("{} is already a key of `[agents]`.", code(name)));
        }
        fix = fix.and(&table.config, document.rename(&["agents", &table.entry.key], &table.entry, name));
    }
    let own = definition.file.as_ref().map(|agent| &agent.file);
    if let Some((file, entry)) = own.and_then(|file| Some((file, file.document.root.get("name")?))) {
        fix = fix.and(file, [file.document.set_string(&entry.item, name)]);
    }
    for (file, edit) in matchers_after(cx, definition, name) {
        fix = fix.and(&file, [edit]);
    }
    let file = own.filter(|file| moves_file && file.stem() == definition.name.as_str());
    let file = file.filter(|file| workspace.disk.is_on_disk(&file.path));
    let file = file.and_then(|file| Some((file.clone(), free_path(cx, file, name)?)));
    if let Some((file, to)) = &file {
        for change in paths_after(workspace, &[Move::new(cx.disk, &file.path, to)]) {
            fix = fix.and(&change.file, change.edits);
        }
    }
    fix.changes.retain(|change| !change.edits.is_empty());
    Ok(Renaming { changes: fix.changes, file })
}

/// Renames the agent in hooks' matchers. A lower layer's hooks also serve other projects, so they are left.
fn matchers_after(cx: &Context, definition: &Definition, name: &str) -> Vec<(Arc<File>, Edit)> {
    let is_in_reach = |layer: usize| layer >= definition.layer && cx.setup.layers[layer].is_editable();
    let groups = cx
        .setup
        .hook_files
        .all()
        .filter(|source| is_in_reach(source.layer))
        .flat_map(|source| source.groups().map(move |group| (&source.file, group)));
    let new = Vec::from_iter(name.split('-').map(regex_syntax::escape)).join("-");
    let edits = groups.filter_map(|(file, group)| {
        let old =
            group.matcher().filter(|_| events::subject(&group.event.key) == Some(Matched::AgentName))?;
        let renamed = old.split('|').map(|part| if definition.name == part { &new } else { part });
        let text = Some(Vec::from_iter(renamed).join("|")).filter(|text| text != old)?;
        Some((file.clone(), file.document.set_string(&group.field(MATCHER)?.item, &text)))
    });
    edits.collect()
}

fn check_name(cx: &Context, name: &str) -> Result<(), String> {
    if name.is_empty() || name.contains(char::is_control) {
        return Err("An agent's name must be one line, and not blank.".to_owned());
    }
    match cx.setup.roster.definitions.iter().find(|other| other.name == name) {
        Some(other) => Err(format!(
            "{} already has an agent named {}.",
            cx.setup.show(&other.place().file.path),
            code(name)
        )),
        None if cx.setup.agent(name).is_some() => {
            Err(format!("{} is a built-in agent, which this one would replace.", code(name)))
        }
        None => Ok(()),
    }
}

fn free_path(cx: &Context, file: &File, name: &str) -> Option<PathBuf> {
    let is_file_name = name.chars().all(|letter| letter.is_alphanumeric() || "-_ ".contains(letter));
    let path = file.folder().join(format!("{name}.toml"));
    (is_file_name && cx.disk.node(&path).kind == Kind::Missing).then_some(path)
}

/// The edits that keep each path in a loaded file, such as a `config_file`, right after `moves`.
pub fn paths_after(workspace: &Workspace, moves: &[Move]) -> Vec<FileEdits> {
    let (disk, home) = (&workspace.disk, workspace.inputs().machine.home.as_deref());
    let moved = |path: &Path| {
        let path = in_real_folder(disk, path);
        moves.iter().find_map(|Move { from, to }| {
            Some(to.iter().chain(path.strip_prefix(from).ok()?).collect::<PathBuf>())
        })
    };
    let edits_in = |file: &Arc<File>| -> Vec<Edit> {
        let edit = |item: &crate::syntax::Item| {
            let written = item.as_str()?;
            let target = disk.resolve(written, file.folder(), home);
            let (new_target, new_file) = (moved(&target), moved(&file.path));
            new_target.as_ref().or(new_file.as_ref())?;
            let target = new_target.unwrap_or_else(|| in_real_folder(disk, &target));
            let holder = new_file.unwrap_or_else(|| in_real_folder(disk, &file.path));
            let (folder, home) = (holder.parent()?, home.map(|home| disk.real(home)));
            let still_holds = in_real_folder(disk, &disk.resolve(written, folder, home.as_deref())) == target;
            let text = spelt_like(written, &target, folder, home.as_deref());
            (!still_holds).then(|| file.document.set_string(item, &text))
        };
        written_paths(&file.document.root).into_iter().filter_map(|(_, item)| edit(item)).collect()
    };
    let changes = workspace.files().into_iter().map(|file| FileEdits { edits: edits_in(&file), file });
    changes.filter(|change| !change.edits.is_empty()).collect()
}

/// Spells `target` in the style of `old`: from `~`, absolute, or relative to `folder`.
fn spelt_like(old: &str, target: &Path, folder: &Path, home: Option<&Path>) -> String {
    match home.filter(|home| old.starts_with('~') && target.starts_with(home)) {
        Some(home) => format!("~/{}", relative(target, home)),
        None if old.starts_with('~') || Path::new(old).is_absolute() => target.to_string_lossy().into_owned(),
        None if old.starts_with("./") && target.starts_with(folder) => {
            format!("./{}", relative(target, folder))
        }
        None => relative(target, folder),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    const DECLARED: &str = "# .codex/config.toml\n[agents.$0scout]\nconfig_file = './roles/scout.toml'\n\
                            # .codex/roles/scout.toml\nAGENT\n# ~/.codex/agents/mine.toml\nname = 'mine'";

    fn results(changes: &[FileEdits]) -> Vec<String> {
        changes
            .iter()
            .map(|change| change.result().unwrap().lines().take(2).collect::<Vec<_>>().join(" "))
            .collect()
    }

    fn renamed(files: &str, name: &str) -> Result<Renaming, String> {
        let fixture = Fixture::new(files);
        fixture.at_cursor(|cx, offset| {
            agent(&fixture.workspace, cx, agent_at(cx, offset).unwrap().0, name, true)
        })
    }

    #[test]
    fn the_table_the_name_and_the_file_change_together() {
        let renaming = renamed(DECLARED, "finder").unwrap();
        assert_eq!(
            results(&renaming.changes),
            [
                "[agents.finder] config_file = './roles/finder.toml'",
                "name = \"finder\" description = \"Reads code.\""
            ]
        );
        assert!(renaming.file.unwrap().1.ends_with("roles/finder.toml"));
    }

    #[test]
    fn a_matcher_that_names_the_agent_follows() {
        let hooks = r#"{"hooks": {"SubagentStart": [{"matcher": "scouts|scout"}], "PreToolUse": [{"matcher": "scout"}]}}"#;
        let files = format!("{DECLARED}\n# .codex/hooks.json\n{hooks}\n# ~/.codex/hooks.json\n{hooks}");
        let changed = results(&renamed(&files, "new-one.v2").unwrap().changes);
        assert_eq!(changed[2..], [hooks.replace("|scout", r"|new-one\\.v2")]);
    }

    #[test]
    fn a_name_stays_text_and_never_becomes_a_path() {
        let renaming = renamed(DECLARED, "../a \"b\"").unwrap();
        assert_eq!(
            results(&renaming.changes)[0],
            "[agents.\"../a \\\"b\\\"\"] config_file = './roles/scout.toml'"
        );
        assert!(renaming.file.is_none());
    }

    #[test]
    fn a_name_that_is_taken_is_rejected() {
        for (name, words) in [
            ("mine", "~/.codex/agents/mine.toml already has"),
            ("explorer", "built-in"),
            ("max_depth", "already a key"),
            (" ", "not blank"),
        ] {
            assert!(renamed(DECLARED, name).err().unwrap().contains(words), "{name}");
        }
    }

    #[test]
    fn paths_follow_a_file_a_folder_and_the_file_that_holds_them() {
        let fixture = Fixture::new(DECLARED);
        let after = |from: &str, to: &str| {
            let moved = Move::new(&fixture.workspace.disk, &fixture.path(from), &fixture.path(to));
            results(&paths_after(&fixture.workspace, &[moved]))
        };
        assert_eq!(
            after(".codex/roles/scout.toml", "team/a.toml"),
            ["[agents.scout] config_file = '../team/a.toml'"]
        );
        assert_eq!(
            after(".codex/roles", ".codex/crew"),
            ["[agents.scout] config_file = './crew/scout.toml'"]
        );
        assert_eq!(
            after(".codex/config.toml", "config.toml"),
            ["[agents.scout] config_file = './.codex/roles/scout.toml'"]
        );
        assert_eq!(after(".codex", "codex"), [""; 0]);
        assert_eq!(after(".codex/role", ".codex/other"), [""; 0]);
    }
}
