//! The changes that only a person may choose, whatever a rule claims for its fix.

use rustc_hash::FxHashMap;

use super::effects::FixEffect;
use crate::codex::layers::profile_of_file;
use crate::codex::permissions::{Permissions, SandboxMode};
use crate::core::compare::settings::{Area, area_of};
use crate::core::compare::values::ValueChange;
use crate::syntax::{Entry, Item, Value};
use crate::text::{code, folded};

const WIDER_SANDBOX: &str = "it widens the sandbox";
const FEWER_APPROVALS: &str = "Codex would ask for fewer approvals";
const MORE_NETWORK: &str = "it opens the network";

/// Parts of the names that people give to a setting that is meant to hold an agent back.
const GUARD_WORDS: [&str; 24] = [
    "readonly",
    "writ",
    "disable",
    "enable",
    "deny",
    "denied",
    "allow",
    "block",
    "forbid",
    "restrict",
    "exclu",
    "sandbox",
    "approv",
    "confirm",
    "permission",
    "access",
    "trust",
    "network",
    "guard",
    "safe",
    "secur",
    "tools",
    "isolat",
    "hook",
];

/// Tables whose keys are names that the user picks.
const NAMED_TABLES: [&str; 6] =
    ["agents", "mcp_servers", "model_providers", "projects", "profiles", "plugins"];

/// Why one fix's changes to its files are for a person to choose, if they are.
pub fn reason_for_manual(effects: &[FixEffect], is_setting: impl Fn(&[&str]) -> bool) -> Option<String> {
    let at_home = kept_in_place(effects);
    let settings =
        effects.iter().zip(at_home).filter(|(effect, is_kept)| !is_kept && is_setting(&effect.change.path));
    let settings = settings.map(|(effect, _)| &effect.change);
    let of_value = settings.filter_map(|change| widening(change).or_else(|| redirection(change))).next();
    let reason =
        of_value.or_else(|| lifts_from_profile(effects).then_some("it takes a value out of its profile"));
    reason.map(str::to_owned).or_else(|| {
        let guard = lost_guard(effects)?;
        Some(format!("{} looks like a guard, and would be gone", code(guard)))
    })
}

/// For each change, whether it is one half of a move that grants nothing: of a profile's value to that
/// profile's file, or of a rule that forbids something to where Codex takes it.
fn kept_in_place(effects: &[FixEffect]) -> Vec<bool> {
    let (mut removed, mut added) = (FxHashMap::default(), FxHashMap::default());
    for effect in effects {
        removed.extend(effect.change.before.map(|entry| (in_profile(effect), &entry.item)));
        added.extend(effect.change.after.map(|entry| (in_profile(effect), &entry.item)));
    }
    let is_denial = |entry: Option<&Entry>| forbids(entry.map(|entry| &entry.item));
    let denials = |side: &dyn Fn(&ValueChange) -> bool| {
        effects.iter().filter(|effect| effect.change.path[0] == "permissions" && side(&effect.change)).count()
    };
    let keeps_denials =
        denials(&|change| is_denial(change.after)) >= denials(&|change| is_denial(change.before));
    let is_kept = |effect: &FixEffect| {
        let (place, change) = (in_profile(effect), &effect.change);
        let is_same = removed.get(&place).zip(added.get(&place)).is_some_and(|(old, new)| old.same_as(new));
        place.0.is_some() && is_same
            || change.path[0] == "permissions"
                && change.after.is_none()
                && is_denial(change.before)
                && keeps_denials
    };
    effects.iter().map(is_kept).collect()
}

/// The profile that a value is in, if any, and its path within that.
fn in_profile<'a>(effect: &'a FixEffect) -> (Option<&'a str>, &'a [&'a str]) {
    match &effect.change.path[..] {
        ["profiles", name, path @ ..] if !path.is_empty() => (Some(name), path),
        path => (profile_of_file(&effect.file.path), path),
    }
}

fn forbids(item: Option<&Item>) -> bool {
    item.is_some_and(|item| item.as_bool() == Some(false) || matches!(item.as_str(), Some("deny" | "none")))
}

/// The same for what the layers add up to: taking a key from one can let a wider one through.
pub fn resolved_widening(before: &Permissions, after: &Permissions) -> Option<&'static str> {
    let has_new_path = after.writable_paths.iter().any(|path| !before.writable_paths.contains(path));
    let gains_sandbox =
        before.lacks_sandbox && !after.lacks_sandbox && after.sandbox.value > SandboxMode::ReadOnly;
    if after.sandbox.value > before.sandbox.value || has_new_path || gains_sandbox {
        Some(WIDER_SANDBOX)
    } else if after.network.value && !before.network.value {
        Some(MORE_NETWORK)
    } else {
        let [before, after] =
            [before, after].map(|permissions| approval_rank(Some(&permissions.approval.value)));
        (after > before).then_some(FEWER_APPROVALS)
    }
}

/// From the policy that asks most. A word that Codex doesn't know grants no more than its default.
fn approval_rank(policy: Option<&str>) -> u8 {
    match policy {
        Some("untrusted") => 0,
        Some("on-failure" | "granular") => 2,
        Some("never") => 3,
        _ => 1,
    }
}

fn widening(change: &ValueChange) -> Option<&'static str> {
    let [before, after] = [change.before, change.after].map(|entry| entry.map(|entry| &entry.item));
    let [old, new] = [before, after].map(|item| item.and_then(Item::as_str));
    let (turns_on, stops_being_on) = (is_true(after), is_true(before));
    let sandbox = |mode: Option<SandboxMode>| mode.unwrap_or(SandboxMode::WorkspaceWrite);
    let (is_wider, reason) = match change.path[..] {
        ["sandbox_mode"] => (
            sandbox(new.and_then(SandboxMode::named)) > sandbox(old.and_then(SandboxMode::named)),
            WIDER_SANDBOX,
        ),
        // A profile of the user's own may grant anything.
        ["default_permissions"] => {
            let new = new.map(|name| SandboxMode::of_profile(name).unwrap_or(SandboxMode::FullAccess));
            (sandbox(new) > sandbox(old.and_then(SandboxMode::of_profile)), WIDER_SANDBOX)
        }
        ["sandbox_workspace_write", "network_access"] => (turns_on, MORE_NETWORK),
        ["sandbox_workspace_write", "writable_roots"] => (has_new_item(before, after), WIDER_SANDBOX),
        ["sandbox_workspace_write", _] => (stops_being_on, WIDER_SANDBOX),
        ["permissions", _, "description"] => return None,
        // Without the proxy, a list of domains limits nothing.
        ["features", "network_proxy"] | ["features", "network_proxy", "enabled"] => {
            (stops_being_on, MORE_NETWORK)
        }
        ["permissions", _, "network", ..] | ["features", "network_proxy", ..] => {
            (!forbids(after), MORE_NETWORK)
        }
        ["permissions", ..] | ["windows", "sandbox"] => (!forbids(after), WIDER_SANDBOX),
        ["approval_policy"] => (approval_rank(new) > approval_rank(old), FEWER_APPROVALS),
        ["approval_policy", ..] => (true, FEWER_APPROVALS),
        [.., "approvals_reviewer"] => (new.is_some_and(|who| who != "user"), FEWER_APPROVALS),
        [.., key] if key.ends_with("approval_mode") => {
            (new != Some("prompt") && (new.is_some() || old == Some("prompt")), FEWER_APPROVALS)
        }
        ["projects", _, "trust_level"] => (new == Some("trusted"), "it trusts a project"),
        ["hooks", "state", ..] => (!forbids(after), "it trusts a hook"),
        _ => return None,
    };
    is_wider.then_some(reason)
}

fn is_true(item: Option<&Item>) -> bool {
    item.and_then(Item::as_bool) == Some(true)
}

fn has_new_item(before: Option<&Item>, after: Option<&Item>) -> bool {
    let [old, new] = [before, after].map(|list| list.and_then(Item::as_array).unwrap_or_default());
    new.iter().any(|item| old.iter().all(|known| !known.same_as(item)))
}

fn redirection(change: &ValueChange) -> Option<&'static str> {
    let is_elsewhere = match change.path[..] {
        ["model_providers", _, key] => key.ends_with("_url"),
        ["model_providers", ..] => false,
        ["mcp_servers", _, "url"] => change.before.is_some() && change.after.is_some(),
        ["model_provider"] => {
            let name = |entry: Option<&Entry>| {
                entry.map_or(Some("openai".to_owned()), |entry| entry.item.as_str().map(folded))
            };
            name(change.before) != name(change.after)
        }
        _ => matches!(area_of(&change.path), Some((Area::Endpoint, _))),
    };
    let is_same_host = change.before.zip(change.after).is_some_and(|(old, new)| {
        // Quotes around an address send nothing anywhere that its author didn't write.
        old.item.is_broken() || authority(&old.item).is_some_and(|host| Some(host) == authority(&new.item))
    });
    (is_elsewhere && !is_same_host).then_some("requests would go to another provider or address")
}

/// The host and port of an address, which may lack its scheme.
fn authority(address: &Item) -> Option<&str> {
    let address = address.as_str()?.trim();
    address.split_once("://").map_or(address, |(_, rest)| rest).split(['/', '?', '#']).next()
}

fn lifts_from_profile(effects: &[FixEffect]) -> bool {
    effects.iter().any(|effect| effect.change.after.is_none() && in_profile(effect).0.is_some())
        && effects.iter().any(|effect| effect.change.after.is_some() && in_profile(effect).0.is_none())
}

/// A guard that goes, with no value or other guard in its place.
fn lost_guard<'a>(effects: &[FixEffect<'a>]) -> Option<&'a str> {
    let changes = || effects.iter().map(|effect| &effect.change);
    let mut added: Vec<_> = changes().filter_map(|change| Some((&change.path, change.after?))).collect();
    // Nesting a hook turns several values into one list.
    let nests_hook = added.iter().any(|(path, _)| path[0] == "hooks");
    let mut replace = |is_heir: &dyn Fn(&[&str], &Entry) -> bool| {
        added
            .iter()
            .position(|(path, entry)| is_heir(path, entry))
            .map(|place| added.swap_remove(place))
            .is_some()
    };
    let removed =
        changes().filter(|change| change.after.is_none() && !(nests_hook && change.path[0] == "hooks"));
    let mut guards: Vec<_> = removed
        .filter_map(|change| Some((change.before?, guard_in(&change.path, change.before?)?)))
        .collect();
    guards.retain(|(guard, _)| !replace(&|_, entry| entry.item.same_as(&guard.item)));
    guards.retain(|_| !replace(&|path, entry| guard_in(path, entry).is_some()));
    guards.first().map(|&(_, key)| key)
}

/// The key that makes a value look like a guard.
fn guard_in<'a>(path: &[&'a str], entry: &Entry) -> Option<&'a str> {
    let keys = &path[if path.len() > 2 && NAMED_TABLES.contains(&path[0]) { 2 } else { 0 }..];
    let has_word = |key: &&&str| GUARD_WORDS.iter().any(|word| folded(key).contains(word));
    let is_read_only = matches!(&entry.item.value, Value::String(text) if folded(text) == "readonly");
    keys.iter().find(has_word).or(keys.last().filter(|_| is_read_only)).copied()
}
