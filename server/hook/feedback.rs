//! Describes new findings to the model, each with the edit that fixes it.

use std::ops::Range;
use std::path::Path;

use super::quoting::Censor;
use crate::apply;
use crate::codex::layers::DOT_CODEX;
use crate::fixes::{FileEdits, Fix, Safety};
use crate::rules::{Finding, Severity};
use crate::scope::{Bounds, Exclusions};
use crate::secrets::{self, Prose};
use crate::syntax::changed_lines;
use crate::text::count;
use crate::workspace::Workspace;

const MOST_FINDINGS: usize = 8;
const MOST_EDITED_LINES: usize = 8;

/// Only a person may settle these, though a model could edit its way out of them.
const ABOUT_TRUST: [&str; 2] = ["untrusted-hook", "project-not-trusted"];

/// One finding, as the model reads it.
pub struct Feedback {
    severity: Severity,
    /// `None` for the findings past `MOST_FINDINGS`, which are only counted.
    text: Option<String>,
}

pub fn message(mut items: Vec<Feedback>) -> Option<String> {
    items.sort_by_key(|item| item.severity);
    let told: Vec<&str> = items.iter().filter_map(|item| item.text.as_deref()).take(MOST_FINDINGS).collect();
    let rest = match items.len() - told.len() {
        0 => String::new(),
        more => format!("\nand {more} more, which `codex-agents-lsp check` lists"),
    };
    let problems = count(items.len(), "new problem");
    (!told.is_empty())
        .then(|| format!("codex-agents-lsp found {problems} in Codex's files:\n{}{rest}", told.join("\n")))
}

pub fn describe(workspace: &mut Workspace, findings: &[Finding], cwd: &Path) -> Vec<Feedback> {
    if findings.is_empty() {
        return Vec::new();
    }
    let mut worst_first: Vec<&Finding> = findings.iter().collect();
    worst_first.sort_by_key(|finding| finding.severity);
    let told = &worst_first[..findings.len().min(MOST_FINDINGS)];
    // An edit outside the folders that the call has touched, as in the user's own config, is for the user to allow.
    let folder_of = |finding: &&Finding| {
        let path = &finding.file.path;
        path.ancestors().find(|step| step.ends_with(DOT_CODEX)).unwrap_or(path).to_owned()
    };
    let bounds = Bounds::of(workspace, &Vec::from_iter(told.iter().map(folder_of)), Exclusions::default());
    let offers = apply::offers(workspace, told, &bounds, |_| 1);
    let cwd = dunce::canonicalize(cwd).unwrap_or_else(|_| cwd.into());
    let describer = Describer { censor: Censor::of(workspace), cwd: &cwd };
    let feedback = |(index, finding): (usize, &Finding)| Feedback {
        severity: finding.severity,
        text: offers.get(index).map(|fixes| describer.finding(finding, fixes.first())),
    };
    worst_first.into_iter().enumerate().map(feedback).collect()
}

struct Describer<'a> {
    censor: Censor,
    cwd: &'a Path,
}

impl Describer<'_> {
    fn finding(&self, finding: &Finding, fix: Option<&Fix>) -> String {
        let (path, line) = (
            self.censor.path(&finding.file.path, self.cwd),
            finding.file.document.position(finding.span.start).0,
        );
        let (severity, rule) = (finding.severity.name(), finding.rule.name);
        let remedy = match fix {
            _ if ABOUT_TRUST.contains(&rule) => "\n  Tell the user: trust is theirs to give.".to_owned(),
            None => String::new(),
            Some(fix) if fix.safety == Safety::Manual => {
                format!("\n  ask the user first: {}", self.censor.text(&fix.title))
            }
            Some(fix) => format!(
                "\n  fix: {}",
                self.edits(finding, fix).unwrap_or_else(|| self.censor.text(&fix.title))
            ),
        };
        format!("{path}:{line}: {severity}[{rule}]: {}{remedy}", self.censor.text(&finding.message))
    }

    /// The fix's edits in words. `None` unless every edit is safe to quote.
    fn edits(&self, finding: &Finding, fix: &Fix) -> Option<String> {
        let in_file = |change: &FileEdits| {
            let edits = self.edits_in(change)?.join("; ");
            let is_elsewhere = change.file.real != finding.file.real;
            Some(if is_elsewhere {
                format!("in {}, {edits}", self.censor.path(&change.file.path, self.cwd))
            } else {
                edits
            })
        };
        Some(fix.changes.iter().map(in_file).collect::<Option<Vec<_>>>()?.join("; "))
    }

    fn edits_in(&self, change: &FileEdits) -> Option<Vec<String>> {
        let after = change.result()?;
        let [old, new] = [&*change.file.document.text, &after].map(trimmed_lines);
        let changes = changed_lines(&old, &new);
        let masked = secrets::before_and_after(&change.file, &after, &changes, Prose::Hidden);
        let [old_masked, new_masked] = masked.each_ref().map(|text| trimmed_lines(text));
        let describe = |(from, to): (Range<usize>, Range<usize>)| {
            let is_shown = |text: &str, masked: &[&str]| {
                self.censor.is_quotable(text) && masked.iter().any(|line| line.contains(text))
            };
            let quote = |lines: &[&str], masked: &[&str]| {
                let written = lines.iter().filter(|line| !line.is_empty());
                let quoted: Option<Vec<_>> =
                    written.map(|line| is_shown(line, masked).then(|| format!("`{line}`"))).collect();
                quoted.filter(|lines| lines.len() <= MOST_EDITED_LINES).map(|lines| lines.join(", then "))
            };
            let (old_masked, new_masked) = (old_masked.get(from.clone())?, new_masked.get(to.clone())?);
            let place = if from.len() > 1 {
                format!("lines {} to {}", from.start + 1, from.end)
            } else {
                format!("line {}", from.end)
            };
            match (&old[from.clone()], &new[to.clone()], quote(&new[to], new_masked)) {
                (_, [], _) => Some(format!("delete {place}")),
                ([], _, Some(added)) if from.start == 0 => Some(format!("at the top, add {added}")),
                ([], _, Some(added)) => Some(format!("after {place}, add {added}")),
                (removed, _, Some(added)) => Some(match quote(removed, old_masked) {
                    Some(removed) => format!("on {place}, replace {removed} with {added}"),
                    None => format!("replace {place} with {added}"),
                }),
                ([old_line], [new_line], None) => {
                    let (removed, added) = differing_words(old_line, new_line);
                    (!removed.is_empty() && is_shown(removed, old_masked) && is_shown(added, new_masked))
                        .then(|| format!("on {place}, replace `{removed}` with `{added}`"))
                }
                _ => None,
            }
        };
        let edits: Option<Vec<_>> = changes.into_iter().map(describe).collect();
        edits.filter(|edits| (1..=MOST_EDITED_LINES).contains(&edits.len()))
    }
}

fn trimmed_lines(text: &str) -> Vec<&str> {
    text.lines().map(|line| line.trim_start_matches('\u{feff}').trim()).collect()
}

/// Two lines without the words that both start or end with.
fn differing_words<'a>(old: &'a str, new: &'a str) -> (&'a str, &'a str) {
    let is_gap = |letter: char| " =:,".contains(letter);
    let shared = |pairs: &mut dyn Iterator<Item = (&str, &str)>| {
        pairs.take_while(|(a, b)| a == b).map(|(a, _)| a.len()).sum::<usize>()
    };
    let start = shared(&mut old.split_inclusive(is_gap).zip(new.split_inclusive(is_gap)));
    let (old, new) = (&old[start..], &new[start..]);
    let end = shared(&mut old.split_inclusive(is_gap).rev().zip(new.split_inclusive(is_gap).rev()));
    (old[..old.len() - end].trim_end_matches(is_gap), new[..new.len() - end].trim_end_matches(is_gap))
}
