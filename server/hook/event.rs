//! What Codex tells a hook about a tool call.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::policy::SpawnCall;
use super::shell;
use crate::codex::Release;
use crate::codex::hooks::events::{POST_TOOL_USE, PRE_TOOL_USE};
use crate::codex::hooks::matcher::{PATCH_TOOL, SHELL_TOOL, SPAWN_TOOL};
use crate::codex::layers::DOT_CODEX;
use crate::host::Environment;

/// A rollout's first line holds the session's instructions too.
const LONGEST_FIRST_LINE: u64 = 1 << 20;
const RESUME_TOOL: &str = "resume_agent";
/// The tools that give an existing agent more work: V2's, and then V1's two.
const FOLLOW_UP_TOOLS: [&str; 3] = ["followup_task", "send_input", RESUME_TOOL];

#[derive(Deserialize)]
pub struct Event {
    pub hook_event_name: String,
    /// The session's folder, or from about Codex 0.177, the command's `workdir`.
    pub cwd: PathBuf,
    pub session_id: Option<String>,
    /// Only a subagent's call has `agent_id` and `agent_type`.
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    pub tool_use_id: Option<String>,
    /// For a patch that Codex took out of a shell command, that command's id.
    pub parent_tool_use_id: Option<String>,
    model: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    /// The caller's own rollout.
    pub transcript_path: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Before,
    /// Before a call that will not run.
    Denied,
    After,
}

impl Event {
    pub fn phase(&self) -> Option<Phase> {
        match self.hook_event_name.as_str() {
            PRE_TOOL_USE => Some(Phase::Before),
            POST_TOOL_USE => Some(Phase::After),
            _ => None,
        }
    }

    /// The text of a shell command or a patch.
    pub fn command(&self) -> &str {
        self.tool_input["command"].as_str().unwrap_or_default()
    }

    /// The current folder, where Codex starts a hook. For an event that is piped in from elsewhere, its `cwd`.
    pub fn session_folder(&self, environment: &Environment) -> PathBuf {
        let has_project = |own: &PathBuf| {
            own.join(DOT_CODEX).is_dir() && environment.codex_home != Some(own.join(DOT_CODEX))
        };
        let own = std::env::current_dir().ok().filter(|own| *own != self.cwd && self.may_write());
        own.filter(|own| calling_codex().is_some() || has_project(own)).unwrap_or_else(|| self.cwd.clone())
    }

    /// Whether the call is a shell command or a patch.
    pub fn may_write(&self) -> bool {
        matches!(self.tool_name.as_deref(), Some(SHELL_TOOL | PATCH_TOOL))
    }

    pub fn is_patch(&self) -> bool {
        match self.tool_name.as_deref() {
            Some(SHELL_TOOL) => shell::applies_patch(self.command()),
            name => name == Some(PATCH_TOOL),
        }
    }

    /// Matches the end of the name, since Codex prefixes multi-agent tools with a configurable namespace.
    fn calls(&self, tool: &str) -> bool {
        self.tool_name.as_deref().is_some_and(|name| name.ends_with(tool) && !name.starts_with("mcp__"))
    }

    fn argument(&self, key: &str) -> Option<&str> {
        self.tool_input[key].as_str().map(str::trim).filter(|text| !text.is_empty())
    }

    pub fn starts_agent(&self) -> bool {
        self.calls(SPAWN_TOOL)
    }

    /// For a call that gives an agent more work, that agent's id or task name.
    pub fn follow_up(&self) -> Option<&str> {
        let target = self.argument("target").or(self.argument("id")).unwrap_or_default();
        FOLLOW_UP_TOOLS.iter().any(|tool| self.calls(tool)).then_some(target)
    }

    pub fn spawn(&self) -> Option<SpawnCall<'_>> {
        let is_resume = self.calls(RESUME_TOOL);
        if !is_resume && !self.starts_agent() {
            return None;
        }
        let text = |key| self.argument(key);
        let is_v2 = self.tool_name.as_deref() != Some(SPAWN_TOOL) || text("task_name").is_some();
        Some(SpawnCall {
            agent: text("agent_type"),
            model: text("model"),
            effort: text("reasoning_effort"),
            tier: text("service_tier"),
            is_resume,
            is_full_fork: match is_v2 {
                true => text("fork_turns").is_none_or(|turns| turns.eq_ignore_ascii_case("all")),
                false => self.tool_input["fork_context"] == true,
            },
            parent_model: self.model.as_deref(),
        })
    }

    /// The release that began the session, which may be an app's own and not the one on the `PATH`.
    pub fn first_release(&self) -> Option<Release> {
        let path = self.transcript_path.as_ref().filter(|path| path.is_file())?;
        let start = BufReader::new(File::open(path).ok()?.take(LONGEST_FIRST_LINE));
        let first: Value = serde_json::Deserializer::from_reader(start).into_iter().next()?.ok()?;
        // A build from source calls itself 0.0.0.
        first["payload"]["cli_version"].as_str()?.parse().ok().filter(|release| *release != Release::minor(0))
    }
}

/// Codex puts a link to its own binary on a hook's `PATH`, as `apply_patch`. On Windows that is a script.
pub fn calling_codex() -> Option<PathBuf> {
    let mut folders = Vec::from_iter(std::env::split_paths(&std::env::var_os("PATH")?));
    folders.retain(|folder| {
        folder.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"codex-arg0"))
    });
    folders.first()?.join(PATCH_TOOL).read_link().ok().filter(|binary| binary.is_file())
}
