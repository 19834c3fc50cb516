//! Findings that share a cause, which the terminal shows once.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Position;
use crate::rules::{Finding, Severity};
use crate::text::{count, list};

/// Errors with one cause are grouped only if there are at least this many.
const FEWEST_GROUPED_ERRORS: usize = 3;
const MOST_NAMED: usize = 3;

pub struct FindingGroup<'a> {
    pub first: &'a Finding,
    pub others: Vec<&'a Finding>,
}

/// The least severe come first, so that errors end up next to the prompt.
pub fn by_cause(findings: &[Finding]) -> Vec<FindingGroup<'_>> {
    fn key(finding: &Finding) -> (&str, Severity, &str) {
        let cause = finding.cause.as_ref();
        (finding.rule.name, finding.severity, cause.map_or(&finding.message, |cause| &cause.shared))
    }
    let mut alike: FxHashMap<_, Vec<&Finding>> = FxHashMap::default();
    findings.iter().for_each(|finding| alike.entry(key(finding)).or_default().push(finding));
    let mut groups = Vec::new();
    for first in findings {
        let all = &alike[&key(first)];
        if first.severity == Severity::Error && all.len() < FEWEST_GROUPED_ERRORS {
            groups.push(FindingGroup { first, others: Vec::new() });
        } else if std::ptr::eq(all[0], first) {
            groups.push(FindingGroup { first, others: all[1..].to_vec() });
        }
    }
    groups.sort_by_key(|group| Reverse(group.first.severity));
    groups
}

/// The first finding of each file. `findings` must be grouped by file.
fn by_file<'a>(findings: &[&'a Finding]) -> impl Iterator<Item = &'a Finding> {
    findings.chunk_by(|a, b| a.file.is_at(&b.file.real)).map(|of_file| of_file[0])
}

impl FindingGroup<'_> {
    /// Where the other findings are: `at line 9, and in 4 more agents: b.toml, c.toml, d.toml, …`.
    pub fn elsewhere(&self) -> Option<String> {
        let (here, away): (Vec<&Finding>, Vec<_>) =
            self.others.iter().partition(|other| other.file.is_at(&self.first.file.real));
        let lines = here.iter().map(|other| Position::of(&other.file, other.span).line.to_string());
        let lines = (!here.is_empty() && self.other_subjects().is_none())
            .then(|| format!("at {} {}", if here.len() == 1 { "line" } else { "lines" }, some_of(lines)));
        let files = Vec::from_iter(by_file(&away));
        let noun = if files.iter().all(|other| other.is_in_agent) { "more agent" } else { "more file" };
        let names = files.iter().map(|other| match other.is_in_agent {
            true => other.file.path.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            false => Position::of(&other.file, other.span).file,
        });
        let files =
            (!files.is_empty()).then(|| format!("in {}: {}", count(files.len(), noun), some_of(names)));
        let parts = Vec::from_iter([self.other_subjects(), lines, files].into_iter().flatten());
        (!parts.is_empty()).then(|| parts.join("; "))
    }

    /// Names what the other findings are about, where that differs from the first, so that grouping hides nothing.
    fn other_subjects(&self) -> Option<String> {
        let mut seen = FxHashSet::from_iter([self.first.cause.as_ref()?.subject.as_ref()?]);
        let subjects = self.others.iter().filter_map(|other| other.cause.as_ref()?.subject.as_ref());
        let subjects = Vec::from_iter(subjects.filter(|subject| seen.insert(subject)));
        (!subjects.is_empty()).then(|| format!("for {}", list(subjects, "and")))
    }

    /// `12 agents`, for a group that is shown on one line.
    pub fn extent(&self) -> Option<String> {
        let all = [&[self.first], &self.others[..]].concat();
        let agents = by_file(&all).filter(|finding| finding.is_in_agent).count();
        let in_configs = all.iter().filter(|finding| !finding.is_in_agent).count();
        let counts =
            [(agents, "agent"), (in_configs, "config line")].into_iter().filter(|(number, _)| *number > 0);
        let counts = list(counts.map(|(number, noun)| count(number, noun)), "and");
        let subjects = self.other_subjects().map(|subjects| format!(", also {subjects}")).unwrap_or_default();
        (!self.others.is_empty()).then(|| counts + &subjects)
    }
}

fn some_of(names: impl ExactSizeIterator<Item = String>) -> String {
    let rest = if names.len() > MOST_NAMED { ", … (`--format concise` lists all)" } else { "" };
    Vec::from_iter(names.take(MOST_NAMED)).join(", ") + rest
}
