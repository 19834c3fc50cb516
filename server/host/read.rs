//! Reads files within limits. A pipe or a device never blocks it.

use std::fs::{self, FileType, OpenOptions};
use std::io::{self, Read};
use std::path::Path;

use arcstr::ArcStr;

use super::process::MOST_OUTPUT;
use crate::codex::Catalog;
use crate::codex::disk::{Kind, MOST_BYTES, Node, Unreadable};

/// What a path is, given the type of the path itself.
pub fn node(path: &Path, own: io::Result<FileType>) -> Node {
    let is_link = own.as_ref().is_ok_and(FileType::is_symlink);
    let kind = match if is_link { fs::metadata(path).map(|target| target.file_type()) } else { own } {
        Ok(kind) if kind.is_file() => Kind::File,
        Ok(kind) if kind.is_dir() => Kind::Folder,
        Ok(_) => Kind::Special,
        Err(_) => Kind::Missing,
    };
    Node { kind, is_link }
}

/// At most one byte more than the limit.
pub fn bytes(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
    let mut bytes = Vec::with_capacity(8 << 10);
    options.read(true).open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `None` where the file has gone.
pub fn text(path: &Path) -> Option<Result<ArcStr, Unreadable>> {
    let bytes = match bytes(path, MOST_BYTES) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
        Err(error) => return Some(Err(Unreadable::Failed(error.kind().to_string()))),
    };
    if bytes.len() as u64 > MOST_BYTES {
        return Some(Err(Unreadable::TooLarge));
    }
    if matches!(
        bytes[..],
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=0xff, 0, _, 0, ..] | [0, 1..=0xff, 0, _, ..]
    ) {
        return Some(Err(Unreadable::NotUtf8(None)));
    }
    Some(str::from_utf8(&bytes).map(ArcStr::from).map_err(|error| {
        Unreadable::NotUtf8(Some(memchr::memchr_iter(b'\n', &bytes[..error.valid_up_to()]).count() + 1))
    }))
}

/// A catalog as Codex prints it. What is wrong with one is told without any of its text.
pub fn catalog(source: impl Read) -> Result<Catalog, String> {
    match serde_json::from_reader::<_, Catalog>(io::BufReader::new(source.take(MOST_OUTPUT))) {
        Ok(catalog) if catalog.models.is_empty() => Err("has no models".to_owned()),
        Ok(catalog) => Ok(catalog),
        Err(error) if error.is_data() => {
            Err(format!("is not a catalog as `codex debug models` prints it, at line {}", error.line()))
        }
        Err(error) => Err(format!("is not valid JSON, at line {}", error.line())),
    }
}
