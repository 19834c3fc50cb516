//! What each agent really ran on and cost, from Codex's rollouts.

mod history;

pub use history::{AgentHistory, History, Run, recent};
