//! Gives each fix its final grade, or rejects it. Fixes are tried in batches, and a batch that fails is split.

use std::collections::BTreeMap;
use std::path::Path;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Rejection;
use super::batch::{self, Candidate};
use super::follow_up;
use super::trial::{Cause, Objection, Trials, Verdict};
use crate::fixes::{Fix, Safety};

/// Enough for quotes, then a key's name, then its value.
const MOST_FOLLOW_UPS: usize = 2;

/// Fixes that edit one place each need a trial of their own. The rest wait until some of these are applied.
const MOST_RIVALS: usize = 16;

pub type Graded = Result<Fix, Rejection>;

/// One result for each candidate. Where a fix uncovers another fault, that fault's fix is joined to it.
pub fn all(trials: &mut Trials, candidates: &[Candidate]) -> Vec<Graded> {
    // Many findings may have the very same fix, as when each agent's is to add a default.
    let (mut distinct, mut places) = (Vec::new(), FxHashMap::default());
    let mut place_of = |candidate| {
        *places.entry(identity(candidate)).or_insert_with(|| {
            distinct.push(candidate.clone());
            distinct.len() - 1
        })
    };
    let places: Vec<usize> = candidates.iter().map(&mut place_of).collect();
    let mut results = as_written(trials, distinct.clone());

    let mut open: Vec<usize> =
        (0..distinct.len()).filter(|&index| distinct[index].finding.is_some()).collect();
    for _ in 0..MOST_FOLLOW_UPS {
        open.retain(|&index| matches!(results[index], Err(Rejection::NewError(_))));
        let joined =
            follow_up::joined(trials, &Vec::from_iter(open.iter().map(|&index| distinct[index].clone())));
        open = joined.iter().map(|&(place, _)| open[place]).collect();
        open.iter().zip(joined).for_each(|(&index, (_, fix))| distinct[index].fix = fix);
        let graded = as_written(trials, open.iter().map(|&index| distinct[index].clone()).collect());
        open.iter().zip(graded).for_each(|(&index, result)| results[index] = result);
    }
    places.into_iter().map(|place| results[place].clone()).collect()
}

pub fn identity<'a>(candidate: &'a Candidate) -> impl Eq + std::hash::Hash + use<'a> {
    let fix = &candidate.fix;
    let edits = fix.changes.iter().flat_map(|change| {
        change.edits.iter().map(|edit| (change.file.real.as_os_str(), edit.span, edit.text.as_str()))
    });
    (fix.title.as_str(), fix.safety, edits.collect::<Vec<_>>())
}

/// Each grade is tried apart, so that a safe fix never passes thanks to an unsafe one.
fn as_written(trials: &mut Trials, mut candidates: Vec<Candidate>) -> Vec<Graded> {
    let mut rejections: Vec<Option<Rejection>> = vec![None; candidates.len()];
    for safety in [Safety::Safe, Safety::Unsafe, Safety::Manual] {
        let is_due = |&index: &usize| {
            let fix = &candidates[index].fix;
            fix.safety == safety && !fix.is_proven && rejections[index].is_none()
        };
        let mut untried = FxHashSet::from_iter((0..candidates.len()).filter(is_due));
        let mut batches = batch::partition(&candidates, (0..candidates.len()).filter(is_due), MOST_RIVALS);
        batches.iter().flatten().for_each(|index| _ = untried.remove(index));
        untried.into_iter().for_each(|index| rejections[index] = Some(Rejection::Untried));
        while let Some(batch) = batches.pop() {
            let members: Vec<&Candidate> = batch.iter().map(|&index| &candidates[index]).collect();
            let mut objections = trials.objections(&members);
            objections.retain(|objection| objection.verdict.is_worse_than(safety));
            if objections.is_empty() {
                continue;
            }
            let verdicts = verdicts(&objections, batch.len());
            if verdicts.is_empty() {
                let parts = split(&members, &objections).into_iter();
                batches.extend(parts.map(|part| part.into_iter().map(|place| batch[place]).collect()));
                continue;
            }
            for (&place, &verdict) in &verdicts {
                let fix = &mut candidates[batch[place]].fix;
                match verdict.clone() {
                    Verdict::Unsafe => fix.safety = Safety::Unsafe,
                    Verdict::Manual(reason) => {
                        (fix.safety, fix.manual_because) = (Safety::Manual, Some(reason))
                    }
                    Verdict::Rejected(rejection) => rejections[batch[place]] = Some(rejection),
                }
            }
            let rest = batch.iter().enumerate().filter(|(place, _)| !verdicts.contains_key(place));
            batches
                .extend(Some(Vec::from_iter(rest.map(|(_, &index)| index))).filter(|rest| !rest.is_empty()));
        }
    }
    let results = candidates.into_iter().zip(rejections);
    results.map(|(candidate, rejection)| rejection.map_or(Ok(candidate.fix), Err)).collect()
}

/// The worst verdict on each fix that one can be traced to, by its place in the batch.
fn verdicts(objections: &[Objection], batch_size: usize) -> FxHashMap<usize, &Verdict> {
    let mut verdicts: FxHashMap<usize, &Verdict> = FxHashMap::default();
    for Objection { verdict, cause } in objections {
        let place = match cause {
            Cause::Fix(place) => *place,
            _ if batch_size == 1 => 0,
            _ => continue,
        };
        let worst = verdicts.entry(place).or_insert(verdict);
        if matches!((&worst, verdict), (Verdict::Unsafe, _) | (Verdict::Manual(_), Verdict::Rejected(_))) {
            *worst = verdict;
        }
    }
    verdicts
}

/// Parts a batch into the fixes of each file that has an objection, and the rest. Failing that, into halves.
fn split(members: &[&Candidate], objections: &[Objection]) -> Vec<Vec<usize>> {
    let suspects = objections.iter().filter_map(|objection| match &objection.cause {
        Cause::File(real) => Some(&**real),
        _ => None,
    });
    let suspects: FxHashSet<&Path> = suspects.collect();
    let mut parts: BTreeMap<Option<&Path>, Vec<usize>> = BTreeMap::new();
    for (place, member) in members.iter().enumerate() {
        let mut files = member.fix.changes.iter().map(|change| &*change.file.real);
        parts.entry(files.find(|real| suspects.contains(real))).or_default().push(place);
    }
    let middle = members.len() / 2;
    match parts.len() {
        1 => vec![(0..middle).collect(), (middle..members.len()).collect()],
        _ => parts.into_values().collect(),
    }
}
