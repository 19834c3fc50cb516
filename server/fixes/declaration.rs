//! Joins an `[agents.NAME]` table and the file of that agent.

use std::path::Path;

use super::Fix;
use crate::analysis::Context;
use crate::analysis::key_faults::Located;
use crate::codex::agent::Declaration;
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::disk::relative;
use crate::syntax::{Pair, quoted};
use crate::text::code;

/// Makes this file the table's `config_file`.
pub fn point_at(cx: &Context, table: &Declaration, file: &Path) -> Option<Fix> {
    let path = relative(file, table.config.folder());
    let edit = table.config.document.put_string(&["agents", &table.entry.key, "config_file"], &path)?;
    let pair = code(&format!("config_file = {}", quoted(&path)));
    Some(Fix::new(format!("Set {pair} in {}", cx.setup.show(&table.config.path)), &table.config, [edit]))
}

/// Moves a setting from the table to the agent's file, as `key`. The file is made if the agent has none.
pub fn move_setting(cx: &Context, found: &Located, key: &str) -> Option<Fix> {
    let (definition, table) = cx.declared().find(|(_, table)| table.entry.key == found.path[1])?;
    let (name, document) = (table.entry.key.as_str(), cx.document());
    if in_agent_file(&[key], cx.release()) != Applies::Yes || !found.item.is_pair() {
        return None;
    }
    let (file, edits) = match (&definition.file, &table.path) {
        (Some(agent), _) => (agent.file.clone(), document.remove(found.entry)),
        (None, Some(_)) => return None,
        (None, None) => {
            let is_file_name = name.chars().all(|letter| letter.is_alphanumeric() || "_-".contains(letter));
            let path = cx.file().folder().join("agents").join(format!("{name}.toml"));
            if !is_file_name || definition.replaces.is_some() || cx.disk.toml(&path).is_some() {
                return None;
            }
            let pointer =
                Pair::new(&["agents", name, "config_file"], quoted(&relative(&path, cx.file().folder())));
            (cx.disk.blank(&path), document.replace_entries(&[found.entry], vec![pointer])?)
        }
    };
    let is_free = file.document.root.get(key).is_none();
    let added = file.document.add(&[document.pair_at(found.entry, &[key])]).filter(|_| is_free)?;
    let renamed = if key == found.entry.key { String::new() } else { format!(", as {}", code(key)) };
    let title = format!("Move {} to {}{renamed}", code(&found.entry.key), cx.setup.show(&file.path));
    Some(Fix::new(title, cx.file(), edits).and(&file, added))
}
