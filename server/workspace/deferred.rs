//! Keeps a request in a monorepo from waiting for every package. A change that reaches many set-ups only marks
//! them as outdated. They then give no findings until each is loaded again, on demand or in the background.

use std::collections::BTreeSet;
use std::path::Path;

use super::Workspace;
use crate::codex::layers::Target;

/// A change that reaches more views than this only marks them as outdated.
const MOST_AT_ONCE: usize = 4;
/// A fix from a menu is tried in at most this many views.
const MOST_IN_FOCUS: usize = 32;

impl Workspace {
    /// Turns deferring on. The caller must then call `update_for` and `update_next`.
    pub fn deferring(self) -> Workspace {
        Workspace { defers_reloads: true, ..self }
    }

    pub(super) fn defer(&mut self, ids: BTreeSet<usize>) {
        if self.defers_reloads && ids.len() > MOST_AT_ONCE {
            self.views.outdate(ids);
        }
    }

    /// Reloads the few outdated views that are nearest a file.
    pub fn update_for(&mut self, real: &Path) {
        if !self.views.has_outdated(real.parent()) {
            return;
        }
        self.nearest(real, MOST_AT_ONCE).into_iter().for_each(|id| self.update(id));
    }

    pub fn update_target(&mut self, target: &Target) {
        self.views.find(target).into_iter().for_each(|id| self.update(id));
    }

    /// The views that may have a file, the active ones with the fewest layers first.
    fn nearest(&self, real: &Path, most: usize) -> Vec<usize> {
        let mut near = Vec::from_iter(self.views.indexed_under(real.parent()));
        near.sort_by_cached_key(|&id| (!self.views[id].is_active(), self.views[id].setup().layers.len()));
        near.truncate(most);
        near
    }

    /// Runs `work` with only the views nearest a file in sight. It must leave the files as they were.
    pub fn focused_on<T>(&mut self, real: &Path, work: impl FnOnce(&mut Workspace) -> T) -> T {
        if self.views.len() <= MOST_AT_ONCE {
            return work(self);
        }
        self.views.focus(Some(self.nearest(real, MOST_IN_FOCUS).into_iter().collect()));
        let outcome = work(self);
        self.views.focus(None);
        outcome
    }

    /// Reloads one outdated set-up. Returns false if there was none.
    pub fn update_next(&mut self) -> bool {
        // A panic may have left a focus behind.
        self.views.focus(None);
        self.views.next_outdated().map(|id| self.update(id)).is_some()
    }

    pub(super) fn update(&mut self, id: usize) {
        if self.views.take_outdated(id) {
            self.reload_view(id);
        }
    }
}
