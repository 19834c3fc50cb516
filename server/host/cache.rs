//! The disposable cache: what can't be read or written is worked out again. Only its user may read it.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Environment;

/// Earlier versions kept the hook's baselines here, with any command that they had looked for as a file.
const OLD_BASELINES: &str = "hook";

/// An entry's path, whether or not it has been written. Also makes the cache's folder private.
pub fn path(environment: &Environment, name: &str) -> Option<PathBuf> {
    let cache = environment.cache.as_ref()?;
    let _ = fs::remove_dir_all(cache.join(OLD_BASELINES));
    #[cfg(unix)]
    {
        use std::os::unix::fs::PermissionsExt;
        if fs::metadata(cache).is_ok_and(|found| found.is_dir() && found.permissions().mode() & 0o077 != 0) {
            let _ = fs::set_permissions(cache, fs::Permissions::from_mode(0o700));
        }
    }
    Some(cache.join(name))
}

pub fn read<T: DeserializeOwned>(environment: &Environment, name: &str) -> Option<T> {
    serde_json::from_slice(&fs::read(path(environment, name).filter(|path| path.is_file())?).ok()?).ok()
}

pub fn write(environment: &Environment, name: &str, value: &impl Serialize) -> io::Result<()> {
    replace(&path(environment, name).ok_or(io::ErrorKind::NotFound)?, &serde_json::to_vec(value)?)
}

/// Readers see the old file or the new one, never a part. A temporary file is private from the start.
pub fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(create_folder_of(path)?)?;
    file.write_all(bytes)?;
    Ok(file.into_temp_path().persist(path)?)
}

/// Opens or creates an entry, for a caller that locks it and writes in place.
pub fn open(path: &Path) -> io::Result<fs::File> {
    let mut options = fs::File::options();
    options.read(true).write(true).create(true).truncate(false);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let file = options.open(path).or_else(|_| create_folder_of(path).and_then(|_| options.open(path)))?;
    // Reading a pipe would never end.
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
}

fn create_folder_of(path: &Path) -> io::Result<&Path> {
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder).map(|()| folder)
}
