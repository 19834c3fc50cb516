//! Which values each fix of a batch takes away, adds or changes.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::batch::FileBatch;
use crate::codex::disk::File;
use crate::core::compare::values::{ValueChange, changed_values};
use crate::syntax::{Document, Entry, Span};

/// A change that one fix makes in one file.
pub struct Effect<'a> {
    pub file: &'a Arc<File>,
    pub change: ValueChange<'a>,
}

/// Adds a file's changes to the list of the fix that makes each. Returns those that no edit is near, as
/// when a mended header gives the keys below it another table.
pub fn attribute<'a>(
    batch: &FileBatch<'a>,
    result: &'a File,
    by_fix: &mut [Vec<Effect<'a>>],
) -> Vec<Effect<'a>> {
    let old_spans = batch.edits.iter().map(|&(edit, fix)| (edit.span, fix));
    let new_spans = batch.edits.iter().scan((0, 0), |(old_end, new_end), &(edit, fix)| {
        let start = *new_end + (edit.span.start - *old_end);
        (*old_end, *new_end) = (edit.span.end, start + edit.text.len());
        Some((Span::new(start, *new_end), fix))
    });
    let old = Owners::of(&batch.file.document, old_spans.collect());
    let new = Owners::of(&result.document, new_spans.collect());
    let mut unowned = Vec::new();
    for change in changed_values(&batch.file.document.root, &result.document.root) {
        let owner = change.after.and_then(|entry| new.get(entry)).or_else(|| old.get(change.before?));
        let effects = owner.map_or(&mut unowned, |fix| &mut by_fix[fix]);
        effects.push(Effect { file: batch.file, change });
    }
    unowned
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
