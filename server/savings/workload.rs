//! Recorded tokens, and what they would cost under the files as they are now.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::civil::Date;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::codex::Setup;
use crate::codex::disk::{Disk, Kind};
use crate::codex::layers::{self, LayerKind, Target};
use crate::codex::spawn::Thread;
use crate::pricing::Prices;
use crate::usage::{LimitUsage, RecordedThread, RequestSettings, Spend, Sum, ThreadKind, rounded};
use crate::workspace::Workspace;

/// Recorded threads, summed by set-up and agent, so that pricing them again is cheap.
pub struct Workload {
    pub(super) groups: Vec<ThreadGroup>,
}

/// One agent's threads in one set-up.
pub(super) struct ThreadGroup {
    /// A folder whose set-up is loaded. `None` where the session's folder is gone.
    pub folder: Option<PathBuf>,
    pub kind: ThreadKind,
    is_exec: bool,
    /// The model that their spawn calls named, which takes the default's place.
    called_model: Option<String>,
    pub runs: u64,
    /// One sum for each model, tier and rate. All are dated `Date::MAX`, so that they get today's prices.
    spends: Vec<Spend>,
}

/// What a workload would cost, at today's prices.
pub struct Projection {
    pub total: Sum,
    pub agents: BTreeMap<String, Sum>,
}

impl Projection {
    /// The dollars saved, negative if `after` costs more. `None` where the two don't price the same tokens.
    pub fn saving(&self, after: &Projection) -> Option<f64> {
        let is_comparable = self.total.unpriced_tokens == after.total.unpriced_tokens;
        Some(rounded(self.total.cost_usd? - after.total.cost_usd?)).filter(|_| is_comparable)
    }
}

/// The project's part of the current window of a plan's limit.
pub struct WindowWorkload<'a> {
    limit: &'a LimitUsage,
    workload: Workload,
    prices: Prices,
    now: Projection,
}

impl<'a> WindowWorkload<'a> {
    pub fn load(workspace: &mut Workspace, current: &Path, limit: &'a LimitUsage, prices: &Prices) -> Self {
        let (workload, prices) =
            (Workload::load(workspace, current, &limit.project_threads), prices.as_plan_weighs());
        WindowWorkload { limit, now: workload.projection(workspace, &prices), workload, prices }
    }

    /// The percentage points of the limit that the `changed` files would have saved, and the limit's name.
    pub fn saving(&self, changed: &Workspace) -> Option<(f64, String)> {
        let saving = self.now.saving(&self.workload.projection(changed, &self.prices))?;
        Some((rounded(saving * self.limit.points_per_dollar), self.limit.name.clone()))
            .filter(|_| saving >= 0.0)
    }
}

impl Workload {
    /// Loads the set-up of each folder that a thread ran in. `current` stands for every folder that shares its set-up.
    pub fn load(workspace: &mut Workspace, current: &Path, threads: &[RecordedThread]) -> Workload {
        let mut folders = Folders::new(workspace, current);
        let mut groups: FxHashMap<_, ThreadGroup> = FxHashMap::default();
        // The spawn calls that named a model, as (parent's id, agent, model).
        let called: FxHashSet<(&str, &str, &str)> = threads
            .iter()
            .flat_map(|parent| {
                let calls = parent.spawns_with_model.iter();
                calls.filter_map(|call| {
                    Some((parent.id.as_str(), call.agent.as_str(), call.model.as_deref()?))
                })
            })
            .collect();
        for thread in threads.iter().filter(|thread| thread.spends.iter().any(|spend| spend.requests > 0)) {
            let folder = thread.cwd.as_deref().and_then(|cwd| folders.index_of(cwd));
            let called_model = thread.parent.as_deref().zip(thread.spends[0].settings.model.as_deref());
            let called_model = called_model
                .filter(|&(parent, model)| called.contains(&(parent, &thread.kind.name(), model)))
                .map(|(_, model)| model);
            let group =
                groups.entry((folder, &thread.kind, thread.is_exec, called_model)).or_insert_with(|| {
                    ThreadGroup {
                        folder: folder.map(|index| folders.distinct[index].clone()),
                        kind: thread.kind.clone(),
                        is_exec: thread.is_exec,
                        called_model: called_model.map(str::to_owned),
                        runs: 0,
                        spends: Vec::new(),
                    }
                });
            group.runs += 1;
            thread.spends.iter().for_each(|spend| group.add(spend));
        }
        let mut groups: Vec<ThreadGroup> = groups.into_values().collect();
        groups.sort_by(|a, b| a.identity().cmp(&b.identity()));
        for folder in folders.distinct {
            workspace.add(Target::Folder(folder));
        }
        Workload { groups }
    }

    pub fn projection(&self, workspace: &Workspace, prices: &Prices) -> Projection {
        let mut agents: BTreeMap<String, Vec<Spend>> = BTreeMap::new();
        for group in &self.groups {
            let thread = group.setup(workspace).and_then(|setup| group.thread_in(setup));
            agents.entry(group.kind.name()).or_default().extend(group.spends_on(thread.as_ref()));
        }
        Projection {
            total: Sum::of(agents.values().flatten(), prices),
            agents: agents.into_iter().map(|(name, spends)| (name, Sum::of(&spends, prices))).collect(),
        }
    }
}

impl ThreadGroup {
    fn identity(&self) -> impl Ord {
        (&self.folder, &self.kind, self.is_exec, &self.called_model)
    }

    fn add(&mut self, spend: &Spend) {
        let is_alike =
            |sum: &&mut Spend| sum.settings.model == spend.settings.model && sum.billing() == spend.billing();
        match self.spends.iter_mut().find(is_alike) {
            Some(sum) => {
                sum.requests = sum.requests.saturating_add(spend.requests);
                sum.tokens += spend.tokens;
            }
            None => self.spends.push(Spend { day: Date::MAX, ..spend.clone() }),
        }
    }

    pub fn setup<'a>(&self, workspace: &'a Workspace) -> Option<&'a Setup> {
        Some(workspace.view(&Target::Folder(self.folder.clone()?))?.setup())
    }

    /// The settings that the group would run on today. `None` where the files don't decide them, or its spawn fails.
    pub fn thread_in(&self, setup: &Setup) -> Option<Thread> {
        let definition = match &self.kind {
            ThreadKind::Root => return Some(setup.session.parent.clone()),
            ThreadKind::Agent(name) => setup.agent(name)?.definition,
            ThreadKind::Fork => None,
            ThreadKind::Internal(_) | ThreadKind::Unknown => return None,
        };
        let called = self.called_model.as_ref().map(|model| setup.session.with_default_model(model));
        let file = definition.and_then(|definition| definition.settings.as_deref());
        let thread = called.as_ref().unwrap_or(&setup.session).spawn(&setup.facts, file);
        thread.failures.is_empty().then_some(thread)
    }

    /// The group's tokens on the model and tier of `thread`, or on the recorded ones if that is `None`.
    pub fn spends_on(&self, thread: Option<&Thread>) -> Vec<Spend> {
        let Some(thread) = thread else { return self.spends.clone() };
        // Only an interactive session takes a tier that no file asks for.
        let tier = thread.tier.as_ref().filter(|tier| tier.place.is_some() || !self.is_exec);
        let settings = RequestSettings {
            model: Some(thread.model.value.to_string()),
            tier: tier.map(|tier| tier.value.to_string()),
            ..RequestSettings::default()
        };
        self.spends.iter().map(|spend| Spend { settings: settings.clone(), ..*spend }).collect()
    }
}

/// Maps the many folders that sessions start in to one folder for each distinct set-up.
struct Folders<'a> {
    workspace: &'a Workspace,
    distinct: Vec<PathBuf>,
    /// Indices into `distinct`, by the set-up's highest project layer.
    by_layer: FxHashMap<Option<PathBuf>, usize>,
    by_cwd: FxHashMap<PathBuf, Option<usize>>,
}

impl<'a> Folders<'a> {
    fn new(workspace: &'a Workspace, current: &Path) -> Folders<'a> {
        let (distinct, by_layer, by_cwd) = Default::default();
        let mut folders = Folders { workspace, distinct, by_layer, by_cwd };
        folders.index_of(current);
        folders
    }

    fn index_of(&mut self, cwd: &Path) -> Option<usize> {
        if let Some(&known) = self.by_cwd.get(cwd) {
            return known;
        }
        let (disk, inputs) = (&self.workspace.disk, self.workspace.inputs());
        let folder = disk.real(cwd).to_path_buf();
        let (layers, root) =
            layers::find(disk, &inputs.machine, &inputs.facts[0].release, &Target::Folder(folder.clone()));
        let index = root.filter(|root| disk.node(root).kind == Kind::Folder).map(|root| {
            let top =
                layers.iter().rfind(|layer| layer.kind == LayerKind::Project).map(|layer| &layer.folder);
            *self.by_layer.entry(top.cloned()).or_insert_with(|| {
                let holder = top.and_then(|top| top.parent()).map_or(root, Path::to_owned);
                self.distinct.push(if self.distinct.is_empty() { folder } else { holder });
                self.distinct.len() - 1
            })
        });
        self.by_cwd.insert(cwd.to_owned(), index);
        index
    }
}
