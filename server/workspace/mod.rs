//! The set-ups in use, kept up to date with buffers, the disk and what is known of Codex.

mod confirming;
mod deferred;
mod documents;
mod findings;
pub mod missing_agent;
mod overlay;
mod targets;
mod view;
mod views;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

pub use confirming::SetupQuestion;
pub use findings::Fixes;
pub use overlay::{Overlay, Region};
pub use view::View;
use views::Views;

use crate::codex::keys::Question;
use crate::codex::layers::{Machine, Target};
use crate::codex::{AgentLoading, Facts, KeptAgents};
use crate::host::source::{FileSystem, Source};
use crate::host::{Buffer, Snapshot};
use crate::pricing::Prices;
use crate::usage::History;

/// All that an analysis depends on, apart from files.
#[derive(Clone)]
pub struct Inputs {
    pub machine: Machine,
    /// The releases to answer for, the user's own first.
    pub facts: Vec<Facts>,
    /// Whether to answer for the releases in `agents-lsp.toml` too.
    pub with_team: bool,
    pub prices: Arc<Prices>,
}

/// The files whose findings may have changed, by real path.
#[derive(Default)]
pub struct Affected {
    /// Set-ups that were loaded, reloaded or unloaded, so any of their files may have changed, come or gone.
    pub targets: FxHashSet<Target>,
    pub files: FxHashSet<Arc<Path>>,
}

impl Affected {
    fn add(&mut self, view: &View) {
        self.targets.insert(view.target.clone());
    }
}

pub struct Workspace {
    pub disk: Snapshot,
    inputs: Inputs,
    views: Views,
    affected: Affected,
    /// The views that were loaded for each open document, by its real path.
    loaded_for: FxHashMap<Arc<Path>, Vec<Target>>,
    defers_reloads: bool,
    /// The agents of the view that was loaded last, which the next one may share. Any change empties it.
    last_agents: Vec<KeptAgents>,
    /// The first document, while the views have been loaded without the agent files beside it.
    only_file: Option<Arc<Path>>,
}

impl Workspace {
    pub fn new(inputs: Inputs) -> Workspace {
        Workspace::reading(FileSystem, inputs)
    }

    pub fn reading(source: impl Source + 'static, inputs: Inputs) -> Workspace {
        Workspace {
            disk: Snapshot::new(source, inputs.machine.os),
            inputs,
            views: Views::default(),
            affected: Affected::default(),
            loaded_for: FxHashMap::default(),
            defers_reloads: false,
            last_agents: Vec::new(),
            only_file: None,
        }
    }

    /// An empty workspace with the same inputs, for another state of the same files.
    pub fn twin_reading(&self, source: impl Source + 'static) -> Workspace {
        let mut twin = Workspace::reading(source, self.inputs.clone());
        twin.disk.reuse(&self.disk);
        twin
    }

    pub fn inputs(&self) -> &Inputs {
        &self.inputs
    }

    pub fn change_inputs(&mut self, change: impl FnOnce(&mut Inputs)) {
        change(&mut self.inputs);
        self.defer(self.views.ids());
        self.reload();
    }

    /// The set-ups that findings are given for.
    pub fn views(&self) -> impl Iterator<Item = &View> {
        self.views.iter().filter(|view| view.is_active())
    }

    pub fn view(&self, target: &Target) -> Option<&View> {
        self.views.find(target).map(|id| &self.views[id]).filter(|view| view.is_active())
    }

    /// Whether a target has a view, even one that gives no findings.
    pub fn is_loaded(&self, target: &Target) -> bool {
        self.views.find(target).is_some()
    }

    /// Loads a set-up, and keeps it until `remove`.
    pub fn add(&mut self, target: Target) -> &View {
        if self.view(&target).is_none() {
            self.affected.targets.insert(target.clone());
        }
        let id = self.load(target);
        self.views[id].is_pinned = true;
        &self.views[id]
    }

    /// Undoes `add`. The view stays for as long as an open document needs it.
    pub fn remove(&mut self, target: &Target) {
        self.release(target, |view| view.is_pinned = false);
    }

    fn load(&mut self, target: Target) -> usize {
        let id = self.views.find(&target).unwrap_or_else(|| {
            let agents =
                self.only_file.as_deref().map_or(AgentLoading::All(&self.last_agents), AgentLoading::Only);
            let view = View::load(&self.disk, &self.inputs, target, agents);
            self.last_agents = view.kept_agents();
            self.views.insert(view)
        });
        self.update(id);
        id
    }

    /// Takes away one reason to keep a set-up, and unloads it if that was the last.
    fn release(&mut self, target: &Target, take_away: impl FnOnce(&mut View)) {
        let Some(id) = self.views.find(target) else { return };
        let view = &mut self.views[id];
        let was_active = view.is_active();
        take_away(view);
        if was_active && !view.is_active() {
            self.affected.add(view);
        }
        if !view.is_pinned && view.documents.is_empty() {
            self.views.remove(id);
        }
    }

    /// Sets the buffers and updates the views. Returns the buffers that were replaced.
    fn set_buffers(
        &mut self,
        buffers: impl IntoIterator<Item = (Arc<Path>, Option<Buffer>)>,
    ) -> Vec<(Arc<Path>, Option<Buffer>)> {
        self.last_agents.clear();
        let mut earlier = Vec::new();
        let mut appeared_or_went = false;
        for (real, buffer) in buffers {
            let exists = buffer.is_some();
            let old = self.disk.set_buffer(&real, buffer);
            appeared_or_went |= old.is_some() != exists && !self.disk.is_on_disk(&real);
            earlier.push((real, old));
        }
        if appeared_or_went {
            self.reload();
        } else {
            self.follow(earlier.iter().map(|(real, _)| &**real));
        }
        self.affected.files.extend(earlier.iter().map(|(real, _)| real.clone()));
        earlier
    }

    /// Redoes what new text in these files affects, and no more.
    fn follow<'a>(&mut self, changed: impl Iterator<Item = &'a Path>) {
        let mut by_view: BTreeMap<usize, Vec<&Path>> = BTreeMap::new();
        for real in changed {
            for index in self.views.reading(real.ancestors()) {
                by_view.entry(index).or_default().push(real);
            }
        }
        for (index, changed) in by_view {
            let view = &mut self.views[index];
            let (configs, agents): (Vec<&Path>, Vec<_>) =
                changed.into_iter().partition(|real| view.is_config(real));
            // Rereading an agent also revisits its namesakes, so for many agents a full reload is faster.
            let are_many = agents.len() > 4 + view.setup_if_trusted().roster.definitions.len() / 8;
            if are_many || agents.iter().any(|real| view.is_shaped_by(real)) {
                view.reload(&self.disk, &self.inputs, AgentLoading::All(&self.last_agents));
                self.last_agents = view.kept_agents();
            } else {
                self.affected
                    .files
                    .extend(agents.iter().flat_map(|real| view.reread_agent(&self.disk, real)));
                if configs.is_empty() {
                    continue;
                }
                view.reload_configs(&self.disk, &self.inputs);
            }
            self.affected.add(view);
            self.views.reindex(index);
        }
    }

    /// Reads everything from the disk again.
    pub fn reread_disk(&mut self) {
        self.disk.forget();
        self.defer(self.views.ids());
        self.reload();
    }

    fn reload(&mut self) {
        self.only_file = None;
        self.last_agents.clear();
        self.views.ids().into_iter().for_each(|id| self.reload_view(id));
    }

    fn reload_view(&mut self, id: usize) {
        self.views[id].reload(&self.disk, &self.inputs, AgentLoading::All(&self.last_agents));
        self.last_agents = self.views[id].kept_agents();
        self.affected.add(&self.views[id]);
        self.views.reindex(id);
    }

    pub fn set_history(&mut self, target: &Target, history: History) {
        if let Some(index) = self.views.find(target).filter(|&index| self.views[index].history != history) {
            self.views[index].history = history;
            self.affected.add(&self.views[index]);
        }
    }

    pub fn affect_all(&mut self) {
        self.views.iter().for_each(|view| self.affected.add(view));
    }

    pub fn take_affected(&mut self) -> Affected {
        std::mem::take(&mut self.affected)
    }

    /// The real paths of the affected files, as the set-ups are now.
    pub fn files_of(&self, affected: &Affected) -> FxHashSet<Arc<Path>> {
        let reloaded = affected.targets.iter().filter_map(|target| self.view(target));
        reloaded.flat_map(View::files).map(|file| &file.real).chain(&affected.files).cloned().collect()
    }

    /// What the installed Codex must still be asked.
    pub fn questions(&self) -> Vec<Question> {
        let setups = self
            .views()
            .flat_map(View::setups)
            .filter(|setup| setup.facts.basis == crate::codex::Basis::Installed);
        let mut questions: Vec<Question> = setups.flat_map(|setup| setup.questions().cloned()).collect();
        questions.sort();
        questions.dedup();
        questions
    }
}
