//! Whether the user has trusted a hook. Codex compares a hash that only it can compute, so it is asked for that.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::{HOOKS, Hook, MATCHER, STATE, events};
use crate::codex::Setup;
use crate::codex::disk::{Disk, File, Place};
use crate::codex::layers::{LayerKind, Target, in_main_checkout};
use crate::syntax::{Item, Table, Value};

/// Codex's hash of each hook that it was asked about, by `HookDefinition::id`. `None` if it didn't list it.
pub type Hashes = BTreeMap<u64, Option<String>>;

/// All that Codex's hash of a hook depends on. It may hold a secret, so only its `id` is ever stored.
#[derive(Clone, PartialEq)]
pub struct HookDefinition {
    pub event: String,
    /// As in `hooks.json`, with this one handler.
    pub group: serde_json::Value,
}

impl HookDefinition {
    pub fn of(hook: &Hook) -> HookDefinition {
        HookDefinition {
            event: hook.event.key.to_string(),
            group: json!({MATCHER: hook.matcher(), HOOKS: [to_json(hook.handler)]}),
        }
    }

    pub fn id(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.event, self.group.to_string()).hash(&mut hasher);
        hasher.finish()
    }
}

fn to_json(item: &Item) -> serde_json::Value {
    match &item.value {
        Value::String(text) | Value::Datetime(text) => text.as_str().into(),
        Value::Integer(number) => (*number).into(),
        Value::Float(number) => (*number).into(),
        Value::Boolean(flag) => (*flag).into(),
        Value::Array(items) => items.iter().map(to_json).collect(),
        Value::Table(table) => {
            table.entries.iter().map(|entry| (entry.key.as_str(), to_json(&entry.item))).collect()
        }
        Value::Null | Value::Broken => serde_json::Value::Null,
    }
}

#[derive(Clone, Debug)]
pub enum HookTrust {
    /// By the user, or because an administrator set it.
    Trusted,
    NeverTrusted,
    /// `requirements.toml` allows only the administrator's hooks.
    Forbidden,
    /// With the hash that the user trusted.
    Modified(Place),
    /// With the `enabled = false` that `/hooks` wrote.
    Disabled(Place),
    /// It was trusted once, and Codex has not been asked whether it has changed since.
    Unverified,
    /// The user's config is not read, or Codex did not say.
    Unknown,
}

/// The user's `[hooks.state]`.
pub struct TrustStore<'a> {
    setup: &'a Setup,
    disk: &'a dyn Disk,
    /// By the end of their key, `EVENT:GROUP:HANDLER`, the highest layer's first.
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
            for entry in config.document.root.table(&[HOOKS, STATE]).iter().flat_map(|state| &state.entries) {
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
        if self
            .setup
            .config
            .requirements
            .as_ref()
            .is_some_and(|required| required.allows_only_managed_hooks())
        {
            return HookTrust::Forbidden;
        }
        if !self.has_user(layer.is_shared()) {
            return HookTrust::Unknown;
        }
        if let Some((_, place)) =
            self.recorded(hook, "enabled").filter(|(flag, _)| flag.as_bool() == Some(false))
        {
            return HookTrust::Disabled(place);
        }
        let Some((trusted, place)) = self.recorded(hook, "trusted_hash") else {
            return HookTrust::NeverTrusted;
        };
        match self.setup.facts.hook_hashes.get(&HookDefinition::of(hook).id()) {
            Some(Some(current)) if trusted.as_str() == Some(current) => HookTrust::Trusted,
            Some(Some(_)) => HookTrust::Modified(place),
            Some(None) => HookTrust::Unknown,
            None => HookTrust::Unverified,
        }
    }

    /// The hooks whose hash Codex must be asked for. One that is still being typed can wait until it is saved.
    pub fn unverified(&self) -> Vec<HookDefinition> {
        let is_saved = |hook: &Hook| !hook.file.is_open || self.disk.modified(&hook.file.path).is_some();
        let loaded = self
            .setup
            .hooks()
            .filter(|hook| self.setup.hooks_turned_off().is_none() && hook.is_loaded(&self.setup.facts));
        loaded
            .filter(move |hook| matches!(self.trust(hook), HookTrust::Unverified) && is_saved(hook))
            .map(|hook| HookDefinition::of(&hook))
            .collect()
    }

    /// Dotfiles are not in use where they lie, and a machine with no config, as in CI, has nobody to trust a project.
    fn has_user(&self, needs_config: bool) -> bool {
        let user = self.setup.layers.iter().find(|layer| layer.kind == LayerKind::User);
        !matches!(self.setup.target, Target::Home { .. })
            && user.is_some_and(|user| {
                user.config.as_ref().map_or(!needs_config, |config| config.is_fully_read())
            })
    }

    fn recorded(&self, hook: &Hook, key: &str) -> Option<(&'a Item, Place)> {
        let position = format!("{}:{}:{}", events::snake_case(&hook.event.key), hook.group.index, hook.index);
        let records = self.records.get(&*position)?;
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
