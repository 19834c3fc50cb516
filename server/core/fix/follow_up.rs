//! Fixing a line may uncover its next fault, as with `effort = hgih`. The fixes of both are then one fix.

use std::path::Path;

use rustc_hash::FxHashMap;

use super::batch::{self, Candidate, FileBatch};
use super::trial::{Cause, Trials};
use crate::fixes::{FileEdits, Fix};
use crate::rules::{Finding, Severity};
use crate::syntax::{self, Edit, Span};

/// Joins to each fix of one file the first fix of the first error that it brings there. The results are by
/// the candidates' indices, and have had no trial.
pub fn joined(trials: &mut Trials, candidates: &[Candidate]) -> Vec<(usize, Fix)> {
    let is_local = |&index: &usize| candidates[index].fix.changes.len() == 1;
    let mut batches = batch::partition(candidates, (0..candidates.len()).filter(is_local), usize::MAX);
    let mut results = Vec::new();
    while let Some(batch) = batches.pop() {
        let members: Vec<&Candidate> = batch.iter().map(|&index| &candidates[index]).collect();
        let files = batch::by_file(members.iter().map(|member| &member.fix));
        let files: FxHashMap<&Path, &FileBatch> =
            files.iter().map(|batch| (&*batch.file.real, batch)).collect();
        let is_wanted =
            |found: &Finding| found.severity == Severity::Error && files.contains_key(&*found.file.real);
        let mut first_errors = vec![None; batch.len()];
        let mut is_unclear = vec![false; batch.len()];
        for (error, cause) in trials.run(&members, &is_wanted).errors {
            let Some(file) = files.get(&*error.file.real) else { continue };
            match (cause, file.only_fix()) {
                (Cause::Fix(place), _) | (_, Some(place)) => {
                    _ = first_errors[place].get_or_insert((error, file))
                }
                _ => file.edits.iter().for_each(|&(_, place)| is_unclear[place] = true),
            }
        }
        for (place, first) in first_errors.into_iter().enumerate() {
            match first {
                Some((error, file)) => {
                    results.extend(join(members[place], place, file, &error).map(|fix| (batch[place], fix)))
                }
                None if is_unclear[place] => batches.push(vec![batch[place]]),
                None => {}
            }
        }
    }
    results
}

fn join(
    Candidate { fix, finding }: &Candidate,
    place: usize,
    batch: &FileBatch,
    error: &Finding,
) -> Option<Fix> {
    let file = batch.file;
    let next =
        error.fixes.iter().find(|next| matches!(&next.changes[..], [only] if only.file.real == file.real))?;
    // Fixing a value only to remove it is a detour, unless there is no other way.
    let only_removes =
        next.changes[0].edits.iter().all(|edit| edit.text.trim_matches(['#', ' ', '\r', '\n']).is_empty());
    if only_removes && finding.is_some_and(|finding| finding.fixes.len() > 1) {
        return None;
    }
    // The next fix was worked out with the batch's other edits in the text, and this one stands without them.
    let others = batch.edits.iter().zip(batch.new_spans()).filter(|&(_, (_, owner))| owner != place);
    let others: Vec<(usize, Span)> =
        others.map(|(&(edit, _), (new, _))| (edit.span.range().len(), new)).collect();
    let overlaps =
        |edit: &Edit| others.iter().any(|(_, new)| new.start < edit.span.end && edit.span.start < new.end);
    if next.changes[0].edits.iter().any(overlaps) {
        return None;
    }
    let alone = |offset: usize| {
        let above = others.iter().take_while(|(_, new)| new.end <= offset);
        let (old, new) =
            above.fold((0, 0), |(old, new), (length, span)| (old + length, new + span.range().len()));
        (offset + old).checked_sub(new)
    };
    let moved = |edit: &Edit| {
        let start = alone(edit.span.start)?;
        Some(Edit::replace(Span::new(start, start + edit.span.range().len()), &edit.text))
    };
    let edits: Vec<Edit> = next.changes[0].edits.iter().map(moved).collect::<Option<_>>()?;
    let text = syntax::apply(&fix.changes[0].result()?, &edits)?;
    let (first, rest) = next.title.split_at(next.title.ceil_char_boundary(1));
    Some(Fix {
        title: format!("{}, then {}{rest}", fix.title, first.to_lowercase()),
        safety: fix.safety.max(next.safety),
        changes: vec![FileEdits {
            file: file.clone(),
            edits: syntax::difference(&file.document.text, &text),
        }],
        ..fix.clone()
    })
}
