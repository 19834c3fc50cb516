//! Whether the user has trusted a hook. Trust is by a hash that only Codex can compute, so we ask Codex for it.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{HOOKS, Hook, STATE};
use crate::codex::Setup;
use crate::codex::confirmation::has_same_text;
use crate::codex::disk::{Disk, File, Place};
use crate::codex::layers::{LayerKind, in_main_checkout};
use crate::codex::requirements::Requirements;
use crate::syntax::{Item, Table};

#[derive(Clone, Debug)]
pub enum HookTrust {
    /// By the user, or because an administrator set it.
    Trusted,
    NeverTrusted,
    /// `requirements.toml` allows only the administrator's hooks.
    Forbidden,
    /// Changed since it was trusted. The place is that of the trusted hash.
    Modified(Place),
    /// `/hooks` has switched it off.
    Disabled,
    /// It was trusted once, and Codex has not been asked whether it has changed since.
    Unverified,
    /// The user's config is not read.
    Unknown,
}

/// The user's `[hooks.state]`.
pub struct TrustStore<'a> {
    setup: &'a Setup,
    disk: &'a dyn Disk,
    /// Indexed by the end of the record's key, `EVENT:GROUP:HANDLER`. The highest layer's come first.
    records: FxHashMap<&'a str, Vec<TrustRecord<'a>>>,
}

struct TrustRecord<'a> {
    hooks_path: &'a Path,
    config: &'a Arc<File>,
    table: &'a Table,
}

impl<'a> TrustStore<'a> {
    pub fn of(setup: &'a Setup, disk: &'a dyn Disk) -> TrustStore<'a> {
        let mut records: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let own = setup
            .layers
            .iter()
            .rev()
            .filter(|layer| matches!(layer.kind, LayerKind::User | LayerKind::Profile));
        for config in own.filter_map(|layer| layer.config.as_ref()) {
            for entry in config.document.root.entries_in(&[HOOKS, STATE]) {
                let key = entry.key.trim();
                if let (Some((colon, _)), Some(table)) =
                    (key.rmatch_indices(':').nth(2), entry.item.as_table())
                {
                    let record = TrustRecord { hooks_path: Path::new(&key[..colon]), config, table };
                    records.entry(&key[colon + 1..]).or_default().push(record);
                }
            }
        }
        TrustStore { setup, disk, records }
    }

    pub fn trust(&self, hook: &Hook) -> HookTrust {
        let layer = &self.setup.layers[hook.layer];
        if !layer.is_editable() {
            return HookTrust::Trusted;
        }
        if self.setup.config.requirements.as_ref().is_some_and(Requirements::allows_only_managed_hooks) {
            return HookTrust::Forbidden;
        }
        if !self.can_read_trust(layer.is_shared()) {
            return HookTrust::Unknown;
        }
        if self.record_value(hook, "enabled").is_some_and(|(flag, _)| flag.as_bool() == Some(false)) {
            return HookTrust::Disabled;
        }
        let Some((trusted, place)) = self.record_value(hook, "trusted_hash") else {
            return HookTrust::NeverTrusted;
        };
        let mut hashes = self.setup.confirmation.iter().flat_map(|confirmation| &confirmation.hook_hashes);
        match hashes
            .find(|(file, position, _)| has_same_text(file, hook.file) && *position == hook.position())
        {
            Some((.., current)) if trusted.as_str() == Some(current) => HookTrust::Trusted,
            Some(_) => HookTrust::Modified(place),
            None => HookTrust::Unverified,
        }
    }

    /// Whether the user's trust can be read. It can't for dotfiles, nor for a project with no user config, as in CI.
    fn can_read_trust(&self, needs_config: bool) -> bool {
        let user = self.setup.layers.iter().find(|layer| layer.kind == LayerKind::User);
        !self.setup.target.is_draft_home()
            && user.is_some_and(|user| {
                user.config.as_ref().map_or(!needs_config, |config| config.is_fully_read())
            })
    }

    fn record_value(&self, hook: &Hook, key: &str) -> Option<(&'a Item, Place)> {
        let records = self.records.get(&*hook.position())?;
        // A linked worktree runs the hooks of its main checkout, under their trust.
        let in_main = self.setup.layers[hook.layer]
            .is_shared()
            .then(|| in_main_checkout(self.disk, &self.setup.facts.release, &hook.file.path));
        let path = in_main.flatten().unwrap_or_else(|| hook.file.path.to_path_buf());
        // The key has the path by which Codex was started, which may lead through a link.
        let real_folder = |path: &Path| path.parent().map(|folder| self.disk.real(folder));
        let is_alias = |record: &&TrustRecord| {
            record.hooks_path.file_name() == path.file_name()
                && real_folder(record.hooks_path) == real_folder(&path)
        };
        let exact = records.iter().filter(|record| record.hooks_path == path);
        exact.chain(records.iter().filter(is_alias)).find_map(|record| {
            let item = &record.table.get(key)?.item;
            Some((item, Place::new(record.config, item.span)))
        })
    }
}
