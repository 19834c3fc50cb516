//! Tells when a path that an answer depends on has changed on disk.

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

type Paths = FxHashSet<Arc<Path>>;

/// Real paths. They need not exist.
#[derive(Clone, Default, PartialEq)]
pub struct Interest {
    pub paths: Paths,
    /// Any entry of these counts.
    pub folders: Paths,
}

impl Interest {
    /// Creating a folder above a missing path may have brought that path too.
    fn is_touched_by(&self, changed: &Path) -> bool {
        changed.parent().is_some_and(|parent| self.folders.contains(parent))
            || self.paths.iter().chain(&self.folders).any(|path| path.starts_with(changed))
    }
}

/// Folders are watched only for names, unless all their files count. So a busy Codex home wakes nothing.
pub struct Watcher {
    names: Watches,
    contents: Watches,
    interest: Arc<RwLock<Interest>>,
}

struct Watches {
    watcher: RecommendedWatcher,
    watched: Paths,
}

impl Watcher {
    pub fn new(on_change: impl Fn() + Clone + Send + 'static) -> notify::Result<Watcher> {
        let interest = Arc::new(RwLock::new(Interest::default()));
        let watches = |kinds| {
            let (interest, on_change) = (interest.clone(), on_change.clone());
            let handle = move |event: notify::Result<Event>| {
                let interest = interest.read().unwrap_or_else(PoisonError::into_inner);
                if event.is_ok_and(|event| {
                    event.need_rescan() || event.paths.iter().any(|path| interest.is_touched_by(path))
                }) {
                    on_change();
                }
            };
            let watcher = RecommendedWatcher::new(handle, Config::default().with_event_kinds(kinds))?;
            notify::Result::Ok(Watches { watcher, watched: Paths::default() })
        };
        let names = watches(EventKindMask::CREATE | EventKindMask::REMOVE | EventKindMask::MODIFY_NAME)?;
        Ok(Watcher { names, contents: watches(EventKindMask::CORE)?, interest })
    }

    /// Returns whether anything is watched that wasn't: it may have changed since it was read.
    pub fn follow(&mut self, interest: Interest) -> notify::Result<bool> {
        let temporary = std::env::temp_dir();
        let holders = interest
            .paths
            .iter()
            .chain(&interest.folders)
            .filter_map(|path| path.ancestors().skip(1).find(|above| above.is_dir()));
        let holders = holders
            .filter(|folder| *folder != temporary && !interest.folders.contains(*folder))
            .map(Arc::from)
            .collect();
        let is_covered = |path: &Path| path.parent().is_some_and(|parent| interest.folders.contains(parent));
        let files = interest.paths.iter().filter(|path| !is_covered(path) && path.is_file());
        let contents =
            files.chain(interest.folders.iter().filter(|folder| folder.is_dir())).cloned().collect();
        *self.interest.write().unwrap_or_else(PoisonError::into_inner) = interest;
        Ok(self.names.keep(holders)? | self.contents.keep(contents)?)
    }
}

impl Watches {
    /// Every path is watched afresh, because one that was replaced is another file under the same name.
    fn keep(&mut self, wanted: Paths) -> notify::Result<bool> {
        for gone in self.watched.difference(&wanted) {
            let _ = self.watcher.unwatch(gone);
        }
        for path in &wanted {
            match self.watcher.watch(path, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => return Err(error),
                // It has just gone, which its folder's watch reports, or it is not ours to read.
                Ok(()) | Err(_) => {}
            }
        }
        let grew = !wanted.is_subset(&self.watched);
        self.watched = wanted;
        Ok(grew)
    }
}
