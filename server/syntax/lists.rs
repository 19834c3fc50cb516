//! Edits lists of strings, and adds a pair after another.

use super::{Brackets, Document, Edit, Entry, Item, Literal, dotted, quoted};

/// `"a", "b"`.
fn items<T: AsRef<str>>(texts: &[T]) -> String {
    Vec::from_iter(texts.iter().map(|text| quoted(text.as_ref()))).join(", ")
}

/// `["a", "b"]`.
pub fn string_list<T: AsRef<str>>(texts: &[T]) -> String {
    format!("[{}]", items(texts))
}

impl Document {
    /// Puts several strings in the place of one item of a list.
    pub fn splice<T: AsRef<str>>(&self, item: &Item, texts: &[T]) -> Edit {
        Edit::replace(item.span, items(texts))
    }

    pub fn prepend_strings<T: AsRef<str>>(&self, list: &Item, texts: &[T]) -> Option<Edit> {
        Some(match list.as_array()?.first() {
            Some(first) => Edit::insert(first.span.start, items(texts) + ", "),
            None => Edit::insert(list.span.start + 1, items(texts)),
        })
    }

    pub fn append_strings<T: AsRef<str>>(&self, list: &Item, texts: &[T]) -> Option<Edit> {
        Some(self.push(&Brackets::of(list)?, None, &Literal::Scalar(items(texts))))
    }

    /// Replaces a whole list, unless that would lose a comment.
    pub fn set_strings<T: AsRef<str>>(&self, list: &Item, texts: &[T]) -> Option<Edit> {
        (list.as_array().is_some() && !self.has_comment_in(list.span))
            .then(|| Edit::replace(list.span, string_list(texts)))
    }

    /// Adds `key = value` right after a pair, in the same table.
    pub fn insert_after(&self, pair: &Entry, key: &str, value: &str) -> Edit {
        let added = format!("{} = {value}", dotted(&[key]));
        if pair.in_braces {
            return Edit::insert(pair.item.span.end, format!(", {added}"));
        }
        let indent_and_tables = &self.text[self.lines_of(pair.key_span).start..pair.key_span.start];
        Edit::insert(
            self.lines_of(pair.item.span).end,
            format!("{}{indent_and_tables}{added}", self.newline()),
        )
    }
}
