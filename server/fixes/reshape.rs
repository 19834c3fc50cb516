//! Fixes that keep what a value says, and change its type or shape.

use super::{Fix, Safety, keys};
use crate::codex::agent::{INSTRUCTIONS, NICKNAMES, fits_nickname};
use crate::codex::keys::{Scope, Shape};
use crate::context::Context;
use crate::syntax::{Edit, Entry, Form, Item, Value, dotted, quoted};

pub fn fix(cx: &Context, path: &[&str], entry: &Entry, item: &Item) -> Option<Fix> {
    match (path, cx.scope()) {
        (["instructions" | INSTRUCTIONS], Scope::Agent) if item.as_table().is_some() => {
            instructions_from_table(cx, entry)
        }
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
        Value::Array(items) if takes_string && !raw.contains('#') => {
            let lines: Vec<&str> = items.iter().map(Item::as_str).collect::<Option<_>>()?;
            ("Make it one string", quoted(&lines.join("\n")))
        }
        _ => return None,
    };
    Some(Fix::new(title, keys::safety_of(path), cx.file(), [Edit::replace(item.span, text)]))
}

fn as_boolean(text: &str) -> Option<bool> {
    match &*text.to_lowercase() {
        "true" | "yes" | "on" | "enabled" => Some(true),
        "false" | "no" | "off" | "disabled" => Some(false),
        _ => None,
    }
}

/// `[instructions]` with one string in it.
fn instructions_from_table(cx: &Context, entry: &Entry) -> Option<Fix> {
    let [text] = &entry.item.as_table()?.entries[..] else { return None };
    let document = cx.document();
    let is_free = entry.key == INSTRUCTIONS || cx.root().get(INSTRUCTIONS).is_none();
    let value = document.slice(text.item.as_str().filter(|_| is_free).map(|_| text.item.span)?);
    Some(Fix::new(
        format!("Make it `{INSTRUCTIONS}`"),
        Safety::Safe,
        cx.file(),
        document.replace_entry(entry, &[INSTRUCTIONS], value)?,
    ))
}

/// `[[agents]]` with a `name` becomes `[agents.NAME]`.
fn agents_from_array(cx: &Context, item: &Item) -> Option<Fix> {
    let mut edits = Vec::new();
    for agent in item.as_array()? {
        let name = agent.as_table().filter(|table| table.form == Form::Header)?.get("name")?;
        edits.push(Edit::replace(agent.span, format!("[{}]", dotted(&["agents", name.item.as_str()?]))));
        edits.extend(cx.document().remove(name));
    }
    Some(Fix::new("Make each one an `[agents.NAME]` table", Safety::Safe, cx.file(), edits))
}

/// Keeps the nicknames that Codex takes.
pub fn nicknames(cx: &Context, entry: &Entry) -> Fix {
    let mut seen = rustc_hash::FxHashSet::default();
    let names = entry.item.as_array().unwrap_or_default().iter().filter_map(Item::as_str).map(str::trim);
    let kept: Vec<String> = names
        .filter(|name| !name.is_empty() && name.chars().all(fits_nickname) && seen.insert(*name))
        .map(quoted)
        .collect();
    let has_comments = cx.document().slice(entry.item.span).contains('#');
    if kept.is_empty() || has_comments {
        return keys::remove(cx, &[NICKNAMES], entry);
    }
    let edit = Edit::replace(entry.item.span, format!("[{}]", kept.join(", ")));
    Fix::new("Keep only the nicknames that Codex takes", Safety::Unsafe, cx.file(), [edit])
}
