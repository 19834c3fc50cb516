//! Completion of keys, tables and values, in half-typed files too.

mod blocks;
mod keys;
mod siblings;
mod values;

use crate::analysis::{Context, Subject};
use crate::syntax::{Slot, Span};
use crate::text::is_abbreviation;
use blocks::blocks;
use keys::{keys, settings_keys};
use values::{fit_to_list, fit_to_quotes, values};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum CompletionKind {
    Key,
    Table,
    Value,
    File,
    Folder,
    Snippet,
}

#[derive(Debug)]
pub struct Completion {
    /// The bare key or value.
    pub label: String,
    pub kind: CompletionKind,
    pub detail: Option<String>,
    /// Markdown.
    pub about: Option<String>,
    /// What replaces the word at the cursor.
    pub text: String,
    /// `text` with tab stops, for editors that take snippets.
    pub snippet: Option<String>,
}

impl Completion {
    fn new(label: impl Into<String>, kind: CompletionKind) -> Completion {
        let label = label.into();
        Completion { text: label.clone(), label, kind, detail: None, about: None, snippet: None }
    }
}

/// The span of the word to replace, and the completions, best first.
pub fn complete(cx: &Context, offset: usize) -> Option<(Span, Vec<Completion>)> {
    let cursor = cx.document().cursor(offset)?;
    let path: Vec<&str> = cursor.path.iter().map(String::as_str).collect();
    let found = match (cursor.slot, cx.subject) {
        (_, Subject::Hooks(_) | Subject::Stray(_)) => return None,
        (Slot::Value { quoted: in_quotes, closed }, _) => {
            let values = values(cx, &path, cx.document().slice(cursor.word));
            values
                .into_iter()
                .filter_map(|value| fit_to_list(value, cx, &path, &cursor))
                .filter_map(|value| fit_to_quotes(value, in_quotes, closed, cx, cursor.word))
                .collect()
        }
        (_, Subject::Settings(_)) => {
            settings_keys(cx, &path, &cursor).into_iter().chain(blocks(cx, &cursor)).collect()
        }
        (_, Subject::Agent(..)) => blocks(cx, &cursor).into_iter().chain(keys(cx, &path, &cursor)).collect(),
        _ => keys(cx, &path, &cursor).into_iter().chain(blocks(cx, &cursor)).collect(),
    };
    Some((cursor.word, found))
}

/// Whether `word` is a finished value and not a prefix: it equals a completion, or abbreviates none.
pub fn replaces_value(word: &str, found: &[Completion]) -> bool {
    found.iter().all(|one| one.kind == CompletionKind::Value)
        && !word.is_empty()
        && (found.iter().any(|one| one.label == word)
            || !found.iter().any(|one| is_abbreviation(word, &one.label)))
}

#[cfg(test)]
mod tests;
