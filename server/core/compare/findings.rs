//! The findings that one state of the files has and another hasn't, however lines have moved.

use std::hash::{BuildHasher, Hash};
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::codex::disk::File;
use crate::rules::Finding;

/// The new real path of each file that has moved, by its old one.
pub type Renames = FxHashMap<Arc<Path>, Arc<Path>>;

/// Each list keeps the order that it came in.
pub struct Difference<'a> {
    pub gone: Vec<&'a Finding>,
    pub new: Vec<&'a Finding>,
}

/// A finding, with what still identifies it after an edit.
struct Located<'a> {
    finding: &'a Finding,
    file: &'a Path,
    /// A hash of the dotted key that it is at.
    key: u64,
}

pub fn difference<'a>(before: &'a [Finding], after: &'a [Finding], renames: &'a Renames) -> Difference<'a> {
    if before.is_empty() || after.is_empty() {
        return Difference { gone: before.iter().collect(), new: after.iter().collect() };
    }
    let (mut gone, mut new) = (locate(before), locate(after));
    for old in &mut gone {
        old.file = renames.get(old.file).map_or(old.file, |moved| moved);
    }
    // The same finding at the same key, then at another key, then in other words.
    cancel(&mut gone, &mut new, |found| (found.key, found.finding.message.as_str()));
    cancel(&mut gone, &mut new, |found| found.finding.message.as_str());
    cancel(&mut gone, &mut new, |found| (found.key, marked_text(found.finding)));
    let findings = |located: Vec<Located<'a>>| located.into_iter().map(|found| found.finding).collect();
    Difference { gone: findings(gone), new: findings(new) }
}

fn marked_text(finding: &Finding) -> &str {
    finding.file.document.text.get(finding.span.range()).unwrap_or_default()
}

fn locate(findings: &[Finding]) -> Vec<Located<'_>> {
    let mut located = Vec::with_capacity(findings.len());
    for of_file in findings.chunk_by(|a, b| Arc::ptr_eq(&a.file, &b.file)) {
        let keys = keys_by_offset(&of_file[0].file);
        located.extend(of_file.iter().map(|finding| {
            let passed = keys.partition_point(|&(start, _)| start <= finding.span.start);
            Located { finding, file: &finding.file.real, key: keys[..passed].last().map_or(0, |key| key.1) }
        }));
    }
    located
}

fn keys_by_offset(file: &File) -> Vec<(usize, u64)> {
    let mut keys = Vec::new();
    file.document
        .root
        .walk(&mut |path, entry| keys.push((entry.key_span.start, FxBuildHasher.hash_one(path))));
    keys.sort_unstable();
    keys
}

/// Takes away, pair by pair, the findings of one file, rule and severity that share an identity.
fn cancel<'a, I: Hash + Eq>(
    gone: &mut Vec<Located<'a>>,
    new: &mut Vec<Located<'a>>,
    identity: impl Fn(&Located<'a>) -> I,
) {
    let whole = |found: &Located<'a>| {
        (found.file.as_os_str(), found.finding.rule.name, found.finding.severity, identity(found))
    };
    let mut counts: FxHashMap<_, (usize, usize)> = FxHashMap::default();
    gone.iter().for_each(|found| counts.entry(whole(found)).or_default().0 += 1);
    new.retain(|found| match counts.get_mut(&whole(found)) {
        Some((old, paired)) if *paired < *old => {
            *paired += 1;
            false
        }
        _ => true,
    });
    gone.retain(|found| match counts.get_mut(&whole(found)) {
        Some((_, paired)) if *paired > 0 => {
            *paired -= 1;
            false
        }
        _ => true,
    });
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    /// The lines of the findings that go, and of those that come.
    fn lines(before: &str, after: &str) -> [Vec<usize>; 2] {
        let [before, after] =
            [before, after].map(|text| Fixture::new(&format!("# .codex/config.toml\n{text}")).findings());
        let renames = Renames::default();
        let Difference { gone, new } = difference(&before, &after, &renames);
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
