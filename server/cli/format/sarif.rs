use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use url::Url;

use super::{Position, Report, positioned};
use crate::cli::terminal;
use crate::rules::{self, Severity};

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let here = dunce::canonicalize(".").ok().and_then(|here| Url::from_directory_path(here).ok());
    let rules = rules::ALL.iter().map(|rule| {
        json!({
            "id": rule.name,
            "shortDescription": { "text": rule.summary() },
            "help": { "text": rule.explanation, "markdown": rule.explanation },
        })
    });
    let results = positioned(&report.findings).map(|(finding, at)| {
        let related = finding.related.iter().enumerate().map(|(id, (place, message))| {
            let at = Position::of(&place.file, place.span);
            json!({ "id": id, "message": { "text": escaped(message) }, "physicalLocation": location(&place.file.path, &at, &here) })
        });
        let lines: Vec<_> = std::iter::once(&finding.message).chain(&finding.notes).map(|line| escaped(line)).collect();
        json!({
            "ruleId": finding.rule.name,
            "ruleIndex": rules::ALL.iter().position(|rule| rule.name == finding.rule.name),
            "level": match finding.severity {
                Severity::Error => "error",
                Severity::Warning => "warning",
                Severity::Info | Severity::Hint => "note",
            },
            "message": { "text": lines.join("\n") },
            "locations": [{ "physicalLocation": location(&finding.file.path, &at, &here) }],
            "relatedLocations": related.collect::<Vec<_>>(),
        })
    });
    let driver = json!({ "name": env!("CARGO_PKG_NAME"), "version": env!("CARGO_PKG_VERSION"), "rules": rules.collect::<Vec<_>>() });
    let run = json!({ "tool": { "driver": driver }, "columnKind": "unicodeCodePoints", "results": results.collect::<Vec<_>>() });
    terminal::json(
        out,
        &json!({ "$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run] }),
    )
}

fn location(path: &Path, at: &Position, here: &Option<Url>) -> Value {
    let full = Url::from_file_path(path).map(String::from).unwrap_or_default();
    let uri = match here.as_ref().and_then(|here| full.strip_prefix(here.as_str())) {
        Some(inside) => inside.replace(':', "%3A"),
        None => full,
    };
    // A browser's URL may hold these as they are, but a URI may not.
    let uri = ['[', ']', '|', '^']
        .iter()
        .fold(uri, |uri, &mark| uri.replace(mark, &format!("%{:02X}", u32::from(mark))));
    let region = json!({ "startLine": at.line, "startColumn": at.column, "endLine": at.end_line, "endColumn": at.end_column });
    json!({ "artifactLocation": { "uri": uri }, "region": region })
}

/// In a SARIF message, `[a](b)` is a link and `{0}` a placeholder.
fn escaped(text: &str) -> String {
    text.replace("](", "\\](").replace('{', "{{").replace('}', "}}")
}
