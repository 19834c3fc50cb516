//! What one call of the hook leaves in the cache for the next.

use std::fs::{self, File, TryLockError};
use std::hash::Hash;
use std::io::{Read, Seek, Write};
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::baseline::hash;
use crate::host::{Environment, cache};

/// Another call holds the lock for as long as one check takes.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
const LONGEST_UNUSED: Duration = Duration::from_hours(30 * 24);

/// A file that is locked against other calls until it is dropped.
pub struct Store {
    file: File,
    folder: PathBuf,
}

impl Store {
    pub fn open(environment: &Environment, kind: &str, key: impl Hash) -> Result<Store> {
        let name = format!("{:016x}", hash((key, &environment.codex_home, env!("CARGO_PKG_VERSION"))));
        let folder = cache::path(environment, kind).context("there is no cache folder")?;
        let file = cache::open(&folder.join(name)).context("the cache can't be written")?;
        let start = Instant::now();
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            ensure!(start.elapsed() < LONGEST_WAIT, "another call of the hook takes too long");
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(Store { file, folder })
    }

    pub fn read<T: DeserializeOwned>(&mut self) -> Option<T> {
        let mut bytes = Vec::new();
        if self.file.read_to_end(&mut bytes).ok()? == 0 {
            self.remove_unused();
        }
        postcard::from_bytes(&bytes).ok()
    }

    /// Overwrites the file without truncating it. Bytes left over from a longer value are never decoded.
    pub fn write(&mut self, value: &impl Serialize) -> Result<()> {
        self.file.rewind()?;
        Ok(self.file.write_all(&postcard::to_allocvec(value)?)?)
    }

    /// Removes files that have long been unused. It runs whenever a new file is made.
    fn remove_unused(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let modified = entry.metadata().and_then(|metadata| metadata.modified());
            if modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONGEST_UNUSED)) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}
