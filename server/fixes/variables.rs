//! Fixes that use the keys through which Codex does read environment variables.

use rustc_hash::FxHashSet;

use super::{BulkEdit, Fix};
use crate::analysis::Context;
use crate::analysis::section::Section;
use crate::analysis::services::Service;
use crate::codex::variables::ALWAYS_FORWARDED;
use crate::syntax::{Document, Edit, Entry, quoted, string_list};
use crate::text::code;

/// Adds the names that a server's `env_vars` lacks. `None` where another layer has that list.
pub fn forward<'a>(
    cx: &Context,
    server: &Section,
    names: impl Iterator<Item = &'a str>,
) -> Option<Vec<Edit>> {
    let list = server.merged.get("env_vars").and_then(|list| list.item.as_array());
    let listed = list
        .into_iter()
        .flatten()
        .filter_map(|item| item.as_str().or_else(|| item.as_table()?.string(&["name"])));
    let mut known: FxHashSet<&str> = ALWAYS_FORWARDED.into_iter().collect();
    known.extend(listed);
    let names: Vec<&str> = names.filter(|name| known.insert(name)).collect();
    let edit = match (list, server.get("args").or(server.get("command"))) {
        _ if names.is_empty() => return Some(Vec::new()),
        (Some(_), _) => cx.document().append_strings(&server.get("env_vars")?.item, &names)?,
        (None, Some(pair)) => cx.document().insert_after(pair, "env_vars", &string_list(&names)),
        (None, None) => cx.document().insert(&server.path_to("env_vars"), &string_list(&names))?,
    };
    Some(vec![edit])
}

/// Removes entries of the map under a key, and the map if that leaves it empty. Their comments stay.
pub fn remove_from_map<'a>(
    cx: &Context,
    section: &Section,
    key: &str,
    entries: impl ExactSizeIterator<Item = &'a Entry>,
) -> Vec<Edit> {
    let Some(map) = section.own.get(key).filter(|_| entries.len() > 0) else { return Vec::new() };
    let is_emptied = map.item.as_table().is_some_and(|table| table.entries.len() == entries.len());
    let document = cx.document();
    let keep_comments = |removal: Edit| {
        let removed = Document::parse(document.slice(removal.span));
        let comments =
            removed.comments().into_iter().flat_map(|span| [removed.slice(span), document.newline()]);
        Edit::replace(removal.span, comments.collect::<String>())
    };
    let removals = document.remove_all(&if is_emptied { vec![map] } else { entries.collect() });
    removals.into_iter().map(keep_comments).collect()
}

/// Replaces an `Authorization` header in the map under `key` by the setting that reads a token from a variable.
pub fn read_token(cx: &Context, service: &Service, key: &str, header: &Entry, variable: &str) -> Option<Fix> {
    let setting = service.token_variable_key();
    let is_free = service.section.own.get(setting).is_none();
    let added = add_setting(cx, service, setting, &quoted(variable)).filter(|_| is_free)?;
    let edits = remove_from_map(cx, &service.section, key, [header].into_iter()).into_iter().chain([added]);
    Some(
        Fix::new(format!("Read it with {}", code(setting)), cx.file(), edits)
            .classed(BulkEdit::RemovalOrMove),
    )
}

/// Adds a key to a server or provider: below its URL, where it has one.
pub fn add_setting(cx: &Context, service: &Service, key: &str, value: &str) -> Option<Edit> {
    match service.section.get(service.url_key()) {
        Some(url) => Some(cx.document().insert_after(url, key, value)),
        None => cx.document().insert(&service.section.path_to(key), value),
    }
}
