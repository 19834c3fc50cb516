//! Wraps a source so that names match in any case, as on Windows and macOS.

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};

use jiff::Timestamp;

use super::Source;
use crate::codex::disk::{Kind, Node};

pub struct CaseBlind {
    pub files: Box<dyn Source>,
}

impl CaseBlind {
    /// The path in the case in which it is stored, as far as it exists.
    fn stored(&self, path: &Path) -> PathBuf {
        if self.exists(path) {
            return path.to_owned();
        }
        let folded = |name: &std::ffi::OsStr| name.to_string_lossy().to_lowercase();
        path.components().fold(PathBuf::new(), |folder, step| {
            let exact = folder.join(step);
            let Component::Normal(name) = step else { return exact };
            if self.exists(&exact) {
                return exact;
            }
            let entries = self.files.list(&folder).into_iter().map(|(name, _)| folder.join(name));
            entries.filter(|path| path.file_name().map(folded) == Some(folded(name))).min().unwrap_or(exact)
        })
    }

    fn exists(&self, path: &Path) -> bool {
        self.files.node(path) != Node { kind: Kind::Missing, is_link: false }
    }
}

impl Source for CaseBlind {
    fn ignores_case(&self) -> bool {
        true
    }

    fn node(&self, path: &Path) -> Node {
        self.files.node(&self.stored(path))
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        let stored = self.stored(path);
        let beside_real_parent = || Some(self.real(stored.parent()?)?.join(stored.file_name()?));
        self.files.real(&stored).or_else(beside_real_parent)
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, Node)> {
        self.files.list(&self.stored(folder))
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        self.files.open(&self.stored(path))
    }

    fn is_executable(&self, path: &Path) -> bool {
        self.files.is_executable(&self.stored(path))
    }

    fn modified(&self, path: &Path) -> Option<Timestamp> {
        self.files.modified(&self.stored(path))
    }
}
