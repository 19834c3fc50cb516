//! The value that Codex will use for each key of its config, and every layer that sets it.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};
use serde_json::Value as Json;

use crate::codex::config::{LayerConfig, V2_FEATURE};
use crate::codex::disk::{File, Place, resolve};
use crate::codex::hooks::{HOOKS, STATE};
use crate::codex::keys::{FaultKind, Scope};
use crate::codex::layers::LayerKind;
use crate::codex::paths::is_path_key;
use crate::codex::permissions::{DEFAULT_PERMISSIONS, SANDBOX_MODE, WORKSPACE_WRITE};
use crate::codex::{Change, Setup};
use crate::secrets::Policy;
use crate::syntax::{Entry, Item, Step, Table, Value, dotted, quoted};

#[derive(Default, Serialize)]
pub struct ConfigValues {
    /// Sorted by key.
    pub settings: Vec<KeyValue>,
    /// The values that are written in a config, and never reach the merged config.
    pub ignored: Vec<KeyValue>,
}

#[derive(Serialize)]
pub struct KeyValue {
    pub key: String,
    #[serde(flatten)]
    pub winner: LayerValue,
    /// The values that the winner overrides, the highest layer first.
    pub overridden: Vec<LayerValue>,
    /// Why the value does nothing, or less than it seems to.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<&'static str>,
}

/// One layer's value for a key.
#[derive(Serialize)]
pub struct LayerValue {
    /// Paths are absolute, and secrets are masked.
    pub value: Json,
    #[serde(flatten, serialize_with = "file_and_line")]
    pub place: Place,
}

fn file_and_line<S: Serializer>(place: &Place, serializer: S) -> Result<S::Ok, S::Error> {
    serde_json::json!({ "file": place.file.path.to_string_lossy(), "line": place.line() })
        .serialize(serializer)
}

impl LayerValue {
    /// The value as TOML, on one line.
    pub fn as_toml(&self) -> String {
        as_toml(&self.value)
    }
}

fn as_toml(value: &Json) -> String {
    match value {
        Json::String(text) => quoted(text),
        Json::Array(items) => format!("[{}]", Vec::from_iter(items.iter().map(as_toml)).join(", ")),
        Json::Object(table) if !table.is_empty() => {
            let pairs = table.iter().map(|(key, value)| format!("{} = {}", dotted(&[key]), as_toml(value)));
            format!("{{ {} }}", Vec::from_iter(pairs).join(", "))
        }
        _ => value.to_string(),
    }
}

impl ConfigValues {
    /// The key at a path, or all that is under it. An empty path gives every key.
    pub fn under(setup: &Setup, path: &[&str]) -> ConfigValues {
        let wanted = under_new_name(setup, path);
        let is_wanted = |path: &[&str]| path.iter().zip(&wanted).all(|(key, wanted)| key == wanted);
        let mut values = ConfigValues::default();
        let (mut by_key, not_for_projects) =
            (ValuesByKey::new(), Vec::from_iter(setup.facts.keys.ignored_in_project()));
        for part in &setup.config.parts {
            let is_project = setup.layers[part.layer].kind == LayerKind::Project;
            let unknown = unknown_keys(part);
            for (written, entry) in leaves(&part.file.document.root, &path[..path.len().min(1)]) {
                let path = canonical(setup, &written);
                if !is_wanted(&path) {
                    continue;
                }
                let value = layer_value(setup, &part.file, &written, entry);
                let ignored_because = match written[..] {
                    _ if is_project && not_for_projects.iter().any(|start| written.starts_with(start)) => {
                        Some("a project's config can't set it")
                    }
                    ["profiles", ..] => Some("a profile is now a file, `NAME.config.toml`"),
                    _ if (1..=written.len()).any(|length| unknown.contains(&written[..length])) => {
                        Some("Codex has no such key")
                    }
                    _ if path != written && part.kept.find(&path).is_some() => {
                        Some("this file also sets it under its new name")
                    }
                    _ => None,
                };
                if let Some(reason) = ignored_because {
                    values.ignored.push(KeyValue::with_note(&written, value, reason));
                } else if path[0] == HOOKS && path.get(1).is_some_and(|key| *key != STATE) {
                    values.settings.push(KeyValue::with_note(&path, value, "hooks add up across layers"));
                } else {
                    lay_over(&mut by_key, path, value);
                }
            }
        }
        if let Some(enforced) = &setup.config.enforced {
            let required = leaves(&enforced.values, &[]).into_iter().filter(|(path, _)| is_wanted(path));
            for (path, entry) in required {
                let value = layer_value(setup, &enforced.file, &path, entry);
                lay_over(&mut by_key, path, value);
            }
            // A required provider or profile takes the place of a whole table.
            let is_gone = |path: &Vec<&str>, _: &mut _| {
                path.len() > 2
                    && enforced.values.find(&path[..2]).is_some()
                    && setup.config.merged.find(path).is_none()
            };
            let gone = by_key.extract_if(.., is_gone).flat_map(|(path, chain)| {
                chain.into_iter().map(move |value| {
                    KeyValue::with_note(&path, value, "`requirements.toml` replaces its table")
                })
            });
            values.ignored.extend(gone);
        }
        for file in setup.skipped.iter().filter_map(|layer| layer.config.as_ref()) {
            let skipped = leaves(&file.document.root, &[])
                .into_iter()
                .filter(|(path, _)| is_wanted(&canonical(setup, path)));
            let reason = "your config doesn't trust this project";
            values.ignored.extend(skipped.map(|(path, entry)| {
                KeyValue::with_note(&path, layer_value(setup, file, &path, entry), reason)
            }));
        }
        for (path, mut chain) in by_key {
            chain.reverse();
            let winner = chain.remove(0);
            values.settings.push(KeyValue {
                key: dotted(&path),
                winner,
                overridden: chain,
                note: note(setup, &path),
            });
        }
        values.settings.sort_by(|a, b| a.key.cmp(&b.key));
        values
    }
}

impl KeyValue {
    fn with_note(path: &[&str], winner: LayerValue, note: &'static str) -> KeyValue {
        KeyValue { key: dotted(path), winner, overridden: Vec::new(), note: Some(note) }
    }
}

/// Each key's values, the lowest layer first.
type ValuesByKey<'a> = BTreeMap<Vec<&'a str>, Vec<LayerValue>>;

/// Tables merge, and any other value replaces all that was at its path, a table included.
fn lay_over<'a>(by_key: &mut ValuesByKey<'a>, path: Vec<&'a str>, value: LayerValue) {
    let at_or_below =
        by_key.range(path.clone()..).map(|(key, _)| key).take_while(|key| key.starts_with(&path));
    let mut replaced: Vec<Vec<&str>> = at_or_below.cloned().collect();
    if value.value.is_object() && replaced.iter().any(|key| *key != path) {
        return;
    }
    replaced.extend((1..path.len()).map(|length| path[..length].to_vec()));
    let lower = replaced.iter().filter_map(|key| by_key.remove(key)).flatten();
    let chain = lower.filter(|lower| !lower.value.is_object()).chain([value]).collect();
    by_key.insert(path, chain);
}

/// The valid values other than tables, and the empty tables. A key in `start` limits them to that top-level key.
fn leaves<'a>(root: &'a Table, start: &[&str]) -> Vec<(Vec<&'a str>, &'a Entry)> {
    fn gather<'a>(entry: &'a Entry, above: &[&'a str], found: &mut Vec<(Vec<&'a str>, &'a Entry)>) {
        let path = [above, &[&entry.key]].concat();
        match entry.item.as_table().filter(|table| !table.entries.is_empty()) {
            Some(table) => table.entries.iter().for_each(|inner| gather(inner, &path, found)),
            None => found.extend((!entry.item.is_broken()).then_some((path, entry))),
        }
    }
    let mut found = Vec::new();
    let entries = root.entries.iter().filter(|entry| start.iter().all(|key| entry.key == *key));
    entries.for_each(|entry| gather(entry, &[], &mut found));
    found
}

/// The path that Codex merges a key under.
fn canonical<'a>(setup: &'a Setup, path: &[&'a str]) -> Vec<&'a str> {
    let joins_table = path == V2_FEATURE
        && setup.config.merged.table(&V2_FEATURE).is_some()
        && setup.facts.release.has(Change::FeatureFlagMergesWithTable);
    if joins_table { [path, &["enabled"]].concat() } else { under_new_name(setup, path) }
}

fn under_new_name<'a>(setup: &'a Setup, path: &[&'a str]) -> Vec<&'a str> {
    let [table @ ("agents" | "memories"), key] = *path else { return path.to_vec() };
    let new_name = setup.facts.keys.get(Scope::Config, path).and_then(|known| known.new_name());
    vec![table, new_name.unwrap_or(key)]
}

fn unknown_keys(part: &LayerConfig) -> FxHashSet<Vec<&str>> {
    let unknown = part.faults.iter().filter(|fault| fault.kind == FaultKind::UnknownKey);
    unknown
        .filter(|fault| fault.path.iter().all(|step| step.key().is_some()))
        .map(|fault| Step::keys(&fault.path))
        .collect()
}

fn note(setup: &Setup, path: &[&str]) -> Option<&'static str> {
    match (path[0], &setup.permissions.profile) {
        (SANDBOX_MODE | WORKSPACE_WRITE, Some(_)) => {
            Some("`default_permissions` decides the sandbox instead")
        }
        (DEFAULT_PERMISSIONS, None) => Some("a higher layer's `sandbox_mode` decides the sandbox instead"),
        _ => None,
    }
}

fn layer_value(setup: &Setup, file: &Arc<File>, path: &[&str], entry: &Entry) -> LayerValue {
    LayerValue {
        value: as_json(setup, file, path, &entry.item, true),
        place: Place::new(file, entry.key_span),
    }
}

/// `is_first` is false for the later items of a list.
fn as_json(setup: &Setup, file: &File, path: &[&str], item: &Item, is_first: bool) -> Json {
    let masked = |text: &str| Policy::of(file).masked(path, text, is_first);
    let number = |number: Json| {
        let digits = number.to_string();
        Some(masked(&digits)).filter(|text| *text != digits).map_or(number, Json::from)
    };
    match &item.value {
        Value::String(text) if is_path_key(path) && masked(text) == **text => {
            let path = resolve(&setup.os.with_host_separators(text), file.folder(), setup.home.as_deref());
            path.to_string_lossy().into()
        }
        Value::String(text) | Value::Datetime(text) => masked(text).into(),
        Value::Integer(integer) => number((*integer).into()),
        Value::Float(float) => number((*float).into()),
        Value::Boolean(flag) => (*flag).into(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(at, item)| as_json(setup, file, path, item, is_first && at == 0))
            .collect(),
        Value::Table(table) => {
            let pair = |entry: &Entry| {
                (
                    entry.key.to_string(),
                    as_json(setup, file, &[path, &[&entry.key]].concat(), &entry.item, true),
                )
            };
            Json::Object(table.entries.iter().map(pair).collect())
        }
        Value::Null | Value::Broken => Json::Null,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    /// Each setting under a key, with its values from the winner down.
    fn chains(files: &str, key: &str) -> Vec<String> {
        let fixture = Fixture::new(files);
        let values = ConfigValues::under(fixture.workspace.views().next().unwrap().setup(), &[key]);
        let line = |setting: &KeyValue| {
            let values = [&setting.winner].into_iter().chain(&setting.overridden).map(LayerValue::as_toml);
            format!("{}: {}", setting.key, Vec::from_iter(values).join(" > "))
        };
        values.settings.iter().map(line).collect()
    }

    #[test]
    fn a_requirement_wins_over_every_layer() {
        let files = "# /etc/codex/requirements.toml\nallowed_sandbox_modes = ['read-only']\n\
                     # .codex/config.toml\nsandbox_mode = 'workspace-write'";
        assert_eq!(chains(files, "sandbox_mode"), [r#"sandbox_mode: "read-only" > "workspace-write""#]);
    }

    #[test]
    fn a_value_replaces_a_table_and_hooks_add_up() {
        let layers = |user: &str, project: &str| {
            format!("# ~/.codex/config.toml\n{user}\n# .codex/config.toml\n{project}")
        };
        let search = layers("tools.web_search.context_size = 'low'", "tools.web_search = true");
        assert_eq!(chains(&search, "tools"), [r#"tools.web_search: true > "low""#]);
        let hooks = layers("hooks.Stop = [{ matcher = 'a' }]", "hooks.Stop = [{ matcher = 'b' }]");
        assert_eq!(
            chains(&hooks, "hooks"),
            [r#"hooks.Stop: [{ matcher = "a" }]"#, r#"hooks.Stop: [{ matcher = "b" }]"#]
        );
    }
}
