//! Diagnoses each fault of a key or value. A diagnosis belongs to one rule, so that one cause gives one finding.

use rustc_hash::FxHashMap;

use crate::analysis::intended_key::{self, Intended};
use crate::analysis::{Context, Subject, translations};
use crate::codex::agent::INSTRUCTIONS;
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::hooks::{HOOKS, STATE};
use crate::codex::keys::{Effect, Fault, FaultKind, Scope};
use crate::syntax::{Entry, Item, Step, Table};

/// Each diagnosis costs a search, and no file shows this many findings. The most severe faults come first.
const MOST_FAULTS: usize = 1_000;

/// A fault, with its place in the file and its diagnosis.
pub struct LocatedFault<'a> {
    pub fault: &'a Fault,
    pub path: Vec<&'a str>,
    pub entry: &'a Entry,
    pub item: &'a Item,
    pub diagnosis: KeyDiagnosis<'a>,
    /// The fault's own effect, or that of the fault that it causes.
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
    /// A setting of an agent file, written in the agent's `[agents.NAME]` table. Holds the setting's name.
    InDeclaration(&'a str),
    /// `[permissions.network]`, written as a switch. To Codex it is a profile named `network`.
    NetworkAsProfile,
    Removed,
    /// A fault that follows from another, whose finding covers both.
    Consequence,
    /// A known key with a wrong value.
    Value,
}

pub fn located<'a>(cx: &Context<'a>) -> impl Iterator<Item = LocatedFault<'a>> + use<'a> {
    let faults: &[Fault] = match cx.subject {
        Subject::Config(config) => &config.faults,
        Subject::Requirements(requirements) => &requirements.faults,
        Subject::Agent(_, agent) => &agent.faults,
        _ => &[],
    };
    let faults = faults.iter().filter(|fault| !is_in_hook(cx, fault));
    let mut all: Vec<LocatedFault> = faults.take(MOST_FAULTS).filter_map(|fault| locate(cx, fault)).collect();
    mark_consequences(cx, &mut all);
    all.into_iter()
}

/// The hook rules report a hook's faults, in a config and in `hooks.json` alike.
fn is_in_hook(cx: &Context, fault: &Fault) -> bool {
    let key = |depth: usize| fault.path.get(depth).and_then(Step::key);
    cx.scope() == Scope::Config && key(0) == Some(HOOKS) && key(1) != Some(STATE)
}

/// Where an unknown key leaves its table incomplete, as `comand` does a server, the key takes the table's effect and
/// the table's fault becomes a `Consequence`. So do all keys of `[permissions.network]` but the first.
fn mark_consequences<'a>(cx: &Context<'a>, all: &mut [LocatedFault<'a>]) {
    let is_incomplete =
        |fault: &Fault| matches!(fault.kind, FaultKind::MissingKey { .. } | FaultKind::Other { .. });
    let incomplete = all.iter().enumerate().filter(|(_, found)| is_incomplete(found.fault));
    let incomplete: FxHashMap<&[Step], usize> =
        incomplete.map(|(at, found)| (&found.fault.path[..], at)).collect();
    let mut has_network_profile = false;
    for at in 0..all.len() {
        let path = &all[at].fault.path;
        let table = match all[at].diagnosis {
            KeyDiagnosis::NetworkAsProfile if std::mem::replace(&mut has_network_profile, true) => {
                all[at].diagnosis = KeyDiagnosis::Consequence;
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
            all[table].diagnosis = KeyDiagnosis::Consequence;
        }
    }
}

pub fn locate<'a>(cx: &Context<'a>, fault: &'a Fault) -> Option<LocatedFault<'a>> {
    let (entry, item) = cx.root().follow(&fault.path)?;
    let path = Step::keys(&fault.path);
    let mut found =
        LocatedFault { fault, path, entry, item, diagnosis: KeyDiagnosis::Value, effect: fault.effect };
    found.diagnosis = found.diagnose(cx);
    Some(found)
}

impl<'a> LocatedFault<'a> {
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
                if let Some(proper_path) =
                    intended_key::proper_path(cx, &self.path, self.entry, is_unknown)
                    && self.unset_intended(cx).is_none() =>
            {
                KeyDiagnosis::Misplaced(proper_path)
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

    /// Whether this unknown key stands for the key whose absence is the fault `table`.
    fn completes(&self, cx: &Context<'a>, table: &Fault) -> bool {
        let needed: &[&str] = match &table.kind {
            FaultKind::MissingKey { key } => &[key],
            _ => &["command", "url"],
        };
        self.unset_intended(cx).is_some_and(|name| needed.contains(&name))
    }

    /// The table that holds the key.
    pub fn table(&self, cx: &Context<'a>) -> &'a Table {
        let holder = cx.root().follow(&self.fault.path[..self.fault.path.len() - 1]);
        holder.and_then(|(_, item)| item.as_table()).unwrap_or(cx.root())
    }

    /// The key of the same table that this unknown key stands for.
    pub fn intended(&self, cx: &Context<'a>) -> Option<Intended<'a>> {
        intended_key::in_table(cx, &self.path, self.table(cx), self.entry)
    }

    /// The `intended` key, unless the table already sets it.
    pub fn unset_intended(&self, cx: &Context<'a>) -> Option<&'a str> {
        self.intended(cx).filter(|intended| intended.set_by.is_none()).map(|intended| intended.name)
    }

    /// Whether this is the top-level `key`, misspelt or under a table.
    pub fn stands_for(&self, cx: &Context<'a>, key: &str) -> bool {
        match &self.diagnosis {
            KeyDiagnosis::Misplaced(proper_path) => proper_path[..] == [key],
            KeyDiagnosis::Unknown => self.path.len() == 1 && self.unset_intended(cx) == Some(key),
            _ => false,
        }
    }

    /// Whether Codex ignores the key's whole table, which another rule reports.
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

/// Whether this file under `agents/` was never meant as an agent, such as a `pyproject.toml`.
pub fn is_foreign(cx: &Context) -> bool {
    let entries = &cx.root().entries;
    let unknown =
        || located(cx).filter(|found| found.path.len() == 1 && found.diagnosis == KeyDiagnosis::Unknown);
    cx.scope() == Scope::Agent
        && !entries.is_empty()
        && entries.iter().all(|entry| !entry.item.is_pair())
        && unknown().count() == entries.len()
}
