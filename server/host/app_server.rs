//! Talks to `codex app-server` in a scratch home, to see what a Codex makes of files that we write.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::process::{self, MOST_OUTPUT, Running};

/// Without these, Codex contacts GitHub and ChatGPT when it starts.
pub const OFFLINE: &str = "features.plugins = false\nanalytics.enabled = false\n";

/// One Codex, with a home that is removed afterwards.
pub struct Scratch {
    codex: PathBuf,
    home: TempDir,
    limit: Duration,
    keeps_environment: bool,
}

impl Scratch {
    /// Each run of Codex in this home is ended after `limit`.
    pub fn new(codex: &Path, limit: Duration) -> Result<Scratch> {
        let home = tempfile::Builder::new().prefix("codex-agents-lsp").tempdir()?;
        let scratch = Scratch { codex: codex.to_owned(), home, limit, keeps_environment: false };
        scratch.write_config(OFFLINE)?;
        Ok(scratch)
    }

    /// For the user's own Codex, which may be a version manager's shim that needs their environment.
    pub fn keeping_environment(self) -> Scratch {
        Scratch { keeps_environment: true, ..self }
    }

    pub fn home(&self) -> &Path {
        self.home.path()
    }

    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let path = self.home().join(path);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        Ok(fs::write(path, text)?)
    }

    pub fn write_config(&self, text: &str) -> Result<()> {
        self.write(".codex/config.toml", text)
    }

    pub fn command(&self) -> Command {
        let mut command = process::in_scratch_home(&self.codex, self.home());
        // Codex's own variables may sign it in, or send its state elsewhere.
        let is_for_codex = |name: &OsStr| {
            ["CODEX_", "OPENAI_"].iter().any(|start| name.to_string_lossy().starts_with(start))
        };
        command.envs(std::env::vars_os().filter(|(name, _)| self.keeps_environment && !is_for_codex(name)));
        command.env("CODEX_HOME", self.home().join(".codex")).stderr(Stdio::null());
        command
    }

    /// What Codex prints for these arguments.
    pub fn output(&self, arguments: &[&str]) -> Result<String> {
        process::read_output(self.command().args(arguments), self.limit, |output| {
            Ok(std::io::read_to_string(output)?)
        })
    }

    /// Each feature, with its stage.
    pub fn features(&self) -> Result<BTreeMap<String, String>> {
        let listing = self.output(&["features", "list"])?;
        let feature = |line: &str| match line.split_whitespace().collect::<Vec<_>>().as_slice() {
            [name, stage @ .., "true" | "false"] => Some(((*name).to_owned(), stage.join(" "))),
            _ => None,
        };
        let features: BTreeMap<_, _> = listing.lines().filter_map(feature).collect();
        ensure!(!features.is_empty(), "it listed no features");
        Ok(features)
    }

    /// Starts a server. `command` is `Scratch::command`, changed as need be.
    pub fn serve(&self, command: Command) -> Result<AppServer> {
        AppServer::start(command, self.limit)
    }

    /// For each text, why Codex drops an agent file that has it beside the keys that every agent needs.
    pub fn refusals(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Option<String>>> {
        // A good and a bad file show that this Codex still tells them apart in the way that we expect.
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).chain(["", "model = 1"]).collect();
        let folder = self.home().join(".codex").join("agents");
        fs::create_dir(&folder)?;
        for (index, text) in texts.iter().enumerate() {
            let needed = format!("name = 'a{index}'\ndescription = 'z'\ndeveloper_instructions = 'z'\n");
            fs::write(folder.join(format!("probe-{index:07}.toml")), needed + text)?;
        }
        let warnings = self.serve(self.command()).map(|server| server.warnings);
        fs::remove_dir_all(&folder)?;

        let mut refusals = vec![None; texts.len()];
        for warning in warnings? {
            let named = warning.rsplit_once("probe-").and_then(|(_, rest)| rest.split_once(".toml"));
            if let Some((index, reason)) = named
                && let Some(refusal) = index.parse().ok().and_then(|index: usize| refusals.get_mut(index))
            {
                *refusal = Some(reason.trim_start_matches(':').trim().to_owned());
            }
        }
        let controls = refusals.split_off(texts.len() - 2);
        ensure!(matches!(controls[..], [None, Some(_)]), "it does not say which agent files it drops");
        Ok(refusals)
    }
}

/// A running server, which ends when this is dropped.
pub struct AppServer {
    running: Running,
    lines: Receiver<String>,
    deadline: Instant,
    requests: u64,
    /// The summary of each `configWarning` so far.
    pub warnings: Vec<String>,
    /// Its other notifications so far.
    pub notifications: Vec<Value>,
}

impl AppServer {
    /// `command` is Codex with no subcommand yet. The server has `limit` for all that it is asked.
    pub fn start(mut command: Command, limit: Duration) -> Result<AppServer> {
        command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut running = Running::start(&mut command).context("it could not be started")?;
        let output = running.0.stdout.take().context("it has no output")?.take(MOST_OUTPUT);
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let (deadline, warnings, notifications) = (Instant::now() + limit, Vec::new(), Vec::new());
        let mut server = AppServer { running, lines, deadline, requests: 0, warnings, notifications };
        let client = json!({"name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION")});
        server.request("initialize", json!({"clientInfo": client}))?.map_err(anyhow::Error::msg)?;
        // The start-up warnings all come before the second answer, which may as well be an error.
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

    /// The first notification that is wanted, whether it has come already or comes within `limit`.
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
            Err(mpsc::RecvTimeoutError::Timeout) => bail!("it did not answer in time"),
            Err(mpsc::RecvTimeoutError::Disconnected) => bail!("it stopped early"),
        };
        let message: Value = serde_json::from_str(&line).unwrap_or_default();
        match message["method"].as_str() {
            None => return Ok(Some(message)),
            Some("configWarning") => {
                self.warnings.extend(message["params"]["summary"].as_str().map(Into::into))
            }
            Some(_) => self.notifications.push(message),
        }
        Ok(None)
    }
}

/// The names in serde's "unknown variant `x`, expected one of `a`, `b`", or the same of a field.
pub fn expected_names(refusal: &str) -> Option<Vec<String>> {
    let (_, list) = refusal.strip_prefix("unknown ")?.split_once("`, ")?;
    Some(list.lines().next()?.split('`').skip(1).step_by(2).map(str::to_owned).collect())
}
