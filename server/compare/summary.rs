//! Describes changes in words. Identical changes share a row.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{AgentState, Changes};
use crate::pricing::dollars;
use crate::text::{count, list, plain};

/// More names than this become a count.
const MOST_NAMES: usize = 8;
const MOST_PLACES: usize = 2;

pub struct ChangeRow {
    /// The agents or the key that changed, and where.
    pub subject: String,
    /// The agents' names, where `subject` only counts them. Otherwise empty.
    pub all_names: Vec<String>,
    pub before: String,
    pub after: String,
    /// The new price divided by the old, where they differ.
    pub price_ratio: Option<f64>,
}

/// A row about one name in one place.
struct UnmergedRow<'a> {
    /// Rows with different topics are never merged.
    topic: &'a str,
    place: Option<&'a str>,
    row: ChangeRow,
}

pub fn of_agents(changes: &Changes) -> Vec<ChangeRow> {
    let rows = changes.agents.iter().map(|change| {
        let remark = if change.instructions_changed { ", other instructions" } else { "" };
        let row = ChangeRow {
            subject: change.name.as_deref().map_or("the parent".to_owned(), plain),
            all_names: Vec::new(),
            before: describe(&change.before, &change.after),
            after: describe(&change.after, &change.before) + remark,
            price_ratio: change.price_ratio().filter(|&ratio| ratio != 1.0),
        };
        UnmergedRow { topic: "", place: change.folder.as_deref(), row }
    });
    merged(rows, "folder")
}

pub fn of_settings(changes: &Changes) -> Vec<ChangeRow> {
    let rows = changes.settings.iter().map(|change| {
        let with_keys = |after: String| match &change.changed_keys[..] {
            [] => after,
            keys => format!("{after}, with a change to {}", list(keys, "and")),
        };
        of_key(&change.key, change.folder.as_deref(), [&change.before, &change.after.clone().map(with_keys)])
    });
    merged(rows, "folder")
}

pub fn of_checks(changes: &Changes) -> Vec<ChangeRow> {
    let rows = changes.checks.iter();
    merged(
        rows.map(|change| of_key(&change.key, Some(&change.file), [&change.before, &change.after])),
        "file",
    )
}

fn of_key<'a>(key: &'a str, place: Option<&'a str>, values: [&Option<String>; 2]) -> UnmergedRow<'a> {
    let [before, mut after] = values.map(|value| value.clone().unwrap_or_else(|| "not set".to_owned()));
    if before == after {
        after += ", with other values";
    }
    UnmergedRow {
        topic: key,
        place,
        row: ChangeRow { subject: plain(key), all_names: Vec::new(), before, after, price_ratio: None },
    }
}

fn merged<'a>(rows: impl Iterator<Item = UnmergedRow<'a>>, kind_of_place: &str) -> Vec<ChangeRow> {
    let mut indices = FxHashMap::default();
    let mut groups: Vec<(ChangeRow, BTreeSet<String>, BTreeSet<&str>)> = Vec::new();
    for UnmergedRow { topic, place, mut row } in rows {
        let name = std::mem::take(&mut row.subject);
        let index = *indices.entry((topic, row.before.clone(), row.after.clone())).or_insert_with(|| {
            groups.push((row, BTreeSet::new(), BTreeSet::new()));
            groups.len() - 1
        });
        groups[index].1.insert(name);
        groups[index].2.extend(place);
    }
    let row = |(row, names, places): (ChangeRow, BTreeSet<String>, BTreeSet<&str>)| {
        let place = match places.len() {
            0 => String::new(),
            1..=MOST_PLACES => format!(" in {}", list(places, "and")),
            many => format!(" in {}", count(many, kind_of_place)),
        };
        match Vec::from_iter(names) {
            names if names.len() <= MOST_NAMES => ChangeRow { subject: names.join(", ") + &place, ..row },
            all_names => ChangeRow { subject: count(all_names.len(), "agent") + &place, all_names, ..row },
        }
    };
    groups.into_iter().map(row).collect()
}

/// Describes `state`. Its tier is named unless both are standard, and a permission only where `other` differs.
fn describe(state: &AgentState, other: &AgentState) -> String {
    let Some(model) = &state.model else { return state.status.name().to_owned() };
    let price = state.price.map(|[input, output]| format!("{}/{}", dollars(input), dollars(output)));
    let if_it_differs =
        |differs: bool, text: Option<String>| text.filter(|_| differs && other.model.is_some());
    let network = state.network.map(|is_on| if is_on { "network on" } else { "network off" }.to_owned());
    let parts = [
        Some(plain(model)),
        state.effort.as_deref().map(plain),
        (state.tier.is_some() || other.tier.is_some())
            .then(|| format!("{} tier", state.tier.as_deref().map_or("standard".to_owned(), plain))),
        price.or_else(|| Some("no price".to_owned())),
        state.runtime.map(|runtime| format!("subagents {runtime}")),
        if_it_differs(state.sandbox != other.sandbox, state.sandbox.map(|mode| format!("sandbox {mode}"))),
        if_it_differs(state.network != other.network, network),
        if_it_differs(
            state.approvals != other.approvals,
            state.approvals.as_deref().map(|policy| format!("approvals {}", plain(policy))),
        ),
        Some(state.status.name().to_owned()),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(", ")
}
