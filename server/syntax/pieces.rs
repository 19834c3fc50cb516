//! The comments and values of any text, valid or not.

use toml_parser::lexer::TokenKind as Kind;

use super::statement::{Statement, Token, decode_key, is_word, statements, tokens};
use super::{Document, Language, Span};

pub enum Piece<'a> {
    Comment(Span),
    /// A string or a bare word that is not a key. Where no key leads to it, the path is empty.
    Value {
        path: &'a [String],
        span: Span,
    },
}

impl Document {
    pub fn pieces(&self, visit: &mut dyn FnMut(Piece)) {
        let tokens = tokens(&self.text);
        if self.language == Language::Json {
            return json_values(&self.text, &tokens, visit);
        }
        tokens
            .iter()
            .filter(|token| token.kind == Kind::Comment)
            .for_each(|token| visit(Piece::Comment(token.span)));
        let mut table = Vec::new();
        for statement in statements(&self.text, &tokens) {
            let keys = statement.keys(&self.text);
            let is_whole_header = statement.is_header()
                && statement.0.last().is_some_and(|last| last.kind == Kind::RightSquareBracket);
            if statement.is_header() {
                table = keys.iter().map(|(key, _)| key.clone()).collect();
            }
            if statement.value().is_some() {
                values(&self.text, statement, table.clone(), visit);
                continue;
            }
            let named = if is_whole_header { keys.last().map_or(0, |(_, span)| span.end) } else { 0 };
            let stray = statement.0.iter().filter(|token| is_value(token.kind) && token.span.start >= named);
            stray.for_each(|token| visit(Piece::Value { path: &[], span: token.span }));
        }
    }
}

/// TOML's lexer finds JSON's strings and brackets too, and goes on past any error.
fn json_values(text: &str, tokens: &[Token], visit: &mut dyn FnMut(Piece)) {
    // For each open brace, how long the path was when it opened.
    let (mut path, mut open) = (Vec::new(), Vec::new());
    for (place, token) in tokens.iter().enumerate() {
        let is_key = || tokens.get(place + 1).is_some_and(|next| text[next.span.range()].starts_with(':'));
        match token.kind {
            Kind::LeftCurlyBracket => open.push(path.len()),
            Kind::RightCurlyBracket => path.truncate(open.pop().unwrap_or(0)),
            Kind::BasicString if is_key() => {
                path.truncate(open.last().copied().unwrap_or(0));
                path.push(text[token.span.range()].trim_matches('"').to_owned());
            }
            Kind::Comment => visit(Piece::Comment(token.span)),
            kind if is_value(kind) => {
                let start = token.span.start + usize::from(text[token.span.range()].starts_with(':'));
                if start < token.span.end {
                    visit(Piece::Value { path: &path, span: Span::new(start, token.span.end) });
                }
            }
            _ => {}
        }
    }
}

fn is_value(kind: Kind) -> bool {
    is_word(kind) || matches!(kind, Kind::MlBasicString | Kind::MlLiteralString)
}

fn values(text: &str, statement: Statement, mut path: Vec<String>, visit: &mut dyn FnMut(Piece)) {
    // For each open bracket, how long the path was when it opened, and whether keys go inside it.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let mut wants_key = true;
    // After a second `=`, there is no telling which key a value is for.
    let mut is_lost = false;
    for (place, token) in statement.0.iter().enumerate() {
        let leads_on =
            statement.0.get(place + 1).is_some_and(|next| matches!(next.kind, Kind::Dot | Kind::Equals));
        match token.kind {
            Kind::Equals => is_lost |= !std::mem::take(&mut wants_key),
            Kind::LeftSquareBracket | Kind::LeftCurlyBracket => {
                wants_key = token.kind == Kind::LeftCurlyBracket;
                open.push((path.len(), wants_key));
            }
            Kind::RightSquareBracket | Kind::RightCurlyBracket => {
                path.truncate(open.pop().map_or(0, |(length, _)| length))
            }
            Kind::Comma => {
                let length;
                (length, wants_key) = open.last().copied().unwrap_or((0, false));
                path.truncate(length);
            }
            kind if wants_key && leads_on && is_word(kind) => {
                path.extend(decode_key(text, token).map(|(key, _)| key))
            }
            kind if is_value(kind) => {
                visit(Piece::Value { path: if is_lost { &[] } else { &path }, span: token.span })
            }
            _ => {}
        }
    }
}
