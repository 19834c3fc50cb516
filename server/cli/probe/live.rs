//! `probe --live`: asks for consent, and shows what each MCP server and hook did.

use std::io::{self, IsTerminal, Write};

use anstyle::Style;
use anyhow::{Result, ensure};

use crate::cli::terminal::{self, RED, table, write_table};
use crate::probe::{LiveReport, LiveSession, Status};
use crate::text::printable;

/// Fails unless the user agrees.
pub fn ask_consent(session: &LiveSession, has_agreed: bool) -> Result<()> {
    eprintln!("This starts one Codex session with your own home and environment, which runs:");
    for line in &session.runs {
        eprintln!("  {}", printable(line));
    }
    if has_agreed {
        return Ok(());
    }
    ensure!(io::stdin().is_terminal(), "there is no terminal to ask in: pass `--yes` to run these");
    eprint!("Run them? [y/N] ");
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    ensure!(["y", "yes"].contains(&&*answer.trim().to_lowercase()), "nothing was run");
    Ok(())
}

fn place(status: &Status) -> String {
    let file = status.file.as_deref().map_or("-".to_owned(), terminal::path);
    status.line.map_or(file.clone(), |line| format!("{file}:{line}"))
}

pub fn write(out: &mut dyn Write, report: &LiveReport) -> io::Result<()> {
    let cells = |it: &Status| [it.label().to_owned(), it.status.clone(), place(it)];
    for (kind, rows) in [("MCP server", &report.mcp_servers), ("Hook", &report.hooks)] {
        if !rows.is_empty() {
            writeln!(out)?;
            let styles = rows.iter().map(|row| if row.error.is_some() { RED } else { Style::new() });
            write_table(out, &table(&[kind, "Status", "Set at"], rows.iter().map(cells)), styles)?;
        }
    }
    writeln!(out)?;
    for failure in report.failures() {
        writeln!(out, "{}: {}", printable(&place(failure)), failure.error.as_deref().unwrap_or_default())?;
    }
    writeln!(out, "{}", report.summary())
}
