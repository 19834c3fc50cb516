//! The layers' configs, merged as Codex merges them, and what stops Codex in the result.

use std::path::Path;
use std::sync::Arc;

use super::catalog_file::CatalogFile;
use super::disk::{Disk, File, Place};
use super::keys::{Effect, Fault, FaultKind, Question, Scope};
use super::layers::{Layer, LayerKind, Machine};
use super::paths::{BadFile, CATALOG_FILE, bad_files, written_paths};
use super::requirements::{Enforced, Requirements, UnreadSource};
use super::{Change, Facts};
use crate::syntax::{Entry, Form, Item, Step, Table, Value};

pub const V2_FEATURE: [&str; 2] = ["features", "multi_agent_v2"];

const SHELL_POLICY: &str = "shell_environment_policy";

/// The shell policy has two forms: `filters`, and `exclude` with `include_only`. A layer that uses one drops the
/// other from lower layers. Gives each such entry of a layer, with a path that it drops.
pub fn displaced_filters(layer: &Table) -> impl Iterator<Item = (&Entry, [&'static str; 2])> {
    const PAIRS: [[&str; 2]; 4] = [
        ["filters", "exclude"],
        ["filters", "include_only"],
        ["exclude", "filters"],
        ["include_only", "filters"],
    ];
    PAIRS
        .into_iter()
        .filter_map(|[own, other]| Some((layer.find(&[SHELL_POLICY, own])?, [SHELL_POLICY, other])))
}

/// One layer's config.
pub struct LayerConfig {
    pub layer: usize,
    pub file: Arc<File>,
    /// What Codex keeps of the file.
    pub kept: Table,
    /// The merged config's faults that are in this layer.
    pub faults: Vec<Fault>,
    pub bad_files: Vec<BadFile>,
    /// Faults that the layer has only when read alone, as Codex reads it to resolve its paths and find its agents.
    pub faults_alone: Vec<Fault>,
    /// A project's faults that the user's config would settle, where there is none to read.
    pub faults_without_user: Vec<Fault>,
    /// Relative paths that stop Codex, because the layer can't be read alone.
    pub unresolved: Vec<Item>,
}

impl LayerConfig {
    /// What must be valid without the other layers: the whole config if it has paths to resolve, else `[agents]`.
    fn read_alone(&self) -> Table {
        let mut table = self.kept.clone();
        if written_paths(&self.kept).is_empty() {
            table.entries.retain(|entry| entry.key == "agents");
        }
        table
    }

    /// Whether Codex skips every `[agents.NAME]` of this layer.
    pub fn loses_declared_agents(&self) -> bool {
        self.faults_alone.iter().any(|fault| fault.path.first().and_then(Step::key) == Some("agents"))
    }
}

#[derive(Default)]
pub struct Config {
    /// Lowest first.
    pub parts: Vec<LayerConfig>,
    pub merged: Table,
    pub questions: Vec<Question>,
    pub catalog_file: Option<CatalogFile>,
    pub requirements: Option<Requirements>,
    /// The effect of the requirements. The enforced values are in `merged` too, over every layer's.
    pub enforced: Option<Enforced>,
    pub unread: Vec<UnreadSource>,
}

impl Config {
    pub fn load(disk: &dyn Disk, facts: &Facts, layers: &[Layer], machine: &Machine) -> Config {
        let home = machine.home.as_deref();
        let mut config = Config::default();
        for (index, layer) in layers.iter().enumerate() {
            let Some(file) = layer.config.clone() else { continue };
            let mut kept = file.document.root.clone();
            if layer.kind == LayerKind::Project {
                for path in facts.keys.ignored_in_project() {
                    if kept.find(path).is_some() {
                        kept = kept.without(path);
                    }
                }
            }
            config.merge(facts, &kept);
            let (faults, bad_files, faults_alone, faults_without_user, unresolved) = Default::default();
            config.parts.push(LayerConfig {
                layer: index,
                file,
                kept,
                faults,
                bad_files,
                faults_alone,
                faults_without_user,
                unresolved,
            });
        }
        let mut requirements = Requirements::load(disk, facts, layers, home);
        config.unread = UnreadSource::find(disk, machine, requirements.as_ref());
        if facts.are_known() {
            requirements.iter_mut().for_each(|requirements| requirements.define(&mut config, facts, layers));
            config.validate(facts, layers, requirements.as_mut());
            requirements
                .iter()
                .for_each(|requirements| requirements.enforce(&mut config, facts, layers, machine.os));
            config.catalog_file = config.find(&[CATALOG_FILE]).and_then(|(file, entry)| {
                let catalog = disk.json(&disk.resolve(entry.item.as_str()?, file.folder(), home))?;
                Some(CatalogFile::check(catalog, &facts.release))
            });
            config.check_files(disk, home);
        }
        if let Some(requirements) = requirements.as_mut().filter(|_| config.has_bad_catalog()) {
            requirements.bad_files.clear();
        }
        config.requirements = requirements;
        config
    }

    fn merge(&mut self, facts: &Facts, higher: &Table) {
        for (_, path) in displaced_filters(higher)
            .filter(|_| facts.keys.get(Scope::Config, &[SHELL_POLICY, "filters"]).is_some())
        {
            self.merged = self.merged.without(&path);
        }
        let is_table = |root: &Table| root.find(&V2_FEATURE).map(|entry| entry.item.as_table().is_some());
        let forms_differ =
            matches!((is_table(&self.merged), is_table(higher)), (Some(low), Some(high)) if low != high);
        self.merged = if forms_differ && facts.release.has(Change::FeatureFlagMergesWithTable) {
            flag_as_table(&self.merged).merged(&flag_as_table(higher))
        } else {
            self.merged.merged(higher)
        };
    }

    fn validate(&mut self, facts: &Facts, layers: &[Layer], mut requirements: Option<&mut Requirements>) {
        let verdict = facts.keys.validate(Scope::Config, &self.merged).worst_first();
        self.questions = verdict.questions;
        let is_only_layer = self.parts.len() == 1 && requirements.is_none();
        for part in &mut self.parts {
            let alone = if is_only_layer {
                verdict.faults.clone()
            } else {
                facts.keys.validate(Scope::Config, &part.read_alone()).faults
            };
            let fails_alone = |fault: &Fault| {
                fault.effect == Effect::Unreadable || matches!(fault.kind, FaultKind::TwoNames { .. })
            };
            part.faults_alone = alone.into_iter().filter(fails_alone).take(MOST_FAULTS).collect();
        }
        for fault in verdict.faults.into_iter().take(MOST_FAULTS) {
            if matches!(fault.kind, FaultKind::TwoNames { .. }) && fault.effect == Effect::Ignored
                || self.unread.iter().any(|source| source.may_settle(&fault))
            {
                continue;
            }
            if let Some(requirements) = requirements.as_mut().filter(|_| self.is_required(&fault.path)) {
                requirements.add_fault(fault);
                continue;
            }
            // An unknown key is reported in each layer that has it, and a wrong value only in the highest.
            let most_layers = if fault.kind == FaultKind::UnknownKey { usize::MAX } else { 1 };
            let holders = self.parts.iter_mut().rev().filter(|part| part.kept.follow(&fault.path).is_some());
            holders.take(most_layers).for_each(|part| part.faults.push(fault.clone()));
        }
        self.defer_to_user(layers);
        let faults = self.parts.iter().flat_map(|part| &part.faults);
        let stops_anyway = Vec::from_iter(faults.filter(|fault| fault.effect == Effect::Unreadable).cloned());
        for index in 0..self.parts.len() {
            self.parts[index].faults_alone.retain(|fault| !stops_anyway.contains(fault));
            if !self.parts[index].faults_alone.is_empty() {
                self.parts[index].unresolved = self.relative_paths_in_force(index);
            }
        }
    }

    /// Whether the requirements wrote what is at a path. A top-level table that a layer has too is the layer's.
    fn is_required(&self, path: &[Step]) -> bool {
        let found = self.enforced.as_ref().and_then(|enforced| enforced.values.follow(path));
        let is_shared = || path.len() == 1 && self.parts.iter().any(|part| part.kept.follow(path).is_some());
        found.is_some_and(|(_, item)| item.as_table().is_none() || !is_shared())
    }

    /// A project may only adjust a server, as with `enabled = true`, and leave each user to define it.
    fn defer_to_user(&mut self, layers: &[Layer]) {
        if self.parts.iter().any(|part| layers[part.layer].kind == LayerKind::User) {
            return;
        }
        for part in self.parts.iter_mut().filter(|part| layers[part.layer].kind == LayerKind::Project) {
            let only_adjusts = |fault: &mut Fault| {
                let path = Step::keys(&fault.path);
                let server = part.kept.table(&path).filter(|_| matches!(path[..], ["mcp_servers", _]));
                server.is_some_and(|server| {
                    let adjusts = |entry: &Entry| SERVER_ADJUSTMENTS.contains(&&*entry.key);
                    !server.entries.is_empty() && server.entries.iter().all(adjusts)
                })
            };
            part.faults_without_user = part.faults.extract_if(.., only_adjusts).collect();
        }
    }

    fn relative_paths_in_force(&self, index: usize) -> Vec<Item> {
        let in_force =
            |path: &[&str]| !self.parts[index + 1..].iter().any(|part| part.kept.find(path).is_some());
        let paths = written_paths(&self.parts[index].kept).into_iter();
        let relative = paths.filter(|(path, item)| {
            !Path::new(item.as_str().unwrap_or_default()).is_absolute() && in_force(path)
        });
        relative.map(|(_, item)| item.clone()).collect()
    }

    fn check_files(&mut self, disk: &dyn Disk, home: Option<&Path>) {
        for index in 0..self.parts.len() {
            let part = &self.parts[index];
            let mut found = bad_files(disk, &part.kept, part.file.folder(), home);
            found.retain(|bad| self.is_in_force(&part.file, &[&bad.entry.key]));
            found.retain(|bad| bad.entry.key != CATALOG_FILE || !self.has_bad_catalog());
            self.parts[index].bad_files = found;
        }
    }

    /// The entry that wins, and the file that it is in.
    pub fn find(&self, path: &[&str]) -> Option<(&Arc<File>, &Entry)> {
        self.find_required(path).or_else(|| self.find_written(path))
    }

    /// The value that `requirements.toml` puts in force.
    pub fn find_required(&self, path: &[&str]) -> Option<(&Arc<File>, &Entry)> {
        let enforced = self.enforced.as_ref()?;
        Some((&enforced.file, enforced.values.find(path)?))
    }

    /// The entry that wins among the layers, whatever is required.
    pub fn find_written(&self, path: &[&str]) -> Option<(&Arc<File>, &Entry)> {
        self.merged.find(path)?;
        self.parts.iter().rev().find_map(|part| Some((&part.file, part.kept.find(path)?)))
    }

    pub fn place(&self, path: &[&str]) -> Option<Place> {
        self.find(path).map(|(file, entry)| Place::new(file, entry.item.span))
    }

    pub fn is_in_force(&self, file: &File, path: &[&str]) -> bool {
        self.find(path).is_some_and(|(winner, _)| winner.path == file.path)
    }

    pub fn flag(&self, path: &[&str]) -> Option<bool> {
        self.merged.flag(path)
    }

    /// Whether any layer has an `[agents.NAME]` table.
    pub fn declares_agents(&self) -> bool {
        self.parts
            .iter()
            .flat_map(|part| part.kept.entries_in(&["agents"]))
            .any(|entry| entry.item.as_table().is_some())
    }

    /// Every layer's config, the requirements and the catalog.
    pub fn files(&self) -> impl Iterator<Item = &Arc<File>> {
        let others =
            self.requirements.iter().map(|it| &it.file).chain(self.catalog_file.iter().map(|it| &it.file));
        self.parts.iter().map(|part| &part.file).chain(others)
    }

    /// Drops the faults that would stop Codex, once Codex has been seen to load these configs.
    pub(super) fn forget_refusals(&mut self) {
        let faults = self.parts.iter_mut().map(|part| &mut part.faults);
        for faults in faults.chain(self.requirements.iter_mut().map(|requirements| &mut requirements.faults))
        {
            faults.retain(|fault| fault.effect == Effect::Ignored);
        }
        self.catalog_file.iter_mut().for_each(|catalog| catalog.faults.clear());
    }

    fn has_bad_catalog(&self) -> bool {
        self.catalog_file.as_ref().is_some_and(|catalog| !catalog.faults.is_empty())
    }

    pub fn stops_codex(&self) -> bool {
        let mut conflicts = self.enforced.iter().flat_map(|enforced| &enforced.conflicts);
        self.has_bad_catalog()
            || self.requirements.as_ref().is_some_and(Requirements::stops_codex)
            || conflicts.any(|conflict| conflict.outcome.stops_codex())
            || self.parts.iter().any(|part| {
                part.file.is_malformed()
                    || part.faults.iter().any(|fault| fault.effect != Effect::Ignored)
                    || !part.bad_files.is_empty()
                    || !part.unresolved.is_empty()
            })
    }
}

/// The keys of an MCP server that say nothing of how to reach it.
const SERVER_ADJUSTMENTS: [&str; 8] = [
    "enabled",
    "required",
    "enabled_tools",
    "disabled_tools",
    "tools",
    "default_tools_approval_mode",
    "startup_timeout_sec",
    "tool_timeout_sec",
];

/// Each fault costs a search for its layer, and no file shows this many.
const MOST_FAULTS: usize = 2_000;

/// `multi_agent_v2 = true` as `multi_agent_v2 = { enabled = true }`.
fn flag_as_table(root: &Table) -> Table {
    match root.find(&V2_FEATURE).filter(|entry| entry.item.as_bool().is_some()) {
        Some(flag) => {
            let table =
                Table { entries: vec![Entry { key: "enabled".into(), ..flag.clone() }], form: Form::Inline };
            root.with_value(&V2_FEATURE, &Value::Table(Arc::new(table)))
        }
        None => root.clone(),
    }
}
