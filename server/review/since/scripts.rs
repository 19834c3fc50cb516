//! Changes to files that we don't parse and that decide what runs: `.rules` files, and the scripts that commands name.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::codex::Setup;
use crate::codex::disk::{Disk, Kind, normalized};
use crate::codex::servers::McpServer;
use crate::compare::SettingChange;
use crate::host::paths;
use crate::syntax::Item;
use crate::text::without_tokens;
use crate::workspace::Workspace;

pub fn changes(then: &Workspace, now: &Workspace) -> Vec<SettingChange> {
    let named = [then, now].into_iter().flat_map(|workspace| {
        workspace.views().flat_map(|view| files_of(view.setup_if_trusted(), &workspace.disk))
    });
    let change = |(path, what): (PathBuf, &str)| {
        let is_there = |workspace: &Workspace| workspace.disk.node(&path).kind == Kind::File;
        let [old, new] = [then, now].map(|workspace| workspace.disk.text(&path).unwrap_or_default());
        (is_there(then) != is_there(now) || !old.lines().eq(new.lines())).then(|| SettingChange {
            key: without_tokens(&paths::shown(&path)),
            before: is_there(then).then(|| what.to_owned()),
            after: is_there(now).then(|| if is_there(then) { "changed" } else { what }.to_owned()),
            ..SettingChange::default()
        })
    };
    BTreeSet::from_iter(named).into_iter().filter_map(change).collect()
}

/// Each such file, with a description. A word of a command counts if it ends in the path of a project's file.
pub fn files_of(setup: &Setup, disk: &dyn Disk) -> Vec<(PathBuf, &'static str)> {
    let layers = setup.layers.iter().filter(|layer| layer.is_shared() || setup.target.is_draft_home());
    let listed = layers.flat_map(|layer| disk.list(&layer.path_of(disk, "rules")).to_vec());
    let rules = listed.filter(|(path, _)| path.extension().is_some_and(|end| end == "rules"));
    let mut files = Vec::from_iter(rules.map(|(path, _)| (path.to_path_buf(), "rules for commands")));

    let config = &setup.config.merged;
    let of_servers =
        McpServer::all(config).flat_map(|server| ["command", "args"].map(|key| server.table.get(key)));
    let items = of_servers.chain([config.get("notify")]).flatten().map(|entry| &entry.item);
    let words =
        items.flat_map(|item| item.as_array().unwrap_or(std::slice::from_ref(item))).filter_map(Item::as_str);
    let commands = setup.hooks().filter_map(|hook| hook.command()).chain(words);
    let is_in_path = |letter: char| letter.is_alphanumeric() || "._-/".contains(letter);
    let tails =
        commands.flat_map(|command| command.split(move |letter| !is_in_path(letter))).flat_map(|word| {
            // What comes before a slash may be a variable.
            [Some(word), word.split_once('/').map(|(_, rest)| rest)].into_iter().flatten()
        });
    let bases =
        Vec::from_iter(BTreeSet::from_iter(setup.root.as_deref().into_iter().chain(setup.target.folder())));
    let paths = tails.flat_map(|tail| bases.iter().map(move |base| (base, normalized(&base.join(tail)))));
    let is_script =
        |(base, path): &(&&Path, PathBuf)| path.starts_with(base) && disk.node(path).kind == Kind::File;
    files.extend(paths.filter(is_script).map(|(_, path)| (path, "a script that is run")));
    files
}
