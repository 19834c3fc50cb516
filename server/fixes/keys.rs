//! Fixes that rename, move, reword or remove a key.

use super::{Fix, Safety};
use crate::analysis::Context;
use crate::syntax::{Entry, Item, dotted};
use crate::text::{SECRET, code, folded, mentions};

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
const LONGEST_SHORT_VALUE: usize = 32;

/// The words that switch off a sandbox or an approval, or trust a project.
const UNGUARDED: [&str; 4] = ["danger-full-access", ":danger-full-access", "never", "trusted"];

pub fn safety_of(path: &[&str]) -> Safety {
    if path.iter().any(|key| mentions(&WEIGHTY, key)) { Safety::Unsafe } else { Safety::Safe }
}

pub fn rename(cx: &Context, path: &[&str], entry: &Entry, name: &str) -> Fix {
    let safety = safety_of(path).max(safety_of(&[name]));
    Fix::new(format!("Rename to {}", code(name)), cx.file(), cx.document().rename(path, entry, name))
        .claim(safety)
}

/// Deletes a number, a switch or one plain word. Anything else may be the only copy, and becomes a comment.
pub fn remove(cx: &Context, path: &[&str], entry: &Entry) -> Fix {
    let is_word = |text: &str| text.chars().all(char::is_alphabetic) && !mentions(&SECRET, &entry.key);
    let is_plain = entry
        .item
        .as_str()
        .map_or(entry.item.as_array().is_none() && entry.item.as_table().is_none(), is_word);
    if !(is_short(cx, entry) && is_plain) {
        return set_aside(cx, path, entry);
    }
    Fix::new(format!("Remove {}", code(&entry.key)), cx.file(), cx.document().remove(entry))
        .claim(safety_of(path))
}

/// Turns an entry into comments. Inside braces it can only be deleted.
pub fn set_aside(cx: &Context, path: &[&str], entry: &Entry) -> Fix {
    let safety = match (is_short(cx, entry), entry.in_braces) {
        (true, false) => safety_of(path),
        (true, true) | (false, false) => Safety::Unsafe,
        (false, true) => Safety::Manual,
    };
    let verb = if entry.in_braces { "Remove" } else { "Comment out" };
    Fix::new(format!("{verb} {}", code(&entry.key)), cx.file(), cx.document().comment_out(entry))
        .claim(safety)
}

fn is_short(cx: &Context, entry: &Entry) -> bool {
    entry.item.is_pair() && cx.document().slice(entry.item.span).len() <= LONGEST_SHORT_VALUE
}

/// A guess that ends in one of `UNGUARDED` is for a person to make.
fn safety_of_guess(path: &[&str], value: Option<&str>) -> Safety {
    if value.is_some_and(|value| UNGUARDED.contains(&value)) { Safety::Manual } else { safety_of(path) }
}

pub fn relocate(cx: &Context, entry: &Entry, to: &[&str]) -> Option<Fix> {
    let title = match to.split_last()? {
        (key, []) => format!("Move {} to the top level", code(key)),
        (key, table) => format!("Move {} under {}", code(key), code(&format!("[{}]", dotted(table)))),
    };
    Some(
        Fix::new(title, cx.file(), cx.document().relocate(entry, to)?)
            .claim(safety_of_guess(to, entry.item.as_str())),
    )
}

pub fn reword(cx: &Context, path: &[&str], item: &Item, word: &str) -> Fix {
    Fix::new(format!("Change to {}", code(word)), cx.file(), [cx.document().set_string(item, word)])
        .claim(safety_of_guess(path, Some(word).filter(|_| item.as_str().map(folded) != Some(folded(word)))))
}
