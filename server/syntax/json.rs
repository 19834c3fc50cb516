//! JSON, read into the same tree as TOML. An object is an inline table.

use std::sync::Arc;

use arcstr::ArcStr;
use jsonc_parser::common::Ranged;
use jsonc_parser::errors::ParseError;
use jsonc_parser::{CollectOptions, ParseOptions, ast, parse_to_ast};

use super::{Document, Entry, Form, Item, Span, SyntaxError, Table, Value};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    #[default]
    Toml,
    Json,
}

impl Language {
    pub fn parse(self, text: impl Into<ArcStr>) -> Document {
        match self {
            Language::Toml => Document::parse(text),
            Language::Json => parse(text.into()),
        }
    }
}

const STRICT: ParseOptions = ParseOptions {
    allow_comments: false,
    allow_loose_object_property_names: false,
    allow_trailing_commas: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// Only the first error is kept. The tree is still built where a lenient reading exists, as with a comment.
fn parse(text: ArcStr) -> Document {
    let read = |options| parse_to_ast(&text, &CollectOptions::default(), options).map(|parsed| parsed.value);
    let lenient = ParseOptions::default();
    let (value, error) = match read(&STRICT) {
        Ok(value) => (value, foreign_whitespace(&text)),
        Err(error) => (read(&lenient).ok().flatten(), Some(parser_error(&text, &error))),
    };
    let (root, error) = match &value {
        Some(ast::Value::Object(object)) => (Some(table(object)), error),
        Some(other) => (None, error.or(Some(("expected an object".to_owned(), span(other))))),
        None => (None, error.or(Some(("the file is empty".to_owned(), Span::at(0))))),
    };
    let errors =
        error.map(|(message, span)| SyntaxError { message, span, statement: span, key: None, value: None });
    Document {
        language: Language::Json,
        has_gap: root.is_none(),
        root: root.unwrap_or_default(),
        errors: errors.into_iter().collect(),
        text: text.clone(),
        ..Document::default()
    }
}

fn parser_error(text: &str, error: &ParseError) -> (String, Span) {
    let range = error.range();
    let mut message = error.kind().to_string();
    message[..1].make_ascii_lowercase();
    (message, Span::new(text.floor_char_boundary(range.start), text.ceil_char_boundary(range.end)))
}

/// The parser skips a BOM and Unicode's spaces between tokens, which JSON doesn't allow.
fn foreign_whitespace(text: &str) -> Option<(String, Span)> {
    let (mut in_string, mut is_escaped) = (false, false);
    let (at, letter) = text.char_indices().find(|&(_, letter)| {
        in_string ^= letter == '"' && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        !in_string && (!letter.is_ascii() || matches!(letter, '\u{b}' | '\u{c}'))
    })?;
    let what = if letter == '\u{feff}' { "a byte order mark" } else { "this kind of space" };
    Some((format!("{what} is not allowed"), Span::new(at, at + letter.len_utf8())))
}

fn span(node: &impl Ranged) -> Span {
    Span::new(node.start(), node.end())
}

fn table(object: &ast::Object) -> Table {
    let entry = |property: &ast::ObjectProp| Entry {
        key: property.name.as_str().into(),
        key_span: span(&property.name),
        item: item(&property.value),
        in_braces: true,
    };
    Table { entries: object.properties.iter().map(entry).collect(), form: Form::Inline }
}

fn item(node: &ast::Value) -> Item {
    let value = match node {
        ast::Value::StringLit(string) => Value::String((*string.value).into()),
        ast::Value::NumberLit(number) => (number.value.parse().map(Value::Integer))
            .or_else(|_| number.value.parse().map(Value::Float))
            .unwrap_or(Value::Broken),
        ast::Value::BooleanLit(flag) => Value::Boolean(flag.value),
        ast::Value::Object(object) => Value::Table(Arc::new(table(object))),
        ast::Value::Array(array) => Value::Array(Arc::new(array.elements.iter().map(item).collect())),
        ast::Value::NullKeyword(_) => Value::Null,
    };
    Item { value, span: span(node) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_the_bytes_that_they_were_written_in() {
        let document = Language::Json.parse(r#"{"é": {"a\n": [1, 2.5, null, "x"]}}"#);
        let entry = document.root.find(&["é", "a\n"]).unwrap();
        let items = entry.item.as_array().unwrap().iter();
        assert_eq!(document.slice(entry.key_span), r#""a\n""#);
        assert_eq!(
            items.map(|item| (document.slice(item.span), item.type_name())).collect::<Vec<_>>(),
            [("1", "an integer"), ("2.5", "a decimal number"), ("null", "null"), ("\"x\"", "a string")]
        );
    }

    #[test]
    fn an_object_is_valid_exactly_where_it_is_for_codexs_parser() {
        let values = [
            "1",
            "01",
            "+1",
            ".5",
            "'a'",
            "\"\\x41\"",
            "\"\\\\\"",
            "\"é\u{a0}\"",
            "\"\t\"",
            "[1,]",
            "[1 2]",
            "nul",
        ];
        for value in values {
            for gap in ["", " ", "\r\n", "\u{feff}", "\u{a0}", "\u{c}", "// a\n", "/* a */", ","] {
                for text in [format!("{gap}{{\"a\":{value}}}"), format!("{{\"a\":{value}{gap}}}")] {
                    let theirs = serde_json::from_str::<serde_json::Value>(&text);
                    assert_eq!(Language::Json.parse(&text).errors.is_empty(), theirs.is_ok(), "{text:?}");
                }
            }
        }
    }

    #[test]
    fn a_comment_is_an_error_that_hides_no_key() {
        let document = Language::Json.parse("{ // ours\n\"a\": 1 }");
        assert_eq!((document.errors.len(), document.has_gap, document.root.entries.len()), (1, false, 1));
    }
}
