//! One file within one set-up: all that a rule, a fix or a hover may look at.

use std::path::Path;
use std::sync::Arc;

use crate::codex::agent::{AgentFile, Declaration};
use crate::codex::config::LayerConfig;
use crate::codex::discovery::Stray;
use crate::codex::disk::{Disk, File};
use crate::codex::hooks::HooksFile;
use crate::codex::keys::{Keys, Scope};
use crate::codex::kinds::FileKind;
use crate::codex::layers::Layer;
use crate::codex::requirements::Requirements;
use crate::codex::roster::{Definition, State};
use crate::codex::spawn::{DEFAULT_MODEL, MODEL, Thread};
use crate::codex::{Catalog, CatalogSource, Change, Release, Setup};
use crate::pricing::{Price, Prices, dollars};
use crate::settings::{Settings, SettingsFile};
use crate::syntax::{Document, Entry, Table};
use crate::text::code;
use crate::usage::History;

/// What a file is to a set-up.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    Config(&'a LayerConfig),
    Agent(&'a Definition, &'a AgentFile),
    Hooks(&'a HooksFile),
    Requirements(&'a Requirements),
    Stray(&'a Stray),
    Settings(&'a SettingsFile),
    /// A file that only Codex parses, such as a `.rules` file or a skill, and that it has complained of.
    Unparsed(&'a Arc<File>),
}

#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub subject: Subject<'a>,
    pub setup: &'a Setup,
    /// The same folder on every release that must be served, `setup` among them.
    pub on_each_release: &'a [Setup],
    pub disk: &'a dyn Disk,
    pub settings: &'a Settings,
    pub prices: &'a Prices,
    pub history: &'a History,
    /// Whether to also offer a model's swap in every file, which only an editor's menu shows.
    pub offers_bulk: bool,
}

/// Which thread or task a model is set for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Parent,
    /// `default_subagent_model`.
    Default,
    Agent,
    /// Reviews, memories and the like.
    Other,
}

/// A key that names a model.
#[derive(Clone, Copy)]
pub struct ModelSite<'a> {
    pub role: Role,
    pub path: &'static [&'static str],
    pub entry: &'a Entry,
    pub name: &'a str,
}

const CONFIG_MODELS: [(Role, &[&str]); 5] = [
    (Role::Parent, &MODEL),
    (Role::Default, &DEFAULT_MODEL),
    (Role::Other, &["review_model"]),
    (Role::Other, &["memories", "extract_model"]),
    (Role::Other, &["memories", "consolidation_model"]),
];

impl<'a> Subject<'a> {
    pub fn kind(self) -> FileKind {
        match self {
            Subject::Config(_) => FileKind::Config,
            Subject::Agent(..) => FileKind::Agent,
            Subject::Hooks(_) => FileKind::Hooks,
            Subject::Requirements(_) => FileKind::Requirements,
            Subject::Stray(_) => FileKind::Stray,
            Subject::Settings(_) => FileKind::Settings,
            Subject::Unparsed(_) => FileKind::Unparsed,
        }
    }

    pub fn file(self) -> &'a Arc<File> {
        match self {
            Subject::Config(config) => &config.file,
            Subject::Agent(_, agent) => &agent.file,
            Subject::Hooks(hooks) => &hooks.file,
            Subject::Requirements(requirements) => &requirements.file,
            Subject::Stray(stray) => &stray.file,
            Subject::Settings(settings) => &settings.file,
            Subject::Unparsed(file) => file,
        }
    }

    /// Every config, hooks file and agent file of a set-up.
    pub fn all(setup: &'a Setup) -> impl Iterator<Item = Subject<'a>> {
        let agents = setup.roster.definitions.iter().filter_map(Subject::agent);
        setup
            .config
            .parts
            .iter()
            .map(Subject::Config)
            .chain(setup.hook_files.json.iter().map(Subject::Hooks))
            .chain(setup.config.requirements.iter().map(Subject::Requirements))
            .chain(agents)
            .chain(setup.roster.strays.iter().map(Subject::Stray))
            .chain(Subject::unparsed(setup))
    }

    /// The roles that the file with this real path has in a set-up: usually one, or none.
    pub fn of(setup: &'a Setup, real: &Path) -> Vec<Subject<'a>> {
        let configs = setup.config.parts.iter().map(Subject::Config);
        let agents = setup.roster.in_file(real).filter_map(Subject::agent);
        let hooks = setup.hook_files.json.iter().map(Subject::Hooks);
        let requirements = setup.config.requirements.iter().map(Subject::Requirements);
        let held = configs
            .chain(hooks)
            .chain(requirements)
            .chain(agents)
            .chain(Subject::unparsed(setup))
            .filter(|subject| subject.file().is_at(real));
        held.chain(setup.roster.stray(real).map(Subject::Stray)).collect()
    }

    fn unparsed(setup: &'a Setup) -> impl Iterator<Item = Subject<'a>> {
        setup.confirmation.iter().flat_map(|confirmation| &confirmation.unparsed).map(Subject::Unparsed)
    }

    pub fn agent(definition: &'a Definition) -> Option<Subject<'a>> {
        Some(Subject::Agent(definition, definition.file.as_deref()?))
    }

    /// An index into `Setup::layers`.
    pub fn layer(self) -> Option<usize> {
        match self {
            Subject::Config(config) => Some(config.layer),
            Subject::Agent(definition, _) => Some(definition.layer),
            Subject::Hooks(hooks) => Some(hooks.layer),
            Subject::Requirements(requirements) => Some(requirements.layer),
            Subject::Stray(stray) => Some(stray.layer),
            Subject::Settings(_) | Subject::Unparsed(_) => None,
        }
    }
}

impl<'a> Context<'a> {
    /// The same set-up, with another file as the subject.
    pub fn on(&self, subject: Subject<'a>) -> Context<'a> {
        Context { subject, ..*self }
    }

    pub fn file(&self) -> &'a Arc<File> {
        self.subject.file()
    }

    pub fn document(&self) -> &'a Document {
        &self.file().document
    }

    pub fn root(&self) -> &'a Table {
        &self.document().root
    }

    pub fn layer(&self) -> Option<&'a Layer> {
        self.subject.layer().map(|index| &self.setup.layers[index])
    }

    pub fn release(&self) -> &'a Release {
        &self.setup.facts.release
    }

    pub fn has(&self, change: Change) -> bool {
        self.release().has(change)
    }

    pub fn catalog(&self) -> &'a Catalog {
        &self.setup.facts.catalog
    }

    pub fn keys(&self) -> &'a Keys {
        match self.subject {
            Subject::Requirements(requirements) => &requirements.keys,
            _ => &self.setup.facts.keys,
        }
    }

    pub fn scope(&self) -> Scope {
        if matches!(self.subject, Subject::Agent(..)) { Scope::Agent } else { Scope::Config }
    }

    /// The hooks of this `hooks.json` or config.
    pub fn hooks_file(&self) -> Option<&'a HooksFile> {
        match self.subject {
            Subject::Hooks(hooks) => Some(hooks),
            Subject::Config(config) => {
                self.setup.hook_files.inline.iter().find(|hooks| hooks.layer == config.layer)
            }
            _ => None,
        }
    }

    /// Whether a higher layer than this file's sets the key.
    pub fn is_set_above(&self, path: &[&str]) -> bool {
        let parts = self.setup.config.parts.iter();
        parts
            .filter(|part| Some(part.layer) > self.subject.layer())
            .any(|part| part.kept.find(path).is_some())
    }

    /// The `[agents.NAME]` tables of this config.
    pub fn declared(&self) -> impl Iterator<Item = (&'a Definition, &'a Declaration)> + use<'a> {
        let subject = self.subject;
        let in_file = self.setup.roster.in_file(&self.file().real);
        in_file
            .filter(move |definition| matches!(subject, Subject::Config(it) if it.layer == definition.layer))
            .filter_map(|definition| Some((definition, definition.declaration.as_deref()?)))
    }

    /// This file's agent, if a spawn can reach the file, or could once its faults are fixed.
    pub fn spawnable(&self) -> Option<(&'a Definition, &'a AgentFile)> {
        let Subject::Agent(definition, agent) = self.subject else { return None };
        let lends_settings = || {
            let settings =
                self.setup.roster.active(&definition.name).and_then(|active| active.settings.as_ref());
            settings.is_some_and(|settings| settings.file.is_at(&agent.file.real))
        };
        (self.setup.session.tries_spawns() && (definition.state != State::Replaced || lends_settings()))
            .then_some((definition, agent))
    }

    /// The models that this file names and Codex uses.
    pub fn model_sites(&self) -> impl Iterator<Item = ModelSite<'a>> + use<'a> {
        let keys: &[(Role, &[&str])] = match self.subject {
            Subject::Config(_) => &CONFIG_MODELS,
            Subject::Agent(..) => &[(Role::Agent, &MODEL)],
            _ => &[],
        };
        let root = self.root();
        keys.iter().filter_map(move |&(role, path)| {
            let entry = root.find(path)?;
            Some(ModelSite { role, path, entry, name: entry.item.as_str()? })
        })
    }

    /// Whether the catalog lists the models that the provider serves, so that one can be picked from it.
    pub fn catalog_lists_provider(&self) -> bool {
        let facts = &self.setup.facts;
        facts.has_providers_catalog() || self.uses_openai() && facts.source != CatalogSource::Unknown
    }

    /// Whether requests for this file's models go to OpenAI.
    pub fn uses_openai(&self) -> bool {
        let own = self
            .root()
            .string(&["model_provider"])
            .filter(|_| self.scope() == Scope::Agent && !self.has(Change::AgentKeysLimited));
        own.map_or_else(|| self.setup.uses_openai(), |provider| provider == "openai")
    }

    /// The thread that would run if this file named the model for this role.
    pub fn thread_on(&self, role: Role, model: &str) -> Thread {
        let (session, facts) = (&self.setup.session, &self.setup.facts);
        match (role, self.subject) {
            (Role::Parent, _) => session.parent_on(facts, model),
            (Role::Default, _) => session.with_default_model(model).spawn(facts, None),
            (Role::Agent, Subject::Agent(_, agent)) => session.spawn_on(facts, Some(agent), model),
            (Role::Agent, _) => session.spawn_on(facts, None, model),
            (Role::Other, _) => Thread { tier: None, ..session.spawn_on(facts, None, model) },
        }
    }

    /// The price that `thread_on`'s thread would pay, tier included.
    pub fn price_on(&self, role: Role, model: &str) -> Option<Price> {
        self.prices.paid(&self.thread_on(role, model))
    }

    /// `` `gpt-6-sol` ($4 in, $20 out per million tokens at the fast tier) ``
    pub fn priced(&self, thread: &Thread) -> String {
        let model = code(&thread.model.value);
        let Some(price) = self.prices.paid(thread) else { return model };
        let (input, output) = (dollars(price.input), dollars(price.output));
        format!("{model} ({input} in, {output} out per million tokens{})", thread.tier_phrase())
    }
}
