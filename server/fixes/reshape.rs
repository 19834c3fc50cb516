//! Fixes that keep what a value says, and change its type or shape.

use super::{Fix, keys};
use crate::analysis::Context;
use crate::codex::agent::{INSTRUCTIONS, NICKNAMES, fits_nickname};
use crate::codex::keys::{Scope, Shape};
use crate::syntax::{Edit, Entry, Form, Item, Value, dotted, quoted};
use crate::text::{code, list};

pub fn fix(cx: &Context, path: &[&str], entry: &Entry, item: &Item) -> Option<Fix> {
    match (path, cx.scope()) {
        ([_], Scope::Agent) if item.as_table().is_some() => flatten(cx, entry),
        (["mcp_servers", _, "command"], _) if item.as_array().is_some() => split_command(cx, path, entry),
        (["agents"], Scope::Config) => agents_from_array(cx, item),
        _ => retype(cx, path, entry, item),
    }
}

fn retype(cx: &Context, path: &[&str], entry: &Entry, item: &Item) -> Option<Fix> {
    let key = cx.keys().get(cx.scope(), path)?;
    let raw = cx.document().slice(item.span);
    let takes_string = key.takes(Shape::Text) || key.takes(Shape::Word) || item.span != entry.item.span;
    let (title, text) = match &item.value {
        Value::String(text) if key.takes(Shape::Boolean) => {
            ("Make it a boolean", as_boolean(text)?.to_string())
        }
        Value::String(text) if key.takes(Shape::Integer) || key.takes(Shape::Float) => {
            ("Make it a number", text.trim().parse::<i64>().ok()?.to_string())
        }
        Value::String(line) if matches!(&*entry.key, "args" | "notify") => {
            let words = (!line.contains(['"', '\'', '\\'])).then(|| line.split_whitespace())?;
            ("Make it a list of its words", list_of(words))
        }
        Value::String(names) if entry.key == NICKNAMES => {
            ("Make it a list", list_of(names.split(',').map(str::trim)))
        }
        Value::String(_) if key.takes(Shape::List) => ("Make it a list", format!("[{raw}]")),
        Value::Integer(number @ (0 | 1)) if key.takes(Shape::Boolean) => {
            ("Make it a boolean", (*number == 1).to_string())
        }
        Value::Float(number) if key.takes(Shape::Integer) && number.fract() == 0.0 => {
            ("Make it an integer", format!("{number}"))
        }
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) | Value::Datetime(_) if takes_string => {
            ("Add quotes", quoted(raw))
        }
        Value::Array(items)
            if takes_string && !raw.contains('#') && (items.len() == 1 || is_prose(&entry.key)) =>
        {
            let lines: Vec<&str> = items.iter().map(Item::as_str).collect::<Option<_>>()?;
            ("Make it one string", quoted(&lines.join("\n")))
        }
        _ => return None,
    };
    Some(Fix::new(title, cx.file(), [Edit::replace(item.span, text)]).claim(keys::safety_of(path)))
}

fn as_boolean(text: &str) -> Option<bool> {
    match &*text.to_lowercase() {
        "true" | "yes" | "on" | "enabled" => Some(true),
        "false" | "no" | "off" | "disabled" => Some(false),
        _ => None,
    }
}

fn is_prose(key: &str) -> bool {
    key == "description" || key.ends_with("instructions") || key.ends_with("prompt")
}

fn list_of<'a>(words: impl Iterator<Item = &'a str>) -> String {
    format!("[{}]", words.map(quoted).collect::<Vec<_>>().join(", "))
}

/// `command = ["npx", "-y"]`, as other tools write it.
fn split_command(cx: &Context, path: &[&str], entry: &Entry) -> Option<Fix> {
    let document = cx.document();
    let words: Vec<&str> = entry.item.as_array()?.iter().map(Item::as_str).collect::<Option<_>>()?;
    let (program, arguments) =
        words.split_first().filter(|_| !document.slice(entry.item.span).contains('#'))?;
    let added = document.insert(&[path[0], path[1], "args"], &list_of(arguments.iter().copied()));
    let edits = [Edit::replace(entry.item.span, quoted(program)), added?];
    Some(Fix::new("Split it into `command` and `args`", cx.file(), edits))
}

/// An agent's keys written as a table: `[instructions]` with a `text`, `[model]` with a `name`, `[reasoning]`
/// with an `effort`.
pub fn flatten(cx: &Context, table: &Entry) -> Option<Fix> {
    let (document, entries) = (cx.document(), &table.item.as_table()?.entries);
    let own = if matches!(&*table.key, "instructions" | "prompt") { INSTRUCTIONS } else { &table.key };
    let (mut edits, mut keys) = (Vec::new(), Vec::new());
    for entry in entries {
        let is_the_value = is_prose(own) && entries.len() == 1 || matches!(&*entry.key, "name" | "id");
        let names = match is_the_value {
            true => vec![own.to_owned()],
            false => vec![format!("model_{}", entry.key), format!("model_{own}_{}", entry.key)],
        };
        let key = names.into_iter().find(|name| cx.keys().get(Scope::Agent, &[name]).is_some())?;
        entry.item.as_str().filter(|_| key == table.key.as_str() || cx.root().get(&key).is_none())?;
        let replacement = document.replace_entry(table, &[&key], document.slice(entry.item.span))?;
        // Each removes the table, which is needed once.
        edits.extend(replacement.into_iter().filter(|edit| !edits.contains(edit)).collect::<Vec<_>>());
        keys.push(key);
    }
    let safety = keys.iter().map(|key| keys::safety_of(&[key])).max()?;
    Some(
        Fix::new(format!("Make it {}", list(keys.iter().map(|key| code(key)), "and")), cx.file(), edits)
            .claim(safety),
    )
}

/// `[[agents]]` with a `name` becomes `[agents.NAME]`.
fn agents_from_array(cx: &Context, item: &Item) -> Option<Fix> {
    let mut edits = Vec::new();
    for agent in item.as_array()? {
        let name = agent.as_table().filter(|table| table.form == Form::Header)?.get("name")?;
        edits.push(Edit::replace(agent.span, format!("[{}]", dotted(&["agents", name.item.as_str()?]))));
        edits.extend(cx.document().remove(name));
    }
    Some(Fix::new("Make each one an `[agents.NAME]` table", cx.file(), edits).safe())
}

/// Keeps the nicknames that Codex takes.
pub fn nicknames(cx: &Context, entry: &Entry) -> Fix {
    let mut seen = rustc_hash::FxHashSet::default();
    let names = entry.item.as_array().unwrap_or_default().iter().filter_map(Item::as_str).map(str::trim);
    let kept: Vec<&str> = names
        .filter(|name| !name.is_empty() && name.chars().all(fits_nickname) && seen.insert(*name))
        .collect();
    let has_comments = cx.document().slice(entry.item.span).contains('#');
    if kept.is_empty() || has_comments {
        return keys::remove(cx, &[NICKNAMES], entry);
    }
    let edit = Edit::replace(entry.item.span, list_of(kept.into_iter()));
    Fix::new("Keep only the nicknames that Codex takes", cx.file(), [edit])
}
