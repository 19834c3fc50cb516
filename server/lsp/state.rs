//! What the server holds, and how settings change it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use tokio::sync::Notify;
use tower_lsp_server::Client;
use tower_lsp_server::gen_lsp_types::{Command, MessageType, TraceValue};
use tracing::level_filters::LevelFilter;

use super::abilities::Abilities;
use super::background::Background;
use super::codex::CodexState;
use super::config::{EditorSettings, Flags};
use super::confirming::Confirming;
use super::diagnostics::Published;
use super::documents::Documents;
use super::projects::Projects;
use super::rule_pages::RulePages;
use super::transport::Outbox;
use crate::codex::{Basis, Facts, recorded};
use crate::host::{self, Environment};
use crate::workspace::{Inputs, Workspace};

pub struct Server {
    pub client: Client,
    flags: Flags,
    pub outbox: Outbox,
    pub environment: Environment,
    pub documents: Documents,
    /// Wakes the background task, `keep_up`.
    pub background_work: Notify,
    /// Ends the server in good order.
    pub stop: Notify,
    /// Whether a file may have changed. The watcher's threads set it too.
    pub disk_changed: AtomicBool,
    /// Whether a project may have appeared or gone, so that the folders must be searched again.
    pub folders_changed: AtomicBool,
    state: Mutex<Option<ServerState>>,
}

pub struct ServerState {
    pub workspace: Workspace,
    pub abilities: Abilities,
    pub config: EditorSettings,
    /// The settings that came with `initialize`. Later ones are laid over them.
    first_settings: Value,
    pub projects: Projects,
    /// The editor's folders, and those of its documents: no Codex is picked from inside their projects.
    pub working_in: Vec<PathBuf>,
    pub published: Published,
    pub rule_pages: RulePages,
    /// The level that LSP's `trace` asks for. The log uses the more detailed of this and `logLevel`.
    trace: LevelFilter,
    pub codex: CodexState,
    pub background: Background,
    pub confirming: Confirming,
    /// An edit may have changed the list of agents, which an editor may be showing.
    pub agents_changed: bool,
    said: FxHashSet<String>,
}

impl Server {
    pub fn new(client: Client, outbox: Outbox, flags: Flags) -> Server {
        Server {
            client,
            flags,
            outbox,
            environment: Environment::detect(),
            documents: Documents::default(),
            background_work: Notify::new(),
            stop: Notify::new(),
            disk_changed: AtomicBool::new(false),
            folders_changed: AtomicBool::new(false),
            state: Mutex::new(None),
        }
    }

    pub fn initialize(&self, abilities: Abilities, first_settings: Value) {
        let (config, _) = EditorSettings::read(&self.flags, &first_settings, &Value::Null);
        let say = |problem: String| {
            self.say(MessageType::Warning, &format!("Your fetched prices are skipped, and {problem}."))
        };
        let workspace = Workspace::new(Inputs {
            machine: self.environment.machine(!self.flags.no_user_config, config.profile.clone()),
            facts: vec![Facts::recorded(recorded::newest(), Basis::Pending)],
            with_team: true,
            prices: Arc::new(host::prices::load_or_say(&self.environment, say)),
        })
        .deferring();
        host::log::set_level(config.log_level);

        *self.state.lock().unwrap_or_else(PoisonError::into_inner) = Some(ServerState {
            workspace,
            abilities,
            config,
            first_settings,
            projects: Projects::default(),
            working_in: Vec::new(),
            published: Published::default(),
            rule_pages: RulePages::default(),
            trace: LevelFilter::OFF,
            codex: CodexState::default(),
            background: Background::default(),
            confirming: Confirming::default(),
            agents_changed: false,
            said: FxHashSet::default(),
        });
    }

    /// Every use of the state goes through here, so that a panic costs one answer and not the server.
    pub fn with<T>(&self, work: impl FnOnce(&mut ServerState) -> T) -> Option<T> {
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
        self.say_with_button(kind, message, None);
    }

    /// `button` is our addition to LSP's message. VS Code's extension shows it, and other editors ignore it.
    pub fn say_with_button(&self, kind: MessageType, message: &str, button: Option<Command>) {
        // VS Code makes links, even to commands, of `[text](target)` in a message.
        let message = crate::text::printable(message).replace("](", "] (");
        self.outbox
            .notify("window/showMessage", json!({ "type": kind, "message": message, "button": button }));
    }

    pub fn say_once(&self, state: &mut ServerState, kind: MessageType, message: &str) {
        if state.said.insert(message.to_owned()) {
            self.say(kind, message);
        }
    }

    /// Notes a folder that the user is working in, and picks a Codex that is not inside its project.
    pub fn work_in(&self, state: &mut ServerState, folder: &Path) {
        if !state.working_in.iter().any(|known| known == folder) {
            state.working_in.push(folder.to_owned());
            self.find_codex(state);
        } else if !state.codex.was_searched_for {
            self.find_codex(state);
        }
    }

    pub fn set_trace(&self, trace: &TraceValue) {
        self.with(|state| {
            state.trace = match trace {
                TraceValue::Verbose => LevelFilter::DEBUG,
                TraceValue::Messages => LevelFilter::INFO,
                _ => LevelFilter::OFF,
            };
            host::log::set_level(state.config.log_level.max(state.trace));
        });
    }

    pub fn configure(&self, settings: &Value) {
        self.with(|state| {
            let (config, warnings) = EditorSettings::read(&self.flags, &state.first_settings, settings);
            warnings.iter().for_each(|warning| self.say_once(state, MessageType::Warning, warning));
            if config == state.config {
                return;
            }
            state.config = config;
            host::log::set_level(state.config.log_level.max(state.trace));
            let profile = state.config.profile.clone();
            state.workspace.change_inputs(|inputs| inputs.machine.profile = profile);
            (state.background.wants_usage, state.confirming.is_due) = (true, true);
            if state.codex.was_searched_for {
                self.find_codex(state);
            }
        });
        self.background_work.notify_one();
    }
}
