//! Puts fixed files on the disk, or shows them as a diff.

use std::fs;
use std::io::{self, Write};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use similar::{Algorithm, DiffOp, capture_diff_slices};

use super::fix::Fixed;
use crate::cli::format::redact::redacted;
use crate::cli::terminal::{self, BOLD, GREEN, RED, styled};
use crate::codex::disk::{Disk, File};
use crate::host::cache::write_atomically;
use crate::words::printable;
use crate::workspace::Workspace;

fn result(workspace: &Workspace, fixed: &Fixed) -> Arc<File> {
    workspace.disk.toml(&fixed.original.path).unwrap_or_else(|| fixed.original.clone())
}

/// Nothing is written unless every file is still as it was read, and may be written.
pub fn files(workspace: &Workspace, fixed: &[Fixed]) -> Result<()> {
    let failed = |fixed: &Fixed| format!("can't write {}", terminal::path(&fixed.original.path));
    for fixed in fixed.iter().filter(|fixed| fixed.original.real.exists()) {
        let path = &fixed.original.real;
        ensure!(
            !fs::metadata(path)?.permissions().readonly(),
            "{}: it is read-only, so nothing was changed",
            failed(fixed)
        );
        let is_unchanged =
            fs::read(path).with_context(|| failed(fixed))? == fixed.original.document.text.as_bytes();
        ensure!(
            is_unchanged,
            "{}: it changed while it was being fixed, so nothing was written",
            failed(fixed)
        );
    }
    // A file that gains text goes first, so that a failure can't lose what a fix moved out of another.
    let mut results: Vec<_> = fixed.iter().map(|fixed| (fixed, result(workspace, fixed))).collect();
    results.sort_by_key(|(fixed, file)| {
        file.document.text.len() < fixed.original.document.text.len()
            || fixed.original.path.ends_with("config.toml")
    });
    results.iter().try_for_each(|(fixed, file)| {
        write_atomically(&file.real, file.document.text.as_bytes()).with_context(|| failed(fixed))
    })
}

/// Only changed lines are shown, with values that may be secrets masked.
pub fn diff(out: &mut dyn Write, workspace: &Workspace, fixed: &[Fixed]) -> io::Result<()> {
    for fixed in fixed {
        let (old, new) = (&fixed.original, result(workspace, fixed));
        let name = printable(&terminal::path(&old.path)).into_owned();
        let from = if old.real.exists() { &name } else { "/dev/null" };
        writeln!(out, "{}", styled(BOLD, format!("--- {from}\n+++ {name}")))?;
        let shown = [redacted(&old.document), redacted(&new.document)];
        let [old_lines, new_lines] = shown.each_ref().map(|text| text.lines().collect::<Vec<_>>());
        let (old_text, new_text): (Vec<_>, Vec<_>) =
            (old.document.text.lines().collect(), new.document.text.lines().collect());
        for change in capture_diff_slices(Algorithm::Myers, &old_text, &new_text)
            .iter()
            .filter(|change| !matches!(change, DiffOp::Equal { .. }))
        {
            let (removed, added) = (change.old_range(), change.new_range());
            let range = |lines: &std::ops::Range<usize>| {
                format!("{},{}", lines.start + usize::from(!lines.is_empty()), lines.len())
            };
            writeln!(out, "@@ -{} +{} @@", range(&removed), range(&added))?;
            for (sign, style, lines) in [("-", RED, &old_lines[removed]), ("+", GREEN, &new_lines[added])] {
                lines
                    .iter()
                    .try_for_each(|line| writeln!(out, "{}", styled(style, format!("{sign}{line}"))))?;
            }
        }
    }
    Ok(())
}
