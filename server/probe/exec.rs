//! One run of `codex exec` against the scripted model.

use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStderr, ChildStdout, Stdio};
use std::sync::mpsc::Sender;
use std::thread;

use anyhow::Context;
use serde_json::Value;

use super::launch::ConfigEdit;
use super::{Ending, Events, ExecEvent, Launch, Listener};
use crate::host::process::{MOST_OUTPUT, Running};

/// Dropping it ends Codex and all that it started, puts the config back, and closes the port, in that order.
pub struct Exec {
    _running: Running,
    _config_edit: Option<ConfigEdit>,
    _listener: Listener,
    pub events: Events,
}

impl Exec {
    pub fn start(launch: &Launch) -> anyhow::Result<Exec> {
        let (sender, events) = Events::channel();
        let requests = sender.clone();
        let listener = Listener::start(0, move |request| {
            if let Some(exchange) = request.into_exchange() {
                let _ = requests.send(ExecEvent::Request(exchange));
            }
        })
        .context("can't listen on loopback")?;
        let (mut command, config_edit) =
            launch.command(listener.address).context("can't write the scratch home")?;
        let mut running = Running::start(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
            .with_context(|| format!("can't start {}", launch.codex.display()))?;
        let (stdout, stderr) =
            running.0.stdout.take().zip(running.0.stderr.take()).context("Codex has no output")?;
        thread::spawn(move || follow(stdout, stderr, &sender));
        Ok(Exec { _running: running, _config_edit: config_edit, _listener: listener, events })
    }
}

fn follow(stdout: ChildStdout, stderr: ChildStderr, sender: &Sender<ExecEvent>) {
    let stderr = thread::spawn(|| {
        let lines = BufReader::new(stderr.take(MOST_OUTPUT)).lines().map_while(Result::ok);
        let is_chatter = |line: &str| {
            line.starts_with("Reading additional input") || line.starts_with("WARNING: proceeding")
        };
        lines.filter(|line| !is_chatter(line)).collect::<Vec<_>>().join("\n")
    });
    let mut ending = Ending::default();
    for line in BufReader::new(stdout.take(MOST_OUTPUT)).lines().map_while(Result::ok) {
        let event: Value = serde_json::from_str(&line).unwrap_or_default();
        let text = |holder: &Value| holder["message"].as_str().unwrap_or_default().to_owned();
        match event["type"].as_str().unwrap_or_default() {
            "error" => ending.errors += &(text(&event) + "\n"),
            "turn.completed" | "turn.failed" => drop(sender.send(ExecEvent::TurnEnded(ending.clone()))),
            _ if event["item"]["type"] == "error" => ending.add_warning(text(&event["item"])),
            _ => {}
        }
    }
    ending.errors += &stderr.join().unwrap_or_default();
    let _ = sender.send(ExecEvent::Exited(ending));
}
