//! The values of a TOML document, each with the bytes that it was written in.

use std::ops::Range;
use std::sync::Arc;

use arcstr::Substr;
use rustc_hash::FxHashMap;

/// A range of bytes in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start, end }
    }

    pub fn at(offset: usize) -> Self {
        Self::new(offset, offset)
    }

    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// Both ends count, because a cursor just past a word is on that word.
    pub fn touches(self, other: Span) -> bool {
        self.start <= other.end && other.start <= self.end
    }
}

impl From<Range<usize>> for Span {
    fn from(range: Range<usize>) -> Self {
        Self::new(range.start, range.end)
    }
}

/// How a table is written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Form {
    #[default]
    Root,
    /// `[a]`, or one `[[a]]`.
    Header,
    /// `a` in `[a.b]`.
    Implicit,
    /// `a` in `a.b = 1`.
    Dotted,
    /// `{ b = 1 }`.
    Inline,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Table {
    pub entries: Vec<Entry>,
    pub form: Form,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub key: Substr,
    pub key_span: Span,
    pub item: Item,
    /// Written inside `{ }`, where commas separate the entries.
    pub in_braces: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub value: Value,
    /// The value as written. For a table under a header, that header.
    pub span: Span,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    String(Substr),
    Integer(i64),
    Float(f64),
    Boolean(bool),
    Datetime(Substr),
    Array(Arc<Vec<Item>>),
    Table(Arc<Table>),
    /// Only in JSON.
    Null,
    /// The key is there, but its value has a syntax error. Nothing more may be said of it.
    Broken,
}

/// One step of a path into a document.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    Key(Substr),
    Index(usize),
}

impl Step {
    pub fn key(&self) -> Option<&str> {
        match self {
            Step::Key(key) => Some(key),
            Step::Index(_) => None,
        }
    }

    /// A path without its array indices, as the key table spells it.
    pub fn keys(path: &[Step]) -> Vec<&str> {
        path.iter().filter_map(Step::key).collect()
    }
}

impl Item {
    /// Codex takes a date for a string.
    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) | Value::Datetime(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.value {
            Value::Boolean(flag) => Some(flag),
            _ => None,
        }
    }

    pub fn as_integer(&self) -> Option<i64> {
        match self.value {
            Value::Integer(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self.value {
            Value::Integer(number) => Some(number as f64),
            Value::Float(number) => Some(number),
            _ => None,
        }
    }

    pub fn as_array(&self) -> Option<&[Item]> {
        match &self.value {
            Value::Array(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_table(&self) -> Option<&Table> {
        match &self.value {
            Value::Table(table) => Some(table),
            _ => None,
        }
    }

    /// The items of a list, or else this item alone.
    pub fn one_or_many(&self) -> &[Item] {
        self.as_array().unwrap_or(std::slice::from_ref(self))
    }

    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.one_or_many().iter().filter_map(Item::as_table)
    }

    /// Whether the item is written in one piece after an `=`, and not made up of headers or dotted keys.
    pub fn is_pair(&self) -> bool {
        let first = self.as_array().and_then(<[Item]>::first).unwrap_or(self);
        first.as_table().is_none_or(|table| table.form == Form::Inline)
    }

    pub fn is_broken(&self) -> bool {
        self.value == Value::Broken
    }

    /// Whether two items hold the same value, however they are written.
    pub fn same_as(&self, other: &Item) -> bool {
        match (&self.value, &other.value) {
            (Value::Array(ours), Value::Array(theirs)) => {
                ours.len() == theirs.len() && ours.iter().zip(theirs.iter()).all(|(a, b)| a.same_as(b))
            }
            (Value::Table(ours), Value::Table(theirs)) => {
                let by_key: FxHashMap<_, _> =
                    theirs.entries.iter().map(|entry| (&entry.key, &entry.item)).collect();
                let is_in_theirs =
                    |entry: &Entry| by_key.get(&entry.key).is_some_and(|item| entry.item.same_as(item));
                ours.entries.len() == theirs.entries.len() && ours.entries.iter().all(is_in_theirs)
            }
            (ours, theirs) => ours == theirs,
        }
    }

    /// The type as a message names it. Never the value, which may be a secret.
    pub fn type_name(&self) -> &'static str {
        match self.value {
            Value::String(_) => "a string",
            Value::Integer(_) => "an integer",
            Value::Float(_) => "a decimal number",
            Value::Boolean(_) => "a boolean",
            Value::Datetime(_) => "a date",
            Value::Array(_) => "a list",
            Value::Table(_) => "a table",
            Value::Null => "null",
            Value::Broken => "an unreadable value",
        }
    }
}

impl Table {
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entries.iter().find(|entry| entry.key == key)
    }

    pub fn find(&self, path: &[&str]) -> Option<&Entry> {
        let (last, parents) = path.split_last()?;
        self.table(parents)?.get(last)
    }

    pub fn table(&self, path: &[&str]) -> Option<&Table> {
        path.iter().try_fold(self, |table, key| table.get(key)?.item.as_table())
    }

    /// The entries of the table at a path, or none if no table is there.
    pub fn entries_in(&self, path: &[&str]) -> &[Entry] {
        self.table(path).map_or(&[], |table| &table.entries)
    }

    pub fn flag(&self, path: &[&str]) -> Option<bool> {
        self.find(path)?.item.as_bool()
    }

    pub fn string(&self, path: &[&str]) -> Option<&str> {
        self.find(path)?.item.as_str()
    }

    /// The item at a path, with the last entry passed on the way: the item's own, or its array's.
    pub fn follow(&self, path: &[Step]) -> Option<(&Entry, &Item)> {
        let (first, rest) = path.split_first()?;
        let entry = self.get(first.key()?)?;
        rest.iter().try_fold((entry, &entry.item), |(entry, item), step| match step {
            Step::Key(key) => item.as_table()?.get(key).map(|entry| (entry, &entry.item)),
            Step::Index(index) => Some((entry, item.as_array()?.get(*index)?)),
        })
    }

    /// Visits every entry at every depth, with the keys that lead to it, its own last.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&[&'a str], &'a Entry)) {
        self.walk_under(&mut Vec::new(), visit);
    }

    fn walk_under<'a>(&'a self, path: &mut Vec<&'a str>, visit: &mut impl FnMut(&[&'a str], &'a Entry)) {
        for entry in &self.entries {
            path.push(&entry.key);
            visit(path, entry);
            entry.item.tables().for_each(|table| table.walk_under(path, visit));
            path.pop();
        }
    }

    /// The innermost entry whose key or value is at an offset, with its path.
    pub fn entry_at(&self, offset: usize) -> Option<(Vec<&str>, &Entry)> {
        let at = Span::at(offset);
        // All of an entry follows its key, unless the header `[a]` came after `[a.b]`.
        let may_hold = |entry: &&Entry| {
            entry.key_span.start <= offset
                || entry.item.as_table().is_some_and(|table| table.form == Form::Header)
        };
        self.entries.iter().rev().filter(may_hold).find_map(|entry| {
            let inner = entry.item.tables().find_map(|table| table.entry_at(offset));
            let is_here =
                || entry.key_span.touches(at) || entry.item.span.touches(at) && entry.item.is_pair();
            let (mut path, found) = inner.or_else(|| is_here().then(|| (Vec::new(), entry)))?;
            path.insert(0, &entry.key);
            Some((path, found))
        })
    }

    /// This table with `higher` laid over it: tables merge key by key, and all else is replaced.
    pub fn merged(&self, higher: &Table) -> Table {
        let mut merged = self.clone();
        let places: FxHashMap<&str, usize> =
            self.entries.iter().enumerate().map(|(place, entry)| (entry.key.as_str(), place)).collect();
        for entry in &higher.entries {
            let Some(&place) = places.get(entry.key.as_str()) else {
                merged.entries.push(entry.clone());
                continue;
            };
            merged.entries[place] = entry.clone();
            if let (Some(low), Some(high)) = (self.entries[place].item.as_table(), entry.item.as_table()) {
                merged.entries[place].item.value = Value::Table(Arc::new(low.merged(high)));
            }
        }
        merged
    }

    /// This table with another value for the entry at a path.
    pub fn with_value(&self, path: &[&str], value: &Value) -> Table {
        let mut table = self.clone();
        let Some((key, rest)) = path.split_first() else { return table };
        for entry in table.entries.iter_mut().filter(|entry| entry.key == *key) {
            if rest.is_empty() {
                entry.item.value = value.clone();
            } else if let Some(inner) = entry.item.as_table() {
                entry.item.value = Value::Table(Arc::new(inner.with_value(rest, value)));
            }
        }
        table
    }

    /// This table without the entry at a path.
    pub fn without(&self, path: &[&str]) -> Table {
        let mut table = self.clone();
        match path {
            [] => {}
            [key] => table.entries.retain(|entry| entry.key != *key),
            [key, rest @ ..] => {
                for entry in table.entries.iter_mut().filter(|entry| entry.key == *key) {
                    if let Some(inner) = entry.item.as_table() {
                        entry.item.value = Value::Table(Arc::new(inner.without(rest)));
                    }
                }
            }
        }
        table
    }
}
