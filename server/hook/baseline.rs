//! What the hook remembers of a folder between calls. It is in the cache, and holds no text from any file.

use std::collections::BTreeSet;
use std::fs::{self, Metadata};
use std::hash::{BuildHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rustc_hash::{FxBuildHasher, FxHasher};
use serde::{Deserialize, Serialize};

use super::notices::Notices;
use crate::codex::Release;
use crate::codex::kinds::{CONFIG, HOOKS_JSON, REQUIREMENTS, SETTINGS};
use crate::codex::layers::DOT_CODEX;
use crate::compare::findings::Identity;
use crate::workspace::Workspace;

/// File times are this coarse, so a file that is written twice within it may look unchanged.
const CLOCK_TICK: Duration = Duration::from_millis(20);
/// What is looked for whatever the configs say. Any other name that is missing may be a secret from a config.
const FIXED_NAMES: [&str; 8] =
    [DOT_CODEX, CONFIG, HOOKS_JSON, REQUIREMENTS, SETTINGS, "agents", ".git", ".gitignore"];

#[derive(Default, Serialize, Deserialize)]
pub struct Baseline {
    pub last_call: Option<SystemTime>,
    /// The calls that have begun and not ended.
    pub running: Vec<ToolCall>,
    pub dependencies: Dependencies,
    /// The errors and warnings that were there already, which the model is not told of.
    pub findings: Vec<Identity>,
    pub release: Option<Release>,
    pub guarded: Guarded,
    pub notices: Notices,
}

/// What in a set-up can lead to a denial.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Guarded {
    /// Whether the policy limits what an agent runs on.
    pub has_spawn_policy: bool,
    /// Each `agents-lsp.toml`, if any of them sets a brake.
    pub brake_files: Vec<PathBuf>,
    /// Hashes of their names.
    pub read_only_agents: Vec<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: u64,
    pub thread: u64,
    pub began: SystemTime,
    pub names_codex_file: bool,
    /// Hashes of the names of the files that it spells out.
    pub named_files: Vec<u64>,
}

/// The paths that an analysis depended on, to tell by their metadata alone that it still holds.
#[derive(Default, Serialize, Deserialize)]
pub struct Dependencies {
    listed_folders: BTreeSet<PathBuf>,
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
        let mut dependencies = Dependencies::default();
        interest.folders.iter().for_each(|folder| dependencies.add(folder, true));
        interest.paths.iter().for_each(|path| dependencies.add(path, false));
        let mut is_settled = true;
        let digest = dependencies.current_digest(|modified| {
            is_settled &= !(read_from - CLOCK_TICK..SystemTime::now() + CLOCK_TICK).contains(&modified);
        });
        Dependencies { digest: is_settled.then_some(digest), ..dependencies }
    }

    /// A missing path is stored as the nearest folder above it, which changes when that path appears.
    fn add(&mut self, path: &Path, is_listed: bool) {
        let is_fixed = |step: &Path| FIXED_NAMES.iter().any(|name| step.ends_with(name));
        let Some(existing) = path.ancestors().find(|step| step.exists()) else { return };
        let is_stored = path.ancestors().take_while(|&step| step != existing).all(is_fixed);
        match (is_stored, is_listed) {
            (true, false) => self.others.push(path.into()),
            (true, true) => drop(self.listed_folders.insert(path.into())),
            (false, _) => drop(self.listed_folders.insert(existing.into())),
        }
    }

    /// Has the next call read the files again.
    pub fn invalidate(&mut self) {
        self.digest = None;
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
