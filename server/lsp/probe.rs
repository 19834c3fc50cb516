//! `probe` and `probe --live`, from an editor.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::{Location, MessageType, Position, Range, Uri};

use super::commands::show_why;
use super::documents::uri_of;
use super::state::Server;
use crate::codex::disk::Disk;
use crate::host::Installed;
use crate::ide::team;
use crate::probe::{LiveSession, Probe};
use crate::text::{code, plain};
use crate::workspace::View;

/// The path as messages show it.
fn first_unsaved(view: &View, disk: &dyn Disk) -> Option<String> {
    view.files().find(|file| file.is_unsaved(disk)).map(|file| view.setup().show(&file.path))
}

impl Server {
    pub async fn probe(&self, (uri, agent): (Uri, String)) -> Result<()> {
        let (plan, codex, problem, unsaved) = self.try_with(|state| {
            let codex = state.codex.installed.as_ref().context("no Codex is in use")?.binary();
            let target = self.require_target(state, &uri)?;
            let (view, disk) =
                (state.workspace.view(&target).context("its project is not loaded")?, &state.workspace.disk);
            let team = team::of(view, disk, |place| self.location(place, state.abilities.encoding));
            let problem =
                team.agents.into_iter().find(|it| it.name == plain(&agent)).and_then(|it| it.problem);
            Ok((Probe::new(view.setup(), disk, &[agent])?, codex, problem, first_unsaved(view, disk)))
        })?;
        let results = self.with_progress("Spawning the agent", move || plan.run(&codex)).await?;
        let unsaved = unsaved.map(|file| format!("That is with your unsaved changes to {file}."));
        let message = Vec::from_iter(results.iter().map(|result| result.summary()).chain(unsaved)).join(" ");
        match results.iter().any(|result| !result.starts || result.observed.is_dropped_or_refused()) {
            true => self.say_with_button(MessageType::Warning, &message, problem.map(show_why)),
            false => self.say(MessageType::Info, &message),
        }
        Ok(())
    }

    fn live_session(&self, uri: &Uri) -> Result<(LiveSession, Installed)> {
        self.try_with(|state| {
            let codex = state.codex.installed.clone().context("no Codex is in use")?;
            // The list of programs must match the disk, since that is what Codex will run.
            self.reread_disk(state);
            let target = self.require_target(state, uri)?;
            let (view, disk) =
                (state.workspace.view(&target).context("its project is not loaded")?, &state.workspace.disk);
            let unsaved = first_unsaved(view, disk);
            ensure!(unsaved.is_none(), "save {} first", unsaved.unwrap_or_default());
            ensure!(view.setup().starts(), "Codex won't start with these files");
            Ok((LiveSession::new(view.setup(), disk, &codex)?, codex))
        })
    }

    pub fn list_live_runs(&self, (uri,): (Uri,)) -> Result<Value> {
        Ok(json!(self.live_session(&uri)?.0.runs))
    }

    pub async fn probe_live(&self, (uri, agreed): (Uri, Vec<String>)) -> Result<()> {
        let (session, codex) = self.live_session(&uri)?;
        ensure!(session.runs == agreed, "the files have changed since you agreed, so nothing was run");
        let report =
            self.with_progress("Starting the servers and hooks", move || session.run(&codex)).await?;
        if let Some(refusal) = &report.refusal {
            self.say(MessageType::Warning, &format!("Codex doesn't start ({refusal})."));
            return Ok(());
        }
        self.say(MessageType::Info, &report.summary());
        for failure in report.failures() {
            let start = Position { line: failure.line.map_or(0, |line| line as u32 - 1), character: 0 };
            let place = failure
                .file
                .as_deref()
                .and_then(uri_of)
                .map(|uri| Location { uri, range: Range { start, end: start } });
            let message =
                format!("{} failed: {}", code(failure.label()), failure.error.as_deref().unwrap_or_default());
            self.say_with_button(MessageType::Warning, &message, place.map(show_why));
        }
        Ok(())
    }
}
