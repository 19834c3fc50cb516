//! What may be shown of another program's message, which may quote any value that the program was given.

use rustc_hash::FxHashSet;

use super::kind::{KEYS, is_codex_word};
use crate::syntax::{Document, Item, Value};
use crate::text::{is_prose_key, printable, runs, without_tokens};

const SHORTEST_VALUE: usize = 3;
/// Outside quotes, a shorter word of a value is more likely the message's own English.
const SHORTEST_BARE_WORD: usize = 7;
const LONGEST_MESSAGE: usize = 500;

/// A document's strings and numbers. Prose is left out, or no English would be left of a message.
pub fn values_in(document: &Document) -> Vec<&str> {
    fn add<'a>(document: &'a Document, item: &'a Item, values: &mut Vec<&'a str>) {
        match &item.value {
            Value::String(text) => values.push(text),
            Value::Array(items) => items.iter().for_each(|item| add(document, item, values)),
            Value::Table(_) | Value::Boolean(_) => {}
            _ => values.push(document.slice(item.span)),
        }
    }
    let mut values = Vec::new();
    document.root.walk(&mut |_, entry| {
        if !is_prose_key(&entry.key) {
            add(document, &entry.item, &mut values)
        }
    });
    values
}

/// The message, cut if it is long, with `…` for each of these values or its parts, in any case.
pub fn without_values(message: &str, values: &[&str]) -> String {
    let (lower, mut is_hidden) = (message.to_ascii_lowercase(), vec![false; message.len()]);
    let is_own = |text: &str| text.len() >= SHORTEST_VALUE && !is_codex_word(text) && !KEYS.has_name(text);
    let values = Vec::from_iter(values.iter().map(|value| value.trim().to_ascii_lowercase()));
    for value in values.iter().filter(|value| is_own(value)) {
        for (at, _) in lower.match_indices(value.as_str()) {
            let (before, after) = (&lower[..at], &lower[at + value.len()..]);
            if !before.ends_with(char::is_alphanumeric) && !after.starts_with(char::is_alphanumeric) {
                is_hidden[at..at + value.len()].fill(true);
            }
        }
    }
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let parts = values.iter().filter(|value| !is_codex_word(value)).flat_map(|value| runs(value, is_in_word));
    let parts: FxHashSet<&str> = parts.map(|(_, part)| part).collect();
    for (place, word) in runs(&lower, is_in_word).filter(|(_, word)| parts.contains(word) && is_own(word)) {
        let before = lower[..place.start].replace("\\\"", "");
        let is_quoted = ['`', '"', '\''].iter().any(|&mark| before.matches(mark).count() % 2 == 1);
        if is_quoted || word.len() >= SHORTEST_BARE_WORD {
            is_hidden[place].fill(true);
        }
    }
    let letter = |(at, letter): (usize, char)| match is_hidden[at] {
        false => &message[at..at + letter.len_utf8()],
        true if at == 0 || !is_hidden[at - 1] => "…",
        true => "",
    };
    let shown = without_tokens(&message.char_indices().map(letter).collect::<String>());
    let end = shown.floor_char_boundary(LONGEST_MESSAGE);
    format!("{}{}", printable(&shown[..end]), if end < shown.len() { "…" } else { "" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_goes_whole_or_in_parts_and_the_english_stays() {
        let values = ["Plum-Pie", "echo it is not ripe", "low", "https://a.example/damsons"];
        for (message, shown) in [
            ("unknown key `plum-pie`, expected `low`", "unknown key `…`, expected `low`"),
            (
                r#"invalid type: string "a \"ripe\"", not a list"#,
                r#"invalid type: string "a \"…\"", not a list"#,
            ),
            ("no route to /damsons", "no route to /…"),
        ] {
            assert_eq!(without_values(message, &values), shown);
        }
    }
}
