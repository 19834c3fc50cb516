//! Reads a file with syntax errors: each bad statement is blanked, which keeps every other offset.

use toml_edit::{Document, TomlError};

use super::statement::{Statement, statements, tokens};
use super::{Span, SyntaxError};

/// Each duplicate key costs one more parse of the whole file.
const MOST_CLASHES: usize = 20;

pub(super) struct Recovered {
    pub table: toml_edit::Table,
    pub errors: Vec<SyntaxError>,
    pub has_gap: bool,
}

struct Recovery<'a> {
    text: &'a str,
    statements: Vec<Statement<'a>>,
    /// For each statement, the start of the header that it is under.
    headers: Vec<Option<usize>>,
    readable: String,
    errors: Vec<SyntaxError>,
    has_gap: bool,
}

pub(super) fn recover(text: &str) -> Recovered {
    let tokens = tokens(text);
    let statements = statements(text, &tokens);
    let headers = statements.iter().scan(None, |header, statement| {
        if statement.is_header() {
            *header = Some(statement.span().start);
        }
        Some(*header)
    });
    let headers = headers.collect();
    let mut recovery =
        Recovery { text, statements, headers, readable: text.to_owned(), errors: Vec::new(), has_gap: false };
    recovery.blank_bad_statements();
    let table = recovery.blank_clashes();
    recovery.errors.sort_by_key(|error| error.span);
    Recovered { table, errors: recovery.errors, has_gap: recovery.has_gap }
}

impl Recovery<'_> {
    fn blank_bad_statements(&mut self) {
        for place in 0..self.statements.len() {
            let span = self.statements[place].span();
            if let Err(error) = Document::parse(&self.text[span.range()]) {
                self.reject(place, &error, span.start);
            }
        }
    }

    /// What is left fails only as a whole: duplicate keys, and stray characters between statements.
    fn blank_clashes(&mut self) -> toml_edit::Table {
        for _ in 0..MOST_CLASHES {
            let error = match Document::parse(self.readable.as_str()) {
                Ok(parsed) => return parsed.into_table(),
                Err(error) => error,
            };
            let span = self.span_of(&error, 0);
            let place = self.statements.partition_point(|statement| statement.span().end <= span.start);
            if self.statements.get(place).is_some_and(|statement| statement.span().start <= span.start) {
                self.reject(place, &error, 0);
            } else {
                let message = error.message().to_owned();
                self.errors.push(SyntaxError {
                    message,
                    span,
                    statement: span,
                    key: None,
                    value: None,
                    header: None,
                });
                let end = self.text.ceil_char_boundary(span.end.max(span.start + 1));
                self.blank(Span::new(
                    self.text.floor_char_boundary(span.start.saturating_sub(stray_return(self.text, span))),
                    end,
                ));
            }
        }
        self.has_gap = true;
        toml_edit::Table::new()
    }

    fn reject(&mut self, place: usize, error: &TomlError, offset: usize) {
        let statement = self.statements[place];
        let mut hidden = statement.span();
        if statement.is_header() {
            // Left in place, its keys would fall into the table above.
            let body = self.statements[place + 1..].iter().take_while(|next| !next.is_header());
            hidden.end = body.last().map_or(hidden.end, |last| last.span().end);
        }
        self.has_gap |= self.text[hidden.range()].trim_end().contains('\n');
        self.blank(hidden);
        self.errors.push(SyntaxError {
            message: error.message().to_owned(),
            span: self.span_of(error, offset),
            statement: statement.span(),
            key: statement.keys(self.text).into_iter().next().filter(|_| !statement.is_header()),
            value: statement.value(),
            header: self.headers[place],
        });
    }

    fn span_of(&self, error: &TomlError, offset: usize) -> Span {
        let range = error.span().unwrap_or_default();
        Span::new(
            self.text.floor_char_boundary(offset + range.start),
            self.text.ceil_char_boundary(offset + range.end),
        )
    }

    fn blank(&mut self, span: Span) {
        self.readable.replace_range(span.range(), &" ".repeat(span.end - span.start));
    }
}

/// The parser reports a carriage return with no line feed just after it.
fn stray_return(text: &str, span: Span) -> usize {
    usize::from(text[..span.start].ends_with('\r'))
}
