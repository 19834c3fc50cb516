//! All that is kept of a rollout.

use std::ops::Range;
use std::path::PathBuf;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::Reading;
use super::RunFailure;
use crate::codex::Runtime;
use crate::pricing::{Billing, Prices, Tokens, day_of};

/// One run of an agent: a root session, or one delegated task with its follow-ups.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordedThread {
    pub id: String,
    pub kind: ThreadKind,
    pub parent: Option<String>,
    /// The root thread, where Codex names it.
    pub session: Option<String>,
    /// 0 for a root, 1 for its subagents, and so on.
    pub depth: u32,
    /// What V2's tools call it: `/root/review`.
    pub task_path: Option<String>,
    pub cwd: Option<PathBuf>,
    /// Whether it ran under `codex exec`, which doesn't apply a model's default tier.
    pub is_exec: bool,
    pub started: Option<Timestamp>,
    /// In order of first use. A thread that got no response has one spend, with no tokens.
    pub spends: Vec<Spend>,
    /// The single requests behind `spends`. A scan keeps them only for threads that a plan's limit may count.
    pub requests: Vec<Request>,
    /// The readings of a plan's limit, without repeats.
    pub readings: Vec<Reading>,
    pub refusals: Vec<RefusedSpawn>,
    /// Its successful spawns whose call named a model, once each.
    pub spawns_with_model: Vec<SpawnTarget>,
    /// How its last turn failed, and on which model.
    pub failure: Option<(RunFailure, String)>,
    /// Lines that were cut off, corrupt or too long.
    pub skipped_lines: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum ThreadKind {
    Root,
    Agent(String),
    /// A fork that names no agent. It is counted as `default`, but doesn't take that agent's settings.
    Fork,
    /// One of Codex's own, such as `review` or `guardian`.
    Internal(String),
    /// The rollout's first line is lost.
    #[default]
    Unknown,
}

impl ThreadKind {
    /// The name to report. Kinds that aren't agents are in brackets, such as `(root)`.
    pub fn name(&self) -> String {
        match self {
            ThreadKind::Root => "(root)".to_owned(),
            ThreadKind::Agent(name) => name.clone(),
            ThreadKind::Fork => "default".to_owned(),
            ThreadKind::Internal(job) => format!("({job})"),
            ThreadKind::Unknown => "(unknown)".to_owned(),
        }
    }
}

/// What a request ran with. `None` where the rollout doesn't say, which for an effort means the model's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RequestSettings {
    pub model: Option<String>,
    pub effort: Option<String>,
    pub tier: Option<String>,
    pub runtime: Option<Runtime>,
}

/// A thread's requests on one day (UTC) that were billed alike.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Spend {
    pub day: Date,
    pub settings: RequestSettings,
    pub long_context: bool,
    pub requests: u64,
    pub tokens: Tokens,
}

/// Milliseconds since 1970. The cache holds one for each request, and a `Timestamp` would be stored as text.
pub type Millis = i64;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    pub at: Millis,
    /// Its index in the thread's `spends`.
    pub spend: u32,
    pub tokens: Tokens,
}

impl Spend {
    /// At the price on the day.
    pub fn cost(&self, prices: &Prices) -> Option<f64> {
        self.cost_on(self.settings.model.as_deref()?, self.day, prices)
    }

    pub fn cost_on(&self, model: &str, day: Date, prices: &Prices) -> Option<f64> {
        prices.cost(model, day, &self.tokens, self.billing())
    }

    pub fn billing(&self) -> Billing<'_> {
        Billing { tier: self.settings.tier.as_deref(), long_context: self.long_context }
    }
}

/// What a spawn call names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SpawnTarget {
    pub agent: String,
    pub model: Option<String>,
}

/// A spawn that this thread asked for and didn't get.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RefusedSpawn {
    pub at: Timestamp,
    pub agent: String,
    pub reason: String,
}

impl RefusedSpawn {
    pub fn day(&self) -> Date {
        day_of(self.at)
    }
}

impl RecordedThread {
    /// Drops all that happened outside a span of time, and the single requests.
    pub(super) fn keep_within(&mut self, span: &Range<Timestamp>) {
        let millis = span.start.as_millisecond()..span.end.as_millisecond();
        let is_unanswered = self.requests.is_empty();
        self.spends.iter_mut().for_each(|spend| (spend.requests, spend.tokens) = Default::default());
        for request in std::mem::take(&mut self.requests).iter().filter(|it| millis.contains(&it.at)) {
            let spend = &mut self.spends[request.spend as usize];
            spend.requests += 1;
            spend.tokens += request.tokens;
        }
        let stays = is_unanswered && self.started.is_some_and(|started| span.contains(&started));
        self.spends.retain(|spend| spend.requests > 0 || stays);
        self.refusals.retain(|refusal| span.contains(&refusal.at));
        self.readings = Vec::new();
    }

    pub(super) fn cost_of(&self, request: &Request, prices: &Prices) -> Option<f64> {
        let spend = &self.spends[request.spend as usize];
        prices.cost(spend.settings.model.as_deref()?, spend.day, &request.tokens, spend.billing())
    }

    /// The id of the root thread if that is known, and else of the parent.
    pub(super) fn root_or_parent(&self) -> Option<&str> {
        self.session.as_deref().filter(|_| self.kind != ThreadKind::Root).or(self.parent.as_deref())
    }

    /// Adds another rollout of the same thread: Codex starts one when a conversation is rewound.
    pub(super) fn merge(&mut self, later: &mut RecordedThread) {
        self.spends.append(&mut later.spends);
        self.refusals.append(&mut later.refusals);
        self.spawns_with_model.append(&mut later.spawns_with_model);
        self.failure = later.failure.take();
        self.skipped_lines += later.skipped_lines;
    }
}
