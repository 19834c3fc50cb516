//! A client of `codex app-server`.

use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use super::process::{MOST_OUTPUT, Running, TimedOut};
use crate::syntax::quoted;

/// The keys that `offline_flags` sets. `MODEL` stands for the model's address, and `STATE` for a scratch folder.
pub const OVERRIDES: [(&str, &str); 11] = [
    ("model_provider", "'codex-agents-lsp'"),
    ("model_providers.codex-agents-lsp", "{ name = 'scripted', base_url = 'http://MODEL/v1' }"),
    ("sqlite_home", "STATE"),
    ("log_dir", "STATE"),
    ("cli_auth_credentials_store", "'ephemeral'"),
    ("features.plugins", "false"),
    ("analytics.enabled", "false"),
    ("skills.bundled.enabled", "false"),
    ("otel.exporter", "'none'"),
    ("otel.trace_exporter", "'none'"),
    ("otel.metrics_exporter", "'none'"),
];

/// Flags that keep a server offline: it starts no program before a thread starts, and uses the model at `model`.
pub fn offline_flags(model: &str, scratch: &Path) -> impl Iterator<Item = String> {
    let state = quoted(&scratch.join("state").to_string_lossy());
    OVERRIDES.iter().flat_map(move |(key, value)| {
        ["-c".to_owned(), format!("{key}={}", value.replace("MODEL", model).replace("STATE", &state))]
    })
}

/// A running server, which ends when this is dropped.
pub struct AppServer {
    running: Running,
    lines: Receiver<String>,
    deadline: Instant,
    requests: u64,
    limit: Duration,
    pub notifications: Vec<Value>,
}

impl AppServer {
    /// `command` is Codex with no subcommand yet. `limit` covers the server's whole life, and not each request.
    pub fn start(mut command: Command, limit: Duration) -> Result<AppServer> {
        command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut running = Running::start(&mut command).context("it could not be started")?;
        let output = running.0.stdout.take().context("it has no output")?.take(MOST_OUTPUT);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let deadline = Instant::now() + limit;
        let mut server =
            AppServer { running, lines, deadline, limit, requests: 0, notifications: Vec::new() };
        let client = json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")});
        server.request("initialize", json!({"clientInfo": client}))?.map_err(anyhow::Error::msg)?;
        // All start-up warnings come before the second answer, so any request will do to wait for them.
        let _ = server.request("no/such/method", json!({}))?;
        Ok(server)
    }

    /// The result, or the message of the error that the server answered with.
    pub fn request(&mut self, method: &str, params: Value) -> Result<Result<Value, String>> {
        self.requests += 1;
        let request = json!({"id": self.requests, "method": method, "params": params});
        let input = self.running.0.stdin.as_mut().context("it takes no input")?;
        input.write_all(format!("{request}\n").as_bytes()).context("it stopped early")?;
        loop {
            if let Some(mut answer) =
                self.receive(self.deadline)?.filter(|answer| answer["id"] == self.requests)
            {
                return Ok(match answer["error"]["message"].as_str() {
                    Some(error) => Err(error.to_owned()),
                    None => Ok(answer["result"].take()),
                });
            }
        }
    }

    /// The parameters of each notification of one kind so far.
    pub fn notified<'a>(&'a self, method: &'a str) -> impl Iterator<Item = &'a Value> {
        self.notifications.iter().filter(move |it| it["method"] == method).map(|it| &it["params"])
    }

    /// The summary of each `configWarning` so far.
    pub fn warnings(&self) -> Vec<String> {
        self.notified("configWarning")
            .filter_map(|warning| Some(warning["summary"].as_str()?.into()))
            .collect()
    }

    /// The first matching notification, whether it has come already or comes within `limit`.
    pub fn wait_for(&mut self, limit: Duration, is_wanted: impl Fn(&Value) -> bool) -> Option<&Value> {
        let deadline = self.deadline.min(Instant::now() + limit);
        let mut index = 0;
        loop {
            match self.notifications.get(index) {
                Some(notification) if is_wanted(notification) => return self.notifications.get(index),
                Some(_) => index += 1,
                None => drop(self.receive(deadline).ok()?),
            }
        }
    }

    /// Reads one line. An answer is returned, and a notification is kept.
    fn receive(&mut self, deadline: Instant) -> Result<Option<Value>> {
        let line = match self.lines.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
            Ok(line) => line,
            Err(mpsc::RecvTimeoutError::Timeout) => bail!(TimedOut(self.limit)),
            Err(mpsc::RecvTimeoutError::Disconnected) => bail!("it stopped early"),
        };
        let message: Value = serde_json::from_str(&line).unwrap_or_default();
        if message["method"].is_null() {
            return Ok(Some(message));
        }
        self.notifications.push(message);
        Ok(None)
    }
}

/// The elements of a JSON array. Any other value has none.
pub fn elements(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The text of a JSON string, or "" for any other value.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The names in serde's "unknown variant `x`, expected one of `a`, `b`", or the same of a field.
pub fn expected_names(refusal: &str) -> Option<Vec<String>> {
    let (_, list) = refusal.strip_prefix("unknown ")?.split_once("`, ")?;
    Some(list.lines().next()?.split('`').skip(1).step_by(2).map(str::to_owned).collect())
}
