//! Byte-range edits, and text made safe to write as TOML.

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

/// The edits, of whole lines, that turn one text into another.
pub fn difference(old: &str, new: &str) -> Vec<Edit> {
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let mut offset = 0;
    let mut edits = Vec::new();
    for change in similar::capture_diff_slices(similar::Algorithm::Myers, &old, &new) {
        let span =
            Span::new(offset, offset + old[change.old_range()].iter().map(|line| line.len()).sum::<usize>());
        if change.tag() != similar::DiffTag::Equal {
            edits.push(Edit::replace(span, new[change.new_range()].concat()));
        }
        offset = span.end;
    }
    edits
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
