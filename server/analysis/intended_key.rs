//! Which of Codex's keys an unknown one was meant to be, and where a misplaced one belongs.

use crate::analysis::{Context, translations};
use crate::codex::keys::{Key, Scope, Shape};
use crate::syntax::{Entry, Item, Table, Value};
use crate::text::only_near;

#[derive(Clone, Copy)]
pub struct Intended<'a> {
    pub name: &'a str,
    /// The entry of the same table that already sets this key.
    pub set_by: Option<&'a Entry>,
}

/// The key that an unknown `entry` stands for, by a translation or as a misspelling. `holder` is the entry's table.
pub fn in_table<'a>(
    cx: &Context<'a>,
    path: &[&'a str],
    holder: &'a Table,
    entry: &'a Entry,
) -> Option<Intended<'a>> {
    let table = &path[..path.len() - 1];
    let siblings = cx.keys().children(cx.scope(), table);
    let current_name = |key: &'a Key| key.new_name().unwrap_or(key.name());
    let translated = || translations::of(cx, path, entry)?.to.strip_prefix(table)?.first().copied();
    let respelt = || {
        let near = only_near(&entry.key, siblings.iter().map(|known| known.name()))?;
        let known = siblings.iter().copied().find(|known| known.name() == near)?;
        fits_but_for_spelling(known, &entry.item).then(|| current_name(known))
    };
    let name = translated().or_else(respelt)?;
    let mut names = siblings.iter().filter(|other| current_name(other) == name);
    Some(Intended { name, set_by: names.find_map(|other| holder.get(other.name())) })
}

/// The path where a misplaced entry belongs, if there is just one and the file doesn't set it yet.
pub fn proper_path<'a>(
    cx: &Context<'a>,
    path: &[&'a str],
    entry: &'a Entry,
    is_unknown: bool,
) -> Option<Vec<&'a str>> {
    let key = entry.key.as_str();
    let fits_at =
        |path: &[&str]| cx.keys().get(cx.scope(), path).is_some_and(|known| fits(known, &entry.item));
    let found = match *path {
        // A profile's keys move with the whole profile, to its own file.
        ["profiles", ..] => return None,
        ["permissions", profile, _] if is_unknown && fits_at(&["permissions", profile, "network", key]) => {
            vec!["permissions", profile, "network", key]
        }
        // A line appended below a map of strings, such as `[mcp_servers.x.env]`, belongs to the map's owner. An entry
        // in braces was put there on purpose.
        [ref owner @ .., _, _]
            if !is_unknown && !entry.in_braces && !owner.is_empty() && fits_at(&[owner, &[key]].concat()) =>
        {
            [owner, &[key]].concat()
        }
        _ if fits_at(&[key]) => vec![key],
        _ if !is_unknown || cx.scope() == Scope::Agent || !entry.item.is_pair() => return None,
        // A key under a name that the user chose, such as a server's, was meant for that table.
        [_, name, _, ..]
            if !cx.keys().children(cx.scope(), &path[..1]).iter().any(|it| it.name() == name) =>
        {
            return None;
        }
        _ => only_table_with(cx, key).filter(|found| fits_at(found))?,
    };
    Some(found).filter(|found| found != path && cx.root().find(found).is_none())
}

/// The path of a key, where just one top-level table has a key of that name.
fn only_table_with<'a>(cx: &Context<'a>, key: &str) -> Option<Vec<&'a str>> {
    let mut keys = cx.keys().named(key);
    keys.retain(|known| known.path().len() == 2 && !matches!(known.stage(), Some("deprecated" | "removed")));
    keys.retain(|known| known.new_name().is_none() || known.path()[0] != "features");
    keys.pop().filter(|_| keys.is_empty()).map(Key::path)
}

/// Like `fits`, but any string counts for a key that takes fixed words.
pub fn fits_but_for_spelling(key: &Key, item: &Item) -> bool {
    fits(key, item) || key.takes(Shape::Word) && item.as_str().is_some()
}

/// Whether a key takes the item's type or, if the key takes fixed words, the item's word.
pub fn fits(key: &Key, item: &Item) -> bool {
    match &item.value {
        Value::String(text) => key.takes(Shape::Text) || key.words().contains(&text.as_str()),
        Value::Integer(_) => key.takes(Shape::Integer) || key.takes(Shape::Float),
        Value::Float(_) => key.takes(Shape::Float),
        Value::Boolean(_) => key.takes(Shape::Boolean),
        Value::Array(_) => key.takes(Shape::List) || key.takes(Shape::TableList),
        Value::Table(_) => key.takes(Shape::Table),
        Value::Datetime(_) | Value::Null | Value::Broken => false,
    }
}
