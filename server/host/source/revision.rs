//! This machine's files, with one repository as it was at a commit.

use std::cell::RefCell;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use arcstr::ArcStr;
use jiff::Timestamp;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FileSystem, Source, links};
use crate::codex::disk::{Kind, Node};
use crate::host::git::{Git, ObjectId, TreeEntry};

pub struct Revision {
    git: Git,
    /// By absolute path.
    entries: FxHashMap<OsString, RevisionEntry>,
    blobs: RefCell<FxHashMap<ObjectId, Arc<[u8]>>>,
}

enum RevisionEntry {
    Folder(Vec<OsString>),
    Committed(TreeEntry),
    /// Ignored by git, or `.git` itself. It and all below it are read from the disk.
    OnDisk,
}

/// What the revision has at a path with no link above it.
enum Stored<'a> {
    Disk,
    Folder(&'a [OsString]),
    File { id: &'a ObjectId, is_executable: bool },
    Link(&'a ObjectId),
    Missing,
}

impl Revision {
    pub fn read(git: Git, revision: &str) -> Result<Revision> {
        let (files, root) = (git.files_at(revision)?, git.root.clone());
        let entries = FxHashMap::from_iter([(root.clone().into(), RevisionEntry::Folder(Vec::new()))]);
        let mut source = Revision { git, entries, blobs: RefCell::default() };
        source.entries.reserve(files.len());
        for (path, entry) in files {
            if path.split('/').all(|step| !["", ".", "..", ".git"].contains(&step)) {
                source.insert(
                    root.join(path.replace('/', std::path::MAIN_SEPARATOR_STR)),
                    RevisionEntry::Committed(entry),
                );
            }
        }
        source.insert(root.join(".git"), RevisionEntry::OnDisk);
        Ok(source)
    }

    /// Reads the paths that git ignores from the disk. No commit has them, so they would always look new.
    pub fn keep_ignored<'a>(&mut self, reals: impl Iterator<Item = &'a Path>) -> Result<()> {
        let lacking = reals.filter(|real| matches!(self.stored(real), Stored::Missing));
        let ignored = self.git.ignored_among(&Vec::from_iter(lacking.filter_map(Path::to_str)))?;
        ignored.into_iter().for_each(|path| self.insert(path, RevisionEntry::OnDisk));
        Ok(())
    }

    fn insert(&mut self, path: PathBuf, entry: RevisionEntry) {
        let Some((parent, name)) = path.parent().zip(path.file_name()) else { return };
        if !self.entries.contains_key(parent.as_os_str()) {
            self.insert(parent.to_owned(), RevisionEntry::Folder(Vec::new()));
        }
        if let Some(RevisionEntry::Folder(names)) = self.entries.get_mut(parent.as_os_str()) {
            names.push(name.to_owned());
            self.entries.insert(path.into(), entry);
        }
    }

    /// The commit's files and links, in no order.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        let is_file = |entry: &RevisionEntry| {
            matches!(entry, RevisionEntry::Committed(TreeEntry::File { .. } | TreeEntry::Link(_)))
        };
        self.entries.iter().filter(move |(_, entry)| is_file(entry)).map(|(path, _)| Path::new(path))
    }

    pub fn submodule_of<'a>(&self, real: &'a Path) -> Option<&'a Path> {
        let is_submodule = |entry| matches!(entry, &RevisionEntry::Committed(TreeEntry::Submodule));
        real.ancestors().find(|step| self.entries.get(step.as_os_str()).is_some_and(is_submodule))
    }

    /// Takes a file's current text as the commit's, where their hashes match. Git hashes a file in a third of the time
    /// that it takes to read a loose object.
    pub fn reuse_unchanged<'a>(&self, texts: impl Iterator<Item = (&'a Path, ArcStr)>) -> Result<()> {
        let committed = texts.filter_map(|(real, text)| {
            let path = real.to_str().filter(|path| !path.contains(['\n', '\r']))?;
            Some((path, (self.id_of(real)?, text)))
        });
        let (paths, files): (Vec<_>, Vec<_>) = committed.unzip();
        for ((id, text), id_on_disk) in files.into_iter().zip(self.git.ids_on_disk(&paths)?) {
            if *id == id_on_disk {
                self.blobs.borrow_mut().insert(id_on_disk, text.as_bytes().into());
            }
        }
        Ok(())
    }

    /// Reads these files, and every link, with one run of git. Any other file costs a run of its own.
    pub fn prefetch<'a>(&self, reals: impl Iterator<Item = &'a Path>) -> Result<()> {
        let links = self.entries.values().filter_map(|entry| match entry {
            RevisionEntry::Committed(TreeEntry::Link(id)) => Some(id),
            _ => None,
        });
        let ids = reals.filter_map(|real| self.id_of(real)).chain(links);
        let missing = FxHashSet::from_iter(ids.filter(|id| !self.blobs.borrow().contains_key(*id)));
        self.fetch(&Vec::from_iter(missing))
    }

    fn id_of(&self, real: &Path) -> Option<&ObjectId> {
        match self.stored(real) {
            Stored::File { id, .. } => Some(id),
            _ => None,
        }
    }

    fn fetch(&self, ids: &[&ObjectId]) -> Result<()> {
        let blobs = self.git.blobs(ids)?;
        self.blobs.borrow_mut().extend(ids.iter().zip(blobs).map(|(&id, blob)| (id.clone(), blob.into())));
        Ok(())
    }

    fn blob(&self, id: &ObjectId) -> io::Result<Arc<[u8]>> {
        if !self.blobs.borrow().contains_key(id) {
            self.fetch(&[id]).map_err(io::Error::other)?;
        }
        Ok(self.blobs.borrow()[id].clone())
    }

    fn stored(&self, path: &Path) -> Stored<'_> {
        let mut known = path.ancestors().enumerate();
        let Some((depth, entry)) =
            known.find_map(|(depth, step)| Some((depth, self.entries.get(step.as_os_str())?)))
        else {
            return Stored::Disk;
        };
        match entry {
            RevisionEntry::OnDisk | RevisionEntry::Committed(TreeEntry::Submodule) => Stored::Disk,
            _ if depth > 0 => Stored::Missing,
            RevisionEntry::Folder(names) => Stored::Folder(names),
            RevisionEntry::Committed(TreeEntry::File { id, is_executable }) => {
                Stored::File { id, is_executable: *is_executable }
            }
            RevisionEntry::Committed(TreeEntry::Link(id)) => Stored::Link(id),
        }
    }

    fn link_at(&self, path: &Path) -> Option<PathBuf> {
        match self.stored(path) {
            Stored::Disk => std::fs::read_link(path).ok(),
            Stored::Link(id) => Some(String::from_utf8_lossy(&self.blob(id).ok()?).into_owned().into()),
            _ => None,
        }
    }

    /// `None` for a loop of links.
    fn resolved(&self, path: &Path) -> Option<PathBuf> {
        // Most paths are in a folder of the commit, which has no link above it.
        let is_folder =
            |folder: &&Path| matches!(self.entries.get(folder.as_os_str()), Some(RevisionEntry::Folder(_)));
        let start = path.ancestors().find(is_folder).unwrap_or(Path::new(""));
        links::resolve(start.to_owned(), path.strip_prefix(start).ok()?, &|step| self.link_at(step))
    }
}

impl Source for Revision {
    fn node(&self, path: &Path) -> Node {
        let Some(real) = self.resolved(path) else { return Node { kind: Kind::Missing, is_link: true } };
        let kind = match self.stored(&real) {
            Stored::Disk => FileSystem.node(&real).kind,
            Stored::Folder(_) => Kind::Folder,
            Stored::File { .. } => Kind::File,
            Stored::Link(_) | Stored::Missing => Kind::Missing,
        };
        let own_link = || self.link_at(&self.resolved(path.parent()?)?.join(path.file_name()?));
        Node { kind, is_link: real.as_os_str() != path.as_os_str() && own_link().is_some() }
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        let real = self.resolved(path)?;
        match self.stored(&real) {
            Stored::Disk => dunce::canonicalize(real).ok(),
            Stored::Missing => None,
            _ => Some(real),
        }
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, Node)> {
        let Some(real) = self.resolved(folder) else { return Vec::new() };
        let with_node = |name: &OsStr| (name.to_owned(), self.node(&folder.join(name)));
        match self.stored(&real) {
            Stored::Disk => FileSystem.list(&real).iter().map(|(name, _)| with_node(name)).collect(),
            Stored::Folder(names) => names.iter().map(|name| with_node(name)).collect(),
            _ => Vec::new(),
        }
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        let real = self.resolved(path).ok_or(io::ErrorKind::NotFound)?;
        match self.stored(&real) {
            Stored::Disk => FileSystem.open(&real),
            Stored::File { id, .. } => Ok(Box::new(io::Cursor::new(self.blob(id)?))),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.resolved(path).is_some_and(|real| match self.stored(&real) {
            Stored::File { is_executable, .. } => is_executable,
            _ => FileSystem.is_executable(&real),
        })
    }

    fn modified(&self, _path: &Path) -> Option<Timestamp> {
        None
    }
}
