//! Keeps the facts about Codex current. Codex only ever runs on another thread.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use tower_lsp_server::gen_lsp_types::MessageType;

use super::state::{Server, ServerState};
use crate::codex::keys::Question;
use crate::codex::{Basis, CatalogSource, Facts, Release, recorded};
use crate::host::Installed;
use crate::host::locate::Search;

#[derive(Default)]
pub struct CodexState {
    pub installed: Option<Installed>,
    pub was_searched_for: bool,
    pub is_being_asked: bool,
    is_refreshing: bool,
    /// The release and sign-in for which this hour's refresh is done.
    pub refreshed_for: Option<(Release, bool)>,
    /// The last questions about keys, so that one that Codex can't answer isn't repeated for ever.
    asked: Vec<Question>,
    problem: Option<String>,
}

/// The contents of `codexAgents/status`: which Codex and catalog are in use.
#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CodexStatus {
    codex_version: String,
    codex_path: Option<String>,
    /// `installed`, `named`, `assumed` or `pending`.
    basis: &'static str,
    /// `account`, `installed` or `built-in`.
    catalog_source: &'static str,
    catalog_time: Option<Timestamp>,
    pub summary: String,
    is_refreshing: bool,
    /// Until the first scan of rollouts ends, no agent seems to have run.
    has_read_usage: bool,
    /// Whether Codex has been asked about the files as they were last saved. `None` while it is being asked.
    confirmed: Option<bool>,
    not_confirmed_because: Option<String>,
    problem: Option<String>,
}

impl ServerState {
    fn search(&self) -> Search {
        let working_in = self.working_in.iter().cloned().chain(std::env::current_dir()).collect();
        Search {
            program: self.config.codex_path.clone(),
            is_typed: false,
            working_in,
            fallback: self.config.fallback_codex_path.clone(),
        }
    }

    fn use_facts(&mut self, facts: Facts) {
        if !facts.is_same_as(&self.workspace.inputs().facts[0]) {
            tracing::info!("catalog: {}", facts.describe_catalog(Timestamp::now()));
            self.workspace.change_inputs(|inputs| inputs.facts = vec![facts]);
        }
    }

    pub fn status(&self) -> CodexStatus {
        let facts = &self.workspace.inputs().facts[0];
        let (catalog_source, catalog_time) = match facts.source {
            CatalogSource::Account(time) => ("account", Some(time)),
            CatalogSource::Installed => ("installed", None),
            _ => ("built-in", None),
        };
        let confirmed = self.confirmed();
        let daemon_notice = || Some(format!("{}.", self.codex.installed.as_ref()?.daemon_notice()?));
        CodexStatus {
            codex_version: facts.release.to_string(),
            codex_path: self.codex.installed.as_ref().map(|codex| codex.path.to_string_lossy().into_owned()),
            basis: ["installed", "named", "assumed", "pending"][facts.basis as usize],
            catalog_source,
            catalog_time,
            summary: format!("Catalog: {}.", facts.describe_catalog(Timestamp::now())),
            is_refreshing: self.codex.is_refreshing,
            has_read_usage: self.background.usage_read_at.is_some(),
            confirmed: confirmed.as_ref().map(Result::is_ok),
            not_confirmed_because: confirmed.and_then(Result::err),
            problem: self.codex.problem.clone().or_else(|| facts.too_old()).or_else(daemon_notice),
        }
    }
}

impl Server {
    /// Looks for Codex, and starts from what the cache knows of it. It runs nothing.
    pub fn find_codex(&self, state: &mut ServerState) {
        let was_searched_for = std::mem::replace(&mut state.codex.was_searched_for, true);
        if let Some(release) = state.config.codex_version.clone() {
            (state.codex.installed, state.codex.problem) = (None, None);
            return state.use_facts(Facts::recorded(release, Basis::Named));
        }
        let search = state.search();
        let found = search.find(&self.environment);
        if !was_searched_for || found.as_ref() != state.codex.installed.as_ref().map(|codex| &codex.path) {
            search.log(found.as_deref());
        } else if found.is_some() {
            return;
        }
        state.codex.installed = found.map(|path| Installed::at(path, &self.environment));
        state.codex.problem = match (&state.codex.installed, &state.config.codex_path) {
            (Some(_), _) => None,
            (None, Some(path)) if path.is_absolute() && path.is_file() => {
                Some(format!("{} is not run: it is inside the project, or is no program.", path.display()))
            }
            (None, Some(path)) => Some(format!("There is no Codex at {}.", path.display())),
            (None, None) => Some(
                "No Codex was found: install it, or give its path in the `codexPath` setting.".to_owned(),
            ),
        };
        let basis = if state.codex.installed.is_some() { Basis::Pending } else { Basis::Assumed };
        let cached = state.codex.installed.as_ref().and_then(Installed::facts);
        state.use_facts(cached.unwrap_or_else(|| Facts::recorded(recorded::newest(), basis)));
    }

    /// The paths whose change may mean another Codex, sign-in or catalog.
    pub fn codex_sources(&self, state: &ServerState) -> Vec<PathBuf> {
        if state.config.codex_version.is_some() {
            return Vec::new();
        }
        let installed = state.codex.installed.as_ref();
        let earlier = state.search().candidates(&self.environment).into_iter();
        let earlier =
            earlier.take_while(|path| installed.is_none_or(|codex| codex.path.parent() != path.parent()));
        earlier
            .filter(|path| {
                path.parent().is_some_and(|folder| folder.is_dir()) || state.config.codex_path.is_some()
            })
            .chain(installed.into_iter().flat_map(Installed::sources))
            .collect()
    }

    /// Shows each notice about Codex once, and starts any update or refresh that is due.
    pub fn keep_codex_current(self: &Arc<Self>, state: &mut ServerState) {
        let facts = &state.workspace.inputs().facts[0];
        let fallback = format!("Answers are for Codex {}.", facts.release);
        let notices =
            [facts.too_old(), state.codex.problem.as_ref().map(|problem| format!("{problem} {fallback}"))];
        let kind = if state.codex.installed.is_none() && state.config.codex_path.is_none() {
            MessageType::Info
        } else {
            MessageType::Warning
        };
        notices.iter().flatten().for_each(|notice| self.say_once(state, kind, notice));
        if let Some(notice) = state.codex.installed.as_ref().and_then(Installed::daemon_notice) {
            self.say_once(state, MessageType::Warning, &format!("{notice}."));
        }
        let release =
            state.codex.installed.as_ref().and_then(Installed::identity).map(|(release, _)| release);
        if let Some(assumption) = release.as_ref().and_then(recorded::assumption_about) {
            self.say_once(state, MessageType::Info, &format!("{assumption}."));
        }
        let unread = state.workspace.views().next().map(|view| view.setup().config.unread.clone());
        for source in unread.unwrap_or_default() {
            self.say_once(state, MessageType::Info, &format!("{}.", source.notice()));
        }
        // The daemon takes no profile.
        if let Some(codex) = &mut state.codex.installed {
            codex.follow_daemon(state.config.profile.is_none());
        }
        let Some(codex) = state.codex.installed.as_ref().filter(|_| !state.codex.is_being_asked) else {
            return;
        };
        let questions = if state.workspace.inputs().facts[0].release > recorded::newest() {
            state.workspace.questions()
        } else {
            Vec::new()
        };
        if codex.has_changed() || !questions.is_empty() && questions != state.codex.asked {
            let codex = codex.clone();
            (state.codex.is_being_asked, state.codex.asked) = (true, questions.clone());
            tokio::spawn(self.clone().ask(codex, questions));
        } else if state.config.refresh_catalog
            && codex.is_stale()
            && state.codex.refreshed_for != codex.identity()
            && !state.codex.is_refreshing
        {
            state.codex.refreshed_for = codex.identity();
            let server = self.clone();
            tokio::spawn(async move {
                let problem = server.refresh().await?;
                server.with(|state| server.say_once(state, MessageType::Warning, &problem))
            });
        }
    }

    async fn ask(self: Arc<Self>, mut codex: Installed, questions: Vec<Question>) {
        let answered = tokio::task::spawn_blocking(move || {
            let outcome = if codex.has_changed() { codex.update() } else { Ok(()) };
            (outcome.and_then(|()| codex.learn(&questions)), codex)
        });
        let answered = answered.await;
        self.with(|state| {
            state.codex.is_being_asked = false;
            // The settings may have named another Codex meanwhile.
            let Ok((outcome, codex)) = answered else { return };
            if state.codex.installed.as_ref().is_some_and(|current| current.path == codex.path) {
                state.codex.problem =
                    outcome.err().map(|error| format!("Asking {} failed: {error:#}.", codex.path.display()));
                state.use_facts(
                    codex.facts().unwrap_or_else(|| Facts::recorded(recorded::newest(), Basis::Assumed)),
                );
                state.codex.installed = Some(codex);
                state.confirming.is_due = true;
            }
        });
        self.background_work.notify_one();
    }

    /// Asks Codex again, and has it fetch the account's list if that is stale. Returns what went wrong.
    pub async fn refresh(self: &Arc<Self>) -> Option<String> {
        let begin = |state: &mut ServerState| {
            let codex = state.codex.installed.clone().filter(|_| !state.codex.is_refreshing)?;
            state.codex.is_refreshing = true;
            Some(codex)
        };
        let mut codex = self.with(begin)??;
        self.background_work.notify_one();
        let fetch =
            move || codex.update().and_then(|()| if codex.is_stale() { codex.refresh() } else { Ok(()) });
        let outcome = self.with_progress("Refreshing Codex's models", fetch).await;
        let problem = outcome.err().map(|error| {
            format!("Refreshing Codex's models failed: {error:#}. The last good catalog stays.")
        });
        self.with(|state| {
            state.codex.is_refreshing = false;
            state.codex.installed.iter_mut().for_each(Installed::look_again);
        });
        self.background_work.notify_one();
        problem
    }
}
