//! What is being typed at an offset. It works on tokens, so the line need not parse.

use toml_parser::lexer::TokenKind as Kind;

use super::statement::{Statement, Token, decode_key, is_word, statements, tokens};
use super::{Document, Span};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slot {
    /// A name inside `[ ]`.
    Header,
    /// A key. `has_value` where an `=` already follows it.
    Key { has_value: bool },
    /// A value. With `quoted`, the word is the inside of a string, and `closed` says that the string ends.
    Value { quoted: bool, closed: bool },
}

#[derive(Debug, PartialEq)]
pub struct Cursor {
    /// The table that the key goes in, or the key that the value is for.
    pub path: Vec<String>,
    pub slot: Slot,
    /// The text that a completion replaces.
    pub word: Span,
}

impl Document {
    /// `None` in a comment, in a multi-line string, or after a finished value.
    pub fn cursor(&self, offset: usize) -> Option<Cursor> {
        let text = self.text.as_str();
        let tokens = tokens(text);
        let inside = |token: &&Token| token.span.start < offset && offset <= token.span.end;
        if tokens.iter().find(inside).is_some_and(|token| {
            matches!(token.kind, Kind::Comment | Kind::MlBasicString | Kind::MlLiteralString)
        }) {
            return None;
        }
        let statements = statements(text, &tokens);
        let begun = &statements[..statements.partition_point(|statement| statement.span().start <= offset)];
        let current = begun.last().filter(|statement| offset <= self.lines_of(statement.span()).end);
        let header = begun.iter().rev().find(|statement| statement.is_header());
        let table = header
            .map_or_else(Vec::new, |header| header.keys(text).into_iter().map(|(key, _)| key).collect());
        match current {
            None => {
                Some(Cursor { path: table, slot: Slot::Key { has_value: false }, word: Span::at(offset) })
            }
            Some(&statement) if statement.is_header() => cursor_in(text, statement, Vec::new(), offset),
            Some(&statement) => cursor_in(text, statement, table, offset),
        }
    }
}

fn cursor_in(text: &str, statement: Statement, mut path: Vec<String>, offset: usize) -> Option<Cursor> {
    let is_header = statement.is_header();
    // For each open bracket, how long the path was when it opened, and whether keys go inside it.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let (mut wants_key, mut finished) = (true, false);
    for (place, token) in statement.0.iter().enumerate() {
        let under_cursor = token.span.start <= offset && offset <= token.span.end;
        if under_cursor && is_word(token.kind) {
            if !wants_key {
                return value_at(text, statement, place, path, offset);
            }
            let has_value =
                statement.0.get(place + 1).is_some_and(|next| matches!(next.kind, Kind::Equals | Kind::Dot));
            return Some(Cursor {
                path,
                slot: if is_header { Slot::Header } else { Slot::Key { has_value } },
                word: token.span,
            });
        }
        if token.span.start >= offset {
            break;
        }
        match token.kind {
            Kind::Newline | Kind::Comment => continue,
            Kind::LeftSquareBracket if is_header => {}
            Kind::Equals => wants_key = false,
            Kind::LeftSquareBracket | Kind::LeftCurlyBracket => {
                wants_key = token.kind == Kind::LeftCurlyBracket;
                open.push((path.len(), wants_key));
            }
            Kind::RightSquareBracket | Kind::RightCurlyBracket => path.truncate(open.pop()?.0),
            Kind::Comma => {
                let (length, holds_keys) = *open.last()?;
                path.truncate(length);
                wants_key = holds_keys;
            }
            kind if wants_key && is_word(kind) => path.push(decode_key(text, token)?.0),
            _ => {}
        }
        finished = !matches!(
            token.kind,
            Kind::Equals | Kind::Comma | Kind::Dot | Kind::LeftSquareBracket | Kind::LeftCurlyBracket
        );
    }
    let slot = match (is_header, wants_key) {
        (true, _) => Slot::Header,
        (false, true) => Slot::Key { has_value: false },
        (false, false) => Slot::Value { quoted: false, closed: false },
    };
    let ends_in_bare_dot = !wants_key && text[..offset].ends_with('.');
    if ends_in_bare_dot {
        let dot = statement.0.iter().position(|token| token.span.end == offset)?;
        return value_at(text, statement, dot, path, offset);
    }
    (!finished).then_some(Cursor { path, slot, word: Span::at(offset) })
}

fn value_at(
    text: &str,
    statement: Statement,
    place: usize,
    path: Vec<String>,
    offset: usize,
) -> Option<Cursor> {
    let token = statement.0[place];
    let is_bare = |token: &&Token| matches!(token.kind, Kind::Atom | Kind::Dot);
    if is_bare(&&token) {
        // The lexer splits a bare `gpt-5.6` at its dot.
        let start = statement.0[..=place].iter().rev().take_while(is_bare).last()?.span.start;
        let end = statement.0[place..].iter().take_while(is_bare).last()?.span.end;
        return Some(Cursor {
            path,
            slot: Slot::Value { quoted: false, closed: false },
            word: Span::new(start, end),
        });
    }
    let raw = text[token.span.range()].trim_end_matches('\r');
    let closed = raw.len() > 1 && raw.ends_with(&raw[..1]);
    let word =
        Span::new(token.span.start + 1, if closed { token.span.start + raw.len() - 1 } else { offset });
    (word.start <= offset && offset <= word.end).then_some(Cursor {
        path,
        slot: Slot::Value { quoted: true, closed },
        word,
    })
}
