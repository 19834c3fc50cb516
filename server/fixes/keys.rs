//! Fixes that rename, move, reword or remove a key.

use super::{BulkEdit, Fix};
use crate::analysis::Context;
use crate::analysis::section::header;
use crate::settings::SettingsFault;
use crate::syntax::{Edit, Entry, Item, Language, Value, quoted};
use crate::text::code;

pub fn rename(cx: &Context, path: &[&str], entry: &Entry, name: &str) -> Fix {
    let edits = match cx.document().language {
        Language::Toml => cx.document().rename(path, entry, name),
        Language::Json => vec![Edit::replace(entry.key_span, Language::Json.key(name))],
    };
    Fix::new(format!("Rename to {}", code(name)), cx.file(), edits)
}

/// Deletes a boolean or a number. Any other value is commented out, as it may be the only copy of its text.
pub fn remove(cx: &Context, entry: &Entry) -> Fix {
    match entry.item.value {
        Value::Boolean(_) | Value::Integer(_) | Value::Float(_) => delete(cx, entry),
        _ => comment_out(cx, entry),
    }
}

/// Deletes an entry. One that has a comment is commented out instead, so that the comment still makes sense.
pub fn delete(cx: &Context, entry: &Entry) -> Fix {
    if cx.document().has_own_comment(entry) {
        return comment_out(cx, entry);
    }
    Fix::new(format!("Remove {}", code(&entry.key)), cx.file(), cx.document().remove(entry))
        .classed(BulkEdit::RemovalOrMove)
}

/// An entry inside braces can't be commented out, so it is deleted.
pub fn comment_out(cx: &Context, entry: &Entry) -> Fix {
    let verb = if entry.in_braces { "Remove" } else { "Comment out" };
    Fix::new(format!("{verb} {}", code(&entry.key)), cx.file(), cx.document().comment_out(entry))
        .classed(BulkEdit::RemovalOrMove)
}

pub fn relocate(cx: &Context, entry: &Entry, to: &[&str]) -> Option<Fix> {
    let title = match to.split_last()? {
        (key, []) => format!("Move {} to the top level", code(key)),
        (key, table) => format!("Move {} under {}", code(key), header(table)),
    };
    Some(Fix::new(title, cx.file(), cx.document().relocate(entry, to)?).classed(BulkEdit::RemovalOrMove))
}

pub fn change_to(cx: &Context, item: &Item, text: &str) -> Fix {
    Fix::new(format!("Change to {}", code(text)), cx.file(), [cx.document().set_string(item, text)])
}

/// Corrects a misspelt key or word of `agents-lsp.toml`.
pub fn respell_setting(cx: &Context, fault: &SettingsFault) -> Option<Fix> {
    let meant = fault.meant?;
    let (verb, text) = if fault.is_key { ("Rename", meant.to_owned()) } else { ("Change", quoted(meant)) };
    let fix = Fix::new(format!("{verb} to `{meant}`"), cx.file(), [Edit::replace(fault.span, text)]);
    Some(fix.classed(BulkEdit::Respelling))
}

/// A path as it was typed, before double quotes took its `\n`, `\t` and `\r` for escapes.
pub fn path_as_typed(path: &str) -> String {
    path.replace('\n', r"\n").replace('\t', r"\t").replace('\r', r"\r")
}
