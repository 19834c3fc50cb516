//! The language server, driven as an editor drives it.

mod actions;
mod disk;
mod documents;
#[cfg(unix)]
mod faulty_codex;
mod faulty_input;
mod random;

use serde_json::json;

use crate::support::client::Client;
use crate::support::machine::Machine;

const SCOUT: &str = ".codex/agents/scout.toml";
const CONFIG: &str = ".codex/config.toml";

/// A server that answers as this release, and runs no Codex.
fn serve(machine: &Machine, release: &str) -> Client {
    Client::start(machine.command(&["--stdio", "--codex-version", release]), json!({}))
}
