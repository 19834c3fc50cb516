//! Reads one statement, with the parser that Codex uses. Keys and plain strings need only its decoder.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use arcstr::{ArcStr, Substr};
use toml_parser::lexer::TokenKind as Kind;
use toml_parser::{ParseError, Raw};

use super::assemble::SpannedKey;
use super::statement::{Statement, Token, key_length};
use super::{Entry, Form, Item, Span, Table, Value};

/// The most parts that a dotted key may have, as in `toml_edit`.
const MOST_KEYS: usize = 80;

pub(super) enum Meaning {
    Header { is_array: bool },
    Pair(Item),
}

/// Reads a statement, and puts its keys in `keys`. `None` where the statement is not valid.
pub(super) fn statement(text: &ArcStr, statement: Statement, keys: &mut Vec<SpannedKey>) -> Option<Meaning> {
    let opening = statement.0.iter().take_while(|token| token.kind == Kind::LeftSquareBracket).count();
    let (brackets, rest) = statement.0.split_at(opening);
    let (key_tokens, rest) = rest.split_at(key_length(rest));
    if key_tokens.len() % 2 == 0 || key_tokens.len() > 2 * MOST_KEYS {
        return None;
    }
    keys.clear();
    for token in key_tokens.iter().step_by(2) {
        keys.push((decoded(text, token, |raw, key, error| raw.decode_key(key, error))?, token.span));
    }
    let is_one_mark = |tokens: &[Token]| {
        tokens.len() == opening && tokens[opening - 1].span.end - tokens[0].span.start == opening
    };
    match (opening, rest) {
        (0, [equals, ..]) if equals.kind != Kind::Equals => None,
        (0, [_, string]) if string.kind.encoding().is_some() => {
            let value = plain_prose(text, string)
                .or_else(|| decoded(text, string, |raw, value, error| _ = raw.decode_scalar(value, error)))?;
            Some(Meaning::Pair(Item { value: Value::String(value), span: string.span }))
        }
        (0, [_, _, ..]) => {
            let start = keys.last()?.1.start;
            let parsed = toml_edit::Document::parse(&text[start..statement.span().end]).ok()?;
            Some(Meaning::Pair(to_item(parsed.iter().next()?.1.as_value()?, Span::default(), start)))
        }
        (1 | 2, _)
            if is_one_mark(brackets)
                && is_one_mark(rest)
                && rest.iter().all(|token| token.kind == Kind::RightSquareBracket) =>
        {
            Some(Meaning::Header { is_array: opening == 2 })
        }
        _ => None,
    }
}

fn raw<'a>(text: &'a str, token: &Token) -> Raw<'a> {
    let span = toml_parser::Span::new_unchecked(token.span.start, token.span.end);
    Raw::new_unchecked(&text[token.span.range()], token.kind.encoding(), span)
}

/// A multi-line string with nothing to decode or refuse. Instructions are most of an agent file, and this
/// reads them many bytes at a time.
fn plain_prose(text: &ArcStr, token: &Token) -> Option<Substr> {
    let is_multi_line = matches!(token.kind, Kind::MlBasicString | Kind::MlLiteralString);
    let (quotes, rest) = text[token.span.range()].split_at_checked(3).filter(|_| is_multi_line)?;
    let body = rest.strip_prefix('\n').unwrap_or(rest).strip_suffix(quotes)?;
    let is_plain =
        memchr::memchr2(b'\\', 0x7f, body.as_bytes()).is_none() && !has_stray_control(body.as_bytes());
    is_plain.then(|| text.try_substr_from(body))?
}

/// Whether any byte is below a space, other than a line feed or a tab.
fn has_stray_control(bytes: &[u8]) -> bool {
    const EACH_BYTE: u64 = u64::MAX / 0xff;
    let has_low_byte = |word: u64| word.wrapping_sub(EACH_BYTE * 0x20) & !word & (EACH_BYTE * 0x80) != 0;
    let is_stray = |&byte: &u8| byte < b' ' && byte != b'\n' && byte != b'\t';
    let (words, rest) = bytes.as_chunks::<8>();
    words.iter().any(|word| has_low_byte(u64::from_ne_bytes(*word)) && word.iter().any(is_stray))
        || rest.iter().any(is_stray)
}

/// A string with no escapes points into the file's text.
fn decoded<'a>(
    text: &'a ArcStr,
    token: &Token,
    decode: impl FnOnce(Raw<'a>, &mut Cow<'a, str>, &mut Option<ParseError>),
) -> Option<Substr> {
    let (mut string, mut error) = (Cow::Borrowed(""), None);
    decode(raw(text, token), &mut string, &mut error);
    error.is_none().then(|| match string {
        Cow::Borrowed(part) => text.try_substr_from(part).unwrap_or_default(),
        Cow::Owned(string) => string.into(),
    })
}

/// What is wrong with a comment or a line's ending.
pub(super) fn trivia_fault(text: &str, token: &Token) -> Option<ParseError> {
    let mut error = None;
    match token.kind {
        Kind::Comment => raw(text, token).decode_comment(&mut error),
        _ => raw(text, token).decode_newline(&mut error),
    }
    error
}

/// Converts a value that `toml_edit` parsed from the text after the offset `start`.
fn to_item(value: &toml_edit::Value, key_span: Span, start: usize) -> Item {
    use toml_edit::Value as Parsed;
    let in_file = |range: Range<usize>| Span::new(start + range.start, start + range.end);
    let mut span = value.span().map_or(key_span, in_file);
    let value = match value {
        Parsed::String(text) => Value::String(text.value().into()),
        Parsed::Integer(number) => Value::Integer(*number.value()),
        Parsed::Float(number) => Value::Float(*number.value()),
        Parsed::Boolean(flag) => Value::Boolean(*flag.value()),
        Parsed::Datetime(date) => Value::Datetime(date.value().to_string().into()),
        Parsed::Array(items) => {
            Value::Array(Arc::new(items.iter().map(|item| to_item(item, span, start)).collect()))
        }
        Parsed::InlineTable(table) => {
            let entries = table.iter().filter_map(|(key, value)| {
                let key_span = in_file(table.key(key)?.span()?);
                Some(Entry {
                    key: key.into(),
                    key_span,
                    item: to_item(value, key_span, start),
                    in_braces: true,
                })
            });
            let form = if table.is_dotted() { Form::Dotted } else { Form::Inline };
            span = if table.is_dotted() { key_span } else { span };
            Value::Table(Arc::new(Table { entries: entries.collect(), form }))
        }
    };
    Item { value, span }
}
