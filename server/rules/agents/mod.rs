//! Whether an agent loads, and what applies to it.

mod agent_not_loaded;
mod duplicate_agent;
mod missing_field;
mod missing_file;
mod no_windows_sandbox;
mod project_not_trusted;
mod sandbox_not_applied;
mod symlinked_agent;

pub(super) const RULES: &[&super::Rule] = &[
    &missing_field::RULE,
    &duplicate_agent::RULE,
    &missing_file::RULE,
    &symlinked_agent::RULE,
    &agent_not_loaded::RULE,
    &sandbox_not_applied::RULE,
    &no_windows_sandbox::RULE,
    &project_not_trusted::RULE,
];
