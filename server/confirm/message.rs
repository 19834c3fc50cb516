//! Codex's messages: the entry that one is about, and its words as they may be stored and shown.

use super::answer::{OWN_VALUE, Remark};
use super::copies::Copies;
use crate::codex::confirmation::Outcome;
use crate::secrets::{values_in, without_values};
use crate::syntax::{Document, Entry, Item, Span};

/// What `likeness` gives an entry whose key the message names.
pub const KEY_SCORE: usize = 3;

/// A message's innermost cause on one line, without its excerpts, which are of the copies.
pub fn one_line(message: &str) -> String {
    let cause = message.rsplit("\nCaused by:").next().unwrap_or_default().trim_start_matches("Error: ");
    let mut lines =
        Vec::from_iter(cause.lines().map(str::trim).take_while(|line| *line != "Stack backtrace:"));
    // The messages of Starlark and of regular expressions quote their source, and then say what is wrong.
    if let Some(error) = lines.iter().skip(1).find_map(|line| line.strip_prefix("error: ")) {
        lines = vec![lines[0], error];
    }
    let is_excerpt =
        |line: &&str| line.trim_start_matches(|it: char| it.is_ascii_digit() || it == ' ').starts_with('|');
    let lines =
        lines.into_iter().filter(|line| !is_excerpt(line)).flat_map(|line| line.split(" at line ").next());
    Vec::from_iter(lines.flat_map(str::split_whitespace)).join(" ").trim_end_matches('.').to_owned()
}

/// The line that a message gives for the file that it calls by this path.
pub fn line_in(message: &str, path: &str) -> Option<usize> {
    let number = |text: &str| text.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok();
    let after_path = message.split(path).skip(1).find_map(|rest| number(rest.strip_prefix(':')?));
    after_path.or_else(|| number(message.split_once(" at line ")?.1))
}

/// How strongly a message points at an entry: by naming its key, the keys above it, and its value.
pub fn likeness(words: &str, path: &[&str], item: &Item) -> usize {
    let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mentions = |text: &str| {
        let mut places = words.match_indices(text).map(|(at, _)| (&words[..at], &words[at + text.len()..]));
        !text.is_empty()
            && places.any(|(before, after)| !before.ends_with(is_in_name) && !after.starts_with(is_in_name))
    };
    let Some((key, above)) = path.split_last() else { return 0 };
    let as_text =
        |item: &Item| item.as_str().map(str::to_owned).or(item.as_integer().map(|it| it.to_string()));
    let has_value = item.one_or_many().iter().filter_map(as_text).any(|value| mentions(&value));
    KEY_SCORE * usize::from(mentions(key))
        + above.iter().filter(|step| mentions(step)).count()
        + 2 * usize::from(has_value)
}

/// The entry at or below a path that a message points at most, by `likeness` and its line, with that score.
pub fn entry_named<'a>(
    document: &'a Document,
    under: &[&str],
    words: &str,
    line: Option<usize>,
) -> Option<(usize, &'a Entry)> {
    let mut best = None;
    document.root.walk(&mut |path, entry| {
        let is_on_line = line.is_some_and(|line| document.position(entry.key_span.start).0 == line);
        let score = likeness(words, path, &entry.item) + 4 * usize::from(is_on_line);
        // In a tie the later entry wins, since it was more likely just added.
        if path.starts_with(under) && score > 0 && best.is_none_or(|(most, _)| score >= most) {
            best = Some((score, entry));
        }
    });
    best
}

/// The span of the entry's value, or of its key if it is a table.
pub fn span_of(entry: &Entry) -> Span {
    if entry.item.as_table().is_none() && entry.item.is_pair() { entry.item.span } else { entry.key_span }
}

impl Copies<'_> {
    /// A message on one line, with each file by its name alone.
    pub fn words(&self, message: &str) -> String {
        let mut words = one_line(message);
        for (index, path) in self.named_in(message) {
            let name = self.inquiry.files[index].path.file_name().unwrap_or_default().to_string_lossy();
            let mut parts = words.split(&path);
            let first = parts.next().unwrap_or_default().to_owned();
            words = parts.fold(first, |done, rest| {
                let past_position = rest.trim_start_matches(|it: char| it.is_ascii_digit() || it == ':');
                let joint = if rest[..rest.len() - past_position.len()].ends_with(':') { ":" } else { "" };
                [&done, &*name, joint, past_position].concat()
            });
        }
        words.replace(&*self.copy_path("".as_ref()).to_string_lossy(), "")
    }

    /// A message about a place in a file, with no value of the user's in it.
    pub fn remark(&self, file: usize, span: Option<Span>, message: &str, outcome: Outcome) -> Remark {
        let (input, mut words) = (&self.inquiry.files[file], self.words(message));
        let entry =
            input.file.as_ref().zip(span).and_then(|(file, span)| file.document.root.entry_at(span.start));
        let own = entry.and_then(|(_, entry)| entry.item.as_str()).filter(|own| !own.is_empty());
        for quoted in own.into_iter().flat_map(|own| [own.to_owned(), own.to_lowercase()]) {
            for mark in ['`', '"', '\''] {
                words = words.replace(&format!("{mark}{quoted}{mark}"), &format!("{mark}{OWN_VALUE}{mark}"));
            }
        }
        let configs = self.inquiry.files[..self.inquiry.layers.len()].iter().chain([input]);
        let mut values =
            Vec::from_iter(configs.filter_map(|it| it.file.as_ref()).flat_map(|it| values_in(&it.document)));
        // In a file that we don't parse, whatever stands between quotes is a value.
        values.extend(
            input.text.split(['"', '\'']).skip(1).step_by(2).filter(|_| input.file.is_none()).chain(own),
        );
        Remark {
            file,
            span: span.map(|span| [span.start, span.end]),
            words: without_values(&words, &values),
            outcome,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_keeps_its_cause_and_loses_its_excerpt() {
        for (message, line) in [
            (
                "Error: failed to load\n\nCaused by:\n    must not be empty\n    in `a.b`\n",
                "must not be empty in `a.b`",
            ),
            (
                "TOML parse error at line 1, column 8\n  |\n1 | a = [\n  |     ^\nunclosed",
                "TOML parse error unclosed",
            ),
            (
                "Rules not applied.\nTraceback:\n  rule(x = \"y\")\nerror: invalid decision\n --> a:2",
                "Rules not applied. invalid decision",
            ),
        ] {
            assert_eq!(one_line(message), line);
        }
    }
}
