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
use crate::codex::kinds::{AGENTS, NAMED};
use crate::codex::layers::DOT_CODEX;
use crate::compare::findings::Identity;
use crate::workspace::Workspace;

/// File times are this coarse, so a file that is written twice within it may look unchanged.
const CLOCK_TICK: Duration = Duration::from_millis(20);

/// Whether a name may be stored for a missing path. Any other name may come from a config, and be a secret.
fn is_fixed_name(name: &str) -> bool {
    [DOT_CODEX, AGENTS, ".git", ".gitignore"].contains(&name)
        || NAMED.iter().any(|(_, fixed, _)| *fixed == name)
}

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

/// The parts of a set-up that can make the hook deny a call.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Guarded {
    /// Whether the policy limits what an agent runs on.
    pub has_spawn_policy: bool,
    /// Each `agents-lsp.toml`, if any of them sets a brake.
    pub brake_files: Vec<PathBuf>,
    /// Hashes of the read-only agents' names.
    pub read_only_agents: Vec<u64>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: u64,
    pub thread: u64,
    pub began: SystemTime,
    pub names_codex_file: bool,
    /// Hashes of the file names in the call's command.
    pub named_files: Vec<u64>,
}

/// The paths that an analysis read, kept so that their metadata can show whether it is still valid.
#[derive(Default, Serialize, Deserialize)]
pub struct Dependencies {
    listed_folders: BTreeSet<PathBuf>,
    other_paths: Vec<PathBuf>,
    /// A hash of the paths' metadata. `None` where a path may have changed while it was read.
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
        let is_fixed =
            |step: &Path| step.file_name().and_then(|name| name.to_str()).is_some_and(is_fixed_name);
        let Some(existing) = path.ancestors().find(|step| step.exists()) else { return };
        let is_stored = path.ancestors().take_while(|&step| step != existing).all(is_fixed);
        match (is_stored, is_listed) {
            (true, false) => self.other_paths.push(path.into()),
            (true, true) => drop(self.listed_folders.insert(path.into())),
            (false, _) => drop(self.listed_folders.insert(existing.into())),
        }
    }

    /// Makes the next call read the files again.
    pub fn invalidate(&mut self) {
        self.digest = None;
    }

    pub fn are_unchanged(&self) -> bool {
        self.digest.is_some_and(|digest| digest == self.current_digest(drop))
    }

    fn current_digest(&self, mut see_time: impl FnMut(SystemTime)) -> u64 {
        let mut hasher = FxHasher::default();
        let listed = self.listed_folders.iter().map(|folder| (folder, true));
        for (path, is_listed) in listed.chain(self.other_paths.iter().map(|path| (path, false))) {
            let metadata = fs::metadata(path).ok();
            metadata.as_ref().map(Metadata::is_dir).hash(&mut hasher);
            // For a folder that wasn't listed, such as `.git`, only its existence matters.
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
