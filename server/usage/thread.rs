//! All that is kept of a rollout.

use std::path::PathBuf;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use crate::analysis::RunFailure;
use crate::codex::Runtime;
use crate::pricing::{Billing, Prices, Tokens};

/// One run of an agent: a root session, or one delegated task with its follow-ups.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordedThread {
    pub id: String,
    pub kind: ThreadKind,
    pub parent: Option<String>,
    /// The root thread, where Codex names it.
    pub session: Option<String>,
    pub cwd: Option<PathBuf>,
    /// Whether it ran under `codex exec`, which doesn't apply a model's default tier.
    pub is_exec: bool,
    pub started: Option<Timestamp>,
    /// In order of first use. A turn that got no response has one with no tokens.
    pub spends: Vec<Spend>,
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
    /// What isn't an agent is in brackets.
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

/// What a request ran with. `None` is what the rollout doesn't say: for an effort, the model's default.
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
    pub day: Date,
    pub agent: String,
    pub reason: String,
}

impl RecordedThread {
    /// A thread that this one works for: its root if that is known, else its parent.
    pub(super) fn above(&self) -> Option<&str> {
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
