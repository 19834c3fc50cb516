//! What a commit, or another release of Codex, would change.

pub mod since;
pub mod upgrade;
