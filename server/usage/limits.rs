//! Each current window of a plan's limit, and the points of it that each agent took.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use rustc_hash::FxHashSet;
use serde::Serialize;

use super::meter::{MINUTE, Reading, current_windows};
use super::rate::{self, Sample};
use super::thread::{Millis, Request};
use super::{RecordedThread, roots};
use crate::pricing::Prices;

const FULL: f64 = 100.0;
const COURSE_STEPS: i64 = 28;

/// A thread that a plan's limit may have counted.
#[derive(Debug)]
pub struct MeteredThread {
    pub thread: RecordedThread,
    pub is_in_project: bool,
}

/// One window of a plan's limit. A point is one percent of the window's allowance.
#[derive(Debug, Serialize)]
pub struct LimitUsage {
    pub name: String,
    pub limit_id: Option<Box<str>>,
    pub window_minutes: u32,
    /// In seconds since 1970, as Codex writes it.
    #[serde(serialize_with = "jiff::fmt::serde::timestamp::second::required::serialize")]
    pub resets_at: Timestamp,
    pub used_percent: f64,
    /// Each agent's points in all projects. With `unattributed`, these add up to `used_percent`.
    pub agents: BTreeMap<String, f64>,
    pub unattributed: f64,
    /// The part of `agents` that ran in this project.
    pub project_agents: BTreeMap<String, f64>,
    /// When the limit runs out at the mean pace so far. `None` if the reset comes first, or it has run out.
    #[serde(serialize_with = "jiff::fmt::serde::timestamp::second::optional::serialize")]
    pub runs_out_at: Option<Timestamp>,
    /// The meter at even steps over the window, up to now.
    #[serde(skip)]
    pub course: Vec<Option<f64>>,
    /// The points that a dollar of tokens takes, priced by `Prices::as_plan_weighs`.
    #[serde(skip)]
    pub points_per_dollar: f64,
    /// The project's threads, with only the requests that this window counted.
    #[serde(skip)]
    pub project_threads: Vec<RecordedThread>,
}

/// Fullest first.
pub fn by_limit(metered: &[MeteredThread], prices: &Prices, now: Timestamp) -> Vec<LimitUsage> {
    let windows = current_windows(metered.iter().flat_map(|it| &it.thread.readings), now);
    windows.iter().map(|window| usage_of(window, metered, &prices.as_plan_weighs(), now)).collect()
}

fn usage_of(window: &Reading, metered: &[MeteredThread], prices: &Prices, now: Timestamp) -> LimitUsage {
    let all = metered.iter().flat_map(|it| &it.thread.readings).filter(|it| it.shares_window(window));
    let mut meter = Vec::from_iter(all.map(|reading| (reading.at, reading.used)));
    meter.sort_by_key(|&(at, _)| at);
    meter.iter_mut().fold(0.0, |highest: f64, (_, used)| {
        *used = used.max(highest);
        *used
    });
    let used_at = |at: Millis| Some(meter[meter.partition_point(|it| it.0 <= at).checked_sub(1)?].1);
    // What is sent once the meter is full takes no points.
    let end = meter.iter().find(|(_, used)| *used >= FULL).map_or(Millis::MAX, |(at, _)| *at);
    let counted = counted_requests(window, metered, meter[0].0, end);

    let mut samples = Vec::new();
    let mut costs: [BTreeMap<String, f64>; 2] = Default::default();
    for (MeteredThread { thread, is_in_project }, requests) in &counted {
        let first = samples.len();
        samples.extend(requests.iter().map(|request| Sample {
            at: request.at,
            cost: thread.cost_of(request, prices),
            used: used_at(request.at).unwrap_or_default(),
        }));
        let cost: f64 = samples[first..].iter().filter_map(|sample| sample.cost).sum();
        for sums in costs.iter_mut().take(if *is_in_project { 2 } else { 1 }).filter(|_| cost > 0.0) {
            *sums.entry(thread.kind.name()).or_default() += cost;
        }
    }
    samples.sort_by_key(|sample| sample.at);
    let rate = rate::points_per_dollar(&samples).min(window.used / costs[0].values().sum::<f64>());
    let [agents, project_agents] = costs.map(|costs| {
        let points = costs.into_iter().map(|(name, cost)| (name, (cost * rate * 100.0).floor() / 100.0));
        BTreeMap::from_iter(points.filter(|_| rate > 0.0))
    });
    let in_project = counted.into_iter().filter(|(it, _)| it.is_in_project).map(|(it, requests)| {
        let mut thread = RecordedThread { requests, ..it.thread.clone() };
        thread.keep_within(&(Timestamp::MIN..Timestamp::MAX));
        thread
    });
    let length = Millis::from(window.minutes) * MINUTE;
    let start = window.resets_at - length;
    let steps = (0..COURSE_STEPS).map(|step| start + length * step / COURSE_STEPS);
    let course = steps.map(|at| {
        (at <= now.as_millisecond()).then(|| used_at(at + length / COURSE_STEPS).unwrap_or_default())
    });
    LimitUsage {
        name: window.window_name(),
        limit_id: window.limit_id.clone(),
        window_minutes: window.minutes,
        resets_at: window.reset_time(),
        used_percent: window.used,
        unattributed: ((window.used - agents.values().sum::<f64>()) * 100.0).round().abs() / 100.0,
        agents,
        project_agents,
        runs_out_at: runs_out_at(window, start.min(meter[0].0), now),
        course: course.collect(),
        points_per_dollar: rate,
        project_threads: in_project.collect(),
    }
}

/// The requests that a window counted. Whole sessions count, since a subagent may have no readings of its own.
fn counted_requests<'a>(
    window: &Reading,
    metered: &'a [MeteredThread],
    start: Millis,
    end: Millis,
) -> Vec<(&'a MeteredThread, Vec<Request>)> {
    let with_roots = || metered.iter().zip(roots(metered.iter().map(|it| &it.thread)));
    let has_seen = |it: &MeteredThread| it.thread.readings.iter().any(|it| it.shares_window(window));
    let sessions = FxHashSet::from_iter(with_roots().filter(|(it, _)| has_seen(it)).map(|(_, root)| root));
    let requests_of = |thread: &RecordedThread| {
        let is_counted = |request: &&Request| {
            let in_force = thread.readings.partition_point(|it| it.at <= request.at).saturating_sub(1);
            (start..=end).contains(&request.at)
                && thread.readings.get(in_force).and_then(|it| it.limit_id.as_ref())
                    == window.limit_id.as_ref()
        };
        Vec::from_iter(thread.requests.iter().filter(is_counted).copied())
    };
    let members = with_roots().filter(|(_, root)| sessions.contains(root));
    members.map(|(it, _)| (it, requests_of(&it.thread))).filter(|(_, all)| !all.is_empty()).collect()
}

fn runs_out_at(window: &Reading, start: Millis, now: Timestamp) -> Option<Timestamp> {
    let elapsed = (now.as_millisecond() - start) as f64 / 1e3;
    let left = SignedDuration::try_from_secs_f64(elapsed * (FULL - window.used) / window.used).ok()?;
    now.checked_add(left).ok().filter(|&at| now < at && at < window.reset_time())
}
