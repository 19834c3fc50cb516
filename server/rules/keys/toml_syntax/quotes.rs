//! Fixes for a value whose quotes are missing, open or out of place.

use crate::analysis::Context;
use crate::fixes::{BulkEdit, Fix};
use crate::syntax::{Document, Edit, Span, SyntaxError, is_value, quoted};
use crate::text::is_prose_key;

const CURLY_QUOTES: [char; 5] = ['“', '”', '‘', '’', '„'];

/// Each `#` may start a comment, and so gives one more reading.
const MOST_READINGS: usize = 4;

struct Reading {
    title: &'static str,
    value: String,
    /// Whether the fix only adds quotes or backslashes, and takes the text as it stands.
    is_literal: bool,
}

/// A fix for each way to read the line. `may_go_on` says that the lines below may be part of the same string.
pub fn fixes(cx: &Context, error: &SyntaxError, may_go_on: bool) -> Vec<Fix> {
    let (document, Some(value), Some((key, _))) = (cx.document(), error.value, &error.key) else {
        return Vec::new();
    };
    let after_equals = &document.text[value.start..document.lines_of(value).end];
    let line = after_equals.trim();
    let start = value.start + after_equals.len() - after_equals.trim_start().len();
    let is_prose = is_prose_key(key);
    let comments = line.match_indices('#').map(|(at, _)| &line[..at]);
    let mut texts = Vec::from_iter(comments.filter(|text| text.ends_with([' ', '\t'])).map(str::trim_end));
    // After a single bare word, a `#` is taken to start a comment.
    if is_prose || texts.first().is_none_or(|text| text.contains([' ', '"', '\''])) {
        texts.push(line);
    } else {
        texts.truncate(1);
    }
    if line.contains('\n') || texts.len() > MOST_READINGS || is_value(document.slice(value).trim_end()) {
        return Vec::new();
    }
    let read = |text: &str| {
        let may_go_on = may_go_on && (is_prose || text.contains(' '));
        Some((text.len(), reading(text, is_prose, may_go_on).filter(|reading| is_value(&reading.value))?))
    };
    // Readings that get no fix count too, since one of them may be the right one.
    let is_sole = texts.len() == 1;
    let fix = |(length, Reading { title, value, is_literal })| {
        let extent = match (is_sole, length == line.len()) {
            (true, _) => "",
            (false, true) => ", for the whole line",
            (false, false) => ", and leave the rest a comment",
        };
        Fix::new(
            [title, extent].concat(),
            cx.file(),
            [Edit::replace(Span::new(start, start + length), value)],
        )
        .classed((is_sole && is_literal).then_some(BulkEdit::Quoting))
    };
    texts.into_iter().filter_map(read).map(fix).collect()
}

fn reading(text: &str, is_prose: bool, may_go_on: bool) -> Option<Reading> {
    let (title, value, is_literal) = match text.chars().next()? {
        _ if let Some(value) = text.strip_suffix([',', ';']).filter(|value| is_value(value)) => {
            ("Remove the mark at the end", value.to_owned(), false)
        }
        '[' | '{' | '=' => return None,
        // Two quotes in a row may be a broken `"""`.
        quote @ ('"' | '\'') if text[1..].starts_with(quote) => return None,
        quote @ ('"' | '\'')
            if let Some(inner) = text[1..].strip_suffix(quote).filter(|it| !it.ends_with('\\')) =>
        {
            let is_several = inner.contains(&format!("{quote},")) || inner.contains('=');
            let is_paired = quote == '\'' || inner.matches(quote).count() % 2 == 0;
            let value = (!inner.contains('\\')).then(|| quoted(inner))?;
            ("Escape the inner quotes", value, is_prose && is_paired && !is_several)
        }
        quote @ ('"' | '\'') => {
            let may_be_closed = text.ends_with(['"', '\'', '”', '’', ',', ';']);
            ("Close the string", format!("{text}{quote}"), !may_be_closed && !may_go_on)
        }
        quote if CURLY_QUOTES.contains(&quote) => {
            let inner =
                text[quote.len_utf8()..].strip_suffix(|last| CURLY_QUOTES.contains(&last) || last == '"')?;
            (
                "Use straight quotes",
                quoted(inner),
                !inner.contains(['\\', '"']) && !inner.contains(CURLY_QUOTES),
            )
        }
        _ if ["true", "false"].contains(&&*text.to_lowercase()) => {
            ("Write it in lower case", text.to_lowercase(), false)
        }
        // Other languages' words for no value.
        _ if ["null", "None", "nil"].contains(&text) => return None,
        first => {
            // A backslash may be an escape, and a quote the end of a string that lost its start.
            let is_plain = !text.contains(['\\', '"', '=']) && !text.ends_with(['\'', ',', ';']);
            ("Add quotes", quoted(text), is_plain && first != '#' && !may_go_on)
        }
    };
    Some(Reading { title, value, is_literal })
}

/// The span of a string that runs over several lines with one `"` at each end. The first of `errors` is on its first
/// line.
pub fn run_on_string(document: &Document, errors: &[SyntaxError]) -> Option<Span> {
    let last_line = |error: &SyntaxError| document.lines_of(Span::at(error.statement.end));
    let is_unpaired = |error: &&SyntaxError| {
        let line = document.slice(last_line(error));
        (line.matches('"').count() - line.matches("\\\"").count()) % 2 == 1 && !line.contains("\"\"\"")
    };
    let (first, later) = errors.split_first()?;
    let start = Some(first).filter(is_unpaired)?.value?.start;
    document.text[start..].strip_prefix('"')?;
    let line = last_line(later.iter().find(is_unpaired)?);
    let text = document.slice(line);
    let is_end = |at: &usize| matches!(text[at + 1..].trim_start().chars().next(), None | Some('#'));
    let end = text.match_indices('"').map(|(at, _)| at).find(is_end)?;
    (!text[..end].trim_end().ends_with('=')).then(|| Span::new(start, line.start + end + 1))
}

/// Makes the string a `"""` one. That is safe unless one of its lines could be TOML, which an unclosed quote has drawn
/// in, or a later quote could be the closing one.
pub fn triple_quotes(cx: &Context, string: Span) -> Fix {
    let edits = [string.start, string.end].map(|at| Edit::insert(at, "\"\""));
    let mut lines = cx.document().slice(string).lines().skip(1);
    let rest_of_line = &cx.document().text[string.end..cx.document().lines_of(string).end];
    let is_text = lines.all(|line| !line.contains('=') && !line.trim_start().starts_with(['[', '#']))
        && !rest_of_line.contains('"');
    Fix::new("Use three quotes", cx.file(), edits).classed(is_text.then_some(BulkEdit::Quoting))
}
