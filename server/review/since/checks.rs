//! Changes to what is checked: `agents-lsp.toml`, and the comments that silence rules. A commit could
//! otherwise pass by loosening them, unseen.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use super::Files;
use crate::codex::disk::File;
use crate::codex::kinds::SETTINGS;
use crate::compare::CheckChange;
use crate::compare::findings::Renames;
use crate::compare::values::changed_values;
use crate::host::paths;
use crate::rules::suppression::Allowed;
use crate::secrets::Policy;
use crate::settings;
use crate::syntax::{Document, Item, Value, dotted};
use crate::text::{count, plain};

pub fn changes(before: Files, after: Files, renames: &Renames) -> Vec<CheckChange> {
    let mut pairs: BTreeMap<&Path, [Option<&File>; 2]> = BTreeMap::new();
    for old in before {
        pairs.entry(renames.get(&old.real).unwrap_or(&old.real)).or_default()[0] = Some(old);
    }
    for new in after {
        pairs.entry(&new.real).or_default()[1] = Some(new);
    }
    let (mut changes, empty) = (Vec::new(), Document::default());
    for pair in pairs.into_values() {
        let [old, new] = pair.map(|file| file.map_or(&empty, |file| &file.document));
        let Some(file) = pair[1].or(pair[0]).filter(|_| old.text != new.text) else { continue };
        let mut add = |key, before, after| {
            changes.push(CheckChange { file: paths::shown(&file.path), key, before, after })
        };
        if file.path.ends_with(SETTINGS) {
            for change in changed_values(&old.root, &new.root) {
                let shown = |item| shown(Policy::of(file), &change.path, item);
                let [before, after] = [change.before, change.after].map(|entry| Some(shown(&entry?.item)));
                if settings::KEYS.contains(&change.path[0]) {
                    add(dotted(&change.path), before, after);
                }
            }
        }
        // A file that is gone has no findings left to silence.
        if pair[1].is_none() {
            continue;
        }
        let [old, new] = [old, new].map(silenced);
        for rule in BTreeSet::from_iter(old.keys().chain(new.keys())) {
            let [before, after] = [&old, &new].map(|silenced| silenced.get(rule).cloned());
            if before != after {
                add(format!("allow({rule})"), before, after);
            }
        }
    }
    changes
}

fn shown(policy: Policy, path: &[&str], item: &Item) -> String {
    let masked = |text: &str| plain(&policy.masked(path, text, true));
    match &item.value {
        Value::String(text) => masked(text),
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(|item| shown(policy, path, item))).join(", "))
        }
        _ => {
            item.as_number().map_or_else(|| item.type_name().to_owned(), |number| masked(&number.to_string()))
        }
    }
}

/// By rule, how much of a file its comments silence.
fn silenced(document: &Document) -> BTreeMap<&str, String> {
    let mut rules: BTreeMap<&str, (bool, usize)> = BTreeMap::new();
    for allowance in Allowed::in_document(document).0 {
        let (is_whole, lines) = rules.entry(allowance.rule).or_default();
        (*is_whole, *lines) = (*is_whole || allowance.is_for_whole_file(), *lines + 1);
    }
    let extent =
        |(is_whole, lines)| if is_whole { "the whole file".to_owned() } else { count(lines, "line") };
    rules.into_iter().map(|(rule, silenced)| (rule, extent(silenced))).collect()
}
