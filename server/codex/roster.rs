//! Every definition of an agent, and which of them Codex ends up with.

use std::path::Path;
use std::sync::Arc;

use arcstr::Substr;
use rustc_hash::{FxHashMap, FxHashSet};

use super::PathMap;
use super::agent::{AgentFile, AgentReader, Declaration, has_valid_details};
use super::config::LayerConfig;
use super::discovery::{Discovery, Stray, StrayKind};
use super::disk::{Kind, Place};
use super::layers::{Layer, LayerKind};
use super::listing;
use crate::syntax::Span;

/// One definition of an agent: an `[agents.NAME]` table, a discovered file, or a table with its file.
#[derive(Clone)]
pub struct Definition {
    pub layer: usize,
    pub declaration: Option<Box<Declaration>>,
    pub file: Option<Arc<AgentFile>>,
    /// A file with no `name` goes by its stem.
    pub name: Substr,
    pub state: State,
    /// The file whose settings it runs with: its own, or that of the definition that it replaces.
    pub settings: Option<Arc<AgentFile>>,
    /// The lower layer's definition that it replaces.
    pub replaces: Option<usize>,
    /// Whether it has a description, from anywhere.
    pub is_described: bool,
    /// What it puts in the spawn tool's list of agents, if it is active.
    pub listing: listing::Entry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Active,
    /// A higher layer has an agent of this name.
    Replaced,
    /// Dropped for a fault, or for want of a description.
    Malformed,
    /// Dropped because this definition in the same layer has the name.
    Duplicate(usize),
}

impl Definition {
    fn new(layer: usize, declaration: Option<Declaration>, file: Option<Arc<AgentFile>>) -> Definition {
        let (name, state) = (Substr::new(), State::Malformed);
        let mut definition = Definition {
            layer,
            declaration: declaration.map(Box::new),
            file,
            name,
            state,
            settings: None,
            replaces: None,
            is_described: false,
            listing: listing::Entry::default(),
        };
        definition.name = definition.find_name();
        definition
    }

    fn find_name(&self) -> Substr {
        let own = self.file.as_ref().and_then(|agent| Some(agent.name()?.into()));
        let declared = || Some(self.declaration.as_ref()?.entry.key.clone());
        own.or_else(declared).or_else(|| Some(self.file.as_ref()?.file.stem().into())).unwrap_or_default()
    }

    fn is_valid(&self) -> bool {
        self.declaration.as_ref().is_none_or(|declaration| declaration.is_valid)
            && self.file.as_ref().is_none_or(|file| file.is_valid(self.declaration.is_some()))
    }

    pub fn own_description(&self) -> Option<&crate::syntax::Entry> {
        let in_file = self.file.as_ref().and_then(|agent| agent.root().get("description"));
        in_file.or_else(|| self.declaration.as_ref()?.get("description"))
    }

    /// Where its name is written.
    pub fn place(&self) -> Place {
        let named = self
            .file
            .as_ref()
            .and_then(|agent| Some(Place::new(&agent.file, agent.root().get("name")?.item.span)));
        let declared =
            || self.declaration.as_ref().map(|table| Place::new(&table.config, table.entry.key_span));
        let file = || {
            self.file
                .as_ref()
                .map(|agent| Place::new(&agent.file, Span::at(agent.file.document.first_offset())))
        };
        named.or_else(declared).or_else(file).expect("a definition has a table or a file")
    }

    pub fn is_dropped(&self) -> bool {
        matches!(self.state, State::Malformed | State::Duplicate(_))
    }
}

#[derive(Clone, Default)]
pub struct Roster {
    /// In the order in which Codex loads them.
    pub definitions: Vec<Definition>,
    pub strays: Vec<Stray>,
    by_name: FxHashMap<Substr, Namesakes>,
    /// By the real path of each definition's file, and of its table's config.
    by_file: PathMap<Vec<usize>>,
}

#[derive(Clone, Default)]
struct Namesakes {
    members: Vec<usize>,
    active: Option<usize>,
}

impl Roster {
    pub fn load(
        reader: AgentReader,
        layers: &[Layer],
        configs: &[LayerConfig],
        collection: &[std::path::PathBuf],
        only: Option<&Path>,
    ) -> Roster {
        let mut roster = Roster::default();
        for (index, layer) in layers.iter().enumerate() {
            let config = configs.iter().find(|config| config.layer == index);
            let declared = config.map(|config| declarations(reader, config)).unwrap_or_default();
            let taken = declared.iter().filter(|declaration| declaration.is_valid);
            let taken: FxHashSet<_> = taken.filter_map(|declaration| declaration.path.clone()).collect();
            for declaration in declared {
                let path = declaration.path.as_ref().filter(|path| reader.disk.node(path).kind == Kind::File);
                let file = path.and_then(|path| reader.read(path));
                roster.add(Definition::new(index, Some(declaration), file));
            }
            let mut found = Discovery::of(reader.disk, index, layer, only);
            if layer.kind == LayerKind::Collection {
                found.files = collection.iter().map(|path| path.as_path().into()).collect();
            }
            let discovered = found.files.iter().filter(|path| taken.is_empty() || !taken.contains(&***path));
            for file in discovered.filter_map(|path| reader.read(path)) {
                roster.add(Definition::new(index, None, Some(file)));
            }
            roster.strays.append(&mut found.strays);
        }
        let is_loaded =
            |stray: &Stray| stray.kind != StrayKind::Loop && roster.by_file.get(&stray.file.real).is_some();
        roster.strays =
            std::mem::take(&mut roster.strays).into_iter().filter(|stray| !is_loaded(stray)).collect();
        roster.strays.sort_by(|a, b| a.file.real.cmp(&b.file.real));
        for namesakes in roster.by_name.values_mut() {
            settle(&mut roster.definitions, namesakes);
        }
        roster
    }

    fn add(&mut self, definition: Definition) {
        let id = self.definitions.len();
        self.by_name.entry(definition.name.clone()).or_default().members.push(id);
        for real in real_paths(&definition) {
            let ids = self.by_file.get_or_default(real.clone());
            if ids.last() != Some(&id) {
                ids.push(id);
            }
        }
        self.definitions.push(definition);
    }

    /// Reads one agent file again, and returns the real paths of the files whose findings may have changed.
    pub fn reread(&mut self, reader: AgentReader, real: &Path) -> Vec<Arc<Path>> {
        let mut names = Vec::new();
        for id in self.by_file.get(real).cloned().unwrap_or_default() {
            let definition = &mut self.definitions[id];
            let Some(file) = definition.file.as_ref().and_then(|old| reader.read(&old.file.path)) else {
                continue;
            };
            definition.file = Some(file);
            let new_name = definition.find_name();
            let old_name = std::mem::replace(&mut definition.name, new_name.clone());
            self.by_name.entry(old_name.clone()).or_default().members.retain(|&member| member != id);
            let members = &mut self.by_name.entry(new_name.clone()).or_default().members;
            members.insert(members.partition_point(|&member| member < id), id);
            names.extend([old_name, new_name]);
        }
        names.dedup();
        let mut affected = Vec::new();
        for name in names {
            let Some(namesakes) = self.by_name.get_mut(&name) else { continue };
            settle(&mut self.definitions, namesakes);
            affected
                .extend(namesakes.members.iter().flat_map(|&id| real_paths(&self.definitions[id])).cloned());
            if namesakes.members.is_empty() {
                self.by_name.remove(&name);
            }
        }
        affected
    }

    /// The definition that Codex uses for a name.
    pub fn active(&self, name: &str) -> Option<&Definition> {
        Some(&self.definitions[self.by_name.get(name)?.active?])
    }

    /// Every definition of a name, in the order in which Codex loads them.
    pub fn namesakes(&self, name: &str) -> impl Iterator<Item = &Definition> + use<'_> {
        let members = self.by_name.get(name).into_iter().flat_map(|namesakes| &namesakes.members);
        members.map(|&id| &self.definitions[id])
    }

    /// The definition that shadows this one, or that will once this one's other faults are fixed.
    pub fn rival(&self, definition: &Definition) -> Option<&Definition> {
        if let State::Duplicate(first) = definition.state {
            return Some(&self.definitions[first]);
        }
        let is_named = |other: &Definition| {
            other.declaration.is_none() && other.file.as_ref().is_some_and(|agent| agent.name().is_some())
        };
        if definition.is_valid() || !is_named(definition) {
            return None;
        }
        let namesakes = self.by_name.get(&definition.name)?.members.iter().map(|&id| &self.definitions[id]);
        let mut in_layer = namesakes.filter(|other| other.layer == definition.layer);
        let first = in_layer
            .clone()
            .find(|other| other.is_valid())
            .or_else(|| in_layer.find(|other| is_named(other)));
        first.filter(|first| !std::ptr::eq(*first, definition))
    }

    pub fn has_layer(&self, layer: usize) -> bool {
        self.definitions.binary_search_by_key(&layer, |definition| definition.layer).is_ok()
            || self.strays.iter().any(|stray| stray.layer == layer)
    }

    pub fn stray(&self, real: &Path) -> Option<&Stray> {
        self.strays
            .binary_search_by(|stray| (*stray.file.real).cmp(real))
            .ok()
            .map(|place| &self.strays[place])
    }

    /// The definitions that a file holds, as an agent file or as a config.
    pub fn in_file(&self, real: &Path) -> impl Iterator<Item = &Definition> {
        self.by_file.get(real).into_iter().flatten().map(|&id| &self.definitions[id])
    }
}

fn real_paths(definition: &Definition) -> impl Iterator<Item = &Arc<Path>> {
    let config = definition.declaration.iter().map(|declaration| &declaration.config.real);
    definition.file.iter().map(|agent| &agent.file.real).chain(config)
}

/// Sets the state of each definition of one name. Within a layer the first wins, and across layers the highest.
fn settle(definitions: &mut [Definition], namesakes: &mut Namesakes) {
    let mut active: Option<usize> = None;
    let mut first_in_layer: Option<usize> = None;
    // `lower` is the active definition below the current layer, which supplies what that layer leaves out.
    let (mut layer, mut lower) = (usize::MAX, None::<usize>);
    for &id in &namesakes.members {
        if definitions[id].layer != layer {
            (layer, lower, first_in_layer) = (definitions[id].layer, active, None);
        }
        let inherited = lower.and_then(|lower| definitions[lower].settings.clone());
        let definition = &mut definitions[id];
        let is_unread = definition.file.as_ref().is_some_and(|agent| !agent.file.is_fully_read());
        definition.is_described = definition.own_description().is_some() || lower.is_some() || is_unread;
        definition.settings = definition.file.clone().or(inherited);
        definition.replaces = lower;
        definition.state = match first_in_layer {
            _ if !definition.is_valid() => State::Malformed,
            Some(first) => State::Duplicate(first),
            None => {
                first_in_layer = Some(id);
                if definition.is_described { State::Active } else { State::Malformed }
            }
        };
        if definition.state == State::Active
            && let Some(replaced) = active.replace(id)
        {
            definitions[replaced].state = State::Replaced;
        }
    }
    namesakes.active = active;
    if let Some(id) = active {
        definitions[id].listing = listing::Entry::of(&definitions[id], definitions);
    }
}

/// A layer's `[agents.NAME]` tables, in the order of their names.
fn declarations(reader: AgentReader, config: &LayerConfig) -> Vec<Declaration> {
    let entries = config.kept.table(&["agents"]).map_or(&[][..], |agents| &agents.entries);
    let is_read = !config.loses_declared_agents();
    let mut found: Vec<Declaration> = entries
        .iter()
        .filter_map(|entry| {
            let table = entry.item.as_table()?;
            let path = table
                .string(&["config_file"])
                .map(|path| reader.disk.resolve(path, config.file.folder(), reader.home));
            let has_file = path.as_ref().is_none_or(|path| reader.disk.node(path).kind == Kind::File);
            let is_valid = is_read && has_file && has_valid_details(table);
            Some(Declaration { config: config.file.clone(), entry: entry.clone(), path, is_valid })
        })
        .collect();
    found.sort_by(|a, b| a.entry.key.cmp(&b.entry.key));
    found
}
