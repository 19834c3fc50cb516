//! Applies fixes in memory, and records what they changed.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use super::Rejection;
use super::batch::{self, Candidate};
use super::trial::{Trials, Verdict};
use crate::codex::disk::{Disk, File};
use crate::compare::{Changes, Resolved};
use crate::fixes::{Fix, Safety};
use crate::host::paths;
use crate::workspace::{Overlay, Workspace};

pub struct Fixer<'a> {
    pub workspace: &'a mut Workspace,
    /// The set-ups before any fix. `None` where no summary is wanted.
    before: Option<Resolved>,
    /// By real path.
    files: BTreeMap<Arc<Path>, FixedFile>,
    overlays: Vec<Overlay>,
    pub(super) notes: Vec<String>,
    pub(super) applied: Vec<AppliedFix>,
}

/// One fix of a bulk run.
pub struct AppliedFix {
    /// The file that has the fix's finding.
    pub file: Arc<File>,
    pub title: String,
    pub safety: Safety,
}

/// A file as it was and as it is to be.
pub struct FixedFile {
    /// Has no text if the fix creates the file.
    pub original: Arc<File>,
    pub result: Arc<File>,
    pub titles: Vec<String>,
    /// Another file that the same fix changes, by real path. A new file takes its permissions from that one.
    pub source: Option<Arc<Path>>,
}

/// The result of fixing in memory. `apply::write` puts it on the disk.
pub struct Fixed {
    pub files: Vec<FixedFile>,
    pub applied: Vec<AppliedFix>,
    pub changes: Changes,
    /// What was left undone, and why.
    pub notes: Vec<String>,
}

impl<'a> Fixer<'a> {
    pub fn new(workspace: &'a mut Workspace) -> Fixer<'a> {
        let before = Some(Resolved::of(workspace));
        Fixer { before, ..Fixer::without_summary(workspace) }
    }

    /// A fixer whose result lists no changes to agents or settings, which saves resolving every set-up.
    pub fn without_summary(workspace: &'a mut Workspace) -> Fixer<'a> {
        let (before, files, overlays, notes, applied) = Default::default();
        Fixer { workspace, before, files, overlays, notes, applied }
    }

    /// Applies all the fixes that the user chose, whatever their grade, or none if that would bring an error.
    pub fn apply_together(&mut self, fixes: &[Fix]) -> Result<(), Rejection> {
        let candidates =
            Vec::from_iter(fixes.iter().map(|fix| Candidate { fix: fix.clone().manual(), finding: None }));
        if candidates.iter().any(Candidate::edits_broken_file) {
            return Err(Rejection::SyntaxError);
        }
        for objection in Trials::new(self.workspace).objections(&Vec::from_iter(&candidates)) {
            if let Verdict::Rejected(rejection) = objection.verdict {
                return Err(rejection);
            }
        }
        self.commit(&Vec::from_iter(fixes));
        Ok(())
    }

    /// Applies fixes that have already passed a trial together.
    pub(super) fn commit(&mut self, fixes: &[&Fix]) {
        let Some(texts) = batch::new_texts(&batch::by_file(fixes.iter().copied())) else { return };
        self.overlays.push(self.workspace.overlay(texts));
        for fix in fixes {
            for change in &fix.changes {
                let file = &change.file;
                let mut others = fix.changes.iter().map(|other| &other.file.real);
                let fixed = self.files.entry(file.real.clone()).or_insert_with(|| FixedFile {
                    original: file.clone(),
                    result: file.clone(),
                    titles: Vec::new(),
                    source: others.find(|other| **other != file.real).cloned(),
                });
                fixed.titles.push(fix.title.clone());
            }
        }
    }

    /// The workspace keeps the new text.
    pub fn finish(mut self) -> Fixed {
        self.result()
    }

    /// The workspace goes back to the old text.
    pub fn finish_and_revert(mut self) -> Fixed {
        let fixed = self.result();
        self.overlays.into_iter().rev().for_each(|overlay| self.workspace.revert(overlay));
        fixed
    }

    fn result(&mut self) -> Fixed {
        let files = std::mem::take(&mut self.files).into_values().filter_map(|fixed| {
            let result = self.workspace.disk.file(&fixed.original.path)?;
            (result.document.text != fixed.original.document.text).then_some(FixedFile { result, ..fixed })
        });
        let files: Vec<FixedFile> = files.collect();
        let fixed =
            files.iter().map(|file| (paths::shown(&file.original.path), file.titles.clone())).collect();
        let changes =
            self.before.as_ref().map(|before| Changes::between(before, &Resolved::of(self.workspace)));
        let changes = Changes { fixed, ..changes.unwrap_or_default() };
        self.notes.sort();
        self.notes.dedup();
        Fixed {
            files,
            applied: std::mem::take(&mut self.applied),
            changes,
            notes: std::mem::take(&mut self.notes),
        }
    }
}
