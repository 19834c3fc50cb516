//! What the user's Codex said about a set-up's files. Each part holds for as long as its text stays the same.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Release;
use super::disk::File;
use crate::syntax::Span;

pub struct Confirmation {
    pub release: Release,
    /// Of all that Codex was given.
    pub digest: u64,
    /// The configs, where Codex loaded them.
    pub loaded: Option<Vec<Arc<File>>>,
    pub complaints: Vec<Complaint>,
    /// The files of those that only Codex parses.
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
    /// As Codex was given it.
    pub file: Arc<File>,
    /// `None` where Codex names no more than the file.
    pub span: Option<Span>,
    /// Masked.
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
    /// Where it is in a file as that is now. It follows its key through other edits, and goes with its value.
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
