//! Fixes whose edits don't collide, so that one trial serves them all.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::codex::disk::File;
use crate::fixes::Fix;
use crate::rules::Finding;
use crate::syntax::{self, Edit, Span};

/// A fix, and the finding that it must make go away. With none, it only has to do no harm.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub fix: Fix,
    pub finding: Option<&'a Finding>,
}

/// One file's edits, in the order of the text, each with the index of its fix.
pub struct FileBatch<'a> {
    pub file: &'a Arc<File>,
    pub edits: Vec<(&'a Edit, usize)>,
}

impl FileBatch<'_> {
    /// Where each edit's text is in the result.
    pub fn new_spans(&self) -> Vec<(Span, usize)> {
        let spans = self.edits.iter().scan((0, 0), |(old_end, new_end), &(edit, fix)| {
            let start = *new_end + (edit.span.start - *old_end);
            (*old_end, *new_end) = (edit.span.end, start + edit.text.len());
            Some((Span::new(start, *new_end), fix))
        });
        spans.collect()
    }

    pub fn only_fix(&self) -> Option<usize> {
        let &(_, first) = self.edits.first()?;
        self.edits.iter().all(|&(_, fix)| fix == first).then_some(first)
    }
}

pub fn by_file<'a>(fixes: impl IntoIterator<Item = &'a Fix>) -> Vec<FileBatch<'a>> {
    let mut files: BTreeMap<&Path, FileBatch> = BTreeMap::new();
    for (index, fix) in fixes.into_iter().enumerate() {
        for change in &fix.changes {
            let empty = FileBatch { file: &change.file, edits: Vec::new() };
            let batch = files.entry(&change.file.real).or_insert(empty);
            batch.edits.extend(change.edits.iter().map(|edit| (edit, index)));
        }
    }
    files.values_mut().for_each(|batch| batch.edits.sort_by_key(|(edit, _)| edit.span));
    files.into_values().collect()
}

/// Each file with its new text. `None` where edits overlap.
pub fn new_texts(files: &[FileBatch]) -> Option<Vec<(Arc<File>, String)>> {
    let new_text = |batch: &FileBatch| {
        let edits = batch.edits.iter().map(|&(edit, _)| edit);
        Some((batch.file.clone(), syntax::apply(&batch.file.document.text, edits)?))
    };
    files.iter().map(new_text).collect()
}

/// Puts each of these indices in the first batch that has room for its candidate.
pub fn partition(candidates: &[Candidate], indices: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
    let mut batches: Vec<(Claims, Vec<usize>)> = Vec::new();
    for index in indices {
        let candidate = &candidates[index];
        let place = batches.iter().position(|(claims, _)| claims.has_room_for(candidate));
        let (claims, members) = match place {
            Some(place) => &mut batches[place],
            None => batches.push_mut(Default::default()),
        };
        claims.add(candidate);
        members.push(index);
    }
    batches.into_iter().map(|(_, members)| members).collect()
}

/// What the members of a batch have taken.
#[derive(Default)]
struct Claims<'a> {
    edits: FxHashMap<&'a Path, BTreeMap<Span, &'a Edit>>,
    /// A finding's fixes are alternatives.
    findings: FxHashSet<*const Finding>,
}

impl<'a> Claims<'a> {
    fn has_room_for(&self, candidate: &Candidate) -> bool {
        let is_free = |real: &Path, edit: &Edit| {
            let Some(taken) = self.edits.get(real) else { return true };
            let previous = taken.range(..=edit.span).next_back();
            let next = taken.range((Bound::Excluded(edit.span), Bound::Unbounded)).next();
            previous.into_iter().chain(next).all(|(_, other)| !collide(edit, other))
        };
        let mut changes = candidate.fix.changes.iter();
        candidate.finding.is_none_or(|finding| !self.findings.contains(&std::ptr::from_ref(finding)))
            && changes.all(|change| change.edits.iter().all(|edit| is_free(&change.file.real, edit)))
    }

    fn add(&mut self, candidate: &'a Candidate) {
        self.findings.extend(candidate.finding.map(std::ptr::from_ref));
        for change in &candidate.fix.changes {
            let taken = self.edits.entry(&change.file.real).or_default();
            taken.extend(change.edits.iter().map(|edit| (edit.span, edit)));
        }
    }
}

fn collide(a: &Edit, b: &Edit) -> bool {
    // A line that opens no table means the same beside another one.
    let adds_a_pair = |edit: &Edit| {
        edit.text.starts_with(['\r', '\n'])
            && edit.text.lines().all(|line| !line.trim_start().starts_with('['))
    };
    match (a.span.range().is_empty(), b.span.range().is_empty()) {
        (false, false) => a.span.start < b.span.end && b.span.start < a.span.end,
        (true, true) => a.span == b.span && !(adds_a_pair(a) && adds_a_pair(b)),
        _ => a.span.touches(b.span),
    }
}
