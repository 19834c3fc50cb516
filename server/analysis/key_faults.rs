//! Sorts the key table's faults by the rule that reports each, so that one cause gives one finding.

use rustc_hash::FxHashMap;

use crate::analysis::intended_key::{self, Intended};
use crate::analysis::{Context, Subject, translations};
use crate::codex::agent::INSTRUCTIONS;
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::hooks::{HOOKS, STATE};
use crate::codex::keys::{Effect, Fault, FaultKind, Scope};
use crate::syntax::{Entry, Item, Step, Table};

/// No file shows more, and each costs a search. The most severe come first.
const MOST_FAULTS: usize = 1_000;

/// A fault, with the text that it is about.
pub struct Located<'a> {
    pub fault: &'a Fault,
    pub path: Vec<&'a str>,
    pub entry: &'a Entry,
    pub item: &'a Item,
    pub cause: KeyDiagnosis<'a>,
    pub effect: Effect,
}

#[derive(Debug, PartialEq)]
pub enum KeyDiagnosis<'a> {
    /// No such key here.
    Unknown,
    /// A real key, which belongs at this path.
    Misplaced(Vec<&'a str>),
    /// A table that holds all of an agent's keys.
    Wrapper,
    /// This setting of the agent, written in its `[agents.NAME]` table.
    InDeclaration(&'a str),
    /// `[permissions.network]`, written as a switch. To Codex it is a profile named `network`.
    NetworkAsProfile,
    Removed,
    /// It follows from another fault, whose finding covers both.
    Consequence,
    Value,
}

pub fn located<'a>(cx: &Context<'a>) -> impl Iterator<Item = Located<'a>> + use<'a> {
    let faults: &[Fault] = match cx.subject {
        Subject::Config(config) => &config.faults,
        Subject::Requirements(requirements) => &requirements.faults,
        Subject::Agent(_, agent) => &agent.faults,
        _ => &[],
    };
    let faults = faults.iter().filter(|fault| !is_of_hook(cx, fault));
    let mut all: Vec<Located> = faults.take(MOST_FAULTS).filter_map(|fault| locate(cx, fault)).collect();
    mark_consequences(cx, &mut all);
    all.into_iter()
}

/// The hook rules report these, in a config and in `hooks.json` alike.
fn is_of_hook(cx: &Context, fault: &Fault) -> bool {
    let key = |depth: usize| fault.path.get(depth).and_then(Step::key);
    cx.scope() == Scope::Config && key(0) == Some(HOOKS) && key(1) != Some(STATE)
}

/// A fault that causes another takes on its effect.
fn mark_consequences<'a>(cx: &Context<'a>, all: &mut [Located<'a>]) {
    let is_incomplete =
        |fault: &Fault| matches!(fault.kind, FaultKind::MissingKey { .. } | FaultKind::Other { .. });
    let incomplete = all.iter().enumerate().filter(|(_, found)| is_incomplete(found.fault));
    let incomplete: FxHashMap<&[Step], usize> =
        incomplete.map(|(at, found)| (&found.fault.path[..], at)).collect();
    let mut has_network_profile = false;
    for at in 0..all.len() {
        let path = &all[at].fault.path;
        let table = match all[at].cause {
            KeyDiagnosis::NetworkAsProfile if std::mem::replace(&mut has_network_profile, true) => {
                all[at].cause = KeyDiagnosis::Consequence;
                None
            }
            KeyDiagnosis::NetworkAsProfile => incomplete.get(&path[..1]),
            KeyDiagnosis::Unknown => incomplete
                .get(&path[..path.len() - 1])
                .filter(|&&table| all[at].completes(cx, all[table].fault)),
            _ => None,
        };
        if let Some(&table) = table {
            all[at].effect = all[table].effect;
            all[table].cause = KeyDiagnosis::Consequence;
        }
    }
}

pub fn locate<'a>(cx: &Context<'a>, fault: &'a Fault) -> Option<Located<'a>> {
    let (entry, item) = cx.root().follow(&fault.path)?;
    let path = Step::keys(&fault.path);
    let mut found = Located { fault, path, entry, item, cause: KeyDiagnosis::Value, effect: fault.effect };
    found.cause = found.diagnose(cx);
    Some(found)
}

impl<'a> Located<'a> {
    fn diagnose(&self, cx: &Context<'a>) -> KeyDiagnosis<'a> {
        let is_unknown = self.fault.kind == FaultKind::UnknownKey;
        let is_wrapper = || {
            let table = self.item.as_table();
            table.is_some_and(|table| table.get(INSTRUCTIONS).or(table.get("description")).is_some())
                && cx.root().get("description").is_none()
        };
        let is_network_switch = |key| {
            cx.keys().get(Scope::Config, &["permissions", "network", "network", key]).is_some()
                && cx.setup.config.merged.string(&["default_permissions"]) != Some("network")
        };
        match (&self.fault.kind, &self.path[..], cx.scope()) {
            (FaultKind::Removed { .. }, ..) => KeyDiagnosis::Removed,
            (FaultKind::UnknownKey, ["agents", _, _], Scope::Config)
                if let Some(key) = self.agent_setting(cx) =>
            {
                KeyDiagnosis::InDeclaration(key)
            }
            (FaultKind::UnknownKey, ["permissions", "network", key], Scope::Config)
                if is_network_switch(key) =>
            {
                KeyDiagnosis::NetworkAsProfile
            }
            (FaultKind::UnknownKey, [_], Scope::Agent) if is_wrapper() => KeyDiagnosis::Wrapper,
            (FaultKind::UnknownKey | FaultKind::WrongType { .. }, ..)
                if let Some(home) = intended_key::home(cx, &self.path, self.entry, is_unknown)
                    && self.free_intended(cx).is_none() =>
            {
                KeyDiagnosis::Misplaced(home)
            }
            (FaultKind::UnknownKey, ..) => KeyDiagnosis::Unknown,
            _ => KeyDiagnosis::Value,
        }
    }

    /// The key of an agent file that a key of an `[agents.NAME]` table stands for.
    fn agent_setting(&self, cx: &Context<'a>) -> Option<&'a str> {
        let key = self.entry.key.as_str();
        let translated = || translations::at(cx, Scope::Agent, &[key], self.entry)?.to.first().copied();
        translated().or_else(|| cx.keys().get(Scope::Config, &[key]).map(|_| key))
    }

    /// Whether this is the key that its table lacks, under another name.
    fn completes(&self, cx: &Context<'a>, table: &Fault) -> bool {
        let needed: &[&str] = match &table.kind {
            FaultKind::MissingKey { key } => &[key],
            _ => &["command", "url"],
        };
        self.free_intended(cx).is_some_and(|name| needed.contains(&name))
    }

    /// The table that it is in.
    pub fn table(&self, cx: &Context<'a>) -> &'a Table {
        let holder = cx.root().follow(&self.fault.path[..self.fault.path.len() - 1]);
        holder.and_then(|(_, item)| item.as_table()).unwrap_or(cx.root())
    }

    /// The key of the same table that an unknown one stands for.
    pub fn intended(&self, cx: &Context<'a>) -> Option<Intended<'a>> {
        intended_key::in_table(cx, &self.path, self.table(cx), self.entry)
    }

    /// The same, unless the table already sets it.
    pub fn free_intended(&self, cx: &Context<'a>) -> Option<&'a str> {
        self.intended(cx).filter(|intended| intended.set_by.is_none()).map(|intended| intended.name)
    }

    /// Whether this is the top-level `key`, misspelt or under a table.
    pub fn stands_for(&self, cx: &Context<'a>, key: &str) -> bool {
        match &self.cause {
            KeyDiagnosis::Misplaced(home) => home[..] == [key],
            KeyDiagnosis::Unknown => self.path.len() == 1 && self.free_intended(cx) == Some(key),
            _ => false,
        }
    }

    /// Whether the whole table that it is in does nothing, which another rule says.
    pub fn is_in_ignored_table(&self, cx: &Context) -> bool {
        self.effect == Effect::Ignored
            && match cx.scope() {
                Scope::Config => self.path[0] == "profiles",
                Scope::Agent => {
                    matches!(
                        in_agent_file(&self.path[..1], cx.release()),
                        Applies::NoLonger(_) | Applies::Never
                    )
                }
            }
    }
}

/// A file under `agents/` that was never meant as an agent, such as a `pyproject.toml`.
pub fn is_foreign(cx: &Context) -> bool {
    let entries = &cx.root().entries;
    let unknown =
        || located(cx).filter(|found| found.path.len() == 1 && found.cause == KeyDiagnosis::Unknown);
    cx.scope() == Scope::Agent
        && !entries.is_empty()
        && entries.iter().all(|entry| !entry.item.is_pair())
        && unknown().count() == entries.len()
}
