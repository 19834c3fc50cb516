//! Tries fixes in memory, applies them in bulk or for `set`, and writes files. Every fix that is shown or applied comes
//! through here: its finding must go, no error may appear, and a risky change makes it manual.

mod batch;
mod bulk;
mod fixer;
mod grade;
mod guards;
mod replace_model;
pub mod set;
#[cfg(test)]
mod tests;
mod trial;
mod winners;
pub mod write;

use std::fmt;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::fixes::{Fix, Safety};
use crate::rules::{Finding, Severity};
use crate::scope::Bounds;
use crate::workspace::Workspace;
use batch::Candidate;
pub use bulk::{Selection, safe_edits};
pub use fixer::{Fixed, FixedFile, Fixer};
pub use replace_model::model_named;
pub use trial::Trials;

/// Why a fix is not applied.
#[derive(Clone, Debug, PartialEq)]
pub enum Rejection {
    /// Holds the message of the error that the fix would cause.
    NewError(String),
    FindingStays,
    Overlap,
    SyntaxError,
    /// Too many other fixes edit the same place, or fail in the same file.
    Untried,
}

impl fmt::Display for Rejection {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Rejection::NewError(message) => write!(out, "it would bring an error: {message}"),
            Rejection::FindingStays => out.write_str("it would not help"),
            Rejection::SyntaxError => {
                out.write_str("the file has a syntax error, which must be mended first")
            }
            Rejection::Untried => out.write_str("it was not tried"),
            Rejection::Overlap => out.write_str("its edits overlap"),
        }
    }
}

impl std::error::Error for Rejection {}

impl Trials<'_> {
    /// The fix with its final grade. With no finding to settle, it only has to do no harm.
    pub fn grade_one(&mut self, fix: &Fix, finding: Option<&Finding>) -> Result<Fix, Rejection> {
        grade::all(self, &[Candidate { fix: fix.clone(), finding }]).remove(0)
    }

    /// Keeps only the fixes of each finding that pass their trial, and gives them their final grades.
    pub fn grade(&mut self, findings: &mut [Finding]) {
        let candidates = findings.iter().flat_map(|finding| {
            finding.fixes.iter().map(|fix| Candidate { fix: fix.clone(), finding: Some(finding) })
        });
        let mut results = grade::all(self, &Vec::from_iter(candidates)).into_iter();
        for finding in findings {
            // Stop at an untried fix, or a later one would wrongly seem the best.
            let own = Vec::from_iter(results.by_ref().take(finding.fixes.len())).into_iter();
            finding.fixes =
                own.take_while(|result| !matches!(result, Err(Rejection::Untried))).flatten().collect();
        }
    }

    /// Like `grade`, for the first `most` fixes of each finding. Later fixes are tried only if one of those fails.
    fn grade_best(&mut self, findings: &mut [Finding], most: impl Fn(&Finding) -> usize) {
        let has_more = |(_, finding): &(usize, &Finding)| finding.fixes.len() > most(finding);
        let with_more =
            findings.iter().enumerate().filter(has_more).map(|(index, finding)| (index, finding.clone()));
        let with_more = Vec::from_iter(with_more);
        let keep_best = |finding: &mut Finding| finding.fixes.truncate(most(finding));
        findings.iter_mut().for_each(keep_best);
        self.grade(findings);
        let falls_short = |(index, finding): &(usize, Finding)| findings[*index].fixes.len() < most(finding);
        let (indices, mut again): (Vec<_>, Vec<_>) = with_more.into_iter().filter(falls_short).unzip();
        self.grade(&mut again);
        again.iter_mut().for_each(keep_best);
        indices.into_iter().zip(again).for_each(|(index, finding)| findings[index] = finding);
    }
}

/// The graded fixes to show with each finding, at most `most` of them. A fix outside `bounds` becomes manual. Each
/// finding costs a trial, so pass only the findings whose fixes are shown.
pub fn offers(
    workspace: &mut Workspace,
    findings: &[&Finding],
    bounds: &Bounds,
    most: impl Fn(&Finding) -> usize,
) -> Vec<Vec<Fix>> {
    let mut by_file: FxHashMap<&Path, FxHashSet<_>> = FxHashMap::default();
    for finding in findings {
        by_file.entry(&finding.file.real).or_default().insert((finding.rule.name, finding.span));
    }
    let mut fixes = FxHashMap::default();
    for (real, wanted) in by_file {
        let found =
            workspace.findings_with(real, &|finding| wanted.contains(&(finding.rule.name, finding.span)));
        fixes.extend(
            found.into_iter().map(|found| ((real, found.rule.name, found.span, found.message), found.fixes)),
        );
    }
    let with_fixes = findings.iter().map(|&finding| {
        let identity = (&*finding.file.real, finding.rule.name, finding.span, finding.message.clone());
        Finding { fixes: fixes.remove(&identity).unwrap_or_default(), ..finding.clone() }
    });
    let mut with_fixes: Vec<Finding> = with_fixes.collect();
    Trials::new(workspace).grade_best(&mut with_fixes, most);
    let offer = |fix: Fix, severity| match bounds.outside(&fix).filter(|_| fix.is_for_bulk()).cloned() {
        Some(file) => fix.manual_because(bounds.reason_to_leave(&file)),
        // Info and hints are fixed only with `--select` and `--unsafe-fixes`.
        None if severity > Severity::Warning => Fix { safety: fix.safety.max(Safety::Unsafe), ..fix },
        None => fix,
    };
    let of_finding = |found: Finding| found.fixes.into_iter().map(|fix| offer(fix, found.severity)).collect();
    with_fixes.into_iter().map(of_finding).collect()
}
