//! Moves a `[profiles.NAME]` table to the file that Codex reads a profile from.

use std::path::PathBuf;

use super::{BulkEdit, Fix};
use crate::analysis::Context;
use crate::codex::kinds::{CONFIG, is_profile_name};
use crate::codex::layers::LayerKind;
use crate::syntax::{Edit, Entry};

/// Where the profile of this name is or would be, beside the user's config.
pub fn file_of(cx: &Context, name: &str) -> Option<PathBuf> {
    let layer = cx.layer().filter(|layer| layer.kind == LayerKind::User && is_profile_name(name))?;
    Some(layer.folder.join(format!("{name}.{CONFIG}")))
}

/// Moves the profile with all its keys, subtables and comments. `None` if its file exists already.
pub fn move_to_file(cx: &Context, profile: &Entry) -> Option<Fix> {
    let path = file_of(cx, &profile.key).filter(|path| cx.disk.file(path).is_none())?;
    let document = cx.document();
    profile.item.as_table()?;
    let fix = Fix::new(format!("Move it to {}", cx.setup.show(&path)), cx.file(), document.remove(profile));
    Some(
        fix.and(&cx.disk.blank(&path), [Edit::insert(0, document.extract(profile))])
            .classed(BulkEdit::RemovalOrMove),
    )
}
