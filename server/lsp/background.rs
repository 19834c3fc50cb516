//! The work that no request waits for: other files' findings, the watcher, rollouts and prices.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use serde_json::json;
use tokio::task::spawn_blocking;
use tokio::time::{sleep, timeout};
use tower_lsp_server::gen_lsp_types::{MessageType, ProgressToken};

use super::agents::AGENTS_CHANGED;
use super::codex::CodexStatus;
use super::state::{Server, ServerState};
use super::watching::Watching;
use crate::codex::disk::{Disk, Kind};
use crate::codex::kinds::CONFIG;
use crate::codex::layers::Machine;
use crate::usage;
use crate::usage::History;
use crate::{host, workspace};

/// The method of the status request, and of the notification for editors that opt in.
pub const STATUS: &str = "codexAgents/status";

/// Background work starts once changes pause for this long, or after `LONGEST_WAIT`.
const PAUSE: Duration = Duration::from_millis(25);
const LONGEST_WAIT: Duration = Duration::from_millis(300);
/// The longest that a request waits behind background work, unless one set-up or file takes longer.
const SLICE: Duration = Duration::from_micros(250);
const POLL_EVERY: Duration = Duration::from_millis(700);
const RESCAN_USAGE_AFTER: Duration = Duration::from_secs(3);
/// The snapshot remembers every path that a half-typed value has named, until the disk is read again.
const REREAD_AFTER_EDITS: usize = 2000;
const HOUR: Duration = Duration::from_secs(3600);

#[derive(Default)]
pub struct Background {
    /// Someone is looking at agents. Rollouts aren't watched, since Codex writes them all the time.
    pub wants_usage: bool,
    pub usage_read_at: Option<Instant>,
    pub edits_since_reread: usize,
    is_reading_usage: bool,
    prices_checked: bool,
    status: Option<CodexStatus>,
}

impl Server {
    /// Runs for as long as the server does. While nothing happens, it sleeps.
    pub async fn keep_up(self: Arc<Self>) {
        // Codex is looked for while the editor reads the answer to `initialize`.
        self.with(|state| self.find_codex(state));
        let mut hour_ends = tokio::time::Instant::now() + HOUR;
        let mut watching = Watching::NotYet;
        loop {
            let is_polling = matches!(watching, Watching::Polling);
            tokio::select! {
                () = self.background_work.notified() => self.wait_for_pause().await,
                () = sleep(POLL_EVERY), if is_polling => self.disk_changed.store(true, Ordering::Relaxed),
                () = tokio::time::sleep_until(hour_ends) => {
                    hour_ends = tokio::time::Instant::now() + HOUR;
                    self.with(|state| (state.codex.refreshed_for, state.background.prices_checked) = (None, false));
                }
            }
            watching = self.settle(watching).await;
        }
    }

    /// One sleep for a whole run of keystrokes, so that typing wakes no task.
    async fn wait_for_pause(&self) {
        let started = Instant::now();
        loop {
            sleep(PAUSE).await;
            if self.background_work.notified().now_or_never().is_none() || started.elapsed() > LONGEST_WAIT {
                return;
            }
        }
    }

    async fn settle(self: &Arc<Self>, mut watching: Watching) -> Watching {
        let server = self.clone();
        host::interrupt::stop_server_with(move || server.stop.notify_one());
        let disk_changed = self.disk_changed.swap(false, Ordering::Relaxed);
        if disk_changed {
            watching = watching.renew(self).await;
            self.catch_up();
            self.with(|state| {
                self.reread_disk(state);
                self.check_exclusions(state);
                if state.codex.was_searched_for {
                    self.find_codex(state);
                }
            });
        }
        self.catch_up();
        self.in_slices(|state| state.workspace.update_next()).await;
        self.in_slices(|state| {
            let has_loaded = state.load_next_project();
            state.confirming.is_due |= has_loaded;
            has_loaded
        })
        .await;
        let changes = self.with(|state| {
            self.search_folders(state);
            if state.has_shed_half() || state.background.edits_since_reread > REREAD_AFTER_EDITS {
                self.note_disk_change();
            }
            if state.workspace.views().next().is_some() {
                self.keep_codex_current(state);
                self.confirm(state);
                self.check_profile(state);
                self.read_usage(state);
                self.update_prices(state);
            }
            state.queue_diagnostics()
        });
        let changes = changes.unwrap_or_default();
        self.in_slices(|state| self.publish_next(state)).await;
        self.with(|state| self.tell_editor(state, changes.any_loaded || changes.any_unloaded));
        if changes.any_loaded || disk_changed {
            watching = watching.follow(self).await;
        }
        watching
    }

    /// Repeats a step until it returns false, and lets requests in between.
    async fn in_slices(&self, step: impl Fn(&mut ServerState) -> bool) {
        let slice = |state: &mut ServerState| {
            let started = Instant::now();
            while step(state) {
                if started.elapsed() > SLICE {
                    return false;
                }
            }
            true
        };
        while self.with(slice) != Some(true) {
            tokio::task::yield_now().await;
        }
    }

    fn tell_editor(&self, state: &mut ServerState, setups_changed: bool) {
        if setups_changed {
            self.ask_to_redraw(state);
        }
        if !state.config.status_notifications {
            return;
        }
        if state.workspace.views().next().is_some() {
            let status = state.status();
            if state.background.status.replace(status.clone()).as_ref() != Some(&status) {
                self.outbox.notify(STATUS, status);
            }
        }
        if std::mem::take(&mut state.agents_changed) | setups_changed {
            self.outbox.notify(AGENTS_CHANGED, json!({}));
        }
    }

    fn check_profile(&self, state: &mut ServerState) {
        let Machine { codex_home: Some(home), profile: Some(name), .. } = &state.workspace.inputs().machine
        else {
            return;
        };
        let file = home.join(format!("{name}.{CONFIG}"));
        if state.workspace.disk.node(&file).kind == Kind::Missing {
            let message = format!("The profile `{name}` changes nothing: there is no {}.", file.display());
            self.say_once(state, MessageType::Warning, &message);
        }
    }

    fn ask_to_redraw(&self, state: &ServerState) {
        let (client, abilities) = (self.client.clone(), state.abilities);
        // A client that never answers must not make these pile up.
        tokio::spawn(timeout(Duration::from_secs(5), async move {
            let hints = async { abilities.refreshes_hints && client.inlay_hint_refresh().await.is_ok() };
            let lenses = async { abilities.refreshes_lenses && client.code_lens_refresh().await.is_ok() };
            tokio::join!(hints, lenses)
        }));
    }

    fn read_usage(self: &Arc<Self>, state: &mut ServerState) {
        let background = &mut state.background;
        if !background.wants_usage || background.is_reading_usage {
            return;
        }
        let wait = background
            .usage_read_at
            .map_or(Duration::ZERO, |at| RESCAN_USAGE_AFTER.saturating_sub(at.elapsed()));
        background.is_reading_usage = true;
        let server = self.clone();
        tokio::spawn(async move {
            sleep(wait).await;
            let plan = server.with(|state| {
                state.background.wants_usage = false;
                let queries = state.workspace.views().map(workspace::View::history_query);
                (queries.collect::<Vec<_>>(), state.config.read_usage)
            });
            let (queries, is_on) = plan.unwrap_or_default();
            let environment = server.environment.clone();
            let histories = match is_on {
                true => spawn_blocking(move || usage::recent(&environment, queries, true))
                    .await
                    .unwrap_or_default(),
                false => queries.into_iter().map(|(target, _)| (target, History::default())).collect(),
            };
            server.with(|state| {
                histories
                    .into_iter()
                    .for_each(|(target, history)| state.workspace.set_history(&target, history));
                (state.background.is_reading_usage, state.background.usage_read_at) =
                    (false, Some(Instant::now()));
            });
            server.background_work.notify_one();
        });
    }

    fn update_prices(self: &Arc<Self>, state: &mut ServerState) {
        if !state.config.update_prices || std::mem::replace(&mut state.background.prices_checked, true) {
            return;
        }
        let (server, environment) = (self.clone(), self.environment.clone());
        tokio::spawn(async move {
            let update = move || {
                let outcome = if host::prices::is_stale(&environment) {
                    host::prices::update(&environment).map(drop)
                } else {
                    Ok(())
                };
                (outcome, host::prices::load(&environment))
            };
            let Ok((outcome, prices)) = spawn_blocking(update).await else { return };
            server.with(|state| {
                state.workspace.change_inputs(|inputs| inputs.prices = Arc::new(prices));
                if let Err(error) = outcome {
                    server.say_once(
                        state,
                        MessageType::Warning,
                        &format!("Prices were not updated: {error:#}."),
                    );
                }
            });
            server.background_work.notify_one();
        });
    }

    /// Does blocking work on another thread, with a spinner where the editor has one.
    pub async fn with_progress<T: Send + 'static>(
        &self,
        title: &str,
        work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
    ) -> anyhow::Result<T> {
        static LAST_TOKEN: AtomicU32 = AtomicU32::new(0);
        let token = format!("codex-agents-{}", LAST_TOKEN.fetch_add(1, Ordering::Relaxed));
        let mut working = spawn_blocking(work);
        let has_spinner = self.with(|state| state.abilities.shows_progress) == Some(true);
        let is_shown = tokio::select! {
            outcome = &mut working => return outcome?,
            created = self.client.create_work_done_progress(ProgressToken::String(token.clone())), if has_spinner => created.is_ok(),
        };
        let report = |value| {
            is_shown.then(|| self.outbox.notify("$/progress", json!({ "token": token, "value": value })))
        };
        report(json!({ "kind": "begin", "title": title }));
        let outcome = working.await;
        report(json!({ "kind": "end" }));
        outcome?
    }
}
