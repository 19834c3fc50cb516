//! What one release did with one case: a line of `observed.jsonl`.

use codex_agents_lsp::codex::{Release, Runtime};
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

pub fn all() -> Vec<Observed> {
    parse(include_str!("observed.jsonl"))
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
