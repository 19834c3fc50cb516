//! Applies fixes a batch at a time, until none is left.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::batch::{self, Candidate};
use super::fixer::AppliedFix;
use super::trial::Trials;
use super::{Bounds, Fixer, Rejection, grade};
use crate::analysis::FileKind;
use crate::fixes::{FileEdits, Fix, Safety};
use crate::rules::{self, Finding, Severity};
use crate::syntax::difference;
use crate::workspace::Workspace;

/// One fix can enable a fix of an earlier rule, so passes repeat. These limits only guard against a cycle.
const MOST_PASSES: usize = 10;
const MOST_BATCHES: usize = 1_000;

/// Which fixes to apply.
pub struct Selection {
    /// `Safe` or `Unsafe`.
    pub up_to: Safety,
    /// The rules to fix, or all if empty. With `Unsafe`, naming a rule also applies its removals and moves, and fixes
    /// its info and hints.
    pub rules: Vec<&'static str>,
    pub bounds: Bounds,
    /// The fixes that the user has ticked, by the real path of their finding's file and their title.
    pub only: Option<FxHashSet<(PathBuf, String)>>,
}

impl Selection {
    pub fn up_to(safety: Safety, bounds: Bounds) -> Selection {
        Selection { up_to: safety, rules: Vec::new(), bounds, only: None }
    }

    fn admits(&self, fix: &Fix) -> bool {
        fix.safety <= self.up_to
            || fix.is_selectable && self.up_to >= Safety::Unsafe && !self.rules.is_empty()
    }

    fn is_ticked(&self, Candidate { fix, finding }: &Candidate) -> bool {
        let ticked = self.only.as_ref().zip(*finding);
        ticked.is_none_or(|(only, finding)| {
            only.contains(&(finding.file.real.to_path_buf(), fix.title.clone()))
        })
    }

    fn includes(&self, finding: &Finding) -> bool {
        let is_named = self.rules.contains(&finding.rule.name);
        match finding.severity {
            Severity::Error | Severity::Warning => is_named || self.rules.is_empty(),
            Severity::Info | Severity::Hint => is_named && self.up_to >= Safety::Unsafe,
        }
    }
}

/// The edits that all the safe fixes of one file add up to. The workspace is left as it was.
pub fn safe_edits(workspace: &mut Workspace, real: &Arc<Path>) -> Option<FileEdits> {
    let mut fixer = Fixer::without_summary(workspace);
    fixer.fix_all(|_| vec![real.clone()], &Selection::up_to(Safety::Safe, Bounds::within(real)));
    let fixed = fixer.finish_and_revert().files.pop()?;
    let edits = difference(&fixed.original.document.text, &fixed.result.document.text);
    Some(FileEdits { file: fixed.original, edits })
}

impl Fixer<'_> {
    /// Applies each finding's best fix that passes its trial, if `selection` admits it. `files` gives real paths, and
    /// is called again on each pass, because a fix can bring a file into a set-up.
    pub fn fix_all(&mut self, files: impl Fn(&Workspace) -> Vec<Arc<Path>>, selection: &Selection) {
        for _ in 0..MOST_PASSES {
            let files = files(self.workspace);
            let pending = self.files_to_fix(&files, selection);
            let mut is_settled = true;
            // Syntax and keys are fixed before models and prices, and a config before its agents.
            for rule in rules::names() {
                for of_agents in [false, true] {
                    let of_rule = pending.iter().filter(|it| (it.rule, it.is_agent) == (rule, of_agents));
                    let files = Vec::from_iter(of_rule.map(|it| it.real));
                    let batches = (0..MOST_BATCHES).take_while(|_| self.fix_batch(&files, rule, selection));
                    is_settled &= batches.count() == 0;
                }
            }
            if is_settled {
                break;
            }
        }
    }

    fn files_to_fix<'f>(&self, files: &'f [Arc<Path>], selection: &Selection) -> Vec<FileToFix<'f>> {
        let mut pending = Vec::new();
        for real in files {
            let findings = self.workspace.findings_with(real, &|_| false);
            let selected = findings.iter().filter(|finding| selection.includes(finding));
            let rules: FxHashSet<_> = selected.map(|finding| finding.rule.name).collect();
            let is_agent =
                || self.workspace.contexts(real).iter().any(|cx| cx.subject.kind() == FileKind::Agent);
            pending.extend(rules.into_iter().map(|rule| FileToFix { real, rule, is_agent: is_agent() }));
        }
        pending
    }

    /// Returns whether it applied anything.
    fn fix_batch(&mut self, files: &[&Path], rule: &str, selection: &Selection) -> bool {
        let is_wanted = |finding: &Finding| finding.rule.name == rule && selection.includes(finding);
        let found = files.iter().flat_map(|real| self.workspace.findings_with(real, &is_wanted));
        let may_apply = |finding: &Finding| finding.fixes.iter().any(|fix| selection.admits(fix));
        let findings: Vec<Finding> = found.filter(may_apply).collect();

        let mut trials = Trials::new(self.workspace);
        let mut chosen = best_fixes(&mut trials, &findings);
        chosen.retain(|candidate| selection.admits(&candidate.fix) && selection.is_ticked(candidate));
        chosen.retain(|candidate| {
            let outside = selection.bounds.outside(&candidate.fix);
            self.notes.extend(outside.map(|file| selection.bounds.refusal(file)));
            outside.is_none()
        });
        let mut seen = FxHashSet::default();
        let distinct = (0..chosen.len()).filter(|&index| seen.insert(grade::identity(&chosen[index])));
        let Some(first) = batch::partition(&chosen, distinct, 1).pop() else { return false };
        let mut members: Vec<&Candidate> = first.into_iter().map(|index| &chosen[index]).collect();
        // Each fix has passed in some batch. Check them together.
        while members.len() > 1 && !trials.objections(&members).is_empty() {
            members.truncate(members.len() / 2);
        }
        self.commit(&Vec::from_iter(members.iter().map(|member| &member.fix)));
        self.applied.extend(members.iter().filter_map(|Candidate { fix, finding }| {
            Some(AppliedFix { file: (*finding)?.file.clone(), title: fix.title.clone(), safety: fix.safety })
        }));
        true
    }
}

/// A file that has findings of a rule.
struct FileToFix<'a> {
    real: &'a Path,
    rule: &'static str,
    is_agent: bool,
}

/// Each finding's first fix that passes. A later fix is never preferred for being safer: it does something else.
fn best_fixes<'a>(trials: &mut Trials, findings: &'a [Finding]) -> Vec<Candidate<'a>> {
    let mut best: Vec<Option<Candidate>> = vec![None; findings.len()];
    let mut open: Vec<usize> = (0..findings.len()).collect();
    for rank in 0.. {
        open.retain(|&index| rank < findings[index].fixes.len());
        if open.is_empty() {
            break;
        }
        let candidate = |&index: &usize| Candidate {
            fix: findings[index].fixes[rank].clone(),
            finding: Some(&findings[index]),
        };
        let graded = grade::all(trials, &Vec::from_iter(open.iter().map(candidate)));
        for (index, graded) in std::mem::take(&mut open).into_iter().zip(graded) {
            match graded {
                Ok(fix) => best[index] = Some(Candidate { fix, finding: Some(&findings[index]) }),
                Err(Rejection::Untried) => {}
                Err(_) => open.push(index),
            }
        }
    }
    best.into_iter().flatten().collect()
}
