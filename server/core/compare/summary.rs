//! Changes in words. Those that are alike share a row.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::{AgentChange, AgentState, Changes};
use crate::pricing::{dollars, multiple};
use crate::text::{count, list, plain};

/// More names than this become a count.
const MOST_NAMES: usize = 8;
const MOST_FOLDERS: usize = 2;

pub struct Row {
    /// Whom or what it is about, and where.
    pub subject: String,
    pub before: String,
    pub after: String,
}

pub fn of_agents(changes: &Changes) -> Vec<Row> {
    let rows = changes.agents.iter().map(|change| {
        let name = change.name.as_deref().map_or("the parent".to_owned(), plain);
        let after = describe(&change.after, &change.before) + &remarks(change);
        ((String::new(), describe(&change.before, &change.after), after), name, change.folder.as_deref())
    });
    merged(rows)
}

pub fn of_settings(changes: &Changes) -> Vec<Row> {
    let rows = changes.settings.iter().map(|change| {
        let [before, mut after] = [&change.before, &change.after]
            .map(|value| value.clone().unwrap_or_else(|| "not set".to_owned()));
        if before == after {
            after += ", with other values";
        }
        ((change.key.clone(), before, after), plain(&change.key), change.folder.as_deref())
    });
    merged(rows)
}

/// What rows must share to be merged: a key, and the texts for before and after.
type Likeness = (String, String, String);

fn merged<'a>(rows: impl Iterator<Item = (Likeness, String, Option<&'a str>)>) -> Vec<Row> {
    let mut places: FxHashMap<Likeness, usize> = FxHashMap::default();
    let mut groups: Vec<(Likeness, BTreeSet<String>, BTreeSet<&str>)> = Vec::new();
    for (likeness, name, folder) in rows {
        let place = *places.entry(likeness).or_insert_with_key(|likeness| {
            groups.push((likeness.clone(), BTreeSet::new(), BTreeSet::new()));
            groups.len() - 1
        });
        groups[place].1.insert(name);
        groups[place].2.extend(folder);
    }
    let row = |((_, before, after), names, folders): (Likeness, BTreeSet<String>, BTreeSet<&str>)| {
        let place = match folders.len() {
            0 => String::new(),
            1..=MOST_FOLDERS => format!(" in {}", list(folders, "and")),
            many => format!(" in {}", count(many, "folder")),
        };
        Row { subject: names_or_count(names) + &place, before, after }
    };
    groups.into_iter().map(row).collect()
}

fn names_or_count(names: BTreeSet<String>) -> String {
    let names = Vec::from_iter(names);
    match names.len() {
        ..=MOST_NAMES => names.join(", "),
        many => format!("{} ({}, …)", count(many, "agent"), names[..3].join(", ")),
    }
}

/// The tier and the permissions are named only where they differ.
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

fn remarks(change: &AgentChange) -> String {
    let price = change
        .price_ratio()
        .filter(|&ratio| ratio != 1.0)
        .map(|ratio| format!("{} the price", multiple(ratio)));
    let remarks = Vec::from_iter(
        price.into_iter().chain(change.instructions_changed.then(|| "other instructions".to_owned())),
    );
    if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join(", ")) }
}
