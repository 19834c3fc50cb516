//! Edits that repair or improve a set-up, and the choices behind them.

pub mod backslashes;
pub mod choice;
pub mod commands;
pub mod comply;
pub mod declaration;
pub mod default_model;
pub mod hooks;
pub mod keys;
pub mod opt_out;
pub mod pin;
pub mod profiles;
pub mod reshape;
pub mod sandbox;
pub mod swap;
pub mod toml_repair;
pub mod translate;
pub mod variables;

use std::sync::Arc;

use serde::Serialize;

use crate::codex::disk::File;
use crate::syntax::{self, Edit};

/// When a fix may be applied without a person choosing it. A rule claims a grade, and the pipeline may lower it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    /// What the author wrote has one reading, and every value keeps its text and its scope.
    Safe,
    /// The default. It guesses, or changes a model, a price or what runs.
    Unsafe,
    /// The author must choose, so it is never applied in bulk.
    Manual,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    pub safety: Safety,
    /// Why it is manual, where the pipeline has made it so.
    pub manual_because: Option<String>,
    pub changes: Vec<FileEdits>,
    /// It was worked out against every agent and release, so it needs no trial.
    pub is_proven: bool,
}

/// A file that doesn't exist yet has no text.
#[derive(Clone, Debug)]
pub struct FileEdits {
    pub file: Arc<File>,
    pub edits: Vec<Edit>,
}

impl FileEdits {
    pub fn result(&self) -> Option<String> {
        syntax::apply(&self.file.document.text, &self.edits)
    }
}

impl Fix {
    /// An unsafe fix, unless the rule goes on to claim otherwise.
    pub fn new(title: impl Into<String>, file: &Arc<File>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        Fix {
            title: title.into(),
            safety: Safety::Unsafe,
            manual_because: None,
            changes: Vec::new(),
            is_proven: false,
        }
        .and(file, edits)
    }

    pub fn safe(self) -> Fix {
        self.claim(Safety::Safe)
    }

    pub fn manual(self) -> Fix {
        self.claim(Safety::Manual)
    }

    pub fn claim(self, safety: Safety) -> Fix {
        Fix { safety, ..self }
    }

    pub fn and(mut self, file: &Arc<File>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        match self.changes.iter_mut().find(|change| change.file.real == file.real) {
            Some(change) => change.edits.extend(edits),
            None => self.changes.push(FileEdits { file: file.clone(), edits: edits.into_iter().collect() }),
        }
        self
    }

    pub fn at_least(mut self, safety: Safety) -> Fix {
        self.safety = self.safety.max(safety);
        self
    }
}

/// `Title (first, second)`. Of the `optional` remarks, only those that fit one line of a menu.
pub fn titled(
    title: String,
    needed: impl IntoIterator<Item = String>,
    optional: impl IntoIterator<Item = String>,
) -> String {
    const MENU_WIDTH: usize = 100;
    let mut remarks: Vec<String> = needed.into_iter().collect();
    for remark in optional {
        let width = title.len()
            + remarks.iter().chain([&remark]).map(|remark| remark.chars().count() + 2).sum::<usize>();
        if width < MENU_WIDTH {
            remarks.push(remark);
        }
    }
    if remarks.is_empty() { title } else { format!("{title} ({})", remarks.join(", ")) }
}
