//! SARIF 2.1.0, for code scanning.

use std::io::{self, Write};

use serde_json::{Value, json};
use url::Url;

use super::{CheckResult, Position};
use crate::cli::terminal;
use crate::codex::disk::{Disk, File};
use crate::rules::{self, Finding, Severity};
use crate::syntax::Span;

pub fn write(out: &mut dyn Write, result: &CheckResult, disk: &dyn Disk) -> io::Result<()> {
    // Code scanning takes a relative path to start at the root of the repository.
    let root = result.repository(disk).and_then(|root| Url::from_directory_path(root).ok());
    let rules = rules::all().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": { "text": rule.summary() },
            "fullDescription": { "text": Vec::from_iter(rule.explanation.split("\n\n").take(2)).join(" ") },
            "help": { "text": rule.explanation, "markdown": rule.explanation },
        })
    });
    let (name, version) = (env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION"));
    let results = result.findings.iter().map(|finding| sarif_result(finding, root.as_ref()));
    let log = json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": { "driver": { "name": name, "version": version, "rules": Vec::from_iter(rules) } },
            "columnKind": "unicodeCodePoints",
            "results": Vec::from_iter(results),
        }],
    });
    terminal::json(out, &log)
}

fn sarif_result(finding: &Finding, root: Option<&Url>) -> Value {
    let related = finding.related.iter().zip(1..).map(|((place, text), id)| {
        let location = physical_location(&place.file, place.span, root);
        json!({ "id": id, "message": message(text), "physicalLocation": location })
    });
    let lines: Vec<&str> =
        std::iter::once(&finding.message).chain(&finding.notes).map(|line| &**line).collect();
    json!({
        "ruleId": finding.rule.name,
        "ruleIndex": rules::all().position(|rule| rule.name == finding.rule.name),
        "level": match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info | Severity::Hint => "note",
        },
        "message": message(&lines.join("\n")),
        "locations": [{ "id": 0, "physicalLocation": physical_location(&finding.file, finding.span, root) }],
        "relatedLocations": Vec::from_iter(related),
    })
}

fn physical_location(file: &File, span: Span, root: Option<&Url>) -> Value {
    let full = Url::from_file_path(&file.path).map(String::from).unwrap_or_default();
    let uri = match root.and_then(|root| full.strip_prefix(root.as_str())) {
        Some(inside) => inside.replace(':', "%3A"),
        None => full,
    };
    // The `url` crate leaves these characters as they are, but a URI may not hold them.
    let uri = uri.replace('[', "%5B").replace(']', "%5D").replace('|', "%7C").replace('^', "%5E");
    let Position { line, column, end_line, end_column, .. } = Position::of(file, span);
    json!({
        "artifactLocation": { "uri": uri },
        "region": { "startLine": line, "startColumn": column, "endLine": end_line, "endColumn": end_column },
    })
}

/// In a SARIF message, `[a](b)` is a link and `{0}` a placeholder.
fn message(text: &str) -> Value {
    json!({ "text": text.replace("](", "\\](").replace('{', "{{").replace('}', "}}") })
}
