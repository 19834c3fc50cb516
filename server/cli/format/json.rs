//! For scripts: every finding, with its fixes and their edits.

use std::collections::BTreeSet;
use std::io::{self, Write};

use serde::Serialize;

use super::{CheckResult, Position};
use crate::apply;
use crate::cli::terminal;
use crate::codex::Release;
use crate::compare::Changes;
use crate::fixes::{Fix, Safety};
use crate::rules::{Finding, Severity};
use crate::scope::LeftOut;
use crate::secrets::HiddenWords;
use crate::syntax::Edit;
use crate::workspace::Workspace;

#[derive(Serialize)]
struct JsonReport<'a> {
    findings: Vec<FindingRow<'a>>,
    files_checked: usize,
    codex_versions: &'a [Release],
    homes: &'a BTreeSet<String>,
    left_out: &'a [LeftOut],
    confirmed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    not_confirmed_because: Option<&'a String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<&'a Changes>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resolved: Vec<FindingRow<'a>>,
}

#[derive(Serialize)]
struct FindingRow<'a> {
    rule: &'static str,
    severity: Severity,
    message: &'a str,
    #[serde(flatten)]
    at: Position,
    notes: &'a [String],
    related: Vec<Related<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    releases: &'a [Release],
    fixes: Vec<FixRow>,
}

#[derive(Serialize)]
struct FixRow {
    title: String,
    safety: Safety,
    #[serde(skip_serializing_if = "Option::is_none")]
    manual_because: Option<String>,
    edits: Vec<EditRow>,
    /// The edits may hold a secret, so `edits` is left empty.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    edits_withheld: bool,
}

#[derive(Serialize)]
struct EditRow {
    #[serde(flatten)]
    at: Position,
    text: String,
}

#[derive(Serialize)]
struct Related<'a> {
    message: &'a str,
    #[serde(flatten)]
    at: Position,
}

pub fn write(out: &mut dyn Write, result: &CheckResult, workspace: &mut Workspace) -> io::Result<()> {
    let mut findings = rows(&result.findings);
    let offers = apply::offers(workspace, &Vec::from_iter(&result.findings), &result.bounds, |_| usize::MAX);
    let mut hidden = HiddenWords::default();
    for ((row, finding), fixes) in findings.iter_mut().zip(&result.findings).zip(offers) {
        for fix in fixes {
            let written = fix.changes.iter().flat_map(|change| &change.edits).map(|edit| &*edit.text);
            let sources = fix.changes.iter().map(|change| &*change.file).chain([&*finding.file]);
            row.fixes.push(fix_row(hidden.are_copied(written, sources, &fix.title), fix));
        }
    }
    let document = JsonReport {
        findings,
        files_checked: result.files,
        codex_versions: &result.releases,
        homes: &result.homes,
        left_out: &result.left_out,
        confirmed: result.confirmed == Some(Ok(())) && result.files > 0,
        not_confirmed_because: result.confirmed.as_ref().and_then(|confirmed| confirmed.as_ref().err()),
        changes: result.changes.as_ref(),
        resolved: rows(&result.resolved),
    };
    terminal::json(out, &document)
}

fn rows(findings: &[Finding]) -> Vec<FindingRow<'_>> {
    let rows = findings.iter().map(|finding| FindingRow {
        rule: finding.rule.name,
        severity: finding.severity,
        message: &finding.message,
        at: Position::of(&finding.file, finding.span),
        notes: &finding.notes,
        related: finding
            .related
            .iter()
            .map(|(place, message)| Related { message, at: Position::of(&place.file, place.span) })
            .collect(),
        releases: &finding.releases,
        fixes: Vec::new(),
    });
    rows.collect()
}

fn fix_row(edits_withheld: bool, fix: Fix) -> FixRow {
    let mut edits = Vec::new();
    for mut change in fix.changes.into_iter().filter(|_| !edits_withheld) {
        change.edits.sort_by_key(|edit| edit.span);
        let row = |edit: Edit| EditRow { at: Position::of(&change.file, edit.span), text: edit.text };
        edits.extend(change.edits.into_iter().map(row));
    }
    FixRow { title: fix.title, safety: fix.safety, manual_because: fix.manual_because, edits, edits_withheld }
}
