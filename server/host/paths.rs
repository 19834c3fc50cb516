//! Paths as a command's user would write them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use crate::codex::disk::relative;

/// Relative to the current folder if the path is under it, and else in full.
pub fn shown(path: &Path) -> String {
    static HERE: LazyLock<Option<PathBuf>> = LazyLock::new(|| dunce::canonicalize(".").ok());
    match HERE.as_deref().filter(|here| path.starts_with(here) && path != *here) {
        Some(here) => relative(path, here),
        None => path.to_string_lossy().into_owned(),
    }
}
