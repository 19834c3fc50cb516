//! What Codex refuses in a `requirements.toml` that has the right types.

use super::{
    ALLOWED_APPROVALS, ALLOWED_MODES, ALLOWED_PROFILES, ALLOWED_PROVIDERS, ALLOWED_REVIEWERS, FEATURES,
};
use crate::codex::keys::{Effect, Fault, FaultKind};
use crate::codex::permissions::{DEFAULT_PERMISSIONS, SandboxMode};
use crate::syntax::{Item, Table};

/// The only feature that the requirements may give a table of settings.
const WITH_SETTINGS: &str = "runtime_agent_instances";

const NEVER_EMPTY: [&[&str]; 5] = [
    &[ALLOWED_APPROVALS],
    &[ALLOWED_REVIEWERS],
    &[ALLOWED_PROVIDERS],
    &["allowed_login_methods"],
    &["rules", "prefix_rules"],
];

pub fn refusal(path: &[&str], reason: &str) -> Fault {
    Fault::at_keys(path, FaultKind::Other { reason: reason.into() }, Effect::Unusable)
}

/// The strings of a list.
pub fn words<'a>(table: &'a Table, key: &str) -> Option<Vec<&'a str>> {
    Some(table.get(key)?.item.as_array()?.iter().filter_map(Item::as_str).collect())
}

pub fn allows_profile(requirements: &Table, name: &str) -> bool {
    requirements.flag(&[ALLOWED_PROFILES, name]) == Some(true)
}

/// `kept` is the part of `root` that has no fault so far.
pub fn check(root: &Table, kept: &Table, faults: &mut Vec<Fault>) {
    let is_empty = |path: &&&[&str]| kept.find(path).and_then(|list| list.item.as_array()) == Some(&[]);
    faults.extend(NEVER_EMPTY.iter().filter(is_empty).map(|path| refusal(path, "the list can't be empty")));
    if words(kept, ALLOWED_MODES).is_some_and(|modes| !modes.contains(&SandboxMode::ReadOnly.name())) {
        faults.push(refusal(&[ALLOWED_MODES], "the list must have `read-only`"));
    }
    for name in FEATURES {
        let features = kept.entries_in(&[name]).iter();
        for feature in features.filter(|it| it.item.as_table().is_some() && it.key != WITH_SETTINGS) {
            let kind = FaultKind::WrongType { expected: "a boolean".into() };
            faults.push(Fault::at_keys(&[name, &feature.key], kind, Effect::Unusable));
        }
    }
    if FEATURES.iter().all(|name| kept.get(name).is_some()) {
        let kind = FaultKind::TwoNames { new_name: FEATURES[0].into() };
        faults.push(Fault::at_keys(&FEATURES[1..], kind, Effect::Unusable));
    }
    if [DEFAULT_PERMISSIONS, ALLOWED_PROFILES]
        .iter()
        .all(|key| root.get(key).is_some() == kept.get(key).is_some())
    {
        faults.extend(default_profile_fault(kept));
    }
}

fn default_profile_fault(kept: &Table) -> Option<Fault> {
    let allows = |mode: SandboxMode| allows_profile(kept, mode.profile());
    let (key, reason) = match (kept.string(&[DEFAULT_PERMISSIONS]), kept.get(ALLOWED_PROFILES)) {
        (Some(_), None) => (DEFAULT_PERMISSIONS, "a default needs `[allowed_permission_profiles]` beside it"),
        (Some(name), Some(_)) if !allows_profile(kept, name) => {
            (DEFAULT_PERMISSIONS, "the profile must be one that `[allowed_permission_profiles]` allows")
        }
        (None, Some(_)) if !(allows(SandboxMode::ReadOnly) && allows(SandboxMode::WorkspaceWrite)) => (
            ALLOWED_PROFILES,
            "both `:read-only` and `:workspace` must be allowed, unless `default_permissions` is set",
        ),
        _ => return None,
    };
    Some(refusal(&[key], reason))
}
