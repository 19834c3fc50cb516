//! The files as the analysis sees them: each is read once, and an open buffer overrides the disk.

use std::cell::RefCell;
use std::fs;
use std::path::Path;
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::read;
use super::watch::Interest;
use crate::codex::Catalog;
use crate::codex::disk::{Disk, File, Kind, MOST_BYTES, Node, Unreadable};
use crate::syntax::Document;

type ByPath<T> = RefCell<FxHashMap<Arc<Path>, T>>;
type Listing = Arc<[(Arc<Path>, Node)]>;
type Contents = Option<Result<ArcStr, Unreadable>>;

/// Text that stands in for a file: an editor's, or a fix on trial.
#[derive(Clone)]
pub struct Buffer {
    pub text: ArcStr,
    pub is_open: bool,
}

#[derive(Default)]
pub struct Snapshot {
    /// While this is set, a folder seems to hold only the open buffers.
    pub hides_neighbours: bool,
    /// By real path, as are `contents`.
    buffers: FxHashMap<Arc<Path>, Buffer>,
    contents: ByPath<Contents>,
    nodes: ByPath<Node>,
    reals: ByPath<Arc<Path>>,
    listings: ByPath<Listing>,
    catalogs: ByPath<Result<Arc<Catalog>, String>>,
    files: ByPath<Arc<File>>,
    /// The files from before the last `forget`, so that one with the same text isn't parsed again.
    earlier: ByPath<Arc<File>>,
}

fn remembered<T: Clone>(memory: &ByPath<T>, path: &Path, find: impl FnOnce() -> T) -> T {
    if let Some(known) = memory.borrow().get(path) {
        return known.clone();
    }
    let found = find();
    memory.borrow_mut().insert(path.into(), found.clone());
    found
}

impl Snapshot {
    /// Returns the buffer that was there.
    pub fn set_buffer(&mut self, real: &Arc<Path>, buffer: Option<Buffer>) -> Option<Buffer> {
        match buffer {
            Some(buffer) => self.buffers.insert(real.clone(), buffer),
            None => self.buffers.remove(real),
        }
    }

    pub fn is_open(&self, real: &Path) -> bool {
        self.buffers.get(real).is_some_and(|buffer| buffer.is_open)
    }

    pub fn is_on_disk(&self, path: &Path) -> bool {
        self.stored_node(path).kind != Kind::Missing
    }

    /// Drops all that was read from the disk.
    pub fn forget(&mut self) {
        let mut earlier = std::mem::take(&mut self.files);
        if earlier.get_mut().is_empty() {
            earlier = std::mem::take(&mut self.earlier);
        }
        *self = Snapshot { buffers: std::mem::take(&mut self.buffers), earlier, ..Snapshot::default() };
    }

    /// Every path whose change would change an answer that was given.
    pub fn interest(&self) -> Interest {
        let folders: Vec<Arc<Path>> = self.listings.borrow().keys().cloned().collect();
        let mut interest = Interest {
            folders: folders.iter().map(|folder| self.real(folder)).collect(),
            ..Interest::default()
        };
        let is_covered =
            |path: &Path| path.parent().is_some_and(|parent| self.listings.borrow().contains_key(parent));
        let asked: Vec<_> = self
            .nodes
            .borrow()
            .iter()
            .filter(|(path, node)| node.is_link || !is_covered(path))
            .map(|(path, _)| path.clone())
            .collect();
        for path in asked {
            interest.paths.extend([self.beside_real_parent(&path), self.real(&path)]);
        }
        interest
    }

    fn stored_node(&self, path: &Path) -> Node {
        remembered(&self.nodes, path, || {
            read::node(path, fs::symlink_metadata(path).map(|own| own.file_type()))
        })
    }

    fn beside_real_parent(&self, path: &Path) -> Arc<Path> {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => self.canonical(parent).join(name).into(),
            _ => path.into(),
        }
    }

    fn canonical(&self, path: &Path) -> Arc<Path> {
        remembered(&self.reals, path, || {
            // Where case matters, only a link needs the system's walk from the root.
            if cfg!(target_os = "linux") && path.file_name().is_some() && !path.is_symlink() {
                return self.beside_real_parent(path);
            }
            dunce::canonicalize(path).map_or_else(|_| self.beside_real_parent(path), Arc::from)
        })
    }

    fn stored_contents(&self, path: &Path, real: &Arc<Path>) -> Contents {
        if let Some(known) = self.contents.borrow().get(real) {
            return known.clone();
        }
        let mut found = match self.stored_node(path).kind {
            Kind::Missing => None,
            Kind::File => read::text(real),
            Kind::Folder | Kind::Special => Some(Err(Unreadable::NotAFile)),
        };
        if let (Some(Ok(text)), Some(earlier)) = (&mut found, self.earlier.borrow().get(path))
            && *text == earlier.document.text
        {
            *text = earlier.document.text.clone();
        }
        self.contents.borrow_mut().insert(real.clone(), found.clone());
        found
    }

    fn current_contents(&self, path: &Path, real: &Arc<Path>) -> Contents {
        match (self.stored_contents(path, real), self.buffers.get(real)) {
            // An editor shows such a file as text, and saves it in the same encoding again.
            (Some(Err(encoding @ Unreadable::NotUtf8(_))), Some(_)) => Some(Err(encoding)),
            (_, Some(buffer)) if buffer.text.len() as u64 > MOST_BYTES => Some(Err(Unreadable::TooLarge)),
            (_, Some(buffer)) => Some(Ok(buffer.text.clone())),
            (stored, None) => stored,
        }
    }

    /// The buffers below a folder, each as the path of its first step from there.
    fn buffers_below(&self, folder: &Path) -> Vec<Arc<Path>> {
        if self.buffers.is_empty() {
            return Vec::new();
        }
        let real = self.real(folder);
        let steps =
            self.buffers.keys().filter_map(|buffer| buffer.strip_prefix(&real).ok()?.components().next());
        steps.map(|step| folder.join(step).into()).collect()
    }
}

impl Disk for Snapshot {
    fn node(&self, path: &Path) -> Node {
        let stored = self.stored_node(path);
        match stored.kind {
            Kind::Missing if self.buffers.is_empty() => stored,
            Kind::Missing if self.buffers.contains_key(&self.real(path)) => {
                Node { kind: Kind::File, ..stored }
            }
            Kind::Missing if !self.buffers_below(path).is_empty() => Node { kind: Kind::Folder, ..stored },
            _ => stored,
        }
    }

    fn real(&self, path: &Path) -> Arc<Path> {
        let known = self.nodes.borrow().get_key_value(path).map(|(path, node)| (path.clone(), *node));
        match known {
            // A plain file needs no system call, and in a folder with no links above it no allocation.
            Some((path, Node { kind: Kind::File | Kind::Missing, is_link: false })) => match path.parent() {
                Some(parent) if self.canonical(parent).as_os_str() == parent.as_os_str() => path,
                _ => self.beside_real_parent(&path),
            },
            _ => self.canonical(path),
        }
    }

    fn list(&self, folder: &Path) -> Listing {
        let read = || {
            let entries = fs::read_dir(folder).into_iter().flatten().flatten();
            let mut entries: Vec<(Arc<Path>, Node)> = entries
                .map(|entry| (entry.path(), entry.file_type()))
                .map(|(path, own)| (Arc::from(&*path), read::node(&path, own)))
                .collect();
            entries.sort_unstable_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
            self.nodes.borrow_mut().extend(entries.iter().cloned());
            entries.into()
        };
        let stored =
            if self.hides_neighbours { Listing::default() } else { remembered(&self.listings, folder, read) };
        let mut unsaved = self.buffers_below(folder);
        unsaved.retain(|path| {
            stored.binary_search_by(|entry| entry.0.as_os_str().cmp(path.as_os_str())).is_err()
        });
        if unsaved.is_empty() {
            return stored;
        }
        let mut entries = stored.to_vec();
        entries.extend(unsaved.into_iter().map(|path| (path.clone(), self.node(&path))));
        entries.sort_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
        entries.dedup_by(|a, b| a.0 == b.0);
        entries.into()
    }

    fn glance(&self, folder: &Path) -> Vec<(String, Kind)> {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten().take(2_000);
        entries
            .filter_map(|entry| {
                Some((
                    entry.file_name().into_string().ok()?,
                    read::node(&entry.path(), entry.file_type()).kind,
                ))
            })
            .collect()
    }

    fn toml(&self, path: &Path) -> Option<Arc<File>> {
        self.stored_node(path);
        let real = self.real(path);
        let contents = self.current_contents(path, &real)?;
        let is_open = self.is_open(&real);
        let (text, unreadable) = match contents {
            Ok(text) => (text, None),
            Err(why) => (ArcStr::new(), Some(why)),
        };
        let known = self.files.borrow().get(path).cloned().or_else(|| self.earlier.borrow_mut().remove(path));
        let file = match known.filter(|file| file.document.text == text && file.unreadable == unreadable) {
            Some(file) if file.is_open == is_open && file.real == real => file,
            known => {
                let document = known.map_or_else(|| Document::parse(text), |file| file.document.clone());
                let path = if real.as_os_str() == path.as_os_str() { real.clone() } else { path.into() };
                Arc::new(File { path, real, document, unreadable, is_open })
            }
        };
        self.files.borrow_mut().insert(file.path.clone(), file.clone());
        Some(file)
    }

    fn text(&self, path: &Path) -> Option<ArcStr> {
        self.stored_node(path);
        self.stored_contents(path, &self.real(path))?.ok()
    }

    fn catalog(&self, path: &Path) -> Result<Arc<Catalog>, String> {
        remembered(&self.catalogs, path, || {
            let file =
                (self.stored_node(path).kind == Kind::File).then(|| fs::File::open(path).ok()).flatten();
            read::catalog(file.ok_or("can't be read")?).map(Arc::new)
        })
    }

    fn modified(&self, path: &Path) -> Option<Timestamp> {
        let real = self.real(path);
        let is_saved = self.current_contents(path, &real) == self.stored_contents(path, &real);
        fs::metadata(path).ok().filter(|_| is_saved)?.modified().ok()?.try_into().ok()
    }
}
