//! Usage by root task: a session, with all that it delegated.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use super::{RecordedThread, Sum};
use crate::pricing::Prices;

#[derive(Debug, Serialize)]
pub struct TaskUsage {
    /// The root thread's id, which `codex resume` takes.
    pub id: String,
    pub started: Option<Timestamp>,
    pub cwd: Option<PathBuf>,
    /// Runs of each agent, at any depth.
    pub agents: BTreeMap<String, usize>,
    #[serde(flatten)]
    pub sum: Sum,
    pub share: Option<f64>,
    pub parent: Sum,
    pub parent_share: Option<f64>,
    pub children: Sum,
    pub children_share: Option<f64>,
}

/// The id of each thread's root, in the same order.
pub fn roots<'a>(threads: impl IntoIterator<Item = &'a RecordedThread> + Clone) -> Vec<&'a str> {
    /// Codex nests far less deep. The limit ends a cycle in damaged files.
    const DEEPEST: usize = 64;
    let above: HashMap<&str, &str> = threads
        .clone()
        .into_iter()
        .filter_map(|thread| Some((thread.id.as_str(), thread.root_or_parent()?)))
        .collect();
    let ancestors = |id| std::iter::successors(Some(id), |id| above.get(id).copied()).take(DEEPEST);
    threads.into_iter().map(|thread| ancestors(thread.id.as_str()).last().unwrap_or_default()).collect()
}

/// Most expensive first, and of two that cost the same, the older.
pub fn by_task(threads: &[RecordedThread], total: &Sum, prices: &Prices) -> Vec<TaskUsage> {
    let mut groups: BTreeMap<&str, Vec<&RecordedThread>> = BTreeMap::new();
    for (root, thread) in roots(threads).into_iter().zip(threads) {
        groups.entry(root).or_default().push(thread);
    }
    let sum = |threads: &[&RecordedThread]| Sum::of(threads.iter().flat_map(|thread| &thread.spends), prices);
    let usage = |(id, all): (&str, Vec<&RecordedThread>)| {
        let first = all.iter().min_by_key(|thread| (thread.id != id, thread.started))?;
        let (root, below): (Vec<&RecordedThread>, Vec<_>) = all.iter().partition(|thread| thread.id == id);
        let mut agents = BTreeMap::new();
        below.iter().for_each(|child| *agents.entry(child.kind.name()).or_default() += 1);
        let (whole, parent, children) = (sum(&all), sum(&root), sum(&below));
        Some(TaskUsage {
            id: id.to_owned(),
            started: first.started,
            cwd: first.cwd.clone(),
            agents,
            sum: whole,
            share: whole.share_of(total),
            parent,
            parent_share: parent.share_of(&whole),
            children,
            children_share: children.share_of(&whole),
        })
    };
    let mut tasks: Vec<_> = groups.into_iter().filter_map(usage).collect();
    let cost = |task: &TaskUsage| task.sum.cost_usd.unwrap_or_default();
    tasks.sort_by(|a, b| cost(b).total_cmp(&cost(a)).then(a.started.cmp(&b.started)));
    tasks
}
