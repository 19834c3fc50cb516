//! Fixes that say in Codex's own keys what was written for another tool, an older release or from memory.

pub mod network;
mod provider;
mod server;
mod table;

use super::reshape::{as_switch, name_each_table};
use super::{Fix, Safety};
use crate::analysis::key_faults::Located;
use crate::analysis::{Context, FileKind};
use crate::codex::keys::{Problem, Scope};
use crate::syntax::{Edit, Entry, Pair, dotted, quoted};
use crate::text::{code, folded};

/// The best first. Empty where it takes more than a rename, and no equivalent is known.
pub fn fixes(cx: &Context, found: &Located) -> Vec<Fix> {
    if cx.subject.kind() == FileKind::Requirements {
        return Vec::new();
    }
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
        [_, .., "disabled" | "disable"] => invert(cx, found),
        [_] | ["features", _] => setting(cx, found.entry),
        _ => None,
    };
    if fixes.is_empty() { general().into_iter().collect() } else { fixes }
}

/// Replaces a switch by the setting that Codex has for it.
pub fn setting(cx: &Context, entry: &Entry) -> Option<Fix> {
    let is_this = |other: &Entry| other.key_span == entry.key_span;
    let pair = equivalent(cx, entry).filter(|pair| cx.root().find(&pair.path).is_none_or(is_this))?;
    if let [key] = pair.path[..]
        && cx.root().get(&entry.key).is_some_and(is_this)
    {
        return Some(replace_in_place(cx, entry, key, &pair.value));
    }
    let title = format!("Change to {}", code(&format!("{} = {}", dotted(&pair.path), pair.value)));
    Some(Fix::new(title, cx.file(), cx.document().replace_entries(&[entry], vec![pair])?))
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

/// `disabled = true`, in a table that has `enabled`.
fn invert(cx: &Context, found: &Located) -> Option<Fix> {
    cx.keys()
        .get(cx.scope(), &[found.table_path(), &["enabled"]].concat())
        .filter(|key| key.name() == "enabled")?;
    let is_enabled = !as_switch(found.item)?;
    let mut fix = replace_in_place(cx, found.entry, "enabled", &is_enabled.to_string());
    if let Some(other) = found.table(cx).get("enabled") {
        let edits = cx
            .document()
            .remove(found.entry)
            .into_iter()
            .chain([Edit::replace(other.item.span, is_enabled.to_string())]);
        let is_agreed = other.item.as_bool() == Some(is_enabled);
        fix = Fix::new(fix.title, cx.file(), edits).claim(if is_agreed {
            Safety::Unsafe
        } else {
            Safety::Manual
        });
    }
    Some(fix)
}

fn replace_in_place(cx: &Context, entry: &Entry, key: &str, value: &str) -> Fix {
    let edits = [Edit::replace(entry.key_span, key), Edit::replace(entry.item.span, value)];
    Fix::new(format!("Change to {}", code(&format!("{key} = {value}"))), cx.file(), edits)
}
