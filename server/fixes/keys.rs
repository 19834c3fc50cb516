//! Fixes that rename, move, reword or remove a key.

use super::{Fix, Safety};
use crate::context::Context;
use crate::syntax::{Entry, Item, dotted};
use crate::words::code;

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
    let is_weighty = |key: &&str| WEIGHTY.iter().any(|part| key.to_lowercase().contains(part));
    if path.iter().any(is_weighty) { Safety::Unsafe } else { Safety::Safe }
}

pub fn rename(cx: &Context, path: &[&str], entry: &Entry, name: &str) -> Fix {
    let safety = safety_of(path).max(safety_of(&[name]));
    Fix::new(format!("Rename to {}", code(name)), safety, cx.file(), cx.document().rename(path, entry, name))
}

/// Deletes a short value, and turns anything longer into comments.
pub fn remove(cx: &Context, path: &[&str], entry: &Entry) -> Fix {
    let document = cx.document();
    let is_short = entry.item.is_pair() && document.slice(entry.item.span).len() <= LONGEST_TO_DELETE;
    let (verb, edits) = if is_short || entry.in_braces {
        ("Remove", document.remove(entry))
    } else {
        ("Comment out", document.comment_out(entry))
    };
    let safety = match (is_short, entry.in_braces) {
        (true, _) => safety_of(path),
        (false, true) => Safety::Manual,
        (false, false) => Safety::Unsafe,
    };
    Fix::new(format!("{verb} {}", code(&entry.key)), safety, cx.file(), edits)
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
