//! The server's own commands. Each ends in an edit, an opened document or a message.

use std::sync::Arc;

use anyhow::Context;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::{Command, Location, MessageType, Uri};
use tower_lsp_server::jsonrpc::{Error, Result};

use super::documents::path_of;
use super::state::{Server, ServerState};
use crate::apply::set::{self, Request};
use crate::codex::disk::Disk;
use crate::codex::layers::{LayerKind, Target};
use crate::rules;
use crate::text::code;

pub const REFRESH: &str = "codexAgents.refreshCatalog";
/// Arguments: a document or a project, and an agent's name.
pub const PROBE: &str = "codexAgents.probe";
/// Arguments: a document or a project, an agent's name or null for the parent, a model, and optionally the agent's
/// file. For a built-in agent, it sets the default for subagents.
pub const PIN: &str = "codexAgents.pin";
/// Arguments: a document or a project, and a `WantedFixes`.
pub const FIX_PROJECT: &str = "codexAgents.fixProject";
/// Arguments: a document, a range and the title of an action there.
pub const APPLY_ACTION: &str = "codexAgents.applyAction";
/// Argument: a `Reveal`.
pub const SHOW_CHANGE: &str = "codexAgents.showChange";
/// Argument: a rule's name.
pub const EXPLAIN: &str = "codexAgents.explain";
/// Arguments: a `HookAction`; a document, a project or null; whether to use the project's hooks; and optionally the
/// copy of this program that the user's hook is to run.
pub const HOOK: &str = "codexAgents.hook";
// The next three aren't in `COMMANDS`: they need a client that shows a list and asks, as VS Code's does.
/// Takes the arguments of `FIX_PROJECT`, and returns what that would do.
const LIST_FIXES: &str = "codexAgents.listFixes";
/// Argument: a project. Returns what a live probe would run.
const LIST_LIVE_RUNS: &str = "codexAgents.listLiveRuns";
/// Arguments: a project, and the list from `LIST_LIVE_RUNS` that the user has agreed to.
const PROBE_LIVE: &str = "codexAgents.probeLive";
pub const COMMANDS: [&str; 8] = [HOOK, REFRESH, PROBE, PIN, FIX_PROJECT, APPLY_ACTION, SHOW_CHANGE, EXPLAIN];

/// A button for a message. VS Code's extension goes to the place, and shows its findings.
pub fn show_why(place: Location) -> Command {
    command("Show Why", "codexAgents.showProblem", [json!({ "problem": place })])
}

pub fn command(title: &str, name: &str, arguments: impl Into<Vec<Value>>) -> Command {
    Command {
        title: title.to_owned(),
        tooltip: None,
        command: name.to_owned(),
        arguments: Some(arguments.into()),
    }
}

#[derive(Deserialize)]
struct PinArguments(Uri, Option<String>, String, #[serde(default)] Option<Uri>);

fn parse<T: DeserializeOwned>(arguments: Vec<Value>) -> Result<T> {
    serde_json::from_value(arguments.into()).map_err(|error| Error::invalid_params(error.to_string()))
}

impl Server {
    pub async fn execute(self: &Arc<Self>, name: &str, arguments: Vec<Value>) -> Result<Option<Value>> {
        self.catch_up();
        let mut result = None;
        let mut keep = |value| result = Some(value);
        let outcome = match name {
            REFRESH => self.refresh_now().await,
            PROBE => self.probe(parse(arguments)?).await.context("The probe failed"),
            LIST_LIVE_RUNS => self.list_live_runs(parse(arguments)?).map(keep).context("Nothing was run"),
            PROBE_LIVE => self.probe_live(parse(arguments)?).await.context("The live probe failed"),
            PIN => self.pin(parse(arguments)?).await.context("The model was not changed"),
            LIST_FIXES => {
                self.list_fixes(parse(arguments)?).await.map(&mut keep).context("Nothing was fixed")
            }
            FIX_PROJECT => self.fix_project(parse(arguments)?).await.context("Nothing was fixed"),
            APPLY_ACTION => self.apply_action(parse(arguments)?).await.context("Nothing was changed"),
            SHOW_CHANGE => parse(arguments).map(|(reveal,)| self.reveal(reveal)).map(Ok)?,
            HOOK => self.manage_hook(parse(arguments)?).context("The hooks were not changed"),
            EXPLAIN => self.explain(parse(arguments)?).context("The rule can't be shown"),
            _ => return Err(Error::invalid_params("there is no such command")),
        };
        if let Err(error) = outcome {
            self.say(MessageType::Warning, &format!("{error:#}."));
        }
        Ok(result)
    }

    /// `with`, for work that can fail.
    pub fn try_with<T>(&self, work: impl FnOnce(&mut ServerState) -> anyhow::Result<T>) -> anyhow::Result<T> {
        self.with(work).context("the server has a bug")?
    }

    async fn refresh_now(self: &Arc<Self>) -> anyhow::Result<()> {
        self.with(|state| {
            self.find_codex(state);
            state.codex.installed.iter_mut().for_each(|codex| codex.retries_hangs = true);
        });
        self.note_disk_change();
        self.note_folder_change();
        match self.refresh().await {
            Some(problem) => self.say(MessageType::Warning, &problem),
            None => self.say(MessageType::Info, &self.try_with(|state| Ok(state.status().summary))?),
        }
        Ok(())
    }

    async fn pin(&self, PinArguments(uri, agent, model, file): PinArguments) -> anyhow::Result<()> {
        let job = self.try_with(|state| self.job_for(state, &uri))?;
        let run = move || {
            let mut workspace = job.workspace();
            let setup = workspace.views().next().context("its project is not loaded")?.setup_if_trusted();
            let active = agent.as_ref().and_then(|name| setup.roster.active(name));
            // If Codex drops the picked file, `set` would change a working agent of the same name instead.
            if let Some((active, picked)) = active.zip(file.as_ref().and_then(path_of)) {
                let used = active.place().file;
                let (name, path) = (code(&active.name), setup.show(&used.path));
                anyhow::ensure!(
                    used.is_at(&workspace.disk.real(&picked)),
                    "Codex takes {name} from {path}, and not from this file"
                );
            }
            let in_codex_home = match active.map(|definition| setup.layers[definition.layer].kind) {
                Some(kind) => matches!(kind, LayerKind::User | LayerKind::Profile),
                None => matches!(setup.target, Target::User { .. }),
            };
            let is_for_parent = agent.is_none();
            let is_built_in =
                |name: &String| active.is_none() && file.is_none() && setup.agent(name).is_some();
            let agents = Vec::from_iter(agent.filter(|name| !is_built_in(name)));
            let request =
                Request { agents, is_for_parent, model: Some(model), in_codex_home, ..Request::default() };
            Ok(set::preview(&mut workspace, &job.folder, &request, |_| ())?.0)
        };
        let fixed = self.with_progress("Changing the model", run).await?;
        let title = fixed.files.iter().find_map(|file| file.titles.first().cloned());
        self.apply(&title.context("it is pinned to that model already")?, &self.edits_for(fixed)?, None).await
    }

    fn explain(&self, (name,): (String,)) -> anyhow::Result<()> {
        let rule = rules::named(&name).context("there is no such rule")?;
        let page = self.try_with(|state| Ok(state.rule_pages.link(&self.environment, rule)))?;
        self.show_document(page.context("the cache can't be written")?, None, true);
        Ok(())
    }
}
