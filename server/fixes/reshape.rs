//! Fixes that keep what a value says, and change its type or shape.

use super::commands::split_words;
use super::{Fix, Safety, keys};
use crate::analysis::Context;
use crate::codex::agent::fits_nickname;
use crate::codex::keys::Shape;
use crate::syntax::{Edit, Entry, Form, Item, Value, dotted, quoted, string_list};
use crate::text::{code, is_prose_key};

/// Safe where the text stays, and only its quotes or brackets change.
pub fn retype(cx: &Context, path: &[&str], entry: &Entry, item: &Item) -> Option<Fix> {
    use Safety::{Safe, Unsafe};
    let key = cx.keys().get(cx.scope(), path)?;
    let raw = cx.document().slice(item.span);
    let takes_string = key.takes(Shape::Text) || key.takes(Shape::Word) || item.span != entry.item.span;
    let (title, text, safety) = match &item.value {
        Value::String(text) if key.takes(Shape::Boolean) => {
            let flag = as_switch(item)?.to_string();
            let safety = if text.eq_ignore_ascii_case(&flag) { Safe } else { Unsafe };
            ("Make it a boolean", flag, safety)
        }
        Value::String(text) if key.takes(Shape::Integer) => {
            ("Make it a number", text.trim().parse::<i64>().ok()?.to_string(), Safe)
        }
        Value::String(line) if matches!(&*entry.key, "args" | "notify") => {
            ("Make it a list of its words", string_list(&split_words(line)?), Unsafe)
        }
        Value::String(text) if key.takes(Shape::List) && text.contains(',') => {
            ("Make it a list", string_list(&Vec::from_iter(text.split(',').map(str::trim))), Unsafe)
        }
        Value::String(_) if key.takes(Shape::List) => ("Make it a list", format!("[{raw}]"), Safe),
        Value::Integer(0 | 1) if key.takes(Shape::Boolean) => {
            ("Make it a boolean", as_switch(item)?.to_string(), Unsafe)
        }
        Value::Float(number) if key.takes(Shape::Integer) && number.fract() == 0.0 => {
            ("Make it an integer", format!("{number}"), Safe)
        }
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) | Value::Datetime(_) if takes_string => {
            // `model = false` asks for no model, not for one of that name.
            let is_text = path.len() > 1 || item.as_bool().is_none();
            ("Add quotes", is_text.then(|| quoted(raw))?, Safe)
        }
        Value::Array(items)
            if takes_string
                && !cx.document().has_comment_in(item.span)
                && (items.len() == 1 || is_prose_key(&entry.key)) =>
        {
            let lines: Vec<&str> = items.iter().map(Item::as_str).collect::<Option<_>>()?;
            ("Make it one string", quoted(&lines.join("\n")), Safe)
        }
        _ => return None,
    };
    Some(Fix::new(title, cx.file(), [Edit::replace(item.span, text)]).claim(safety))
}

/// On or off, however it is written.
pub fn as_switch(item: &Item) -> Option<bool> {
    match &item.value {
        Value::Boolean(flag) => Some(*flag),
        Value::Integer(number @ (0 | 1)) => Some(*number == 1),
        _ => match &*item.as_str()?.to_lowercase() {
            "true" | "yes" | "on" | "enabled" => Some(true),
            "false" | "no" | "off" | "disabled" => Some(false),
            _ => None,
        },
    }
}

/// `[[agents]]` with a `name` becomes `[agents.NAME]`, and so for servers and providers.
pub fn name_each_table(cx: &Context, entry: &Entry) -> Option<Fix> {
    let mut edits = Vec::new();
    for item in entry.item.as_array()? {
        let table = item.as_table().filter(|table| table.form == Form::Header)?;
        // The header of a subtable would have to name it too.
        let name = table.get("name").filter(|_| table.entries.iter().all(|inner| inner.item.is_pair()))?;
        edits.push(Edit::replace(item.span, format!("[{}]", dotted(&[&entry.key, name.item.as_str()?]))));
        if entry.key != "model_providers" {
            edits.push(cx.document().remove_statement(cx.document().statement_of(name)));
        }
    }
    let title = format!("Make each one a table of its own, {}", code(&format!("[{}.NAME]", entry.key)));
    let fix = Fix::new(title, cx.file(), edits);
    Some(if entry.key == "agents" { fix.safe() } else { fix })
}

/// Keeps the nicknames that Codex takes.
pub fn nicknames(cx: &Context, entry: &Entry) -> Fix {
    let mut seen = rustc_hash::FxHashSet::default();
    let names = entry.item.as_array().unwrap_or_default().iter().filter_map(Item::as_str).map(str::trim);
    let kept: Vec<&str> = names
        .filter(|name| !name.is_empty() && name.chars().all(fits_nickname) && seen.insert(*name))
        .collect();
    if kept.is_empty() || cx.document().has_comment_in(entry.item.span) {
        return keys::remove(cx, entry);
    }
    Fix::new(
        "Keep only the nicknames that Codex takes",
        cx.file(),
        [Edit::replace(entry.item.span, string_list(&kept))],
    )
}
