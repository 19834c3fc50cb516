use std::io::{self, Write};

use super::{Report, positioned};
use crate::codex::disk::relative;
use crate::rules::Severity;
use crate::text::printable;

pub fn write(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    // An annotation's path starts at the checkout, whichever folder the step runs in.
    let checkout = std::env::var_os("GITHUB_WORKSPACE").and_then(|folder| dunce::canonicalize(folder).ok());
    for (finding, at) in positioned(&report.findings) {
        let command = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Info | Severity::Hint => "notice",
        };
        let inside = checkout.as_ref().filter(|checkout| finding.file.path.starts_with(checkout));
        let file = inside.map_or(at.file, |checkout| relative(&finding.file.path, checkout));
        let file = escaped(&file).replace(':', "%3A").replace(',', "%2C");
        // GitHub takes columns only within one line.
        let columns = if at.line == at.end_line {
            format!(",col={},endColumn={}", at.column, at.end_column)
        } else {
            String::new()
        };
        let text: Vec<String> =
            std::iter::once(&finding.message).chain(&finding.notes).map(|line| escaped(line)).collect();
        writeln!(
            out,
            "::{command} file={file},line={},endLine={}{columns},title={}::{}",
            at.line,
            at.end_line,
            finding.rule.name,
            text.join("%0A")
        )?;
    }
    Ok(())
}

fn escaped(text: &str) -> String {
    printable(text).replace('%', "%25")
}
