//! Joins an `[agents.NAME]` table and the file of that agent.

use std::path::Path;

use super::Fix;
use crate::analysis::Context;
use crate::codex::agent::Declaration;
use crate::codex::disk::relative;
use crate::syntax::quoted;
use crate::text::code;

/// Sets the table's `config_file` to `file`.
pub fn point_at(cx: &Context, table: &Declaration, file: &Path) -> Option<Fix> {
    let path = relative(file, table.config.folder());
    let edit = table.config.document.put_string(&["agents", &table.entry.key, "config_file"], &path)?;
    let pair = code(&format!("config_file = {}", quoted(&path)));
    Some(Fix::new(format!("Set {pair} in {}", cx.setup.show(&table.config.path)), &table.config, [edit]))
}
