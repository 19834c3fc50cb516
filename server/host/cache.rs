//! The disposable cache: what can't be read or written is worked out again.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Environment;

pub fn read<T: DeserializeOwned>(environment: &Environment, name: &str) -> Option<T> {
    let path = environment.cache.as_ref()?.join(name);
    serde_json::from_slice(&fs::read(path.is_file().then_some(path)?).ok()?).ok()
}

pub fn write(environment: &Environment, name: &str, value: &impl Serialize) -> io::Result<()> {
    let folder = environment.cache.as_ref().ok_or(io::ErrorKind::NotFound)?;
    write_atomically(&folder.join(name), &serde_json::to_vec(value)?)
}

/// Readers see the old file or the new one, never a part.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Ok(stage(path, bytes)?.persist(path)?)
}

/// A file beside `path` that is ready to take its place, with its permissions and, if allowed, its owner.
pub fn stage(path: &Path, bytes: &[u8]) -> io::Result<tempfile::TempPath> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    fs::create_dir_all(folder)?;
    let old = fs::metadata(path).ok();
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    if old.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666)); // less the umask
    }
    let mut file = builder.prefix(".codex-agents-lsp").tempfile_in(folder)?;
    file.write_all(bytes)?;
    if let Some(old) = old {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
        }
        file.as_file().set_permissions(old.permissions())?;
        file.as_file().sync_data()?;
    }
    Ok(file.into_temp_path())
}
