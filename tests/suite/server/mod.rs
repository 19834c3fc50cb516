//! The language server, driven as an editor drives it.

mod actions;
mod disk;
mod documents;
#[cfg(unix)]
mod faulty_codex;
mod faulty_input;
mod projects;
mod protocol;
mod random;
mod rename;
mod view;

use serde_json::{Value, json};

use crate::support::client::{Client, folder_list, usual_capabilities};
use crate::support::machine::Machine;

const SCOUT: &str = ".codex/agents/scout.toml";
const CONFIG: &str = ".codex/config.toml";
const LUNA_AGENT: &str = "# .codex/agents/scout.toml\nAGENT\nmodel = \"gpt-6-luna\"\n";

/// A server that answers as this release, and runs no Codex.
fn serve(machine: &Machine, release: &str) -> Client {
    Client::start(machine.command(&["--stdio", "--codex-version", release]), json!({}))
}

/// The same for the newest release, to a client with these capabilities.
fn serve_with(machine: &Machine, capabilities: Value) -> Client {
    Client::start_as(machine.command(&[]), json!({ "codexVersion": "0.177.4" }), capabilities)
}

/// The same for an editor that has these folders open.
fn serve_in(machine: &Machine, folders: &[&str]) -> Client {
    let folders = folder_list(&Vec::from_iter(folders.iter().map(|folder| machine.path(folder))));
    let params = json!({ "capabilities": usual_capabilities(), "workspaceFolders": folders });
    Client::initialize(machine.command(&["--codex-version", "0.177.4"]), params)
}
