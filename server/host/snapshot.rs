//! The files as the analysis sees them: each is read once, and an open buffer overrides the disk.

use std::collections::BTreeSet;
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;

use super::memo::Memo;
use super::read;
use super::source::{CaseBlind, Source};
use super::watch::Interest;
use crate::codex::disk::{Disk, File, Kind, MOST_BYTES, Node, Unreadable};
use crate::codex::kinds::language_of;
use crate::codex::{Catalog, Os, PathMap};
use crate::syntax::Language;

type Listing = Arc<[(Arc<Path>, Node)]>;
type Contents = Option<Result<ArcStr, Unreadable>>;

/// Text that stands in for a file: an editor's, or a fix on trial.
#[derive(Clone)]
pub struct Buffer {
    pub text: ArcStr,
    pub is_open: bool,
}

pub struct Snapshot {
    source: Box<dyn Source>,
    os: Os,
    /// By real path.
    buffers: PathMap<Buffer>,
    /// The buffers' paths, sorted, so that those below a folder can be found.
    buffered: BTreeSet<Arc<Path>>,
    known: Known,
    /// The files from before the last `forget`, so that one with the same text isn't parsed again.
    earlier: Memo<Arc<File>>,
}

/// The source's answers so far.
#[derive(Default)]
struct Known {
    /// By real path.
    contents: Memo<Contents>,
    nodes: Memo<Node>,
    reals: Memo<Arc<Path>>,
    listings: Memo<Listing>,
    catalogs: Memo<Result<Arc<Catalog>, String>>,
    executables: Memo<bool>,
    times: Memo<Option<Timestamp>>,
    files: Memo<Arc<File>>,
}

impl Snapshot {
    pub fn new(source: impl Source + 'static, os: Os) -> Snapshot {
        let source: Box<dyn Source> = match os.ignores_case() && !source.ignores_case() {
            true => Box::new(CaseBlind { files: Box::new(source) }),
            false => Box::new(source),
        };
        let (buffers, buffered, known, earlier) = Default::default();
        Snapshot { source, os, buffers, buffered, known, earlier }
    }

    /// Returns the buffer that was replaced.
    pub fn set_buffer(&mut self, real: &Arc<Path>, buffer: Option<Buffer>) -> Option<Buffer> {
        let Some(buffer) = buffer else {
            self.buffered.remove(real);
            return self.buffers.remove(real);
        };
        self.buffered.insert(real.clone());
        self.buffers.insert(real.clone(), buffer)
    }

    /// Keeps a parsed file whose text is about to come back, so that it isn't parsed again.
    pub fn recall(&self, file: &Arc<File>) {
        self.known.files.extend([(file.path.clone(), file.clone())]);
    }

    pub fn is_open(&self, real: &Path) -> bool {
        self.buffers.get(real).is_some_and(|buffer| buffer.is_open)
    }

    pub fn is_on_disk(&self, path: &Path) -> bool {
        self.stored_node(path).kind != Kind::Missing
    }

    /// The real paths of the files whose existence an answer depends on.
    pub fn files_seen(&self) -> Vec<Arc<Path>> {
        self.known.nodes.paths(|_, node| node.kind == Kind::File).iter().map(|path| self.real(path)).collect()
    }

    /// The real paths of the files whose text was read.
    pub fn files_read(&self) -> Vec<Arc<Path>> {
        self.known.contents.paths(|_, contents| contents.is_some())
    }

    /// Reuses another snapshot's parsed files wherever the text is the same.
    pub fn reuse(&mut self, other: &Snapshot) {
        self.earlier = other.known.files.clone();
    }

    /// Drops all that was read from the disk.
    pub fn forget(&mut self) {
        let files = std::mem::take(&mut self.known).files;
        if !files.is_empty() {
            self.earlier = files;
        }
    }

    /// Every path whose change would change an answer that was given.
    pub fn interest(&self) -> Interest {
        let folders = self.known.listings.paths(|_, _| true).iter().map(|folder| self.real(folder)).collect();
        let mut interest = Interest { folders, ..Interest::default() };
        let is_covered =
            |path: &Path| path.parent().is_some_and(|parent| self.known.listings.get(parent).is_some());
        for path in self.known.nodes.paths(|path, node| node.is_link || !is_covered(path)) {
            interest.paths.extend([self.beside_real_parent(&path), self.real(&path)]);
        }
        interest
    }

    fn stored_node(&self, path: &Path) -> Node {
        self.known.nodes.get_or(path, || self.source.node(path))
    }

    fn beside_real_parent(&self, path: &Path) -> Arc<Path> {
        match (path.parent(), path.file_name()) {
            (Some(parent), Some(name)) => self.canonical(parent).join(name).into(),
            _ => path.into(),
        }
    }

    fn canonical(&self, path: &Path) -> Arc<Path> {
        self.known.reals.get_or(path, || {
            // A listed folder whose parent is resolved needs no system call for each step of its path.
            let is_listed_folder = !self.source.ignores_case()
                && self.known.nodes.get(path) == Some(Node { kind: Kind::Folder, is_link: false })
                && path.file_name().is_some()
                && path.parent().is_some_and(|parent| self.known.reals.get(parent).is_some());
            let resolved = if is_listed_folder { None } else { self.source.real(path) };
            resolved.map_or_else(|| self.beside_real_parent(path), Arc::from)
        })
    }

    fn stored_contents(&self, path: &Path, real: &Arc<Path>) -> Contents {
        if let Some(known) = self.known.contents.get(real) {
            return known;
        }
        let mut found = match self.stored_node(path).kind {
            Kind::Missing => None,
            Kind::File => read::text(&*self.source, real),
            Kind::Folder | Kind::Special => Some(Err(Unreadable::NotAFile)),
        };
        if let (Some(Ok(text)), Some(earlier)) = (&mut found, self.earlier.get(path))
            && *text == earlier.document.text
        {
            *text = earlier.document.text.clone();
        }
        self.known.contents.extend([(real.clone(), found.clone())]);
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

    fn parsed(&self, path: &Path, language: Language) -> Option<Arc<File>> {
        self.stored_node(path);
        let real = self.real(path);
        let contents = self.current_contents(path, &real)?;
        let is_open = self.is_open(&real);
        let (text, unreadable) = match contents {
            Ok(text) => (text, None),
            Err(why) => (ArcStr::new(), Some(why)),
        };
        let known = self.known.files.take(path).or_else(|| self.earlier.take(path));
        let known = known.filter(|file| file.document.language == language);
        let file = match known.filter(|file| file.document.text == text && file.unreadable == unreadable) {
            Some(file) if file.is_open == is_open && file.is_at(&real) => file,
            known => {
                let document = known.map_or_else(|| language.parse(text), |file| file.document.clone());
                let path = if real.as_os_str() == path.as_os_str() { real.clone() } else { path.into() };
                Arc::new(File { path, real, document, unreadable, is_open })
            }
        };
        self.recall(&file);
        Some(file)
    }

    /// The buffers below a folder, each as the path of its first step from there.
    fn buffers_below(&self, folder: &Path) -> Vec<Arc<Path>> {
        if self.buffers.is_empty() {
            return Vec::new();
        }
        let real = self.real(folder);
        let after = self.buffered.range::<Path, _>((Bound::Excluded(&*real), Bound::Unbounded));
        let steps = after.map_while(|buffer| buffer.strip_prefix(&real).ok()?.components().next());
        steps.map(|step| folder.join(step).into()).collect()
    }
}

impl Disk for Snapshot {
    fn os(&self) -> Os {
        self.os
    }

    fn node(&self, path: &Path) -> Node {
        let stored = self.stored_node(path);
        match stored.kind {
            Kind::Missing if self.buffers.is_empty() => stored,
            Kind::Missing if self.buffers.get(&self.real(path)).is_some() => {
                Node { kind: Kind::File, ..stored }
            }
            Kind::Missing if !self.buffers_below(path).is_empty() => Node { kind: Kind::Folder, ..stored },
            _ => stored,
        }
    }

    fn real(&self, path: &Path) -> Arc<Path> {
        match self.known.nodes.entry(path).filter(|_| !self.source.ignores_case()) {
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
            let mut names = self.source.list(folder);
            names.sort_unstable_by(|a, b| a.0.cmp(&b.0));
            let entries: Listing =
                names.into_iter().map(|(name, node)| (folder.join(name).into(), node)).collect();
            self.known.nodes.extend(entries.iter().cloned());
            if self.source.ignores_case() {
                // A listed name is in its stored case already.
                let plain = entries.iter().filter(|(_, node)| !node.is_link);
                self.known.reals.extend(Vec::from_iter(
                    plain.map(|(path, _)| (path.clone(), self.beside_real_parent(path))),
                ));
            }
            entries
        };
        let stored = self.known.listings.get_or(folder, read);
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

    fn file(&self, path: &Path) -> Option<Arc<File>> {
        self.parsed(path, language_of(path))
    }

    fn json(&self, path: &Path) -> Option<Arc<File>> {
        self.parsed(path, Language::Json)
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.known.executables.get_or(path, || self.source.is_executable(path))
    }

    fn text(&self, path: &Path) -> Option<ArcStr> {
        self.stored_node(path);
        self.stored_contents(path, &self.real(path))?.ok()
    }

    fn catalog(&self, path: &Path) -> Result<Arc<Catalog>, String> {
        if let Some(buffer) = self.buffers.get(&self.real(path)) {
            return read::catalog(buffer.text.as_bytes()).map(Arc::new);
        }
        self.known.catalogs.get_or(path, || {
            let file =
                (self.stored_node(path).kind == Kind::File).then(|| self.source.open(path).ok()).flatten();
            read::catalog(file.ok_or("can't be read")?).map(Arc::new)
        })
    }

    fn modified(&self, path: &Path) -> Option<Timestamp> {
        let real = self.real(path);
        let is_saved = self.current_contents(path, &real) == self.stored_contents(path, &real);
        self.known.times.get_or(path, || self.source.modified(path)).filter(|_| is_saved)
    }
}
