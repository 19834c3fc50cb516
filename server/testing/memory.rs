//! Files that exist only in memory.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::codex::disk::{Kind, Node};
use crate::example::MemoryEntry;
use crate::host::source::{Source, links};

pub struct MemoryFiles {
    entries: BTreeMap<PathBuf, MemoryEntry>,
    modified: Timestamp,
}

impl MemoryFiles {
    /// The folders above each entry exist too.
    pub fn new(given: impl IntoIterator<Item = (PathBuf, MemoryEntry)>, modified: Timestamp) -> MemoryFiles {
        let mut entries = BTreeMap::new();
        for (path, entry) in given {
            for folder in path.ancestors().skip(1) {
                entries.entry(folder.to_owned()).or_insert(MemoryEntry::Folder);
            }
            entries.insert(path, entry);
        }
        MemoryFiles { entries, modified }
    }

    fn target(&self, path: &Path) -> Option<&MemoryEntry> {
        self.entries.get(&self.real(path)?)
    }
}

impl Source for MemoryFiles {
    fn node(&self, path: &Path) -> Node {
        let own = || self.entries.get(&self.real(path.parent()?)?.join(path.file_name()?));
        let kind = match self.target(path) {
            Some(MemoryEntry::File(_)) => Kind::File,
            Some(MemoryEntry::Folder) => Kind::Folder,
            _ => Kind::Missing,
        };
        Node { kind, is_link: matches!(own(), Some(MemoryEntry::Link(_))) }
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        let link_at = |step: &Path| match self.entries.get(step) {
            Some(MemoryEntry::Link(target)) => Some(target.clone()),
            _ => None,
        };
        links::resolve(PathBuf::new(), path, &link_at).filter(|real| self.entries.contains_key(real))
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, Node)> {
        let Some(real) = self.real(folder) else { return Vec::new() };
        let below = self.entries.range(real.clone()..).map_while(|(path, _)| path.strip_prefix(&real).ok());
        let children = below.filter(|rest| rest.components().count() == 1);
        children.map(|name| (name.into(), self.node(&folder.join(name)))).collect()
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        match self.target(path) {
            Some(MemoryEntry::File(bytes)) => Ok(Box::new(&bytes[..])),
            _ => Err(io::ErrorKind::NotFound.into()),
        }
    }

    fn modified(&self, path: &Path) -> Option<Timestamp> {
        self.target(path).map(|_| self.modified)
    }
}
