//! Gives a value the type that its key takes.

use super::commands::split_words;
use super::{BulkEdit, Fix};
use crate::analysis::Context;
use crate::codex::keys::Shape;
use crate::syntax::{Edit, Entry, Item, Value, is_value, quoted, string_list};

/// `item` is the entry's value, or one item of it. The fix is safe where only quotes or brackets change.
pub fn fix(cx: &Context, path: &[&str], entry: &Entry, item: &Item) -> Option<Fix> {
    let key = cx.keys().get(cx.scope(), path)?;
    let raw = cx.document().slice(item.span);
    let takes_string = key.takes(Shape::Text) || key.takes(Shape::Word) || item.span != entry.item.span;
    let (title, text, is_same_text) = match &item.value {
        Value::String(text) if key.takes(Shape::Boolean) => {
            let flag = text.to_lowercase().parse::<bool>().ok()?.to_string();
            ("Make it a boolean", flag.clone(), flag == text.as_str())
        }
        Value::String(text) if key.takes(Shape::Integer) => {
            ("Make it a number", text.trim().parse::<i64>().ok()?.to_string(), true)
        }
        Value::String(text) if key.takes(Shape::List) => as_list(&entry.key, text, raw)?,
        Value::Integer(number @ (0 | 1)) if key.takes(Shape::Boolean) => {
            ("Make it a boolean", (*number == 1).to_string(), false)
        }
        Value::Float(number) if key.takes(Shape::Integer) && number.fract() == 0.0 => {
            ("Make it an integer", format!("{number}"), true)
        }
        Value::Integer(_) | Value::Float(_) | Value::Boolean(_) | Value::Datetime(_) if takes_string => {
            // `model = false` asks for no model, not for one of that name.
            let is_text = item.as_bool().is_none() || key.name() == "*" || item.span != entry.item.span;
            ("Add quotes", is_text.then(|| quoted(raw))?, true)
        }
        Value::Array(items) if takes_string && !cx.document().has_comment_in(item.span) => {
            let lines: Vec<&str> = items.iter().map(Item::as_str).collect::<Option<_>>()?;
            let is_text = lines.len() == 1 || crate::text::is_prose_key(&entry.key);
            ("Make it one string", is_text.then(|| quoted(&lines.join("\n")))?, lines.len() == 1)
        }
        _ => return None,
    };
    let fix = Fix::new(title, cx.file(), [Edit::replace(item.span, text)]);
    Some(fix.classed(is_same_text.then_some(BulkEdit::Retyping)))
}

/// A string with a space or a comma may be one item or several.
fn as_list(key: &str, text: &str, raw: &str) -> Option<(&'static str, String, bool)> {
    Some(match text.trim() {
        list if list.starts_with('[') && list.ends_with(']') => {
            ("Remove the quotes around the list", is_value(list).then(|| list.to_owned())?, true)
        }
        "" => return None,
        _ if !text.contains(|letter: char| letter.is_whitespace() || ",;|".contains(letter)) => {
            ("Make it a list", format!("[{raw}]"), true)
        }
        line if matches!(key, "args" | "notify") => {
            ("Make it a list of its words", string_list(&split_words(line)?), false)
        }
        items => ("Make it a list", string_list(&Vec::from_iter(items.split(',').map(str::trim))), false),
    })
}
