//! This program's own hook, among the others.

use std::path::Path;

use super::Hook;
use super::events::PRE_TOOL_USE;
use super::matcher::{PATCH_TOOL, matches_all};
use super::trust::{HookTrust, TrustStore};
use crate::codex::Setup;
use crate::codex::agent::AgentFile;
use crate::codex::disk::Disk;

pub const PROGRAM: &str = env!("CARGO_PKG_NAME");

/// Follows the program. Where that is missing or too old for `hook`, Codex's input is still read and the status is
/// 0: any other shows as a failure, and 2 blocks the call.
pub const ARGUMENTS: &str = " hook 2>/dev/null || cat >/dev/null";

impl Hook<'_> {
    /// The program's name or path, if this hook runs it.
    pub fn own_program(&self) -> Option<String> {
        let command = self.command().filter(|command| command.contains(" hook"))?;
        let mut words = shlex::Shlex::new(command);
        let program = words.next()?;
        let is_named_so = Path::new(&program).file_stem().is_some_and(|stem| stem == PROGRAM);
        (words.next()? == "hook" && (is_named_so || command.ends_with(ARGUMENTS))).then_some(program)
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
        let ours =
            self.hooks().filter(|hook| sees_patches(hook) && hook.own_program().is_some() && is_on(hook));
        ours.map(|hook| TrustStore::of(self, disk).trust(&hook)).collect()
    }
}

impl AgentFile {
    pub fn asks_for_read_only(&self) -> bool {
        let says = |key, word| self.root().string(&[key]) == Some(word);
        says("sandbox_mode", "read-only") || says("default_permissions", ":read-only")
    }
}
