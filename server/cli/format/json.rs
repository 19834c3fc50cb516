use std::io::{self, Write};

use serde::Serialize;

use super::{Position, Report, positioned};
use crate::cli::check::Changes;
use crate::cli::terminal;
use crate::codex::Release;
use crate::rules::{Finding, Severity};

#[derive(Serialize)]
struct Document<'a> {
    findings: Vec<Row<'a>>,
    files_checked: usize,
    codex_versions: &'a [Release],
    #[serde(skip_serializing_if = "Option::is_none")]
    changes: Option<&'a Changes>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    resolved: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    rule: &'static str,
    severity: Severity,
    message: &'a str,
    #[serde(flatten)]
    at: Position,
    notes: &'a [String],
    related: Vec<Related<'a>>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    releases: &'a [Release],
}

#[derive(Serialize)]
struct Related<'a> {
    message: &'a str,
    #[serde(flatten)]
    at: Position,
}

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let document = Document {
        findings: rows(&report.findings),
        files_checked: report.files,
        codex_versions: &report.releases,
        changes: report.changes.as_ref(),
        resolved: rows(&report.resolved),
    };
    terminal::json(out, &document)
}

fn rows(findings: &[Finding]) -> Vec<Row<'_>> {
    let rows = positioned(findings).map(|(finding, at)| Row {
        rule: finding.rule.name,
        severity: finding.severity,
        message: &finding.message,
        at,
        notes: &finding.notes,
        related: finding
            .related
            .iter()
            .map(|(place, message)| Related { message, at: Position::of(&place.file, place.span) })
            .collect(),
        releases: &finding.releases,
    });
    rows.collect()
}
