//! Small pieces of English, and users' text made fit to show.

mod spelling;
mod token;

use std::borrow::Cow;

pub use spelling::{nearest, only_near};
use token::SHORTEST_TOKEN;
pub use token::{has_token_prefix, runs, tokens, without_tokens};

/// Longer names are cut: a message must stay readable whatever a file holds.
const LONGEST_NAME: usize = 120;

/// GitHub's and Azure's runners obey these anywhere in a line.
pub const RUNNER_MARKS: [&str; 2] = ["##[", "##vso["];

/// `1 file`, `2 files`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// An estimate, to two digits: `about 46`, `about 11,000`.
pub fn about(number: usize) -> String {
    let unit = 10_usize.pow(number.max(10).ilog10() - 1);
    let mut digits = ((number + unit / 2) / unit * unit).to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    format!("about {digits}")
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

pub fn is_unprintable(letter: char) -> bool {
    letter.is_control() || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// A user's name or value on one line, cut if it is very long, and with tokens and URLs' passwords and queries masked.
pub fn plain(text: &str) -> String {
    // Nearly every name is too short for a token and has nothing to escape, and a large `check` shows thousands.
    if text.len() < SHORTEST_TOKEN
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
    {
        return text.to_owned();
    }
    // A secret that straddles the cut must be whole to be seen as one.
    let shown = without_tokens(&text[..text.floor_char_boundary(8 * LONGEST_NAME)]);
    let end = shown.floor_char_boundary(LONGEST_NAME);
    let is_cut = end < shown.len() || text.len() > 8 * LONGEST_NAME;
    format!("{}{}", printable(&shown[..end]), if is_cut { "…" } else { "" })
}

/// `plain` in backticks. The result is one code span in Markdown, whatever it holds.
pub fn code(text: &str) -> String {
    let shown = if text.is_empty() { "\"\"".to_owned() } else { plain(text) };
    ["`", &if shown.contains('`') { shown.replace('`', "'") } else { shown }, "`"].concat()
}

/// Whether a key of this name holds sentences, written for a person or a model to read.
pub fn is_prose_key(key: &str) -> bool {
    let key = folded(key);
    ["description", "instructions", "instruction", "prompt"].iter().any(|ending| key.ends_with(ending))
}

/// A name in lower case, without `-`, `_` and spaces.
pub fn folded(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', ' '], "")
}

/// Whether a name has these letters in this order, in any case.
pub fn is_abbreviation(typed: &str, name: &str) -> bool {
    let mut letters = name.chars().flat_map(char::to_lowercase);
    typed.chars().flat_map(char::to_lowercase).all(|wanted| letters.any(|letter| letter == wanted))
}

/// A message with a capital and a full stop.
pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).chain(['.']).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_code_span() {
        assert_eq!(code("a`](x)\n\u{1b}[2J"), r"`a'](x)\n\u{1b}[2J`");
    }

    #[test]
    fn a_name_shows_whole_and_a_secret_does_not() {
        for name in
            ["Vue3ComponentArchitect", "K8sClusterAdministrator", "oauth2integrationspecialist", "npm:a@1.2"]
        {
            assert_eq!(plain(name), name);
        }
        for (text, shown) in [
            ("key Zq7xWv2LmN4pRt8YbC1dEf6G", "key …"),
            ("sk-proj-abcdefghijklmnopqrst", "…"),
            ("0123456789abcdef01234567", "…"),
            ("https://bob:pw@git.example/x.md?token=t", "https://…@git.example/x.md?…"),
            (".codex/https:/bob:pw@git.example/x.md", ".codex/https:/…@git.example/x.md"),
            ("bob:pw@git.example", "…@git.example"),
        ] {
            assert_eq!(plain(text), shown);
        }
    }

    #[test]
    fn an_estimate_has_two_digits() {
        let expected = ["about 7", "about 460", "about 1,000", "about 11,000", "about 1,200,000"];
        assert_eq!([7, 456, 996, 11_454, 1_234_567].map(about), expected);
    }
}
