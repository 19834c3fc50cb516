//! A file system in miniature: each real path has a copy under a scratch folder, and no link leads out of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result};
use serde_json::json;

use super::catalog::models_in;
use super::scrub::LEFT_OUT;
use crate::codex::disk::{Disk, Kind};
use crate::host::scratch::scratch_path;
use crate::syntax::quoted;

/// Stands for the scratch folder in a file's text. `quoted` escapes it, so no user's value contains it.
pub const SCRATCH: char = '\0';

pub enum ScratchCopy {
    Folder,
    /// A link to the copy of this real path, or a broken link.
    Link(Option<PathBuf>),
    /// Plain text.
    Text(String),
    /// TOML, with `SCRATCH` only inside strings.
    Toml(String),
    /// The models in this JSON file. It is large, so it is read only when the copy is written.
    Catalog(PathBuf),
}

#[derive(Default)]
pub struct Mirror {
    /// By real path.
    pub copies: BTreeMap<PathBuf, ScratchCopy>,
}

/// A TOML string of the scratch folder's path followed by `rest`.
pub fn quoted_inside(rest: &str) -> String {
    format!("\"{SCRATCH}{}", &quoted(&rest.replace('/', std::path::MAIN_SEPARATOR_STR))[1..])
}

impl Mirror {
    /// Copies the links on the way to a path, and returns its real path.
    pub fn copy_links_to(&mut self, disk: &dyn Disk, path: &Path) -> PathBuf {
        for step in path.ancestors() {
            let node = disk.node(step);
            if let (true, Some(parent), Some(name)) = (node.is_link, step.parent(), step.file_name()) {
                let target = (node.kind != Kind::Missing).then(|| disk.real(step).to_path_buf());
                if node.kind == Kind::Folder {
                    self.copies.entry(disk.real(step).to_path_buf()).or_insert(ScratchCopy::Folder);
                }
                self.copies.insert(disk.real(parent).join(name), ScratchCopy::Link(target));
            }
        }
        disk.real(path).to_path_buf()
    }

    /// Each scratch path that Codex may print, longest first, with the text to show in its place.
    pub fn originals(&self, scratch: &Path) -> Vec<(String, String)> {
        let copy = |path: &Path| scratch_path(scratch, path).to_string_lossy().into_owned();
        let roots: BTreeSet<&Path> = self.copies.keys().filter_map(|path| path.ancestors().last()).collect();
        let shown = |root: &Path| root.to_string_lossy().trim_end_matches(std::path::is_separator).to_owned();
        let mut originals = Vec::from_iter(roots.into_iter().map(|root| (copy(root), shown(root))));
        originals.push((copy(Path::new(LEFT_OUT)), "…".to_owned()));
        originals.sort_by_key(|(copy, _)| std::cmp::Reverse(copy.len()));
        originals
    }

    pub fn write(&self, scratch: &Path) -> Result<()> {
        // Links come last, so that nothing is written through one.
        let (links, others): (Vec<_>, Vec<_>) =
            self.copies.iter().partition(|(_, scratch_copy)| matches!(scratch_copy, ScratchCopy::Link(_)));
        others.into_iter().chain(links).try_for_each(|(path, scratch_copy)| scratch_copy.write(scratch, path))
    }
}

impl ScratchCopy {
    pub fn write(&self, scratch: &Path, real: &Path) -> Result<()> {
        let (path, folder) = (scratch_path(scratch, real), scratch.to_string_lossy());
        let write = || match self {
            ScratchCopy::Folder => fs::create_dir_all(&path),
            ScratchCopy::Link(target) => link(
                &target.as_ref().map_or(scratch.join("nothing"), |target| scratch_path(scratch, target)),
                &path,
            ),
            ScratchCopy::Text(text) => fs::write(&path, text.replace(SCRATCH, &folder)),
            ScratchCopy::Toml(text) => {
                let escaped = quoted(&folder);
                fs::write(&path, text.replace(SCRATCH, &escaped[1..escaped.len() - 1]))
            }
            ScratchCopy::Catalog(source) => fs::write(&path, catalog(source)?),
        };
        fs::create_dir_all(path.parent().unwrap_or(scratch))
            .and_then(|()| write())
            .with_context(|| format!("can't make a scratch copy of {}", real.display()))
    }
}

fn link(target: &Path, path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    return std::os::unix::fs::symlink(target, path);
    #[cfg(windows)]
    match target.is_dir() {
        true => std::os::windows::fs::symlink_dir(target, path),
        false => std::os::windows::fs::symlink_file(target, path),
    }
}

fn catalog(source: &Path) -> io::Result<String> {
    Ok(models_in(fs::File::open(source)?).map_or(json!({}), |models| json!({"models": models})).to_string())
}
