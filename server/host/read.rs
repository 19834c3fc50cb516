//! Reads files within limits.

use std::io::{self, Read};
use std::path::Path;

use arcstr::ArcStr;

use super::process::MOST_OUTPUT;
use super::source::Source;
use crate::codex::Catalog;
use crate::codex::disk::{MOST_BYTES, Unreadable};

/// Reads up to `limit + 1` bytes, so that the caller can tell a file that is too large.
pub fn bytes(source: &dyn Source, path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(8 << 10);
    source.open(path)?.take(limit + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// `None` where the file has gone.
pub fn text(source: &dyn Source, path: &Path) -> Option<Result<ArcStr, Unreadable>> {
    let bytes = match bytes(source, path, MOST_BYTES) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return None,
        Err(error) => return Some(Err(Unreadable::Failed(error.kind().to_string()))),
    };
    if bytes.len() as u64 > MOST_BYTES {
        return Some(Err(Unreadable::TooLarge));
    }
    // UTF-16, with or without a BOM.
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

/// Reads a catalog as Codex prints it. An error never quotes the file.
pub fn catalog(json: impl Read) -> Result<Catalog, String> {
    match serde_json::from_reader::<_, Catalog>(io::BufReader::new(json.take(MOST_OUTPUT))) {
        Ok(catalog) if catalog.models.is_empty() => Err("has no models".to_owned()),
        Ok(catalog) => Ok(catalog),
        Err(error) if error.is_data() => {
            Err(format!("is not a catalog as `codex debug models` prints it, at line {}", error.line()))
        }
        Err(error) => Err(format!("is not valid JSON, at line {}", error.line())),
    }
}
