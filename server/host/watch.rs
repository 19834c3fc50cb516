//! Tells when a path that an answer depends on has changed on disk, or a new folder has come.

use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use rustc_hash::FxHashSet;

type Paths = FxHashSet<Arc<Path>>;

const NAMES: EventKindMask =
    EventKindMask::CREATE.union(EventKindMask::REMOVE).union(EventKindMask::MODIFY_NAME);

/// The real paths to watch. They need not exist.
#[derive(Clone, Default, PartialEq)]
pub struct Interest {
    pub paths: Paths,
    /// Folders in which a change to any entry counts.
    pub folders: Paths,
}

/// An `Interest` in the form that is quick to ask about each event.
#[derive(Default)]
struct Filter {
    /// The paths and their ancestors, since a new ancestor may bring a missing path with it.
    paths: Paths,
    folders: Paths,
}

impl Filter {
    fn of(interest: &Interest) -> Filter {
        let mut paths = Paths::default();
        for path in interest.paths.iter().chain(&interest.folders) {
            for step in path.ancestors() {
                if !paths.insert(step.into()) {
                    break;
                }
            }
        }
        Filter { paths, folders: interest.folders.clone() }
    }

    fn matches(&self, changed: &Path) -> bool {
        self.paths.contains(changed) || changed.parent().is_some_and(|parent| self.folders.contains(parent))
    }
}

/// Folders are watched only for names, unless all their files count. So a busy Codex home wakes nothing.
pub struct Watcher {
    names: Watches,
    contents: Watches,
    interest: Interest,
    filter: Arc<RwLock<Filter>>,
}

impl Watcher {
    pub fn new(on_change: impl Fn() + Clone + Send + 'static) -> notify::Result<Watcher> {
        let filter = Arc::new(RwLock::new(Filter::default()));
        let watches = |kinds| {
            let filter = filter.clone();
            let matters =
                move |path: &Path| filter.read().unwrap_or_else(PoisonError::into_inner).matches(path);
            Watches::new(kinds, matters, on_change.clone())
        };
        let (names, contents) = (watches(NAMES)?, watches(EventKindMask::CORE)?);
        Ok(Watcher { names, contents, interest: Interest::default(), filter })
    }

    /// Returns whether anything is watched that wasn't.
    pub fn follow(&mut self, interest: Interest) -> notify::Result<bool> {
        if interest == self.interest {
            return Ok(false);
        }
        *self.filter.write().unwrap_or_else(PoisonError::into_inner) = Filter::of(&interest);
        self.interest = interest;
        let (holders, contents) = self.to_watch();
        Ok(self.names.keep(holders)? | self.contents.keep(contents)?)
    }

    /// Watches every path afresh, because one that was replaced is another file under the same name.
    pub fn renew(&mut self) -> notify::Result<()> {
        let (holders, contents) = self.to_watch();
        self.names.renew(holders).and(self.contents.renew(contents)).map(drop)
    }

    /// The folders to watch for names, and the files and folders to watch for writes.
    fn to_watch(&self) -> (Paths, Paths) {
        let Interest { paths, folders } = &self.interest;
        let temporary = std::env::temp_dir();
        let holders = paths
            .iter()
            .chain(folders)
            .filter_map(|path| path.ancestors().skip(1).find(|above| above.is_dir()));
        let holders = holders.filter(|folder| *folder != temporary && !folders.contains(*folder));
        let is_covered = |path: &Path| path.parent().is_some_and(|parent| folders.contains(parent));
        let files = paths.iter().filter(|path| !is_covered(path) && path.is_file());
        let contents = files.chain(folders.iter().filter(|folder| folder.is_dir()));
        (holders.map(Arc::from).collect(), contents.cloned().collect())
    }
}

/// Watches on files and folders. None is recursive.
pub struct Watches {
    watcher: RecommendedWatcher,
    watched: Paths,
}

impl Watches {
    /// Reports only entries that come, go or are renamed.
    pub fn of_names(
        matters: impl Fn(&Path) -> bool + Send + 'static,
        on_change: impl Fn() + Send + 'static,
    ) -> notify::Result<Watches> {
        Watches::new(NAMES, matters, on_change)
    }

    fn new(
        kinds: EventKindMask,
        matters: impl Fn(&Path) -> bool + Send + 'static,
        on_change: impl Fn() + Send + 'static,
    ) -> notify::Result<Watches> {
        let handle = move |event: notify::Result<Event>| {
            if event.is_ok_and(|event| event.need_rescan() || event.paths.iter().any(|path| matters(path))) {
                on_change();
            }
        };
        let watcher = RecommendedWatcher::new(handle, Config::default().with_event_kinds(kinds))?;
        Ok(Watches { watcher, watched: Paths::default() })
    }

    /// Watches exactly these paths, and returns whether any is new.
    fn keep(&mut self, wanted: Paths) -> notify::Result<bool> {
        let new = Vec::from_iter(wanted.difference(&self.watched).cloned());
        self.watch(wanted, &new).map(|()| !new.is_empty())
    }

    pub fn renew(&mut self, wanted: Paths) -> notify::Result<bool> {
        let (all, has_grown) = (Vec::from_iter(wanted.iter().cloned()), !wanted.is_subset(&self.watched));
        self.watch(wanted, &all).map(|()| has_grown)
    }

    fn watch(&mut self, wanted: Paths, afresh: &[Arc<Path>]) -> notify::Result<()> {
        for gone in self.watched.difference(&wanted) {
            let _ = self.watcher.unwatch(gone);
        }
        self.watched = wanted;
        for path in afresh {
            match self.watcher.watch(path, RecursiveMode::NonRecursive) {
                Err(error) if matches!(error.kind, notify::ErrorKind::MaxFilesWatch) => return Err(error),
                // The path has just gone, which its folder's watch reports, or we may not read it.
                Ok(()) | Err(_) => {}
            }
        }
        Ok(())
    }
}
