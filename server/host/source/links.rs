//! Resolves symlinks for sources that aren't on the disk, such as a git revision.

use std::path::{Component, Path, PathBuf};

/// Linux's own limit, past which it assumes a loop.
const MOST_LINKS: usize = 40;

/// Gives the target of the link at a path, or `None` if the path is no link.
type LinkAt<'a> = &'a dyn Fn(&Path) -> Option<PathBuf>;

/// Resolves `path` from the real folder `start`. `None` for a loop of links.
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
