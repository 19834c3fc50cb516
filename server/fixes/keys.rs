//! Fixes that rename, move, reword or remove a key.

use super::{Fix, Safety};
use crate::analysis::Context;
use crate::analysis::section::header;
use crate::codex::agent::{INSTRUCTIONS, NICKNAMES};
use crate::syntax::{Entry, Item};
use crate::text::{code, folded};

/// Keys of other tools that only change how something looks there. No other key is removed as safe.
const COSMETIC: [&str; 4] = ["color", "colour", "icon", "emoji"];

/// The words that switch off a sandbox or an approval, or trust a project.
const UNGUARDED: [&str; 4] = ["danger-full-access", ":danger-full-access", "never", "trusted"];

/// Whether a setting decides no model, price, permission, endpoint or program, so that a slip in it can be fixed safely.
pub fn is_low_risk(path: &[&str]) -> bool {
    matches!(
        path,
        ["name" | "description" | INSTRUCTIONS | NICKNAMES | "personality" | "compact_prompt"]
            | ["model_verbosity"
                | "model_reasoning_summary"
                | "hide_agent_reasoning"
                | "show_raw_agent_reasoning"]
            | ["file_opener" | "project_doc_max_bytes" | "project_doc_fallback_filenames"]
            | ["agents", _, "description" | NICKNAMES]
            | [
                "tui",
                "animations"
                    | "theme"
                    | "notifications"
                    | "show_tooltips"
                    | "status_line"
                    | "alternate_screen"
            ]
    )
}

/// A guess that brings one of `UNGUARDED` into force is for a person to make.
pub fn safety_of_guess(value: Option<&str>) -> Safety {
    if value.is_some_and(|value| UNGUARDED.contains(&value)) { Safety::Manual } else { Safety::Unsafe }
}

pub fn rename(cx: &Context, path: &[&str], entry: &Entry, name: &str) -> Fix {
    Fix::new(format!("Rename to {}", code(name)), cx.file(), cx.document().rename(path, entry, name))
        .claim(safety_of_guess(entry.item.as_str()))
}

/// Deletes a switch, a number or a plain word, with its comment. Anything else may be the only copy of that
/// text, and is commented out.
pub fn remove(cx: &Context, entry: &Entry) -> Fix {
    let is_cosmetic = COSMETIC.contains(&&*folded(&entry.key)) && entry.item.as_str().is_some();
    let is_word = |text: &str| text.len() <= 12 && text.chars().all(char::is_lowercase);
    let is_scalar = entry.item.as_array().is_none() && entry.item.as_table().is_none();
    let is_plain = is_cosmetic || entry.item.as_str().map_or(is_scalar, is_word);
    let fix = match is_plain && !cx.document().may_share_comment(entry) {
        true => Fix::new(format!("Remove {}", code(&entry.key)), cx.file(), cx.document().remove(entry)),
        false => comment_out(cx, entry),
    };
    if is_cosmetic { fix.safe() } else { fix }
}

/// Inside braces an entry can only be deleted, so there any but a short value is for its author to give up.
pub fn comment_out(cx: &Context, entry: &Entry) -> Fix {
    const LONGEST_SHORT_VALUE: usize = 32;
    let is_short = entry.item.is_pair() && cx.document().slice(entry.item.span).len() <= LONGEST_SHORT_VALUE;
    let verb = if entry.in_braces { "Remove" } else { "Comment out" };
    let fix = Fix::new(format!("{verb} {}", code(&entry.key)), cx.file(), cx.document().comment_out(entry));
    if entry.in_braces && !is_short { fix.manual() } else { fix }
}

pub fn relocate(cx: &Context, entry: &Entry, to: &[&str]) -> Option<Fix> {
    let title = match to.split_last()? {
        (key, []) => format!("Move {} to the top level", code(key)),
        (key, table) => format!("Move {} under {}", code(key), header(table)),
    };
    Some(
        Fix::new(title, cx.file(), cx.document().relocate(entry, to)?)
            .claim(safety_of_guess(entry.item.as_str())),
    )
}

/// Puts in one of the words that a key takes. Safe where only the case or the marks of a low-risk one change.
pub fn reword(cx: &Context, path: &[&str], item: &Item, word: &str) -> Fix {
    let safety = match item.as_str().is_some_and(|written| folded(written) == folded(word)) {
        true if is_low_risk(path) => Safety::Safe,
        true => Safety::Unsafe,
        false => safety_of_guess(Some(word)),
    };
    change_to(cx, item, word).claim(safety)
}

pub fn change_to(cx: &Context, item: &Item, text: &str) -> Fix {
    Fix::new(format!("Change to {}", code(text)), cx.file(), [cx.document().set_string(item, text)])
}
