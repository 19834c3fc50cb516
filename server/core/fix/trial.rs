//! Tries a batch of fixes in memory, against all findings, silenced ones too, and against what Codex resolves.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::{self, Candidate, FileBatch};
use super::effects::{Effects, FixEffect};
use super::observation::SetupState;
use super::{Rejection, guards};
use crate::codex::PathMap;
use crate::codex::disk::{Disk, File};
use crate::codex::keys::Scope;
use crate::core::compare::findings::{Difference, Renames, difference};
use crate::core::compare::settings::area_of;
use crate::fixes::Safety;
use crate::rules::{Finding, Rule, Severity, WantsFixes};
use crate::syntax::Span;
use crate::workspace::{Region, Workspace};

#[derive(Clone)]
pub enum Verdict {
    Unsafe,
    Manual(String),
    Rejected(Rejection),
}

impl Verdict {
    /// Whether it stands in the way of a fix that has this grade.
    pub fn is_worse_than(&self, safety: Safety) -> bool {
        match self {
            Verdict::Unsafe => safety < Safety::Unsafe,
            Verdict::Manual(_) => safety < Safety::Manual,
            Verdict::Rejected(_) => true,
        }
    }
}

/// How closely a verdict can be traced to its cause.
#[derive(Clone)]
pub enum Cause {
    /// By its place in the batch.
    Fix(usize),
    /// It shows in the file with this real path.
    File(Arc<Path>),
    Unknown,
}

pub struct Objection {
    pub verdict: Verdict,
    pub cause: Cause,
}

/// What a batch comes to. The workspace is left as it was.
#[derive(Default)]
pub struct Outcome {
    pub objections: Vec<Objection>,
    /// The errors that it brings, each with its cause. Their offsets are those of the new texts.
    pub errors: Vec<(Finding, Cause)>,
}

/// Trials against one state of a workspace, which share what they learn of that state.
pub struct Trials<'w> {
    workspace: &'w mut Workspace,
    /// With no overlay, by set-up and real path.
    findings: FxHashMap<(usize, Arc<Path>), Vec<Finding>>,
}

impl<'w> Trials<'w> {
    pub fn new(workspace: &'w mut Workspace) -> Trials<'w> {
        Trials { workspace, findings: FxHashMap::default() }
    }

    pub(super) fn objections(&mut self, batch: &[&Candidate]) -> Vec<Objection> {
        self.run(batch, &|_| false).objections
    }

    /// `wanted` picks the errors under the overlay that are to come with their fixes.
    pub(super) fn run(&mut self, batch: &[&Candidate], wanted: WantsFixes) -> Outcome {
        let files = batch::by_file(batch.iter().map(|candidate| &candidate.fix));
        let Some(texts) = batch::new_texts(&files) else {
            let overlap = Objection { verdict: Verdict::Rejected(Rejection::Overlap), cause: Cause::Unknown };
            return Outcome { objections: vec![overlap], ..Outcome::default() };
        };
        let targets = Targets::of(batch);
        let mut targeted: PathMap<FxHashSet<&str>> = PathMap::default();
        for target in targets.findings() {
            targeted.get_or_default(target.file.real.clone()).insert(target.rule.name);
        }
        let is_among = |rules: Option<&FxHashSet<&str>>, rule: &Rule| {
            rules.is_some_and(|rules| rules.contains(rule.name))
        };
        let matters = |found: &Finding| {
            found.severity == Severity::Error || is_among(targeted.get(&found.file.real), found.rule)
        };
        let has_safe_fix = batch.iter().any(|candidate| candidate.fix.safety == Safety::Safe);

        let overlay = self.workspace.overlay(texts);
        let workspace = &*self.workspace;
        let regions = workspace.regions(&overlay, targets.findings().map(|finding| &finding.file.real));
        let observe = |region| {
            let seen = SetupState::of(workspace, region, has_safe_fix);
            let found = seen.files.iter().flat_map(|real| {
                let rules = targeted.get(real);
                workspace.unsilenced_findings(region, real, &|rule| is_among(rules, rule), wanted)
            });
            (Vec::from_iter(found.filter(matters)), seen)
        };
        let after: Vec<_> = regions.iter().map(observe).collect();
        let result = |batch: &FileBatch| workspace.disk.toml(&batch.file.path).unwrap_or(batch.file.clone());
        let results: Vec<Arc<File>> = files.iter().map(result).collect();
        self.workspace.revert(overlay);

        let edited: FxHashSet<&Path> = files.iter().map(|batch| &*batch.file.real).collect();
        let (mut objections, mut errors, mut codex_started) = (Vec::new(), Vec::new(), true);
        for (region, (found_after, after)) in regions.iter().zip(&after) {
            let before = SetupState::of(self.workspace, region, has_safe_fix);
            if !found_after.is_empty() {
                // Only the error of two agents with one name can have come from another file.
                let may_have_moved = found_after.iter().any(is_duplicate);
                let flagged = FxHashSet::from_iter(found_after.iter().map(|found| &found.file.real));
                let compared = before.files.iter().filter(|real| may_have_moved || flagged.contains(real));
                let (found_before, renames) =
                    (self.findings_before(region, compared, matters), Renames::default());
                let changed = difference(&found_before, found_after, &renames);
                let known = FxHashSet::from_iter(before.files.iter().map(|real| &**real));
                errors.extend(new_errors(&changed, |real| known.contains(real) || edited.contains(real)));
                objections.extend(targets.unsettled(&found_before, &changed.gone));
            }
            objections.extend(before.changes_to(after));
            codex_started &= before.parent.status.works();
        }

        let effects = Effects::of(batch.len(), &files, &results);
        let setups = regions.iter().take(1).flat_map(|region| self.workspace.view_of(region).setups());
        let keys: Vec<_> = setups.map(|setup| &setup.facts.keys).collect();
        let is_setting = |path: &[&str]| keys.iter().any(|keys| keys.get(Scope::Config, path).is_some());
        objections.extend(of_values(&effects, is_setting, codex_started));
        Outcome::new(objections, effects.culprits(&errors), errors)
    }

    fn findings_before<'f>(
        &mut self,
        region: &Region,
        files: impl Iterator<Item = &'f Arc<Path>>,
        matters: impl Fn(&Finding) -> bool,
    ) -> Vec<Finding> {
        let mut found = Vec::new();
        for real in files {
            let known = self.findings.entry((region.view, real.clone()));
            let all = known
                .or_insert_with(|| self.workspace.unsilenced_findings(region, real, &|_| true, &|_| false));
            found.extend(all.iter().filter(|finding| matters(finding)).cloned());
        }
        found
    }
}

impl Outcome {
    /// Each new error is one more objection.
    fn new(mut objections: Vec<Objection>, culprits: Vec<Option<usize>>, errors: Vec<Finding>) -> Outcome {
        let with_cause = |(error, culprit): (Finding, Option<usize>)| {
            let cause = culprit.map_or_else(|| Cause::File(error.file.real.clone()), Cause::Fix);
            (error, cause)
        };
        let errors: Vec<_> = errors.into_iter().zip(culprits).map(with_cause).collect();
        objections.extend(errors.iter().map(|(error, cause)| Objection {
            verdict: Verdict::Rejected(Rejection::NewError(error.message.clone())),
            cause: cause.clone(),
        }));
        Outcome { objections, errors }
    }
}

/// The findings that a batch must settle, each with the place of its fix in the batch.
struct Targets<'a>(FxHashMap<FileRuleAndSpan<'a>, Vec<(usize, &'a Finding)>>);

type FileRuleAndSpan<'a> = (&'a Path, &'static str, Span);

impl<'a> Targets<'a> {
    fn of(batch: &[&Candidate<'a>]) -> Targets<'a> {
        let mut targets: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for (place, finding) in
            batch.iter().enumerate().filter_map(|(place, member)| Some((place, member.finding?)))
        {
            targets
                .entry((&*finding.file.real, finding.rule.name, finding.span))
                .or_default()
                .push((place, finding));
        }
        Targets(targets)
    }

    fn findings(&self) -> impl Iterator<Item = &'a Finding> {
        self.0.values().flatten().map(|&(_, finding)| finding)
    }

    fn unsettled(&self, before: &[Finding], gone: &[&Finding]) -> Vec<Objection> {
        let gone: FxHashSet<_> = gone.iter().map(|&finding| std::ptr::from_ref(finding)).collect();
        let mut objections = Vec::new();
        for stays in before.iter().filter(|&finding| !gone.contains(&std::ptr::from_ref(finding))) {
            let here = self.0.get(&(&*stays.file.real, stays.rule.name, stays.span)).into_iter().flatten();
            // A finding of several releases has them added to its message.
            let same = here.filter(|(_, target)| target.message.starts_with(&stays.message));
            let verdict = Verdict::Rejected(Rejection::FindingStays);
            objections.extend(
                same.map(|&(place, _)| Objection { verdict: verdict.clone(), cause: Cause::Fix(place) }),
            );
        }
        objections
    }
}

/// A file that the fix only brings into view had its errors all along, so it isn't watched.
fn new_errors(changed: &Difference, is_watched: impl Fn(&Path) -> bool) -> Vec<Finding> {
    // Fixing the first of two agents with one name only moves their error to the second.
    let duplicates = |findings: &[&Finding]| findings.iter().filter(|finding| is_duplicate(finding)).count();
    let has_moved = duplicates(&changed.new) <= duplicates(&changed.gone);
    let is_harm = move |finding: &&&Finding| {
        finding.severity == Severity::Error
            && is_watched(&finding.file.real)
            && !(has_moved && is_duplicate(finding))
    };
    changed.new.iter().filter(is_harm).map(|&finding| finding.clone()).collect()
}

fn is_duplicate(finding: &Finding) -> bool {
    finding.rule.name == "duplicate-agent"
}

/// Judges each file by itself, since another project may load it without the layer that overrides it here.
fn of_values(
    effects: &Effects,
    is_setting: impl Fn(&[&str]) -> bool + Copy,
    codex_started: bool,
) -> Vec<Objection> {
    let verdict = |effects: &[FixEffect]| {
        let is_watched =
            |effect: &FixEffect| area_of(&effect.change.path).is_some() && is_setting(&effect.change.path);
        let manual = guards::reason_for_manual(effects, is_setting).map(Verdict::Manual);
        manual.or_else(|| (codex_started && effects.iter().any(is_watched)).then_some(Verdict::Unsafe))
    };
    let of_fixes = effects.by_fix.iter().enumerate().map(|(place, effects)| (Cause::Fix(place), effects));
    let of_files = effects.unowned.iter().map(|effects| (Cause::File(effects[0].file.real.clone()), effects));
    of_fixes
        .chain(of_files)
        .filter_map(|(cause, effects)| Some(Objection { verdict: verdict(effects)?, cause }))
        .collect()
}
