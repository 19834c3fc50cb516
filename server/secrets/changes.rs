//! What may be shown of a fix, which can carry a value from one key to another.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::kind::{KEYS, is_codex_word};
use super::masked_text::Visibility;
use super::{MaskedText, Policy};
use crate::codex::disk::File;
use crate::text::runs;

/// Shorter words are not tracked, since most files would hide them somewhere by chance.
const SHORTEST_WORD: usize = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Prose {
    Hidden,
    Shown,
}

/// A file's masked text before and after a fix. `changes` has the numbers of the lines that differ.
///
/// A value under an unknown key shows if the other side shows it, as when a mistyped key is renamed.
/// A value that a known key hid stays hidden, wherever the fix puts it.
pub fn before_and_after(
    file: &File,
    new_text: &str,
    changes: &[(Range<usize>, Range<usize>)],
    prose: Prose,
) -> [String; 2] {
    let limit = if prose == Prose::Shown { Visibility::Prose } else { Visibility::Always };
    let [mut old, mut new] = [&*file.document.text, new_text]
        .map(|text| MaskedText::of(Policy::of(file), file.document.language, text));
    let removed = lines(old.text, changes.iter().flat_map(|(from, _)| from.clone()));
    let added = lines(new.text, changes.iter().flat_map(|(_, to)| to.clone()));
    let hidden = old.hidden_words(&removed, Visibility::Never);
    for line in &added {
        for (word, _) in words(&new_text[line.clone()]).filter(|(_, word)| hidden.contains(word)) {
            new.visibility[line.clone()][word].fill(Visibility::Never);
        }
    }
    let (shown_before, shown_after) = (old.shown_values(&removed, limit), new.shown_values(&added, limit));
    old.uncover(&removed, &shown_after);
    new.uncover(&added, &shown_before);
    [old, new].map(|side| side.render(0..side.text.len(), |_| limit))
}

/// By real path, the words that a diff would hide wherever they are in that file.
#[derive(Default)]
pub struct HiddenWords(FxHashMap<Arc<Path>, FxHashSet<String>>);

impl HiddenWords {
    /// Whether a fix's edits write a word that one of its files hides. Masking each fix's result would take as
    /// long as the file is, for every fix.
    pub fn are_copied<'a>(
        &mut self,
        edits: impl Iterator<Item = &'a str>,
        mut sources: impl Iterator<Item = &'a File>,
        title: &str,
    ) -> bool {
        // The title is printed anyway, and most fixes write nothing else.
        let is_new = |word: &&str| words(title).all(|(_, in_title)| in_title != *word);
        let written: Vec<&str> = edits.flat_map(words).map(|(_, word)| word).filter(is_new).collect();
        let hidden_in = |file: &File| {
            let masked = MaskedText::of(Policy::of(file), file.document.language, &file.document.text);
            let hidden =
                masked.hidden_words(std::slice::from_ref(&(0..masked.text.len())), Visibility::Unplaced);
            hidden.into_iter().map(str::to_owned).collect()
        };
        !written.is_empty()
            && sources.any(|file| {
                let hidden = self.0.entry(file.real.clone()).or_insert_with(|| hidden_in(file));
                written.iter().any(|&word| hidden.contains(word))
            })
    }
}

impl<'a> MaskedText<'a> {
    /// The words of these lines that are at least this hidden, less those that also show there.
    fn hidden_words(&self, lines: &[Range<usize>], least: Visibility) -> FxHashSet<&'a str> {
        let (mut hidden, mut shown) = (FxHashSet::default(), FxHashSet::default());
        for line in lines {
            for (place, word) in words(&self.text[line.clone()]) {
                let is_hidden = self.visibility[line.clone()][place].iter().any(|&byte| byte >= least);
                if is_hidden { &mut hidden } else { &mut shown }.insert(word);
            }
        }
        &hidden - &shown
    }

    fn shown_values(&self, lines: &[Range<usize>], limit: Visibility) -> FxHashSet<&'a str> {
        let parts = lines.iter().flat_map(|line| self.bare_parts(line));
        let shown =
            parts.filter(|(place, _)| self.visibility[place.clone()].iter().all(|&byte| byte <= limit));
        shown.map(|(_, part)| part).collect()
    }

    /// Unmasks the values without a known key on each line, if all of them are in `shown`.
    fn uncover(&mut self, lines: &[Range<usize>], shown: &FxHashSet<&str>) {
        for line in lines {
            let is_unplaced = |place: Range<usize>| self.visibility[place].contains(&Visibility::Unplaced);
            if self.bare_parts(line).all(|(place, part)| shown.contains(part) || !is_unplaced(place)) {
                let unplaced =
                    self.visibility[line.clone()].iter_mut().filter(|byte| **byte == Visibility::Unplaced);
                unplaced.for_each(|byte| *byte = Visibility::Always);
            }
        }
    }

    /// A line without the marks that a fix adds or removes around a value.
    fn bare_parts(&self, line: &Range<usize>) -> impl Iterator<Item = (Range<usize>, &'a str)> + use<'a> {
        let start = line.start;
        runs(&self.text[line.clone()], |letter| {
            !letter.is_whitespace() && !"\"'“”‘’\\,[]{}=:".contains(letter)
        })
        .map(move |(place, part)| (start + place.start..start + place.end, part))
    }
}

/// The bytes of the lines with these numbers.
fn lines(text: &str, numbers: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    let starts = text.match_indices('\n').map(|(at, _)| at + 1);
    let starts = Vec::from_iter([0].into_iter().chain(starts).chain([text.len()]));
    numbers.map(|number| starts[number]..starts[number + 1]).collect()
}

/// The runs of letters and digits that could be a secret, or a part of one. Codex's own words and keys are left out.
fn words(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    let names = runs(text, |letter| letter.is_alphanumeric() || "-_.".contains(letter));
    names.filter(|(_, name)| !is_codex_word(name) && !KEYS.has_name(name)).flat_map(|(outer, name)| {
        let long = runs(name, char::is_alphanumeric).filter(|(_, word)| word.len() >= SHORTEST_WORD);
        long.map(move |(inner, word)| (outer.start + inner.start..outer.start + inner.end, word))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn a_changed_line_shows_what_the_fix_gives_a_key_that_shows() {
        for [old, new, old_shown, new_shown] in [
            [
                "modle = 'mine' # Ours.",
                "model = 'mine' # Ours.",
                "modle = 'mine' # Ours.",
                "model = 'mine' # Ours.",
            ],
            [
                "prompt = 'Go, now.'",
                "instructions = 'Go, now.'",
                "prompt = 'Go, now.'",
                "instructions = 'Go, now.'",
            ],
            ["pw = 'plum' # a", "# pw = 'plum' # a", "pw = '****' # *", "# pw = '****' * *"],
            ["model = 'mine'", "# model = 'mine'", "model = 'mine'", "# model = 'mine'"],
            [
                "notify = 'say plum'",
                "notify = ['say', 'plum']",
                "notify = 'say ****'",
                "notify = ['say', '****']",
            ],
            [
                "openai_base_url = 'plum'",
                "openai_base_url = 'https://plum'",
                "openai_base_url = '****'",
                "openai_base_url = 'https://****'",
            ],
        ] {
            let shown = Fixture::new(&format!("# .codex/config.toml\n{old}"))
                .with_context(".codex/config.toml", |cx| {
                    before_and_after(cx.file(), new, &[(0..1, 0..1)], Prose::Shown)
                });
            assert_eq!(shown.each_ref().map(|text| text.trim_end()), [old_shown, new_shown]);
        }
    }
}
