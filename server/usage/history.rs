//! Reads each agent's last runs from the rollouts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;

use super::days::days_between;
use super::sum::RunCosts;
use super::{RecordedThread, ScanOptions, Sum, ThreadKind, scan};
use crate::analysis::{AgentHistory, FailedRun, History, Run};
use crate::host::Environment;
use crate::pricing::{Prices, day_of};

const LAST_RUNS: usize = 5;
const DAYS_SHOWN: usize = 30;

pub struct Query {
    /// With none, the runs in every project count.
    pub project: Option<PathBuf>,
    pub prices: Arc<Prices>,
}

/// Answers each query, with one scan for all the folders of a project. It blocks while it reads new rollouts,
/// on this thread alone.
pub fn recent<K>(environment: &Environment, mut queries: Vec<(K, Query)>) -> Vec<(K, History)> {
    queries.sort_by(|a, b| a.1.project.cmp(&b.1.project));
    let keep = |thread: &RecordedThread| matches!(thread.kind, ThreadKind::Agent(_) | ThreadKind::Root);
    let (mut histories, today) = (Vec::new(), day_of(Timestamp::now()));
    for of_project in queries.chunk_by(|a, b| a.1.project == b.1.project) {
        let project = of_project[0].1.project.as_deref();
        let options = ScanOptions { project, keep, workers: Some(1), ..ScanOptions::default() };
        let threads = scan(environment, options, &|_| {}).threads;
        for alike in of_project.chunk_by(|a, b| Arc::ptr_eq(&a.1.prices, &b.1.prices)) {
            histories
                .extend(std::iter::repeat_n(history_of(&threads, &alike[0].1.prices, today), alike.len()));
        }
    }
    queries.into_iter().map(|(key, _)| key).zip(histories).collect()
}

fn history_of(threads: &[RecordedThread], prices: &Prices, today: Date) -> History {
    let mut by_agent: BTreeMap<String, Vec<&RecordedThread>> = BTreeMap::new();
    threads.iter().for_each(|thread| by_agent.entry(thread.kind.name()).or_default().push(thread));
    let history = |threads: &[&RecordedThread]| {
        let mut runs: Vec<Run> = threads.iter().filter_map(|thread| run_of(thread, prices)).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.started));
        (!runs.is_empty()).then(|| AgentHistory {
            runs: runs.len(),
            median_cost: RunCosts::of(runs.iter().map(|run| run.cost)).median(),
            median_cost_by_model: median_cost_by_model(&runs),
            last: runs.iter().take(LAST_RUNS).cloned().collect(),
            daily_costs: daily_costs(threads, prices, today),
        })
    };
    let failed_run = |(name, threads): (&String, &Vec<&RecordedThread>)| {
        let latest = threads.iter().max_by_key(|thread| thread.started)?;
        let ((failure, model), agent) =
            (latest.failure.clone()?, (latest.kind != ThreadKind::Root).then(|| name.clone()));
        Some(FailedRun { agent, started: latest.started?, model, failure })
    };
    // The parent's sorts first, by the bracket in its name.
    let failed_runs = by_agent.iter().filter_map(failed_run).collect();
    let by_agent = by_agent.into_iter().filter_map(|(agent, threads)| Some((agent, history(&threads)?)));
    History { by_agent: by_agent.collect(), failed_runs }
}

fn median_cost_by_model(runs: &[Run]) -> BTreeMap<String, f64> {
    let mut costs: BTreeMap<&str, Vec<Option<f64>>> = BTreeMap::new();
    runs.iter().for_each(|run| costs.entry(&run.model).or_default().push(run.cost));
    let median =
        |(model, costs): (&str, Vec<_>)| Some((model.to_owned(), RunCosts::of(costs.into_iter()).median()?));
    costs.into_iter().filter_map(median).collect()
}

/// With the model and effort that it was spawned with.
fn run_of(thread: &RecordedThread, prices: &Prices) -> Option<Run> {
    let first = &thread.spends.first()?.settings;
    let cost = Sum::of(&thread.spends, prices).whole_cost();
    Some(Run { started: thread.started?, model: first.model.clone()?, effort: first.effort.clone(), cost })
}

fn daily_costs(threads: &[&RecordedThread], prices: &Prices, today: Date) -> Vec<f64> {
    let mut costs = Vec::new();
    for spend in threads.iter().flat_map(|thread| &thread.spends) {
        let days_ago = usize::try_from(days_between(spend.day, today)).ok();
        if let Some(days_ago) = days_ago.filter(|&days_ago| days_ago < DAYS_SHOWN) {
            costs.resize(DAYS_SHOWN, 0.0);
            costs[DAYS_SHOWN - 1 - days_ago] += spend.cost(prices).unwrap_or_default();
        }
    }
    costs
}
