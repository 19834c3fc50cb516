//! This machine's files. A pipe or a device never blocks a read.

use std::ffi::OsString;
use std::fs::{self, FileType, OpenOptions};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::Source;
use crate::codex::Os;
use crate::codex::disk::{Kind, Node};

pub struct FileSystem;

impl Source for FileSystem {
    fn ignores_case(&self) -> bool {
        Os::HOST.ignores_case()
    }

    fn node(&self, path: &Path) -> Node {
        node(|| path.into(), fs::symlink_metadata(path).map(|own| own.file_type()))
    }

    fn real(&self, path: &Path) -> Option<PathBuf> {
        // Where case matters, only a link needs the system's walk from the root.
        let is_plain = !self.ignores_case() && path.file_name().is_some() && !path.is_symlink();
        if is_plain { None } else { dunce::canonicalize(path).ok() }
    }

    fn list(&self, folder: &Path) -> Vec<(OsString, Node)> {
        let with_node = |entry: fs::DirEntry| (entry.file_name(), node(|| entry.path(), entry.file_type()));
        fs::read_dir(folder).into_iter().flatten().flatten().map(with_node).collect()
    }

    fn open(&self, path: &Path) -> io::Result<Box<dyn Read + '_>> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::custom_flags(
            &mut options,
            rustix::fs::OFlags::NONBLOCK.bits() as i32,
        );
        Ok(Box::new(options.read(true).open(path)?))
    }

    #[cfg(unix)]
    fn is_executable(&self, path: &Path) -> bool {
        rustix::fs::access(path, rustix::fs::Access::EXEC_OK) != Err(rustix::io::Errno::ACCESS)
    }

    fn modified(&self, path: &Path) -> Option<Timestamp> {
        fs::metadata(path).ok()?.modified().ok()?.try_into().ok()
    }
}

/// The node at a path, following a link. `own` is the type of the path itself.
fn node(path: impl FnOnce() -> PathBuf, own: io::Result<FileType>) -> Node {
    let is_link = own.as_ref().is_ok_and(FileType::is_symlink);
    let kind = match if is_link { fs::metadata(path()).map(|target| target.file_type()) } else { own } {
        Ok(kind) if kind.is_file() => Kind::File,
        Ok(kind) if kind.is_dir() => Kind::Folder,
        Ok(_) => Kind::Special,
        Err(_) => Kind::Missing,
    };
    Node { kind, is_link }
}
