//! Each agent's last runs, for the editor.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;

use super::sum::Spread;
use super::{Role, Scope, Sum, Thread, scan};
use crate::host::Environment;
use crate::pricing::Prices;

const LAST_RUNS: usize = 5;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct History(BTreeMap<String, AgentHistory>);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct AgentHistory {
    pub runs: usize,
    pub median_cost: Option<f64>,
    /// Newest first, and five at most.
    pub last: Vec<Run>,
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

/// The runs in a project, or in all of them. It blocks while it reads new rollouts, on this thread alone.
pub fn recent(environment: &Environment, prices: &Prices, project: Option<&Path>) -> History {
    let keep = |thread: &Thread| matches!(thread.role, Role::Agent(_));
    let mut runs: BTreeMap<String, Vec<Run>> = BTreeMap::new();
    for thread in scan(environment, Scope { project, since: None, keep, workers: 1 }, &|_, _| {}).threads {
        if let Some(run) = run_of(&thread, prices) {
            runs.entry(thread.role.name()).or_default().push(run);
        }
    }
    runs.into_iter().map(|(agent, runs)| (agent, summarised(runs))).collect()
}

/// With the model and effort that it was spawned with.
fn run_of(thread: &Thread, prices: &Prices) -> Option<Run> {
    let first = &thread.spends.first()?.settings;
    let cost = Sum::of(&thread.spends, prices).whole_cost();
    Some(Run { started: thread.started?, model: first.model.clone()?, effort: first.effort.clone(), cost })
}

fn summarised(mut runs: Vec<Run>) -> AgentHistory {
    runs.sort_by_key(|run| std::cmp::Reverse(run.started));
    AgentHistory {
        runs: runs.len(),
        median_cost: Spread::of(runs.iter().map(|run| run.cost)).median(),
        last: runs.iter().take(LAST_RUNS).cloned().collect(),
    }
}
