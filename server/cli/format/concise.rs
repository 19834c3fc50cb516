use std::io::{self, Write};

use super::positioned;
use crate::rules::Finding;
use crate::text::printable;

pub fn write(out: &mut dyn Write, findings: &[Finding], prefix: &str) -> io::Result<()> {
    positioned(findings).try_for_each(|(finding, at)| {
        let (file, message) = (printable(&at.file), printable(&finding.message));
        writeln!(
            out,
            "{prefix}{file}:{}:{}: {}[{}]: {message}",
            at.line,
            at.column,
            finding.severity.name(),
            finding.rule.name
        )
    })
}
