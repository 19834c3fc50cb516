//! Reads each agent's last runs from the rollouts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::sum::Spread;
use super::{Role, Scope, Sum, Thread, scan};
use crate::analysis::{AgentHistory, History, Run};
use crate::host::Environment;
use crate::pricing::Prices;

const LAST_RUNS: usize = 5;

pub struct Query {
    /// With none, the runs in every project count.
    pub project: Option<PathBuf>,
    pub prices: Arc<Prices>,
}

/// Answers each query, with one scan for all the folders of a project. It blocks while it reads new rollouts,
/// on this thread alone.
pub fn recent<K>(environment: &Environment, mut queries: Vec<(K, Query)>) -> Vec<(K, History)> {
    queries.sort_by(|a, b| a.1.project.cmp(&b.1.project));
    let keep = |thread: &Thread| matches!(thread.role, Role::Agent(_));
    let mut histories = Vec::new();
    for of_project in queries.chunk_by(|a, b| a.1.project == b.1.project) {
        let scope = Scope { project: of_project[0].1.project.as_deref(), since: None, keep, workers: 1 };
        let threads = scan(environment, scope, &|_, _| {}).threads;
        for alike in of_project.chunk_by(|a, b| Arc::ptr_eq(&a.1.prices, &b.1.prices)) {
            histories.extend(std::iter::repeat_n(history_of(&threads, &alike[0].1.prices), alike.len()));
        }
    }
    queries.into_iter().map(|(key, _)| key).zip(histories).collect()
}

fn history_of(threads: &[Thread], prices: &Prices) -> History {
    let mut runs: BTreeMap<String, Vec<Run>> = BTreeMap::new();
    for thread in threads {
        if let Some(run) = run_of(thread, prices) {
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
