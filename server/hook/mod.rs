//! `hook`: the front end that Codex runs before and after its tool calls. See `docs/hook.md`.

mod baseline;
mod brake;
mod event;
mod feedback;
mod guards;
mod notices;
mod policy;
mod quoting;
mod shell;
mod store;
mod tracker;

use std::io::{self, Read, Write};
use std::panic;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow};
use serde_json::{Map, Value, json};

use crate::hook_setup::record_failure;
use crate::host::Environment;
use event::{Event, Phase};
use tracker::ChangeTracker;

/// An event holds the call's whole output, which Codex cuts far below this.
const MOST_INPUT: u64 = 64 << 20;

/// Answers the event on standard input. Whatever goes wrong, it prints nothing and succeeds, so that the call goes on.
pub fn serve() -> ExitCode {
    // The message may quote a file, so only the place is kept.
    panic::set_hook(Box::new(|panic| match panic.location() {
        Some(place) => note_failure(&format!("a bug in codex-agents-lsp, at {place}")),
        None => note_failure("a bug in codex-agents-lsp"),
    }));
    if let Ok(Err(error)) = panic::catch_unwind(answer) {
        note_failure(&format!("{error:#}"));
    }
    ExitCode::SUCCESS
}

/// Lets a call pass that the hook doesn't understand. It drains the input, or Codex would report a broken pipe.
pub fn decline(cause: &str) -> ExitCode {
    note_failure(cause);
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    ExitCode::SUCCESS
}

fn note_failure(cause: &str) {
    tracing::info!(cause, "the hook lets this call pass");
    record_failure(&Environment::detect(), cause);
}

fn answer() -> Result<()> {
    let mut input = Vec::new();
    io::stdin().take(MOST_INPUT).read_to_end(&mut input).context("its input can't be read")?;
    if input.len() as u64 == MOST_INPUT {
        decline(&format!("its input is over {} MiB", MOST_INPUT >> 20));
        return Ok(());
    }
    // Serde's own words may quote the input.
    let event: Event = serde_json::from_slice(input.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&input))
        .map_err(|error| {
            anyhow!("its input is not a hook event, at line {} column {}", error.line(), error.column())
        })?;
    let answer = respond(&event)?;
    if !answer.is_empty() {
        writeln!(io::stdout(), "{}", Value::Object(answer))?;
    }
    Ok(())
}

fn respond(event: &Event) -> Result<Map<String, Value>> {
    let Some(phase) = event.phase() else { return Ok(Map::new()) };
    let environment = Environment::detect();
    let folder = event.session_folder(&environment);
    let mut tracker = ChangeTracker::open(&environment, event, &folder);
    let denial =
        if phase == Phase::Before { guards::denial(event, &mut tracker, &environment)? } else { None };
    let phase = if denial.is_some() { Phase::Denied } else { phase };
    let mut items = tracker.feedback(phase, None)?;
    let mut lines = Vec::from_iter(tracker.finish());
    for folder in shell::other_projects(event.command(), &event.cwd, &folder, &environment) {
        let mut tracker = ChangeTracker::open(&environment, event, &folder);
        items.extend(tracker.feedback(phase, Some(&folder))?);
        lines.extend(tracker.finish());
    }
    let told = feedback::message(items);
    let for_model = match denial {
        Some(reason) => {
            let reason = Vec::from_iter([reason].into_iter().chain(told)).join(".\n");
            Some(json!({"permissionDecision": "deny", "permissionDecisionReason": reason}))
        }
        None => told.map(|text| json!({"additionalContext": text})),
    };
    let mut answer = Map::new();
    if let Some(mut output) = for_model {
        output["hookEventName"] = event.hook_event_name.as_str().into();
        answer.insert("hookSpecificOutput".into(), output);
    }
    lines.dedup();
    answer.extend((!lines.is_empty()).then(|| ("systemMessage".into(), lines.join("\n").into())));
    Ok(answer)
}
