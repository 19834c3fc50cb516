//! Tries a fix before it is offered or applied: its finding must go, and no new error may come.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Affected, Fixes, Workspace};
use crate::fixes::{FileEdits, Fix, Safety};
use crate::host::Buffer;
use crate::rules::{Finding, Severity};
use crate::syntax::difference;

/// Enough for quotes, then a key's name, then its value.
const MOST_FOLLOW_UPS: usize = 2;

type Buffers = Vec<(Arc<Path>, Option<Buffer>)>;

/// For each file that a set-up has, the rule and severity of each finding.
type Tally = FxHashMap<Arc<Path>, Vec<(&'static str, Severity)>>;

impl Workspace {
    /// Lays a fix over the files, in memory. Returns whether its edits fit together.
    pub fn apply(&mut self, fix: &Fix) -> bool {
        self.results(fix).map(|buffers| self.set_buffers(buffers)).is_some()
    }

    fn results(&self, fix: &Fix) -> Option<Buffers> {
        let result = |change: &FileEdits| {
            let buffer =
                Buffer { text: change.result()?.into(), is_open: self.disk.is_open(&change.file.real) };
            Some((change.file.real.clone(), Some(buffer)))
        };
        fix.changes.iter().map(result).collect()
    }

    /// Looks at the workspace as a fix would leave it, and then takes the fix back.
    fn with_fix<T>(&mut self, fix: &Fix, look: impl FnOnce(&mut Workspace) -> T) -> Option<T> {
        let results = self.results(fix)?;
        let pending = self.take_affected();
        let originals = self.set_buffers(results);
        let seen = look(self);
        fix.changes.iter().for_each(|change| self.disk.recall(&change.file));
        self.set_buffers(originals);
        self.affected = pending;
        Some(seen)
    }

    /// The fix if it passes its trial, or else the same with what it needs to pass.
    pub fn vetted(&mut self, fix: &Fix, finding: &Finding) -> Option<Fix> {
        if self.passes_trial(fix, Some(finding)) {
            return Some(fix.clone());
        }
        self.followed_up(fix).filter(|whole| self.passes_trial(whole, Some(finding)))
    }

    /// Mending a line may bring its next fault to light, as with `effort = hgih`. This joins that fault's fix on.
    fn followed_up(&mut self, fix: &Fix) -> Option<Fix> {
        let [FileEdits { file, .. }] = &fix.changes[..] else { return None };
        let known = self.every_finding(&file.real, Fixes::None);
        let is_new_error = |found: &Finding| {
            found.severity == Severity::Error && known.iter().all(|old| old.message != found.message)
        };
        let is_fit = |next: &Fix| {
            next.safety < Safety::Manual && next.changes.iter().all(|change| change.file.real == file.real)
        };
        let follow = |workspace: &mut Workspace| {
            let (mut whole, mut text) = (fix.clone(), None);
            for _ in 0..MOST_FOLLOW_UPS {
                let found = workspace.every_finding(&file.real, Fixes::Loud);
                let Some(error) = found.into_iter().find(is_new_error) else { break };
                let next = error.fixes.into_iter().find(is_fit).filter(|next| workspace.apply(next))?;
                let (first, rest) = next.title.split_at(1);
                whole.title += &format!(", then {}{rest}", first.to_lowercase());
                (whole.safety, text) = (whole.safety.max(next.safety), next.changes[0].result());
            }
            whole.changes[0].edits = difference(&file.document.text, &text?);
            Some(whole)
        };
        self.with_fix(fix, follow)?
    }

    /// With no finding to settle, it only has to do no harm.
    pub fn passes_trial(&mut self, fix: &Fix, settles: Option<&Finding>) -> bool {
        if fix.is_proven {
            return true;
        }
        let look = |workspace: &mut Workspace| {
            let mut touched = workspace.take_affected();
            touched.files.extend(settles.map(|finding| finding.file.real.clone()));
            (workspace.tally(&touched), touched)
        };
        let Some((after, touched)) = self.with_fix(fix, look) else { return false };
        let before = self.tally(&touched);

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
