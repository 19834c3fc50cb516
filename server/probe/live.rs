//! One throwaway session with the user's real MCP servers and trusted hooks, against the scripted model.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Exchange, Listener, message};
use crate::codex::Setup;
use crate::codex::disk::{Disk, File, Place};
use crate::codex::hooks::Hook;
use crate::codex::hooks::trust::{HookTrust, TrustStore};
use crate::codex::layers::{LayerKind, Target};
use crate::codex::servers::{McpServer, SERVERS};
use crate::confirm::{event_name, is_overruled, one_line};
use crate::host::Installed;
use crate::host::app_server::{AppServer, elements, offline_flags, text};
use crate::host::interrupt::TemporaryFolder;
use crate::pricing::Tokens;
use crate::secrets::{origin, program, values_in, without_values};
use crate::text::{code, count, without_tokens};

/// A hook's own limit is ten minutes unless it sets another.
const TIME_LIMIT: Duration = Duration::from_secs(120);
/// A `Stop` hook that blocks has Codex ask the model again, without end.
const MOST_REQUESTS: usize = 4;
const SERVER_STATUS: &str = "mcpServer/startupStatus/updated";

const EXTRA_OVERRIDES: [&str; 4] =
    ["features.apps=false", "features.memories=false", "features.shell_snapshot=false", "notify=[]"];

pub struct LiveSession {
    cwd: PathBuf,
    /// Each program that it will start, and each address that it will call.
    pub runs: Vec<String>,
    servers: Vec<(String, Option<Place>)>,
    /// Each hook's place, with the suffix of its key in `hooks/list`.
    hooks: Vec<(String, Place)>,
    /// The files whose values are masked in Codex's messages.
    files: Vec<Arc<File>>,
}

#[derive(Default, Serialize)]
pub struct LiveReport {
    /// Why Codex started no session.
    pub refusal: Option<String>,
    pub mcp_servers: Vec<Status>,
    pub hooks: Vec<Status>,
}

/// The status of a server, which has a `name`, or of a hook, which has an `event`.
#[derive(Default, Serialize)]
pub struct Status {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<String>,
    pub file: Option<PathBuf>,
    pub line: Option<usize>,
    /// In Codex's words, such as `ready`, `completed` or `failed`.
    pub status: String,
    pub error: Option<String>,
}

impl Status {
    pub fn label(&self) -> &str {
        self.name.as_deref().or(self.event.as_deref()).unwrap_or_default()
    }

    fn at(place: Option<&Place>) -> Status {
        let file = place.map(|place| place.file.path.to_path_buf());
        Status { file, line: place.map(Place::line), ..Status::default() }
    }
}

impl LiveReport {
    pub fn summary(&self) -> String {
        let (servers, hooks) = (count(self.mcp_servers.len(), "MCP server"), count(self.hooks.len(), "hook"));
        format!(
            "Of {servers} and {hooks}, {} failed. Those of plugins were left off.",
            self.failures().count()
        )
    }

    pub fn failures(&self) -> impl Iterator<Item = &Status> {
        self.mcp_servers.iter().chain(&self.hooks).filter(|status| status.error.is_some())
    }
}

impl LiveSession {
    /// Plans the session. It reads files, and runs nothing.
    pub fn new(setup: &Setup, disk: &dyn Disk, codex: &Installed) -> Result<LiveSession> {
        let has_layer = |kind| setup.layers.iter().any(|layer| layer.kind == kind);
        let (Target::Folder(cwd), true, false) =
            (&setup.target, has_layer(LayerKind::User), has_layer(LayerKind::Profile))
        else {
            bail!("a live probe runs your own Codex home, with no profile, in a folder");
        };
        if let Some(layer) = setup.skipped.first() {
            bail!("your config doesn't trust {}, so nothing that it names is run", layer.folder.display());
        }
        ensure!(
            !is_overruled(&codex.environment),
            "your administrator's settings would keep Codex from the scripted model, or have it connect elsewhere"
        );
        let servers = Vec::from_iter(McpServer::all(&setup.config.merged));
        let mut runs =
            Vec::from_iter(servers.iter().filter(|server| server.is_started()).map(what_server_runs));
        let trust = TrustStore::of(setup, disk);
        let may_run = |hook: &Hook| matches!(trust.trust(hook), HookTrust::Trusted | HookTrust::Unverified);
        runs.extend(setup.hooks().filter(may_run).map(|hook| {
            let program = shown(hook.command().and_then(program));
            format!("the {} hook at {}: {program}", code(&hook.event.key), setup.show_place(&hook.place()))
        }));
        let required = setup.config.files().filter(|file| file.path.ends_with("requirements.toml"));
        let with_hooks = required.filter(|file| file.document.root.get("hooks").is_some());
        runs.extend(with_hooks.map(|file| format!("the hooks in {}", setup.show(&file.path))));
        runs.push("`echo probe`, in a read-only sandbox".to_owned());
        let place = |server: &McpServer| {
            ["command", "url"].into_iter().find_map(|key| setup.config.place(&[SERVERS, server.name, key]))
        };
        Ok(LiveSession {
            cwd: cwd.clone(),
            runs,
            servers: servers.iter().map(|server| (server.name.to_owned(), place(server))).collect(),
            hooks: setup.hooks().map(|hook| (hook.position(), hook.place())).collect(),
            files: setup
                .config
                .files()
                .chain(setup.hook_files.all().map(|hooks| &hooks.file))
                .cloned()
                .collect(),
        })
    }

    /// Blocks until the turn has ended and each server has started or failed.
    pub fn run(&self, codex: &Installed) -> Result<LiveReport> {
        let (state, requests) = (TemporaryFolder::new()?, Arc::new(AtomicUsize::new(0)));
        let model = Listener::start(0, move |request| {
            let number = || requests.fetch_add(1, Ordering::SeqCst);
            request.into_exchange().into_iter().for_each(|exchange| answer(exchange, number()))
        })?;
        let mut command = codex.in_users_home(&[]);
        command.current_dir(&self.cwd).args(offline_flags(&model.address.to_string(), &state.path));
        command.args(EXTRA_OVERRIDES.into_iter().flat_map(|setting| ["-c", setting]));
        let mut server = AppServer::start(command, TIME_LIMIT).context("Codex's server failed")?;
        let listed = server.request("hooks/list", json!({"cwds": [self.cwd]}))?.unwrap_or_default();
        // With any other sandbox, Codex writes a trust entry.
        let start =
            json!({"cwd": self.cwd, "ephemeral": true, "sandbox": "read-only", "approvalPolicy": "never"});
        let thread = server.request("thread/start", start)?;
        if let Ok(thread) = &thread {
            let turn =
                json!({"threadId": thread["thread"]["id"], "input": [{"type": "text", "text": "probe"}]});
            server.request("turn/start", turn)?.map_err(|error| anyhow!(self.masked(&error)))?;
            server.wait_for(TIME_LIMIT, |it| it["method"] == "turn/completed");
        }
        let names =
            BTreeSet::from_iter(server.notified(SERVER_STATUS).map(|it| text(&it["name"]).to_owned()));
        let hooks =
            elements(&listed["data"][0]["hooks"]).map(|hook| self.hook_status(&server, hook)).collect();
        Ok(LiveReport {
            refusal: thread.err().map(|error| self.masked(&error)),
            mcp_servers: names.into_iter().map(|name| self.server_status(&mut server, name)).collect(),
            hooks,
        })
    }

    fn server_status(&self, server: &mut AppServer, name: String) -> Status {
        let settled = server.wait_for(TIME_LIMIT, |it| {
            it["method"] == SERVER_STATUS
                && it["params"]["name"] == name
                && it["params"]["status"] != "starting"
        });
        let unsettled = json!({"status": "starting", "error": "it was still starting when the probe ended"});
        let said = settled.map_or(&unsettled, |it| &it["params"]);
        let place = self.servers.iter().find(|(own, _)| *own == name).and_then(|(_, place)| place.as_ref());
        Status {
            status: text(&said["status"]).to_owned(),
            error: (said["status"] != "ready").then(|| self.masked(text(&said["error"]))),
            name: Some(name),
            ..Status::at(place)
        }
    }

    fn hook_status(&self, server: &AppServer, listed: &Value) -> Status {
        let runs = |method| {
            let is_same =
                |run: &&Value| ["sourcePath", "displayOrder"].iter().all(|key| run[key] == listed[key]);
            Vec::from_iter(server.notified(method).map(|it| &it["run"]).filter(is_same))
        };
        let (started, ended) = (runs("hook/started"), runs("hook/completed"));
        let event = event_name(text(&listed["eventName"]));
        // Blocking a tool or a prompt is a hook's job. Blocking every end of a turn is a loop.
        let loops = event == "Stop" && ended.len() > 2;
        let failed =
            ended.iter().find(|run| run["status"] == "failed" || run["status"] == "blocked" && loops);
        let error = failed.map(|run| {
            let said =
                self.masked(&Vec::from_iter(elements(&run["entries"]).map(|it| text(&it["text"]))).join(" "));
            if loops { format!("it blocks every end of a turn, so Codex loops: {said}") } else { said }
        });
        let (status, error) = match failed.or(ended.last()) {
            _ if started.len() > ended.len() && listed["async"] != true => {
                ("running", Some("it was still running when the probe ended".to_owned()))
            }
            Some(run) => (text(&run["status"]), error),
            None if listed["enabled"] == false => ("disabled", None),
            None if let trust @ ("untrusted" | "modified") = text(&listed["trustStatus"]) => (trust, None),
            None => ("not run", None),
        };
        let (key, source) = (text(&listed["key"]), Path::new(text(&listed["sourcePath"])));
        let real = dunce::canonicalize(source).unwrap_or_default();
        let own = self
            .hooks
            .iter()
            .find(|(end, place)| key.ends_with(&format!(":{end}")) && place.file.is_at(&real));
        let at = Status::at(own.map(|(_, place)| place));
        Status {
            event: Some(event),
            file: at.file.clone().or(Some(source.into())),
            status: status.into(),
            error,
            ..at
        }
    }

    fn masked(&self, message: &str) -> String {
        let values = Vec::from_iter(self.files.iter().flat_map(|file| values_in(&file.document)));
        without_values(&one_line(message), &values)
    }
}

fn shown(part: Option<&str>) -> String {
    code(&without_tokens(part.unwrap_or("…")))
}

fn what_server_runs(server: &McpServer) -> String {
    let programs =
        ["command", "http_headers_helper"].into_iter().filter_map(|key| server.table.string(&[key]));
    let parts = server.table.string(&["url"]).map(origin).into_iter().chain(programs.map(program));
    format!("the MCP server {}: {}", code(server.name), Vec::from_iter(parts.map(shown)).join(" and "))
}

/// Plays the model. It first runs a harmless shell command, so that tool hooks fire too.
fn answer(exchange: Exchange, number: usize) {
    let arguments = json!({"cmd": "echo probe", "login": false}).to_string();
    let call =
        json!({"type": "function_call", "call_id": "shell", "name": "exec_command", "arguments": arguments});
    match number {
        0 => exchange.reply(&[call], Tokens::default()),
        1..=MOST_REQUESTS => exchange.reply(&[message("done")], Tokens::default()),
        _ => exchange.fail(400),
    }
}
