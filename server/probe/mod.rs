//! Evidence from a real spawn: Codex runs against a scripted model on loopback. See `CONTRIBUTING.md`.

mod candidates;
mod catalog;
mod copy;
mod events;
mod exec;
pub mod judge;
mod launch;
mod live;
pub mod loopback;
mod mirror;
mod outcome;
mod plan;
mod request;
mod rollouts;
mod scrub;
mod system;

pub use events::{Ending, Events, ExecEvent};
pub use exec::Exec;
pub use judge::{Observation, Spawn, Spawned, observe};
pub use launch::Launch;
pub use live::{LiveReport, LiveSession, Status};
pub use loopback::{Exchange, Listener};
pub use outcome::{ProbeResult, SpawnOutcome, UNTESTED};
pub use plan::Probe;
pub use request::{ModelRequest, message};
