//! The fields that a `model_catalog_json` needs, against real Codex.

use std::time::Duration;

use codex_agents_lsp::internals::codex::catalog_file;
use codex_agents_lsp::internals::host::scratch::{OFFLINE, Scratch};
use codex_agents_lsp::internals::syntax::Language;
use serde_json::{Value, json};

use crate::conformance::{assert_none, in_parallel};
use crate::installed::RELEASES;
use crate::live::Codex;

/// Fields that only some releases read, whose types are not checked.
const UNCHECKED: [&str; 7] = [
    "include_apps_usage_instructions",
    "include_plugin_usage_instructions",
    "multi_agent_reasoning_effort",
    "node_repl_auto_review_required",
    "node_repl_disabled",
    "supports_experimental_context",
    "supports_reasoning_effort_updates",
];

/// The JSON pointer of each value, with only the first item of a list.
fn pointers(value: &Value, at: &str) -> Vec<String> {
    let children: Vec<(&str, &Value)> = match value {
        Value::Object(fields) => fields.iter().map(|(key, value)| (key.as_str(), value)).collect(),
        Value::Array(items) => items.first().map(|first| ("0", first)).into_iter().collect(),
        _ => Vec::new(),
    };
    let below = |(key, child): (&str, &Value)| {
        let pointer = format!("{at}/{key}");
        [pointers(child, &pointer), vec![pointer]].concat()
    };
    children.into_iter().flat_map(below).collect()
}

/// The entry with one value left out, null, or an unknown word.
fn mutations(entry: &Value) -> Vec<(String, Value)> {
    let mut all = Vec::new();
    for pointer in pointers(entry, "") {
        for value in [Value::Null, json!("unknown")] {
            let mut changed = entry.clone();
            *changed.pointer_mut(&pointer).unwrap() = value.clone();
            all.push((format!("{pointer} = {value}"), changed));
        }
        let (mut changed, (parent, key)) = (entry.clone(), pointer.rsplit_once('/').unwrap());
        if let Some(fields) = changed.pointer_mut(parent).unwrap().as_object_mut() {
            fields.remove(key);
            all.push((format!("no {pointer}"), changed));
        }
    }
    all
}

#[test]
fn a_changed_entry_is_refused_exactly_where_codex_refuses_it() {
    assert_none(in_parallel(&RELEASES, |release| {
        let codex = Codex::installed(release);
        let mut entry = codex.catalog()["models"][0].take();
        entry["base_instructions"] = json!("Code.");
        entry["upgrade"] = json!({"model": "next", "migration_markdown": "Move."});
        entry
            .as_object_mut()
            .unwrap()
            .retain(|key, _| key != "model_messages" && !UNCHECKED.contains(&&**key));
        let scratch = Scratch::new(&codex.binary, Duration::from_secs(60)).unwrap();
        scratch.write_config(&format!("model_catalog_json = '../models.json'\n{OFFLINE}")).unwrap();
        let disagreement = |(change, entry): (String, Value)| {
            let text = json!({"models": [entry]}).to_string();
            scratch.write("models.json", &text).unwrap();
            let faults = catalog_file::faults(&Language::Json.parse(text), &codex.release);
            let loads = scratch.output(&["debug", "models"]).is_ok();
            (loads != faults.is_empty())
                .then(|| format!("{change} on {release}: loads = {loads}, with {faults:?}"))
        };
        mutations(&entry).into_iter().filter_map(disagreement).collect::<Vec<_>>()
    }));
}
