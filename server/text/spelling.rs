//! Tells a misspelling from another name.

use super::{LONGEST_NAME, folded};

/// Below this length, one other letter makes another word, as `cmd` and `cwd` or `mode` and `model` are.
const SHORTEST_WITH_A_WRONG_LETTER: usize = 5;

/// The candidate that a mistyped word most likely meant. Unlike `only_near`, it allows up to three edits.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    if word.len() > LONGEST_NAME {
        return None;
    }
    let typed = folded(word);
    let most = (typed.len() / 4).clamp(1, 3);
    let distances = candidates.into_iter().filter_map(|candidate| {
        let name = folded(candidate);
        let may_be_near = name.chars().count().abs_diff(typed.chars().count()) <= most;
        may_be_near.then(|| (strsim::osa_distance(&typed, &name), candidate))
    });
    let (distance, candidate) = distances.min_by_key(|&(distance, _)| distance)?;
    (distance <= most).then_some(candidate)
}

/// The one candidate that differs from a word only in case, `-` and `_`, or else the only one that is one typo away.
pub fn only_near<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = folded(word);
    let mut near = Vec::new();
    for candidate in candidates.into_iter().filter(|candidate| candidate.len() + 1 >= typed.len()) {
        let name = folded(candidate);
        if name == typed {
            return Some(candidate);
        }
        near.extend(is_one_typo(&typed, &name).then_some(candidate));
    }
    near.pop().filter(|_| near.is_empty())
}

/// A different digit makes another version, and is no typo.
fn is_one_typo(typed: &str, name: &str) -> bool {
    let sorted = |text: &str| {
        let mut letters = Vec::from_iter(text.chars());
        letters.sort_unstable();
        letters
    };
    typed.len().abs_diff(name.len()) <= 1
        && strsim::osa_distance(typed, name) == 1
        && typed.matches(char::is_numeric).eq(name.matches(char::is_numeric))
        && (typed.len() >= SHORTEST_WITH_A_WRONG_LETTER || sorted(typed) == sorted(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_near_word_is_suggested() {
        let words = ["read-only", "workspace-write", "high"];
        let found = ["ReadOnly", "hgih", "write", "no"].map(|word| nearest(word, words));
        assert_eq!(found, [Some("read-only"), Some("high"), None, None]);
    }

    #[test]
    fn a_typo_is_near_and_another_word_is_not() {
        let names = ["model", "cwd", "high", "read-only", "animations", "gpt-6-luna", "alpha", "alphas"];
        for (word, meant) in [("modle", "model"), ("hgih", "high"), ("ReadOnly", "read-only")] {
            assert_eq!(only_near(word, names), Some(meant));
        }
        for word in ["mode", "cmd", "no_animations", "gpt-7-luna", "alphaz", ""] {
            assert_eq!(only_near(word, names), None, "{word}");
        }
    }
}
