//! Whether git ignores a path, by the `.gitignore` files of its repository.

use std::path::Path;

use ignore::gitignore::GitignoreBuilder;

use crate::codex::disk::{Disk, Kind};

pub fn is_ignored(disk: &dyn Disk, file: &Path) -> bool {
    let is_root = |folder: &Path| disk.node(&folder.join(".git")).kind != Kind::Missing;
    let Some(depth) = file.ancestors().skip(1).position(is_root) else { return false };
    // The nearest file that has a pattern for it decides.
    let verdict = |folder: &Path| {
        let mut patterns = GitignoreBuilder::new(folder);
        for line in disk.text(&folder.join(".gitignore"))?.trim_start_matches('\u{feff}').lines() {
            // Git skips a bad pattern too.
            patterns.add_line(None, line).ok();
        }
        let patterns = patterns.build().ok()?;
        let found = patterns.matched_path_or_any_parents(file, false);
        (!found.is_none()).then(|| found.is_ignore())
    };
    file.ancestors().skip(1).take(depth + 1).find_map(verdict).unwrap_or(false)
}
