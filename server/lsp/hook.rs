//! `hook install`, `hook uninstall` and `hook status`, from an editor.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use tower_lsp_server::gen_lsp_types::{MessageType, Uri};

use super::state::Server;
use crate::core::hook_setup::{self, HookStatus, Owner, TRUST_STEP};

#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum HookAction {
    Install,
    Uninstall,
    Status,
}

impl Server {
    pub fn manage_hook(&self, (action, uri, is_shared): (HookAction, Option<Uri>, bool)) -> Result<()> {
        let owner = if is_shared { Owner::Project } else { Owner::User };
        let message = self.try_with(|state| {
            let target = self.target_of(state, uri.as_ref());
            let (view, disk) =
                (state.workspace.view(&target).context("there is no set-up")?, &state.workspace.disk);
            let setup = view.setup_if_trusted();
            let plan = match action {
                HookAction::Install => hook_setup::install(disk, setup, owner)?,
                HookAction::Uninstall => hook_setup::uninstall(setup, owner)?,
                HookAction::Status => {
                    return Ok(describe(&hook_setup::status(disk, view, &self.environment)));
                }
            };
            for file in plan.files.iter().map(|file| &file.original).filter(|file| file.is_open) {
                let is_saved = self.documents.showing(&file.real).iter().all(|document| document.is_saved());
                ensure!(is_saved, "save {} first", setup.show(&file.path));
            }
            plan.write()?;
            Ok(
                match (
                    plan.files.first().map(|file| setup.show(&file.original.path)),
                    action == HookAction::Install,
                ) {
                    (Some(file), true) => format!("Added the hook to {file}. {TRUST_STEP}"),
                    (Some(file), false) => format!("Removed the hook from {file}."),
                    (None, true) => "The hook is installed already.".to_owned(),
                    (None, false) => "The hook was not installed there.".to_owned(),
                },
            )
        })?;
        self.note_disk_change();
        self.say(MessageType::Info, &message);
        Ok(())
    }
}

fn describe(status: &HookStatus) -> String {
    let obstacle = status.hooks.iter().find(|hook| hook.runs != Some(true));
    let reason = obstacle.map(|hook| format!(" {}:{}: {}.", hook.file, hook.line, hook.state));
    status.summary.clone() + &reason.unwrap_or_default()
}
