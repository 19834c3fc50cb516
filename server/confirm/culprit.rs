//! Finds the key for which Codex refuses a set-up, by leaving keys out of the copies until it no longer does.

use std::cmp::Reverse;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use rustc_hash::FxHashSet;

use super::answer::Remark;
use super::copies::Copies;
use super::message::{KEY_SCORE, entry_named, likeness, line_in, span_of};
use crate::codex::confirmation::Outcome;
use crate::codex::paths::is_path_key;
use crate::syntax::{Entry, Table, Value};

/// How many of the likeliest keys are each left out alone, before the full search.
const FIRST_SUSPECTS: usize = 2;
/// How often the search may run Codex. This many runs take about a second.
const MOST_TRIALS: usize = 64;

/// An entry of a layer that has no entries of its own.
#[derive(Clone)]
struct Leaf<'a> {
    layer: usize,
    path: Vec<&'a str>,
    entry: &'a Entry,
}

pub fn remark_for_refusal(copies: &Copies, refusal: &str) -> Result<Remark> {
    let words = copies.words(refusal);
    let mut leaves = Vec::new();
    copies.configs().for_each(|(layer, config)| add_leaves(layer, &config.root, &[], &mut leaves));
    // The likeliest leaves first. In a tie, the one that is later in its file or in a higher layer wins.
    leaves.reverse();
    leaves.sort_by_cached_key(|leaf| Reverse(likeness(&words, &leaf.path, &leaf.entry.item)));
    let refusal_of = |kept: &[Leaf]| {
        let kept: FxHashSet<_> = kept.iter().map(|leaf| (leaf.layer, leaf.entry.key_span)).collect();
        copies.write_configs(|layer, config| {
            only_kept(config, &|entry| kept.contains(&(layer, entry.key_span)))
        })?;
        anyhow::Ok(copies.refusal()?.map(|refusal| copies.words(&refusal)))
    };
    let score = |leaf: &Leaf| likeness(&words, &leaf.path, &leaf.entry.item);
    let is_suspect = |leaf: &&Leaf| score(leaf) >= score(&leaves[0]).max(KEY_SCORE);
    let suspects = leaves.iter().take(FIRST_SUSPECTS).take_while(is_suspect).count();
    let culprit = match first_whose_removal_helps(&leaves, suspects, refusal_of)? {
        Some(leaf) => leaf,
        None if refusal_of(&[])?.is_some_and(|other| other == words) => {
            return in_system_file(copies, refusal);
        }
        None => {
            let fewest =
                fewest_refused(leaves, |kept| Ok(refusal_of(kept)?.is_some_and(|other| other == words)))?;
            let helping = first_whose_removal_helps(&fewest, MOST_TRIALS / 4, refusal_of)?;
            helping.or(fewest.first().cloned()).context("it refuses for no key")?
        }
    };
    let file = copies.inquiry.files[culprit.layer].file.as_ref().context("a config is parsed")?;
    // A newer Codex may read a file under a key that we don't know for a path, and it had no copy of that file.
    let named =
        culprit.entry.item.as_str().filter(|_| !is_path_key(&culprit.path) && refusal.contains("(os error"));
    ensure!(
        !named.is_some_and(|path| file.folder().join(path).exists()),
        "it needs a file that it was not given"
    );
    let inner =
        entry_named(&file.document, &culprit.path, &words, None).map_or(culprit.entry, |(_, entry)| entry);
    Ok(copies.remark(culprit.layer, Some(span_of(inner)), refusal, Outcome::DoesNotStart))
}

/// Tries the first `most` leaves, for one without which Codex loads the configs.
fn first_whose_removal_helps<'a>(
    leaves: &[Leaf<'a>],
    most: usize,
    refusal_of: impl Fn(&[Leaf]) -> Result<Option<String>>,
) -> Result<Option<Leaf<'a>>> {
    for (index, leaf) in leaves.iter().enumerate().take(most) {
        if refusal_of(&[&leaves[..index], &leaves[index + 1..]].concat())?.is_none() {
            return Ok(Some(leaf.clone()));
        }
    }
    Ok(None)
}

/// Delta debugging: drops ever smaller runs of leaves, the least likely first, for as long as the refusal stays.
fn fewest_refused<'a>(
    mut leaves: Vec<Leaf<'a>>,
    is_refused: impl Fn(&[Leaf]) -> Result<bool>,
) -> Result<Vec<Leaf<'a>>> {
    let (mut size, mut trials) = (leaves.len(), 0..MOST_TRIALS);
    while size > 1 {
        size = size.min(leaves.len()).div_ceil(2);
        let mut end = leaves.len();
        while end > 0 && leaves.len() > size && trials.next().is_some() {
            let start = end.saturating_sub(size);
            let rest = [&leaves[..start], &leaves[end..]].concat();
            if is_refused(&rest)? {
                leaves = rest;
            }
            end = start;
        }
    }
    Ok(leaves)
}

/// An administrator's files are not copied, so only Codex's message can tell which of their keys it refuses.
fn in_system_file(copies: &Copies, refusal: &str) -> Result<Remark> {
    let (named, words) = (copies.named_in(refusal), copies.words(refusal));
    let files = copies.inquiry.files.iter().enumerate().filter(|(_, input)| input.copy_at.is_none());
    let places = files.filter_map(|(index, input)| {
        let path = named.iter().find(|(file, _)| *file == index).map(|(_, path)| path);
        let line = path.and_then(|path| line_in(refusal, path));
        let entry = entry_named(&input.file.as_ref()?.document, &[], &words, line);
        (path.is_some() || entry.is_some()).then_some((path.is_some(), entry, index))
    });
    let best = places.max_by_key(|(is_named, entry, _)| (*is_named, entry.map(|(score, _)| score)));
    let (_, entry, file) = best.context("it refuses an empty config too")?;
    Ok(copies.remark(file, entry.map(|(_, entry)| span_of(entry)), refusal, Outcome::DoesNotStart))
}

fn add_leaves<'a>(layer: usize, table: &'a Table, above: &[&'a str], leaves: &mut Vec<Leaf<'a>>) {
    for entry in &table.entries {
        let path = [above, &[&entry.key]].concat();
        match entry.item.as_table().filter(|inner| !inner.entries.is_empty()) {
            Some(inner) => add_leaves(layer, inner, &path, leaves),
            None => leaves.push(Leaf { layer, path, entry }),
        }
    }
}

/// A table with only the kept leaves. An inner table that loses all its leaves is dropped too.
fn only_kept(table: &Table, is_kept: &dyn Fn(&Entry) -> bool) -> Table {
    let entries = table.entries.iter().filter_map(|entry| {
        let Some(inner) = entry.item.as_table().filter(|inner| !inner.entries.is_empty()) else {
            return is_kept(entry).then(|| entry.clone());
        };
        let (mut entry, inner) =
            (entry.clone(), Some(only_kept(inner, is_kept)).filter(|it| !it.entries.is_empty())?);
        entry.item.value = Value::Table(Arc::new(inner));
        Some(entry)
    });
    Table { entries: entries.collect(), form: table.form }
}
