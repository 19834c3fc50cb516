//! The parent that Codex starts, and what a spawn gives a child.

use arcstr::Substr;

use super::agent::AgentFile;
use super::config::{Config, V2_FEATURE};
use super::disk::Place;
use super::keys::Scope;
use super::tier::{self, TierConfig, is_fast};
use super::{CatalogSource, Change, Facts, Model, Release, Runtime};
use crate::text::plain;

/// Weakest first.
pub const EFFORTS: [&str; 9] =
    ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"];

pub const MODEL: [&str; 1] = ["model"];
pub const EFFORT: [&str; 1] = ["model_reasoning_effort"];
pub const TIER: [&str; 1] = ["service_tier"];
pub const DEFAULT_MODEL: [&str; 2] = ["agents", "default_subagent_model"];
pub const DEFAULT_EFFORT: [&str; 2] = ["agents", "default_subagent_reasoning_effort"];
pub const MAX_DEPTH: [&str; 2] = ["agents", "max_depth"];
pub const V2_THREADS: [&str; 3] = [V2_FEATURE[0], V2_FEATURE[1], "max_concurrent_threads_per_session"];
pub const NO_NATIVE_TOOLS: [&str; 3] = [V2_FEATURE[0], V2_FEATURE[1], "disable_native_tools"];
pub const AGENTS_ENABLED: [&str; 2] = ["agents", "enabled"];

/// A value, and where it came from.
#[derive(Clone, Debug)]
pub struct Setting {
    pub value: Substr,
    pub step: Stage,
    /// `None` where nothing names it, and the catalog decides.
    pub place: Option<Place>,
}

impl Setting {
    pub(super) fn in_config(config: &Config, path: &[&str], step: Stage) -> Option<Setting> {
        let (file, entry) = config.find(path)?;
        Some(Setting {
            value: entry.item.as_str()?.into(),
            step,
            place: Some(Place::new(file, entry.item.span)),
        })
    }

    fn in_agent(agent: &AgentFile, path: &[&str]) -> Option<Setting> {
        let item = &agent.root().find(path)?.item;
        let place = Some(Place::new(&agent.file, item.span));
        Some(Setting { value: item.as_str()?.into(), step: Stage::Agent, place })
    }

    /// A value that no file has.
    pub(super) fn by_default(value: &str, step: Stage) -> Setting {
        Setting { value: value.into(), step, place: None }
    }
}

/// The step of a spawn that set a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Parent,
    /// `default_subagent_model` or `default_subagent_reasoning_effort`.
    Default,
    Agent,
}

/// What a thread runs on.
#[derive(Clone, Debug)]
pub struct Thread {
    pub model: Setting,
    pub effort: Option<Setting>,
    /// The tier that its requests ask for in an interactive session. `None` is the standard tier.
    pub tier: Option<Setting>,
    /// Why its spawn fails. Codex stops at the first.
    pub failures: Vec<Failure>,
}

impl Thread {
    pub fn effort(&self) -> Option<&str> {
        self.effort.as_ref().map(|effort| effort.value.as_str())
    }

    pub fn is_fast(&self) -> bool {
        self.tier().is_some_and(is_fast)
    }

    pub fn tier(&self) -> Option<&str> {
        self.tier.as_ref().map(|tier| tier.value.as_str())
    }

    /// Whether its tier is the default of the parent's model, which `codex exec` doesn't apply.
    pub fn has_implicit_tier(&self) -> bool {
        self.tier.as_ref().is_some_and(|tier| tier.place.is_none())
    }

    /// `standard`, `fast`, `flex` or `ultrafast`.
    pub fn tier_name(&self) -> &str {
        tier::name(self.tier())
    }

    /// The words after its price in a message: ` at the fast tier`, or nothing at the standard one.
    pub fn tier_phrase(&self) -> String {
        self.tier.as_ref().map(|_| format!(" at the {} tier", plain(self.tier_name()))).unwrap_or_default()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The parent has no `spawn_agent`.
    NoSubagents,
    /// V2's thread limit leaves room for the parent alone.
    NoRoom,
    DefaultModel,
    DefaultEffort,
    Symlink,
    /// An old release loads the agent file as a config, and refuses it.
    Unusable,
    BlankModel,
    Effort,
}

impl Failure {
    pub fn reason(self) -> &'static str {
        match self {
            Failure::NoSubagents => "subagents are off",
            Failure::NoRoom => "the thread limit leaves no room",
            Failure::DefaultModel => "`default_subagent_model` is rejected",
            Failure::DefaultEffort => "`default_subagent_reasoning_effort` is rejected",
            Failure::Symlink => "its file is a symlink",
            Failure::Unusable => "its file is refused as a config",
            Failure::BlankModel => "its model is blank",
            Failure::Effort => "its model doesn't support its effort",
        }
    }
}

/// All that a spawn depends on, except the agent file.
#[derive(Clone)]
pub struct Session {
    pub parent: Thread,
    pub runtime: Runtime,
    /// Whether `features.multi_agent_v2` decides the runtime.
    pub forces_v2: bool,
    pub default_model: Option<Setting>,
    pub default_effort: Option<Setting>,
    pub tiers: TierConfig,
    /// Set where no spawn can be tried at all.
    pub blocked: Option<Failure>,
}

impl Session {
    pub fn start(config: &Config, facts: &Facts) -> Session {
        let setting = |path: &[&str], step| Setting::in_config(config, path, step);
        let model = setting(&MODEL, Stage::Parent).unwrap_or_else(|| {
            Setting::by_default(facts.catalog.default_model().map_or("", |model| &model.slug), Stage::Parent)
        });
        let known = facts.catalog.lookup(&model.value);
        let effort = setting(&EFFORT, Stage::Parent).or_else(|| default_effort(known?, Stage::Parent));
        let tiers = TierConfig::of(config);
        let tier = tiers.for_parent(facts, &model.value);
        // Without the provider's list, the model's `multi_agent_version` is unknown, not absent.
        let unseen = Model { multi_agent_version: Some(Runtime::Unknown), ..Model::default() };
        let runtime = runtime(config, known.or((facts.source == CatalogSource::Unknown).then_some(&unseen)));
        let integer = |path: &[&str]| config.merged.find(path)?.item.as_integer();
        let v2_threads = integer(&V2_THREADS);
        let hides_tools = config.flag(&NO_NATIVE_TOOLS) == Some(true)
            && facts.keys.get(Scope::Config, &NO_NATIVE_TOOLS).is_some();
        let blocked = match runtime {
            Runtime::Disabled => Some(Failure::NoSubagents),
            Runtime::V1 if integer(&MAX_DEPTH).is_some_and(|depth| depth < 1) => Some(Failure::NoSubagents),
            Runtime::V2 if hides_tools => Some(Failure::NoSubagents),
            Runtime::V2 if v2_threads == Some(1) => Some(Failure::NoRoom),
            _ => None,
        };
        Session {
            parent: Thread { model, effort, tier, failures: Vec::new() },
            runtime,
            forces_v2: forces_v2(config),
            default_model: setting(&DEFAULT_MODEL, Stage::Default),
            default_effort: setting(&DEFAULT_EFFORT, Stage::Default),
            tiers,
            blocked,
        }
    }

    /// The parent, if `model` named this model.
    pub fn parent_on(&self, facts: &Facts, model: &str) -> Thread {
        let written = self.parent.effort.clone().filter(|effort| effort.place.is_some());
        Thread {
            model: Setting::by_default(model, Stage::Parent),
            effort: written.or_else(|| default_effort(facts.catalog.lookup(model)?, Stage::Parent)),
            tier: self.tiers.for_parent(facts, model),
            failures: Vec::new(),
        }
    }

    /// This session, if `default_subagent_model` named this model.
    pub fn with_default_model(&self, model: &str) -> Session {
        Session { default_model: Some(Setting::by_default(model, Stage::Default)), ..self.clone() }
    }

    /// Whether a spawn can get as far as being refused for its model or effort.
    pub fn tries_spawns(&self) -> bool {
        self.blocked != Some(Failure::NoSubagents)
    }

    /// Whether `default_subagent_model`, or a spawn call, may name this model.
    pub fn takes_as_default(&self, model: &Model, release: &Release) -> bool {
        match (self.runtime, model.multi_agent_version) {
            (Runtime::V2, Some(Runtime::Disabled)) => false,
            (Runtime::V2, version) => version == Some(Runtime::V2) || release.has(Change::SpawnsV1Models),
            _ => true,
        }
    }

    /// A child before its agent file applies.
    pub fn default_child(&self, facts: &Facts) -> Thread {
        let mut child = self.parent.clone();
        child.failures.extend(self.blocked);
        if let Some(default) = &self.default_model {
            let model = facts.catalog.get(&default.value);
            if model.map_or(facts.rejects_unlisted_models(), |model| {
                !self.takes_as_default(model, &facts.release)
            }) {
                child.failures.push(Failure::DefaultModel);
            }
            child.model = default.clone();
            child.effort = model.and_then(|model| default_effort(model, Stage::Default));
        }
        if let Some(effort) = &self.default_effort {
            // A parent's model that is outside the catalog supports no effort at all.
            let is_unknown_parent = self.default_model.is_none() && facts.rejects_unlisted_models();
            if facts
                .catalog
                .lookup(&child.model.value)
                .map_or(is_unknown_parent, |model| !model.has_effort(&effort.value))
            {
                child.failures.push(Failure::DefaultEffort);
            }
            child.effort = Some(effort.clone());
        }
        child.tier = self.tiers.for_child(facts, &self.parent.model.value, &child.model.value, None);
        child
    }

    pub fn spawn(&self, facts: &Facts, agent: Option<&AgentFile>) -> Thread {
        self.spawn_pinned(facts, agent, agent.and_then(|agent| Setting::in_agent(agent, &MODEL)))
    }

    /// The child, if its agent file named this model.
    pub fn spawn_on(&self, facts: &Facts, agent: Option<&AgentFile>, model: &str) -> Thread {
        self.spawn_pinned(facts, agent, Some(Setting::by_default(model, Stage::Agent)))
    }

    fn spawn_pinned(&self, facts: &Facts, agent: Option<&AgentFile>, model: Option<Setting>) -> Thread {
        let mut child = self.default_child(facts);
        apply_agent(&mut child, facts, agent, model);
        if let Some(model) = facts.catalog.lookup(&child.model.value) {
            child.effort = child.effort.or_else(|| default_effort(model, child.model.step));
        }
        let own_tier = agent.and_then(|agent| Setting::in_agent(agent, &TIER));
        child.tier = self.tiers.for_child(facts, &self.parent.model.value, &child.model.value, own_tier);
        child
    }
}

fn apply_agent(child: &mut Thread, facts: &Facts, agent: Option<&AgentFile>, model: Option<Setting>) {
    let before = (child.model.value.clone(), child.effort.as_ref().map(|effort| effort.value.clone()));
    if let Some(model) = model {
        child.model = model;
    }
    child.effort = agent.and_then(|agent| Setting::in_agent(agent, &EFFORT)).or(child.effort.take());
    let changed = child.model.value != before.0 || child.effort() != before.1.as_deref();
    let model = facts.catalog.lookup(&child.model.value);
    let checks = [
        (
            Failure::Symlink,
            agent.is_some_and(|agent| agent.is_link) && facts.release.has(Change::SymlinkedAgentFails),
        ),
        (Failure::Unusable, agent.is_some_and(AgentFile::is_unusable)),
        (
            Failure::BlankModel,
            child.model.step == Stage::Agent && is_refused_as_blank(&child.model.value, &facts.release),
        ),
        (
            Failure::Effort,
            changed && model.zip(child.effort()).is_some_and(|(model, effort)| !model.has_effort(effort)),
        ),
    ];
    child.failures.extend(checks.into_iter().filter(|(_, fails)| *fails).map(|(failure, _)| failure));
}

pub fn is_refused_as_blank(model: &str, release: &Release) -> bool {
    model.trim().is_empty() && release.has(Change::EmptyModelFails)
}

fn default_effort(model: &Model, step: Stage) -> Option<Setting> {
    Some(Setting::by_default(model.default_reasoning_level.as_deref()?, step))
}

fn forces_v2(config: &Config) -> bool {
    config.flag(&V2_FEATURE).or_else(|| config.flag(&[V2_FEATURE[0], V2_FEATURE[1], "enabled"])) == Some(true)
}

/// The runtime of a parent on this model.
pub fn runtime(config: &Config, model: Option<&Model>) -> Runtime {
    let fallback_is_on =
        config.flag(&["features", "multi_agent"]).or_else(|| config.flag(&["features", "collab"]));
    match model.and_then(|model| model.multi_agent_version) {
        _ if forces_v2(config) => Runtime::V2,
        _ if config.flag(&AGENTS_ENABLED) == Some(false) => Runtime::Disabled,
        Some(version) => version,
        None if fallback_is_on == Some(false) => Runtime::Disabled,
        None => Runtime::V1,
    }
}
