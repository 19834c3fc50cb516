//! SARIF 2.1.0, for code scanning.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};
use url::Url;

use super::{CheckResult, Position, positioned};
use crate::cli::terminal;
use crate::rules::{self, Finding, Severity};

#[derive(Serialize)]
struct Log {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [SarifRun; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifRun {
    tool: Value,
    column_kind: &'static str,
    results: Vec<SarifResult>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifResult {
    rule_id: &'static str,
    rule_index: Option<usize>,
    level: &'static str,
    message: Message,
    locations: [SarifLocation; 1],
    related_locations: Vec<SarifLocation>,
}

#[derive(Serialize)]
struct Message {
    text: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifLocation {
    id: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<Message>,
    physical_location: PhysicalLocation,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Artifact,
    region: SarifRegion,
}

#[derive(Serialize)]
struct Artifact {
    uri: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SarifRegion {
    start_line: usize,
    start_column: usize,
    end_line: usize,
    end_column: usize,
}

pub fn write(out: &mut dyn Write, result: &CheckResult) -> io::Result<()> {
    // Code scanning takes a relative path to start at the root of the repository.
    let root = result.repository().and_then(|root| Url::from_directory_path(root).ok());
    let rules = rules::all().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": { "text": rule.summary() },
            "fullDescription": { "text": Vec::from_iter(rule.explanation.split("\n\n").take(2)).join(" ") },
            "help": { "text": rule.explanation, "markdown": rule.explanation },
        })
    });
    let (name, version) = (env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    let run = SarifRun {
        tool: json!({ "driver": { "name": name, "version": version, "rules": Vec::from_iter(rules) } }),
        column_kind: "unicodeCodePoints",
        results: positioned(&result.findings)
            .map(|(finding, at)| sarif_result(finding, &at, root.as_ref()))
            .collect(),
    };
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    terminal::json(out, &Log { schema, version: "2.1.0", runs: [run] })
}

fn sarif_result(finding: &Finding, at: &Position, root: Option<&Url>) -> SarifResult {
    let related = finding.related.iter().zip(1..).map(|((place, text), id)| SarifLocation {
        id,
        message: Some(message(text)),
        physical_location: physical(&place.file.path, &Position::of(&place.file, place.span), root),
    });
    let lines: Vec<&str> =
        std::iter::once(&finding.message).chain(&finding.notes).map(|line| &**line).collect();
    SarifResult {
        rule_id: finding.rule.name,
        rule_index: rules::all().position(|rule| rule.name == finding.rule.name),
        level: match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info | Severity::Hint => "note",
        },
        message: message(&lines.join("\n")),
        locations: [SarifLocation {
            id: 0,
            message: None,
            physical_location: physical(&finding.file.path, at, root),
        }],
        related_locations: related.collect(),
    }
}

fn physical(path: &Path, at: &Position, root: Option<&Url>) -> PhysicalLocation {
    let full = Url::from_file_path(path).map(String::from).unwrap_or_default();
    let mut uri = match root.and_then(|root| full.strip_prefix(root.as_str())) {
        Some(inside) => inside.replace(':', "%3A"),
        None => full,
    };
    // A browser's URL may hold these as they are, but a URI may not.
    while let Some(at) = uri.find(['[', ']', '|', '^']) {
        uri.replace_range(at..=at, &format!("%{:02X}", uri.as_bytes()[at]));
    }
    let Position { line, column, end_line, end_column, .. } = *at;
    PhysicalLocation {
        artifact_location: Artifact { uri },
        region: SarifRegion { start_line: line, start_column: column, end_line, end_column },
    }
}

/// In a SARIF message, `[a](b)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Message {
    Message { text: text.replace("](", "\\](").replace('{', "{{").replace('}', "}}") }
}
