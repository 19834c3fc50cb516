//! Everything that one Codex release makes of one folder.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::agent::AgentReader;
use super::commands::Surroundings;
use super::config::Config;
use super::confirmation::{Complaint, Confirmation, Outcome, has_same_text};
use super::discovery::{Discovery, StrayKind};
use super::disk::{Disk, File, Place, relative};
use super::hooks::HookFiles;
use super::keys::Question;
use super::kinds::profile_of_file;
use super::layers::{self, Layer, LayerKind, Machine, Target};
use super::permission_paths::{self, BadPath};
use super::permissions::Permissions;
use super::roster::{Definition, Roster};
use super::servers::McpServer;
use super::spawn::{Session, Thread, is_refused_as_blank};
use super::{Basis, Change, Facts, Os, Release, provider};
use crate::syntax::Entry;

/// What to do with a project that the user's config doesn't trust.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    AsCodexDoes,
    Assumed,
}

pub struct Setup {
    pub target: Target,
    pub facts: Facts,
    pub os: Os,
    pub home: Option<PathBuf>,
    pub root: Option<PathBuf>,
    /// The layers that are loaded, lowest first.
    pub layers: Vec<Layer>,
    /// The project layers that Codex skips for want of trust.
    pub skipped: Vec<Layer>,
    pub config: Config,
    pub hook_files: HookFiles,
    pub session: Session,
    pub permissions: Permissions,
    /// The faulty paths of the permission profile in force.
    pub bad_permission_paths: Vec<BadPath>,
    pub roster: Arc<Roster>,
    pub confirmation: Option<Arc<Confirmation>>,
    /// Whether files outside the project, and `search_path`, are those that Codex will find.
    pub is_on_users_machine: bool,
    search_path: Option<Arc<[PathBuf]>>,
    /// Something other than a refused config stops Codex.
    fails_after_loading: bool,
}

/// The agents of one set-up, for another to reuse: the same one after a config is edited, or the next package or
/// profile that has the same agent files.
#[derive(Clone)]
pub struct KeptAgents {
    release: (Release, Basis),
    layers: Vec<(LayerKind, PathBuf)>,
    roster: Arc<Roster>,
}

#[derive(Clone, Copy)]
pub enum AgentLoading<'a> {
    /// With agents to reuse, which must have been read from the files as they are now.
    All(&'a [KeptAgents]),
    /// The declared agents and this file, for a first answer that doesn't wait for hundreds of others.
    Only(&'a Path),
}

impl KeptAgents {
    /// Whether these layers have exactly the kept agents and strays.
    fn are_all_of(&self, disk: &dyn Disk, layers: &[Layer]) -> bool {
        let matches = |(index, layer): (usize, &Layer)| {
            let (kind, folder) = &self.layers[index];
            let are_both_empty =
                || !self.roster.has_layer(index) && Discovery::of(disk, index, layer, None).is_empty();
            *kind == layer.kind && (*folder == *layer.folder || are_both_empty())
        };
        self.layers.len() == layers.len() && layers.iter().enumerate().all(matches)
    }
}

fn sets_path(disk: &dyn Disk, machine: &Machine) -> bool {
    let text = machine.codex_home.as_ref().and_then(|home| disk.text(&home.join(".env"))).unwrap_or_default();
    text.lines()
        .filter_map(|line| line.split_once('='))
        .any(|(name, _)| name.split_whitespace().last() == Some("PATH"))
}

impl Setup {
    pub fn load(
        disk: &dyn Disk,
        machine: &Machine,
        facts: &Facts,
        target: &Target,
        trust: Trust,
        agents: AgentLoading,
    ) -> Setup {
        let home = machine.home.as_deref();
        let (layers, root) = layers::find(disk, machine, &facts.release, target);
        let (layers, skipped): (Vec<_>, _) =
            layers.into_iter().partition(|layer| layer.distrust.is_none() || trust == Trust::Assumed);
        let config = Config::load(disk, facts, &layers, machine);
        let facts = provider::with_catalog_in_use(disk, machine, &config, facts);
        let collection = if let Target::Collection(files) = target { &files[..] } else { &[] };
        let (kept, only) = match agents {
            AgentLoading::All(kept) => (kept, None),
            AgentLoading::Only(file) => (&[][..], Some(file)),
        };
        let mut kept =
            kept.iter().filter(|kept| kept.release.0 == facts.release && kept.release.1 == facts.basis);
        let earlier = kept.clone().next().map(|kept| &*kept.roster);
        let reader = AgentReader { disk, facts: &facts, merged: &config.merged, home, earlier };
        let may_reuse = collection.is_empty() && !config.declares_agents();
        let roster = match kept.find(|kept| may_reuse && kept.are_all_of(disk, &layers)) {
            Some(kept) => kept.roster.clone(),
            None => Arc::new(Roster::load(reader, &layers, &config.parts, collection, only)),
        };
        let hook_files = HookFiles::load(disk, &facts, &layers);
        let session = Session::start(&config, &facts);
        let permissions = Permissions::resolve(&config, machine.os);
        let bad_permission_paths = match &permissions.profile {
            Some(profile) => {
                permission_paths::check(&config.merged, &profile.value, &facts.release, machine.os)
            }
            None => Vec::new(),
        };
        let is_users_own =
            |layer: &Layer| layer.config.is_some() && Some(&layer.folder) == machine.codex_home.as_ref();
        let mut setup = Setup {
            is_on_users_machine: machine.os == Os::HOST && layers.iter().any(is_users_own),
            // Codex sets the variables of the `.env` in its home before it starts anything.
            search_path: machine.search_path.clone().filter(|_| !sets_path(disk, machine)),
            fails_after_loading: false,
            confirmation: None,
            target: target.clone(),
            facts,
            home: machine.home.clone(),
            root,
            hook_files,
            layers,
            skipped,
            permissions,
            bad_permission_paths,
            os: machine.os,
            config,
            session,
            roster,
        };
        let around = setup.surroundings(disk);
        let server_fails = McpServer::all(&setup.config.merged).any(|server| {
            server.is_required() && server.is_started() && server.fails(&setup.facts.release, &around)
        });
        setup.fails_after_loading = server_fails || setup.has_unusable_setting();
        setup
    }

    /// Where the session starts its MCP servers and `notify`.
    pub fn surroundings<'a>(&'a self, disk: &'a dyn Disk) -> Surroundings<'a> {
        Surroundings {
            disk,
            os: self.os,
            working_folder: if let Target::Folder(folder) = &self.target { Some(folder) } else { None },
            project: self.root.as_deref(),
            is_users_machine: self.is_on_users_machine,
            search_path: self.search_path.as_deref(),
        }
    }

    /// `None` where the agents depend on the configs: if one declares any, and before 0.149, when Codex validates an
    /// agent file together with them.
    pub fn kept_agents(&self) -> Option<KeptAgents> {
        let is_collection = matches!(self.target, Target::Collection(_));
        (self.facts.release.has(Change::AgentKeysLimited) && !self.config.declares_agents() && !is_collection)
            .then(|| KeptAgents {
                release: (self.facts.release.clone(), self.facts.basis),
                layers: self.layers.iter().map(|layer| (layer.kind, layer.folder.to_path_buf())).collect(),
                roster: self.roster.clone(),
            })
    }

    /// Reads one changed agent file again. Returns the files whose findings may have changed.
    pub fn reread_agent(&mut self, disk: &dyn Disk, real: &Path) -> Vec<Arc<Path>> {
        if self.roster.in_file(real).next().is_none() {
            return Vec::new();
        }
        let (facts, merged, home) = (&self.facts, &self.config.merged, self.home.as_deref());
        Arc::make_mut(&mut self.roster).reread(AgentReader { disk, facts, merged, home, earlier: None }, real)
    }

    /// Takes in what Codex said. If it loaded the very configs that we think it refuses, our errors are dropped.
    pub fn confirm(&mut self, confirmation: &Arc<Confirmation>) {
        if confirmation.release != self.facts.release {
            return;
        }
        let are_loaded = confirmation.loaded.as_ref().is_some_and(|loaded| {
            loaded.len() == self.config.files().count()
                && loaded.iter().zip(self.config.files()).all(|(then, now)| has_same_text(then, now))
        });
        if are_loaded {
            self.config.forget_refusals();
        }
        self.confirmation = Some(confirmation.clone());
    }

    pub fn complaints(&self) -> &[Complaint] {
        self.confirmation.as_ref().map_or(&[], |confirmation| &confirmation.complaints)
    }

    /// Whether Codex has complained of the file with this outcome, and the cause is still there.
    pub fn has_complaint(&self, file: &File, outcome: Outcome) -> bool {
        self.complaints().iter().any(|it| it.outcome == outcome && it.span_in(file).is_some())
    }

    pub fn starts(&self) -> bool {
        self.is_predicted_to_start()
            && !self.config.files().any(|file| self.has_complaint(file, Outcome::DoesNotStart))
    }

    /// Whether Codex starts by our own rules, whatever it said when it was asked.
    pub fn is_predicted_to_start(&self) -> bool {
        !self.config.stops_codex() && !self.fails_after_loading
    }

    fn has_unusable_setting(&self) -> bool {
        let model = &self.session.parent.model;
        model.place.is_some() && is_refused_as_blank(&model.value, &self.facts.release)
            || self.bad_permission_paths.iter().any(|bad| bad.fault.stops_codex())
            || self.legacy_profile().is_some()
            || self.roster.strays.iter().any(|stray| stray.kind == StrayKind::NotAFolder)
    }

    /// A `[profiles.NAME]` in the user's config with the name of the selected profile, which Codex refuses.
    pub fn legacy_profile(&self) -> Option<(&File, &Entry)> {
        let layer = |kind| self.layers.iter().find(|layer| layer.kind == kind);
        let name = profile_of_file(&layer(LayerKind::Profile)?.config_path)?;
        let config = layer(LayerKind::User)?.config.as_ref()?;
        let entry = config.document.root.find(&["profiles", name])?;
        Some((config, entry))
    }

    pub fn spawn(&self, definition: Option<&Definition>) -> Thread {
        self.session.spawn(&self.facts, definition.and_then(|definition| definition.settings.as_deref()))
    }

    /// The agent's thread, if its file named this model.
    pub fn agent_on(&self, definition: Option<&Definition>, model: &str) -> Thread {
        let file = definition.and_then(|definition| definition.settings.as_deref());
        self.session.spawn_on(&self.facts, file, model)
    }

    /// The parent's thread, if the config named this model.
    pub fn parent_on(&self, model: &str) -> Thread {
        self.session.parent_on(&self.facts, model)
    }

    /// What a Codex newer than the key table must be asked before every finding can be told.
    pub fn questions(&self) -> impl Iterator<Item = &Question> {
        let files = self.roster.definitions.iter().filter_map(|definition| definition.file.as_ref());
        let of_hooks = self.hook_files.all().flat_map(|source| &source.questions);
        self.config.questions.iter().chain(of_hooks).chain(files.flat_map(|agent| &agent.questions))
    }

    /// Whether requests go to OpenAI, whose models the catalog lists.
    pub fn uses_openai(&self) -> bool {
        let merged = &self.config.merged;
        merged.string(&["model_provider"]).is_none_or(|provider| provider == "openai")
            && merged.get("openai_base_url").is_none()
    }

    /// A path as people would name it here: from the project's root, or from `~`.
    pub fn show(&self, path: &Path) -> String {
        let under = |folder: &Option<PathBuf>| {
            folder.as_ref().filter(|folder| path.starts_with(folder)).map(|folder| relative(path, folder))
        };
        let is_users =
            self.layers.iter().any(|layer| layer.kind == LayerKind::User && path.starts_with(&layer.folder));
        let in_project = under(&self.root).filter(|_| !is_users);
        in_project
            .or_else(|| Some(format!("~/{}", under(&self.home)?)))
            .unwrap_or_else(|| path.display().to_string())
    }

    /// `~/.codex/config.toml:2`.
    pub fn show_place(&self, place: &Place) -> String {
        format!("{}:{}", self.show(&place.file.path), place.line())
    }
}
