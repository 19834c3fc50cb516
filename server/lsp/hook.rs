//! `hook install`, `hook uninstall` and `hook status`, from an editor.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::json;
use tower_lsp_server::gen_lsp_types::{MessageType, Uri};

use super::commands::{HOOK, command, show_why};
use super::state::Server;
use crate::codex::disk::Place;
use crate::hook_setup::{self, HookStatus, Owner, TRUST_STEP};
use crate::workspace::Fixes;

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum HookAction {
    Install,
    Uninstall,
    Status,
}

#[derive(Deserialize)]
pub struct HookArguments(HookAction, Option<Uri>, bool, #[serde(default)] Option<PathBuf>);

impl Server {
    pub fn manage_hook(&self, HookArguments(action, uri, is_shared, program): HookArguments) -> Result<()> {
        let owner = if is_shared { Owner::Project } else { Owner::User };
        self.try_with(|state| {
            // What is written must start from the files as they are, which the watcher may not have reported yet.
            self.reread_disk(state);
            let target = self.target_of(state, uri.as_ref());
            let (view, disk) =
                (state.workspace.view(&target).context("there is no set-up")?, &state.workspace.disk);
            let setup = view.setup_if_trusted();
            let plan = match (action, hook_setup::unreadable_hooks(setup, owner)) {
                (HookAction::Status, _) => {
                    let status = hook_setup::status(disk, view, &self.environment);
                    let install =
                        status.needs_install.then(|| command("Install…", "codexAgents.manageHook", []));
                    self.say_with_button(MessageType::Info, &describe(&status), install);
                    return Ok(());
                }
                (_, Some(file)) if action == HookAction::Install => {
                    let findings = state.workspace.findings(&file.real, Fixes::None);
                    let error = findings.into_iter().min_by_key(|it| it.severity);
                    let place = error
                        .and_then(|it| self.location(&Place::new(file, it.span), state.abilities.encoding));
                    let message = format!(
                        "Codex can't read the hooks in {}. Mend that file first.",
                        setup.show(&file.path)
                    );
                    self.say_with_button(MessageType::Warning, &message, place.map(show_why));
                    return Ok(());
                }
                (HookAction::Install, _) => hook_setup::install(disk, setup, owner, program)?,
                (HookAction::Uninstall, _) => hook_setup::uninstall(setup, owner)?,
            };
            for file in plan.files.iter().map(|file| &file.original) {
                ensure!(!file.is_unsaved(disk), "save {} first", setup.show(&file.path));
            }
            plan.write()?;
            let is_installed = action == HookAction::Install;
            let message = match (plan.files.first().map(|file| setup.show(&file.original.path)), is_installed)
            {
                (Some(file), true) => format!("Added the hook to {file}. {TRUST_STEP}"),
                (Some(file), false) => format!("Removed the hook from {file}."),
                (None, true) => "The hook is installed already.".to_owned(),
                (None, false) => "The hook was not installed there.".to_owned(),
            };
            let status = command("Check Status", HOOK, [json!("status"), json!(uri), json!(is_shared)]);
            self.say_with_button(MessageType::Info, &message, is_installed.then_some(status));
            self.note_disk_change();
            Ok(())
        })
    }
}

fn describe(status: &HookStatus) -> String {
    let obstacle = status.hooks.iter().find(|hook| hook.runs != Some(true));
    let reason = obstacle.map(|hook| format!(" {}: {}.", hook.place(), hook.state));
    status.verdict.clone() + &reason.unwrap_or_default()
}
