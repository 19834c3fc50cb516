//! Reads `data/keys.tsv` in place. Its rows are sorted, so those of one table are found by bisection.

use std::sync::LazyLock;

use crate::codex::Release;
use crate::codex::recorded::{self, Range};

const KEYS: &str = include_str!("../data/keys.tsv");
const REQUIREMENTS: &str = include_str!("../data/requirements.tsv");

/// How the table writes the top of a document, a name that the user picks, and the items of a list.
pub const ROOT: &str = ".";
pub const ANY_NAME: &str = "*";
pub const ITEM: &str = "[]";
/// The top of a `requirements.toml`. With its `=`, it is a virtual step.
pub const REQUIREMENTS_ROOT: &str = "file=requirements";

/// What is recorded of a key, such as `integer 1..; required`: each attribute's first word, and its rest.
pub struct Attributes(Box<[(&'static str, &'static str)]>);

impl Attributes {
    pub fn read(text: &'static str) -> Attributes {
        Attributes(text.split("; ").map(|one| one.split_once(' ').unwrap_or((one, ""))).collect())
    }

    pub fn get(&self, name: &str) -> Option<&'static str> {
        self.0.iter().find(|fact| fact.0 == name).map(|fact| fact.1)
    }

    pub fn has(&self, name: &str) -> bool {
        self.get(name).is_some()
    }

    pub fn starts_with(&self, name: &str) -> bool {
        self.0[0].0 == name
    }

    pub fn list(&self, name: &str) -> impl Iterator<Item = &'static str> + use<> {
        self.get(name).unwrap_or_default().split_ascii_whitespace()
    }
}

#[derive(Clone, Copy)]
pub struct KeyRow {
    pub table: &'static str,
    pub name: &'static str,
    pub attributes: &'static str,
    pub range: Range,
}

impl KeyRow {
    fn read(line: &'static str) -> KeyRow {
        let (row, range) = recorded::row(line);
        let (table, rest) = row.split_once('\t').expect("a row has a table");
        let (name, attributes) = rest.split_once('\t').expect("a row has a name");
        KeyRow { table, name, attributes, range }
    }

    /// The table that holds the rows of this key's children.
    pub fn inner_table(self) -> String {
        Attributes::read(self.attributes)
            .get("like")
            .map_or_else(|| joined(self.table, self.name), str::to_owned)
    }
}

pub fn joined(table: &str, name: &str) -> String {
    if table == ROOT { name.to_owned() } else { [table, ".", name].concat() }
}

/// A list's items and the forms of a tagged table (`type=command`) are steps in the table's paths that no document has.
pub fn is_virtual_step(name: &str) -> bool {
    name == ITEM || name.contains('=')
}

/// The rows of one table in every release, sorted by name.
pub fn under(table: &str) -> impl Iterator<Item = KeyRow> + use<> {
    let prefix = [table, "\t"].concat();
    let rows = if table.starts_with(REQUIREMENTS_ROOT) { REQUIREMENTS } else { KEYS };
    let bytes = rows.as_bytes();
    let line_start = |offset: usize| memchr::memrchr(b'\n', &bytes[..offset]).map_or(0, |end| end + 1);
    let (mut low, mut high) = (0, bytes.len());
    while low < high {
        let middle = low.midpoint(high);
        if &bytes[line_start(middle)..] < prefix.as_bytes() { low = middle + 1 } else { high = middle }
    }
    rows[low..].lines().take_while(move |line| line.starts_with(&prefix)).map(KeyRow::read)
}

/// The tables that have a key of this name in any release. A table may be listed more than once.
pub fn tables_with(name: &str) -> Vec<&'static str> {
    static BY_NAME: LazyLock<Vec<(&str, &str)>> = LazyLock::new(|| {
        let name_and_table = |line: &'static str| {
            let (table, rest) = line.split_once('\t')?;
            Some((rest.split_once('\t')?.0, table))
        };
        let mut rows: Vec<_> = KEYS.lines().filter_map(name_and_table).collect();
        rows.sort_unstable();
        rows
    });
    let from = BY_NAME.partition_point(|&(other, _)| other < name);
    BY_NAME[from..].iter().take_while(|&&(other, _)| other == name).map(|&(_, table)| table).collect()
}

/// Every word that a key takes, in any release.
pub fn all_words() -> impl Iterator<Item = &'static str> {
    let lists = KEYS.split("words ").skip(1).filter_map(|rest| rest.split([';', '\t']).next());
    lists.flat_map(str::split_ascii_whitespace)
}

pub fn lifetime(root: &str, path: &[&str]) -> Option<(Release, Release)> {
    Some(range_under(root, path, Range::all())?.ends())
}

fn range_under(table: &str, path: &[&str], within: Range) -> Option<Range> {
    let (name, rest) = path.split_first()?;
    let range_through = |row: KeyRow| {
        let range = row.range.overlap(within)?;
        match row.name {
            own if own == *name && rest.is_empty() => Some(range),
            own if own == *name || own == ANY_NAME => range_under(&row.inner_table(), rest, range),
            own if is_virtual_step(own) => range_under(&row.inner_table(), path, range),
            _ => None,
        }
    };
    under(table).filter_map(range_through).reduce(Range::hull)
}
