//! The files that a user may expect to be checked, and that are not.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::loose::mentions_codex;
use crate::codex::disk::{Disk, Kind, Node};
use crate::codex::dotfiles::{made_from, source_path};
use crate::codex::kinds::{AGENTS, CONFIG, FileKind, may_be_checked, profile_of_file};
use crate::host::paths;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct LeftOut {
    pub file: String,
    pub reason: &'static str,
}

impl LeftOut {
    pub fn new(path: &Path, reason: &'static str) -> LeftOut {
        LeftOut { file: paths::shown(path), reason }
    }

    /// A file that no set-up has.
    pub fn unloaded(path: &Path) -> LeftOut {
        LeftOut::new(
            path,
            match (made_from(path), FileKind::of_name(path)) {
                (Some((_, reason)), _) => reason,
                (None, Some(_)) => "name it or its folder to check it",
                (None, None) => "`--as` says what it is",
            },
        )
    }
}

/// Whether the path of a file below `folder`, and outside any layer, suggests that the file is Codex's.
pub fn may_be_expected(path: &Path, folder: &Path, is_beside_project: bool) -> bool {
    let inside = path.strip_prefix(folder).unwrap_or(path);
    let made = made_from(path).map_or(path.to_owned(), |(made, _)| made);
    mentions_codex(inside)
        || inside.iter().any(|step| step == AGENTS)
        || !is_beside_project && (FileKind::of_name(&made).is_some() || path.parent() == Some(folder))
}

/// A layer's templates, also beside the files `declared` in its config, and the profiles of a config template.
pub fn in_layer<'a>(
    disk: &dyn Disk,
    folder: &Path,
    declared: impl Iterator<Item = &'a Path>,
) -> Vec<LeftOut> {
    let mut entries = disk.list(folder).to_vec();
    let is_config = |made: &(PathBuf, &str)| made.0 == folder.join(CONFIG);
    let has_template_config =
        entries.iter().filter_map(|(path, _)| made_from(path)).any(|made| is_config(&made));
    let profiles = entries.iter().filter(|(path, _)| has_template_config && profile_of_file(path).is_some());
    let mut found =
        Vec::from_iter(profiles.map(|(path, _)| LeftOut::new(path, "the config under it is left out")));
    let mut folders =
        Vec::from_iter(declared.filter_map(Path::parent).map(Path::to_owned).filter(|it| it != folder));
    folders.push(source_path(disk, folder.join(AGENTS)));
    folders.retain(|inner| inner.starts_with(folder));
    folders.sort();
    folders.dedup();
    while let Some(folder) = folders.pop() {
        let inner = disk.list(&folder);
        let plain = inner.iter().filter(|(_, node)| *node == Node { kind: Kind::Folder, is_link: false });
        folders.extend(plain.map(|(path, _)| path.to_path_buf()));
        entries.extend(inner.iter().filter(|(path, _)| made_from(path).is_some()).cloned());
    }
    let made = entries.iter().filter_map(|(path, _)| Some((path, made_from(path)?)));
    found.extend(
        made.filter(|(_, (made, _))| may_be_checked(made))
            .map(|(path, (_, reason))| LeftOut::new(path, reason)),
    );
    found
}
