//! Lays the requirements over the merged config, and keeps each setting that they overrule.

use std::sync::Arc;

use arcstr::Substr;

use super::checks::{allows_profile, refusal, words};
use super::{ALLOWED_PROFILES, ALLOWED_PROVIDERS, FEATURES, NEW_THREAD, Requirements, SHARED_LIMITS};
use crate::codex::config::Config;
use crate::codex::disk::{File, Place, normalized};
use crate::codex::keys::{Fault, Scope};
use crate::codex::layers::{Layer, LayerKind};
use crate::codex::paths::CATALOG_FILE;
use crate::codex::permissions::{DEFAULT_PERMISSIONS, SANDBOX_MODE, SandboxMode, WORKSPACE_WRITE};
use crate::codex::{Change, Facts, Os};
use crate::syntax::{Entry, Form, Item, Table, Value};

const PROVIDER: &str = "model_provider";
const PROVIDERS: &str = "model_providers";
const PROFILES: &str = "permissions";
/// The keys that are copied from `requirements.toml` over the config as they are.
const COPIED_KEYS: [&[&str]; 8] = [
    &[CATALOG_FILE],
    &["allow_login_shell"],
    &["chatgpt_base_url"],
    &["check_for_update_on_startup"],
    &["cli_auth_credentials_store"],
    &["feedback", "enabled"],
    &["log_dir"],
    &["sqlite_home"],
];

/// The effect of the requirements on the merged config.
pub struct Enforced {
    pub file: Arc<File>,
    /// The values that the requirements put in force, under a config's keys and with their spans in `file`.
    pub values: Table,
    pub conflicts: Vec<Conflict>,
    /// Whether a permission profile decides the sandbox, whatever `sandbox_mode` says.
    pub requires_profile: bool,
}

/// A setting of a config that the requirements overrule.
pub struct Conflict {
    pub path: Vec<Substr>,
    /// The setting's file and key.
    pub setting: Place,
    /// The key in `requirements.toml`.
    pub requirement: Place,
    pub outcome: Enforcement,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Enforcement {
    /// The requirements have a value of their own.
    Replaced,
    /// Codex falls back to the first of these, which are all that is allowed.
    NotAllowed(Vec<Substr>),
    /// The setting goes with `sandbox_mode`, and the requirements make Codex use a permission profile.
    ProfileRequired,
    ServerOff,
    ProviderNotAllowed(Vec<Substr>),
    /// Full access isn't allowed, and with approvals off Codex won't fall back to read-only.
    NoFallback,
    ProfileDefinedTwice,
}

impl Enforcement {
    pub fn stops_codex(&self) -> bool {
        matches!(
            self,
            Enforcement::ProviderNotAllowed(_) | Enforcement::NoFallback | Enforcement::ProfileDefinedTwice
        )
    }
}

/// Applies the requirements to a config, whose `enforced` must be set already.
pub(super) struct Enforcer<'a> {
    pub rules: &'a Table,
    pub config: &'a mut Config,
    pub facts: &'a Facts,
    pub layers: &'a [Layer],
}

impl Requirements {
    /// Applies what Codex takes in before it validates the config: providers and permission profiles.
    pub fn define(&mut self, config: &mut Config, facts: &Facts, layers: &[Layer]) {
        let (values, conflicts) = Default::default();
        let requires_profile = self.kept.get(ALLOWED_PROFILES).is_some();
        config.enforced = Some(Enforced { file: self.file.clone(), values, conflicts, requires_profile });
        let mut enforcer = Enforcer { rules: &self.kept, config, facts, layers };
        self.faults.extend(enforcer.providers());
        self.faults.extend(enforcer.profiles());
    }

    /// Applies the rest. Codex does so after validating, so a wrong value stops it even if it would be overruled.
    pub fn enforce(&self, config: &mut Config, facts: &Facts, layers: &[Layer], os: Os) {
        let mut enforcer = Enforcer { rules: &self.kept, config, facts, layers };
        for (path, entry) in COPIED_KEYS.iter().filter_map(|path| Some((path, self.kept.find(path)?))) {
            enforcer.replace(path, entry);
        }
        enforcer.features();
        enforcer.new_thread();
        enforcer.limits(os);
    }
}

impl<'a> Enforcer<'a> {
    fn enforced(&mut self) -> &mut Enforced {
        self.config.enforced.as_mut().expect("`define` comes first")
    }

    /// Puts a value in force at a config's path, on behalf of an entry of the requirements.
    pub fn impose(&mut self, path: &[&str], by: &Entry, item: Item) {
        let nested = nested(path, by, item);
        self.config.merged = self.config.merged.without(path);
        let enforced = self.enforced();
        enforced.values = enforced.values.without(path);
        self.overlay(&nested);
    }

    /// Puts a table's values in force, and keeps the rest of each table that it shares with the config.
    pub fn overlay(&mut self, values: &Table) {
        self.config.merged = self.config.merged.merged(values);
        let enforced = self.enforced();
        enforced.values = enforced.values.merged(values);
    }

    pub fn impose_word(&mut self, path: &[&str], by: &Entry, word: &str) {
        self.impose(path, by, Item { value: Value::String(word.into()), span: by.item.span });
    }

    /// Records that a requirement overrules the setting at a path, if any config sets it.
    pub fn conflict(&mut self, path: &[&str], by: &Entry, outcome: Enforcement) {
        let Some((file, entry)) = self.config.find_written(path) else { return };
        let setting = Place::new(file, entry.key_span);
        let path = path.iter().map(|key| (*key).into()).collect();
        let enforced = self.enforced();
        let requirement = Place::new(&enforced.file, by.key_span);
        enforced.conflicts.push(Conflict { path, setting, requirement, outcome });
    }

    fn replace(&mut self, path: &[&str], by: &Entry) {
        let is_same = |written: &Entry| match (written.item.as_str(), by.item.as_str()) {
            (Some(one), Some(other)) => normalized(one.as_ref()) == normalized(other.as_ref()),
            _ => written.item.same_as(&by.item),
        };
        if !self.config.merged.find(path).is_none_or(is_same) {
            self.conflict(path, by, Enforcement::Replaced);
        }
        self.impose(path, by, by.item.clone());
    }

    fn providers(&mut self) -> Vec<Fault> {
        for provider in self.rules.entries_in(&[PROVIDERS]) {
            self.replace(&[PROVIDERS, &provider.key], provider);
        }
        let required = self.rules.get(PROVIDER);
        required.into_iter().for_each(|required| self.replace(&[PROVIDER], required));
        let Some((list, allowed)) =
            self.rules.get(ALLOWED_PROVIDERS).zip(words(self.rules, ALLOWED_PROVIDERS))
        else {
            return Vec::new();
        };
        let mut faults = Vec::new();
        match (self.config.merged.string(&[PROVIDER]), allowed.first()) {
            (Some(chosen), Some(_)) if allowed.contains(&chosen) => {}
            (Some(_), Some(_)) if required.is_some() => {
                faults.push(refusal(&[PROVIDER], "the provider must be one of `allowed_model_providers`"));
            }
            (Some(_), Some(_)) => {
                self.conflict(&[PROVIDER], list, Enforcement::ProviderNotAllowed(owned(&allowed)));
            }
            (None, Some(first)) => self.impose_word(&[PROVIDER], list, first),
            (_, None) => {}
        }
        let is_defined = |name: &&str| {
            self.rules.find(&[PROVIDERS, name]).is_some() || self.facts.keys.is_built_in_provider(name)
        };
        if !allowed.iter().all(is_defined) {
            let reason = "each provider must be built in, or be under this file's `[model_providers]`";
            faults.push(refusal(&[ALLOWED_PROVIDERS], reason));
        }
        faults
    }

    fn profiles(&mut self) -> Vec<Fault> {
        for profile in
            self.rules.entries_in(&[PROFILES]).iter().filter(|entry| !SHARED_LIMITS.contains(&&*entry.key))
        {
            self.conflict(&[PROFILES, &profile.key], profile, Enforcement::ProfileDefinedTwice);
            self.impose(&[PROFILES, &profile.key], profile, profile.item.clone());
        }
        let Some(list) = self.rules.get(ALLOWED_PROFILES) else { return Vec::new() };
        let names = self.rules.entries_in(&[ALLOWED_PROFILES]).iter().map(|entry| entry.key.as_str());
        let default = self.rules.get(DEFAULT_PERMISSIONS);
        let fallback =
            default.and_then(|entry| entry.item.as_str()).unwrap_or(SandboxMode::WorkspaceWrite.profile());
        let chosen =
            self.config.merged.get(DEFAULT_PERMISSIONS).map(|entry| entry.item.as_str().map(Substr::from));
        match chosen {
            // Of the wrong type, which stops Codex.
            Some(None) => {}
            Some(Some(chosen)) if allows_profile(self.rules, &chosen) => {}
            _ => {
                let others =
                    names.clone().filter(|name| *name != fallback && allows_profile(self.rules, name));
                let allowed = [fallback].into_iter().chain(others).map(Substr::from).collect();
                self.conflict(&[DEFAULT_PERMISSIONS], list, Enforcement::NotAllowed(allowed));
                self.impose_word(&[DEFAULT_PERMISSIONS], default.unwrap_or(list), fallback);
            }
        }
        let profile = self.config.merged.string(&[DEFAULT_PERMISSIONS]).and_then(SandboxMode::of_profile);
        if self.config.merged.string(&[SANDBOX_MODE]).and_then(SandboxMode::named) != profile {
            self.conflict(&[SANDBOX_MODE], list, Enforcement::ProfileRequired);
        }
        self.conflict(&[WORKSPACE_WRITE], list, Enforcement::ProfileRequired);
        let merged = &self.config.merged;
        let undefined = names.filter(|name| {
            SandboxMode::of_profile(name).is_none() && merged.find(&[PROFILES, name]).is_none()
        });
        let reason = "no profile of this name is under `[permissions]`";
        undefined.map(|name| refusal(&[ALLOWED_PROFILES, name], reason)).collect()
    }

    fn features(&mut self) {
        for feature in FEATURES.map(|name| self.rules.entries_in(&[name])).into_iter().flatten() {
            let Some(key) = self.facts.keys.get(Scope::Config, &[FEATURES[0], &feature.key]) else {
                continue;
            };
            let path = [FEATURES[0], key.new_name().unwrap_or(&feature.key), "enabled"];
            let has_settings = self.config.merged.table(&path[..2]).is_some();
            self.replace(&path[..if has_settings { 3 } else { 2 }], feature);
        }
    }

    /// The terminal interface applies `[models.new_thread]` over the configs. In newer releases a profile beats it.
    fn new_thread(&mut self) {
        let in_profile = |config: &Config, key: &str| {
            let winner = config.parts.iter().rev().find(|part| part.kept.get(key).is_some());
            winner.is_some_and(|part| self.layers[part.layer].kind == LayerKind::Profile)
                && self.facts.release.has(Change::ProfileBeatsRequiredModel)
        };
        let mut applied = Vec::new();
        for keys in NEW_THREAD {
            if !keys.iter().any(|key| in_profile(self.config, key)) {
                applied.extend(keys.iter().filter_map(|key| self.rules.find(&["models", "new_thread", key])));
            }
        }
        applied.into_iter().for_each(|entry| self.replace(&[&entry.key], entry));
    }
}

/// A table with only this item, at a path, and with the spans of an entry of the requirements.
pub(super) fn nested(path: &[&str], by: &Entry, item: Item) -> Table {
    let (key, rest) = path.split_first().expect("a path has a key");
    let item = match rest {
        [] => item,
        _ => Item { value: Value::Table(Arc::new(nested(rest, by, item))), span: by.item.span },
    };
    Table { entries: vec![Entry { key: (*key).into(), item, ..by.clone() }], form: Form::Inline }
}

pub(super) fn owned(words: &[&str]) -> Vec<Substr> {
    words.iter().map(|word| (*word).into()).collect()
}
