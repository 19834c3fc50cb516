//! Puts statements together into tables, by TOML's rules for what may be defined twice.

use std::sync::Arc;

use arcstr::Substr;
use rustc_hash::FxHashMap;

use super::{Entry, Form, Item, Span, Table, Value};

pub(super) type SpannedKey = (Substr, Span);

/// The path from the root to a table: at each step an entry's index, and for `[[a]]` the index of one of its tables.
pub(super) type Route = Vec<(usize, usize)>;

pub(super) struct DuplicateKey(pub Span);

#[derive(Default)]
pub(super) struct Assembly {
    pub root: Table,
    /// The table of the last header.
    pub current: Route,
    index: Index,
}

/// Finds keys in tables that are too long to scan. A table is known by its route.
#[derive(Default)]
struct Index(FxHashMap<Route, FxHashMap<Substr, usize>>);

impl Index {
    fn find(&mut self, table: &Table, route: &Route, key: &str) -> Option<usize> {
        if table.entries.len() < 32 {
            return table.entries.iter().position(|entry| entry.key == key);
        }
        let places = self.0.entry(route.clone()).or_default();
        places.extend(
            table
                .entries
                .iter()
                .enumerate()
                .skip(places.len())
                .map(|(place, entry)| (entry.key.clone(), place)),
        );
        places.get(key).copied()
    }
}

fn table_item(form: Form, span: Span) -> Item {
    Item { value: Value::Table(Arc::new(Table { entries: Vec::new(), form })), span }
}

fn push(table: &mut Table, (key, key_span): &SpannedKey, item: Item) -> usize {
    // Most tables hold one key, and a config may have thousands of them.
    table.entries.reserve_exact(usize::from(table.entries.is_empty()));
    table.entries.push(Entry { key: key.clone(), key_span: *key_span, item, in_braces: false });
    table.entries.len() - 1
}

/// The table that an item is, or one of those that it lists. `None` for a value after an `=`.
fn table_in(item: &mut Item, which: usize) -> Option<&mut Table> {
    match &mut item.value {
        Value::Table(table) if table.form != Form::Inline => Some(Arc::make_mut(table)),
        Value::Array(items) => {
            table_in(Arc::make_mut(items).get_mut(which)?, 0).filter(|table| table.form == Form::Header)
        }
        _ => None,
    }
}

fn follow<'a>(root: &'a mut Table, route: &Route) -> &'a mut Table {
    let step = |table: &'a mut Table, &(place, which): &(usize, usize)| {
        table_in(&mut table.entries[place].item, which)
    };
    route.iter().try_fold(root, step).expect("a route leads through tables")
}

/// Follows keys down from a table, and creates each missing table in this form.
fn descend<'a>(
    mut table: &'a mut Table,
    index: &mut Index,
    route: &mut Route,
    keys: &[SpannedKey],
    form: Form,
) -> Result<&'a mut Table, DuplicateKey> {
    for key in keys {
        let place =
            index.find(table, route, &key.0).unwrap_or_else(|| push(table, key, table_item(form, key.1)));
        let item = &mut table.entries[place].item;
        let listed = item.as_array().map(<[Item]>::len);
        route.push((place, listed.unwrap_or(0).saturating_sub(1)));
        table = table_in(item, route[route.len() - 1].1).ok_or(DuplicateKey(key.1))?;
        match (form, table.form) {
            (Form::Dotted, Form::Header) if listed.is_none() => return Err(DuplicateKey(key.1)),
            (Form::Dotted, Form::Implicit) => table.form = Form::Dotted,
            _ => {}
        }
    }
    Ok(table)
}

impl Assembly {
    pub fn header(&mut self, keys: &[SpannedKey], span: Span, is_array: bool) -> Result<(), DuplicateKey> {
        let (last, above) = keys.split_last().ok_or(DuplicateKey(span))?;
        self.current.clear();
        let parent = descend(&mut self.root, &mut self.index, &mut self.current, above, Form::Implicit)?;
        let place = self.index.find(parent, &self.current, &last.0).unwrap_or_else(|| {
            let list = Item { value: Value::Array(Arc::default()), span };
            push(parent, last, if is_array { list } else { table_item(Form::Implicit, span) })
        });
        let entry = &mut parent.entries[place];
        let is_extendable = entry.item.span == span || !entry.item.is_pair();
        let which = match &mut entry.item.value {
            Value::Array(tables) if is_array && is_extendable => {
                Arc::make_mut(tables).push(table_item(Form::Header, span));
                tables.len() - 1
            }
            Value::Table(table) if !is_array && table.form == Form::Implicit => {
                Arc::make_mut(table).form = Form::Header;
                (entry.key_span, entry.item.span) = (last.1, span);
                0
            }
            _ => return Err(DuplicateKey(last.1)),
        };
        self.current.push((place, which));
        Ok(())
    }

    pub fn pair(&mut self, keys: &[SpannedKey], item: Item) -> Result<(), DuplicateKey> {
        let (last, above) = keys.split_last().ok_or(DuplicateKey(item.span))?;
        let depth = self.current.len();
        let holder = follow(&mut self.root, &self.current);
        let outcome =
            descend(holder, &mut self.index, &mut self.current, above, Form::Dotted).and_then(|table| {
                let is_free = (above.is_empty() || table.form == Form::Dotted)
                    && self.index.find(table, &self.current, &last.0).is_none();
                is_free.then(|| push(table, last, item)).ok_or(DuplicateKey(last.1))
            });
        self.current.truncate(depth);
        outcome.map(drop)
    }

    /// Marks a key as there but unreadable, unless a valid statement has set it.
    pub fn broken(&mut self, route: &Route, key: &SpannedKey, span: Span) {
        let table = follow(&mut self.root, route);
        if self.index.find(table, route, &key.0).is_none() {
            push(table, key, Item { value: Value::Broken, span });
        }
    }
}
