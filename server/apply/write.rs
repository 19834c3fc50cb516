//! Writes fixed files to the disk.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use tempfile::TempPath;

use crate::apply::FixedFile;
use crate::codex::kinds::CONFIG;
use crate::host::interrupt::Deferred;
use crate::host::paths;
use crate::host::staging::{can_stand_in, stage};

/// Stages every new text in a temporary file before replacing any file. Ctrl-C during staging changes nothing, and is
/// held off once replacing has begun.
pub fn files(files: &[FixedFile]) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let interrupts = Deferred::start();
    let cant_write = |file: &FixedFile| format!("can't write {}", paths::shown(&file.original.path));
    let stage_all = || {
        let mut staged = Vec::new();
        for file in files {
            staged.push((file, stage_new_text(file).with_context(|| cant_write(file))?));
            ensure!(!interrupts.any_came(), "interrupted");
        }
        files.iter().try_for_each(|file| ensure_unchanged(file).with_context(|| cant_write(file)))?;
        Ok(staged)
    };
    let mut staged = stage_all().context("nothing was changed")?;
    // A file that gains text goes first, so that a failure can't lose what a fix moved out of another.
    staged.sort_by_key(|(file, _)| {
        file.result.document.text.len() < file.original.document.text.len()
            || file.original.path.ends_with(CONFIG)
    });
    staged.into_iter().enumerate().try_for_each(|(done, (file, copy))| {
        replace(file, copy)
            .with_context(|| format!("{done} of {} files were changed: {}", files.len(), cant_write(file)))
    })
}

fn stage_new_text(file: &FixedFile) -> Result<TempPath> {
    let path = &*file.original.real;
    let exists = path.exists();
    ensure!(exists || !path.is_symlink(), "it is a link that leads nowhere");
    if exists {
        ensure!(path.is_file(), "it is not a regular file");
        // A rename would replace even a file that this user may not write.
        OpenOptions::new().write(true).open(path)?;
    }
    let template = file.source.as_deref().filter(|_| !exists).unwrap_or(path);
    Ok(stage(path, file.result.document.text.as_bytes(), template)?)
}

fn ensure_unchanged(file: &FixedFile) -> Result<()> {
    let (path, text) = (&file.original.real, &file.original.document.text);
    let is_same = if path.exists() { fs::read(path)? == text.as_bytes() } else { text.is_empty() };
    ensure!(is_same, "it changed during the fix");
    Ok(())
}

fn replace(file: &FixedFile, copy: TempPath) -> Result<()> {
    let path = &*file.original.real;
    let may_rename = !path.exists() || can_stand_in(&copy, path)?;
    ensure_unchanged(file)?;
    if may_rename {
        return Ok(copy.persist(path).map_err(|failure| failure.error)?);
    }
    overwrite(path, file.result.document.text.as_bytes()).or_else(|error| {
        let kept = copy.keep()?;
        Err(error).with_context(|| format!("its new text is in {}", paths::shown(&kept)))
    })
}

/// Writes in place, which keeps the file's hard links, owner and access list.
fn overwrite(path: &Path, bytes: &[u8]) -> std::io::Result<()> {
    let mut file = OpenOptions::new().write(true).open(path)?;
    file.write_all(bytes)?;
    file.set_len(bytes.len() as u64)?;
    file.sync_data()
}
