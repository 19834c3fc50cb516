//! The loaded views, found by target or by file without asking each of a monorepo's hundreds.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::ops::{Index, IndexMut};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::{Inputs, View};
use crate::codex::disk::Disk;
use crate::codex::layers::Target;

/// This many are quicker to ask than to file, and an editor seldom has more.
const MOST_UNFILED: usize = 4;

#[derive(Default)]
pub struct Views {
    /// In the order of loading. The other fields hold indices into it.
    all: Vec<View>,
    by_target: FxHashMap<Target, usize>,
    /// A view stays under a folder that it no longer reads, which costs only a question.
    by_folder: FxHashMap<OsString, BTreeSet<usize>>,
    /// Loaded or reloaded since they were last filed by folder.
    unfiled: BTreeSet<usize>,
}

impl Views {
    pub fn iter(&self) -> std::slice::Iter<'_, View> {
        self.all.iter()
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    pub fn find(&self, target: &Target) -> Option<usize> {
        self.by_target.get(target).copied()
    }

    pub fn load(&mut self, disk: &dyn Disk, inputs: &Inputs, target: Target) -> usize {
        self.find(&target).unwrap_or_else(|| self.push(View::load(disk, inputs, target)))
    }

    fn push(&mut self, view: View) -> usize {
        let index = self.all.len();
        self.by_target.insert(view.target.clone(), index);
        self.all.push(view);
        self.refile(index);
        index
    }

    pub fn retain(&mut self, keep: impl FnMut(&mut View) -> bool) {
        let before = self.all.len();
        self.all.retain_mut(keep);
        // Only a removal moves the indices.
        if self.all.len() < before {
            for view in std::mem::take(self).all {
                self.push(view);
            }
        }
    }

    /// To be called when a view may have gained files.
    pub fn refile(&mut self, index: usize) {
        self.unfiled.insert(index);
        if self.unfiled.len() > MOST_UNFILED {
            for index in std::mem::take(&mut self.unfiled) {
                for folder in self.all[index].folders() {
                    self.by_folder.entry(folder.into()).or_default().insert(index);
                }
            }
        }
    }

    /// At least every view that reads one of these folders, in the order of loading.
    pub fn reading<'a>(&self, folders: impl IntoIterator<Item = &'a Path>) -> BTreeSet<usize> {
        let filed = folders.into_iter().filter_map(|folder| self.by_folder.get(folder.as_os_str()));
        filed.flatten().chain(&self.unfiled).copied().collect()
    }
}

impl Index<usize> for Views {
    type Output = View;

    fn index(&self, index: usize) -> &View {
        &self.all[index]
    }
}

impl IndexMut<usize> for Views {
    fn index_mut(&mut self, index: usize) -> &mut View {
        &mut self.all[index]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{AGENT, Fixture};
    use crate::workspace::{Fixes, Workspace};

    fn findings(workspace: &Workspace) -> Vec<(String, Vec<String>)> {
        let of_file = |real: &Path| {
            let scanned = workspace.views().flat_map(|view| view.contexts(&workspace.disk, real));
            assert_eq!(workspace.contexts(real).len(), scanned.count(), "{}", real.display());
            workspace.findings(real, Fixes::None).into_iter().map(|finding| finding.message).collect()
        };
        workspace.files().iter().map(|file| (file.real.display().to_string(), of_file(&file.real))).collect()
    }

    #[test]
    fn edits_reach_every_package_of_a_monorepo_wherever_its_files_lie() {
        let packages = (0..3 * MOST_UNFILED).map(|number| format!("p{number}"));
        let mut text = "# .codex/config.toml\n# roles/shared.toml\nmodel = 'gpt-6-luna'\n".to_owned();
        text += "# roles/later/own.toml\nmodel = 'no-such-model'\n";
        for package in packages.clone() {
            text += &format!("# {package}/.codex/agents/scout.toml\nAGENT\n");
            text += &format!("# {package}/.codex/roles/old.toml\n# {package}/.codex/config.toml\n");
            text += "[agents.shared]\ndescription = 'd'\nconfig_file = '../../roles/shared.toml'\n";
        }
        let mut fixture = Fixture::new(&text);
        let workspace = &mut fixture.workspace;
        let root = workspace.views().next().unwrap().project().unwrap().to_owned();
        for package in packages {
            workspace.add(Target::Folder(root.join(package)));
        }
        let edits = [
            ("roles/shared.toml", "modle = 'x'"),
            (
                "p1/.codex/config.toml",
                "[agents.own]\ndescription = 'd'\nconfig_file = '../../roles/later/own.toml'",
            ),
            (".codex/config.toml", "model = 'no-such-parent'"),
            ("roles/later/own.toml", "model = 'nor-this'"),
            ("p2/.codex/agents/scout.toml", "name = 'scout'"),
            ("p3/.codex/roles/old.toml", AGENT),
            ("p4/.codex/agents/new/unsaved.toml", "name = 'new'"),
        ];
        for (path, text) in edits {
            let before = findings(workspace);
            workspace.edit(&workspace.disk.real(&root.join(path)), Some(text.into()));
            let edited = findings(workspace);
            assert_ne!(edited, before, "{path}");
            workspace.reread_disk();
            assert_eq!(edited, findings(workspace), "{path}");
        }
    }

    #[test]
    fn the_other_views_are_still_found_once_a_closed_file_takes_its_own_away() {
        let packages = (0..3 * MOST_UNFILED).map(|number| format!("p{number}"));
        let agents =
            packages.clone().map(|package| format!("# {package}/.codex/agents/a.toml\nname = 'a'\n"));
        let mut fixture = Fixture::new(&format!("# notes.toml\n{}", agents.collect::<String>()));
        let workspace = &mut fixture.workspace;
        let root = workspace.views().next().unwrap().project().unwrap().to_owned();
        let notes = workspace.open(&root.join("notes.toml"), "".into());
        for package in packages {
            workspace.add(Target::Folder(root.join(package)));
        }
        let (views, before) = (workspace.views.len(), findings(workspace));
        workspace.edit(&notes, None);
        assert_eq!(workspace.views.len(), views - 1);
        assert_eq!(findings(workspace), before);
    }
}
