//! One key of one release. Its children are read from the table when they are first needed.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use super::rows::{self, ANY_NAME, Attributes, ITEM, KeyRow, ROOT};
use super::{Learned, removed};
use crate::codex::Release;
use crate::codex::recorded::{self, Range};

/// A kind of value that a key takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Boolean,
    Integer,
    Float,
    /// Any string.
    Text,
    /// One of `Key::words`.
    Word,
    /// A list of strings, numbers or words.
    List,
    TableList,
    Table,
}

/// The release that a `Keys` is for.
pub(super) struct KeyRelease {
    pub release: Release,
    /// The recorded releases on either side. A release between them may have the keys of either.
    recorded: (&'static Release, &'static Release),
    /// Set only for a release that is newer than the key table.
    pub learned: Option<Learned>,
}

impl KeyRelease {
    pub fn new(release: &Release, table_end: &Release, learned: &Learned) -> KeyRelease {
        let recorded = recorded::neighbours(release.min(table_end));
        KeyRelease {
            release: release.clone(),
            recorded,
            learned: (release > table_end).then(|| learned.clone()),
        }
    }

    pub fn has(&self, range: Range) -> bool {
        range.has(self.recorded.0) || range.has(self.recorded.1)
    }
}

pub struct Key {
    of_release: Arc<KeyRelease>,
    /// The path of its table, virtual steps included.
    table: Arc<str>,
    name: Cow<'static, str>,
    row: KeyRow,
    attributes: OnceLock<Attributes>,
    children: OnceLock<Box<[Key]>>,
}

impl Key {
    fn new(of_release: &Arc<KeyRelease>, table: Arc<str>, name: Cow<'static, str>, row: KeyRow) -> Key {
        Key {
            of_release: of_release.clone(),
            table,
            name,
            row,
            attributes: OnceLock::new(),
            children: OnceLock::new(),
        }
    }

    /// A key that has no row: the top of a document, or one that only an agent file has.
    pub(super) fn unrecorded(
        of_release: &Arc<KeyRelease>,
        name: &'static str,
        attributes: &'static str,
    ) -> Key {
        Key::new(
            of_release,
            ROOT.into(),
            name.into(),
            KeyRow { table: ROOT, name, attributes, range: Range::all() },
        )
    }

    /// The last step of its path, or `*` where the user picks the name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// As the table writes it: `mcp_servers.*.url`.
    pub fn path(&self) -> Vec<&str> {
        let steps = self.table.split('.').chain([self.name()]);
        steps.filter(|step| !step.is_empty() && !rows::is_virtual_step(step)).collect()
    }

    pub fn takes(&self, shape: Shape) -> bool {
        let attributes = self.attributes();
        let item_is_table = || self.item().is_some_and(|item| item.attributes().has("table"));
        let item_is_plain = || {
            let plain = [Shape::Boolean, Shape::Integer, Shape::Text, Shape::Word, Shape::List];
            self.item().is_some_and(|item| plain.iter().any(|shape| item.takes(*shape)))
        };
        match shape {
            Shape::Word => attributes.has("words"),
            _ if attributes.has("any") => true,
            Shape::Boolean => attributes.has("boolean"),
            Shape::Integer => attributes.has("integer") || attributes.has("float"),
            Shape::Float => attributes.has("float"),
            Shape::Text => attributes.has("text"),
            Shape::List => item_is_plain(),
            Shape::TableList => item_is_table(),
            Shape::Table => attributes.has("table"),
        }
    }

    /// The words that it, or each item of its list, may be. Old spellings that Codex still takes are left out.
    pub fn words(&self) -> Vec<&str> {
        let attributes = self.item().filter(|_| !self.attributes().has("words")).unwrap_or(self).attributes();
        let is_old = |word: &str| attributes.list("old-words").any(|old| old == word);
        let is_removed = |word: &str| removed::word(&self.of_release.release, self.name(), word).is_some();
        attributes.list("words").filter(|word| !is_old(word) && !is_removed(word)).collect()
    }

    /// What it takes, for a message: "a string", "a list of strings", "a boolean or a table".
    pub fn expects(&self) -> String {
        self.describe_type(false)
    }

    fn describe_type(&self, plural: bool) -> String {
        let attributes = self.attributes();
        let noun = |one: &str, many: &str| if plural { many } else { one }.to_owned();
        let mut kinds = Vec::new();
        kinds.extend(attributes.get("any").map(|_| noun("any value", "values")));
        kinds.extend(attributes.get("boolean").map(|_| noun("a boolean", "booleans")));
        kinds.extend(self.integers().map(|range| noun("an integer", "integers") + &describe_range(&range)));
        kinds.extend(
            attributes
                .get("float")
                .map(|sign| noun("a number", "numbers") + if sign.is_empty() { "" } else { " of 0 or more" }),
        );
        kinds.extend(attributes.get("text").or(attributes.get("words")).map(|rule| match rule {
            "nonempty" => noun("a string that isn't empty", "strings that aren't empty"),
            _ => noun("a string", "strings"),
        }));
        kinds.extend(self.item().map(|item| noun("a list of ", "lists of ") + &item.describe_type(true)));
        kinds.extend(attributes.get("table").map(|_| noun("a table", "tables")));
        kinds.join(" or ")
    }

    /// For an old spelling, the sibling key that is today's name for it.
    pub fn new_name(&self) -> Option<&str> {
        self.attributes().get("renamed")
    }

    /// For a feature, its stage as `codex features list` prints it: `stable`, `deprecated`, `removed` and so on.
    pub fn stage(&self) -> Option<&str> {
        let learned = self.of_release.learned.as_ref().filter(|_| self.is_feature());
        learned.and_then(|learned| learned.stage(self.name())).or(self.attributes().get("stage"))
    }

    /// Whether the table that holds this key must have it.
    pub fn is_required(&self) -> bool {
        self.attributes().has("required")
    }

    pub(super) fn attributes(&self) -> &Attributes {
        self.attributes.get_or_init(|| Attributes::read(self.row.attributes))
    }

    pub(super) fn is_feature(&self) -> bool {
        self.row.table == "features"
    }

    /// Whether a document may have this very name: it isn't `*`, a list's item or a tagged table's form.
    pub(super) fn is_named(&self) -> bool {
        self.name != ANY_NAME && !rows::is_virtual_step(&self.name)
    }

    pub(super) fn full_path(&self) -> String {
        rows::joined(&self.table, &self.name)
    }

    pub(super) fn integers(&self) -> Option<RangeInclusive<i64>> {
        let (low, high) = self.attributes().get("integer")?.split_once("..")?;
        Some(low.parse().unwrap_or(i64::MIN)..=high.parse().unwrap_or(i64::MAX))
    }

    pub(super) fn item(&self) -> Option<&Key> {
        self.attributes().get("list").and_then(|_| self.child(ITEM))
    }

    pub(super) fn child(&self, name: &str) -> Option<&Key> {
        let children = self.children();
        children.binary_search_by(|child| child.name().cmp(name)).ok().map(|place| &children[place])
    }

    /// Sorted by name, virtual steps included.
    pub(super) fn children(&self) -> &[Key] {
        let may_have_any = || self.attributes().has("table") || self.attributes().has("list");
        self.children
            .get_or_init(|| if may_have_any() { self.read_children().into() } else { Box::default() })
    }

    fn read_children(&self) -> Vec<Key> {
        let table: Arc<str> = self.full_path().into();
        let key = |name, row| Key::new(&self.of_release, table.clone(), name, row);
        let source = self.row.inner_table();
        let mut children: Vec<Key> = Vec::new();
        for row in rows::under(&source).filter(|row| self.of_release.has(row.range)) {
            match children.last_mut().filter(|last| last.name == row.name) {
                Some(last) if row.range.has(self.of_release.recorded.1) => last.row = row,
                Some(_) => {}
                None => children.push(key(row.name.into(), row)),
            }
        }
        if let Some(learned) = self.of_release.learned.as_ref().filter(|_| source == "features") {
            let row = KeyRow {
                table: "features",
                name: ANY_NAME,
                attributes: "boolean; unrecorded",
                range: Range::all(),
            };
            children.extend(learned.features.keys().map(|name| key(name.clone().into(), row)));
            children.sort_by(|one, other| one.name.cmp(&other.name));
            children.dedup_by(|later, earlier| later.name == earlier.name);
        }
        children
    }
}

fn describe_range(range: &RangeInclusive<i64>) -> String {
    match (*range.start(), *range.end()) {
        (i64::MIN, i64::MAX) => String::new(),
        (low, _) if low == i64::from(i32::MIN) => " that fits in 32 bits".to_owned(),
        (low, i64::MAX) => format!(" of {low} or more"),
        (i64::MIN, high) => format!(" of {high} or less"),
        (low, high) => format!(" from {low} to {high}"),
    }
}
