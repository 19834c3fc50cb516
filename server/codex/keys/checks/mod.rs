//! What Codex's own code refuses in a document that has the right types. These are written by hand,
//! and `tests/e2e/keys.rs` holds each of them to real releases.

mod limits;
mod permissions;
mod providers;
mod servers;

use rustc_hash::FxHashSet;

use super::{Effect, Fault, FaultKind, Keys, Scope, removed};
use crate::syntax::{Item, Step, Table, Value};

/// Adds to the faults that the key table found, but never a second at one path.
pub fn check(keys: &Keys, root: &Table, faults: &mut Vec<Fault>) {
    let mut checker = Checker { keys, root, faults: Vec::new() };
    checker.removed_settings();
    checker.value_formats();
    checker.servers();
    checker.providers();
    checker.permissions();
    checker.limits();
    let mut taken: FxHashSet<Vec<Step>> = faults.iter().map(|fault| fault.path.clone()).collect();
    faults.extend(checker.faults.into_iter().filter(|fault| taken.insert(fault.path.clone())));
}

struct Checker<'a> {
    keys: &'a Keys,
    root: &'a Table,
    faults: Vec<Fault>,
}

impl<'a> Checker<'a> {
    /// A Codex newer than the key table may have more built-in names than we know.
    fn knows_built_ins(&self) -> bool {
        self.keys.of_release.learned.is_none()
    }

    fn release_has_key(&self, path: &[&str]) -> bool {
        self.keys.get(Scope::Config, path).is_some()
    }

    /// The value at a path, if this release reads that key.
    fn item(&self, path: &[&str]) -> Option<&'a Item> {
        Some(&self.root.find(path)?.item).filter(|item| !item.is_broken() && self.release_has_key(path))
    }

    fn text(&self, path: &[&str]) -> Option<&'a str> {
        self.item(path)?.as_str()
    }

    /// The tables in a map, with their names.
    fn tables(&self, path: &[&str]) -> impl Iterator<Item = (&'a str, &'a Table)> + use<'a> {
        self.root
            .entries_in(path)
            .iter()
            .filter_map(|entry| Some((entry.key.as_str(), entry.item.as_table()?)))
    }

    fn add(&mut self, path: &[&str], kind: FaultKind, effect: Effect) {
        self.faults.push(Fault::at_keys(path, kind, effect));
    }

    fn unreadable(&mut self, path: &[&str], reason: impl Into<String>) {
        self.add(path, FaultKind::Other { reason: reason.into() }, Effect::Unreadable);
    }

    fn unusable(&mut self, path: &[&str], reason: impl Into<String>) {
        self.add(path, FaultKind::Other { reason: reason.into() }, Effect::Unusable);
    }

    fn removed_settings(&mut self) {
        for key in ["profile", "experimental_thread_store_endpoint"] {
            if self.item(&[key]).is_some() {
                self.add(&[key], FaultKind::Removed { replacement: None }, Effect::Unusable);
            }
        }
        for key in ["approval_policy", "model_provider"] {
            let word =
                self.text(&[key]).and_then(|word| removed::word(&self.keys.of_release.release, key, word));
            if let Some((effect, instead)) = word.filter(|_| !self.is_custom_provider(key)) {
                self.add(&[key], FaultKind::Removed { replacement: Some(instead) }, effect);
            }
        }
    }

    /// A removed provider's name is free for one of the user's own.
    fn is_custom_provider(&self, key: &str) -> bool {
        key == "model_provider" && self.root.find(&["model_providers", "ollama-chat"]).is_some()
    }

    fn value_formats(&mut self) {
        let workspace = ["forced_chatgpt_workspace_id"];
        if self.text(&workspace).is_some_and(|ids| ids.contains(',')) {
            self.unreadable(&workspace, "several workspaces go in a list, not in one string");
        }
        let policy = |key| ["shell_environment_policy", key];
        let has = |key| self.item(&policy(key)).is_some();
        if has("filters") && (has("exclude") || has("include_only")) {
            self.unreadable(&policy("filters"), "`filters` can't be used with `exclude` or `include_only`");
        }
        for (context, bindings) in self.tables(&["tui", "keymap"]) {
            for entry in &bindings.entries {
                let path = ["tui", "keymap", context, &entry.key];
                if entry.item.one_or_many().iter().any(is_bad_binding) && self.release_has_key(&path) {
                    self.unreadable(&path, "a key binding is written like `ctrl-a`");
                }
            }
        }
    }
}

/// Finds only the usual typos, since the names of keyboard keys change from release to release.
fn is_bad_binding(binding: &Item) -> bool {
    let has_typo = |text: &str| {
        let text = text.to_ascii_lowercase();
        text.trim().is_empty() || ["ctrl+", "alt+", "shift+", "cmd+"].iter().any(|typo| text.contains(typo))
    };
    matches!(binding.value, Value::Datetime(_)) || binding.as_str().is_some_and(has_typo)
}

/// Whether a value is other than the default of a string or a switch.
fn is_set(item: &Item) -> bool {
    !matches!(item.value, Value::Boolean(false) | Value::Broken) && item.as_str() != Some("")
}
