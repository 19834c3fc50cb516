//! The command line, run as its users run it.

mod brake;
mod caveats;
mod config;
#[cfg(unix)]
mod confirming;
mod fixes;
mod formats;
mod grades;
mod homes;
mod hook;
mod hook_setup;
mod listings;
mod log;
mod releases;
mod safety;
mod scope;
mod set;
#[cfg(unix)]
mod since;
#[cfg(unix)]
mod since_gate;
#[cfg(unix)]
mod writing;

use crate::support::machine::Machine;
use crate::support::program::Outcome;

const FORMATS: [&str; 5] = ["text", "concise", "json", "github", "sarif"];

/// One error, with a safe fix: the value is of the wrong type.
const MISTYPED: &str = "# .codex/agents/scout.toml
    AGENT
    model = \"gpt-6-luna\"
    nickname_candidates = \"Ada\"";

/// Runs a line of arguments, for a fixed release so that no test follows the newest.
fn run(machine: &Machine, line: &str) -> Outcome {
    machine.run(&arguments(line))
}

fn arguments(line: &str) -> Vec<&str> {
    let release = if line.contains("--codex-version") { "" } else { "--codex-version 0.177.4" };
    line.split_whitespace().chain(release.split_whitespace()).collect()
}

/// Each error and warning as `FILE RULE`, sorted.
fn errors_and_warnings(machine: &Machine, line: &str) -> Vec<String> {
    let report = machine.json(&arguments(line));
    let findings = report["findings"].as_array().unwrap().iter();
    let mut found: Vec<_> = findings
        .filter(|finding| finding["severity"] == "error" || finding["severity"] == "warning")
        .map(|finding| format!("{} {}", finding["file"].as_str().unwrap(), finding["rule"].as_str().unwrap()))
        .collect();
    found.sort();
    found
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
