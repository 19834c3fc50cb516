//! Whether git ignores a path, for the analysis, which can't run git. The `ignore` crate reads the patterns.

use std::path::Path;

use ignore::gitignore::GitignoreBuilder;

use crate::codex::disk::{Disk, Kind};

pub fn is_ignored(disk: &dyn Disk, file: &Path) -> bool {
    let is_root = |folder: &Path| disk.node(&folder.join(".git")).kind != Kind::Missing;
    let Some(depth) = file.ancestors().skip(1).position(is_root) else { return false };
    // The nearest ignore file with a matching pattern decides.
    let verdict = |folder: &Path, name: &str| {
        let mut patterns = GitignoreBuilder::new(folder);
        for line in disk.text(&folder.join(name))?.trim_start_matches('\u{feff}').lines() {
            // Git skips a bad pattern too.
            patterns.add_line(None, line).ok();
        }
        let patterns = patterns.build().ok()?;
        let found = patterns.matched_path_or_any_parents(file, false);
        (!found.is_none()).then(|| found.is_ignore())
    };
    let mut folders = file.ancestors().skip(1).take(depth + 1);
    let excluded = || verdict(file.ancestors().nth(depth + 1)?, ".git/info/exclude");
    folders.find_map(|folder| verdict(folder, ".gitignore")).or_else(excluded).unwrap_or(false)
}
