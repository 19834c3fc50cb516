//! One agent file, and one `[agents.NAME]` table, as Codex reads each alone.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::disk::{Disk, File};
use super::keys::{Effect, Fault, Question, Scope};
use super::paths::{BadFile, bad_files};
use super::roster::Roster;
use super::{Change, Facts};
use crate::syntax::{Entry, Item, Step, Table};

pub const INSTRUCTIONS: &str = "developer_instructions";
pub const NICKNAMES: &str = "nickname_candidates";
pub const BUILT_IN: [&str; 3] = ["default", "explorer", "worker"];

/// Keys that name what a config must define.
const REFERENCES: [&str; 2] = ["model_provider", "default_permissions"];

pub struct AgentFile {
    pub file: Arc<File>,
    pub is_link: bool,
    /// The key table's faults, without those that this release never looks at.
    pub faults: Vec<Fault>,
    pub bad_files: Vec<BadFile>,
    pub questions: Vec<Question>,
}

/// What reading an agent file depends on.
#[derive(Clone, Copy)]
pub struct AgentReader<'a> {
    pub disk: &'a dyn Disk,
    pub facts: &'a Facts,
    pub merged: &'a Table,
    pub home: Option<&'a Path>,
    /// Agents of the same release that need no second validation, if their files are unchanged.
    pub earlier: Option<&'a Roster>,
}

impl AgentReader<'_> {
    pub fn read(&self, path: &Path) -> Option<Arc<AgentFile>> {
        let file = self.disk.file(path)?;
        let is_same = |agent: &&Arc<AgentFile>| Arc::ptr_eq(&agent.file, &file);
        let same = self
            .earlier
            .and_then(|roster| roster.in_file(&file.real).find_map(|it| it.file.as_ref().filter(is_same)));
        if let Some(same) = same {
            return Some(same.clone());
        }
        let root = &file.document.root;
        let verdict = if self.facts.are_known() {
            self.facts.keys.validate(Scope::Agent, root).worst_first()
        } else {
            Default::default()
        };
        let mut faults = verdict.faults;
        let mut bad = Vec::new();
        if self.facts.release.has(Change::AgentKeysLimited) {
            faults.retain(|fault| fault.effect != Effect::Unusable);
        } else {
            // At the spawn the file is laid over the parent's config, which may hold what it refers to.
            if faults.iter().any(|fault| fault.effect == Effect::Unusable) {
                let in_place = self.facts.keys.validate(Scope::Agent, &self.merged.merged(root)).faults;
                faults.retain(|fault| fault.effect != Effect::Unusable || in_place.contains(fault));
            }
            if REFERENCES.iter().any(|key| root.get(key).is_some()) {
                let mut whole = self.facts.keys.validate(Scope::Config, &self.merged.merged(root)).faults;
                whole.retain(|fault| {
                    let is_own = |key| REFERENCES.contains(&key) && root.get(key).is_some();
                    fault.effect == Effect::Unusable
                        && fault.path.first().and_then(Step::key).is_some_and(is_own)
                        && faults.iter().all(|known| known.path != fault.path)
                });
                faults.extend(whole.into_iter().filter(|_| self.facts.are_known()));
            }
            bad = bad_files(self.disk, root, file.folder(), self.home);
        }
        let is_link = self.disk.node(path).is_link;
        Some(Arc::new(AgentFile { file, is_link, faults, bad_files: bad, questions: verdict.questions }))
    }
}

impl AgentFile {
    pub fn root(&self) -> &Table {
        &self.file.document.root
    }

    pub fn name(&self) -> Option<&str> {
        self.root().string(&["name"]).map(str::trim).filter(|name| !name.is_empty())
    }

    /// Whether Codex reads it without complaint. A file that a table names needs no name or instructions.
    pub fn is_valid(&self, is_declared: bool) -> bool {
        let root = self.root();
        let is_complete = self.name().is_some() && root.get(INSTRUCTIONS).is_some();
        !self.file.is_malformed()
            && self.faults.iter().all(|fault| fault.effect != Effect::Unreadable)
            && has_valid_details(root)
            && !is_blank(root, INSTRUCTIONS)
            && (is_declared || is_complete || !self.file.is_fully_read())
    }

    /// Whether the spawn fails on a release that loads the file as a config.
    pub fn is_unusable(&self) -> bool {
        !self.bad_files.is_empty() || self.faults.iter().any(|fault| fault.effect == Effect::Unusable)
    }
}

/// An `[agents.NAME]` table.
#[derive(Clone)]
pub struct Declaration {
    pub config: Arc<File>,
    pub entry: Entry,
    /// Where its `config_file` leads.
    pub path: Option<PathBuf>,
    /// Whether Codex takes the table, whatever is in the file.
    pub is_valid: bool,
}

impl Declaration {
    pub fn get(&self, key: &str) -> Option<&Entry> {
        self.entry.item.as_table()?.get(key)
    }
}

pub fn is_blank(table: &Table, key: &str) -> bool {
    table.string(&[key]).is_some_and(|text| text.trim().is_empty())
}

/// Whether the description and nicknames are valid. A file and a table may both have them.
pub fn has_valid_details(table: &Table) -> bool {
    !is_blank(table, "description") && nickname_faults(table).is_empty()
}

/// Each item that Codex refuses in `nickname_candidates`, with the reason.
pub fn nickname_faults(table: &Table) -> Vec<(&Item, &'static str)> {
    let Some((list, items)) =
        table.get(NICKNAMES).and_then(|entry| Some((&entry.item, entry.item.as_array()?)))
    else {
        return Vec::new();
    };
    if items.is_empty() {
        return vec![(list, "the list of nicknames is empty")];
    }
    let mut seen = FxHashSet::default();
    let mut fault = |item| match Item::as_str(item)?.trim() {
        "" => Some("a nickname is blank"),
        name if !seen.insert(name) => Some("a nickname is repeated"),
        name if !name.chars().all(fits_nickname) => {
            Some("a nickname may hold only ASCII letters, digits, spaces, `-` and `_`")
        }
        _ => None,
    };
    items.iter().filter_map(|item| Some((item, fault(item)?))).collect()
}

pub fn fits_nickname(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || " -_".contains(letter)
}

/// Whether a TOML file that nothing loads was meant as an agent.
pub fn looks_like_agent(root: &Table) -> bool {
    let has = |key| root.get(key).is_some();
    has(INSTRUCTIONS) && (has("name") || has("description"))
        || has("name")
            && has("description")
            && ["instructions", "model", "prompt", "system_prompt"].into_iter().any(has)
        || root.table(&["agent"]).is_some_and(looks_like_agent)
}
