//! Keys grouped in a table that Codex doesn't have: `[sandbox]` with a `mode`, `[model]` with a `name`,
//! `[instructions]` with a `text`, `[mcp.servers.NAME]`.

use super::equivalent;
use crate::analysis::Context;
use crate::analysis::intended_key;
use crate::analysis::key_faults::Located;
use crate::codex::agent::INSTRUCTIONS;
use crate::codex::keys::Scope;
use crate::fixes::{Fix, Safety, keys};
use crate::syntax::{Edit, Entry, Pair, dotted};
use crate::text::{code, is_prose_key, list};

/// Tables whose name gives their keys no other meaning. In any other, `model` may be something else's model.
const GROUPINGS: [&str; 14] = [
    "prompts",
    "sandbox",
    "approval",
    "approvals",
    "model",
    "llm",
    "reasoning",
    "transport",
    "codex",
    "general",
    "settings",
    "config",
    "options",
    "runtime",
];

/// Keys that hold the value that their table is named for.
const VALUE_KEYS: [&str; 6] = ["name", "id", "text", "content", "value", "system"];

pub(super) fn fix(cx: &Context, found: &Located) -> Option<Fix> {
    let entries = &found.item.as_table()?.entries;
    if let [name] = found.path[..]
        && let Some(map) = map_of(cx, name, entries)
    {
        let edits = cx.document().rename_path(&found.path, &[map])?;
        return Some(Fix::new(format!("Rename to {}", code(map)), cx.file(), edits));
    }
    let document = cx.document();
    let (mut pairs, mut moved, mut rest) = (Vec::<Pair>::new(), Vec::new(), Vec::new());
    let (mut edits, mut names) = (Vec::new(), Vec::new());
    for entry in entries {
        match destination(cx, found, entry).filter(|pair| pairs.iter().all(|other| other.path != pair.path)) {
            Some(pair) if entry.item.is_pair() => {
                names.push(pair.path[found.table_path().len()..].to_vec());
                pairs.push(pair);
                moved.push(entry);
            }
            Some(table) => {
                edits.extend(document.rename_path(&[&found.path[..], &[&entry.key]].concat(), &table.path)?);
                names.push(table.path);
            }
            None => rest.push(entry),
        }
    }
    let is_whole = moved.len() == entries.len();
    if names.is_empty() || !is_whole && found.entry.item.is_pair() {
        return None;
    }
    let safety = safety(cx, &pairs, &moved, &rest);
    if !pairs.is_empty() {
        edits.extend(
            document
                .replace_entries(if is_whole { std::slice::from_ref(&found.entry) } else { &moved }, pairs)?,
        );
    }
    edits.extend(rest.iter().flat_map(|entry| document.comment_out(entry)));
    edits.extend(found.entry.header().filter(|_| !is_whole).map(|header| match rest.is_empty() {
        true => document.remove_statement(header),
        false => Edit::insert(header.start, "# "),
    }));
    let mut title = format!("Make it {}", list(names.iter().map(|path| code(&dotted(path))), "and"));
    if !rest.is_empty() {
        title += ", and comment out the rest";
    }
    Some(Fix::new(title, cx.file(), edits).claim(safety))
}

/// `[mcp.NAME]` or `[model_provider.NAME]`: the map that such tables belong in.
fn map_of<'a>(cx: &Context<'a>, name: &str, entries: &[Entry]) -> Option<&'a str> {
    let all_have = |keys: &[&str]| {
        let has_one = |entry: &Entry| {
            entry.item.as_table().is_some_and(|table| keys.iter().any(|key| table.get(key).is_some()))
        };
        !entries.is_empty() && entries.iter().all(has_one)
    };
    let name = name.to_lowercase();
    let map = match &*name {
        _ if (name.contains("mcp") || name.contains("server"))
            && all_have(&["command", "url", "httpUrl", "serverUrl"]) =>
        {
            "mcp_servers"
        }
        _ if name.contains("provider") && all_have(&["base_url", "baseURL"]) => "model_providers",
        _ => return None,
    };
    entries.iter().all(|entry| cx.root().find(&[map, &entry.key]).is_none()).then_some(map)
}

/// Where one of the table's entries belongs, as a pair with its value.
fn destination<'a>(cx: &Context<'a>, found: &Located<'a>, entry: &'a Entry) -> Option<Pair<'a>> {
    let (parent, table, key) = (found.table_path(), found.entry.key.as_str(), entry.key.as_str());
    let own = match table {
        "instructions" => INSTRUCTIONS,
        _ => intended_key::other_names(table)
            .find(|name| cx.keys().get(cx.scope(), &[parent, &[name]].concat()).is_some())
            .unwrap_or(table),
    };
    if (table, key) == ("transport", "type") {
        return Some(cx.document().pair_at(entry, &[parent, &[key]].concat()));
    }
    let is_grouping = GROUPINGS.contains(&table);
    let is_only = found.item.as_table()?.entries.len() == 1;
    let is_value = VALUE_KEYS.contains(&key)
        || is_only && (is_prose_key(own) || matches!(key, "mode" | "policy" | "level"));
    let names = [
        is_value.then(|| own.to_owned()),
        Some(format!("{table}_{key}")),
        Some(format!("model_{table}_{key}")),
        is_grouping.then(|| format!("model_{key}")),
        is_grouping.then(|| key.to_owned()),
    ];
    let other_names = intended_key::other_names(key).filter(|_| is_grouping).map(str::to_owned);
    let is_free = |path: &[&str]| path == found.path || cx.root().find(path).is_none();
    let sibling = |name: String| {
        let known = cx.keys().children(cx.scope(), parent).into_iter().find(|known| known.name() == name)?;
        let takes_it = intended_key::fits_but_for_spelling(known, &entry.item);
        // Subtables can join a map that has others.
        Some([parent, &[known.name()]].concat())
            .filter(|path| takes_it && (is_free(path) || !entry.item.is_pair()))
    };
    let elsewhere =
        || intended_key::home(cx, &[table, key], entry, true).filter(|_| is_grouping && parent.is_empty());
    match names.into_iter().flatten().chain(other_names).find_map(sibling).or_else(elsewhere) {
        Some(path) if entry.item.is_pair() => Some(cx.document().pair_at(entry, &path)),
        Some(path) => Some(Pair::new(&path, "")),
        None => equivalent(cx, entry).filter(|pair| is_grouping && parent.is_empty() && is_free(&pair.path)),
    }
}

/// Safe for an agent's own description or instructions. Only its author can give up the keys that are left over.
fn safety(cx: &Context, pairs: &[Pair], moved: &[&Entry], rest: &[&Entry]) -> Safety {
    let is_low_risk = |pair: &Pair| cx.scope() == Scope::Agent && keys::is_low_risk(&pair.path);
    match rest {
        [] if !pairs.is_empty() && pairs.iter().all(is_low_risk) => Safety::Safe,
        [_, ..] => Safety::Manual,
        _ => moved
            .iter()
            .map(|entry| keys::safety_of_guess(entry.item.as_str()))
            .max()
            .unwrap_or(Safety::Unsafe),
    }
}
