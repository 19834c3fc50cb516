//! Each agent's last runs, as Codex recorded them.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::pricing::Tokens;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History {
    pub by_agent: BTreeMap<String, AgentHistory>,
    /// The latest run of the parent and of each agent, where it failed.
    pub failed_runs: Vec<FailedRun>,
    /// With a limit, spending is in its points. Without, it is in dollars over 30 days.
    pub limit: Option<Limit>,
}

/// The fullest current window of a plan's limit.
#[derive(Clone, Debug, PartialEq)]
pub struct Limit {
    pub name: String,
    pub used_percent: f64,
    pub resets_at: Timestamp,
    /// The points that a dollar of tokens takes, priced by `Prices::as_plan_weighs`.
    pub points_per_dollar: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FailedRun {
    /// `None` for the parent.
    pub agent: Option<String>,
    pub started: Timestamp,
    pub model: String,
    pub failure: RunFailure,
}

/// The errors of a turn that a setting can cause.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum RunFailure {
    Model,
    Effort,
    NotFound,
    Credentials,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AgentHistory {
    pub runs: usize,
    /// Keyed by the model that runs were spawned with, since one model's cost says little about another's.
    pub median_cost_by_model: BTreeMap<String, f64>,
    /// Newest first, and five at most.
    pub last: Vec<Run>,
    /// In dollars, for each of the last 30 days (UTC), ending with today. Empty if it ran on none of them.
    pub daily_costs: Vec<f64>,
    /// In points or dollars: see `History::limit`.
    pub spent: f64,
    /// The tokens behind `spent`: those of ordinary requests, then those billed as long context.
    pub tokens: [Tokens; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub started: Timestamp,
    pub model: String,
    pub effort: Option<String>,
    pub cost: Option<f64>,
}

impl History {
    pub fn of(&self, agent: &str) -> Option<&AgentHistory> {
        self.by_agent.get(agent)
    }
}
