//! What each agent really ran on and cost, from Codex's rollouts.
//!
//! `lines` splits a rollout, `record` picks out the few records that matter, and `reader` sums them into a
//! `RecordedThread`, which holds nothing of the conversation. `scan` does that for a Codex home, through the cache,
//! and `live` for one running session. `meter`, `rate` and `limits` share out a ChatGPT plan's limit.

mod agents;
mod days;
mod history;
mod limits;
mod lines;
mod live;
mod meter;
mod rate;
mod reader;
mod record;
mod rollout;
mod runs;
mod scan;
mod spawn_call;
mod sum;
mod tasks;
mod thread;

pub use agents::{AgentUsage, UNKNOWN, by_agent};
pub use days::{DayUsage, Period, by_day};
pub use history::{Query, recent};
pub use limits::{LimitUsage, MeteredThread, by_limit};
pub use live::LiveSession;
pub use meter::{Reading, time_until};
pub use reader::read_rollout;
pub use runs::{AgentHistory, FailedRun, History, Limit, Run, RunFailure};
pub use scan::{Scan, ScanOptions, scan};
pub use sum::{Sum, rounded};
pub use tasks::{TaskUsage, by_task, roots};
pub use thread::{RecordedThread, RefusedSpawn, RequestSettings, SpawnTarget, Spend, ThreadKind};
