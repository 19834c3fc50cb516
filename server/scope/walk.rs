//! Looks through a folder for projects, and for TOML files outside them.

use std::path::{Path, PathBuf};
use std::sync::mpsc;

use ignore::{DirEntry, WalkBuilder};
use tracing::info;

use super::Exclusions;
use crate::codex::disk::Disk;
use crate::codex::dotfiles::made_from;
use crate::codex::layers::DOT_CODEX;

/// Each list is sorted.
#[derive(Default)]
pub struct Found {
    /// The folders that have a `.codex`, even one that git ignores.
    pub projects: Vec<PathBuf>,
    /// The TOML files outside any `.codex`, and the templates of such files.
    pub tomls: Vec<PathBuf>,
    /// Every folder that was looked in.
    pub folders: Vec<PathBuf>,
    /// The folders whose `.gitignore` is no regular file.
    pub refused: Vec<PathBuf>,
    /// Whether the walk stopped at `most_entries`.
    pub is_cut_short: bool,
}

/// `exclusions` has the patterns from above the folder, and gains those of the projects that are found. At
/// most `most_entries` folders and TOML files are looked at.
pub fn below(disk: &dyn Disk, folder: &Path, exclusions: &mut Exclusions, most_entries: usize) -> Found {
    let from_above = exclusions.clone();
    let (refuse, refused) = mpsc::channel();
    let is_wanted = move |entry: &DirEntry| {
        let path = entry.path();
        let reason = match is_folder(entry) {
            false if !is_toml(path) && !made_from(path).is_some_and(|(made, _)| is_toml(&made)) => {
                return false;
            }
            true if entry.file_name() == ".git" || entry.file_name() == DOT_CODEX => return false,
            true if entry.file_name() == "node_modules" => "it holds installed packages",
            true if has_piped_gitignore(path) => {
                let _ = refuse.send(path.to_owned());
                return false;
            }
            is_folder if from_above.cover(path, is_folder) => "`exclude` covers it",
            _ => return true,
        };
        info!(?path, "not searched: {reason}");
        false
    };
    let mut walker = WalkBuilder::new(folder);
    walker.hidden(false).ignore(false).git_global(false).require_git(false).filter_entry(is_wanted);
    walker.git_ignore(!folder.ancestors().any(has_piped_gitignore));
    let mut entries = walker.build().flatten();
    let mut found = Found::default();
    for entry in entries.by_ref().take(most_entries) {
        let list = if is_folder(&entry) { &mut found.folders } else { &mut found.tomls };
        list.push(entry.into_path());
    }
    found.is_cut_short = entries.next().is_some();
    found.refused = refused.try_iter().collect();
    found.folders.sort();
    found.tomls.sort();
    if tracing::enabled!(tracing::Level::INFO) {
        log_ignored(&found, exclusions);
    }
    // A project comes before those inside it, which its patterns may cover.
    for project in found.folders.iter().filter(|folder| folder.join(DOT_CODEX).is_dir()) {
        let path = project.join(DOT_CODEX);
        if exclusions.cover(&path, true) {
            info!(?path, "not checked: `exclude` covers it");
        } else {
            exclusions.read_project(disk, project);
            found.projects.push(project.clone());
        }
    }
    found.tomls.retain(|path| !exclusions.cover(path, false));
    found
}

/// Whether `.gitignore` is a pipe or a device, which the walker would block on for ever.
fn has_piped_gitignore(folder: &Path) -> bool {
    folder.join(".gitignore").metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn is_toml(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml")
}

fn is_folder(entry: &DirEntry) -> bool {
    entry.file_type().is_some_and(|kind| kind.is_dir())
}

/// The walker doesn't say what it leaves out, so this looks at each folder again.
fn log_ignored(found: &Found, exclusions: &Exclusions) {
    for entry in found.folders.iter().flat_map(std::fs::read_dir).flatten().flatten() {
        let path = entry.path();
        let is_explained = [".git", DOT_CODEX, "node_modules"].iter().any(|name| entry.file_name() == *name)
            || exclusions.cover(&path, path.is_dir());
        let list = match path.is_dir() {
            _ if is_explained => continue,
            true => &found.folders,
            false if is_toml(&path) => &found.tomls,
            false => continue,
        };
        if list.binary_search(&path).is_err() {
            let reason = if path.is_symlink() { "it is a link to a folder" } else { "git ignores it" };
            info!(?path, "not searched: {reason}");
        }
    }
}
