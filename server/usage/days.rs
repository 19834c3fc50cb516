//! Usage by day, and the period that it covers.

use std::collections::BTreeMap;
use std::fmt;

use jiff::civil::Date;
use serde::Serialize;

use super::{RecordedThread, Spend, Sum};
use crate::pricing::Prices;

/// The first and last days (UTC) on which anything was recorded.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Period {
    pub first_day: Date,
    pub last_day: Date,
}

impl Period {
    pub fn of(threads: &[RecordedThread]) -> Option<Period> {
        let days = threads.iter().flat_map(|thread| {
            let refused = thread.refusals.iter().map(|refusal| refusal.day());
            thread.spends.iter().map(|spend| spend.day).chain(refused)
        });
        Some(Period { first_day: days.clone().min()?, last_day: days.max()? })
    }
}

impl fmt::Display for Period {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match days_between(self.first_day, self.last_day) + 1 {
            1 => write!(out, "on {}", self.first_day),
            days => write!(out, "from {} to {} ({days} days)", self.first_day, self.last_day),
        }
    }
}

pub(super) fn days_between(earlier: Date, later: Date) -> i64 {
    later.duration_since(earlier).as_hours() / 24
}

#[derive(Debug, Serialize)]
pub struct DayUsage {
    pub day: Date,
    /// A run that lasts several days counts on each.
    pub runs: usize,
    #[serde(flatten)]
    pub sum: Sum,
    pub share: Option<f64>,
    /// What each agent cost, in dollars. One whose tokens have no price is left out.
    pub agents: BTreeMap<String, f64>,
}

/// Oldest first. A day with no run has no entry.
pub fn by_day(threads: &[RecordedThread], total: &Sum, prices: &Prices) -> Vec<DayUsage> {
    let mut days: BTreeMap<Date, Vec<(&RecordedThread, &Spend)>> = BTreeMap::new();
    for thread in threads {
        thread.spends.iter().for_each(|spend| days.entry(spend.day).or_default().push((thread, spend)));
    }
    let usage = |(day, spends): (Date, Vec<(&RecordedThread, &Spend)>)| {
        let mut by_agent: BTreeMap<String, Vec<&Spend>> = BTreeMap::new();
        spends.iter().for_each(|(thread, spend)| by_agent.entry(thread.kind.name()).or_default().push(spend));
        let cost = |(name, spends)| Some((name, Sum::of(spends, prices).cost_usd?));
        let sum = Sum::of(spends.iter().map(|&(_, spend)| spend), prices);
        DayUsage {
            day,
            runs: spends.chunk_by(|a, b| std::ptr::eq(a.0, b.0)).count(),
            sum,
            share: sum.share_of(total),
            agents: by_agent.into_iter().filter_map(cost).collect(),
        }
    };
    days.into_iter().map(usage).collect()
}
