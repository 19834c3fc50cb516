//! One line a finding, as compilers print them.

use std::io::{self, Write};

use super::Position;
use crate::rules::Finding;
use crate::text::printable;

pub fn write(out: &mut dyn Write, findings: &[Finding], prefix: &str) -> io::Result<()> {
    findings.iter().try_for_each(|finding| writeln!(out, "{prefix}{}", line(finding)))
}

pub fn line(finding: &Finding) -> String {
    let Position { file, line, column, .. } = Position::of(&finding.file, finding.span);
    let (severity, rule) = (finding.severity.name(), finding.rule.name);
    format!("{}:{line}:{column}: {severity}[{rule}]: {}", printable(&file), printable(&finding.message))
}
