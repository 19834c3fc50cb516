//! Fixes for a value of the wrong type, shape or word.

use rustc_hash::FxHashSet;

use crate::analysis::key_faults::LocatedFault;
use crate::analysis::services::chosen_provider;
use crate::analysis::{Context, required};
use crate::codex::agent::fits_nickname;
use crate::codex::keys::{FaultKind, Scope};
use crate::fixes::{BulkEdit, Fix, keys, retype, translate};
use crate::syntax::{Edit, Entry, Form, Item, dotted, string_list};
use crate::text::{code, only_near};

/// With more allowed words than this, no fix is offered for each: completion shows them.
const MOST_CHOICES: usize = 5;

const PROVIDER: [&str; 1] = ["model_provider"];
const PROVIDERS: &str = "model_providers";

pub fn for_fault(cx: &Context, found: &LocatedFault) -> Vec<Fix> {
    let translated = translate::fix(cx, &found.path, found.entry);
    let is_needed = cx.scope() == Scope::Agent
        && (required::FIELDS.contains(&found.path[0])
            || found.path == ["instructions"] && translated.is_some());
    let mut fixes = translated.map_or_else(|| repairs(cx, found), |fix| vec![fix]);
    let removal = keys::comment_out(cx, found.entry);
    let removal = if fixes.is_empty() { removal } else { removal.manual() };
    fixes.extend((!is_needed).then_some(removal));
    fixes
}

fn repairs(cx: &Context, found: &LocatedFault) -> Vec<Fix> {
    let is_config = cx.scope() == Scope::Config;
    let fix = match (&found.fault.kind, &found.path[..]) {
        (FaultKind::WrongWord { words }, _) => {
            return choose(cx, found.item, words.iter().map(String::as_str));
        }
        (FaultKind::Other { .. }, ["model_provider"]) if is_config => {
            let defined = cx.setup.config.merged.table(&[PROVIDERS]).into_iter().flat_map(|it| &it.entries);
            return choose(cx, found.item, defined.map(|entry| entry.key.as_str()).chain(["openai"]));
        }
        (FaultKind::Other { .. }, [PROVIDERS, _]) if is_config => rename_built_in_provider(cx, found),
        (FaultKind::MissingKey { key }, [PROVIDERS, name]) if key == "name" => {
            let edit = cx.document().put_string(&[PROVIDERS, name, key], name);
            edit.map(|edit| Fix::new("Add `name`", cx.file(), [edit]))
        }
        (FaultKind::WrongType { .. }, ["agents" | "mcp_servers" | PROVIDERS]) if !found.item.is_pair() => {
            name_each_table(cx, found.entry)
        }
        (FaultKind::WrongType { .. }, path) => retype::fix(cx, path, found.entry, found.item),
        _ => None,
    };
    fix.into_iter().collect()
}

/// A fix to the only allowed word with a near spelling, or else one for each allowed word.
fn choose<'a>(cx: &Context, item: &Item, words: impl Iterator<Item = &'a str> + Clone) -> Vec<Fix> {
    match item.as_str().and_then(|written| only_near(written, words.clone())) {
        Some(word) => vec![keys::change_to(cx, item, word).classed(BulkEdit::Respelling)],
        None if words.clone().count() > MOST_CHOICES || !item.is_pair() => Vec::new(),
        None => words.map(|word| keys::change_to(cx, item, word)).collect(),
    }
}

/// `[model_providers.openai]` gets a name of its own, and is chosen wherever the built-in one was.
fn rename_built_in_provider(cx: &Context, found: &LocatedFault) -> Option<Fix> {
    let (old, new) = (found.entry.key.as_str(), format!("{}-custom", found.entry.key));
    if cx.setup.config.merged.find(&[PROVIDERS, &new]).is_some() {
        return None;
    }
    let mut fix = keys::rename(cx, &found.path, found.entry, &new);
    if found.item.as_table()?.get("name").is_none() {
        fix = fix.and(cx.file(), cx.document().put_string(&[PROVIDERS, old, "name"], &new));
    }
    if chosen_provider(cx) == old {
        let file = cx.setup.config.find(&PROVIDER).map_or(cx.file(), |(file, _)| file);
        fix = fix.and(file, file.document.put_string(&PROVIDER, &new));
        fix.title += ", and choose it";
    }
    Some(fix)
}

/// `[[agents]]` with a `name` becomes `[agents.NAME]`, and so for servers and providers.
fn name_each_table(cx: &Context, entry: &Entry) -> Option<Fix> {
    let mut edits = Vec::new();
    for item in entry.item.as_array()? {
        let table = item.as_table().filter(|table| table.form == Form::Header)?;
        // The header of a subtable would have to name it too.
        let name = table.get("name").filter(|_| table.entries.iter().all(|inner| inner.item.is_pair()))?;
        edits.push(Edit::replace(item.span, format!("[{}]", dotted(&[&entry.key, name.item.as_str()?]))));
        if entry.key != PROVIDERS {
            edits.push(cx.document().remove_statement(cx.document().statement_of(name)));
        }
    }
    let title = format!("Make each one a table of its own, {}", code(&format!("[{}.NAME]", entry.key)));
    Some(Fix::new(title, cx.file(), edits).classed(BulkEdit::RemovalOrMove))
}

/// Keeps the nicknames that Codex takes.
pub fn nicknames(cx: &Context, entry: &Entry) -> Fix {
    let mut seen = FxHashSet::default();
    let names = entry.item.as_array().unwrap_or_default().iter().filter_map(Item::as_str).map(str::trim);
    let kept: Vec<&str> = names
        .filter(|name| !name.is_empty() && name.chars().all(fits_nickname) && seen.insert(*name))
        .collect();
    if kept.is_empty() || cx.document().has_comment_in(entry.item.span) {
        return keys::remove(cx, entry);
    }
    let edit = Edit::replace(entry.item.span, string_list(&kept));
    Fix::new("Keep only the nicknames that Codex takes", cx.file(), [edit]).classed(BulkEdit::RemovalOrMove)
}
