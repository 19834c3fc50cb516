//! The set-ups of paths whose kind is given by `--as`, or by their file names.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use super::search::FolderSearch;
use super::{Exclusions, walk};
use crate::codex::dotfiles::{made_from, will_be_made};
use crate::codex::kinds::{CONFIG, FileKind, may_be_checked, profile_of_file};
use crate::codex::layers::{DOT_CODEX, Target};
use crate::host::paths;

/// What `--as` says a path is, whatever its place and name.
#[derive(Clone, Copy, PartialEq)]
pub enum PathKind {
    Home,
    Project,
    Agents,
    File(FileKind),
}

impl PathKind {
    pub const WORDS: [(&str, PathKind); 7] = [
        ("home", PathKind::Home),
        ("project", PathKind::Project),
        ("agents", PathKind::Agents),
        ("config", PathKind::File(FileKind::Config)),
        ("agent", PathKind::File(FileKind::Agent)),
        ("hooks", PathKind::File(FileKind::Hooks)),
        ("requirements", PathKind::File(FileKind::Requirements)),
    ];

    pub fn targets(self, search: &FolderSearch, paths: &[PathBuf]) -> Result<Vec<Target>> {
        for path in paths {
            let shown = paths::shown(path);
            match self {
                PathKind::Home | PathKind::Project => {
                    ensure!(path.is_dir(), "{shown} is a file: give `--as config` for a config")
                }
                PathKind::File(_) => {
                    ensure!(!path.is_dir(), "{shown} is a folder: give `--as home`, `project` or `agents`")
                }
                PathKind::Agents => {}
            }
        }
        let project = |folder: &PathBuf| match folder.parent().filter(|_| folder.ends_with(DOT_CODEX)) {
            Some(holder) => Target::Folder(holder.to_owned()),
            None if folder.join(DOT_CODEX).is_dir() => Target::Folder(folder.clone()),
            None => Target::DotCodex(folder.clone()),
        };
        // A copy of a whole home folder has the Codex home inside it.
        let home = |folder: &PathBuf| {
            let inner = Some(folder.join(DOT_CODEX)).filter(|inner| search.has_project_files(inner));
            search.home(inner.as_ref().unwrap_or(folder))
        };
        let agents_in = |path: &PathBuf| {
            let mut files = walk::below(search.disk, path, &mut Exclusions::default(), usize::MAX).tomls;
            files.retain(|file| may_be_checked(file) && FileKind::of_name(file) != Some(FileKind::Settings));
            if path.is_dir() { files } else { vec![path.clone()] }
        };
        Ok(match self {
            PathKind::Home => paths.iter().flat_map(home).collect(),
            PathKind::Project => paths.iter().map(project).collect(),
            PathKind::Agents | PathKind::File(FileKind::Agent) => paths
                .iter()
                .map(agents_in)
                .filter(|files| !files.is_empty())
                .map(Target::Collection)
                .collect(),
            PathKind::File(kind) => paths.iter().map(|file| Target::Lone(kind, file.clone())).collect(),
        })
    }
}

/// The set-up that a file's name implies, for a file that the user gave and no layer loads.
pub fn by_name(search: &FolderSearch, file: &Path) -> Option<Target> {
    let folder = file.parent().filter(|_| made_from(file).is_none())?.to_owned();
    let profile = profile_of_file(file).map(str::to_owned);
    match FileKind::of_name(file)? {
        FileKind::Requirements => Some(Target::System(folder)),
        _ if profile.is_some() && will_be_made(search.disk, &folder.join(CONFIG)) => None,
        _ => Some(Target::Home { folder, profile }),
    }
}
