//! Pairs the files that have gone with those that have come.

use std::collections::VecDeque;
use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Files;
use crate::codex::disk::File;
use crate::core::compare::findings::Renames;

/// Past this many pairs, files are no longer compared line by line.
const MOST_COMPARISONS: usize = 10_000;

pub fn find(before: Files, after: Files) -> Renames {
    let (mut gone, mut come) = (only_in(before, after), only_in(after, before));
    let mut renames = Renames::default();
    let text = |file: &Arc<File>| file.document.text.replace('\r', "");
    let file_name = |file: &Arc<File>| file.path.file_name().map(ToOwned::to_owned);
    let agent_name = |file: &Arc<File>| file.document.root.string(&["name"]).map(str::to_owned);
    pair(&mut gone, &mut come, &mut renames, |file| Some((file_name(file), text(file))));
    pair(&mut gone, &mut come, &mut renames, |file| Some(text(file)));
    pair(&mut gone, &mut come, &mut renames, agent_name);
    if gone.len() * come.len() <= MOST_COMPARISONS {
        for old in gone {
            let scores = come.iter().map(|new| likeness(old, new)).enumerate();
            let best = scores.filter(|&(_, score)| score > 0.5).max_by(|a, b| a.1.total_cmp(&b.1));
            renames.extend(best.map(|(place, _)| (old.real.clone(), come.remove(place).real.clone())));
        }
    }
    renames
}

fn only_in<'a>(files: Files<'a>, others: Files) -> Vec<&'a Arc<File>> {
    let others: FxHashSet<&Path> = others.iter().map(|file| &*file.real).collect();
    files.iter().filter(|file| !others.contains(&*file.real)).collect()
}

/// Pairs, in order, the files that share a mark.
fn pair<M: Hash + Eq>(
    gone: &mut Vec<&Arc<File>>,
    come: &mut Vec<&Arc<File>>,
    renames: &mut Renames,
    mark: impl Fn(&Arc<File>) -> Option<M>,
) {
    let mut waiting: FxHashMap<M, VecDeque<Arc<Path>>> = FxHashMap::default();
    for (mark, old) in gone.iter().filter_map(|old| Some((mark(old)?, old))) {
        waiting.entry(mark).or_default().push_back(old.real.clone());
    }
    come.retain(|new| {
        let old = mark(new).and_then(|mark| waiting.get_mut(&mark)?.pop_front());
        old.map(|old| renames.insert(old, new.real.clone())).is_none()
    });
    gone.retain(|old| !renames.contains_key(&old.real));
}

/// The share of the larger file that is in lines of the other too, much as git measures it.
fn likeness(old: &File, new: &File) -> f64 {
    let [old, new] = [old, new].map(|file| FxHashSet::from_iter(file.document.text.lines()));
    let size = |lines: &mut dyn Iterator<Item = &&str>| lines.map(|line| line.len()).sum::<usize>() as f64;
    size(&mut old.intersection(&new)) / size(&mut old.iter()).max(size(&mut new.iter()))
}
