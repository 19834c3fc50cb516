//! Fixes for a backslash in double quotes that starts no escape.
//!
//! The same string may hold a `\n`, `\t` or `\r`. In prose that is an escape, and in a Windows path it is not.

use crate::analysis::Context;
use crate::fixes::{BulkEdit, Fix};
use crate::syntax::{Edit, Span, SyntaxError, is_value};
use crate::text::is_prose_key;

/// A fix for each way to read the string. It is safe only if there is one reading.
pub fn fixes(cx: &Context, error: &SyntaxError) -> Vec<Fix> {
    let document = cx.document();
    let is_prose = error.key.as_ref().is_some_and(|(key, _)| is_prose_key(key));
    let mut strings = document.basic_strings(error.statement);
    strings.retain(|&span| document.slice(span).contains('\\') && !is_value(document.slice(span)));
    let read = |span: Span| {
        let raw = document.slice(span).trim_end();
        Some((Span::new(span.start, span.start + raw.len()), readings(raw, is_prose)?))
    };
    let Some(strings) = strings.into_iter().map(read).collect::<Option<Vec<_>>>() else { return Vec::new() };
    let count = strings.iter().map(|(_, readings)| readings.len()).max().unwrap_or(0);
    let fix = |nth: usize| {
        let edits = strings
            .iter()
            .map(|(span, readings)| Edit::replace(*span, &readings[nth.min(readings.len() - 1)]));
        let edits: Vec<Edit> = edits.collect();
        let title = match nth {
            0 if !edits[0].text.starts_with('"') => "Make it a literal string",
            0 => "Escape the backslashes",
            _ => r"Escape only the stray backslashes, and keep `\n` and `\t` as escapes",
        };
        Fix::new(title, cx.file(), edits).classed((count == 1).then_some(BulkEdit::Quoting))
    };
    (0..count).map(fix).collect()
}

/// What the string may have meant, as valid TOML: first with every backslash literal, then with `\n` and the like as
/// escapes.
fn readings(raw: &str, is_prose: bool) -> Option<Vec<String>> {
    let quotes = if raw.starts_with("\"\"\"") { "\"\"\"" } else { "\"" };
    let inner = raw.strip_prefix(quotes)?.strip_suffix(quotes)?;
    let written = |body: String| {
        // Where every backslash is doubled, a literal string says the same and reads better.
        let is_verbatim = body == inner.replace('\\', r"\\");
        let marks = ["'", "'''"].into_iter().filter(|mark| is_verbatim && mark.len() >= quotes.len());
        let literal = marks.map(|mark| format!("{mark}{inner}{mark}"));
        literal.chain([format!("{quotes}{body}{quotes}")]).find(|text| is_value(text))
    };
    let is_path = starts_path(inner) && !is_prose;
    // Outside a path, a final `\"` is more likely an escaped quote in a string that is never closed.
    if inner.ends_with('\\') && !is_path {
        return None;
    }
    let mut bodies = vec![escaped(inner, true)];
    bodies.extend((!is_path).then(|| escaped(inner, false)));
    bodies.dedup();
    bodies.into_iter().map(written).collect()
}

/// `C:\`, `\\server`, `.\`, `~\` or `%APPDATA%\`.
fn starts_path(text: &str) -> bool {
    let Some((first, rest)) = text.split_once('\\') else { return false };
    let is_drive = first.len() == 2 && first.starts_with(char::is_alphabetic) && first.ends_with(':');
    is_drive
        || matches!(first, "." | ".." | "~")
        || first.ends_with('%')
        || first.is_empty() && rest.starts_with('\\')
}

/// Doubles each backslash that starts no escape. In a path, only `\\` and `\"` are escapes.
fn escaped(text: &str, is_path: bool) -> String {
    // A network share's path starts with two backslashes.
    let (mut result, mut rest) =
        match text.strip_prefix(r"\\").filter(|rest| is_path && !rest.contains(r"\\")) {
            Some(rest) => (r"\\\\".to_owned(), rest),
            None => (String::new(), text),
        };
    while let Some((before, after)) = rest.split_once('\\') {
        let is_hex = |digits: usize| {
            after.get(1..=digits).is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
        };
        let is_escape = match after.chars().next() {
            Some('\\' | '"' | '\n' | '\r') => true,
            Some('n' | 't' | 'r') => !is_path,
            Some('u') => !is_path && is_hex(4),
            Some('U') => !is_path && is_hex(8),
            _ => false,
        };
        result.extend([before, "\\", if is_escape { &after[..1] } else { "\\" }]);
        rest = &after[usize::from(is_escape)..];
    }
    result + rest
}
