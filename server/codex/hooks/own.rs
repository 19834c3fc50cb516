//! This program's own hook, among the others.

use std::path::Path;

use super::Hook;
use super::events::PRE_TOOL_USE;
use super::matcher::{PATCH_TOOL, matches_all};
use super::trust::{HookTrust, TrustStore};
use crate::codex::Setup;
use crate::codex::agent::AgentFile;
use crate::codex::confirmation::DeployedHook;
use crate::codex::disk::{Disk, Kind};

pub const PROGRAM: &str = env!("CARGO_PKG_NAME");

/// What follows the program in the hook's command. If the program is missing or fails, `cat` still reads Codex's
/// input and exits with 0: any other status shows as a failure, and 2 blocks the tool call.
pub const ARGUMENTS: &str = " hook 2>/dev/null || cat >/dev/null";

/// The program's name or path, if this command runs our hook.
pub fn own_program(command: &str) -> Option<String> {
    let mut words = shlex::Shlex::new(command.contains(" hook").then_some(command)?);
    let program = words.next()?;
    let is_named_so = Path::new(&program).file_stem().is_some_and(|stem| stem == PROGRAM);
    (words.next()? == "hook" && (is_named_so || command.ends_with(ARGUMENTS))).then_some(program)
}

impl Hook<'_> {
    pub fn own_program(&self) -> Option<String> {
        own_program(self.command()?)
    }

    /// Whether this is a `PreToolUse` hook whose matcher leaves out some tools.
    pub fn misses_calls(&self) -> bool {
        self.event.key == PRE_TOOL_USE && !self.matcher().is_none_or(matches_all)
    }
}

impl Setup {
    /// The trust of each of our hooks that Codex would give a patch to.
    pub fn patch_guards(&self, disk: &dyn Disk) -> Vec<HookTrust> {
        let sees_patches = |hook: &Hook| {
            hook.event.key == PRE_TOOL_USE
                && hook.matcher().is_none_or(|pattern| matches_all(pattern) || pattern.contains(PATCH_TOOL))
        };
        let is_on = |hook: &Hook| hook.is_loaded(&self.facts) && self.hooks_turned_off().is_none();
        let is_there = |program: String| {
            Path::new(&program).is_relative() || disk.node(program.as_ref()).kind == Kind::File
        };
        let ours = self
            .hooks()
            .filter(|hook| sees_patches(hook) && hook.own_program().is_some_and(is_there) && is_on(hook));
        let deployed = self.deployed_hooks().iter().filter(|hook| hook.event == PRE_TOOL_USE);
        let deployed =
            deployed.map(|hook| if hook.is_managed { HookTrust::Trusted } else { HookTrust::Unknown });
        ours.map(|hook| TrustStore::of(self, disk).trust(&hook)).chain(deployed).collect()
    }

    /// Our first `PreToolUse` hook, if each of ours misses some calls and none is deployed.
    pub fn hook_missing_calls(&self) -> Option<Hook<'_>> {
        let ours =
            || self.hooks().filter(|hook| hook.event.key == PRE_TOOL_USE && hook.own_program().is_some());
        ours().next().filter(|_| ours().all(|hook| hook.misses_calls()) && self.deployed_hooks().is_empty())
    }

    /// The command that installs our hook again in this hook's layer.
    pub fn install_command(&self, hook: &Hook) -> String {
        format!(
            "{PROGRAM} hook install{}",
            if self.layers[hook.layer].is_shared() { " --project" } else { "" }
        )
    }

    pub fn deployed_hooks(&self) -> &[DeployedHook] {
        self.confirmation.as_ref().map_or(&[], |confirmation| &confirmation.deployed_hooks)
    }
}

impl AgentFile {
    pub fn asks_for_read_only(&self) -> bool {
        let says = |key, word| self.root().string(&[key]) == Some(word);
        says("sandbox_mode", "read-only") || says("default_permissions", ":read-only")
    }
}
