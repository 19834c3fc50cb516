//! Evidence from a real spawn: Codex runs against a scripted model on loopback.

mod judge;
mod launch;
mod loopback;
mod request;
mod rollouts;
mod session;

pub use judge::{Observation, Outcome, Seen, Spawn, observe};
pub use launch::Launch;
pub use loopback::Exchange;
pub use request::{Request, message};
pub use session::{Ending, Event, Session};
