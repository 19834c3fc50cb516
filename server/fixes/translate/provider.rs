//! Model providers. Each of these decides where requests and keys go, so all are manual.

use crate::analysis::Context;
use crate::analysis::alternatives::BASE_URL_NAMES;
use crate::analysis::key_faults::Located;
use crate::codex::keys::{Problem, Scope};
use crate::fixes::{Fix, keys};
use crate::syntax::{Pair, quoted};
use crate::text::{code, folded, nearest};

const CHOICE: [&str; 1] = ["model_provider"];

pub(super) fn fixes(cx: &Context, found: &Located) -> Vec<Fix> {
    let is_shared = cx.layer().is_some_and(|layer| layer.is_shared());
    let fixes = match (&found.fault.problem, &found.path[..]) {
        _ if is_shared => Vec::new(),
        (Problem::Other { .. }, ["model_provider"]) => choose_defined(cx, found),
        (Problem::Other { .. }, ["model_providers", _]) => rename_built_in(cx, found).into_iter().collect(),
        (Problem::UnknownKey, [key]) if BASE_URL_NAMES.contains(&&*folded(key)) => base_url(cx, found),
        (Problem::UnknownKey, [key]) => move_to_chosen(cx, found, key).into_iter().collect(),
        _ => Vec::new(),
    };
    fixes.into_iter().map(Fix::manual).collect()
}

/// The provider whose name is nearest, or else each of the first few.
fn choose_defined(cx: &Context, found: &Located) -> Vec<Fix> {
    let defined = cx.setup.config.merged.table(&["model_providers"]).map_or(&[][..], |table| &table.entries);
    let names = defined.iter().map(|entry| entry.key.as_str());
    let near = nearest(
        found.item.as_str().unwrap_or_default(),
        names.clone().chain(["openai", "ollama", "lmstudio"]),
    );
    let names: Vec<&str> = near.map_or_else(|| names.take(3).collect(), |name| vec![name]);
    names.into_iter().map(|name| keys::reword(cx, &CHOICE, found.item, name)).collect()
}

/// `[model_providers.openai]` gets a name of its own, and is chosen wherever the built-in one was.
fn rename_built_in(cx: &Context, found: &Located) -> Option<Fix> {
    let (old, new) = (found.entry.key.as_str(), format!("{}-custom", found.entry.key));
    if cx.setup.config.merged.find(&["model_providers", &new]).is_some() {
        return None;
    }
    let mut fix = keys::rename(cx, &found.path, found.entry, &new);
    if found.item.as_table()?.get("name").is_none() {
        fix = fix.and(cx.file(), cx.document().put_string(&["model_providers", old, "name"], &new));
    }
    if cx.setup.config.merged.string(&CHOICE).unwrap_or("openai") == old {
        let file = cx.setup.config.find(&CHOICE).map_or(cx.file(), |(file, _)| file);
        fix = fix.and(file, file.document.put_string(&CHOICE, &new));
        fix.title += ", and choose it";
    }
    Some(fix)
}

fn base_url(cx: &Context, found: &Located) -> Vec<Fix> {
    let for_openai = || {
        let is_free = cx.root().get("openai_base_url").is_none();
        is_free.then(|| keys::rename(cx, &found.path, found.entry, "openai_base_url"))
    };
    match cx.setup.config.merged.string(&CHOICE).filter(|name| *name != "openai") {
        Some(_) => move_to_chosen(cx, found, "base_url").into_iter().collect(),
        None => for_openai().into_iter().chain(new_provider(cx, found)).collect(),
    }
}

fn is_provider_key(cx: &Context, key: &str) -> bool {
    key != "name" && cx.keys().get(Scope::Config, &["model_providers", "name", key]).is_some()
}

fn move_to_chosen(cx: &Context, found: &Located, key: &str) -> Option<Fix> {
    let path = ["model_providers", cx.setup.config.merged.string(&CHOICE)?, key];
    cx.root().table(&path[..2]).filter(|_| is_provider_key(cx, key))?;
    keys::relocate(cx, found.entry, &path)
}

/// Gathers the provider's keys that stand at the top level into a table.
fn new_provider(cx: &Context, found: &Located) -> Option<Fix> {
    const TABLE: [&str; 2] = ["model_providers", "custom"];
    if cx.root().get(CHOICE[0]).is_some() || cx.setup.config.merged.find(&TABLE).is_some() {
        return None;
    }
    let document = cx.document();
    let others =
        cx.root().entries.iter().filter(|entry| entry.item.is_pair() && entry.key != found.entry.key);
    let others: Vec<_> = others.filter(|entry| is_provider_key(cx, &entry.key)).collect();
    let mut pairs = vec![
        Pair::new(&CHOICE, quoted(TABLE[1])),
        Pair::new(&[TABLE[0], TABLE[1], "name"], quoted(TABLE[1])),
        document.pair_at(found.entry, &[TABLE[0], TABLE[1], "base_url"]),
    ];
    pairs.extend(others.iter().map(|entry| document.pair_at(entry, &[TABLE[0], TABLE[1], &entry.key])));
    let edits = document.replace_entries(&[&[found.entry], &others[..]].concat(), pairs)?;
    Some(Fix::new(
        format!("Move it to a new provider, {}, and choose that", code(TABLE[1])),
        cx.file(),
        edits,
    ))
}
