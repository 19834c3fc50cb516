//! The values in which two TOML tables differ.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::syntax::{Entry, Table, Value};

/// A value, other than a table, that was added, removed or changed. A list counts as one value.
pub struct ValueChange<'a> {
    pub path: Vec<&'a str>,
    pub before: Option<&'a Entry>,
    pub after: Option<&'a Entry>,
}

pub fn changed_values<'a>(before: &'a Table, after: &'a Table) -> Vec<ValueChange<'a>> {
    let mut changes = Vec::new();
    compare_tables(&before.entries, &after.entries, &mut Vec::new(), &mut changes);
    changes
}

fn compare_tables<'a>(
    before: &'a [Entry],
    after: &'a [Entry],
    path: &mut Vec<&'a str>,
    changes: &mut Vec<ValueChange<'a>>,
) {
    let mut unpaired: FxHashMap<&str, &Entry> = after.iter().map(|entry| (&*entry.key, entry)).collect();
    for old in before {
        compare_entries(&old.key, Some(old), unpaired.remove(&*old.key), path, changes);
    }
    for new in after.iter().filter(|entry| unpaired.contains_key(&*entry.key)) {
        compare_entries(&new.key, None, Some(new), path, changes);
    }
}

fn compare_entries<'a>(
    key: &'a str,
    before: Option<&'a Entry>,
    after: Option<&'a Entry>,
    path: &mut Vec<&'a str>,
    changes: &mut Vec<ValueChange<'a>>,
) {
    let table = |entry: Option<&'a Entry>| match &entry?.item.value {
        Value::Table(table) => Some(table),
        _ => None,
    };
    let (old_table, new_table) = (table(before), table(after));
    if old_table.zip(new_table).is_some_and(|(old, new)| Arc::ptr_eq(old, new)) {
        return;
    }
    path.push(key);
    let (before, after) = (before.filter(|_| old_table.is_none()), after.filter(|_| new_table.is_none()));
    let is_same = before.zip(after).is_some_and(|(old, new)| old.item.same_as(&new.item));
    if before.or(after).is_some() && !is_same {
        changes.push(ValueChange { path: path.clone(), before, after });
    }
    let entries = |table: Option<&'a Arc<Table>>| table.map_or(&[][..], |table| &table.entries);
    compare_tables(entries(old_table), entries(new_table), path, changes);
    path.pop();
}
