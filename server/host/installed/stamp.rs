//! Enough of a file's metadata to tell that it was changed or replaced. npm gives every file one date.

use std::fs;
use std::path::Path;

use serde::{Deserialize, Serialize};

#[derive(Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
pub struct Stamp(Option<(u64, std::time::SystemTime, [i64; 3])>);

impl Stamp {
    pub fn exists(&self) -> bool {
        self.0.is_some()
    }

    pub fn of(path: &Path) -> Stamp {
        Stamp(fs::metadata(path).ok().and_then(|file| {
            #[cfg(unix)]
            let identity = {
                use std::os::unix::fs::MetadataExt;
                [file.ino() as i64, file.ctime(), file.ctime_nsec()]
            };
            #[cfg(not(unix))]
            let identity = [jiff::Timestamp::try_from(file.created().ok()?).ok()?.as_microsecond(), 0, 0];
            Some((file.len(), file.modified().ok()?, identity))
        }))
    }
}
