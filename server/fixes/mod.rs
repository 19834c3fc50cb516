//! What a fix is, and the edits that several rules or commands share. An edit that one rule uses is in that rule.

pub mod choice;
pub mod commands;
pub mod declaration;
pub mod default_model;
pub mod hook_groups;
pub mod keys;
pub mod opt_out;
pub mod pin;
pub mod profiles;
pub mod retype;
pub mod swap;
pub mod translate;
pub mod variables;

use std::sync::Arc;

use serde::Serialize;

use crate::codex::disk::File;
use crate::syntax::{self, Edit};

/// The only edits that a bulk run may make. Any other fix is manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BulkEdit {
    /// Adds quotes or backslashes, where the text has one reading.
    Quoting,
    /// Gives a value its type, with the same text.
    Retyping,
    /// Replaces an old name by the one that Codex gives the key now.
    CurrentName,
    /// Removes `color`, `colour`, `icon` or `emoji`.
    CosmeticRemoval,
    /// Changes a key or word to the only near one in its own table.
    Respelling,
    /// Applies a row of `analysis::translations`.
    Translation,
    /// Lifts a required key that an agent lacks out of a table.
    Lift,
    /// Changes a model, effort or tier.
    ModelChoice,
    /// Removes or moves a key. It is manual, unless the user selects its rule.
    RemovalOrMove,
}

/// Whether a fix may be applied in bulk. Trying the fix in `apply/` may still make it manual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Safety {
    Safe,
    Unsafe,
    Manual,
}

#[derive(Clone, Debug)]
pub struct Fix {
    pub title: String,
    pub safety: Safety,
    /// Whether this is a manual removal or move, which a bulk run applies if the user selects its rule.
    pub is_selectable: bool,
    /// Why the fix is manual, for the person who chooses it.
    pub manual_because: Option<String>,
    pub changes: Vec<FileEdits>,
    /// Whether the fix was built against every agent and release, so that `apply/` need not try it.
    pub is_proven: bool,
}

/// The edits to one file. A file that doesn't exist yet has an empty text.
#[derive(Clone, Debug)]
pub struct FileEdits {
    pub file: Arc<File>,
    pub edits: Vec<Edit>,
}

impl FileEdits {
    /// The file's new text. `None` where two edits overlap.
    pub fn result(&self) -> Option<String> {
        syntax::apply(&self.file.document.text, &self.edits)
    }
}

impl Fix {
    /// A manual fix, unless it is then `classed`.
    pub fn new(title: impl Into<String>, file: &Arc<File>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        Fix::empty(title).and(file, edits)
    }

    fn empty(title: impl Into<String>) -> Fix {
        Fix {
            title: title.into(),
            safety: Safety::Manual,
            is_selectable: false,
            manual_because: None,
            changes: Vec::new(),
            is_proven: false,
        }
    }

    /// Gives the fix the safety of this kind of edit. With `None`, the fix is manual.
    pub fn classed(self, edit: impl Into<Option<BulkEdit>>) -> Fix {
        use BulkEdit::*;
        let edit = edit.into();
        let safety = match edit {
            Some(Quoting | Retyping | CurrentName | CosmeticRemoval) => Safety::Safe,
            Some(Respelling | Translation | Lift | ModelChoice) => Safety::Unsafe,
            Some(RemovalOrMove) | None => Safety::Manual,
        };
        Fix { safety, is_selectable: edit == Some(RemovalOrMove), ..self }
    }

    pub fn manual(self) -> Fix {
        self.classed(None)
    }

    pub fn manual_because(self, reason: impl Into<String>) -> Fix {
        Fix { manual_because: Some(reason.into()), ..self.manual() }
    }

    /// Whether a bulk run with the right flags would apply the fix.
    pub fn is_for_bulk(&self) -> bool {
        self.safety < Safety::Manual || self.is_selectable
    }

    pub fn and(mut self, file: &Arc<File>, edits: impl IntoIterator<Item = Edit>) -> Fix {
        match self.changes.iter_mut().find(|change| change.file.real == file.real) {
            Some(change) => change.edits.extend(edits),
            None => self.changes.push(FileEdits { file: file.clone(), edits: edits.into_iter().collect() }),
        }
        self
    }
}

/// `Title (first, second)`, with the remarks that aren't `None`.
pub fn titled(title: String, remarks: impl IntoIterator<Item = Option<String>>) -> String {
    let remarks = Vec::from_iter(remarks.into_iter().flatten());
    if remarks.is_empty() { title } else { format!("{title} ({})", remarks.join(", ")) }
}
