//! Groups fixes whose edits don't collide into batches, so that one trial tests a whole batch.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::codex::disk::File;
use crate::fixes::Fix;
use crate::rules::Finding;
use crate::syntax::{self, Edit, Span};

/// A fix to try, and the finding that it must remove. Without a finding, the fix only has to do no harm.
#[derive(Clone)]
pub struct Candidate<'a> {
    pub fix: Fix,
    pub finding: Option<&'a Finding>,
}

impl Candidate<'_> {
    /// In a file that doesn't parse, what looks like a key may be a line of a string.
    pub fn edits_broken_file(&self) -> bool {
        !self.repairs_syntax() && self.fix.changes.iter().any(|change| change.file.is_malformed())
    }

    pub fn repairs_syntax(&self) -> bool {
        self.finding.is_some_and(|finding| finding.rule.is_about_syntax())
    }
}

/// One file's edits, in the order of the text, each with the index of its fix.
pub struct FileBatch<'a> {
    pub file: &'a Arc<File>,
    pub edits: Vec<(&'a Edit, usize)>,
}

impl FileBatch<'_> {
    /// Where each edit is in the old text.
    pub fn old_spans(&self) -> EditedSpans {
        EditedSpans(self.edits.iter().map(|&(edit, fix)| (edit.span, fix)).collect())
    }

    /// Where each edit's text is in the result.
    pub fn new_spans(&self) -> EditedSpans {
        let spans = self.edits.iter().scan((0, 0), |(old_end, new_end), &(edit, fix)| {
            let start = *new_end + (edit.span.start - *old_end);
            (*old_end, *new_end) = (edit.span.end, start + edit.text.len());
            Some((Span::new(start, *new_end), fix))
        });
        EditedSpans(spans.collect())
    }
}

/// The spans of one file's edits, in order, each with the index of its fix.
pub struct EditedSpans(Vec<(Span, usize)>);

impl EditedSpans {
    /// The fix that edits these lines, if just one does.
    pub fn fix_on(&self, lines: Span) -> Option<usize> {
        // Skip an edit that removes the line above, though it ends where `lines` starts.
        let first = self.0.partition_point(|(edit, _)| edit.end <= lines.start && edit.start < lines.start);
        let mut fixes = self.0[first..].iter().take_while(|(edit, _)| edit.start <= lines.end).map(|it| it.1);
        fixes.next().filter(|&fix| fixes.all(|other| other == fix))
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

/// Puts each of the candidates at `indices` in the first batch where it collides with nothing. A candidate that fits in
/// none of `most` batches is left out.
pub fn partition(
    candidates: &[Candidate],
    indices: impl IntoIterator<Item = usize>,
    most: usize,
) -> Vec<Vec<usize>> {
    let mut batches: Vec<(Claims, Vec<usize>)> = Vec::new();
    for index in indices {
        let candidate = &candidates[index];
        let place = batches.iter().position(|(claims, _)| claims.has_room_for(candidate));
        let (claims, members) = match place {
            Some(place) => &mut batches[place],
            None if batches.len() < most => batches.push_mut(Default::default()),
            None => continue,
        };
        claims.add(candidate);
        members.push(index);
    }
    batches.into_iter().map(|(_, members)| members).collect()
}

/// The spans, table headers and findings that the fixes in one batch have taken.
#[derive(Default)]
struct Claims<'a> {
    edits: FxHashMap<&'a Path, BTreeMap<Span, &'a Edit>>,
    headers: FxHashSet<(&'a Path, &'a str)>,
    /// A finding's fixes are alternatives, so a batch holds at most one of them.
    findings: FxHashSet<*const Finding>,
}

impl<'a> Claims<'a> {
    fn has_room_for(&self, candidate: &Candidate) -> bool {
        let is_free = |real: &Path, edit: &Edit| {
            let Some(taken) = self.edits.get(real) else { return true };
            let previous = taken.range(..=edit.span).next_back();
            let next = taken.range((Bound::Excluded(edit.span), Bound::Unbounded)).next();
            previous.into_iter().chain(next).all(|(_, other)| !collide(edit, other))
                && table_headers(edit).all(|header| !self.headers.contains(&(real, header)))
        };
        let mut changes = candidate.fix.changes.iter();
        candidate.finding.is_none_or(|finding| !self.findings.contains(&std::ptr::from_ref(finding)))
            && changes.all(|change| change.edits.iter().all(|edit| is_free(&change.file.real, edit)))
    }

    fn add(&mut self, candidate: &'a Candidate) {
        self.findings.extend(candidate.finding.map(std::ptr::from_ref));
        for change in &candidate.fix.changes {
            self.headers.extend(
                change.edits.iter().flat_map(table_headers).map(|header| (&*change.file.real, header)),
            );
            let taken = self.edits.entry(&change.file.real).or_default();
            taken.extend(change.edits.iter().map(|edit| (edit.span, edit)));
        }
    }
}

fn collide(a: &Edit, b: &Edit) -> bool {
    match (a.span.range().is_empty(), b.span.range().is_empty()) {
        (false, false) => a.span.start < b.span.end && b.span.start < a.span.end,
        (true, true) => {
            a.span == b.span && Insertion::of(a).is_none_or(|kind| Insertion::of(b) != Some(kind))
        }
        _ => a.span.touches(b.span),
    }
}

/// Two insertions of the same kind mean the same in either order, so they may share a position.
#[derive(Clone, Copy, PartialEq)]
enum Insertion {
    Table,
    PairBelow,
    PairAbove,
    PairInBraces,
}

impl Insertion {
    fn of(edit: &Edit) -> Option<Insertion> {
        let text = edit.text.as_str();
        let first_statement =
            text.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'))?;
        match headers(edit).next() {
            Some(header) => (header == first_statement && text.ends_with('\n')).then_some(Insertion::Table),
            None if text.starts_with(['\r', '\n']) => Some(Insertion::PairBelow),
            None if text.starts_with(", ") => Some(Insertion::PairInBraces),
            None => text.ends_with('\n').then_some(Insertion::PairAbove),
        }
    }
}

/// The table headers that an edit writes. Without a line break, a `[` starts a list instead.
fn headers(edit: &Edit) -> impl Iterator<Item = &str> {
    edit.text.lines().map(str::trim).filter(|line| line.starts_with('[') && edit.text.contains('\n'))
}

/// The `[table]` headers, which a file can have only once, unlike `[[array]]` headers.
fn table_headers(edit: &Edit) -> impl Iterator<Item = &str> {
    headers(edit).filter(|header| !header.starts_with("[["))
}
