//! The loaded views, found by target or by file without asking each of a monorepo's hundreds.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::ops::{Index, IndexMut};
use std::path::Path;

use rustc_hash::FxHashMap;

use super::View;
use crate::codex::layers::Target;

/// Up to this many views, a scan is faster than the index. An editor seldom has more.
const MOST_UNINDEXED: usize = 4;

#[derive(Default)]
pub struct Views {
    /// By id. Ids rise in the order of loading, and none is used twice.
    all: BTreeMap<usize, View>,
    next_id: usize,
    by_target: FxHashMap<Target, usize>,
    /// The index. It may list a view under a folder that the view no longer reads, which does no harm.
    by_folder: FxHashMap<OsString, BTreeSet<usize>>,
    /// The views that were loaded or reloaded since the index was last updated.
    unindexed: BTreeSet<usize>,
    /// The views that have missed a change, and wait to be reloaded.
    outdated: BTreeSet<usize>,
    /// While this is set, all other views are treated as outdated.
    focus: Option<BTreeSet<usize>>,
}

impl Views {
    pub fn iter(&self) -> impl Iterator<Item = &View> {
        self.all.values()
    }

    pub fn len(&self) -> usize {
        self.all.len()
    }

    /// The ids of the views that are up to date.
    pub fn ids(&self) -> BTreeSet<usize> {
        match &self.focus {
            Some(focus) => focus - &self.outdated,
            None => self.all.keys().copied().filter(|id| !self.outdated.contains(id)).collect(),
        }
    }

    pub fn focus(&mut self, ids: Option<BTreeSet<usize>>) {
        self.focus = ids;
    }

    pub fn find(&self, target: &Target) -> Option<usize> {
        self.by_target.get(target).copied()
    }

    pub fn insert(&mut self, view: View) -> usize {
        let id = self.next_id;
        self.next_id += 1;
        self.by_target.insert(view.target.clone(), id);
        self.all.insert(id, view);
        self.reindex(id);
        id
    }

    pub fn remove(&mut self, id: usize) {
        let Some(view) = self.all.remove(&id) else { return };
        self.by_target.remove(&view.target);
        self.unindexed.remove(&id);
        self.outdated.remove(&id);
        for folder in view.folders().map(Path::as_os_str) {
            if self.by_folder.get_mut(folder).is_some_and(|ids| ids.remove(&id) && ids.is_empty()) {
                self.by_folder.remove(folder);
            }
        }
    }

    /// To be called when a view may have gained files.
    pub fn reindex(&mut self, id: usize) {
        self.unindexed.insert(id);
        if self.unindexed.len() > MOST_UNINDEXED {
            self.index_all();
        }
    }

    fn index_all(&mut self) {
        for id in std::mem::take(&mut self.unindexed) {
            for folder in self.all[&id].folders() {
                self.by_folder.entry(folder.into()).or_default().insert(id);
            }
        }
    }

    /// At least every view that reads one of these folders, in the order of loading.
    pub fn indexed_under<'a>(&self, folders: impl IntoIterator<Item = &'a Path>) -> BTreeSet<usize> {
        let indexed = folders.into_iter().filter_map(|folder| self.by_folder.get(folder.as_os_str()));
        indexed.flatten().chain(&self.unindexed).copied().filter(|id| self.all.contains_key(id)).collect()
    }

    /// Like `indexed_under`, without the outdated views.
    pub fn reading<'a>(&self, folders: impl IntoIterator<Item = &'a Path>) -> BTreeSet<usize> {
        let mut ids = self.indexed_under(folders);
        ids.retain(|id| {
            !self.outdated.contains(id) && self.focus.as_ref().is_none_or(|focus| focus.contains(id))
        });
        ids
    }

    pub fn outdate(&mut self, ids: BTreeSet<usize>) {
        // `has_outdated` looks only in the index.
        self.index_all();
        self.outdated.extend(ids);
    }

    pub fn has_outdated(&self, folder: Option<&Path>) -> bool {
        let indexed = folder.and_then(|folder| self.by_folder.get(folder.as_os_str()));
        indexed.is_some_and(|ids| !ids.is_disjoint(&self.outdated))
    }

    pub fn next_outdated(&self) -> Option<usize> {
        self.outdated.first().copied()
    }

    /// Returns whether the view was outdated. The caller must then reload it.
    pub fn take_outdated(&mut self, id: usize) -> bool {
        self.outdated.remove(&id)
    }
}

impl Index<usize> for Views {
    type Output = View;

    fn index(&self, id: usize) -> &View {
        &self.all[&id]
    }
}

impl IndexMut<usize> for Views {
    fn index_mut(&mut self, id: usize) -> &mut View {
        self.all.get_mut(&id).expect("the id of a loaded view")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::codex::disk::Disk;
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
        let packages = (0..3 * MOST_UNINDEXED).map(|number| format!("p{number}"));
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
        let packages = (0..3 * MOST_UNINDEXED).map(|number| format!("p{number}"));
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
        workspace.close(&notes);
        assert_eq!(workspace.views.len(), views - 1);
        assert_eq!(findings(workspace), before);
    }
}
