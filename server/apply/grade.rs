//! Gives each fix its final grade, or rejects it. Fixes are tried together, so that the work stays linear.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::Rejection;
use super::batch::{self, Candidate};
use super::trial::{Trials, Verdict};
use crate::fixes::Fix;

/// The most batches of one grade, since colliding fixes each need a batch. Any other fix stays untried.
const MOST_BATCHES_OF_A_GRADE: usize = 16;

/// The most times that one file's batches are split in half to find which fix causes an objection.
const MOST_HALVINGS: usize = 64;

pub type Graded = Result<Fix, Rejection>;

/// One result for each candidate.
pub fn all(trials: &mut Trials, candidates: &[Candidate]) -> Vec<Graded> {
    let mut results = Vec::from_iter(candidates.iter().map(without_trial));
    // Identical fixes are tried once. For example, every agent's finding may offer to add the same default.
    let mut seen = FxHashMap::default();
    let first_identical =
        candidates.iter().enumerate().map(|(index, it)| *seen.entry(identity(it)).or_insert(index));
    let first_identical = Vec::from_iter(first_identical);
    // Each grade is tried apart, so that a safe fix never passes thanks to an unsafe one.
    let mut grades: BTreeMap<_, Vec<usize>> = BTreeMap::new();
    for (index, candidate) in candidates.iter().enumerate() {
        if first_identical[index] == index && matches!(results[index], Err(Rejection::Untried)) {
            let grade = (candidate.fix.safety, candidate.fix.is_selectable, candidate.repairs_syntax());
            grades.entry(grade).or_default().push(index);
        }
    }
    let batches = grades
        .into_values()
        .flat_map(|indices| batch::partition(candidates, indices, MOST_BATCHES_OF_A_GRADE));
    try_batches(trials, candidates, batches.collect(), &mut results);
    first_identical.into_iter().map(|index| results[index].clone()).collect()
}

pub fn identity<'a>(candidate: &'a Candidate) -> impl Eq + std::hash::Hash + use<'a> {
    let fix = &candidate.fix;
    let edits = fix.changes.iter().flat_map(|change| {
        change.edits.iter().map(|edit| (change.file.real.as_os_str(), edit.span, edit.text.as_str()))
    });
    (fix.title.as_str(), fix.safety, edits.collect::<Vec<_>>())
}

fn without_trial(candidate: &Candidate) -> Graded {
    match candidate {
        _ if candidate.edits_broken_file() => Err(Rejection::SyntaxError),
        Candidate { fix, .. } if fix.is_proven => Ok(fix.clone()),
        _ => Err(Rejection::Untried),
    }
}

fn try_batches(
    trials: &mut Trials,
    candidates: &[Candidate],
    mut batches: Vec<Vec<usize>>,
    results: &mut [Graded],
) {
    let file_of = |index: usize| &*candidates[index].fix.changes[0].file.real;
    let mut halvings: FxHashMap<&Path, usize> = FxHashMap::default();
    while let Some(mut batch) = batches.pop() {
        let objections = trials.objections(&Vec::from_iter(batch.iter().map(|&index| &candidates[index])));
        if objections.is_empty() {
            batch.into_iter().for_each(|index| results[index] = Ok(candidates[index].fix.clone()));
            continue;
        }
        let size = batch.len();
        for objection in objections {
            let Some(index) = objection.fix.or((size == 1).then_some(0)).map(|place| batch[place]) else {
                continue;
            };
            let fix = candidates[index].fix.clone();
            match (objection.verdict, &results[index]) {
                (Verdict::Rejected(rejection), _) => results[index] = Err(rejection),
                (Verdict::Manual(reason), Err(Rejection::Untried)) => {
                    results[index] = Ok(fix.manual_because(reason))
                }
                (Verdict::Manual(_), _) => {}
            }
        }
        batch.retain(|&index| matches!(results[index], Err(Rejection::Untried)));
        let mut by_file: BTreeMap<&Path, Vec<usize>> = BTreeMap::new();
        batch.iter().for_each(|&index| by_file.entry(file_of(index)).or_default().push(index));
        if batch.len() < size || by_file.len() > 1 {
            batches.extend(by_file.into_values());
            continue;
        }
        let count = halvings.entry(file_of(batch[0])).or_default();
        if *count < MOST_HALVINGS {
            *count += 1;
            batches.extend([batch.split_off(size / 2), batch]);
        }
    }
}
