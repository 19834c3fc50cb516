//! Each agent's last runs, as Codex recorded them.

use std::collections::BTreeMap;

use jiff::Timestamp;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History(BTreeMap<String, AgentHistory>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AgentHistory {
    pub runs: usize,
    pub median_cost: Option<f64>,
    /// By the model that they were spawned with, since one model's cost says little about another's.
    pub median_cost_by_model: BTreeMap<String, f64>,
    /// Newest first, and five at most.
    pub last: Vec<Run>,
    /// In dollars, for each of the last 30 days (UTC), ending with today. Empty if it ran on none of them.
    pub daily_costs: Vec<f64>,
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
        self.0.get(agent)
    }
}

impl FromIterator<(String, AgentHistory)> for History {
    fn from_iter<T: IntoIterator<Item = (String, AgentHistory)>>(agents: T) -> History {
        History(agents.into_iter().collect())
    }
}
