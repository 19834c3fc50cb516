//! What differs between two states of the same set-ups: around a fix, an upgrade or a commit.

pub mod findings;
pub mod settings;
pub mod summary;
pub mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;
use std::mem::{Discriminant, discriminant};
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::Serialize;

use crate::codex::agent::INSTRUCTIONS;
use crate::codex::keys::Keys;
use crate::codex::layers::Target;
use crate::codex::spawn::Thread;
use crate::codex::{Agent, Setup};
use crate::host::paths;
use crate::text::without_tokens;
use crate::workspace::{View, Workspace};
use settings::ComparedSettings;
pub use settings::SettingChange;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AgentStatus {
    Starts,
    WontStart,
    Spawns,
    WontSpawn,
    Dropped,
    #[default]
    Absent,
}

impl AgentStatus {
    pub fn name(self) -> &'static str {
        ["starts", "won't start", "spawns", "won't spawn", "dropped", "absent"][self as usize]
    }
}

impl Serialize for AgentStatus {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What the parent or one agent runs with.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct AgentState {
    pub model: Option<String>,
    pub effort: Option<String>,
    /// `None` for the standard tier.
    pub tier: Option<String>,
    /// Dollars per million tokens, in and out.
    pub price: Option<[f64; 2]>,
    /// The multi-agent runtime. Only the parent has one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runtime: Option<&'static str>,
    pub sandbox: Option<&'static str>,
    pub approvals: Option<String>,
    pub network: Option<bool>,
    #[serde(rename = "state")]
    pub status: AgentStatus,
    /// A hash of its own instructions.
    #[serde(skip)]
    instructions: u64,
}

impl AgentState {
    pub fn of_parent(view: &View, setup: &Setup) -> AgentState {
        let written = [INSTRUCTIONS, "instructions", "model_instructions_file"];
        AgentState {
            runtime: Some(setup.session.runtime.name()),
            status: if setup.starts() { AgentStatus::Starts } else { AgentStatus::WontStart },
            instructions: digest(written.map(|key| setup.config.merged.string(&[key]))),
            ..AgentState::of_thread(view, setup, &setup.session.parent)
        }
    }

    pub fn of_agent(view: &View, setup: &Setup, agent: &Agent) -> AgentState {
        let file = agent.definition.and_then(|definition| definition.settings.as_ref());
        AgentState {
            status: if agent.spawns() { AgentStatus::Spawns } else { AgentStatus::WontSpawn },
            instructions: digest([file.and_then(|file| file.root().string(&[INSTRUCTIONS]))]),
            ..AgentState::of_thread(view, setup, &agent.thread)
        }
    }

    fn of_thread(view: &View, setup: &Setup, thread: &Thread) -> AgentState {
        let permissions = &setup.permissions;
        AgentState {
            model: Some(without_tokens(&thread.model.value)),
            effort: thread.effort().map(without_tokens),
            tier: thread.tier.is_some().then(|| without_tokens(thread.tier_name())),
            price: view.prices.paid(thread).map(|price| [price.input, price.output]),
            sandbox: Some(permissions.sandbox.value.name()),
            approvals: Some(without_tokens(&permissions.approval.value)),
            network: Some(permissions.network.value),
            ..AgentState::default()
        }
    }
}

/// Hashes texts with CRLF read as LF, since git may check a file out with either.
fn digest<const N: usize>(texts: [Option<&str>; N]) -> u64 {
    FxBuildHasher.hash_one(texts.map(|text| text.map(|text| text.replace("\r\n", "\n"))))
}

/// A snapshot of what Codex resolves for every set-up, to compare after the workspace has changed.
pub struct Resolved(FxHashMap<SetupId, ResolvedSetup>);

/// Identifies a set-up across two states. A `Target` can't, since a collection's target lists its files.
#[derive(PartialEq, Eq, Hash)]
struct SetupId {
    label: String,
    /// One folder may be loaded in several ways.
    kind: Discriminant<Target>,
}

struct ResolvedSetup {
    /// By name, which is `None` for the parent.
    agents: BTreeMap<Option<String>, AgentState>,
    settings: ComparedSettings,
    keys: Arc<Keys>,
}

impl Resolved {
    pub fn of(workspace: &Workspace) -> Resolved {
        Resolved(workspace.views().map(|view| (SetupId::of(&view.target), ResolvedSetup::of(view))).collect())
    }
}

impl SetupId {
    fn of(target: &Target) -> SetupId {
        let lone = if let Target::Lone(_, file) = target { Some(&**file) } else { None };
        let folder = lone.or(target.folder()).map_or("~".to_owned(), paths::shown);
        let label =
            target.profile().map_or(folder.clone(), |name| format!("{folder} with the profile {name}"));
        SetupId { label, kind: discriminant(target) }
    }
}

impl ResolvedSetup {
    fn of(view: &View) -> ResolvedSetup {
        let setup = view.setup_if_trusted();
        let dropped = AgentState { status: AgentStatus::Dropped, ..AgentState::default() };
        let mut agents = BTreeMap::from_iter(
            setup.dropped_agents().map(|agent| (Some(agent.name.to_owned()), dropped.clone())),
        );
        for agent in setup.agents() {
            agents.insert(Some(agent.name.to_owned()), AgentState::of_agent(view, setup, &agent));
        }
        agents.insert(None, AgentState::of_parent(view, setup));
        ResolvedSetup { agents, settings: ComparedSettings::of(setup), keys: setup.facts.keys.clone() }
    }
}

#[derive(Clone, Serialize)]
pub struct AgentChange {
    /// The folder that Codex is started in, where there are several.
    pub folder: Option<String>,
    /// `None` for the parent.
    pub name: Option<String>,
    pub before: AgentState,
    pub after: AgentState,
    pub instructions_changed: bool,
}

impl AgentChange {
    /// The new input price divided by the old.
    pub fn price_ratio(&self) -> Option<f64> {
        Some(self.after.price?[0] / self.before.price?[0]).filter(|ratio| ratio.is_finite())
    }
}

#[derive(Clone, Default, Serialize)]
pub struct Changes {
    /// The files that were written, each with the titles of its fixes.
    pub fixed: BTreeMap<String, Vec<String>>,
    pub agents: Vec<AgentChange>,
    /// Permissions, trust, providers, MCP servers, hooks and `notify`.
    pub settings: Vec<SettingChange>,
    /// Only for `--since`: changes to `agents-lsp.toml`, and to the comments that silence rules.
    pub checks: Vec<CheckChange>,
}

#[derive(Clone, Serialize)]
pub struct CheckChange {
    pub file: String,
    /// A key of `agents-lsp.toml`, or `allow(RULE)`.
    pub key: String,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Changes {
    /// The changes in the set-ups that both states have.
    pub fn between(before: &Resolved, after: &Resolved) -> Changes {
        let mut changes = Changes::default();
        let are_several = BTreeSet::from_iter(after.0.keys().map(|id| &id.label)).len() > 1;
        let mut setups = Vec::from_iter(&after.0);
        setups.sort_by_key(|&(id, _)| &id.label);
        for (id, new) in setups {
            let Some(old) = before.0.get(id) else { continue };
            let folder = || are_several.then(|| id.label.clone());
            let absent = AgentState::default();
            for name in BTreeSet::from_iter(old.agents.keys().chain(new.agents.keys())) {
                let [before, after] = [old, new].map(|setup| setup.agents.get(name).unwrap_or(&absent));
                if before != after {
                    let are_loaded = before.model.is_some() && after.model.is_some();
                    changes.agents.push(AgentChange {
                        folder: folder(),
                        name: name.clone(),
                        before: before.clone(),
                        after: after.clone(),
                        instructions_changed: are_loaded && before.instructions != after.instructions,
                    });
                }
            }
            let settings = old.settings.changes_to(&new.settings, &new.keys).into_iter();
            changes.settings.extend(settings.map(|change| SettingChange { folder: folder(), ..change }));
        }
        changes
    }
}
