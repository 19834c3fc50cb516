//! Tries a fix before it is offered or applied: its finding must go, and no new error may come.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Affected, Fixes, Workspace};
use crate::fixes::{FileEdits, Fix, Safety};
use crate::host::Buffer;
use crate::rules::{Finding, MOST_FINDINGS, Severity};
use crate::syntax::difference;

type Buffers = Vec<(Arc<Path>, Option<Buffer>)>;

/// For each file that a set-up has, the rule and severity of each finding.
type Tally = FxHashMap<Arc<Path>, Vec<(&'static str, Severity)>>;

impl Workspace {
    /// Lays a fix over the files, in memory. Returns whether its edits fit together.
    pub fn apply(&mut self, fix: &Fix) -> bool {
        self.results(fix).map(|buffers| self.set_buffers(buffers)).is_some()
    }

    /// Applies, in memory, the first fix of each error and warning that is safe enough and passes its trial,
    /// until none is left.
    pub fn fix_all(
        &mut self,
        files: impl Fn(&Workspace) -> Vec<Arc<Path>>,
        allowed: Safety,
        may_write: impl Fn(&Fix) -> bool,
        mut applied: impl FnMut(&Fix),
    ) {
        // One fix can make way for another in an earlier file. The bounds only guard against a cycle.
        for _ in 0..10 {
            let mut is_settled = true;
            for real in files(self) {
                for _ in 0..10 * MOST_FINDINGS {
                    let Some(fix) = self.next_fix(&real, allowed, &may_write) else { break };
                    self.apply(&fix);
                    applied(&fix);
                    is_settled = false;
                }
            }
            if is_settled {
                break;
            }
        }
    }

    /// The edits that all the safe fixes of one file add up to.
    pub fn safe_edits(&mut self, real: &Arc<Path>) -> Option<FileEdits> {
        let file = self.contexts(real).first()?.file().clone();
        let is_local = |fix: &Fix| fix.changes.iter().all(|change| change.file.real == *real);
        let mut is_changed = false;
        self.fix_all(|_| vec![real.clone()], Safety::Safe, is_local, |_| is_changed = true);
        if !is_changed {
            return None;
        }
        let original = Buffer { text: file.document.text.clone(), is_open: true };
        let (_, fixed) = self.set_buffers([(real.clone(), file.is_open.then_some(original))]).pop()?;
        Some(FileEdits { edits: difference(&file.document.text, &fixed?.text), file })
    }

    fn next_fix(&mut self, real: &Path, allowed: Safety, may_write: impl Fn(&Fix) -> bool) -> Option<Fix> {
        let mut findings = self.every_finding(real, Fixes::Loud);
        findings.sort_by_key(|finding| finding.severity);
        let mut options =
            findings.iter().flat_map(|finding| finding.fixes.iter().map(move |fix| (finding, fix)));
        let found = options.find(|(finding, fix)| {
            finding.severity <= Severity::Warning
                && fix.safety <= allowed
                && may_write(fix)
                && self.passes_trial(fix, Some(finding))
        });
        found.map(|(_, fix)| fix.clone())
    }

    fn results(&self, fix: &Fix) -> Option<Buffers> {
        let result = |change: &FileEdits| {
            let buffer =
                Buffer { text: change.result()?.into(), is_open: self.disk.is_open(&change.file.real) };
            Some((change.file.real.clone(), Some(buffer)))
        };
        fix.changes.iter().map(result).collect()
    }

    /// With no finding to settle, it only has to do no harm.
    pub fn passes_trial(&mut self, fix: &Fix, settles: Option<&Finding>) -> bool {
        if fix.is_proven {
            return true;
        }
        let Some(results) = self.results(fix) else { return false };
        let pending = self.take_affected();
        let originals = self.set_buffers(results);
        let mut touched = self.take_affected();
        touched.files.extend(settles.map(|finding| finding.file.real.clone()));
        let after = self.tally(&touched);
        fix.changes.iter().for_each(|change| self.disk.recall(&change.file));
        self.set_buffers(originals);
        let before = self.tally(&touched);
        self.affected = pending;

        let count = |tally: &Tally, real: &Path, kind| {
            tally.get(real).map_or(0, |found| found.iter().filter(|&&other| other == kind).count())
        };
        let is_edited = |real: &Path| fix.changes.iter().any(|change| *change.file.real == *real);
        // A file that the fix only brings into view had its errors all along.
        let mut watched = after.iter().filter(|(real, _)| before.contains_key(*real) || is_edited(real));
        // Mending the first of two namesakes only moves their error to the second.
        let has_moved = |kind: (&str, Severity)| {
            let total = |tally: &Tally| tally.values().flatten().filter(|&&other| other == kind).count();
            kind.0 == "duplicate-agent" && total(&after) <= total(&before)
        };
        let does_harm = watched.any(|(real, found)| {
            found.iter().any(|&kind| {
                kind.1 == Severity::Error
                    && count(&after, real, kind) > count(&before, real, kind)
                    && !has_moved(kind)
            })
        });
        !does_harm
            && settles.is_none_or(|finding| {
                let (real, kind) = (&finding.file.real, (finding.rule.name, finding.severity));
                count(&after, real, kind) < count(&before, real, kind)
            })
    }

    fn tally(&self, touched: &Affected) -> Tally {
        let files = self.files_of(touched);
        let kinds = |real: &Path| {
            self.every_finding(real, Fixes::None)
                .iter()
                .map(|finding| (finding.rule.name, finding.severity))
                .collect()
        };
        files.into_iter().map(|real| (real.clone(), kinds(&real))).collect()
    }
}
