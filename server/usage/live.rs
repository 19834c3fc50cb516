//! One running session with all its subagents, followed by reading only what is new in their rollouts.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::meter::{Reading, current_windows};
use super::reader::is_uuid_v7;
use super::rollout::{self, CachedRollout};
use super::{RecordedThread, read_rollout};

/// The end of a rollout that is searched for its last reading.
const TAIL_BYTES: u64 = 1 << 20;
const MOST_TAILS: usize = 4;
/// How many days' folders are searched for other sessions' readings.
const MOST_DAYS: usize = 7;

#[derive(Default, Serialize, Deserialize)]
pub struct LiveSession {
    members: Vec<(PathBuf, CachedRollout)>,
    /// The first day's folder in which a new subagent's rollout may appear.
    first_folder: Option<PathBuf>,
    /// Hashes of the names of other sessions' rollouts, from that folder on.
    strangers: BTreeSet<u64>,
    /// Other sessions' last readings of the plan's limit, used until this session has a response on record.
    borrowed: Option<Vec<Reading>>,
}

impl LiveSession {
    /// `caller` is the rollout of one of the session's threads, and `root` the session's id.
    pub fn update(&mut self, root: &str, caller: &Path) {
        let mut members = Vec::from_iter(self.members.drain(..).map(|(path, known)| (path, Some(known))));
        if members.iter().all(|(path, _)| path != caller) {
            members.push((caller.into(), None));
            self.first_folder =
                self.first_folder.take().into_iter().chain(caller.parent().map(Into::into)).min();
        }
        for (path, known) in members {
            // A rollout that has been archived still counts with what was read of it.
            let kept = match known {
                Some(known) if !path.is_file() => Some(known),
                known => CachedRollout::read(&path, "", known, |_| true).ok().map(|(read, _)| read),
            };
            self.members.extend(kept.map(|read| (path, read)));
        }
        self.find_members(root);
        self.members.iter_mut().for_each(|(_, read)| read.reader.thread.requests.clear());
        if self.borrowed.is_none() && !self.has_response() {
            self.borrowed = caller.parent().map(last_readings);
        }
    }

    fn find_members(&mut self, root: &str) {
        let Some(first) = self.first_folder.clone() else { return };
        let is_member = |thread: &RecordedThread| thread.id == root || thread.root_or_parent() == Some(root);
        let known = BTreeSet::from_iter(self.members.iter().map(|(path, _)| path.clone()));
        for folder in
            day_folders(&first).take_while(|folder| *folder >= first).collect::<Vec<_>>().iter().rev()
        {
            rollout::walk(folder, 0, &mut |file| {
                let (name, id) = (FxBuildHasher.hash_one(&file.name), file.thread_id());
                let is_older = is_uuid_v7(id) && is_uuid_v7(root) && id < root;
                if is_older || self.strangers.contains(&name) || known.contains(&file.path()) {
                    return;
                }
                match file.read(None, is_member) {
                    Ok((read, _)) if is_member(&read.reader.thread) => self.members.push((file.path(), read)),
                    // A rollout with no `cwd` hasn't got its first line yet, so it is read again next time.
                    Ok((read, _)) if read.reader.thread.cwd.is_some() => _ = self.strangers.insert(name),
                    _ => {}
                }
            });
            self.first_folder = Some(folder.clone());
        }
        if self.first_folder != Some(first) {
            self.strangers.clear();
        }
    }

    pub fn threads(&self) -> impl Iterator<Item = &RecordedThread> + Clone {
        self.members.iter().map(|(_, read)| &read.reader.thread)
    }

    pub fn thread_at(&self, rollout: &Path) -> Option<&RecordedThread> {
        self.members.iter().find(|(path, _)| path == rollout).map(|(_, read)| &read.reader.thread)
    }

    /// The highest reading of each window that is running now, fullest first.
    pub fn windows(&self, now: Timestamp) -> Vec<Reading> {
        let borrowed = self.borrowed.iter().flatten().filter(|_| !self.has_response());
        current_windows(self.threads().flat_map(|thread| &thread.readings).chain(borrowed), now)
    }

    /// Whether a response's `token_count` is on record, which has the readings if there are any.
    fn has_response(&self) -> bool {
        self.members.iter().any(|(_, read)| read.reader.has_token_count())
    }
}

/// Every day's folder, newest first. `one` is any of them, such as `sessions/2027/01/02`.
fn day_folders(one: &Path) -> impl Iterator<Item = PathBuf> {
    let newest_first = |folder: PathBuf| {
        let entries = fs::read_dir(folder).into_iter().flatten().flatten();
        BTreeSet::from_iter(entries.map(|entry| entry.path())).into_iter().rev()
    };
    let sessions = one.ancestors().nth(3).filter(|folder| folder.ends_with("sessions"));
    let days = sessions.map(Into::into).into_iter().flat_map(newest_first).flat_map(newest_first);
    days.flat_map(newest_first).chain(sessions.is_none().then(|| one.into()))
}

/// The limit readings at the ends of the most recently written rollouts.
fn last_readings(folder: &Path) -> Vec<Reading> {
    let mut files = Vec::new();
    for day in day_folders(folder).take(MOST_DAYS) {
        rollout::walk(&day, 0, &mut |file| files.extend((!file.is_compressed).then_some(file)));
    }
    files.sort_by_cached_key(|file| std::cmp::Reverse(file.modified()));
    let readings = |path: PathBuf| {
        let (length, mut tail) = (fs::metadata(&path).ok().filter(|it| it.is_file())?.len(), Vec::new());
        let mut file = File::open(path).ok()?;
        file.seek(SeekFrom::Start(length.saturating_sub(TAIL_BYTES))).ok()?;
        file.read_to_end(&mut tail).ok()?;
        Some(read_rollout(&tail).readings)
    };
    files.iter().take(MOST_TAILS).filter_map(|file| readings(file.path())).flatten().collect()
}
