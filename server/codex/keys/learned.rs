//! What a Codex newer than the table is asked, and what it has said.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// What a Codex newer than the table has said about keys. It is cached, and holds no value of the user's.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Learned {
    /// Each feature's stage.
    pub(crate) features: BTreeMap<String, String>,
    answers: BTreeMap<String, Answer>,
}

/// Something to ask a Codex newer than the table.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Question {
    /// A key's path in the key table, virtual steps included.
    pub(crate) path: String,
    pub(crate) topic: Topic,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) enum Topic {
    /// Has the table at the path a key of this name?
    Key(String),
    /// Which words does the key take?
    Words,
    /// Does the feature take a table?
    Table,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Answer {
    /// Yes, or this Codex won't say. Nothing is reported.
    Allowed,
    /// No, and Codex ignores it.
    Ignored,
    /// No, and Codex refuses it.
    Refused,
    Words(Vec<String>),
}

impl Question {
    fn id(&self) -> String {
        match &self.topic {
            Topic::Key(name) => format!("{} has {name}", self.path),
            Topic::Words => format!("{} words", self.path),
            Topic::Table => format!("{} table", self.path),
        }
    }
}

impl Learned {
    pub(super) fn stage(&self, feature: &str) -> Option<&str> {
        self.features.get(feature).map(String::as_str)
    }

    pub(crate) fn answer(&self, question: &Question) -> Option<&Answer> {
        self.answers.get(&question.id())
    }

    pub(crate) fn add(&mut self, question: &Question, answer: Answer) {
        self.answers.insert(question.id(), answer);
    }
}
