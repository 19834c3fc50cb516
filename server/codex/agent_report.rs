//! What becomes of each agent: what it runs on, or why it doesn't run. Every listing and message reads this.

use std::fmt;

use super::Setup;
use super::agent::{AgentFile, BUILT_IN, INSTRUCTIONS, is_blank, nickname_faults};
use super::confirmation::Outcome;
use super::disk::Unreadable;
use super::keys::{Effect, FaultKind};
use super::layers::Distrust;
use super::roster::{Definition, State};
use super::spawn::{Failure, Thread};
use crate::syntax::Table;

pub struct Agent<'a> {
    pub name: &'a str,
    /// `None` for a built-in agent.
    pub definition: Option<&'a Definition>,
    pub thread: Thread,
    /// `None` where it loads and spawns.
    pub obstacle: Option<Obstacle>,
    /// Set where its layer is loaded only because the set-up assumes trust.
    pub distrust: Option<Distrust>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Obstacle {
    /// Codex ignores the definition, for this cause.
    Dropped(String),
    Replaced,
    CodexWontStart,
    SpawnFails(Failure),
}

impl Obstacle {
    pub fn label(&self) -> &'static str {
        match self {
            Obstacle::Dropped(_) => "dropped",
            Obstacle::Replaced => "replaced",
            Obstacle::CodexWontStart | Obstacle::SpawnFails(_) => "won't spawn",
        }
    }

    pub fn reason(&self) -> &str {
        match self {
            Obstacle::Dropped(cause) => cause,
            Obstacle::Replaced => "a higher layer has an agent of its name",
            Obstacle::CodexWontStart => "Codex won't start",
            Obstacle::SpawnFails(failure) => failure.reason(),
        }
    }
}

impl fmt::Display for Obstacle {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{}: {}", self.label(), self.reason())
    }
}

impl Agent<'_> {
    pub fn spawns(&self) -> bool {
        self.obstacle.is_none()
    }

    /// Such as `won't spawn: subagents are off`. `None` where it spawns.
    pub fn trouble(&self) -> Option<String> {
        match self.distrust {
            Some(_) => Some("not loaded: the project is not trusted".to_owned()),
            None => self.obstacle.as_ref().map(Obstacle::to_string),
        }
    }
}

impl Setup {
    /// The agent that Codex offers under a name.
    pub fn agent<'a>(&'a self, name: &'a str) -> Option<Agent<'a>> {
        let definition = self.roster.active(name);
        (definition.is_some() || BUILT_IN.contains(&name)).then(|| self.report(name, definition))
    }

    /// Every agent that Codex offers: the user's by name, then the built-in ones that are left.
    pub fn agents(&self) -> Vec<Agent<'_>> {
        let active = self.roster.definitions.iter().filter(|definition| definition.state == State::Active);
        let mut names: Vec<&str> = active.map(|definition| definition.name.as_str()).collect();
        names.sort_unstable();
        names.extend(BUILT_IN.iter().filter(|name| self.roster.active(name).is_none()));
        names.into_iter().filter_map(|name| self.agent(name)).collect()
    }

    pub fn dropped_agents(&self) -> impl Iterator<Item = Agent<'_>> {
        let dropped = self.roster.definitions.iter().filter(|definition| definition.is_dropped());
        dropped.map(|definition| self.agent_of(definition))
    }

    /// One definition's agent, whether or not Codex uses that definition.
    pub fn agent_of<'a>(&'a self, definition: &'a Definition) -> Agent<'a> {
        self.report(&definition.name, Some(definition))
    }

    fn report<'a>(&'a self, name: &'a str, definition: Option<&'a Definition>) -> Agent<'a> {
        let thread = self.spawn(definition);
        let obstacle = definition
            .and_then(|definition| self.obstacle_to_loading(definition))
            .or((!self.starts()).then_some(Obstacle::CodexWontStart))
            .or(thread.failures.first().copied().map(Obstacle::SpawnFails));
        let distrust = definition.and_then(|definition| self.layers[definition.layer].distrust);
        Agent { name, definition, thread, obstacle, distrust }
    }

    fn obstacle_to_loading(&self, definition: &Definition) -> Option<Obstacle> {
        let cause = match definition.state {
            State::Replaced => return Some(Obstacle::Replaced),
            State::Malformed => why_malformed(definition),
            State::Duplicate(first) => {
                format!("{} has its name already", self.show_place(&self.roster.definitions[first].place()))
            }
            State::Active => {
                let is_refused = self.has_complaint(&definition.file.as_ref()?.file, Outcome::DropsAgent);
                is_refused.then(|| "Codex drops its file".to_owned())?
            }
        };
        Some(Obstacle::Dropped(cause))
    }
}

fn why_malformed(definition: &Definition) -> String {
    let in_table = definition.declaration.as_ref().filter(|table| !table.is_valid).map(|table| {
        let has_no_file = table.path.is_some() && definition.file.is_none();
        let reason = has_no_file
            .then_some("its `config_file` leads to no file")
            .or_else(|| table.entry.item.as_table().and_then(invalid_detail))
            .unwrap_or("its config has an error under `[agents]`");
        format!(
            "{reason} (its table is on line {})",
            table.config.document.position(table.entry.key_span.start).0
        )
    });
    let is_declared = definition.declaration.is_some();
    in_table
        .or_else(|| why_invalid(definition.file.as_ref()?, is_declared))
        .unwrap_or_else(|| "it has no `description`".to_owned())
}

/// Gives a line and not a key, since a mistyped key may be a pasted secret.
fn why_invalid(agent: &AgentFile, is_declared: bool) -> Option<String> {
    let (document, root) = (&agent.file.document, agent.root());
    let line = |offset| document.position(offset).0;
    match agent.file.unreadable {
        Some(Unreadable::NotUtf8(_)) => return Some("it is not UTF-8".to_owned()),
        Some(Unreadable::NotAFile | Unreadable::Failed(_)) => return Some("it can't be read".to_owned()),
        Some(Unreadable::TooLarge) | None => {}
    }
    if let Some(error) = document.errors.first() {
        return Some(format!("line {} is not valid TOML", line(error.span.start)));
    }
    if let Some(fault) = agent.faults.iter().find(|fault| fault.effect == Effect::Unreadable) {
        let what = if fault.kind == FaultKind::UnknownKey { "an unknown key" } else { "an invalid value" };
        return Some(match root.follow(&fault.path) {
            Some((entry, _)) => format!("line {} has {what}", line(entry.key_span.start)),
            None => format!("it has {what}"),
        });
    }
    let lacks_instructions = is_blank(root, INSTRUCTIONS) || !is_declared && root.get(INSTRUCTIONS).is_none();
    let reason = invalid_detail(root)
        .or((!is_declared && agent.name().is_none()).then_some("it has no `name`"))
        .or(lacks_instructions.then_some("it has no `developer_instructions`"));
    reason.map(str::to_owned)
}

fn invalid_detail(table: &Table) -> Option<&'static str> {
    let nicknames = || nickname_faults(table).first().map(|&(_, reason)| reason);
    is_blank(table, "description").then_some("its `description` is blank").or_else(nicknames)
}
