//! Rollouts on disk: finding them, and reading only what is new in one.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::RecordedThread;
use super::lines::{Stop, each_line};
use super::reader::RolloutReader;

/// `sessions/YYYY/MM/DD` and a little more. It also ends a loop of links.
const DEEPEST_FOLDER: usize = 5;
const FINGERPRINT_BYTES: u64 = 256;

/// A rollout on disk. A heavy user has tens of thousands, so this struct is kept small.
pub struct RolloutFile {
    /// The time and thread id in the file's name, which survive archiving and compression.
    pub name: Box<str>,
    folder: Arc<Path>,
    pub is_compressed: bool,
}

/// Visits every rollout in a Codex home, and counts the folders that can't be read.
pub fn find(codex_home: &Path, visit: &mut impl FnMut(RolloutFile)) -> usize {
    ["sessions", "archived_sessions"]
        .iter()
        .map(|name| walk(&codex_home.join(name), DEEPEST_FOLDER, visit))
        .sum()
}

pub fn walk(folder: &Path, depth: usize, visit: &mut impl FnMut(RolloutFile)) -> usize {
    let entries = match fs::read_dir(folder) {
        Ok(entries) => entries,
        Err(_) => return usize::from(folder.is_dir()),
    };
    let (folder, mut unreadable) = (Arc::<Path>::from(folder), 0);
    for entry in entries.flatten() {
        if let Some(file) = RolloutFile::named(&folder, &entry.file_name().to_string_lossy()) {
            visit(file);
        } else if depth > 0 {
            unreadable += walk(&entry.path(), depth - 1, visit);
        }
    }
    unreadable
}

/// How far a rollout has been read, and what it held.
#[derive(Serialize, Deserialize)]
pub struct CachedRollout {
    pub reader: RolloutReader,
    size: u64,
    modified: Option<SystemTime>,
    /// False where only the start was read, because the thread wasn't wanted.
    is_whole: bool,
    /// The offset to resume from, and a hash of the bytes just before it, to detect a rewritten file.
    bookmark: Option<(u64, u64)>,
}

impl RolloutFile {
    fn named(folder: &Arc<Path>, file_name: &str) -> Option<RolloutFile> {
        let plain = file_name.strip_suffix(".zst").unwrap_or(file_name);
        let name = plain.strip_prefix("rollout-")?.strip_suffix(".jsonl")?;
        Some(RolloutFile { name: name.into(), folder: Arc::clone(folder), is_compressed: plain != file_name })
    }

    pub fn modified(&self) -> Option<SystemTime> {
        fs::metadata(self.path()).and_then(|metadata| metadata.modified()).ok()
    }

    /// Brings the cached state `known` up to date. Also returns whether the file had to be read.
    pub fn read(
        &self,
        known: Option<CachedRollout>,
        wanted: impl Fn(&RecordedThread) -> bool,
    ) -> io::Result<(CachedRollout, bool)> {
        // A thread's project and kind never change, so an unwanted rollout needs no `stat`.
        let known = match known {
            Some(known) if known.reader.thread.cwd.is_some() && !wanted(&known.reader.thread) => {
                return Ok((known, false));
            }
            known => known,
        };
        CachedRollout::read(&self.path(), self.thread_id(), known, wanted)
    }

    pub fn path(&self) -> PathBuf {
        self.folder
            .join(["rollout-", &self.name, if self.is_compressed { ".jsonl.zst" } else { ".jsonl" }].concat())
    }

    pub fn thread_id(&self) -> &str {
        let after_time = self.name.get("2027-01-01T00-00-00-".len()..).unwrap_or_default();
        after_time.split('_').next().unwrap_or_default()
    }
}

impl CachedRollout {
    /// Resumes from `known`. Of a thread that isn't `wanted`, only the start is read. Also returns whether it read.
    pub fn read(
        path: &Path,
        thread_id: &str,
        known: Option<CachedRollout>,
        wanted: impl Fn(&RecordedThread) -> bool,
    ) -> io::Result<(CachedRollout, bool)> {
        let (metadata, is_compressed) = (fs::metadata(path)?, path.extension() == Some("zst".as_ref()));
        if !metadata.is_file() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let (size, modified) = (metadata.len(), metadata.modified().ok());
        let known = match known {
            Some(known) if (known.size, known.modified) == (size, modified) && known.is_whole => {
                return Ok((known, false));
            }
            stale => {
                stale.filter(|known| !is_compressed && (size > known.size || modified == known.modified))
            }
        };
        let mut file = File::open(path)?;
        let resumed = known.and_then(|known| {
            let (offset, hash) = known.bookmark?;
            (fingerprint(&mut file, offset).ok()? == hash).then_some((known.reader, offset))
        });
        let (mut reader, start) = resumed.unwrap_or_else(|| (RolloutReader::of_thread(thread_id), 0));
        file.seek(SeekFrom::Start(start))?;

        let mut is_whole = None;
        let stream: Box<dyn Read> =
            if is_compressed { Box::new(zstd::Decoder::new(&file)?) } else { Box::new(&file) };
        let stop = each_line(stream, |line| {
            reader.read(line);
            if reader.thread.cwd.is_none() || *is_whole.get_or_insert_with(|| wanted(&reader.thread)) {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        });
        let bookmark = match stop {
            Ok(Stop::After(read)) if !is_compressed => {
                Some((start + read, fingerprint(&mut file, start + read)?))
            }
            Ok(_) => None,
            // What came before the damage in an archive still counts.
            Err(error) if error.raw_os_error().is_none() => {
                reader.thread.skipped_lines += 1;
                None
            }
            Err(error) => return Err(error),
        };
        Ok((CachedRollout { reader, size, modified, is_whole: is_whole.unwrap_or(true), bookmark }, true))
    }
}

fn fingerprint(file: &mut File, end: u64) -> io::Result<u64> {
    let length = end.min(FINGERPRINT_BYTES);
    let mut bytes = vec![0; length as usize];
    file.seek(SeekFrom::Start(end - length))?;
    file.read_exact(&mut bytes)?;
    Ok(FxBuildHasher.hash_one(bytes))
}
