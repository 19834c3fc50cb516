//! What the analysis may ask about files. `host::Snapshot` answers, and always gives the same answer.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use arcstr::ArcStr;
use jiff::Timestamp;

use super::dotfiles::source_path;
use super::kinds::language_of;
use super::{Catalog, Os};
use crate::syntax::{Document, Span};

pub const MOST_BYTES: u64 = 4 << 20;

/// What a path leads to, through links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Missing,
    File,
    Folder,
    /// A pipe, a socket or a device. It is never opened.
    Special,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Node {
    pub kind: Kind,
    pub is_link: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// With the line of the first bad byte, or none where the file is UTF-16.
    NotUtf8(Option<usize>),
    TooLarge,
    NotAFile,
    Failed(String),
}

#[derive(Debug)]
pub struct File {
    /// The path by which Codex reaches it.
    pub path: Arc<Path>,
    /// The path with links resolved, which identifies the file.
    pub real: Arc<Path>,
    pub document: Document,
    pub unreadable: Option<Unreadable>,
    /// The text is an editor's buffer.
    pub is_open: bool,
}

impl File {
    /// Compares bytes, since a real path has only one spelling.
    pub fn is_at(&self, real: &Path) -> bool {
        self.real.as_os_str() == real.as_os_str()
    }

    /// Whether it is an editor's buffer that differs from the disk.
    pub fn is_unsaved(&self, disk: &dyn Disk) -> bool {
        self.is_open && !disk.stores(&self.real, &self.document.text)
    }

    /// Whether Codex fails to read it as TOML. A file past our own limit may be fine.
    pub fn is_malformed(&self) -> bool {
        !self.document.errors.is_empty()
            || self.unreadable.as_ref().is_some_and(|why| *why != Unreadable::TooLarge)
    }

    /// Whether a key that isn't in the tree is really not in the file.
    pub fn is_fully_read(&self) -> bool {
        self.unreadable.is_none() && !self.document.has_gap
    }

    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    pub fn stem(&self) -> String {
        self.path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
    }
}

/// Some bytes of a file.
#[derive(Clone, Debug)]
pub struct Place {
    pub file: Arc<File>,
    pub span: Span,
}

impl Place {
    pub fn new(file: &Arc<File>, span: Span) -> Place {
        Place { file: file.clone(), span }
    }

    /// Counted from one.
    pub fn line(&self) -> usize {
        self.file.document.locate(self.span.start).0 + 1
    }
}

pub trait Disk {
    /// The operating system whose rules for paths apply.
    fn os(&self) -> Os;
    fn node(&self, path: &Path) -> Node;
    /// The path with its links resolved, as far as it exists.
    fn real(&self, path: &Path) -> Arc<Path>;
    /// A folder's entries, sorted.
    fn list(&self, folder: &Path) -> Arc<[(Arc<Path>, Node)]>;
    /// A parsed file, which for `hooks.json` is JSON. `None` where nothing is there.
    fn file(&self, path: &Path) -> Option<Arc<File>>;
    /// A file that Codex reads as JSON, whatever its name.
    fn json(&self, path: &Path) -> Option<Arc<File>>;
    /// Also true where the permission is unknown.
    fn is_executable(&self, path: &Path) -> bool;
    /// A file's unparsed text, which must never reach a message.
    fn text(&self, path: &Path) -> Option<ArcStr>;
    /// A `model_catalog_json` file, or what is wrong with it.
    fn catalog(&self, path: &Path) -> Result<Arc<Catalog>, String>;
    fn modified(&self, path: &Path) -> Option<Timestamp>;

    /// Whether a file has an editor's text. An editor drops a file's BOM, and may change its line endings.
    fn stores(&self, path: &Path, text: &str) -> bool {
        let lines = text.trim_start_matches('\u{feff}').lines();
        self.text(path).is_some_and(|stored| stored.trim_start_matches('\u{feff}').lines().eq(lines))
    }

    /// Where a path in a config leads, by the rules of `os`.
    fn resolve(&self, written: &str, folder: &Path, home: Option<&Path>) -> PathBuf {
        source_path(self, resolve(&self.os().with_host_separators(written), folder, home))
    }

    /// A file to report on, or to create, with no text.
    fn blank(&self, path: &Path) -> Arc<File> {
        let (real, document) = (self.real(path), Document::empty(language_of(path)));
        Arc::new(File { path: path.into(), real, document, unreadable: None, is_open: false })
    }
}

/// A path of this machine as Codex reads it: from `~` or from a folder, with `.` and `..` worked out as text.
pub fn resolve(written: &str, folder: &Path, home: Option<&Path>) -> PathBuf {
    let joined = match (Path::new(written).strip_prefix("~"), home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => folder.join(written),
    };
    normalized(&joined)
}

pub fn normalized(path: &Path) -> PathBuf {
    let mut result = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(result.pop()),
            _ => result.push(component),
        }
    }
    result
}

/// A path relative to a folder, with `/` as the separator.
pub fn relative(path: &Path, folder: &Path) -> String {
    let shared = path.components().zip(folder.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.to_string_lossy().into_owned();
    }
    let up = folder.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|step| step.as_os_str().to_string_lossy());
    up.chain(down).collect::<Vec<_>>().join("/")
}
