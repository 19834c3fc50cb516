//! Reads a Codex home's rollouts, in parallel and through the cache.

use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};
use std::{fs, thread};

use jiff::Timestamp;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::rollout::{self, CachedRollout, RolloutFile};
use super::{MeteredThread, RecordedThread};
use crate::codex::Os;
use crate::host::{Environment, cache};

/// Rollouts are assigned to shards by name. A shard is a unit of work and a file of the cache, so little is
/// in memory at once, and a rollout that grows rewrites a small file.
const SHARDS: usize = 64;
/// A shard's first bytes. Raise the number when a rollout would be read differently, or a field changes.
const CACHE_FORMAT: &[u8] = concat!("usage 5 ", env!("CARGO_PKG_VERSION"), "\n").as_bytes();
/// The free plan's window is the longest, at 30 days.
const LONGEST_WINDOW: Duration = Duration::from_hours(31 * 24);

/// Which threads to return, and how many workers read them.
#[derive(Clone, Copy)]
pub struct ScanOptions<'a> {
    /// Only threads that began in this folder or below it.
    pub project: Option<&'a Path>,
    /// The system that the threads ran on, which decides what counts as the same folder.
    pub os: Os,
    /// Only requests from this moment on.
    pub since: Option<Timestamp>,
    /// Only requests before this moment.
    pub before: Option<Timestamp>,
    /// Also give `Scan::metered`, for which every project's recent rollouts are read.
    pub with_limits: bool,
    pub keep: fn(&RecordedThread) -> bool,
    /// The number of threads to read with. `None` for one per processor, up to eight.
    pub workers: Option<usize>,
}

impl Default for ScanOptions<'_> {
    fn default() -> Self {
        ScanOptions {
            project: None,
            os: Os::HOST,
            since: None,
            before: None,
            with_limits: false,
            keep: |_| true,
            workers: None,
        }
    }
}

#[derive(Debug, Default)]
pub struct Scan {
    /// Sorted by id.
    pub threads: Vec<RecordedThread>,
    /// The recent threads of every project and of any time, with their single requests.
    pub metered: Vec<MeteredThread>,
    /// The number of rollouts in all projects.
    pub rollouts: usize,
    /// How many rollouts had to be read, because the cache wasn't current.
    pub rollouts_read: usize,
    pub skipped_lines: u64,
    /// How many files and folders couldn't be read.
    pub unreadable: usize,
}

/// `progress` is called after each rollout, with the total number of rollouts.
pub fn scan(environment: &Environment, options: ScanOptions, progress: &(dyn Fn(usize) + Sync)) -> Scan {
    let Some(codex_home) = &environment.codex_home else { return Scan::default() };
    let mut shards: Vec<Vec<RolloutFile>> = (0..SHARDS).map(|_| Vec::new()).collect();
    let unreadable = rollout::find(codex_home, &mut |file| {
        shards[FxBuildHasher.hash_one(&file.name) as usize % SHARDS].push(file);
    });
    for files in &mut shards {
        // Codex removes a plain rollout only after its compressed copy is in place.
        files.sort_by(|a, b| (&a.name, a.is_compressed).cmp(&(&b.name, b.is_compressed)));
        files.dedup_by(|a, b| a.name == b.name);
    }
    let rollouts = shards.iter().map(Vec::len).sum();
    let scanner = Scanner {
        options,
        folders: options.project.map(|project| {
            let real = dunce::canonicalize(project).unwrap_or(project.into());
            [project, &real].map(|folder| options.os.comparable(folder).into_owned())
        }),
        recent_from: options.with_limits.then(|| SystemTime::now() - LONGEST_WINDOW),
        cache_folder: cache::path(environment, &format!("usage-{:016x}", FxBuildHasher.hash_one(codex_home))),
        found: Mutex::new(Scan { rollouts, unreadable, ..Scan::default() }),
    };
    let next = AtomicUsize::new(0);
    let work = || {
        let claims = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for index in claims.take_while(|&index| index < SHARDS).filter(|&index| !shards[index].is_empty()) {
            scanner.shard(index, &shards[index], || progress(rollouts));
        }
    };
    // More than eight gain little, and each may hold a long line.
    let processors = || thread::available_parallelism().map_or(1, usize::from).min(8);
    thread::scope(|threads| {
        for _ in 1..options.workers.unwrap_or_else(processors).min(rollouts) {
            threads.spawn(work);
        }
        work();
    });
    let mut scan = scanner.found.into_inner().expect("a worker's panic has ended the scan");
    scan.metered
        .sort_unstable_by(|a, b| (&a.thread.id, a.thread.started).cmp(&(&b.thread.id, b.thread.started)));
    scan.threads.sort_unstable_by(|a, b| (&a.id, a.started).cmp(&(&b.id, b.started)));
    scan.threads.dedup_by(|later, first| {
        let is_same = later.id == first.id && !first.id.is_empty();
        if is_same {
            first.merge(later);
        }
        is_same
    });
    scan
}

struct Scanner<'a> {
    options: ScanOptions<'a>,
    /// The project as it was named, and its real path.
    folders: Option<[PathBuf; 2]>,
    recent_from: Option<SystemTime>,
    cache_folder: Option<PathBuf>,
    found: Mutex<Scan>,
}

impl Scanner<'_> {
    fn is_wanted(&self, thread: &RecordedThread) -> bool {
        let is_under = |folders: &[PathBuf; 2]| {
            let cwd = thread.cwd.as_deref().map(|cwd| self.options.os.comparable(cwd));
            cwd.is_some_and(|cwd| folders.iter().any(|folder| cwd.starts_with(folder)))
        };
        (self.options.keep)(thread) && self.folders.as_ref().is_none_or(is_under)
    }

    /// A subagent with no readings may belong to a session that has some.
    fn may_be_metered(&self, thread: &RecordedThread) -> bool {
        let Some(from) = self.recent_from.and_then(|from| Timestamp::try_from(from).ok()) else {
            return false;
        };
        let last_request = thread.requests.last().filter(|_| thread.parent.is_some()).map(|it| it.at);
        last_request.max(thread.readings.last().map(|it| it.at)) >= Some(from.as_millisecond())
    }

    fn shard(&self, index: usize, files: &[RolloutFile], file_done: impl Fn()) {
        let path = self.cache_folder.as_ref().map(|folder| folder.join(format!("{index:02}")));
        let cached = path.as_ref().filter(|path| path.is_file()).and_then(|path| fs::read(path).ok());
        let mut known = cached.as_deref().and_then(decoded).unwrap_or_default();
        let (mut rollouts, mut read) = (Vec::with_capacity(files.len()), 0);
        for file in files {
            let is_recent = || self.recent_from.is_some_and(|from| file.modified() >= Some(from));
            if let Ok((rollout, is_new)) =
                file.read(known.remove(&*file.name), |thread| self.is_wanted(thread) || is_recent())
            {
                read += usize::from(is_new);
                rollouts.push((&*file.name, rollout));
            }
            file_done();
        }
        if read > 0 || !known.is_empty() {
            let _ = path.zip(encoded(&rollouts)).map(|(path, shard)| cache::replace(&path, &shard));
        }

        let span =
            self.options.since.unwrap_or(Timestamp::MIN)..self.options.before.unwrap_or(Timestamp::MAX);
        let mut found = self.found.lock().expect("no worker panics while it adds its threads");
        found.rollouts_read += read;
        found.unreadable += files.len() - rollouts.len();
        for mut thread in rollouts.into_iter().map(|(_, rollout)| rollout.reader.thread) {
            let is_wanted = self.is_wanted(&thread);
            // A rollout too damaged to show its folder may be this project's.
            if is_wanted || thread.cwd.is_none() {
                found.skipped_lines += thread.skipped_lines;
            }
            if self.may_be_metered(&thread) {
                found.metered.push(MeteredThread { thread: thread.clone(), is_in_project: is_wanted });
            }
            thread.keep_within(&span);
            if is_wanted && !(thread.spends.is_empty() && thread.refusals.is_empty()) {
                thread.spends.shrink_to_fit();
                found.threads.push(thread);
            }
        }
    }
}

/// Shards are binary: as JSON, parsing them was most of a repeated scan.
fn encoded(rollouts: &[(&str, CachedRollout)]) -> Option<Vec<u8>> {
    postcard::to_extend(rollouts, CACHE_FORMAT.to_vec()).ok()
}

fn decoded(shard: &[u8]) -> Option<FxHashMap<&str, CachedRollout>> {
    let rollouts: Vec<_> = postcard::from_bytes(shard.strip_prefix(CACHE_FORMAT)?).ok()?;
    Some(rollouts.into_iter().collect())
}
