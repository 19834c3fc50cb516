//! What can be wrong in a document, and what Codex does about it.

use super::Question;
use crate::syntax::Step;

/// One thing wrong, at a path in the document.
#[derive(Clone, Debug, PartialEq)]
pub struct Fault {
    pub path: Vec<Step>,
    pub kind: FaultKind,
    pub effect: Effect,
}

impl Fault {
    pub fn at_keys(path: &[&str], kind: FaultKind, effect: Effect) -> Fault {
        Fault { path: path.iter().map(|key| Step::Key((*key).into())).collect(), kind, effect }
    }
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
pub enum FaultKind {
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

/// The faults that are certain, and the questions that a newer Codex must answer before others can be found.
#[derive(Debug, Default)]
pub struct Validation {
    pub faults: Vec<Fault>,
    pub questions: Vec<Question>,
}

impl Validation {
    /// Puts the faults that Codex ignores last, since callers keep only the first so many.
    pub fn worst_first(mut self) -> Validation {
        self.faults.sort_by_key(|fault| fault.effect == Effect::Ignored);
        self
    }
}
