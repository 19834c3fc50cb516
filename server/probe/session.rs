//! One running Codex, as a stream of requests for a script to answer.

use std::io::{BufRead, BufReader, Read};
use std::process::{ChildStderr, ChildStdout, Stdio};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

use anyhow::Context;
use serde_json::Value;

use super::launch::Amendment;
use super::loopback::Listener;
use super::{Exchange, Launch};
use crate::host::process::{MOST_OUTPUT, Running};

/// How long Codex may go without a request.
pub(super) const PATIENCE: Duration = Duration::from_secs(40);

#[derive(Debug)]
pub enum Event {
    Request(Exchange),
    /// The root agent's turn is over. Codex now writes out its rollouts, and exits.
    TurnEnded(Ending),
    Exited(Ending),
}

/// What Codex said. It may quote a line of a config.
#[derive(Clone, Debug, Default)]
pub struct Ending {
    /// Sorted, and each once.
    pub warnings: Vec<String>,
    /// Its errors, and after an exit its stderr.
    pub errors: String,
}

/// Dropping it ends Codex and all that it started, puts the config back, and closes the port, in that order.
pub struct Session {
    _running: Running,
    _amendment: Option<Amendment>,
    _listener: Listener,
    events: Receiver<Event>,
}

impl Session {
    pub fn start(launch: &Launch) -> anyhow::Result<Session> {
        let (sender, events) = mpsc::channel();
        let requests = sender.clone();
        let listener = Listener::start(move |exchange| drop(requests.send(Event::Request(exchange))))
            .context("can't listen on loopback")?;
        let (mut command, amendment) =
            launch.command(listener.address).context("can't write the scratch home")?;
        let mut running = Running::start(command.stdout(Stdio::piped()).stderr(Stdio::piped()))
            .with_context(|| format!("can't start {}", launch.codex.display()))?;
        let (stdout, stderr) =
            running.0.stdout.take().zip(running.0.stderr.take()).context("Codex has no output")?;
        thread::spawn(move || follow(stdout, stderr, &sender));
        Ok(Session { _running: running, _amendment: amendment, _listener: listener, events })
    }

    /// The next event. The first request is the root agent's.
    pub fn next(&self) -> anyhow::Result<Event> {
        self.next_within(PATIENCE)
            .with_context(|| format!("Codex did nothing for {} seconds", PATIENCE.as_secs()))
    }

    pub fn next_within(&self, limit: Duration) -> Option<Event> {
        self.events.recv_timeout(limit).ok()
    }
}

fn follow(stdout: ChildStdout, stderr: ChildStderr, sender: &Sender<Event>) {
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
            "turn.completed" | "turn.failed" => drop(sender.send(Event::TurnEnded(ending.clone()))),
            _ if event["item"]["type"] == "error" => {
                let warning = text(&event["item"]);
                if let Err(place) = ending.warnings.binary_search(&warning) {
                    ending.warnings.insert(place, warning);
                }
            }
            _ => {}
        }
    }
    ending.errors += &stderr.join().unwrap_or_default();
    let _ = sender.send(Event::Exited(ending));
}
