//! Evidence from a real spawn: Codex runs against a scripted model on loopback. See `docs/probe.md`.

mod copy;
mod judge;
mod launch;
mod loopback;
mod mirror;
mod outcome;
mod plan;
mod request;
mod rollouts;
mod scrub;
mod session;
mod shim;
mod system;

pub use judge::{Observation, Seen, Spawn, Spawned, observe};
pub use launch::Launch;
pub use loopback::Exchange;
pub use outcome::{Outcome, Prediction, UNTESTED};
pub use plan::Plan;
pub use request::{Request, message};
pub use session::{Ending, Event, Session};
