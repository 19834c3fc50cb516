//! Splits any text, valid or not, into table headers and `key = value` statements.

use toml_parser::Source;
use toml_parser::lexer::TokenKind as Kind;

use super::Span;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token {
    pub kind: Kind,
    pub span: Span,
}

/// The tokens of a text, without whitespace.
pub(super) fn tokens(text: &str) -> Vec<Token> {
    Source::new(text)
        .lex()
        .filter(|token| !matches!(token.kind(), Kind::Whitespace | Kind::Eof))
        .map(|token| Token { kind: token.kind(), span: Span::new(token.span().start(), token.span().end()) })
        .collect()
}

/// A statement's tokens, without a trailing comment. There is at least one.
#[derive(Clone, Copy)]
pub(super) struct Statement<'a>(pub &'a [Token]);

impl Statement<'_> {
    pub fn span(self) -> Span {
        Span::new(self.0[0].span.start, self.0[self.0.len() - 1].span.end)
    }

    pub fn is_header(self) -> bool {
        self.0[0].kind == Kind::LeftSquareBracket
    }

    /// The dotted key that a pair starts with, or that a header names.
    pub fn keys(self, text: &str) -> Vec<(String, Span)> {
        let opening = self.0.iter().take_while(|token| token.kind == Kind::LeftSquareBracket).count();
        let tokens = &self.0[opening..];
        tokens[..key_length(tokens)].iter().step_by(2).filter_map(|token| decode_key(text, token)).collect()
    }

    pub fn value(self) -> Option<Span> {
        let equals = key_length(self.0);
        self.0.get(equals).filter(|token| token.kind == Kind::Equals)?;
        let end = self.span().end;
        Some(Span::new(self.0.get(equals + 1).map_or(end, |token| token.span.start), end))
    }
}

pub(super) fn decode_key(text: &str, token: &Token) -> Option<(String, Span)> {
    let key: toml_edit::Key = text[token.span.range()].parse().ok()?;
    Some((key.get().to_owned(), token.span))
}

pub(super) fn is_word(kind: Kind) -> bool {
    matches!(kind, Kind::Atom | Kind::BasicString | Kind::LiteralString)
}

/// How many of the first tokens spell a dotted key.
pub(super) fn key_length(tokens: &[Token]) -> usize {
    let fits = |(place, token): &(usize, &Token)| {
        if place % 2 == 0 { is_word(token.kind) } else { token.kind == Kind::Dot }
    };
    tokens.iter().enumerate().take_while(fits).count()
}

pub(super) fn statements<'a>(text: &str, tokens: &'a [Token]) -> Vec<Statement<'a>> {
    let mut found = Vec::new();
    let mut rest = tokens;
    while let Some(start) = rest.iter().position(|token| !is_trivia(token)) {
        let (statement, after) = rest[start..].split_at(statement_length(text, &rest[start..]));
        found.push(Statement(statement));
        rest = after;
    }
    found
}

pub(super) fn is_trivia(token: &Token) -> bool {
    matches!(token.kind, Kind::Newline | Kind::Comment)
}

/// The first statement's number of tokens. It ends with its line, unless the next line can belong in an open bracket.
fn statement_length(text: &str, tokens: &[Token]) -> usize {
    let is_pair = Statement(tokens).value().is_some();
    let mut open = Vec::new();
    let mut last = 0;
    for (place, token) in tokens.iter().enumerate() {
        match token.kind {
            Kind::Newline => {
                let next = &tokens[place + 1..];
                if !open.last().is_some_and(|&bracket| belongs_in(text, bracket, tokens[last].kind, next)) {
                    break;
                }
            }
            Kind::LeftSquareBracket | Kind::LeftCurlyBracket if is_pair => open.push(token.kind),
            Kind::RightSquareBracket | Kind::RightCurlyBracket => drop(open.pop()),
            _ => {}
        }
        if !is_trivia(token) {
            last = place;
        }
    }
    last + 1
}

/// Whether a line can go on inside an open bracket, rather than start a new statement.
fn belongs_in(text: &str, bracket: Kind, previous: Kind, line: &[Token]) -> bool {
    let is_pair = line.get(key_length(line)).is_some_and(|token| token.kind == Kind::Equals);
    if is_pair {
        return bracket == Kind::LeftCurlyBracket && matches!(previous, Kind::Comma | Kind::LeftCurlyBracket);
    }
    let opening = line.iter().take(2).take_while(|token| token.kind == Kind::LeftSquareBracket).count();
    let names_a_table = line.get(opening).is_some_and(|token| {
        let word = &text[token.span.range()];
        word.starts_with(|letter: char| letter.is_ascii_alphabetic())
            && !["true", "false", "inf", "nan"].contains(&word)
    });
    !(opening > 0 && names_a_table)
}
