//! Which findings are new and which are gone after an edit, even where lines have moved.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use crate::codex::disk::File;
use crate::rules::Finding;

/// The new real path of each file that has moved, by its old one.
pub type Renames = FxHashMap<Arc<Path>, Arc<Path>>;

/// Each list keeps the order that it came in.
pub struct Difference<'a> {
    pub gone: Vec<&'a Finding>,
    pub new: Vec<&'a Finding>,
}

/// Identifies a finding across an edit by three hashes, the most exact first: of its key and message, of its message
/// alone, and of its key and marked text. Each also covers the file, rule and severity.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Identity([u64; 3]);

pub fn difference<'a>(before: &'a [Finding], after: &'a [Finding], renames: &Renames) -> Difference<'a> {
    let [gone, new] = unpaired(&identities(before, renames), &identities(after, &Renames::default()));
    let pick = |findings: &'a [Finding], indices: Vec<usize>| {
        indices.into_iter().map(|index| &findings[index]).collect()
    };
    Difference { gone: pick(before, gone), new: pick(after, new) }
}

impl Difference<'_> {
    /// A finding that has only become milder is neither new nor gone.
    pub fn without_milder(mut self) -> Self {
        let place = |Finding { file, rule, span, .. }: &Finding| {
            (file.real.clone(), rule.name, file.document.text.get(span.range()).map(str::to_owned))
        };
        let severities = |findings: &[&Finding]| {
            FxHashMap::from_iter(findings.iter().map(|found| (place(found), found.severity)))
        };
        let (before, after) = (severities(&self.gone), severities(&self.new));
        self.new.retain(|new| before.get(&place(new)).is_none_or(|&old| old >= new.severity));
        self.gone.retain(|old| after.get(&place(old)).is_none_or(|&new| old.severity >= new));
        self
    }
}

pub fn identities(findings: &[Finding], renames: &Renames) -> Vec<Identity> {
    let mut identities = Vec::with_capacity(findings.len());
    for of_file in findings.chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file)) {
        let file = &of_file[0].file;
        let (keys, path) = (keys_by_offset(file), renames.get(&file.real).unwrap_or(&file.real));
        identities.extend(of_file.iter().map(|finding| {
            let passed = keys.partition_point(|&(start, _)| start <= finding.span.start);
            let key = keys[..passed].last().map_or(0, |key| key.1);
            let marked = file.document.text.get(finding.span.range()).unwrap_or_default();
            let kind = (path.as_os_str(), finding.rule.name, finding.severity);
            let parts = [(key, &*finding.message), (0, &finding.message), (key, marked)];
            Identity(parts.map(|part| BuildHasherDefault::<DefaultHasher>::new().hash_one((kind, part))))
        }));
    }
    identities
}

fn keys_by_offset(file: &File) -> Vec<(usize, u64)> {
    let mut keys = Vec::new();
    file.document
        .root
        .walk(&mut |path, entry| keys.push((entry.key_span.start, FxBuildHasher.hash_one(path))));
    keys.sort_unstable();
    keys
}

/// The indices of the findings that only `before` has, and of those that only `after` has.
pub fn unpaired(before: &[Identity], after: &[Identity]) -> [Vec<usize>; 2] {
    let (mut gone, mut new) = (Vec::from_iter(0..before.len()), Vec::from_iter(0..after.len()));
    for exactness in 0..3 {
        let mut counts: FxHashMap<u64, (usize, usize)> = FxHashMap::default();
        gone.iter().for_each(|&index| counts.entry(before[index].0[exactness]).or_default().0 += 1);
        new.retain(|&index| match counts.get_mut(&after[index].0[exactness]) {
            Some((old, paired)) if *paired < *old => {
                *paired += 1;
                false
            }
            _ => true,
        });
        gone.retain(|&index| match counts.get_mut(&before[index].0[exactness]) {
            Some((_, paired)) if *paired > 0 => {
                *paired -= 1;
                false
            }
            _ => true,
        });
    }
    [gone, new]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    /// The lines of the findings that are gone, and of the new ones.
    fn lines(before: &str, after: &str) -> [Vec<usize>; 2] {
        let [before, after] =
            [before, after].map(|text| Fixture::new(&format!("# .codex/config.toml\n{text}")).findings());
        let Difference { gone, new } = difference(&before, &after, &Renames::default());
        let line = |finding: &Finding| finding.file.document.position(finding.span.start).0;
        [gone, new].map(|findings| findings.into_iter().map(line).collect())
    }

    #[test]
    fn moved_lines_bring_nothing_new() {
        assert_eq!(lines("foo = 1\nbar = 1", "# Ours.\nbar = 2\n\nfoo = 1"), [[0; 0]; 2]);
    }

    #[test]
    fn one_fault_in_the_place_of_another_is_new() {
        assert_eq!(lines("foo = 1\nbar = 1", "bar = 1\nbaz = 1"), [[1], [2]]);
        assert_eq!(lines("review_model = 'abc'", "review_model = 'xyz'"), [[1], [1]]);
    }

    #[test]
    fn of_two_with_the_same_message_the_one_at_the_new_key_is_new() {
        let old = "review_model = 'abc'";
        let new = format!("memories.extract_model = 'abc'\n{old}");
        assert_eq!(lines(old, &new), [vec![], vec![1]]);
    }
}
