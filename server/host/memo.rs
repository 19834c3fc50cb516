//! Answers kept by path.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

/// Two spellings of one path are two entries.
#[derive(Clone)]
pub struct Memo<T>(RefCell<FxHashMap<PathKey, T>>);

/// A path, compared as bytes. `Path` goes step by step, which is many times slower.
#[derive(Clone, Eq)]
struct PathKey(Arc<Path>);

impl Borrow<OsStr> for PathKey {
    fn borrow(&self) -> &OsStr {
        self.0.as_os_str()
    }
}

impl PartialEq for PathKey {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_os_str() == other.0.as_os_str()
    }
}

impl Hash for PathKey {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_os_str().hash(state);
    }
}

impl<T> Default for Memo<T> {
    fn default() -> Self {
        Memo(RefCell::default())
    }
}

impl<T: Clone> Memo<T> {
    pub fn get(&self, path: &Path) -> Option<T> {
        self.0.borrow().get(path.as_os_str()).cloned()
    }

    /// With the path as it is kept, which spares a copy of it.
    pub fn entry(&self, path: &Path) -> Option<(Arc<Path>, T)> {
        self.0.borrow().get_key_value(path.as_os_str()).map(|(path, value)| (path.0.clone(), value.clone()))
    }

    pub fn get_or(&self, path: &Path, find: impl FnOnce() -> T) -> T {
        self.get(path).unwrap_or_else(|| {
            let found = find();
            self.extend([(path.into(), found.clone())]);
            found
        })
    }

    pub fn extend(&self, entries: impl IntoIterator<Item = (Arc<Path>, T)>) {
        self.0.borrow_mut().extend(entries.into_iter().map(|(path, value)| (PathKey(path), value)));
    }

    pub fn take(&self, path: &Path) -> Option<T> {
        self.0.borrow_mut().remove(path.as_os_str())
    }

    pub fn paths(&self, is_wanted: impl Fn(&Path, &T) -> bool) -> Vec<Arc<Path>> {
        let entries = self.0.borrow();
        entries
            .iter()
            .filter(|(path, value)| is_wanted(&path.0, value))
            .map(|(path, _)| path.0.clone())
            .collect()
    }

    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }
}
