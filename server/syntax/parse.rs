//! Text to tree, one statement at a time, so that a bad one costs only itself.

use std::sync::OnceLock;

use arcstr::ArcStr;
use toml_parser::lexer::TokenKind;

use super::assemble::{Assembly, DuplicateKey};
use super::read::{self, Meaning};
use super::statement::{Statement, is_trivia, statements, tokens};
use super::{Language, Span, Table};

/// A parsed file. Where there are syntax errors, `root` holds all that could still be read.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub text: ArcStr,
    pub language: Language,
    pub root: Table,
    pub errors: Vec<SyntaxError>,
    /// A syntax error may hide a key, so a key that seems to be missing may be there.
    pub has_gap: bool,
    pub(super) line_starts: OnceLock<Box<[u32]>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SyntaxError {
    /// The parser's words, which never quote the text.
    pub message: String,
    pub span: Span,
    pub statement: Span,
    /// The first key of a `key = value` statement.
    pub key: Option<(String, Span)>,
    /// What follows the `=`, without a trailing comment.
    pub value: Option<Span>,
}

impl Document {
    /// For a file that is not there yet.
    pub fn empty(language: Language) -> Document {
        Document { language, ..Document::default() }
    }

    pub fn parse(text: impl Into<ArcStr>) -> Document {
        let text: ArcStr = text.into();
        let tokens = tokens(&text);
        let (mut assembly, mut keys) = (Assembly::default(), Vec::new());
        let (mut errors, mut broken, mut has_gap) = (Vec::new(), Vec::new(), false);
        // Under a bad header, keys belong to no table.
        let mut has_table = true;
        for statement in statements(&text, &tokens) {
            let outcome = read::statement(&text, statement, &mut keys).map(|meaning| match meaning {
                Meaning::Header { is_array } => assembly.header(&keys, statement.span(), is_array),
                Meaning::Pair(item) if has_table => assembly.pair(&keys, item),
                Meaning::Pair(_) => Ok(()),
            });
            has_gap |= !has_table && !statement.is_header();
            if statement.is_header() {
                has_table = matches!(outcome, Some(Ok(())));
            }
            let error = match outcome {
                Some(Ok(())) => continue,
                Some(Err(DuplicateKey(span))) => {
                    SyntaxError::in_statement(&text, statement, "duplicate key", span)
                }
                None => SyntaxError::from_parser(&text, statement),
            };
            has_gap |= text[error.statement.range()].trim_end().contains('\n')
                || error.key.is_none() && !statement.is_header();
            if let Some((key, span)) = error.key.as_ref().filter(|_| has_table) {
                broken.push((
                    assembly.current.clone(),
                    (key.into(), *span),
                    error.value.unwrap_or(Span::at(span.end)),
                ));
            }
            errors.push(error);
        }
        broken.iter().for_each(|(route, key, span)| assembly.broken(route, key, *span));
        let in_statements = errors.len();
        for token in tokens.iter().filter(|token| is_trivia(token)) {
            let Some(fault) = read::trivia_fault(&text, token) else { continue };
            let before =
                errors[..in_statements].partition_point(|error| error.statement.start <= token.span.start);
            if before == 0 || errors[before - 1].statement.end <= token.span.start {
                let (message, span) = (fault.description().to_owned(), token.span);
                errors.push(SyntaxError { message, span, statement: span, key: None, value: None });
            }
        }
        assembly.root.entries.shrink_to_fit();
        Document { root: assembly.root, text, errors, has_gap, ..Document::default() }
    }

    /// Every comment, with its `#`.
    pub fn comments(&self) -> Vec<Span> {
        self.comments_in(Span::new(0, self.text.len()))
    }

    pub(super) fn comments_in(&self, within: Span) -> Vec<Span> {
        self.spans_of(within, &[TokenKind::Comment])
    }

    /// The strings in a span that are in double quotes, valid or not.
    pub fn basic_strings(&self, within: Span) -> Vec<Span> {
        self.spans_of(within, &[TokenKind::BasicString, TokenKind::MlBasicString])
    }

    fn spans_of(&self, within: Span, kinds: &[TokenKind]) -> Vec<Span> {
        let found = tokens(self.slice(within)).into_iter().filter(|token| kinds.contains(&token.kind));
        found.map(|token| Span::new(within.start + token.span.start, within.start + token.span.end)).collect()
    }

    /// The first line, for a finding about the whole file.
    pub fn first_line(&self) -> Span {
        self.lines_of(Span::at(self.first_offset()))
    }

    pub fn slice(&self, span: Span) -> &str {
        &self.text[span.range()]
    }
}

impl SyntaxError {
    fn in_statement(text: &str, statement: Statement, message: &str, span: Span) -> SyntaxError {
        let key = statement.keys(text).into_iter().next().filter(|_| !statement.is_header());
        SyntaxError {
            message: message.to_owned(),
            span,
            statement: statement.span(),
            key,
            value: statement.value(),
        }
    }

    fn from_parser(text: &str, statement: Statement) -> SyntaxError {
        let whole = statement.span();
        let Err(error) = toml_edit::Document::parse(&text[whole.range()]) else {
            let message = "a byte order mark belongs only at the start";
            return SyntaxError::in_statement(text, statement, message, whole);
        };
        let range = error.span().unwrap_or_default();
        let span = Span::new(
            text.floor_char_boundary(whole.start + range.start),
            text.ceil_char_boundary(whole.start + range.end),
        );
        SyntaxError::in_statement(text, statement, error.message(), span)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_may_be_defined_twice_is_as_in_codexs_parser() {
        let lines = [
            "[a]",
            "[a.b]",
            "[[a]]",
            "[[a.b]]",
            "a = 1",
            "b.c = 1",
            "a.b.d = []",
            "b = {}",
            "b = [{}]",
            "[ [a]]",
            "#\u{1}",
            "\r \n",
        ];
        for number in 0..lines.len().pow(4) {
            let text =
                [0, 1, 2, 3].map(|place| lines[number / lines.len().pow(place) % lines.len()]).join("\n");
            assert_eq!(
                Document::parse(&text).errors.is_empty(),
                toml_edit::Document::parse(&text).is_ok(),
                "{text}"
            );
        }
    }

    #[test]
    fn multi_line_strings_are_as_in_codexs_parser() {
        let parts = ["", "é", "\n", "\r\n", "\r", "\t", "\\", "\\n", "\"", "''", "\u{7f}", "\u{1}"];
        for (number, quotes) in
            (0..parts.len().pow(3)).flat_map(|number| [(number, "\"\"\""), (number, "'''")])
        {
            let body = [0, 1, 2].map(|place| parts[number / parts.len().pow(place) % parts.len()]).concat();
            let text = format!("a = {quotes}{body}{}{quotes}", "é".repeat(number % 7));
            let (ours, theirs) = (Document::parse(&text), toml_edit::Document::parse(&text));
            let ours = ours.root.string(&["a"]).filter(|_| ours.errors.is_empty());
            assert_eq!(ours, theirs.as_ref().ok().and_then(|parsed| parsed["a"].as_str()), "{text:?}");
        }
    }

    #[test]
    fn an_entry_is_found_under_a_table_whose_header_comes_later() {
        let document = Document::parse("[a.b]\nc = [{ d = 1 }]\n[a]\ne = 2");
        let path = |at| document.root.entry_at(document.text.find(at).unwrap()).unwrap().0.join(".");
        assert_eq!(["b", "[{", "1", "2"].map(path), ["a.b", "a.b.c", "a.b.c.d", "a.e"]);
    }

    #[test]
    fn long_tables_are_compared_by_key_in_any_order() {
        let pairs = Vec::from_iter((0..50_000).map(|number| format!("t.k{number} = 'v'\n")));
        let table = |text: String| Document::parse(text).root.entries.remove(0).item;
        let forwards = table(pairs.concat());
        assert!(forwards.same_as(&table(pairs.iter().rev().cloned().collect())));
        assert!(!forwards.same_as(&table(pairs.concat().replace("k7 ", "other "))));
    }

    #[test]
    fn a_duplicate_is_found_in_a_long_table() {
        let text: String = (0..100).chain([70]).map(|number| format!("[projects.p{number}]\n")).collect();
        let document = Document::parse(text);
        assert_eq!(
            document.errors.iter().map(|error| document.slice(error.span)).collect::<Vec<_>>(),
            ["p70"]
        );
    }
}
