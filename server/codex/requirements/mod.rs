//! An administrator's `requirements.toml`, which no config can override. See `docs/codex.md`.

mod checks;
mod enforce;
mod limits;
mod unread;

use std::path::Path;
use std::sync::Arc;

pub use enforce::{Conflict, Enforced, Enforcement};
pub use unread::UnreadSource;

use super::Facts;
use super::disk::{Disk, File};
use super::keys::{Effect, Fault, Keys};
use super::kinds::REQUIREMENTS;
use super::layers::{Layer, LayerKind};
use super::paths::{BadFile, CATALOG_FILE, bad_files};
use crate::syntax::{Step, Table};

pub const ALLOWED_MODES: &str = "allowed_sandbox_modes";
pub const ALLOWED_PROFILES: &str = "allowed_permission_profiles";
pub const ALLOWED_PROVIDERS: &str = "allowed_model_providers";
pub const MANAGED_HOOKS_ONLY: &str = "allow_managed_hooks_only";
/// The keys of `[models.new_thread]`, in the groups that apply together.
pub const NEW_THREAD: [&[&str]; 2] = [&["model", "model_reasoning_effort"], &["service_tier"]];
const ALLOWED_APPROVALS: &str = "allowed_approval_policies";
const ALLOWED_REVIEWERS: &str = "allowed_approvals_reviewers";
const FEATURES: [&str; 2] = ["features", "feature_requirements"];
/// With `allowed_*`, the keys that tell this file from another tool's.
const TELLTALE_KEYS: [&str; 6] = [
    "default_permissions",
    "experimental_network",
    "mcp_servers",
    "model_catalog_json",
    "model_providers",
    MANAGED_HOOKS_ONLY,
];
/// The entries of `[permissions]` that limit every profile, and define none.
const SHARED_LIMITS: [&str; 3] = ["filesystem", "network", "credentials"];

/// Whether a `requirements.toml` outside the system's folder is Codex's. Other tools have files of this name too.
pub fn is_meant_for_codex(file: &File) -> bool {
    let root = &file.document.root;
    let is_telltale = |key: &str| key.starts_with("allowed_") || TELLTALE_KEYS.contains(&key);
    let has_table =
        [["models", "new_thread"], ["rules", "prefix_rules"]].iter().any(|path| root.find(path).is_some());
    file.path.ends_with(REQUIREMENTS)
        && (file.folder().ends_with("codex")
            || has_table
            || root.entries.iter().any(|entry| is_telltale(&entry.key)))
}

/// The file in the system's folder. Codex reads no other.
pub struct Requirements {
    pub layer: usize,
    pub file: Arc<File>,
    /// The keys of `requirements.toml`, which are not a config's.
    pub keys: Keys,
    /// The entries that this release knows, and can read.
    pub kept: Table,
    pub faults: Vec<Fault>,
    pub bad_files: Vec<BadFile>,
}

impl Requirements {
    pub fn load(
        disk: &dyn Disk,
        facts: &Facts,
        layers: &[Layer],
        home: Option<&Path>,
    ) -> Option<Requirements> {
        let layer = layers.iter().position(|layer| layer.kind == LayerKind::System)?;
        let file = disk.file(&layers[layer].path_of(disk, REQUIREMENTS))?;
        let keys = facts.keys.of_requirements();
        let root = &file.document.root;
        let mut faults = if facts.are_known() { keys.type_faults(root) } else { Vec::new() };
        let mut kept = root.clone();
        kept.entries.retain(|entry| {
            let drops_entry = |fault: &Fault| {
                fault.path[0] == Step::Key(entry.key.clone())
                    && (fault.path.len() == 1 || fault.effect != Effect::Ignored)
            };
            facts.are_known() && !entry.item.is_broken() && !faults.iter().any(drops_entry)
        });
        checks::check(root, &kept, &mut faults);
        let mut bad_files = bad_files(disk, &kept, file.folder(), home);
        bad_files.retain(|bad| bad.entry.key == CATALOG_FILE);
        Some(Requirements { layer, file, keys, kept, faults, bad_files })
    }

    /// Adds a fault that shows only once the requirements are merged with the configs.
    pub(super) fn add_fault(&mut self, fault: Fault) {
        if self.faults.iter().all(|known| known.path != fault.path) {
            self.faults.push(fault);
        }
    }

    pub fn stops_codex(&self) -> bool {
        self.file.is_malformed()
            || self.faults.iter().any(|fault| fault.effect != Effect::Ignored)
            || !self.bad_files.is_empty()
    }

    pub fn allows_profile(&self, name: &str) -> bool {
        checks::allows_profile(&self.kept, name)
    }

    /// Whether Codex leaves out the hooks of the user and of projects.
    pub fn allows_only_managed_hooks(&self) -> bool {
        self.kept.flag(&[MANAGED_HOOKS_ONLY]) == Some(true)
    }
}
