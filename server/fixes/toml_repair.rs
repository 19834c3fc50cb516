//! Fixes for a statement that is not TOML.

use super::{Fix, Safety};
use crate::analysis::Context;
use crate::syntax::{Document, Edit, Span, SyntaxError, is_value, quoted};
use crate::text::is_prose_key;

const CURLY_QUOTES: [char; 5] = ['“', '”', '‘', '’', '„'];

/// Safe where the value's text is all there, and its end is plain.
pub fn repair_value(cx: &Context, error: &SyntaxError) -> Vec<Fix> {
    let (document, Some(value), Some((key, _))) = (cx.document(), error.value, &error.key) else {
        return Vec::new();
    };
    let raw = document.slice(value).trim_end();
    if raw.contains('\n') || is_value(raw) {
        return Vec::new();
    }
    let span = Span::new(value.start, value.start + raw.len());
    let is_prose = is_prose_key(key);
    let readings = match requoted(raw, is_prose) {
        Some((title, text, safety)) => vec![(title, Edit::replace(span, text), safety)],
        None if raw.starts_with(['[', '{', '"', '\'', '=']) || raw.starts_with(CURLY_QUOTES) => Vec::new(),
        None => add_quotes(document, span, is_prose),
    };
    // The line below may be more of the same text.
    let next = document.errors.partition_point(|other| other.statement.start <= error.statement.start);
    let may_continue = document.errors.get(next).is_some_and(|next| next.value.is_none());
    let fix = |(title, edit, safety): (&str, Edit, Safety)| {
        Fix::new(title, cx.file(), [edit]).claim(if may_continue { Safety::Manual } else { safety })
    };
    readings.into_iter().filter(|(_, edit, _)| is_value(&edit.text)).map(fix).collect()
}

/// For a value that has quotes of a kind, or is right but for a detail.
fn requoted(raw: &str, is_prose: bool) -> Option<(&'static str, String, Safety)> {
    let safe_if = |is_certain| if is_certain { Safety::Safe } else { Safety::Unsafe };
    Some(match raw.chars().next()? {
        _ if let Some(value) = raw.strip_suffix([',', ';']).filter(|value| is_value(value)) => {
            ("Remove the mark at the end", value.to_owned(), Safety::Safe)
        }
        quote @ ('"' | '\'') if let Some(inner) = raw[1..].strip_suffix(quote) => {
            let is_several = [",", " ="].iter().any(|mark| inner.contains(&format!("{quote}{mark}")))
                || inner.ends_with("= ")
                || inner.contains(&format!("= {quote}"));
            let text = (!is_several && !inner.contains('\\')).then(|| quoted(inner))?;
            let is_paired = quote == '\'' || inner.matches(quote).count() % 2 == 0;
            ("Escape the inner quotes", text, safe_if(is_prose && is_paired))
        }
        quote @ ('"' | '\'')
            if let Some(open) = raw.strip_suffix(['"', '\'', '”', '’']).filter(|open| open.len() > 1) =>
        {
            ("Close it with the quote that opens it", format!("{open}{quote}"), Safety::Unsafe)
        }
        quote @ ('"' | '\'') => {
            ("Close the string", format!("{raw}{quote}"), safe_if(!raw.contains('#') && !raw.ends_with(',')))
        }
        quote if CURLY_QUOTES.contains(&quote) => {
            let inner =
                raw[quote.len_utf8()..].strip_suffix(|last| CURLY_QUOTES.contains(&last) || last == '"')?;
            ("Use straight quotes", quoted(inner), safe_if(!inner.contains('\\')))
        }
        _ if ["true", "false"].contains(&&*raw.to_lowercase()) => {
            ("Write it in lower case", raw.to_lowercase(), Safety::Safe)
        }
        _ => return None,
    })
}

/// A `#` in the line may be part of the text, or start a comment.
fn add_quotes(document: &Document, value: Span, is_prose: bool) -> Vec<(&'static str, Edit, Safety)> {
    let after_equals = &document.text[value.start..document.lines_of(value).end];
    let line = after_equals.trim();
    let start = value.start + after_equals.len() - after_equals.trim_start().len();
    let quote = |text: &str| Edit::replace(Span::new(start, start + text.len()), quoted(text));
    let comment =
        line.match_indices('#').map(|(at, _)| at).find(|&at| line[..at].ends_with(char::is_whitespace));
    let bare = line[..comment.unwrap_or(line.len())].trim_end();
    let whole = |safety| ("Add quotes", quote(line), safety);
    // A backslash may have been an escape.
    let is_plain = !bare.contains('\\') && !bare.contains(" = ") && (is_prose || !bare.ends_with([',', ';']));
    let safety = if is_plain { Safety::Safe } else { Safety::Unsafe };
    match comment.map(|at| &line[at + 1..]) {
        // Other languages' words for no value.
        _ if ["", "null", "None", "nil"].contains(&bare) => Vec::new(),
        _ if bare.starts_with('#') => {
            let is_color = line.len() > 3 && line[1..].bytes().all(|byte| byte.is_ascii_hexdigit());
            Vec::from_iter(is_color.then(|| whole(Safety::Unsafe)))
        }
        None => vec![whole(safety)],
        Some(rest) if is_prose && rest.starts_with(|first: char| first.is_ascii_digit()) => {
            vec![whole(safety)]
        }
        Some(_) if !is_prose && !bare.contains(' ') => vec![("Add quotes", quote(bare), safety)],
        Some(_) => {
            let mut both = vec![
                ("Add quotes, and leave the rest a comment", quote(bare), Safety::Unsafe),
                ("Add quotes around the whole line", quote(line), Safety::Unsafe),
            ];
            both.rotate_left(usize::from(is_prose));
            both
        }
    }
}

pub fn drop_duplicate(cx: &Context, error: &SyntaxError) -> Option<Fix> {
    let is_duplicate =
        error.message == "duplicate key" && error.key.as_ref().is_some_and(|(_, span)| *span == error.span);
    let edit = || cx.document().remove_statement(error.statement);
    is_duplicate.then(|| Fix::new("Remove this duplicate", cx.file(), [edit()]).manual())
}

/// A string in single `"` that runs over several lines, from its opening quote to its closing one.
pub fn run_on_string(document: &Document, error: &SyntaxError) -> Option<Span> {
    let start = error.value?.start;
    let rest = document.text[start..].strip_prefix('"')?;
    let (length, _) = rest.match_indices('"').find(|&(at, _)| !rest[..at].ends_with('\\'))?;
    let (body, end) = (&rest[..length], start + length + 2);
    let ends_line = document.text[end..document.lines_of(Span::at(end)).end].trim().is_empty();
    (body.contains('\n') && ends_line && !body.trim_end().ends_with('=')).then_some(Span::new(start, end))
}

/// Safe unless one of the lines looks like a setting, which a lost quote would have drawn in.
pub fn triple_quotes(cx: &Context, string: Span) -> Fix {
    let edits = [string.start, string.end].map(|at| Edit::insert(at, "\"\""));
    let is_pair = |line: &str| line.split_once('=').is_some_and(|(key, _)| !key.trim().contains(' '));
    let fix = Fix::new("Use three quotes", cx.file(), edits);
    if cx.document().slice(string).lines().skip(1).any(is_pair) { fix.manual() } else { fix.safe() }
}
