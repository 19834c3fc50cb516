//! Changes to a document that leave its comments, order, quotes, BOM and line ends alone.

use toml_writer::{ToTomlValue, TomlStringBuilder};

use super::statement::{statements, tokens};
use super::{Document, Edit, Entry, Item, Span, dotted, quoted};

impl Document {
    pub fn newline(&self) -> &'static str {
        let first_line = self.text.split_inclusive('\n').next().unwrap_or_default();
        if first_line.ends_with("\r\n") { "\r\n" } else { "\n" }
    }

    /// The whole lines that a span is on, without a BOM or the last line's ending.
    pub fn lines_of(&self, span: Span) -> Span {
        let start = self.text[..span.start].rfind('\n').map_or(self.first_offset(), |at| at + 1);
        let end = self.text[span.end..].find(['\r', '\n']).map_or(self.text.len(), |at| span.end + at);
        Span::new(start.min(span.start), end)
    }

    /// Where the text starts, after a BOM.
    pub fn first_offset(&self) -> usize {
        self.text.len() - self.text.strip_prefix('\u{feff}').unwrap_or(&self.text).len()
    }

    /// Replaces a value by a string, in the kind of quotes that it has.
    pub fn set_string(&self, item: &Item, text: &str) -> Edit {
        let literal =
            TomlStringBuilder::new(text).as_literal().filter(|_| self.slice(item.span).starts_with('\''));
        Edit::replace(item.span, literal.map_or_else(|| quoted(text), |literal| literal.to_toml_value()))
    }

    /// Gives the key at a path a boolean value, adding the key if need be.
    pub fn put_bool(&self, path: &[&str], value: bool) -> Option<Edit> {
        match self.root.find(path) {
            Some(entry) => entry.item.is_pair().then(|| Edit::replace(entry.item.span, value.to_string())),
            None => self.insert(path, &value.to_string()),
        }
    }

    /// Gives the key at a path a string value, adding the key if need be.
    pub fn put_string(&self, path: &[&str], text: &str) -> Option<Edit> {
        match self.root.find(path) {
            Some(entry) => entry.item.is_pair().then(|| self.set_string(&entry.item, text)),
            None => self.insert(path, &quoted(text)),
        }
    }

    /// Renames a key wherever it is spelt: a table's name may stand in many headers and dotted keys.
    pub fn rename(&self, path: &[&str], entry: &Entry, name: &str) -> Vec<Edit> {
        let mut spans = vec![entry.key_span];
        if !entry.item.is_pair() {
            spans.extend(self.spellings(path).iter().filter_map(|keys| keys.last()));
        }
        spans.sort();
        spans.dedup();
        spans.into_iter().map(|span| Edit::replace(span, dotted(&[name]))).collect()
    }

    /// Gives a table another path, as from `[a.b.NAME]` to `[c.NAME]`. `None` unless each of its headers and
    /// dotted keys spells the whole path.
    pub fn rename_path(&self, from: &[&str], to: &[&str]) -> Option<Vec<Edit>> {
        let edit = |keys: Vec<Span>| {
            let whole = Span::new(keys.first()?.start, keys.last()?.end);
            (keys.len() == from.len()).then(|| Edit::replace(whole, dotted(to)))
        };
        self.spellings(from)
            .into_iter()
            .map(edit)
            .collect::<Option<Vec<_>>>()
            .filter(|edits| !edits.is_empty())
    }

    /// For each statement that writes a path's last key, the spans of the path's keys in that statement.
    fn spellings(&self, path: &[&str]) -> Vec<Vec<Span>> {
        let tokens = tokens(&self.text);
        let (mut header, mut found) = (Vec::new(), Vec::new());
        for statement in statements(&self.text, &tokens) {
            let own = statement.keys(&self.text);
            let above = if statement.is_header() { &[][..] } else { &header[..] };
            let keys = above.iter().chain(&own).map(|(key, _)| key.as_str());
            if above.len() < path.len() && keys.take(path.len()).eq(path.iter().copied()) {
                found.push(own[..path.len() - above.len()].iter().map(|&(_, span)| span).collect());
            }
            if statement.is_header() {
                header = own;
            }
        }
        found
    }
}
