//! Where a snapshot's files come from.

mod case_blind;
mod file_system;
pub mod links;
mod revision;

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use crate::codex::disk::Node;
pub use case_blind::CaseBlind;
pub use file_system::FileSystem;
pub use revision::Revision;

/// A read-only file system. All paths are absolute.
pub trait Source: Send {
    /// Whether a file may be found by a name in another case.
    fn ignores_case(&self) -> bool {
        false
    }
    fn node(&self, path: &Path) -> Node;
    /// The path with its links resolved, and in its stored case. With `None`, the caller joins the parent's real path
    /// and the name.
    fn real(&self, path: &Path) -> Option<PathBuf>;
    /// The names in a folder, in any order.
    fn list(&self, folder: &Path) -> Vec<(OsString, Node)>;
    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>>;
    /// Always true for a source that keeps no permissions.
    fn is_executable(&self, _path: &Path) -> bool {
        true
    }
    fn modified(&self, path: &Path) -> Option<Timestamp>;
}
