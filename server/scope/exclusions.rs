//! What `exclude` in `agents-lsp.toml` leaves out.

use std::path::{Path, PathBuf};

use ignore::gitignore::Gitignore;
use rustc_hash::FxHashMap;

use crate::codex::disk::Disk;
use crate::codex::kinds::SETTINGS;
use crate::codex::layers::DOT_CODEX;
use crate::settings::exclude;

/// Each settings file's patterns, by the folder that they are relative to and then by the file's path.
#[derive(Clone, Default)]
pub struct Exclusions(FxHashMap<PathBuf, FxHashMap<PathBuf, Gitignore>>);

impl Exclusions {
    /// Reads the user's patterns, and those of each project from `folder` up to the repository's root.
    pub fn read_above(&mut self, disk: &dyn Disk, codex_home: Option<&Path>, folder: &Path) {
        let root = super::repository_of(disk, folder);
        let is_inside = |step: &&Path| root.is_none_or(|root| step.starts_with(root));
        folder.ancestors().take_while(is_inside).for_each(|project| self.read_project(disk, project));
        if let Some(home) = codex_home {
            self.read(disk, home.join(SETTINGS), root.unwrap_or(folder));
        }
    }

    pub fn read_project(&mut self, disk: &dyn Disk, project: &Path) {
        self.read(disk, project.join(DOT_CODEX).join(SETTINGS), project);
    }

    fn read(&mut self, disk: &dyn Disk, settings: PathBuf, root: &Path) {
        let is_known = self.0.get(root).is_some_and(|files| files.contains_key(&settings));
        let file = disk.file(&settings).filter(|_| !is_known);
        if let Some(patterns) = file.and_then(|file| exclude::patterns(&file, root)) {
            self.0.entry(root.to_owned()).or_default().insert(settings, patterns);
        }
    }

    /// Drops the patterns that cover `folder`, since a user who names an excluded folder wants it checked.
    pub fn spare(&mut self, folder: &Path) {
        for root in folder.ancestors().skip(1) {
            for patterns in self.0.get_mut(root).into_iter().flat_map(|files| files.values_mut()) {
                if patterns.matched_path_or_any_parents(folder.join(DOT_CODEX), true).is_ignore() {
                    *patterns = Gitignore::empty();
                }
            }
        }
    }

    pub fn cover(&self, path: &Path, is_folder: bool) -> bool {
        let above = path.ancestors().take_while(|_| !self.0.is_empty()).skip(1);
        let mut patterns = above.filter_map(|root| self.0.get(root)).flat_map(|files| files.values());
        patterns.any(|patterns| patterns.matched_path_or_any_parents(path, is_folder).is_ignore())
    }
}
