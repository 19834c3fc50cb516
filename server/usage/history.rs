//! Reads each agent's last runs from the rollouts.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;

use super::days::days_between;
use super::sum::RunCosts;
use super::{AgentHistory, FailedRun, History, Limit, Run};
use super::{LimitUsage, RecordedThread, Scan, ScanOptions, Spend, Sum, ThreadKind, by_limit, scan};
use crate::host::Environment;
use crate::pricing::{Prices, Tokens, day_of};

const LAST_RUNS: usize = 5;
const DAYS_SHOWN: usize = 30;

pub struct Query {
    /// With `None`, the runs in every project count.
    pub project: Option<PathBuf>,
    pub prices: Arc<Prices>,
}

/// Answers each query, with one scan for all the folders of a project. It blocks while it reads new rollouts,
/// on this thread alone. `with_limits` fills in `History::limit`, which needs the recent rollouts of every project.
pub fn recent<K>(
    environment: &Environment,
    mut queries: Vec<(K, Query)>,
    with_limits: bool,
) -> Vec<(K, History)> {
    queries.sort_by(|a, b| a.1.project.cmp(&b.1.project));
    let keep = |thread: &RecordedThread| matches!(thread.kind, ThreadKind::Agent(_) | ThreadKind::Root);
    let (mut histories, today) = (Vec::new(), day_of(Timestamp::now()));
    for of_project in queries.chunk_by(|a, b| a.1.project == b.1.project) {
        let project = of_project[0].1.project.as_deref();
        let options = ScanOptions { project, keep, with_limits, workers: Some(1), ..ScanOptions::default() };
        let scan = scan(environment, options, &|_| {});
        for alike in of_project.chunk_by(|a, b| Arc::ptr_eq(&a.1.prices, &b.1.prices)) {
            histories.extend(std::iter::repeat_n(history_of(&scan, &alike[0].1.prices, today), alike.len()));
        }
    }
    queries.into_iter().map(|(key, _)| key).zip(histories).collect()
}

fn history_of(scan: &Scan, prices: &Prices, today: Date) -> History {
    let limits = by_limit(&scan.metered, prices, Timestamp::now());
    let limit = limits.into_iter().find(|limit| limit.points_per_dollar > 0.0);
    let (threads, mut tokens) = (&scan.threads, BTreeMap::<String, [Tokens; 2]>::new());
    for thread in limit.as_ref().map_or(threads, |limit| &limit.project_threads) {
        let sums = tokens.entry(thread.kind.name()).or_default();
        let counted =
            thread.spends.iter().filter(|spend| limit.is_some() || days_ago(spend, today).is_some());
        counted.for_each(|spend| sums[usize::from(spend.long_context)] += spend.tokens);
    }
    let mut by_agent: BTreeMap<String, Vec<&RecordedThread>> = BTreeMap::new();
    threads.iter().for_each(|thread| by_agent.entry(thread.kind.name()).or_default().push(thread));
    let history = |name: &str, threads: &[&RecordedThread]| {
        let daily_costs = daily_costs(threads, prices, today);
        let spent = match &limit {
            Some(limit) => limit.project_agents.get(name).copied().unwrap_or_default(),
            None => daily_costs.iter().sum(),
        };
        let mut runs: Vec<Run> = threads.iter().filter_map(|thread| run_of(thread, prices)).collect();
        runs.sort_by_key(|run| std::cmp::Reverse(run.started));
        (!runs.is_empty()).then(|| AgentHistory {
            runs: runs.len(),
            median_cost_by_model: median_cost_by_model(&runs),
            last: runs.iter().take(LAST_RUNS).cloned().collect(),
            daily_costs,
            spent,
            tokens: tokens.get(name).copied().unwrap_or_default(),
        })
    };
    let failed_run = |(name, threads): (&String, &Vec<&RecordedThread>)| {
        let latest = threads.iter().max_by_key(|thread| thread.started)?;
        let ((failure, model), agent) =
            (latest.failure.clone()?, (latest.kind != ThreadKind::Root).then(|| name.clone()));
        Some(FailedRun { agent, started: latest.started?, model, failure })
    };
    // The parent's run comes first, since its name starts with a bracket.
    let failed_runs = by_agent.iter().filter_map(failed_run).collect();
    let by_agent =
        by_agent.iter().filter_map(|(name, threads)| Some((name.clone(), history(name, threads)?)));
    History {
        by_agent: by_agent.collect(),
        failed_runs,
        limit: limit.map(|LimitUsage { name, used_percent, resets_at, points_per_dollar, .. }| Limit {
            name,
            used_percent,
            resets_at,
            points_per_dollar,
        }),
    }
}

fn median_cost_by_model(runs: &[Run]) -> BTreeMap<String, f64> {
    let mut costs: BTreeMap<&str, Vec<Option<f64>>> = BTreeMap::new();
    runs.iter().for_each(|run| costs.entry(&run.model).or_default().push(run.cost));
    let median =
        |(model, costs): (&str, Vec<_>)| Some((model.to_owned(), RunCosts::of(costs.into_iter()).median()?));
    costs.into_iter().filter_map(median).collect()
}

/// A thread as a run, with the model and effort that it was spawned with.
fn run_of(thread: &RecordedThread, prices: &Prices) -> Option<Run> {
    let first = &thread.spends.first()?.settings;
    let cost = Sum::of(&thread.spends, prices).whole_cost();
    Some(Run { started: thread.started?, model: first.model.clone()?, effort: first.effort.clone(), cost })
}

fn daily_costs(threads: &[&RecordedThread], prices: &Prices, today: Date) -> Vec<f64> {
    let mut costs = Vec::new();
    for spend in threads.iter().flat_map(|thread| &thread.spends) {
        if let Some(days_ago) = days_ago(spend, today) {
            costs.resize(DAYS_SHOWN, 0.0);
            costs[DAYS_SHOWN - 1 - days_ago] += spend.cost(prices).unwrap_or_default();
        }
    }
    costs
}

/// `None` for a day that is not shown.
fn days_ago(spend: &Spend, today: Date) -> Option<usize> {
    usize::try_from(days_between(spend.day, today)).ok().filter(|&days| days < DAYS_SHOWN)
}
