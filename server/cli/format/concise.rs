use std::io::{self, Write};

use super::positioned;
use crate::rules::Finding;
use crate::words::printable;

pub fn write(out: &mut dyn Write, findings: &[Finding], prefix: &str) -> io::Result<()> {
    positioned(findings).try_for_each(|(finding, at)| {
        let (file, message) = (printable(&at.file), printable(&finding.message));
        // A line that starts with `::` is a command to GitHub's runner.
        let guard = if file.trim_start().starts_with("::") { "./" } else { "" };
        writeln!(
            out,
            "{prefix}{guard}{file}:{}:{}: {}[{}]: {message}",
            at.line,
            at.column,
            finding.severity.name(),
            finding.rule.name
        )
    })
}
