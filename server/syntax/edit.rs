//! Byte-range edits, and text made safe to write as TOML.

use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};
use toml_writer::{ToTomlKey, ToTomlValue, TomlKeyBuilder, TomlStringBuilder};

use super::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn replace(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    pub fn insert(offset: usize, text: impl Into<String>) -> Self {
        Self::replace(Span::at(offset), text)
    }

    pub fn delete(span: Span) -> Self {
        Self::replace(span, "")
    }
}

/// The text after the edits, or `None` where two of them overlap. Insertions at one place keep their order.
pub fn apply<'a>(text: &str, edits: impl IntoIterator<Item = &'a Edit>) -> Option<String> {
    let mut edits: Vec<_> = edits.into_iter().collect();
    edits.sort_by_key(|edit| edit.span);
    let mut result = String::with_capacity(text.len());
    let mut done = 0;
    for edit in edits {
        result.push_str(text.get(done..edit.span.start)?);
        result.push_str(&edit.text);
        done = edit.span.end;
    }
    result.push_str(text.get(done..)?);
    Some(result)
}

/// Each run of old lines that differs, with the new lines that take its place.
pub fn changed_lines(old: &[&str], new: &[&str]) -> Vec<(Range<usize>, Range<usize>)> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let lines = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| (lines(hunk.before), lines(hunk.after))).collect()
}

/// The edits, of whole lines, that turn one text into another.
pub fn difference(old: &str, new: &str) -> Vec<Edit> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut starts = vec![0];
    old.iter().for_each(|line| starts.push(starts[starts.len() - 1] + line.len()));
    let to_edit = |(from, to): (Range<usize>, Range<usize>)| {
        Edit::replace(Span::new(starts[from.start], starts[from.end]), new[to].concat())
    };
    changed_lines(&old, &new).into_iter().map(to_edit).collect()
}

/// A TOML string in double quotes that holds exactly this text.
pub fn quoted(text: &str) -> String {
    TomlStringBuilder::new(text).as_basic().to_toml_value()
}

/// Whether this text can stand after an `=`.
pub fn is_value(text: &str) -> bool {
    toml_edit::Document::parse(format!("a = {text}")).is_ok()
}

/// A path as a TOML key, quoted only where it must be.
pub fn dotted(path: &[&str]) -> String {
    let written = |key: &&str| {
        let key = TomlKeyBuilder::new(key);
        key.as_unquoted().unwrap_or_else(|| key.as_basic()).to_toml_key()
    };
    Vec::from_iter(path.iter().map(written)).join(".")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_difference_turns_any_text_into_any_other() {
        let text = |number: usize| -> String {
            (0..4).map(|place| ["", "a\n", "\n", "b"][number >> (2 * place) & 3]).collect()
        };
        for (old, new) in (0..256).flat_map(|old| (0..256).step_by(5).map(move |new| (text(old), text(new))))
        {
            assert_eq!(apply(&old, &difference(&old, &new)), Some(new), "from {old:?}");
        }
    }
}
