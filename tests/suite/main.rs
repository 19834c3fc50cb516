//! The tests that need only Rust. They are one program, so that they link once.

mod any_text;
mod architecture;
mod cli;
#[path = "../conformance/mod.rs"]
mod conformance;
mod fixes;
mod observations;
mod prices;
#[cfg(unix)]
mod secrets;
mod server;
#[path = "../support/mod.rs"]
mod support;
mod usage;

// The files that most tests write, as `Machine` names them.
const USER_CONFIG: &str = "~/.codex/config.toml";
const PROJECT_CONFIG: &str = ".codex/config.toml";
const SCOUT: &str = ".codex/agents/scout.toml";
