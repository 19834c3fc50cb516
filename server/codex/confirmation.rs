//! What the user's Codex said about a set-up's files. What it said of a file holds until that file's text changes.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Release;
use super::disk::File;
use crate::syntax::Span;

pub struct Confirmation {
    pub release: Release,
    /// A hash of all the files that Codex was given.
    pub digest: u64,
    /// The configs that Codex loaded, or `None` if it refused them.
    pub loaded: Option<Vec<Arc<File>>>,
    pub complaints: Vec<Complaint>,
    /// The files with complaints that only Codex parses, such as skills.
    pub unparsed: Vec<Arc<File>>,
    /// Each hook's file, its position as `[hooks.state]` writes it, and the hash by which Codex trusts it.
    pub hook_hashes: Vec<(Arc<File>, String, String)>,
    /// Our own hook, where an administrator or a plugin deploys it.
    pub deployed_hooks: Vec<DeployedHook>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Outcome {
    DoesNotStart,
    DropsAgent,
    Warns,
}

pub struct Complaint {
    /// The file as it was when Codex was asked.
    pub file: Arc<File>,
    /// `None` where Codex names no more than the file.
    pub span: Option<Span>,
    /// Codex's message, with secrets masked.
    pub words: String,
    pub outcome: Outcome,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct DeployedHook {
    pub event: String,
    /// An administrator's hook needs no trust. Any other is a plugin's.
    pub is_managed: bool,
}

pub fn has_same_text(then: &File, now: &File) -> bool {
    then.is_at(&now.real) && then.document.text == now.document.text
}

impl Complaint {
    /// The complaint's span in the file's current text. It follows its key through edits, until the value changes.
    pub fn span_in(&self, now: &File) -> Option<Span> {
        if has_same_text(&self.file, now) {
            return Some(self.span.unwrap_or_else(|| now.document.first_line()));
        }
        let span = self.span.filter(|_| self.file.is_at(&now.real))?;
        let (path, old) = self.file.document.root.entry_at(span.start)?;
        let new = now.document.root.find(&path).filter(|new| new.item.same_as(&old.item))?;
        Some(if span == old.key_span { new.key_span } else { new.item.span })
    }
}
