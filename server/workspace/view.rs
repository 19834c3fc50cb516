//! One target, on every release that must be served.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::Inputs;
use crate::analysis::{Context, Subject};
use crate::codex::confirmation::Confirmation;
use crate::codex::disk::{Disk, File};
use crate::codex::dotfiles::source_path;
use crate::codex::kinds::SETTINGS;
use crate::codex::layers::{self, LayerKind, Target};
use crate::codex::{AgentLoading, Basis, Facts, KeptAgents, Release, Setup, SignIn, Trust};
use crate::pricing::Prices;
use crate::rules;
use crate::settings::{Settings, SettingsFile};
use crate::usage::History;
use crate::usage::Query;

pub struct View {
    pub target: Target,
    pub settings: Settings,
    pub prices: Arc<Prices>,
    pub history: History,
    /// The set-up as Codex loads it on each release, the user's own release first.
    actual: Vec<Setup>,
    /// The same set-ups as if the project were trusted. Empty for a trusted project.
    assumed: Vec<Setup>,
    /// What the user's Codex last said of `actual` and of `assumed`.
    pub(super) confirmations: [Option<Arc<Confirmation>>; 2],
    /// Whether the view was added by `Workspace::add`, and not only for a document.
    pub(super) is_pinned: bool,
    /// The open documents that the view was loaded for, and whether each has belonged to it.
    pub(super) documents: FxHashMap<Arc<Path>, bool>,
}

impl View {
    pub(super) fn load(disk: &dyn Disk, inputs: &Inputs, target: Target, agents: AgentLoading) -> View {
        let (settings, history, actual, assumed, is_pinned, documents) = Default::default();
        let mut view = View {
            target,
            settings,
            prices: inputs.prices.clone(),
            history,
            actual,
            assumed,
            confirmations: Default::default(),
            is_pinned,
            documents,
        };
        view.reload(disk, inputs, agents);
        view.setup().log();
        view
    }

    pub(super) fn kept_agents(&self) -> Vec<KeptAgents> {
        self.setups().filter_map(Setup::kept_agents).collect()
    }

    /// Reloads after a change to nothing but configs, so the agents are reused where they can be.
    pub(super) fn reload_configs(&mut self, disk: &dyn Disk, inputs: &Inputs) {
        self.reload(disk, inputs, AgentLoading::All(&self.kept_agents()));
    }

    pub(super) fn reload(&mut self, disk: &dyn Disk, inputs: &Inputs, agents: AgentLoading) {
        // A large config is freed before its new text is parsed.
        self.actual.clear();
        self.assumed.clear();
        let (layers, _) = layers::find(disk, &inputs.machine, &inputs.facts[0].release, &self.target);
        let holders = layers.iter().filter(|layer| layer.is_editable() && layer.kind != LayerKind::Profile);
        let files = holders.filter_map(|layer| disk.file(&source_path(disk, layer.folder.join(SETTINGS))));
        self.settings = Settings::read(files, &rules::names());
        self.prices = self.settings.apply_prices(&inputs.prices);
        let facts = self.facts_to_serve(inputs);
        let load = |trust| -> Vec<Setup> {
            facts
                .iter()
                .map(|facts| Setup::load(disk, &inputs.machine, facts, &self.target, trust, agents))
                .collect()
        };
        self.actual = load(Trust::AsCodexDoes);
        if self.actual.iter().any(|setup| !setup.skipped.is_empty()) {
            self.assumed = load(Trust::Assumed);
        }
        let sign_in = self.settings.sign_in.unwrap_or(inputs.facts[0].sign_in);
        if sign_in == SignIn::ChatGpt && self.setup().passes_sign_in_on() {
            Arc::make_mut(&mut self.prices).is_for_subscriber = true;
        }
        self.apply_confirmations();
        self.adopt_documents();
    }

    pub(super) fn apply_confirmations(&mut self) {
        for (setups, confirmation) in
            [&mut self.actual, &mut self.assumed].into_iter().zip(&self.confirmations)
        {
            let installed = setups.first_mut().filter(|setup| setup.facts.basis == Basis::Installed);
            installed.zip(confirmation.as_ref()).into_iter().for_each(|(setup, said)| setup.confirm(said));
        }
    }

    fn facts_to_serve(&self, inputs: &Inputs) -> Vec<Facts> {
        let mut team = if inputs.with_team { self.settings.releases.clone() } else { Vec::new() };
        team.sort_by(|a, b| b.cmp(a));
        team.dedup();
        // With no Codex to go by, the team's list is a better guess than ours.
        let mut facts: Vec<Facts> = inputs
            .facts
            .iter()
            .filter(|facts| team.is_empty() || facts.basis != Basis::Assumed)
            .cloned()
            .collect();
        team.retain(|release| {
            facts.iter().all(|facts| facts.release != *release || facts.basis == Basis::Pending)
        });
        facts.extend(team.into_iter().map(|release| Facts::recorded(release, Basis::Named)));
        facts
    }

    /// Whether the view gives findings. A `Cargo.toml` beside a `.codex` loads a view, in case a config comes to name
    /// that file, but doesn't make it active.
    pub(super) fn is_active(&self) -> bool {
        self.is_pinned || self.documents.values().any(|&is_member| is_member)
    }

    pub fn has_documents(&self) -> bool {
        !self.documents.is_empty()
    }

    pub(super) fn has(&self, real: &Path) -> bool {
        !self.subjects(real).is_empty()
    }

    fn adopt_documents(&mut self) {
        let joined = self.documents.iter().filter(|&(real, &is_member)| !is_member && self.has(real));
        let joined: Vec<_> = joined.map(|(real, _)| (real.clone(), true)).collect();
        self.documents.extend(joined);
    }

    /// What the user's own Codex does.
    pub fn setup(&self) -> &Setup {
        &self.actual[0]
    }

    /// What the user's own Codex would do if the project were trusted.
    pub fn setup_if_trusted(&self) -> &Setup {
        self.assumed.first().unwrap_or(self.setup())
    }

    pub fn releases(&self) -> impl Iterator<Item = &Release> {
        self.actual.iter().map(|setup| &setup.facts.release)
    }

    pub fn setups(&self) -> impl Iterator<Item = &Setup> {
        self.actual.iter().chain(&self.assumed)
    }

    /// The folder whose runs count for its agents. Outside a project, all runs do.
    pub fn project(&self) -> Option<&Path> {
        self.setup().root.as_deref()
    }

    pub fn history_query(&self) -> (Target, Query) {
        (
            self.target.clone(),
            Query { project: self.project().map(ToOwned::to_owned), prices: self.prices.clone() },
        )
    }

    /// Whether a file is a layer's config or `hooks.json`, and no agent's file as well.
    pub(super) fn is_config(&self, real: &Path) -> bool {
        self.configs().any(|file| file.is_at(real))
            && self.setups().all(|setup| {
                setup.roster.in_file(real).next().is_none() && setup.roster.stray(real).is_none()
            })
    }

    fn configs(&self) -> impl Iterator<Item = &Arc<File>> {
        let layers = self.setups().flat_map(|setup| setup.layers.iter().chain(&setup.skipped));
        let requirements = self.setups().flat_map(|setup| &setup.config.requirements);
        let hooks = self.setups().flat_map(|setup| &setup.hook_files.json).map(|hooks| &hooks.file);
        let catalogs =
            self.setups().flat_map(|setup| &setup.config.catalog_file).map(|catalog| &catalog.file);
        let others = hooks.chain(requirements.map(|it| &it.file)).chain(catalogs);
        layers.filter_map(|layer| layer.config.as_ref()).chain(others)
    }

    /// The folders that this view reads, with repeats.
    pub(super) fn folders(&self) -> impl Iterator<Item = &Path> {
        let settings = self.settings.files.iter().map(|settings| &settings.file);
        let files =
            self.setups().flat_map(Subject::all).map(Subject::file).chain(self.configs()).chain(settings);
        let layers = self.setups().flat_map(|setup| &setup.layers).map(|layer| layer.folder.as_ref());
        files.filter_map(|file| file.real.parent()).chain(layers)
    }

    /// Whether a change to this file can do more than change one agent.
    pub(super) fn is_shaped_by(&self, real: &Path) -> bool {
        let is_beside_agents = real.parent().is_some_and(|parent| !parent.ends_with("agents"))
            && self.setups().all(|setup| setup.roster.in_file(real).next().is_none());
        let may_look_like_agent = is_beside_agents
            && self
                .setup_if_trusted()
                .layers
                .iter()
                .any(|layer| layer.is_shared() && real.starts_with(&layer.folder));
        self.configs()
            .chain(self.settings.files.iter().map(|settings| &settings.file))
            .any(|file| file.is_at(real))
            || self
                .setups()
                .flat_map(|setup| Subject::of(setup, real))
                .any(|it| !matches!(it, Subject::Agent(..)))
            || may_look_like_agent
    }

    pub(super) fn reread_agent(&mut self, disk: &dyn Disk, real: &Path) -> Vec<Arc<Path>> {
        let setups = self.actual.iter_mut().chain(&mut self.assumed);
        let mut affected: Vec<_> = setups.flat_map(|setup| setup.reread_agent(disk, real)).collect();
        // A policy's finding in another file names the agents that inherit what it forbids.
        if !affected.is_empty() && !self.settings.policy.is_empty() {
            let settings = self.settings.files.iter().map(|settings| &settings.file);
            affected.extend(self.configs().chain(settings).map(|file| file.real.clone()));
        }
        affected
    }

    /// Whether this view gives findings for a file. A profile's view answers only for the profile's own file.
    fn answers_for(&self, setup: &Setup, subject: Subject, is_assumed: bool) -> bool {
        let layer = subject.layer().map(|layer| &setup.layers[layer]);
        match self.target {
            Target::User { profile: Some(_) } | Target::Home { profile: Some(_), .. } => {
                matches!(subject, Subject::Config(_))
                    && layer.is_some_and(|layer| layer.kind == LayerKind::Profile)
            }
            _ => !is_assumed || layer.is_none_or(|layer| layer.distrust.is_some()),
        }
    }

    fn actual_and_assumed(&self) -> [(&[Setup], bool); 2] {
        [(&self.actual, false), (&self.assumed, true)]
    }

    fn subjects(&self, real: &Path) -> Vec<(Subject<'_>, &Setup, &[Setup])> {
        let mut found = Vec::new();
        for (on_each_release, is_assumed) in self.actual_and_assumed() {
            for setup in on_each_release {
                let held = Subject::of(setup, real)
                    .into_iter()
                    .filter(|&subject| self.answers_for(setup, subject, is_assumed));
                found.extend(held.map(|subject| (subject, setup, on_each_release)));
            }
        }
        let settings = self.settings.files.iter().filter(|settings| settings.file.is_at(real));
        found.extend(settings.map(|settings| (Subject::Settings(settings), self.setup(), &self.actual[..])));
        found
    }

    pub fn contexts<'a>(
        &'a self,
        disk: &'a dyn Disk,
        real: &Path,
    ) -> impl Iterator<Item = Context<'a>> + use<'a> {
        self.subjects(real)
            .into_iter()
            .map(move |(subject, setup, on_each_release)| self.context(disk, subject, setup, on_each_release))
    }

    /// For a question about the set-up as a whole, which may have no file. The subject is an empty one.
    pub fn with_context<T>(&self, disk: &dyn Disk, trust: Trust, look: impl FnOnce(&Context) -> T) -> T {
        let on_each_release =
            if trust == Trust::Assumed && !self.assumed.is_empty() { &self.assumed } else { &self.actual };
        let empty = SettingsFile::empty(disk.blank(&self.project().unwrap_or(Path::new("")).join(SETTINGS)));
        look(&self.context(disk, Subject::Settings(&empty), &on_each_release[0], on_each_release))
    }

    fn context<'a>(
        &'a self,
        disk: &'a dyn Disk,
        subject: Subject<'a>,
        setup: &'a Setup,
        on_each_release: &'a [Setup],
    ) -> Context<'a> {
        let (settings, prices, history) = (&self.settings, &*self.prices, &self.history);
        Context { subject, setup, on_each_release, disk, settings, prices, history, offers_bulk: false }
    }

    /// Every file that the view gives findings for, configs first, with repeats.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        let in_setups =
            self.actual_and_assumed().into_iter().flat_map(move |(on_each_release, is_assumed)| {
                on_each_release.iter().flat_map(move |setup| {
                    Subject::all(setup).filter(move |&subject| self.answers_for(setup, subject, is_assumed))
                })
            });
        self.settings.files.iter().map(|settings| &settings.file).chain(in_setups.map(Subject::file))
    }
}
