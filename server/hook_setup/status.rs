//! Whether Codex will run our hook in a folder, and if not, why.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::is_missing;
use crate::codex::disk::Disk;
use crate::codex::hooks::Hook;
use crate::codex::hooks::events::{POST_TOOL_USE, PRE_TOOL_USE};
use crate::codex::hooks::trust::{HookTrust, TrustStore};
use crate::codex::kinds::REQUIREMENTS;
use crate::codex::layers::in_main_checkout;
use crate::codex::{Change, Setup, age};
use crate::host::{Environment, cache};
use crate::text::code;
use crate::workspace::View;

const LAST_FAILURE: &str = "hook-failure.json";

#[derive(Serialize)]
pub struct HookStatus {
    /// Whether the hook runs both before and after tool calls. `None` where that is unknown.
    pub runs: Option<bool>,
    pub summary: String,
    /// The summary without its command, which an editor's user may not have on the `PATH`.
    #[serde(skip)]
    pub verdict: String,
    #[serde(skip)]
    pub needs_install: bool,
    pub hooks: Vec<InstalledHook>,
    pub notes: Vec<String>,
}

#[derive(Serialize)]
pub struct InstalledHook {
    pub event: String,
    pub file: String,
    /// `None` for a hook that an administrator or a plugin deploys.
    pub line: Option<usize>,
    pub runs: Option<bool>,
    /// `trusted`, or what is in the way and what to do about it.
    pub state: String,
}

#[derive(Serialize, Deserialize)]
struct LastFailure {
    time: Timestamp,
    cause: String,
}

/// The hook always exits with success, so Codex shows none of its failures. This keeps the last for `status`.
pub fn record_failure(environment: &Environment, cause: &str) {
    let _ = cache::write(
        environment,
        LAST_FAILURE,
        &LastFailure { time: Timestamp::now(), cause: cause.to_owned() },
    );
}

impl InstalledHook {
    pub fn place(&self) -> String {
        self.line.map_or(self.file.clone(), |line| format!("{}:{line}", self.file))
    }
}

pub fn status(disk: &dyn Disk, view: &View, environment: &Environment) -> HookStatus {
    let setup = view.setup_if_trusted();
    let store = TrustStore::of(setup, disk);
    let installed = |hook: Hook| {
        let (runs, state) = state(setup, &store, &hook, &hook.own_program()?);
        let (event, file, line) =
            (hook.event.key.to_string(), setup.show(&hook.file.path), Some(hook.place().line()));
        Some(InstalledHook { event, file, line, runs, state })
    };
    let deployed = setup.deployed_hooks().iter().map(|hook| {
        let (file, state) = match hook.is_managed {
            true => (REQUIREMENTS, "deployed by your administrator"),
            false => ("a plugin", "it must be trusted in Codex's `/hooks`"),
        };
        let (event, runs) = (hook.event.clone(), hook.is_managed.then_some(true));
        InstalledHook { event, file: file.to_owned(), line: None, runs, state: state.to_owned() }
    });
    let hooks: Vec<InstalledHook> = setup.hooks().filter_map(installed).chain(deployed).collect();
    let for_both = |test: fn(Option<bool>) -> bool| {
        [PRE_TOOL_USE, POST_TOOL_USE]
            .iter()
            .all(|event| hooks.iter().any(|hook| hook.event == *event && test(hook.runs)))
    };
    let release = &setup.facts.release;
    let mut brakes = view.settings.policy.iter().filter_map(|limit| Some(limit.brake()?.0));
    let mut remedy = "`codex-agents-lsp hook install` adds it.".to_owned();
    let (runs, verdict) = if hooks.is_empty() {
        (Some(false), "The hook is not installed.".to_owned())
    } else if !for_both(|_| true) {
        (Some(false), "Half of the hook is missing.".to_owned())
    } else if let Some((hook, brake)) =
        setup.hook_missing_calls().zip(brakes.find(|brake| brake.needs_every_call()))
    {
        remedy = format!("Install it again: `{}`.", setup.install_command(&hook));
        (Some(false), format!("The hook sees too few calls to hold `{}`.", brake.key()))
    } else {
        remedy.clear();
        match (for_both(|runs| runs == Some(true)), for_both(|runs| runs != Some(false))) {
            (true, _) => (Some(true), format!("Codex {release} will run the hook here.")),
            (_, true) => (None, "Whether Codex will run the hook here can't be told.".to_owned()),
            _ => (Some(false), format!("Codex {release} will not run the hook here.")),
        }
    };
    let summary = format!("{verdict} {remedy}").trim_end().to_owned();
    let children = format!(
        "children run a trusted hook too, but before Codex {} a child runs no hooks that only \
         `--dangerously-bypass-hook-trust` allows",
        Change::ChildBypassesHookTrust.since().short()
    );
    let failure = cache::read(environment, LAST_FAILURE).map(|failure: LastFailure| {
        format!(
            "the hook last let a call pass unchecked {}: {}",
            age(failure.time, Timestamp::now()),
            failure.cause
        )
    });
    let in_project =
        setup.hooks().find(|hook| setup.layers[hook.layer].is_shared() && hook.own_program().is_some());
    let worktree = in_project.and_then(|hook| in_main_checkout(disk, release, &hook.file.path)).map(|path| {
        format!("this is a linked worktree, so Codex takes the project's hooks from {}", setup.show(&path))
    });
    let notes =
        [Some(children), worktree, failure].into_iter().flatten().filter(|_| !hooks.is_empty()).collect();
    HookStatus { runs, summary, verdict, needs_install: !remedy.is_empty(), hooks, notes }
}

fn state(setup: &Setup, store: &TrustStore, hook: &Hook, program: &str) -> (Option<bool>, String) {
    let obstacle = match store.trust(hook) {
        _ if let Some(flag) = setup.hooks_turned_off() => {
            format!("hooks are turned off, at {}", setup.show_place(&flag))
        }
        _ if setup.layers[hook.layer].distrust.is_some() => {
            "the project is not trusted: Codex asks when you start it here".to_owned()
        }
        _ if !hook.is_loaded(&setup.facts) => "Codex skips it: `codex-agents-lsp check` says why".to_owned(),
        _ if is_missing(program) => "its program has gone: install the hook again".to_owned(),
        HookTrust::Forbidden => "`requirements.toml` allows only your administrator's hooks".to_owned(),
        HookTrust::NeverTrusted => "not trusted yet: review it in Codex's `/hooks`".to_owned(),
        HookTrust::Modified(_) => "changed since you trusted it: review it in Codex's `/hooks`".to_owned(),
        HookTrust::Disabled => "switched off in Codex's `/hooks`".to_owned(),
        _ if which::which(program).is_err() => {
            return (None, format!("it does nothing unless {} is on Codex's `PATH`", code(program)));
        }
        HookTrust::Trusted => return (Some(true), "trusted".to_owned()),
        HookTrust::Unverified => {
            return (None, "trusted once, but no Codex has said that it is unchanged".to_owned());
        }
        HookTrust::Unknown => return (None, "it must be trusted in Codex's `/hooks`".to_owned()),
    };
    (Some(false), obstacle)
}
