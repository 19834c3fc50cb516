//! Small pieces of English, and users' text made fit to show.

use std::borrow::Cow;
use std::ops::Range;

/// Longer names are cut: a message must stay readable whatever a file holds.
const LONGEST_NAME: usize = 120;

pub const SHORTEST_TOKEN: usize = 20;

/// GitHub's and Azure's runners obey these anywhere in a line.
pub const RUNNER_MARKS: [&str; 2] = ["##[", "##vso["];

/// Parts of the names of keys that hold secrets under any name and in any type.
pub const SECRET: [&str; 10] =
    ["env", "header", "token", "secret", "passw", "key", "param", "auth", "credential", "bearer"];

/// Whether a text has any of these lower-case parts, in any case.
pub fn mentions(parts: &[&str], text: &str) -> bool {
    let text = text.to_lowercase();
    parts.iter().any(|part| text.contains(part))
}

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// `a, b or c`.
pub fn list<T: AsRef<str>>(items: impl IntoIterator<Item = T>, last_joint: &str) -> String {
    let items: Vec<T> = items.into_iter().collect();
    let items: Vec<&str> = items.iter().map(AsRef::as_ref).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {last_joint} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// Text with its control and direction characters spelt out, so that it can't steer a terminal or start a
/// line, and with a backslash in what a CI runner would take for a command.
pub fn printable(text: &str) -> Cow<'_, str> {
    let starts_command = text.trim_start().starts_with("::");
    if !starts_command && !text.contains(|letter| letter == '#' || is_unprintable(letter)) {
        return text.into();
    }
    let spelt = |letter: char| {
        if is_unprintable(letter) { letter.escape_default().collect() } else { letter.to_string() }
    };
    let text: String = starts_command.then_some('\\').into_iter().chain(text.chars()).map(spelt).collect();
    RUNNER_MARKS.iter().fold(text, |text, mark| text.replace(mark, &mark.replace('[', "\\["))).into()
}

/// Unbroken runs that mix letters and digits, as keys and tokens do and names don't.
pub fn likely_tokens(text: &str, shortest: usize) -> impl Iterator<Item = Range<usize>> {
    let runs = text.as_bytes().split(|byte| !byte.is_ascii_alphanumeric());
    let placed = runs.scan(0, |next, run| Some((std::mem::replace(next, *next + run.len() + 1), run)));
    placed
        .filter(move |(_, run)| run.len() >= shortest)
        .filter(|(_, run)| run.iter().any(u8::is_ascii_digit) && run.iter().any(u8::is_ascii_alphabetic))
        .map(|(start, run)| start..start + run.len())
}

pub fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A user's name or value on one line, cut if it is very long, and less any token pasted into it.
pub fn plain(text: &str) -> String {
    let end = text.floor_char_boundary(LONGEST_NAME);
    let mut shown = text[..end].to_owned();
    for token in Vec::from_iter(likely_tokens(&shown, SHORTEST_TOKEN)).into_iter().rev() {
        shown.replace_range(token, "…");
    }
    format!("{}{}", printable(&shown), if end < text.len() { "…" } else { "" })
}

/// The same in backticks. It is one code span in Markdown, whatever it holds.
pub fn code(text: &str) -> String {
    match text {
        "" => "`\"\"`".to_owned(),
        _ => format!("`{}`", plain(text).replace('`', "'")),
    }
}

/// A name without its case and the marks between its words.
pub fn folded(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', ' '], "")
}

/// Whether a name has these letters in this order, in any case.
pub fn is_abbreviation(typed: &str, name: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    typed.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted))
}

/// The candidate that a mistyped word most likely meant, if any is near.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_NAME {
        return None;
    }
    let wanted = folded(word);
    let most = (wanted.len() / 4).clamp(1, 3);
    let close_in_length =
        candidates.into_iter().filter(|candidate| candidate.len().abs_diff(word.len()) <= 6);
    let distances =
        close_in_length.map(|candidate| (strsim::osa_distance(&wanted, &folded(candidate)), candidate));
    distances
        .filter(|&(distance, _)| distance <= most)
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_code_span() {
        assert_eq!(code("a`](x)\n\u{1b}[2J"), r"`a'](x)\n\u{1b}[2J`");
    }

    #[test]
    fn only_a_near_word_is_suggested() {
        let words = ["read-only", "workspace-write", "high"];
        let found = ["ReadOnly", "hgih", "write", "no"].map(|word| nearest(word, words));
        assert_eq!(found, [Some("read-only"), Some("high"), None, None]);
    }
}
