//! Which values each fix of a batch takes away, adds or changes.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::batch::FileBatch;
use crate::codex::disk::File;
use crate::core::compare::values::{ValueChange, changed_values};
use crate::rules::Finding;
use crate::syntax::{Document, Entry, Span};

/// A change that one fix makes in one file.
pub struct FixEffect<'a> {
    pub file: &'a Arc<File>,
    pub change: ValueChange<'a>,
}

pub struct Effects<'a> {
    /// By each fix's place in the batch.
    pub by_fix: Vec<Vec<FixEffect<'a>>>,
    /// For each file that has any, the changes that no edit is near, as when a fixed header gives the keys
    /// below it another table.
    pub unowned: Vec<Vec<FixEffect<'a>>>,
}

impl<'a> Effects<'a> {
    pub fn of(fixes: usize, files: &[FileBatch<'a>], results: &'a [Arc<File>]) -> Effects<'a> {
        let by_fix = std::iter::repeat_with(Vec::new).take(fixes).collect();
        let mut effects = Effects { by_fix, unowned: Vec::new() };
        files.iter().zip(results).for_each(|(batch, result)| effects.add(batch, result));
        effects
    }

    fn add(&mut self, batch: &FileBatch<'a>, result: &'a File) {
        let changes = changed_values(&batch.file.document.root, &result.document.root).into_iter();
        let effects = changes.map(|change| FixEffect { file: batch.file, change });
        if let Some(fix) = batch.only_fix() {
            return self.by_fix[fix].extend(effects);
        }
        let old = Owners::of(
            &batch.file.document,
            batch.edits.iter().map(|&(edit, fix)| (edit.span, fix)).collect(),
        );
        let (new, mut unowned) = (Owners::of(&result.document, batch.new_spans()), Vec::new());
        for effect in effects {
            let ValueChange { before, after, .. } = effect.change;
            let owner = after.and_then(|entry| new.get(entry)).or_else(|| old.get(before?));
            owner.map_or(&mut unowned, |fix| &mut self.by_fix[fix]).push(effect);
        }
        self.unowned.extend(Some(unowned).filter(|unowned| !unowned.is_empty()));
    }

    /// For each error, the one fix that changes its key, or else the nearest table around it, such as a server's.
    pub fn culprits(&self, errors: &[Finding]) -> Vec<Option<usize>> {
        let mut editors: FxHashMap<(&Path, &[&str]), Option<usize>> = FxHashMap::default();
        for (fix, effects) in self.by_fix.iter().enumerate().filter(|_| !errors.is_empty()) {
            for FixEffect { file, change } in effects {
                for path in with_tables_above(&change.path) {
                    let editor = editors.entry((&file.real, path)).or_insert(Some(fix));
                    *editor = editor.filter(|&other| other == fix);
                }
            }
        }
        let culprit = |error: &Finding| {
            // A header's span starts at its bracket, which is on no key.
            let offsets = [error.span.start, error.span.end.saturating_sub(1)];
            let (path, _) =
                offsets.into_iter().find_map(|offset| error.file.document.root.entry_at(offset))?;
            with_tables_above(&path).find_map(|path| editors.get(&(&*error.file.real, path)).copied())?
        };
        errors.iter().map(culprit).collect()
    }
}

/// From the innermost. A top-level table holds too many things to tell them apart.
fn with_tables_above<'p, 'k>(path: &'p [&'k str]) -> impl Iterator<Item = &'p [&'k str]> {
    (path.len().min(2)..=path.len()).rev().map(|length| &path[..length])
}

/// By the offset of each key, the fix that edits it or its value, or else the table that holds it.
struct Owners(FxHashMap<usize, usize>);

impl Owners {
    fn of(document: &Document, edits: Vec<(Span, usize)>) -> Owners {
        let mut owners = FxHashMap::default();
        let mut above: Vec<Option<usize>> = Vec::new();
        document.root.walk(&mut |path, entry| {
            let written = written(document, entry);
            // The removal of the line above ends where this one starts.
            let first =
                edits.partition_point(|(edit, _)| edit.end <= written.start && edit.start < written.start);
            let own = edits.get(first).filter(|(edit, _)| edit.start < written.end).map(|&(_, fix)| fix);
            above.truncate(path.len() - 1);
            let owner = own.or(above.last().copied().flatten());
            above.push(owner);
            owners.extend(owner.map(|fix| (entry.key_span.start, fix)));
        });
        Owners(owners)
    }

    fn get(&self, entry: &Entry) -> Option<usize> {
        self.0.get(&entry.key_span.start).copied()
    }
}

/// A pair, or a table's key, from the start of its line.
fn written(document: &Document, entry: &Entry) -> Span {
    let start = if entry.in_braces { entry.key_span.start } else { document.lines_of(entry.key_span).start };
    let has_entries = entry.item.as_table().is_some() || !entry.item.is_pair();
    Span::new(
        start,
        if has_entries { entry.key_span.end } else { entry.item.span.end.max(entry.key_span.end) },
    )
}
