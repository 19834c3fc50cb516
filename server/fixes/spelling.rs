//! Fixes for a statement that is not TOML.

use super::{Fix, keys};
use crate::analysis::Context;
use crate::syntax::{Document, Edit, Span, SyntaxError, quoted};

fn parses(value: &str) -> bool {
    toml_edit::Document::parse(format!("a = {value}")).is_ok()
}

pub fn mend_backslashes(cx: &Context, error: &SyntaxError) -> Option<Fix> {
    let document = cx.document();
    let mut strings = document.basic_strings(error.statement);
    strings.retain(|&span| document.slice(span).contains('\\') && !parses(document.slice(span)));
    let mended: Vec<_> =
        strings.into_iter().map(|span| mend_string(document, span)).collect::<Option<_>>()?;
    let is_literal = !mended.first()?.text.starts_with('"');
    let title = if is_literal { "Make it a literal string" } else { "Escape the backslashes" };
    Some(Fix::new(title, cx.file(), mended).safe())
}

fn mend_string(document: &Document, span: Span) -> Option<Edit> {
    let raw = document.slice(span).trim_end();
    let quotes = if raw.starts_with("\"\"\"") { "\"\"\"" } else { "\"" };
    let inner = raw.strip_prefix(quotes)?.strip_suffix(quotes)?;
    // Where the author wrote escapes on purpose, a literal string would change the text.
    let body = inner.strip_prefix(r"\\").unwrap_or(inner);
    let escapes_on_purpose = [r"\\", "\\\"", "\\\n", "\\\r"].iter().any(|escape| body.contains(escape));
    let literal = ["'", "'''"]
        .iter()
        .filter(|mark| mark.len() >= quotes.len())
        .map(|mark| format!("{mark}{inner}{mark}"));
    let escaped = || format!("{quotes}{}{quotes}", double_stray_backslashes(inner));
    let text = literal.filter(|_| !escapes_on_purpose).chain([escaped()]).find(|text| parses(text))?;
    Some(Edit::replace(Span::new(span.start, span.start + raw.len()), text))
}

fn double_stray_backslashes(text: &str) -> String {
    let mut result = String::new();
    let mut rest = text;
    while let Some((before, after)) = rest.split_once('\\') {
        let is_hex = |digits: usize| {
            after.get(1..=digits).is_some_and(|hex| hex.bytes().all(|byte| byte.is_ascii_hexdigit()))
        };
        let is_escape = match after.chars().next() {
            Some('\\' | '"' | 'n' | 't' | 'r' | '\n' | '\r') => true,
            Some('u') => is_hex(4),
            Some('U') => is_hex(8),
            _ => false,
        };
        result.extend([before, "\\", if is_escape { &after[..1] } else { "\\" }]);
        rest = &after[usize::from(is_escape)..];
    }
    result + rest
}

pub fn mend_value(cx: &Context, error: &SyntaxError) -> Option<Fix> {
    let span = error.value?;
    let raw = cx.document().slice(span).trim_end();
    let span = Span::new(span.start, span.start + raw.len());
    let (title, text) = match raw.chars().next()? {
        _ if raw.contains('\n') || parses(raw) => return None,
        _ if let Some(value) = raw.strip_suffix([',', ';']).filter(|value| parses(value)) => {
            ("Remove the mark at the end", value.to_owned())
        }
        '[' | '{' => return None,
        quote @ ('"' | '\'') if let Some(inner) = raw[1..].strip_suffix(quote) => {
            let is_list = inner.contains(&format!("{quote},"));
            ("Escape the inner quotes", (!is_list && !inner.contains('\\')).then(|| quoted(inner))?)
        }
        quote @ ('"' | '\'') => ("Close the string", format!("{raw}{quote}")),
        '“' | '‘' | '„' => {
            ("Use straight quotes", quoted(raw.trim_matches(['“', '”', '‘', '’', '„', '"'])))
        }
        _ if ["true", "false"].contains(&&*raw.to_lowercase()) => {
            ("Write it in lower case", raw.to_lowercase())
        }
        _ => ("Add quotes", quoted(raw)),
    };
    let safety = keys::safety_of(&[&error.key.as_ref()?.0]);
    parses(&text).then(|| Fix::new(title, cx.file(), [Edit::replace(span, text)]).claim(safety))
}

pub fn drop_duplicate(cx: &Context, error: &SyntaxError) -> Option<Fix> {
    let is_duplicate =
        error.message == "duplicate key" && error.key.as_ref().is_some_and(|(_, span)| *span == error.span);
    is_duplicate.then(|| {
        Fix::new("Remove this duplicate", cx.file(), [cx.document().remove_statement(error.statement)])
            .manual()
    })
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

pub fn triple_quotes(cx: &Context, string: Span) -> Fix {
    let edits = [string.start, string.end].map(|at| Edit::insert(at, "\"\""));
    Fix::new("Use three quotes", cx.file(), edits).safe()
}
