//! Which keys of an agent file reach the child.

use super::agent::{INSTRUCTIONS, NICKNAMES};
use super::spawn::DEFAULT_MODEL;
use super::{Change, Release};

/// A child always has its parent's values for these.
pub const PERMISSION_KEYS: [&str; 3] = ["sandbox_mode", "approval_policy", "default_permissions"];

const ALWAYS_APPLIED: [&str; 9] = [
    "name",
    "description",
    NICKNAMES,
    INSTRUCTIONS,
    "model",
    "model_reasoning_effort",
    "model_reasoning_summary",
    "model_verbosity",
    "personality",
];

/// The features that an agent file can still turn off, and their old names.
const FEATURES_TO_SWITCH_OFF: [&str; 9] = [
    "shell_tool",
    "apps",
    "connectors",
    "personality",
    "plugins",
    "memories",
    "memory_tool",
    "request_permissions_tool",
    "request_permissions",
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applies {
    Yes,
    /// Only the value `false` does anything.
    OnlyOff,
    /// Only some of the keys under it apply.
    InPart,
    /// It applied until this change.
    NoLonger(Change),
    Never,
}

pub fn in_agent_file(path: &[&str], release: &Release) -> Applies {
    let until = |change| if release.has(change) { Applies::NoLonger(change) } else { Applies::Yes };
    let is_limited = release.has(Change::AgentKeysLimited);
    match path {
        [key, ..] if ALWAYS_APPLIED.contains(key) => Applies::Yes,
        [key, ..] if PERMISSION_KEYS.contains(key) => Applies::Never,
        ["service_tier"] => until(Change::AgentTierIgnored),
        ["agents"] if !is_limited => Applies::InPart,
        _ if path == DEFAULT_MODEL => Applies::Never,
        _ if !is_limited => Applies::Yes,
        ["features" | "skills"] | ["skills", "bundled"] => Applies::InPart,
        ["features", name] if FEATURES_TO_SWITCH_OFF.contains(name) => Applies::OnlyOff,
        ["skills", "include_instructions"] | ["skills", "bundled" | "config", "enabled"] => Applies::OnlyOff,
        ["skills", "config", ..] => Applies::Yes,
        _ => until(Change::AgentKeysLimited),
    }
}
