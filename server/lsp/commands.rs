//! The server's own commands and requests.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tower_lsp_server::gen_lsp_types::{MessageType, Uri};
use tower_lsp_server::jsonrpc::{Error, Result};

use super::documents::path_of;
use super::state::{Server, State};
use crate::codex::disk::Disk;
use crate::codex::layers::Target;
use crate::core::overview::Overview;
use crate::probe::Plan;

pub const REFRESH: &str = "codexAgents.refreshCatalog";
pub const PROBE: &str = "codexAgents.probe";
pub const REMIND_TO_SAVE: &str = "codexAgents.remindToSave";
pub const COMMANDS: [&str; 3] = [REFRESH, PROBE, REMIND_TO_SAVE];

/// A request, and a notification for the editors that ask for it.
pub const STATUS: &str = "codexAgents/status";
pub const AGENTS: &str = "codexAgents/agents";
pub const AGENTS_CHANGED: &str = "codexAgents/agentsChanged";

#[derive(Deserialize)]
pub struct AgentsParams {
    /// A folder, or an open document. With none, the user's own agents are listed.
    uri: Option<Uri>,
}

/// What `agents --format json` prints.
#[derive(Serialize)]
pub struct Agents {
    /// The project's root.
    root: Option<PathBuf>,
    #[serde(flatten)]
    overview: Overview,
}

impl Server {
    pub async fn execute(self: &Arc<Self>, command: &str, arguments: &[Value]) -> Result<()> {
        let text = |place: usize| {
            arguments
                .get(place)
                .and_then(Value::as_str)
                .ok_or_else(|| Error::invalid_params("an argument is missing"))
        };
        match command {
            REMIND_TO_SAVE => self
                .say(MessageType::Info, &format!("Changed {}. Codex sees that once it is saved.", text(0)?)),
            REFRESH => self.refresh_now().await,
            PROBE => match self.probe(text(0)?, text(1)?).await {
                Ok(summary) => self.say(MessageType::Info, &summary),
                Err(error) => self.say(MessageType::Warning, &format!("The probe failed: {error:#}.")),
            },
            _ => return Err(Error::invalid_params("there is no such command")),
        }
        Ok(())
    }

    async fn refresh_now(self: &Arc<Self>) {
        self.with(|state| self.find_codex(state));
        self.note_disk_change();
        match self.refresh().await {
            Some(problem) => self.say(MessageType::Warning, &problem),
            None => {
                self.say(MessageType::Info, &self.with(|state| state.status().summary).unwrap_or_default())
            }
        }
    }

    async fn probe(&self, uri: &str, agent: &str) -> anyhow::Result<String> {
        self.catch_up();
        let document = self.documents.get(&uri.parse()?).context("the document is not open")?;
        let prepare = |state: &mut State| {
            let codex = state.codex.installed.as_ref().context("no Codex is in use")?.binary();
            let cx =
                *state.workspace.contexts(&document.real).first().context("the document is not Codex's")?;
            anyhow::Ok((Plan::new(cx.setup, cx.disk, &[agent.to_owned()])?, codex))
        };
        let (plan, codex) = self.with(prepare).context("it could not be prepared")??;
        let outcomes = self.with_progress("Spawning the agent", move || plan.run(&codex)).await?;
        Ok(outcomes.iter().map(|outcome| outcome.summary()).collect::<Vec<_>>().join(" "))
    }

    pub fn agents(&self, params: &AgentsParams) -> Option<Agents> {
        self.catch_up();
        self.want_usage();
        let open = params.uri.as_ref().and_then(|uri| self.documents.get(uri));
        self.with(|state| {
            let of_document = open.and_then(|document| {
                Some(state.workspace.contexts(&document.real).first()?.setup.target.clone())
            });
            let target = of_document
                .unwrap_or_else(|| self.target_at(state, params.uri.as_ref().and_then(path_of).as_deref()));
            let view = state.workspace.add(target);
            self.unsettled.notify_one();
            Agents { root: view.project().map(PathBuf::from), overview: Overview::of(view, view.setup()) }
        })
    }

    fn target_at(&self, state: &mut State, path: Option<&Path>) -> Target {
        let folder = path.and_then(|path| path.ancestors().find(|step| step.is_dir()));
        self.work_in(state, folder.or(self.environment.home.as_deref()).unwrap_or(Path::new("")));
        folder.map_or(Target::User { profile: None }, |folder| {
            Target::Folder(state.workspace.disk.real(folder).to_path_buf())
        })
    }

    /// With no document of Codex's open, the editor's folders are all that there is to go by.
    pub fn load_editors_folders(&self, state: &mut State) {
        for folder in
            if state.workspace.views().next().is_none() { state.editors_folders.clone() } else { Vec::new() }
        {
            let target = self.target_at(state, Some(&folder));
            state.workspace.add(target);
            self.unsettled.notify_one();
        }
    }
}
