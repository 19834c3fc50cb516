//! Sorts the key table's faults by the rule that reports each, so that one cause gives one finding.

use crate::analysis::{Context, Subject};
use crate::codex::agent::INSTRUCTIONS;
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::hooks::{HOOKS, STATE};
use crate::codex::keys::{Effect, Fault, Key, Problem, Scope, Shape};
use crate::syntax::{Entry, Item, Step, Value};
use crate::text::nearest;

pub const REQUIRED: [&str; 3] = ["name", "description", INSTRUCTIONS];

/// What other tools, and people's memories, call Codex's keys.
const OTHER_NAMES: [(&[&str], &str); 12] = [
    (&["effort", "reasoning", "thinking", "reasoning_level"], "model_reasoning_effort"),
    (
        &["prompt", "system", "system_prompt", "systemPrompt", "developer_prompt", "system_instructions"],
        INSTRUCTIONS,
    ),
    (&["summary", "desc", "purpose", "when_to_use"], "description"),
    (&["id", "agent_name"], "name"),
    (&["nickname", "nicknames"], "nickname_candidates"),
    (&["sandbox"], "sandbox_mode"),
    (&["approval", "approvals", "approval_mode", "ask_for_approval"], "approval_policy"),
    (&["headers"], "http_headers"),
    (&["model_name", "model_id", "default_model"], "model"),
    (&["model", "default_model", "subagent_model"], "default_subagent_model"),
    (
        &["model_reasoning_effort", "default_reasoning_effort", "reasoning_effort", "effort"],
        "default_subagent_reasoning_effort",
    ),
    (&["path", "file", "config"], "config_file"),
];

pub struct Located<'a> {
    pub fault: &'a Fault,
    pub path: Vec<&'a str>,
    pub entry: &'a Entry,
    pub item: &'a Item,
    pub cause: Cause<'a>,
    pub effect: Effect,
}

#[derive(Debug, PartialEq)]
pub enum Cause<'a> {
    /// No such key here.
    Unknown,
    /// A real key, which belongs at this path.
    Misplaced(Vec<&'a str>),
    /// A table that holds all of an agent's keys.
    Wrapper,
    /// A setting of the agent, written in its `[agents.NAME]` table.
    InDeclaration,
    Removed,
    /// A table that lacks a key only because that key is misspelt in it.
    Misspelling,
    Value,
}

pub fn located<'a>(cx: &Context<'a>) -> impl Iterator<Item = Located<'a>> + use<'a> {
    let cx = *cx;
    faults_of(&cx).iter().filter(move |fault| !is_of_hook(&cx, fault)).filter_map(move |fault| {
        let mut found = locate(&cx, fault)?;
        if let Some(table) = faults_of(&cx).iter().find(|table| lacks_for_a_typo(&cx, table, fault)) {
            found.effect = table.effect;
        } else if faults_of(&cx).iter().any(|key| lacks_for_a_typo(&cx, fault, key)) {
            found.cause = Cause::Misspelling;
        }
        Some(found)
    })
}

/// The hook rules speak of these, in a config and in `hooks.json` alike.
fn is_of_hook(cx: &Context, fault: &Fault) -> bool {
    let key = |depth: usize| fault.path.get(depth).and_then(Step::key);
    cx.scope() == Scope::Config && key(0) == Some(HOOKS) && key(1) != Some(STATE)
}

fn faults_of<'a>(cx: &Context<'a>) -> &'a [Fault] {
    let faults: &[Fault] = match cx.subject {
        Subject::Config(config) => &config.faults,
        Subject::Agent(_, agent) => &agent.faults,
        _ => &[],
    };
    // No file shows more, and each costs a search.
    &faults[..faults.len().min(1_000)]
}

fn lacks_for_a_typo<'a>(cx: &Context<'a>, table: &Fault, key: &'a Fault) -> bool {
    let needed: &[&str] = match &table.problem {
        _ if key.problem != Problem::UnknownKey => return false,
        Problem::MissingKey { key } => &[key],
        Problem::Other { .. } => &["command", "url"],
        _ => return false,
    };
    key.path[..key.path.len() - 1] == table.path
        && locate(cx, key).and_then(|found| found.meant(cx)).is_some_and(|meant| needed.contains(&meant))
}

pub fn locate<'a>(cx: &Context<'a>, fault: &'a Fault) -> Option<Located<'a>> {
    let (entry, item) = cx.root().follow(&fault.path)?;
    let path = Step::keys(&fault.path);
    let is_unknown = fault.problem == Problem::UnknownKey;
    let is_wrapper = || {
        item.as_table().is_some_and(|table| table.get(INSTRUCTIONS).or(table.get("description")).is_some())
    };
    let cause = match (&fault.problem, &path[..], cx.scope()) {
        (Problem::Removed { .. }, ..) => Cause::Removed,
        (_, ["agents", _, key], Scope::Config) if is_unknown && is_agent_setting(cx, key) => {
            Cause::InDeclaration
        }
        (_, [_], Scope::Agent) if is_unknown && is_wrapper() && cx.root().get("description").is_none() => {
            Cause::Wrapper
        }
        (Problem::UnknownKey | Problem::WrongType { .. }, ..)
            if let Some(home) = home_of(cx, &path, entry, is_unknown) =>
        {
            Cause::Misplaced(home)
        }
        _ if is_unknown => Cause::Unknown,
        _ => Cause::Value,
    };
    let mut found = Located { fault, path, entry, item, cause, effect: fault.effect };
    // `reasoning_effort` is far more often a slip for its neighbour than a feature's setting out of place.
    if matches!(&found.cause, Cause::Misplaced(home) if home.len() > 2) && found.meant(cx).is_some() {
        found.cause = Cause::Unknown;
    }
    Some(found)
}

fn is_agent_setting(cx: &Context, key: &str) -> bool {
    key != "name" && cx.keys().get(Scope::Agent, &[key]).is_some()
}

/// The one free place where this key and value would be right.
fn home_of<'a>(cx: &Context<'a>, path: &[&str], entry: &'a Entry, is_unknown: bool) -> Option<Vec<&'a str>> {
    let key = entry.key.as_str();
    let is_free = |home: &[&str]| home != path && cx.root().find(home).is_none();
    if cx.keys().get(cx.scope(), &[key]).is_some_and(|known| fits(known, &entry.item)) {
        return is_free(&[key]).then(|| vec![key]);
    }
    if !is_unknown || cx.scope() == Scope::Agent {
        return None;
    }
    let homes = cx.keys().named(key);
    let home = match homes[..] {
        [only] => only,
        _ => homes.into_iter().find(|known| known.path()[0] == "agents" && key != "enabled")?,
    };
    let is_known_there =
        |inner: &Entry| cx.keys().get(cx.scope(), &[&home.path()[..], &[&inner.key]].concat()).is_some();
    let holds_its_keys = entry.item.as_table().is_none_or(|table| table.entries.iter().all(is_known_there));
    (fits(home, &entry.item) && holds_its_keys && is_free(&home.path())).then(|| home.path())
}

fn fits(key: &Key, item: &Item) -> bool {
    match &item.value {
        Value::String(text) => key.takes(Shape::Text) || key.words().contains(&text.as_str()),
        Value::Integer(_) => key.takes(Shape::Integer) || key.takes(Shape::Float),
        Value::Float(_) => key.takes(Shape::Float),
        Value::Boolean(_) => key.takes(Shape::Boolean),
        Value::Array(_) => key.takes(Shape::List) || key.takes(Shape::TableList),
        Value::Table(_) => key.takes(Shape::Table),
        Value::Datetime(_) | Value::Null | Value::Broken => false,
    }
}

impl<'a> Located<'a> {
    /// Whether this is the top-level `key`, misspelt or under a table.
    pub fn stands_for(&self, cx: &Context<'a>, key: &str) -> bool {
        match &self.cause {
            Cause::Misplaced(home) => home[..] == [key],
            Cause::Unknown => self.path.len() == 1 && self.meant(cx) == Some(key),
            _ => false,
        }
    }

    /// The free sibling key that an unknown one most likely meant.
    pub fn meant(&self, cx: &Context<'a>) -> Option<&'a str> {
        let (key, table) = self.path.split_last()?;
        let holder = cx
            .root()
            .follow(&self.fault.path[..self.fault.path.len() - 1])
            .and_then(|(_, item)| item.as_table());
        let holder = holder.unwrap_or(cx.root());
        let siblings = cx.keys().children(cx.scope(), table);
        let free = || {
            siblings
                .iter()
                .filter(|known| holder.get(known.name()).is_none() && known.new_name().is_none())
                .map(|known| known.name())
        };
        let renamed = OTHER_NAMES.iter().filter(|(names, _)| names.contains(key)).map(|&(_, name)| name);
        let by_affix = || {
            let (suffix, prefix) = (format!("_{key}"), format!("{key}_"));
            let mut longer = free().filter(|name| name.ends_with(&suffix) || name.starts_with(&prefix));
            longer.find(|name| name.starts_with("model_") || !table.is_empty())
        };
        let by_old_name = || {
            let old = nearest(key, siblings.iter().map(|known| known.name()))?;
            let new =
                siblings.iter().find(|known| known.name() == old && holder.get(old).is_none())?.new_name()?;
            free().find(|free| *free == new)
        };
        let meant = renamed
            .filter_map(|name| free().find(|free| *free == name))
            .next()
            .or_else(|| nearest(key, free()))
            .or_else(by_old_name)
            .or_else(by_affix)?;
        siblings
            .iter()
            .any(|known| known.name() == meant && (fits(known, self.item) || known.takes(Shape::Word)))
            .then_some(meant)
    }

    /// Whether the whole table that it is in does nothing, which `ignored-key` says.
    pub fn is_moot(&self, cx: &Context) -> bool {
        self.effect == Effect::Ignored
            && cx.scope() == Scope::Agent
            && matches!(in_agent_file(&self.path[..1], cx.release()), Applies::NoLonger(_) | Applies::Never)
    }
}

/// A file under `agents/` that was never meant as an agent, such as a `pyproject.toml`.
pub fn is_foreign(cx: &Context) -> bool {
    let entries = &cx.root().entries;
    let unknown = || located(cx).filter(|found| found.path.len() == 1 && found.cause == Cause::Unknown);
    cx.scope() == Scope::Agent
        && !entries.is_empty()
        && entries.iter().all(|entry| !entry.item.is_pair())
        && unknown().count() == entries.len()
}
