//! Answers kept by path.

use std::cell::RefCell;
use std::path::Path;
use std::sync::Arc;

use crate::codex::PathMap;

#[derive(Clone)]
pub struct Memo<T>(RefCell<PathMap<T>>);

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(&self, path: &Path) -> Option<T> {
        self.0.borrow().get(path).cloned()
    }

    /// Like `get`, with the stored path, which saves allocating another.
    pub fn entry(&self, path: &Path) -> Option<(Arc<Path>, T)> {
        self.0.borrow().get_key_value(path).map(|(path, value)| (path.clone(), value.clone()))
    }

    pub fn get_or(&self, path: &Path, find: impl FnOnce() -> T) -> T {
        self.get(path).unwrap_or_else(|| {
            let found = find();
            self.extend([(path.into(), found.clone())]);
            found
        })
    }

    pub fn extend(&self, entries: impl IntoIterator<Item = (Arc<Path>, T)>) {
        self.0.borrow_mut().extend(entries);
    }

    pub fn take(&self, path: &Path) -> Option<T> {
        self.0.borrow_mut().remove(path)
    }

    pub fn paths(&self, is_wanted: impl Fn(&Path, &T) -> bool) -> Vec<Arc<Path>> {
        let entries = self.0.borrow();
        entries.iter().filter(|(path, value)| is_wanted(path, value)).map(|(path, _)| path.clone()).collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }
}
