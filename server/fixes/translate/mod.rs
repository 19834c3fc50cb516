//! Fixes that say in Codex's own keys what was written for another tool, an older release or from memory.

pub mod network;
mod provider;
mod server;
mod table;

use super::Fix;
use super::reshape::{as_switch, name_each_table};
use crate::analysis::Context;
use crate::analysis::key_faults::Located;
use crate::codex::keys::{Problem, Scope};
use crate::syntax::{Edit, Entry, Pair, dotted, quoted};
use crate::text::{code, folded};

/// The best first. Empty where it takes more than a rename, and no equivalent is known.
pub fn fixes(cx: &Context, found: &Located) -> Vec<Fix> {
    let is_misread = matches!(found.fault.problem, Problem::UnknownKey | Problem::WrongType { .. });
    let fixes = match found.path[..] {
        ["mcp_servers", _, _] if is_misread && found.item.as_table().is_none() => server::fixes(cx, found),
        [_] | ["model_providers", _] if cx.scope() == Scope::Config => provider::fixes(cx, found),
        _ => Vec::new(),
    };
    let general = || match found.path[..] {
        _ if !is_misread || found.item.span != found.entry.item.span => None,
        ["agents" | "mcp_servers" | "model_providers"] => name_each_table(cx, found.entry),
        _ if found.item.as_table().is_some() => table::fix(cx, found),
        [_] | ["features", _] => setting(cx, found.entry),
        _ => None,
    };
    if fixes.is_empty() { general().into_iter().collect() } else { fixes }
}

/// Replaces a switch by the setting that Codex has for it.
pub fn setting(cx: &Context, entry: &Entry) -> Option<Fix> {
    let is_free =
        |pair: &Pair| cx.root().find(&pair.path).is_none_or(|other| other.key_span == entry.key_span);
    replace(cx, entry, equivalent(cx, entry).filter(is_free)?)
}

fn equivalent<'a>(cx: &Context<'a>, entry: &Entry) -> Option<Pair<'a>> {
    let is_on = as_switch(&entry.item)?;
    let (path, value): (&[&str], _) = match &*folded(&entry.key) {
        "websearch" | "websearchrequest" => {
            (&["web_search"], quoted(if is_on { "live" } else { "disabled" }))
        }
        "websearchcached" if is_on => (&["web_search"], quoted("cached")),
        "network" | "networkaccess" | "allownetwork" if cx.scope() == Scope::Config => {
            (&network::WORKSPACE_ACCESS, is_on.to_string())
        }
        "readonly" if is_on && cx.scope() == Scope::Config => (&["sandbox_mode"], quoted("read-only")),
        _ => return None,
    };
    Some(cx.document().pair_at(entry, path).with_value(value))
}

/// Puts a pair in place of an entry: on the same line, if both are in one table. The title shows the value.
fn replace(cx: &Context, entry: &Entry, pair: Pair) -> Option<Fix> {
    let (key, table) = pair.path.split_last()?;
    let neighbour = cx.root().table(table).and_then(|table| table.get(&entry.key));
    let is_in_place = neighbour.is_some_and(|neighbour| neighbour.key_span == entry.key_span);
    let written = if is_in_place { dotted(&[key]) } else { dotted(&pair.path) };
    let title = format!("Change to {}", code(&format!("{written} = {}", pair.value)));
    let edits = match is_in_place {
        true => vec![Edit::replace(entry.key_span, written), Edit::replace(entry.item.span, pair.value)],
        false => cx.document().replace_entries(&[entry], vec![pair])?,
    };
    Some(Fix::new(title, cx.file(), edits))
}
