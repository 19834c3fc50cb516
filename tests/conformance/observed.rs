//! What one release did with one case: a line of a suite's observations.

use std::collections::{BTreeMap, BTreeSet};

use codex_agents_lsp::internals::codex::{Release, Runtime};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Observed {
    pub case: String,
    pub codex: Release,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fatal: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Thread>,
    /// The custom agents that a V2 parent was offered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub agents: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub child: Option<Thread>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub child_used_another_provider: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spawn_error: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub session: Effects,
}

/// What only a session shows. The terminal interface shows `turn`, `requests`, `shell` and `saw` alone.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct Effects {
    /// `completed`, `failed` or `no end`. `None` where Codex didn't start.
    #[serde(skip_serializing_if = "is_default")]
    pub turn: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub errors: BTreeSet<String>,
    /// The path and the authorization of each POST to the scripted model's port.
    #[serde(skip_serializing_if = "is_default")]
    pub requests: BTreeSet<String>,
    /// Whether the sandbox lets commands use the network.
    #[serde(skip_serializing_if = "is_default")]
    pub network: bool,
    /// Each MCP server's status, such as `ready`, or `failed` and why.
    #[serde(skip_serializing_if = "is_default")]
    pub servers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "is_default")]
    pub hooks: Vec<ListedHook>,
    /// The event and the status of each hook that ran.
    #[serde(skip_serializing_if = "is_default")]
    pub hooks_run: BTreeSet<String>,
    /// The parent's usable context window.
    #[serde(skip_serializing_if = "is_default")]
    pub window: Option<u64>,
    #[serde(skip_serializing_if = "is_default")]
    pub compacted: bool,
    /// What the case's `shell` printed.
    #[serde(skip_serializing_if = "is_default")]
    pub shell: Option<String>,
    /// The text of each `{root}/saw-NAME`, by name.
    #[serde(skip_serializing_if = "is_default")]
    pub saw: BTreeMap<String, String>,
}

/// A row of `hooks/list`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ListedHook {
    pub key: String,
    pub timeout_sec: Option<u64>,
    pub trust_status: String,
    pub current_hash: String,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Thread {
    pub model: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub service_tier: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<Runtime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sandbox: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub approval: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub can_spawn: Option<bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub marks: Vec<String>,
}

pub fn parse(lines: &str) -> Vec<Observed> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

impl Observed {
    pub fn drops(&self) -> impl Iterator<Item = &String> {
        self.warnings.iter().filter(|warning| warning.starts_with("Ignoring malformed agent"))
    }

    /// A spawn of an agent that isn't there, or with subagents off, is no fault of the files.
    pub fn fails_spawn(&self) -> bool {
        let is_no_fault = |error: &str| {
            ["unknown agent_type", "unsupported call"].iter().any(|start| error.starts_with(start))
        };
        self.spawn_error.as_deref().is_some_and(|error| !is_no_fault(error))
    }

    pub fn is_refusal(&self) -> bool {
        self.fatal.is_some() || self.drops().next().is_some() || self.fails_spawn()
    }
}
