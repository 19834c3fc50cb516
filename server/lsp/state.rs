//! What the server holds, and how documents and settings change it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;
use serde_json::Value;
use tokio::sync::Notify;
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::{MessageType, ShowMessageParams, TextDocumentItem, Uri};

use super::background::Background;
use super::codex::CodexState;
use super::config::{Abilities, Config, Flags};
use super::diagnostics::Published;
use super::documents::{Documents, path_of};
use super::transport::Outbox;
use crate::codex::disk::Disk;
use crate::codex::{Basis, Facts, recorded};
use crate::host::{self, Environment};
use crate::workspace::{Inputs, Workspace};

pub struct Server {
    pub client: Client,
    flags: Flags,
    pub outbox: Outbox,
    pub environment: Environment,
    pub documents: Documents,
    /// Wakes the task that does whatever a change leaves to be done.
    pub unsettled: Notify,
    /// Ends the server in good order.
    pub stop: Notify,
    /// Set from the watcher's threads too.
    pub disk_changed: AtomicBool,
    state: Mutex<Option<State>>,
}

pub struct State {
    pub workspace: Workspace,
    pub abilities: Abilities,
    pub config: Config,
    /// The settings that came with `initialize`. Later ones are laid over them.
    first_settings: Value,
    pub editors_folders: Vec<PathBuf>,
    /// Those, and the folders of documents: no Codex is picked from inside their projects.
    pub folders: Vec<PathBuf>,
    pub published: Published,
    pub codex: CodexState,
    pub background: Background,
    /// An edit may have changed the list of agents, which an editor may be showing.
    pub agents_changed: bool,
    said: FxHashSet<String>,
}

impl Server {
    pub fn new(client: Client, outbox: Outbox, flags: Flags) -> Server {
        let (environment, documents) = (Environment::detect(), Documents::new());
        Server {
            client,
            flags,
            outbox,
            environment,
            documents,
            unsettled: Notify::new(),
            stop: Notify::new(),
            disk_changed: AtomicBool::new(false),
            state: Mutex::new(None),
        }
    }

    pub fn initialize(&self, abilities: Abilities, first_settings: Value, folders: Vec<PathBuf>) {
        let (config, _) = Config::read(&self.flags, [&first_settings, &Value::Null]);
        let workspace = Workspace::new(Inputs {
            machine: self.environment.machine(!self.flags.no_user_config, config.profile.clone()),
            facts: vec![Facts::recorded(recorded::newest(), Basis::Pending)],
            with_team: true,
            prices: Arc::new(host::prices::load(&self.environment)),
        });
        let (published, codex, background, agents_changed, said) = Default::default();
        let editors_folders = folders.clone();
        *self.state.lock().unwrap_or_else(PoisonError::into_inner) = Some(State {
            workspace,
            abilities,
            config,
            first_settings,
            editors_folders,
            folders,
            published,
            codex,
            background,
            agents_changed,
            said,
        });
    }

    /// Every use of the state goes through here, so that a panic costs one answer and not the server.
    pub fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        let mut guard = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let state = guard.as_mut()?;
        let outcome = catch_unwind(AssertUnwindSafe(|| work(state))).ok();
        if outcome.is_none() {
            self.say_once(
                state,
                MessageType::Error,
                "Something failed, which is a bug in codex-agents-lsp. Its log says where.",
            );
        }
        outcome
    }

    pub fn say(&self, kind: MessageType, message: &str) {
        // VS Code makes links, even to commands, of `[text](target)` in a message.
        let message = crate::text::printable(message).replace("](", "] (");
        self.outbox.notify("window/showMessage", ShowMessageParams { kind, message });
    }

    pub fn say_once(&self, state: &mut State, kind: MessageType, message: &str) {
        if state.said.insert(message.to_owned()) {
            self.say(kind, message);
        }
    }

    pub fn open(&self, item: TextDocumentItem) {
        let Some(path) = path_of(&item.uri) else { return };
        self.with(|state| {
            self.work_in(state, path.parent().unwrap_or(&path));
            let real = state.workspace.disk.real(&path);
            self.documents.open(path.clone(), item.uri, item.version, real.clone(), &item.text);
            state.workspace.open_quickly(&path, item.text.into());
            self.publish(state, &real, true);
            state.background.wants_usage = true;
        });
        self.unsettled.notify_one();
    }

    /// Notes a folder that the user is working in, and picks a Codex that is not inside its project.
    pub fn work_in(&self, state: &mut State, folder: &Path) {
        if !state.folders.iter().any(|known| known == folder) {
            state.folders.push(folder.to_owned());
            self.find_codex(state);
        } else if !state.codex.was_searched_for {
            self.find_codex(state);
        }
    }

    /// Takes in the changed documents. Their findings go out at once, and other files' when the typing pauses.
    pub fn take_in_changes(&self) {
        for document in self.documents.take_changed() {
            self.with(|state| {
                state.workspace.read_neighbours();
                state.workspace.edit(&document.real, Some(document.text()));
                state.agents_changed = true;
                self.publish(state, &document.real, true);
            });
            self.unsettled.notify_one();
        }
    }

    /// Brings the analysis up to date, for an answer.
    pub fn catch_up(&self) {
        self.with(|state| state.workspace.read_neighbours());
        self.take_in_changes();
    }

    pub fn close(&self, uri: &Uri) {
        let Some((closed, twin)) = self.documents.close(uri) else { return };
        self.with(|state| match twin {
            Some(text) => state.workspace.edit(&closed.real, Some(text)),
            None => state.workspace.close(&closed.real),
        });
        // It may have been saved a moment ago.
        self.note_disk_change();
    }

    pub fn note_disk_change(&self) {
        self.disk_changed.store(true, Ordering::Relaxed);
        self.unsettled.notify_one();
    }

    /// Reads the disk again. An open document may now be another file, or part of another set-up.
    pub fn reread_disk(&self, state: &mut State) {
        state.workspace.reread_disk();
        for path in self.documents.paths() {
            let real = state.workspace.disk.real(&path);
            if let Some((old, text)) = self.documents.move_to(&path, &real) {
                state.workspace.edit(&old, None);
                state.workspace.edit(&real, Some(text));
            }
            if state.workspace.contexts(&real).is_empty() {
                state.workspace.find_views(&path);
            }
        }
    }

    pub fn configure(&self, settings: &Value) {
        self.with(|state| {
            let (config, problems) = Config::read(&self.flags, [&state.first_settings, settings]);
            problems.iter().for_each(|problem| self.say_once(state, MessageType::Warning, problem));
            if config == state.config {
                return;
            }
            state.config = config;
            let profile = state.config.profile.clone();
            state.workspace.change_inputs(|inputs| inputs.machine.profile = profile);
            state.background.wants_usage = true;
            if state.codex.was_searched_for {
                self.find_codex(state);
            }
        });
        self.unsettled.notify_one();
    }
}
