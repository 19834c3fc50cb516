//! Detects renames, by pairing removed files with added ones.

use std::collections::VecDeque;
use std::hash::Hash;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Files;
use crate::codex::disk::File;
use crate::compare::findings::Renames;

/// Past this many pairs, files are no longer compared line by line.
const MOST_COMPARISONS: usize = 10_000;

pub fn find(before: Files, after: Files) -> Renames {
    let (mut gone, mut added) = (only_in(before, after), only_in(after, before));
    let mut renames = Renames::default();
    let text = |file: &Arc<File>| file.document.text.replace('\r', "");
    let file_name = |file: &Arc<File>| file.path.file_name().map(ToOwned::to_owned);
    let agent_name = |file: &Arc<File>| file.document.root.string(&["name"]).map(str::to_owned);
    pair(&mut gone, &mut added, &mut renames, |file| Some((file_name(file), text(file))));
    pair(&mut gone, &mut added, &mut renames, |file| Some(text(file)));
    pair(&mut gone, &mut added, &mut renames, agent_name);
    if (1..=MOST_COMPARISONS).contains(&(gone.len() * added.len())) {
        let mut added = Vec::from_iter(added.into_iter().map(|new| (new, lines_of(new))));
        for old in gone {
            let old_lines = lines_of(old);
            let scores = added.iter().map(|(_, new_lines)| likeness(&old_lines, new_lines)).enumerate();
            let best = scores.filter(|&(_, score)| score > 0.5).max_by(|a, b| a.1.total_cmp(&b.1));
            renames.extend(best.map(|(place, _)| (old.real.clone(), added.remove(place).0.real.clone())));
        }
    }
    renames
}

fn only_in<'a>(files: Files<'a>, others: Files) -> Vec<&'a Arc<File>> {
    let others: FxHashSet<&Path> = others.iter().map(|file| &*file.real).collect();
    files.iter().filter(|file| !others.contains(&*file.real)).collect()
}

/// Pairs, in order, the files that share a key.
fn pair<K: Hash + Eq>(
    gone: &mut Vec<&Arc<File>>,
    added: &mut Vec<&Arc<File>>,
    renames: &mut Renames,
    key: impl Fn(&Arc<File>) -> Option<K>,
) {
    let mut waiting: FxHashMap<K, VecDeque<Arc<Path>>> = FxHashMap::default();
    for (key, old) in gone.iter().filter_map(|old| Some((key(old)?, old))) {
        waiting.entry(key).or_default().push_back(old.real.clone());
    }
    added.retain(|new| {
        let old = key(new).and_then(|key| waiting.get_mut(&key)?.pop_front());
        old.map(|old| renames.insert(old, new.real.clone())).is_none()
    });
    gone.retain(|old| !renames.contains_key(&old.real));
}

fn lines_of(file: &File) -> FxHashSet<&str> {
    file.document.text.lines().collect()
}

/// How alike two files are, much as git measures it: the bytes in shared lines, over the larger file's bytes.
fn likeness<'a>(old: &FxHashSet<&'a str>, new: &FxHashSet<&'a str>) -> f64 {
    let size = |lines: &mut dyn Iterator<Item = &&str>| lines.map(|line| line.len()).sum::<usize>() as f64;
    size(&mut old.intersection(new)) / size(&mut old.iter()).max(size(&mut new.iter()))
}
