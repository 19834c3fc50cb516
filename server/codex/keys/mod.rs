//! Every config key that a release has, and what it refuses in one.

use serde::{Deserialize, Serialize};

use super::Release;
use crate::syntax::{Step, Table};

/// The keys of one release. Paths hold the user's own names (`mcp_servers.docs.url`) and no array indices.
pub struct Keys {}

/// Which kind of document is read. An agent file also has `name`, `description` and `nickname_candidates`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Config,
    Agent,
}

/// A kind of value that a key takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Boolean,
    Integer,
    Float,
    /// Any string.
    Text,
    /// One of `Key::words`.
    Word,
    /// A list of strings, numbers or words.
    List,
    TableList,
    Table,
}

pub struct Key {}

impl Key {
    /// The last step of its path, or `*` where the user picks the name.
    pub fn name(&self) -> &str {
        ""
    }

    /// As the table spells it: `mcp_servers.*.url`.
    pub fn path(&self) -> Vec<&str> {
        Vec::new()
    }

    pub fn takes(&self, _shape: Shape) -> bool {
        false
    }

    /// The words that it, or each item of its list, may be. Old spellings that Codex still takes are left out.
    pub fn words(&self) -> Vec<&str> {
        Vec::new()
    }

    /// What it takes, for a message: "a string", "a list of strings", "a boolean or a table".
    pub fn expects(&self) -> String {
        String::new()
    }

    /// For an old spelling, the sibling key that is today's name for it.
    pub fn new_name(&self) -> Option<&str> {
        None
    }

    /// For a feature, its stage as `codex features list` prints it: `stable`, `deprecated`, `removed` and so on.
    pub fn stage(&self) -> Option<&str> {
        None
    }
}

/// One thing wrong, at a path in the document.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub path: Vec<Step>,
    pub problem: Problem,
    pub effect: Effect,
}

/// What Codex does about a fault.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It carries on without the key.
    Ignored,
    /// It can't read the document: a config stops Codex, and an agent file is dropped.
    Unreadable,
    /// It reads the document, and refuses it when it builds a session from it.
    Unusable,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    /// Also a scalar under a name that only a table may have, such as `agents.model = "x"`.
    UnknownKey,
    /// The wrong type or shape, or a number out of range. `expected` reads like `Key::expects`.
    WrongType {
        expected: String,
    },
    WrongWord {
        words: Vec<String>,
    },
    /// A setting or word that Codex knows only to refuse.
    Removed {
        replacement: Option<&'static str>,
    },
    /// The table at the path lacks a key that it needs.
    MissingKey {
        key: String,
    },
    /// The path is the old spelling, and the table also has the new one.
    TwoNames {
        new_name: String,
    },
    /// Anything else. The reason is in our words and quotes no value: "a server needs `command` or `url`".
    Other {
        reason: String,
    },
}

/// What a Codex newer than the table has said about keys. It is cached, and holds no value of the user's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learned {}

/// Something to ask a Codex newer than the table.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Question {}

/// The faults that are certain, and what must be asked before the rest can be told.
#[derive(Debug, Default)]
pub struct Verdict {
    pub faults: Vec<Fault>,
    pub questions: Vec<Question>,
}

impl Keys {
    /// The keys of a release. Past the table's end, `learned` decides, and what it lacks becomes a question.
    pub fn of(_release: &Release, _learned: &Learned) -> Keys {
        Keys {}
    }

    pub fn get(&self, _scope: Scope, _path: &[&str]) -> Option<&Key> {
        None
    }

    /// The named keys of the table at a path, sorted.
    pub fn children(&self, _scope: Scope, _path: &[&str]) -> Vec<&Key> {
        Vec::new()
    }

    /// Every config key of this name, at any depth, shallowest first.
    pub fn named(&self, _name: &str) -> Vec<&Key> {
        Vec::new()
    }

    /// The paths that Codex removes from a project's config before it reads it.
    pub fn ignored_in_project(&self) -> Vec<Vec<&str>> {
        Vec::new()
    }

    /// Every fault in a merged config or in one agent file. A `Value::Broken` is never one, and counts as present.
    pub fn validate(&self, _scope: Scope, _root: &Table) -> Verdict {
        Verdict::default()
    }
}

/// The first and last recorded releases that have a key, whichever release is in use.
pub fn lifetime(_path: &[&str]) -> Option<(Release, Release)> {
    None
}
