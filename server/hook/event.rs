//! What Codex tells a hook about a tool call.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::shell;
use crate::codex::Release;
use crate::codex::hooks::events::{POST_TOOL_USE, PRE_TOOL_USE};
use crate::codex::hooks::matcher::{PATCH_TOOL, SHELL_TOOL, SPAWN_TOOL};
use crate::core::policy::SpawnCall;

/// A rollout's first line holds the session's instructions too.
const LONGEST_FIRST_LINE: u64 = 1 << 20;

#[derive(Deserialize)]
pub struct Event {
    pub hook_event_name: String,
    pub cwd: PathBuf,
    pub session_id: Option<String>,
    /// Only a child has these two.
    pub agent_id: Option<String>,
    pub agent_type: Option<String>,
    pub tool_use_id: Option<String>,
    /// For a patch that Codex took out of a shell command, that command's id.
    pub parent_tool_use_id: Option<String>,
    model: Option<String>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    transcript_path: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Phase {
    Before,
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

    pub fn is_patch(&self) -> bool {
        match self.tool_name.as_deref() {
            Some(SHELL_TOOL) => shell::applies_patch(self.command()),
            name => name == Some(PATCH_TOOL),
        }
    }

    /// V2 puts a namespace, which a config may change, in front of the tool's name.
    pub fn spawn(&self) -> Option<SpawnCall<'_>> {
        let name = self
            .tool_name
            .as_deref()
            .filter(|name| name.ends_with(SPAWN_TOOL) && !name.starts_with("mcp__"))?;
        let text = |key| self.tool_input[key].as_str().map(str::trim).filter(|text| !text.is_empty());
        let is_v2 = name != SPAWN_TOOL || text("task_name").is_some();
        Some(SpawnCall {
            agent: text("agent_type"),
            model: text("model"),
            effort: text("reasoning_effort"),
            is_full_fork: match is_v2 {
                true => text("fork_turns").is_none_or(|turns| turns.eq_ignore_ascii_case("all")),
                false => self.tool_input["fork_context"] == true,
            },
            parent_model: self.model.as_deref(),
        })
    }

    /// The release that is calling, which may be an app's own and not the one on the `PATH`.
    pub fn release(&self) -> Option<Release> {
        let path = self.transcript_path.as_ref().filter(|path| path.is_file())?;
        let start = BufReader::new(File::open(path).ok()?.take(LONGEST_FIRST_LINE));
        let first: Value = serde_json::Deserializer::from_reader(start).into_iter().next()?.ok()?;
        // A build from source calls itself 0.0.0.
        first["payload"]["cli_version"].as_str()?.parse().ok().filter(|release| *release != Release::minor(0))
    }
}
