//! GitHub Actions annotations. The runner keeps ten of each severity, and logs only the message of the rest.

use std::io::{self, Write};
use std::path::Path;

use super::{CheckResult, Position, groups};
use crate::codex::disk::{Disk, relative};
use crate::rules::{Finding, Severity};
use crate::text::printable;

pub fn write(out: &mut dyn Write, result: &CheckResult, disk: &dyn Disk) -> io::Result<()> {
    // An annotation's path starts at the checkout, whichever folder the step runs in.
    let checkout = std::env::var_os("GITHUB_WORKSPACE").and_then(|folder| dunce::canonicalize(folder).ok());
    let checkout = checkout.or_else(|| result.repository(disk));
    let groups = groups::by_cause(&result.findings);
    let repeats = groups.iter().flat_map(|group| &group.others).copied();
    // The most severe first. Within a severity, one finding of each cause comes before any repeat.
    let mut findings = Vec::from_iter(groups.iter().map(|group| group.first).chain(repeats));
    findings.sort_by_key(|finding| finding.severity);
    findings.into_iter().try_for_each(|finding| annotate(out, finding, checkout.as_deref()))
}

fn annotate(out: &mut dyn Write, finding: &Finding, checkout: Option<&Path>) -> io::Result<()> {
    let command = match finding.severity {
        Severity::Error => "error",
        Severity::Warning => "warning",
        Severity::Info | Severity::Hint => "notice",
    };
    let Position { file, line, column, end_line, end_column } = Position::of(&finding.file, finding.span);
    let inside = checkout.filter(|checkout| finding.file.path.starts_with(checkout));
    let file = escaped(&inside.map_or(file, |checkout| relative(&finding.file.path, checkout)));
    let property = file.replace(':', "%3A").replace(',', "%2C");
    // GitHub takes columns only within one line.
    let columns =
        if line == end_line { format!(",col={column},endColumn={end_column}") } else { String::new() };
    let text =
        Vec::from_iter(std::iter::once(&finding.message).chain(&finding.notes).map(|line| escaped(line)));
    writeln!(
        out,
        "::{command} file={property},line={line},endLine={end_line}{columns},title={}::{file}:{line}: {}",
        finding.rule.name,
        text.join("%0A")
    )
}

fn escaped(text: &str) -> String {
    printable(text).replace('%', "%25")
}
