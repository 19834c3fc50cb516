//! Text to tree. `toml_edit` decides what is valid, as it does inside Codex.

use std::sync::Arc;

use arcstr::{ArcStr, Substr};
use rustc_hash::FxHashMap;
use toml_parser::lexer::TokenKind;

use super::recover::recover;
use super::statement::tokens;
use super::{Entry, Form, Item, Span, Table, Value};

/// A parsed file. Where there are syntax errors, `root` holds all that could still be read.
#[derive(Clone, Debug, Default)]
pub struct Document {
    pub text: ArcStr,
    pub root: Table,
    pub errors: Vec<SyntaxError>,
    /// An error hid more than its own statement, so a key that seems to be missing may be there.
    pub has_gap: bool,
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
    /// The start of the table header that the statement is under.
    pub(super) header: Option<usize>,
}

impl Document {
    pub fn parse(text: impl Into<ArcStr>) -> Document {
        let text: ArcStr = text.into();
        if let Ok(parsed) = toml_edit::Document::parse(text.as_str()) {
            let root = Builder { text: &text, broken: FxHashMap::default() }.root(parsed.as_table());
            return Document { root, text: text.clone(), errors: Vec::new(), has_gap: false };
        }
        let recovered = recover(&text);
        let mut broken: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for error in &recovered.errors {
            broken.entry(error.header).or_default().push(error);
        }
        let root = Builder { text: &text, broken }.root(&recovered.table);
        Document { root, text, errors: recovered.errors, has_gap: recovered.has_gap }
    }

    /// Every comment, with its `#`.
    pub fn comments(&self) -> Vec<Span> {
        self.spans_of(Span::new(0, self.text.len()), &[TokenKind::Comment])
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

struct Builder<'a> {
    text: &'a ArcStr,
    /// Statements with errors, by the header that they are under.
    broken: FxHashMap<Option<usize>, Vec<&'a SyntaxError>>,
}

impl Builder<'_> {
    fn root(&self, table: &toml_edit::Table) -> Table {
        self.with_broken_keys(self.table(table, Form::Root, false), None)
    }

    fn table(&self, table: &dyn toml_edit::TableLike, form: Form, in_braces: bool) -> Table {
        let mut entries = Vec::with_capacity(table.len());
        entries.extend(table.iter().filter_map(|(name, item)| {
            let key_span = Span::from(table.key(name)?.span()?);
            let item = self.item(item, key_span, in_braces)?;
            Some(Entry { key: self.shared(name, key_span), key_span, item, in_braces })
        }));
        Table { entries, form }
    }

    fn with_broken_keys(&self, mut table: Table, header: Option<usize>) -> Table {
        // Findings are capped well below this, and each key costs a scan of the table.
        for error in self.broken.get(&header).into_iter().flatten().take(200) {
            if let Some((key, key_span)) = error.key.as_ref().filter(|(key, _)| table.get(key).is_none()) {
                let item = Item { value: Value::Broken, span: error.value.unwrap_or(Span::at(key_span.end)) };
                table.entries.push(Entry { key: key.into(), key_span: *key_span, item, in_braces: false });
            }
        }
        table
    }

    fn item(&self, item: &toml_edit::Item, key_span: Span, in_braces: bool) -> Option<Item> {
        Some(match item {
            toml_edit::Item::None => return None,
            toml_edit::Item::Value(value) => self.value(value, key_span, in_braces),
            toml_edit::Item::Table(table) => self.block(table, key_span),
            toml_edit::Item::ArrayOfTables(tables) => {
                let items: Arc<[Item]> = tables.iter().map(|table| self.block(table, key_span)).collect();
                Item { span: items.first()?.span, value: Value::Array(items) }
            }
        })
    }

    fn block(&self, table: &toml_edit::Table, key_span: Span) -> Item {
        let (table, span) = if table.is_dotted() {
            (self.table(table, Form::Dotted, false), key_span)
        } else if table.is_implicit() {
            (self.table(table, Form::Implicit, false), key_span)
        } else {
            let header = table.span().map_or(key_span, Span::from);
            (self.with_broken_keys(self.table(table, Form::Header, false), Some(header.start)), header)
        };
        Item { value: Value::Table(Arc::new(table)), span }
    }

    fn value(&self, value: &toml_edit::Value, key_span: Span, in_braces: bool) -> Item {
        use toml_edit::Value as Parsed;
        let mut span = value.span().map_or(key_span, Span::from);
        let value = match value {
            Parsed::String(text) => Value::String(self.shared(text.value(), span)),
            Parsed::Integer(number) => Value::Integer(*number.value()),
            Parsed::Float(number) => Value::Float(*number.value()),
            Parsed::Boolean(flag) => Value::Boolean(*flag.value()),
            Parsed::Datetime(_) => Value::Datetime,
            Parsed::Array(items) => {
                Value::Array(items.iter().map(|item| self.value(item, span, false)).collect())
            }
            Parsed::InlineTable(table) if table.is_dotted() => {
                span = key_span;
                Value::Table(Arc::new(self.table(table, Form::Dotted, in_braces)))
            }
            Parsed::InlineTable(table) => Value::Table(Arc::new(self.table(table, Form::Inline, true))),
        };
        Item { value, span }
    }

    /// A string with no escapes points into the file's text, so that instructions aren't held twice.
    fn shared(&self, decoded: &str, written: Span) -> Substr {
        let raw = &self.text[written.range()];
        let closed_by = |quotes: usize| {
            let inner = raw.get(..raw.len().checked_sub(quotes)?)?;
            let end = written.start + inner.len();
            inner.ends_with(decoded).then(|| self.text.substr(end - decoded.len()..end))
        };
        closed_by(0).or_else(|| closed_by(1)).or_else(|| closed_by(3)).unwrap_or_else(|| decoded.into())
    }
}
