//! Puts fixed files on the disk.

use std::fs;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use super::fix::Fixed;
use crate::cli::terminal;
use crate::codex::layers::CONFIG;
use crate::host::cache::stage;

/// No file is replaced until every new text is safely on the disk.
pub fn files(fixed: &[Fixed]) -> Result<()> {
    let name = |fixed: &Fixed| terminal::path(&fixed.original.path);
    let mut staged = Vec::new();
    for fixed in fixed {
        let text =
            prepare(fixed).with_context(|| format!("nothing was changed: can't write {}", name(fixed)))?;
        staged.push((fixed, text));
    }
    // A file that gains text goes first, so that a failure can't lose what a fix moved out of another.
    staged.sort_by_key(|(fixed, _)| {
        fixed.result.document.text.len() < fixed.original.document.text.len()
            || fixed.original.path.ends_with(CONFIG)
    });
    let all = staged.len();
    staged.into_iter().enumerate().try_for_each(|(done, (fixed, text))| {
        let outcome = text.persist(&fixed.original.real).map_err(|failure| failure.error);
        outcome.with_context(|| format!("{done} of {all} files were changed: can't replace {}", name(fixed)))
    })
}

fn prepare(fixed: &Fixed) -> Result<TempPath> {
    let path = &fixed.original.real;
    if path.exists() {
        // A rename would replace even a file that this user may not write.
        fs::OpenOptions::new().write(true).open(path)?;
        ensure!(fs::read(path)? == fixed.original.document.text.as_bytes(), "it changed during the fix");
    }
    Ok(stage(path, fixed.result.document.text.as_bytes())?)
}
