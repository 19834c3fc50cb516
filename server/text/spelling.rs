//! Tells a misspelling from another name.

use super::folded;

/// Below this length, one other letter makes another word, as `cmd` and `cwd` or `mode` and `model` are.
const SHORTEST_WITH_A_WRONG_LETTER: usize = 5;

/// The one candidate that differs from a word only in case, `-` and `_`, or else the only one that is one slip away.
pub fn only_near<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let typed = folded(word);
    let mut near = Vec::new();
    for candidate in candidates.into_iter().filter(|candidate| candidate.len() + 1 >= typed.len()) {
        let name = folded(candidate);
        if name == typed {
            return Some(candidate);
        }
        near.extend(is_one_slip(&typed, &name).then_some(candidate));
    }
    near.pop().filter(|_| near.is_empty())
}

/// Another digit makes another version, and is no slip.
fn is_one_slip(typed: &str, name: &str) -> bool {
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
    use super::only_near;

    #[test]
    fn a_slip_is_near_and_another_word_is_not() {
        let names = ["model", "cwd", "high", "read-only", "animations", "gpt-6-luna", "alpha", "alphas"];
        for (word, meant) in [("modle", "model"), ("hgih", "high"), ("ReadOnly", "read-only")] {
            assert_eq!(only_near(word, names), Some(meant));
        }
        for word in ["mode", "cmd", "no_animations", "gpt-7-luna", "alphaz", ""] {
            assert_eq!(only_near(word, names), None, "{word}");
        }
    }
}
