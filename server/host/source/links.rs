//! Follows links where the system can't, because the files are not on its disk.

use std::path::{Component, Path, PathBuf};

/// Linux gives up on a loop after as many.
const MOST_LINKS: usize = 40;

/// Where a link at this path leads, if it is one.
type LinkAt<'a> = &'a dyn Fn(&Path) -> Option<PathBuf>;

/// Where a path leads from a real folder. `None` for a loop.
pub fn resolve(start: PathBuf, path: &Path, link_at: LinkAt) -> Option<PathBuf> {
    follow(start, path, link_at, &mut { MOST_LINKS })
}

fn follow(mut real: PathBuf, path: &Path, link_at: LinkAt, links_left: &mut usize) -> Option<PathBuf> {
    for step in path.components() {
        match step {
            Component::CurDir => {}
            Component::ParentDir => drop(real.pop()),
            _ => real.push(step),
        }
        if let Some(target) = link_at(&real) {
            *links_left = links_left.checked_sub(1)?;
            real.pop();
            real = follow(real, &target, link_at, links_left)?;
        }
    }
    Some(real)
}
