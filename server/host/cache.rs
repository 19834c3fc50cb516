//! The disposable cache: what can't be read or written is worked out again.

use std::fs;
use std::io;
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Environment;
use super::staging::stage;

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
    Ok(stage(path, bytes, path)?.persist(path)?)
}
