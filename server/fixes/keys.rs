//! Fixes that rename, move, reword or remove a key.

use super::{Fix, Safety};
use crate::context::Context;
use crate::syntax::{Entry, Item, dotted};
use crate::words::{SECRET, code, mentions};

/// Parts of the names of keys that decide a model, a price or a permission.
const WEIGHTY: [&str; 19] = [
    "model",
    "effort",
    "tier",
    "sandbox",
    "approval",
    "permission",
    "tool",
    "mcp",
    "trust",
    "network",
    "search",
    "writable",
    "provider",
    "profile",
    "hook",
    "notify",
    "shell",
    "features",
    "enabled",
];

/// A longer value may be somebody's instructions.
const LONGEST_TO_DELETE: usize = 32;

pub fn safety_of(path: &[&str]) -> Safety {
    if path.iter().any(|key| mentions(&WEIGHTY, key)) { Safety::Unsafe } else { Safety::Safe }
}

pub fn rename(cx: &Context, path: &[&str], entry: &Entry, name: &str) -> Fix {
    let safety = safety_of(path).max(safety_of(&[name]));
    Fix::new(format!("Rename to {}", code(name)), safety, cx.file(), cx.document().rename(path, entry, name))
}

/// Deletes a short value. A longer one, or what may be the only copy of a secret, becomes a comment.
pub fn remove(cx: &Context, path: &[&str], entry: &Entry) -> Fix {
    let is_short = entry.item.is_pair() && cx.document().slice(entry.item.span).len() <= LONGEST_TO_DELETE;
    let may_be_secret =
        mentions(&SECRET, &entry.key) && entry.item.as_number().is_none() && entry.item.as_bool().is_none();
    if !is_short || may_be_secret {
        return set_aside(cx, entry);
    }
    Fix::new(format!("Remove {}", code(&entry.key)), safety_of(path), cx.file(), cx.document().remove(entry))
}

/// Turns an entry into comments. Inside braces it can only be deleted, which a person must choose.
pub fn set_aside(cx: &Context, entry: &Entry) -> Fix {
    let (verb, safety) =
        if entry.in_braces { ("Remove", Safety::Manual) } else { ("Comment out", Safety::Unsafe) };
    Fix::new(format!("{verb} {}", code(&entry.key)), safety, cx.file(), cx.document().comment_out(entry))
}

pub fn relocate(cx: &Context, entry: &Entry, to: &[&str]) -> Option<Fix> {
    let title = match to.split_last()? {
        (key, []) => format!("Move {} to the top level", code(key)),
        (key, table) => format!("Move {} under {}", code(key), code(&format!("[{}]", dotted(table)))),
    };
    Some(Fix::new(title, safety_of(to), cx.file(), cx.document().relocate(entry, to)?))
}

pub fn reword(cx: &Context, path: &[&str], item: &Item, word: &str) -> Fix {
    Fix::new(
        format!("Change to {}", code(word)),
        safety_of(path),
        cx.file(),
        [cx.document().set_string(item, word)],
    )
}
