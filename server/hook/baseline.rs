//! What the hook remembers of a folder between calls. It is in the cache, and holds no value from any file.

use std::fs::{self, File, Metadata, TryLockError};
use std::hash::{BuildHasher, Hash, Hasher};
use std::io::{Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, ensure};
use rustc_hash::{FxBuildHasher, FxHasher};
use serde::{Deserialize, Serialize};

use crate::codex::Release;
use crate::core::compare::findings::Identity;
use crate::host::Environment;
use crate::workspace::Workspace;

/// Another call holds the lock for as long as one check takes.
const LONGEST_WAIT: Duration = Duration::from_secs(5);
/// File times are this coarse, so a file that is written twice within it may look unchanged.
const CLOCK_TICK: Duration = Duration::from_millis(20);

#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    pub last_call: Option<SystemTime>,
    /// The calls that have begun and not ended.
    pub running: Vec<ToolCall>,
    pub dependencies: Dependencies,
    /// The errors and warnings that were there already, which the model is not told of.
    pub findings: Vec<Identity>,
    pub release: Option<Release>,
    pub has_policy: bool,
    /// Hashes of their names.
    pub read_only_agents: Vec<u64>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: u64,
    pub thread: u64,
    pub began: SystemTime,
    pub names_codex_file: bool,
}

/// The paths that an analysis depended on, to tell by their metadata alone that it still holds.
#[derive(Default, Serialize, Deserialize)]
pub struct Dependencies {
    listed_folders: Vec<PathBuf>,
    others: Vec<PathBuf>,
    /// `None` where one of them may have changed while it was read.
    digest: Option<u64>,
}

pub fn hash(value: impl Hash) -> u64 {
    FxBuildHasher.hash_one(value)
}

impl Dependencies {
    pub fn of(workspace: &Workspace, read_from: SystemTime) -> Dependencies {
        let mut interest = workspace.disk.interest();
        interest.paths.extend(workspace.files().iter().map(|file| file.real.clone()));
        let owned = |path: &Arc<Path>| path.to_path_buf();
        let (listed_folders, others) =
            (interest.folders.iter().map(owned).collect(), interest.paths.iter().map(owned).collect());
        let dependencies = Dependencies { listed_folders, others, digest: None };
        let mut is_settled = true;
        let digest = dependencies.current_digest(|modified| {
            is_settled &= !(read_from - CLOCK_TICK..SystemTime::now() + CLOCK_TICK).contains(&modified);
        });
        Dependencies { digest: is_settled.then_some(digest), ..dependencies }
    }

    pub fn are_unchanged(&self) -> bool {
        self.digest.is_some_and(|digest| digest == self.current_digest(drop))
    }

    fn current_digest(&self, mut see_time: impl FnMut(SystemTime)) -> u64 {
        let mut hasher = FxHasher::default();
        let listed = self.listed_folders.iter().map(|folder| (folder, true));
        for (path, is_listed) in listed.chain(self.others.iter().map(|path| (path, false))) {
            let metadata = fs::metadata(path).ok();
            metadata.as_ref().map(Metadata::is_dir).hash(&mut hasher);
            // Of a folder such as `.git`, only that it is there matters.
            let Some(metadata) = metadata.filter(|metadata| is_listed || !metadata.is_dir()) else {
                continue;
            };
            (metadata.len(), metadata.modified().ok()).hash(&mut hasher);
            metadata.modified().into_iter().for_each(&mut see_time);
            #[cfg(unix)]
            {
                use std::os::unix::fs::MetadataExt;
                (metadata.ino(), metadata.ctime(), metadata.ctime_nsec()).hash(&mut hasher);
            }
        }
        hasher.finish()
    }
}

/// A folder's baseline on the disk, locked against other calls until it is dropped.
pub struct BaselineFile(File);

impl BaselineFile {
    pub fn open(environment: &Environment, folder: &Path) -> Result<BaselineFile> {
        let shared = environment.cache.as_ref().context("there is no cache folder")?.join("hook");
        let path = shared
            .join(format!("{:016x}", hash((folder, &environment.codex_home, env!("CARGO_PKG_VERSION")))));
        let open = || File::options().read(true).write(true).create(true).truncate(false).open(&path);
        let file = open()
            .or_else(|_| fs::create_dir_all(&shared).and_then(|()| open()))
            .context("the cache can't be written")?;
        let start = Instant::now();
        while let Err(TryLockError::WouldBlock) = file.try_lock() {
            ensure!(start.elapsed() < LONGEST_WAIT, "another call of the hook takes too long");
            std::thread::sleep(Duration::from_millis(1));
        }
        Ok(BaselineFile(file))
    }

    pub fn read(&mut self) -> Option<Baseline> {
        let mut bytes = Vec::new();
        self.0.read_to_end(&mut bytes).ok()?;
        postcard::from_bytes(&bytes).ok()
    }

    /// In place, under the lock. What a longer baseline leaves after the end is never decoded.
    pub fn write(&mut self, baseline: &Baseline) -> Result<()> {
        self.0.rewind()?;
        Ok(self.0.write_all(&postcard::to_allocvec(baseline)?)?)
    }
}
