//! The comments and values of any text, valid or not.

use toml_parser::lexer::TokenKind as Kind;

use super::statement::{Statement, Token, decode_key, is_word, key_length, statements, tokens};
use super::{Language, Span};

pub enum Piece<'a> {
    Comment(Span),
    /// A string, or bare words that are not a key. Where no key leads to it, the path is empty.
    Value {
        path: &'a [String],
        span: Span,
        /// False for the later items of a list.
        is_first: bool,
    },
}

impl Language {
    /// The values come in order, and then the comments.
    pub fn pieces(self, text: &str, visit: &mut dyn FnMut(Piece)) {
        if self == Language::Json {
            return json_values(text, visit);
        }
        let tokens = tokens(text);
        // Under a header that can't be read, no key has a known path.
        let mut table = Some(Vec::new());
        for statement in statements(text, &tokens) {
            let mut stray = statement.0;
            if statement.is_header() {
                stray =
                    &stray[stray.iter().take_while(|token| token.kind == Kind::LeftSquareBracket).count()..];
                stray = &stray[key_length(stray)..];
                stray =
                    &stray[stray.iter().take_while(|token| token.kind == Kind::RightSquareBracket).count()..];
                table =
                    stray.is_empty().then(|| statement.keys(text).into_iter().map(|(key, _)| key).collect());
            } else if statement.value().is_some() {
                toml_values(text, statement, table.clone(), visit);
                continue;
            }
            if !stray.is_empty() {
                visit(Piece::Value { path: &[], span: Statement(stray).span(), is_first: true });
            }
        }
        let comments = tokens.iter().filter(|token| token.kind == Kind::Comment);
        comments.for_each(|token| visit(Piece::Comment(token.span)));
    }
}

/// A JSON parser would stop at the first error.
fn json_values(text: &str, visit: &mut dyn FnMut(Piece)) {
    // For each open bracket, how long the path was when it opened.
    let (mut path, mut open) = (Vec::new(), Vec::new());
    let (mut start, mut previous) = (0, ' ');
    while let Some(letter) = text[start..].chars().next() {
        let span = Span::new(start, start + json_token_length(&text[start..], letter));
        start = span.end;
        match letter {
            _ if letter.is_whitespace() || letter == '\u{feff}' => continue,
            '{' | '[' => open.push(path.len()),
            '}' | ']' => path.truncate(open.pop().unwrap_or(0)),
            ',' => path.truncate(open.last().copied().unwrap_or(0)),
            ':' => {}
            '"' if previous != ':' && text[start..].trim_start().starts_with(':') => {
                path.truncate(open.last().copied().unwrap_or(0));
                path.push(text[span.range()].trim_matches('"').to_owned());
            }
            _ => {
                let path = if ":[,".contains(previous) { &path[..] } else { &[] };
                visit(Piece::Value { path, span, is_first: previous != ',' });
            }
        }
        previous = letter;
    }
}

/// A string ends with its line at the latest, and so does anything that JSON doesn't have, such as a comment.
fn json_token_length(text: &str, first: char) -> usize {
    let mut is_escaped = false;
    let mut ends_string = |letter| {
        let was_escaped = std::mem::replace(&mut is_escaped, false);
        is_escaped = letter == '\\' && !was_escaped;
        letter == '\n' || letter == '"' && !was_escaped
    };
    let length = match first {
        '"' => text[1..].find(&mut ends_string).map(|at| at + 2),
        '/' | '#' => text.find('\n'),
        _ if first.is_whitespace() || "{}[],:\u{feff}".contains(first) => Some(first.len_utf8()),
        _ => text.find(|letter| "{}[],:\"\n".contains(letter)),
    };
    length.unwrap_or(text.len())
}

fn is_part_of_value(token: &Token) -> bool {
    is_word(token.kind) || matches!(token.kind, Kind::MlBasicString | Kind::MlLiteralString | Kind::Dot)
}

fn toml_values(text: &str, statement: Statement, table: Option<Vec<String>>, visit: &mut dyn FnMut(Piece)) {
    // After a second `=`, there is no telling which key a value is for.
    let mut is_lost = table.is_none();
    let mut path = table.unwrap_or_default();
    // For each open bracket, how long the path was when it opened, and whether keys go inside it.
    let mut open: Vec<(usize, bool)> = Vec::new();
    let (mut wants_key, mut is_first) = (true, true);
    let mut rest = statement.0;
    while let Some(token) = rest.first() {
        let mut length = 1;
        match token.kind {
            Kind::Equals => {
                is_lost |= !std::mem::take(&mut wants_key);
                is_first = true;
            }
            Kind::LeftSquareBracket | Kind::LeftCurlyBracket => {
                wants_key = token.kind == Kind::LeftCurlyBracket;
                open.push((path.len(), wants_key));
            }
            Kind::RightSquareBracket | Kind::RightCurlyBracket => {
                path.truncate(open.pop().map_or(0, |(length, _)| length))
            }
            Kind::Comma => {
                let depth;
                (depth, wants_key) = open.last().copied().unwrap_or((0, false));
                path.truncate(depth);
            }
            _ if wants_key && Statement(rest).value().is_some() => {
                length = key_length(rest);
                path.extend(
                    rest[..length].iter().step_by(2).filter_map(|key| Some(decode_key(text, key)?.0)),
                );
            }
            _ if is_part_of_value(token) => {
                // Outside brackets, a value that lacks its quotes goes on to the end of the statement.
                length = rest.iter().take_while(|token| open.is_empty() || is_part_of_value(token)).count();
                // In brackets, a word beside a string may be a key that has lost its `=`.
                let is_mixed = !open.is_empty()
                    && length > 1
                    && rest[..length].iter().any(|token| !matches!(token.kind, Kind::Atom | Kind::Dot));
                let path = if is_lost || wants_key || is_mixed { &[] } else { &path[..] };
                visit(Piece::Value { path, span: Statement(&rest[..length]).span(), is_first });
                is_first = false;
            }
            _ => {}
        }
        rest = &rest[length..];
    }
}
