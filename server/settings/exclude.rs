//! `exclude`: gitignore patterns for what is neither checked nor fixed.

use std::path::Path;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::faults::SettingsFaults;
use crate::codex::disk::File;
use crate::syntax::Item;

pub const KEY: &str = "exclude";

/// A settings file's patterns, relative to `root`. Invalid patterns are left out.
pub fn patterns(file: &File, root: &Path) -> Option<Gitignore> {
    let mut builder = GitignoreBuilder::new(root);
    for pattern in file.document.root.get(KEY)?.item.as_array()?.iter().filter_map(Item::as_str) {
        let _ = builder.add_line(None, pattern.strip_prefix("./").unwrap_or(pattern));
    }
    builder.build().ok()
}

pub(super) fn check(item: &Item, faults: &mut SettingsFaults) {
    for item in faults.value(item, item.as_array(), "a list of gitignore patterns").unwrap_or_default() {
        let is_pattern = |text: &&str| GitignoreBuilder::new("").add_line(None, text).is_ok();
        faults.value(item, item.as_str().filter(is_pattern), "a gitignore pattern");
    }
}
