//! Tries a batch of fixes in memory, and compares findings, even silenced ones, and permissions before and after.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::{self, Candidate, EditedSpans, FileBatch};
use super::winners::Winners;
use super::{Rejection, guards};
use crate::codex::PathMap;
use crate::codex::disk::{Disk, File};
use crate::codex::keys::Scope;
use crate::compare::findings::{Renames, difference};
use crate::compare::values::changed_values;
use crate::rules::{Finding, Rule, Severity};
use crate::workspace::{Region, Workspace};

#[derive(Clone)]
pub enum Verdict {
    Manual(String),
    Rejected(Rejection),
}

pub struct Objection {
    pub verdict: Verdict,
    /// The index in the batch of the fix that causes the objection, if that is known.
    pub fix: Option<usize>,
}

/// Runs trials against one state of a workspace.
pub struct Trials<'w> {
    workspace: &'w mut Workspace,
    /// A cache of the findings before any fix, by view and real path.
    findings: FxHashMap<(usize, Arc<Path>), Vec<Finding>>,
}

/// A file with a batch's edits applied.
struct Edited<'a> {
    batch: &'a FileBatch<'a>,
    result: Arc<File>,
    spans: EditedSpans,
}

impl<'w> Trials<'w> {
    pub fn new(workspace: &'w mut Workspace) -> Trials<'w> {
        Trials { workspace, findings: FxHashMap::default() }
    }

    /// What is wrong with applying the batch, or nothing if it passes. The workspace is left as it was.
    pub(super) fn objections(&mut self, batch: &[&Candidate]) -> Vec<Objection> {
        let files = batch::by_file(batch.iter().map(|candidate| &candidate.fix));
        let Some(texts) = batch::new_texts(&files) else {
            return vec![Objection { verdict: Verdict::Rejected(Rejection::Overlap), fix: None }];
        };
        let targets = || batch.iter().filter_map(|candidate| candidate.finding);
        let mut targeted: PathMap<FxHashSet<&str>> = PathMap::default();
        for target in targets() {
            targeted.get_or_default(target.file.real.clone()).insert(target.rule.name);
        }
        let is_targeted =
            |real: &Path, rule: &Rule| targeted.get(real).is_some_and(|rules| rules.contains(rule.name));
        let matters =
            |found: &Finding| found.severity == Severity::Error || is_targeted(&found.file.real, found.rule);
        let is_for_bulk = batch.iter().any(|candidate| candidate.fix.is_for_bulk());

        let overlay = self.workspace.overlay(texts);
        let workspace = &*self.workspace;
        let regions = workspace.regions(&overlay, targets().map(|finding| &finding.file.real));
        let observe = |region| {
            let (setup, files) = (workspace.view_of(region).setup_if_trusted(), workspace.files_in(region));
            let found = files.iter().flat_map(|real| {
                workspace.unsilenced_findings(region, real, &|rule| is_targeted(real, rule))
            });
            let found = Vec::from_iter(found.filter(matters));
            (found, is_for_bulk.then(|| (guards::granted(setup), Winners::of(setup, &files))))
        };
        let after: Vec<_> = regions.iter().map(observe).collect();
        let edited = files.iter().map(|batch| {
            let result = workspace.disk.file(&batch.file.path).unwrap_or(batch.file.clone());
            (&*batch.file.real, Edited { batch, result, spans: batch.new_spans() })
        });
        let edited: FxHashMap<&Path, Edited> = edited.collect();
        self.workspace.revert(overlay);

        let mut objections = Vec::new();
        for (region, (found, resolved)) in regions.iter().zip(&after) {
            if !found.is_empty() {
                objections.extend(self.finding_objections(region, found, matters, batch, &edited));
            }
            let Some((permissions, winners)) = resolved else { continue };
            let before = self.workspace.view_of(region).setup_if_trusted();
            let widening =
                guards::resolved_widening(&guards::granted(before), permissions).map(str::to_owned);
            let reason = widening.or_else(|| winners.change_from(before));
            objections.extend(reason.map(|reason| Objection { verdict: Verdict::Manual(reason), fix: None }));
        }
        if let Some(region) = regions.first().filter(|_| is_for_bulk) {
            let setups = Vec::from_iter(self.workspace.view_of(region).setups());
            let is_setting =
                |path: &[&str]| setups.iter().any(|it| it.facts.keys.get(Scope::Config, path).is_some());
            objections.extend(edited.values().flat_map(|file| file.guarded_changes(is_setting)));
        }
        objections
    }

    /// Objects to each targeted finding that stays, and to each new error.
    fn finding_objections(
        &mut self,
        region: &Region,
        after: &[Finding],
        matters: impl Fn(&Finding) -> bool,
        batch: &[&Candidate],
        edited: &FxHashMap<&Path, Edited>,
    ) -> Vec<Objection> {
        let flagged = FxHashSet::from_iter(after.iter().map(|found| &found.file.real));
        let mut known = FxHashSet::from_iter(self.workspace.files_in(region));
        known.retain(|real| flagged.contains(real));
        let mut before = Vec::new();
        for real in &known {
            let all = self.findings.entry((region.view, real.clone()));
            let all = all.or_insert_with(|| self.workspace.unsilenced_findings(region, real, &|_| true));
            before.extend(all.iter().filter(|finding| matters(finding)).cloned());
        }
        let changed = difference(&before, after, &Renames::default());
        // A file that the fix only brings into view had its errors all along.
        let is_watched = |real: &Arc<Path>| known.contains(real) || edited.contains_key(&**real);
        let errors =
            changed.new.iter().filter(|new| new.severity == Severity::Error && is_watched(&new.file.real));
        let errors =
            errors.filter_map(|error| new_error_objection(error, batch, edited.get(&*error.file.real)));
        errors.chain(objections_to_useless_fixes(batch, &before, &changed.gone)).collect()
    }
}

impl Edited<'_> {
    /// Objects to the file's guarded changes, even overridden ones: another project may lack the overriding layer.
    fn guarded_changes(&self, is_setting: impl Fn(&[&str]) -> bool) -> Vec<Objection> {
        let (old, new, old_spans) =
            (&self.batch.file.document, &self.result.document, self.batch.old_spans());
        let changes =
            changed_values(&old.root, &new.root).into_iter().filter(|change| is_setting(&change.path));
        let objections = changes.filter_map(|change| {
            let reason = guards::of_setting(&change)?;
            let fix = match change.after {
                Some(entry) => self.spans.fix_on(new.lines_of(entry.key_span)),
                None => old_spans.fix_on(old.lines_of(change.before?.key_span)),
            };
            Some(Objection { verdict: Verdict::Manual(reason.to_owned()), fix })
        });
        objections.collect()
    }
}

fn new_error_objection(error: &Finding, batch: &[&Candidate], file: Option<&Edited>) -> Option<Objection> {
    // Repairing the syntax only reveals the other errors, and doesn't cause them.
    if batch[0].repairs_syntax() && !error.rule.is_about_syntax() {
        return None;
    }
    let fix = file.and_then(|file| file.spans.fix_on(error.file.document.lines_of(error.span)));
    let had_error = fix.and_then(|fix| batch[fix].finding).is_some_and(|old| old.severity == Severity::Error);
    let verdict = match error.rule.name {
        "duplicate-agent" if batch[0].fix.is_for_bulk() => {
            Verdict::Manual("another agent has this name".into())
        }
        _ if had_error && !error.rule.is_about_syntax() => {
            Verdict::Manual(format!("the line has another error: {}", error.message))
        }
        _ => Verdict::Rejected(Rejection::NewError(error.message.clone())),
    };
    Some(Objection { verdict, fix })
}

/// Objects to each fix that removes no finding of its rule at its place.
fn objections_to_useless_fixes(
    batch: &[&Candidate],
    before: &[Finding],
    gone: &[&Finding],
) -> Vec<Objection> {
    let place = |finding: &Finding| (finding.file.real.clone(), finding.rule.name, finding.span);
    let mut staying = FxHashSet::from_iter(before.iter().map(place));
    gone.iter().for_each(|finding| _ = staying.remove(&place(finding)));
    let stays = |target: &Finding| staying.contains(&place(target));
    let unsettled = (0..batch.len()).filter(|&fix| batch[fix].finding.is_some_and(stays));
    unsettled
        .map(|fix| Objection { verdict: Verdict::Rejected(Rejection::FindingStays), fix: Some(fix) })
        .collect()
}
