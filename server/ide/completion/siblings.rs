//! Leaves out the keys that conflict with those that an MCP server or a provider already has.

use crate::analysis::Context;
use crate::codex::keys::{FaultKind, Key, Scope, Shape};
use crate::syntax::{Document, dotted, quoted};

/// The keys of these tables exclude each other, as a server's `command` and `url` do.
const HAVE_EXCLUSIVE_KEYS: [&str; 2] = ["mcp_servers", "model_providers"];

/// A test of whether a key fits in `table`. It validates a copy of the table, so it agrees with `check`.
pub fn fits<'a>(cx: &'a Context, table: &'a [&str]) -> impl Fn(&Key) -> bool + 'a {
    let written = matches!(table, [kind, _] if HAVE_EXCLUSIVE_KEYS.contains(kind)).then(|| {
        let entries = cx.root().table(table).into_iter().flat_map(|table| &table.entries);
        let keys = entries.filter(|entry| !entry.item.is_broken());
        let lines = keys
            .filter_map(|entry| cx.keys().get(Scope::Config, &[table, &[&entry.key]].concat()))
            .map(sample);
        format!("[{}]\n{}", dotted(table), String::from_iter(lines))
    });
    let conflicts = |text: String| {
        let faults = cx.keys().validate(Scope::Config, &Document::parse(text).root).faults.into_iter();
        faults.filter(|fault| matches!(fault.kind, FaultKind::Other { .. }) && fault.path.len() > 2).count()
    };
    let before = written.clone().map_or(0, conflicts);
    move |key| written.as_ref().is_none_or(|written| conflicts(written.clone() + &sample(key)) <= before)
}

fn sample(key: &Key) -> String {
    let word = key.words().first().map(|word| quoted(word)).unwrap_or_default();
    let values = [
        (Shape::Boolean, "true"),
        (Shape::Text, "'a'"),
        (Shape::Word, &word),
        (Shape::List, "['a']"),
        (Shape::Integer, "1"),
    ];
    let value =
        values.into_iter().find(|&(shape, _)| key.takes(shape)).map_or("{ a = 'a' }", |(_, value)| value);
    format!("{} = {value}\n", dotted(&[key.name()]))
}
