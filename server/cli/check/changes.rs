//! The summary of what a fix, an upgrade or a commit changes.

use std::io::{self, Write};

use crate::cli::terminal::{self, BOLD, styled};
use crate::compare::Changes;
use crate::compare::summary;
use crate::text::{count, printable};

pub fn write(out: &mut dyn Write, changes: &Changes) -> io::Result<()> {
    for (file, titles) in &changes.fixed {
        writeln!(out, "{} {}", styled(BOLD, "Fixed"), printable(file))?;
        titles.iter().try_for_each(|title| write_indented(out, title))?;
    }
    let mut gap = if changes.fixed.is_empty() { "" } else { "\n" };
    if !changes.agents.is_empty() {
        let heading = styled(BOLD, count(changes.agents.len(), "change"));
        writeln!(out, "{gap}{heading} (model, effort, price in/out per million tokens):")?;
        gap = "\n";
    }
    for row in summary::of_agents(changes) {
        let examples = row.all_names.get(..3).map(|names| format!(": {}, …", names.join(", ")));
        write_indented(out, &(row.subject + &examples.unwrap_or_default()))?;
        writeln!(out, "    before: {}\n    after:  {}", printable(&row.before), printable(&row.after))?;
    }
    let sections = [
        ("Permissions, providers and programs:", summary::of_settings(changes)),
        ("Policy and silenced rules:", summary::of_checks(changes)),
    ];
    for (heading, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        writeln!(out, "{}{}", std::mem::replace(&mut gap, "\n"), styled(BOLD, heading))?;
        for row in rows {
            write_indented(out, &format!("{}: {} → {}", row.subject, row.before, row.after))?;
        }
    }
    Ok(())
}

fn write_indented(out: &mut dyn Write, text: &str) -> io::Result<()> {
    let lines = terminal::wrapped(&printable(text), terminal::width().saturating_sub(2));
    lines.iter().try_for_each(|line| writeln!(out, "  {line}"))
}
