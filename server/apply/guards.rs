//! The changes that widen a permission or send requests elsewhere. Only a person may choose one.

use crate::codex::permissions::{Permissions, SANDBOX_MODE, SandboxMode};
use crate::codex::{Os, Setup};
use crate::compare::settings::{Area, area_of};
use crate::compare::values::ValueChange;
use crate::syntax::{Entry, Item};
use crate::text::folded;

const WIDER_SANDBOX: &str = "it widens the sandbox";
const FEWER_APPROVALS: &str = "Codex would ask for fewer approvals";
const MORE_NETWORK: &str = "it opens the network";

/// Why only a person may make this change to a setting. `None` if a bulk fix may make it.
pub fn of_setting(change: &ValueChange) -> Option<&'static str> {
    widening(change).or_else(|| redirection(change))
}

fn forbids(item: Option<&Item>) -> bool {
    item.is_some_and(|item| item.as_bool() == Some(false) || matches!(item.as_str(), Some("deny" | "none")))
}

/// The permissions to compare around a fix. An invalid `sandbox_mode` grants no more than the layers below it.
pub fn granted(setup: &Setup) -> Permissions {
    let mut permissions = setup.permissions.clone();
    // Windows without a sandbox grants less than the config asks for, but a teammate's machine grants it all.
    if permissions.lacks_sandbox {
        permissions = Permissions { lacks_sandbox: true, ..Permissions::resolve(&setup.config, Os::Linux) };
    }
    let written = setup.config.parts.iter().rev().filter_map(|part| part.kept.get(SANDBOX_MODE));
    let mut modes = written.map(|entry| entry.item.as_str().and_then(SandboxMode::named));
    if modes.next() == Some(None) {
        permissions.sandbox.value = modes.flatten().take(1).fold(permissions.sandbox.value, Ord::min);
    }
    permissions
}

/// Why the merged permissions are wider, if they are. Removing a key can expose a lower layer's wider value.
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

/// A higher rank asks for fewer approvals. An unknown policy ranks as Codex's default.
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
