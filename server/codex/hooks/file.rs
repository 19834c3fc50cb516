//! The files that declare hooks, and what keeps Codex from reading each.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::{Group, HOOKS, Hook, MATCHER, STATE};
use crate::codex::Facts;
use crate::codex::disk::{Disk, File, Kind};
use crate::codex::keys::{Effect, Fault, FaultKind, Keys, Question, Scope, Validation};
use crate::codex::kinds::HOOKS_JSON;
use crate::codex::layers::{Layer, LayerKind};
use crate::syntax::{Entry, Item, Language, Step, Table, Value};

const DESCRIPTION: &str = "description";

/// The keys that take JSON's `null`.
const NULLABLE: [&str; 7] = [
    MATCHER,
    "onFailure",
    "timeout",
    "statusMessage",
    "commandWindows",
    "command_windows",
    "additionalContextLimit",
];

/// No file shows more faults than this.
const MOST_FAULTS: usize = 1_000;

#[derive(Default)]
pub struct HookFiles {
    pub json: Vec<HooksFile>,
    /// The configs that have more than `state` under `[hooks]`.
    pub inline: Vec<HooksFile>,
}

/// A layer's `hooks.json`, or the hooks in its config. Codex reads each alone, and runs the hooks of all.
pub struct HooksFile {
    pub layer: usize,
    pub file: Arc<File>,
    pub faults: Vec<Fault>,
    pub questions: Vec<Question>,
    /// The indices of the entries under `hooks` that are events of this release.
    events: Vec<usize>,
    is_readable: bool,
}

impl HookFiles {
    pub fn load(disk: &dyn Disk, facts: &Facts, layers: &[Layer]) -> HookFiles {
        let mut found = HookFiles::default();
        for (index, layer) in layers.iter().enumerate() {
            let path = layer.path_of(disk, HOOKS_JSON);
            if matches!(layer.kind, LayerKind::System | LayerKind::User | LayerKind::Project)
                && disk.node(&path).kind == Kind::File
            {
                found.json.extend(disk.json(&path).map(|file| HooksFile::read(index, file, facts)));
            }
            let config = layer.config.clone().filter(|config| declares_hooks(&config.document.root));
            found.inline.extend(config.map(|file| HooksFile::read(index, file, facts)));
        }
        found
    }

    pub fn all(&self) -> impl Iterator<Item = &HooksFile> {
        self.json.iter().chain(&self.inline)
    }
}

fn declares_hooks(root: &Table) -> bool {
    let is_more_than_state = |table: &Table| table.entries.iter().any(|entry| entry.key != STATE);
    root.get(HOOKS).is_some_and(|entry| entry.item.as_table().is_none_or(is_more_than_state))
}

impl HooksFile {
    fn read(layer: usize, file: Arc<File>, facts: &Facts) -> HooksFile {
        let root = &file.document.root;
        let Validation { mut faults, questions, .. } =
            if facts.are_known() { validate(&facts.keys, root) } else { Validation::default() };
        if file.document.language == Language::Json {
            faults.retain(|fault| !is_allowed_in_json(root, fault));
            faults.extend(json_faults(&facts.keys, root));
        }
        let is_readable = !file.is_malformed() && faults.iter().all(|fault| fault.effect == Effect::Ignored);
        faults.truncate(MOST_FAULTS);
        let is_event = |entry: &Entry| {
            entry.key != STATE && facts.keys.get(Scope::Config, &[HOOKS, &entry.key]).is_some()
        };
        let entries = root.entries_in(&[HOOKS]).iter().enumerate();
        let events = entries.filter(|(_, entry)| is_event(entry)).map(|(index, _)| index).collect();
        HooksFile { layer, file, faults, questions, events, is_readable }
    }

    /// Whether Codex loads the file's hooks. It drops them all for one value that it can't read.
    pub fn is_readable(&self) -> bool {
        self.is_readable
    }

    pub fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let entries = self.file.document.root.entries_in(&[HOOKS]);
        self.events.iter().map(|&index| &entries[index]).flat_map(move |event| {
            let items = event.item.as_array().unwrap_or_default().iter().enumerate();
            items.map(move |(index, item)| Group { source: self, event, index, item })
        })
    }

    pub fn hooks(&self) -> impl Iterator<Item = Hook<'_>> {
        self.groups().flat_map(Group::hooks)
    }
}

/// Both languages have the shape that the key table gives for a config's `[hooks]`.
fn validate(keys: &Keys, root: &Table) -> Validation {
    let only_hooks = Table { entries: root.get(HOOKS).cloned().into_iter().collect(), ..Table::default() };
    keys.validate(Scope::Config, &only_hooks.without(&[HOOKS, STATE]))
}

fn is_allowed_in_json(root: &Table, fault: &Fault) -> bool {
    root.follow(&fault.path).is_some_and(|(entry, item)| match &item.value {
        Value::Null => NULLABLE.contains(&entry.key.as_str()),
        Value::Array(items) => fault.path.len() == 1 && items.is_empty(),
        _ => false,
    })
}

/// What only `hooks.json` can have wrong: its top level, and a key that is there twice.
fn json_faults(keys: &Keys, root: &Table) -> Vec<Fault> {
    let mut faults = Vec::new();
    for entry in &root.entries {
        let kind = match (entry.key.as_str(), &entry.item.value) {
            (HOOKS, _) | (DESCRIPTION, Value::String(_) | Value::Null) => continue,
            (DESCRIPTION, _) => FaultKind::WrongType { expected: "a string".to_owned() },
            _ => FaultKind::UnknownKey,
        };
        faults.push(Fault { path: vec![Step::Key(entry.key.clone())], kind, effect: Effect::Unreadable });
    }
    find_duplicates(keys, root, &mut Vec::new(), &mut faults);
    faults
}

fn find_duplicates(keys: &Keys, table: &Table, path: &mut Vec<Step>, faults: &mut Vec<Fault>) {
    let mut seen = FxHashSet::default();
    for entry in &table.entries {
        path.push(Step::Key(entry.key.clone()));
        let names = Step::keys(path);
        let is_read = names == [DESCRIPTION]
            || entry.key != STATE
                && keys.get(Scope::Config, &names).is_some_and(|key| key.name() == entry.key);
        if is_read && !seen.insert(entry.key.as_str()) {
            let kind = FaultKind::TwoNames { new_name: entry.key.to_string() };
            faults.push(Fault { path: path.clone(), kind, effect: Effect::Unreadable });
        } else if is_read && (path.len() > 1 || entry.key == HOOKS) {
            find_duplicates_in_item(keys, &entry.item, path, faults);
        }
        path.pop();
    }
}

fn find_duplicates_in_item(keys: &Keys, item: &Item, path: &mut Vec<Step>, faults: &mut Vec<Fault>) {
    if let Some(table) = item.as_table() {
        find_duplicates(keys, table, path, faults);
    }
    for (index, inner) in item.as_array().unwrap_or_default().iter().enumerate() {
        path.push(Step::Index(index));
        find_duplicates_in_item(keys, inner, path, faults);
        path.pop();
    }
}
