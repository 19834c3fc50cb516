//! Usage by agent.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use serde::Serialize;

use super::sum::{RunCosts, rounded};
use super::{RecordedThread, RefusedSpawn, RequestSettings, Spend, Sum};
use crate::pricing::Prices;

/// A model, tier or runtime that a rollout doesn't name.
pub const UNKNOWN: &str = "unknown";

/// The number of runs or refusals for each value.
type Counts = BTreeMap<String, usize>;

#[derive(Debug, Serialize)]
pub struct AgentUsage {
    pub name: String,
    pub runs: usize,
    pub models: Counts,
    pub efforts: Counts,
    pub tiers: Counts,
    pub runtimes: Counts,
    #[serde(flatten)]
    pub sum: Sum,
    pub share: Option<f64>,
    /// The cost of the same tokens under today's files. The caller fills it in, since it needs the set-up.
    pub projected_cost_usd: Option<f64>,
    pub median_cost_usd: Option<f64>,
    pub p90_cost_usd: Option<f64>,
    /// Counts by reason.
    pub refused_spawns: Counts,
    /// Most expensive first.
    pub cheaper_models: Vec<Alternative>,
}

/// The same tokens on another model, at today's prices.
#[derive(Debug, Serialize)]
pub struct Alternative {
    pub model: String,
    pub cost_usd: f64,
    /// `cost_usd` over today's cost of the same tokens on the models that ran.
    pub ratio: f64,
}

/// Most expensive first. `usable` are the models to compare with.
pub fn by_agent(
    threads: &[RecordedThread],
    total: &Sum,
    prices: &Prices,
    usable: &[String],
) -> Vec<AgentUsage> {
    let mut groups: BTreeMap<String, (Vec<&RecordedThread>, Vec<&RefusedSpawn>)> = BTreeMap::new();
    for thread in threads {
        if !thread.spends.is_empty() {
            groups.entry(thread.kind.name()).or_default().0.push(thread);
        }
        for refusal in &thread.refusals {
            groups.entry(refusal.agent.clone()).or_default().1.push(refusal);
        }
    }
    let usage = |(name, (runs, refusals)): (String, (Vec<&RecordedThread>, Vec<&RefusedSpawn>))| {
        let spends: Vec<_> = runs.iter().flat_map(|run| &run.spends).collect();
        let sum = Sum::of(spends.iter().copied(), prices);
        let run_costs = RunCosts::of(runs.iter().map(|run| Sum::of(&run.spends, prices).whole_cost()));
        AgentUsage {
            name,
            runs: runs.len(),
            models: runs_by(&runs, |settings| settings.model.as_deref().unwrap_or(UNKNOWN)),
            efforts: runs_by(&runs, |settings| settings.effort.as_deref().unwrap_or("default")),
            tiers: runs_by(&runs, |settings| settings.tier.as_deref().unwrap_or(UNKNOWN)),
            runtimes: runs_by(&runs, |settings| settings.runtime.map_or(UNKNOWN, |runtime| runtime.name())),
            sum,
            share: sum.share_of(total),
            projected_cost_usd: None,
            median_cost_usd: run_costs.median(),
            p90_cost_usd: run_costs.ninetieth_percentile(),
            refused_spawns: counted(refusals.iter().map(|refusal| refusal.reason.as_str())),
            cheaper_models: cheaper(&spends, prices, usable),
        }
    };
    let mut agents: Vec<_> = groups.into_iter().map(usage).collect();
    agents.sort_by(|a, b| b.share.unwrap_or_default().total_cmp(&a.share.unwrap_or_default()));
    agents
}

/// A run that changed a setting counts under each value.
fn runs_by(runs: &[&RecordedThread], word: fn(&RequestSettings) -> &str) -> Counts {
    counted(runs.iter().flat_map(|run| BTreeSet::from_iter(run.spends.iter().map(|it| word(&it.settings)))))
}

fn counted<'a>(words: impl Iterator<Item = &'a str>) -> Counts {
    let mut counts = BTreeMap::new();
    words.for_each(|word| *counts.entry(word).or_default() += 1);
    counts.into_iter().map(|(word, count)| (word.to_owned(), count)).collect()
}

fn cheaper(spends: &[&Spend], prices: &Prices, usable: &[String]) -> Vec<Alternative> {
    // Only priced tokens can be compared. Tokens that are billed alike are summed once, for all the models.
    let (mut as_run, mut alike) = (0.0, Vec::<Spend>::new());
    for &spend in spends {
        let today = spend.settings.model.as_ref().and_then(|model| spend.cost_on(model, Date::MAX, prices));
        let Some(today) = today else { continue };
        as_run += today;
        match alike.iter_mut().find(|sum| sum.billing() == spend.billing()) {
            Some(sum) => sum.tokens += spend.tokens,
            None => alike.push(spend.clone()),
        }
    }
    let alternative = |model: &String| {
        let cost: f64 =
            alike.iter().map(|spend| spend.cost_on(model, Date::MAX, prices)).sum::<Option<_>>()?;
        let ratio = rounded(cost / as_run);
        (ratio < 1.0).then(|| Alternative { model: model.clone(), cost_usd: rounded(cost), ratio })
    };
    let mut cheaper: Vec<_> = usable.iter().filter_map(alternative).collect();
    cheaper.sort_by(|a, b| b.cost_usd.total_cmp(&a.cost_usd));
    cheaper
}
