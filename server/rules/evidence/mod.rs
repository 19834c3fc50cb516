//! What the user's own Codex says of the files, and what its rollouts show.

mod codex_refuses;
mod codex_warns;
mod last_run_failed;

pub(super) const RULES: &[&super::Rule] = &[&codex_refuses::RULE, &codex_warns::RULE, &last_run_failed::RULE];
