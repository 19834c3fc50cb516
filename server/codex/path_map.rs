//! A map keyed by a path's bytes. `Path` is hashed and compared step by step, which is many times slower.

use std::borrow::Borrow;
use std::ffi::OsStr;
use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

/// Two spellings of one path are two entries. A real path has only one.
#[derive(Clone)]
pub struct PathMap<T>(FxHashMap<PathKey, T>);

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

impl<T> Default for PathMap<T> {
    fn default() -> Self {
        PathMap(FxHashMap::default())
    }
}

impl<T> PathMap<T> {
    pub fn get(&self, path: &Path) -> Option<&T> {
        self.0.get(path.as_os_str())
    }

    pub fn get_key_value(&self, path: &Path) -> Option<(&Arc<Path>, &T)> {
        self.0.get_key_value(path.as_os_str()).map(|(path, value)| (&path.0, value))
    }

    pub fn get_or_default(&mut self, path: Arc<Path>) -> &mut T
    where
        T: Default,
    {
        self.0.entry(PathKey(path)).or_default()
    }

    pub fn insert(&mut self, path: Arc<Path>, value: T) -> Option<T> {
        self.0.insert(PathKey(path), value)
    }

    pub fn remove(&mut self, path: &Path) -> Option<T> {
        self.0.remove(path.as_os_str())
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Arc<Path>, &T)> {
        self.0.iter().map(|(path, value)| (&path.0, value))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl<T> Extend<(Arc<Path>, T)> for PathMap<T> {
    fn extend<I: IntoIterator<Item = (Arc<Path>, T)>>(&mut self, entries: I) {
        self.0.extend(entries.into_iter().map(|(path, value)| (PathKey(path), value)));
    }
}
