//! Lines and columns of byte offsets.

use super::Span;

/// Where each line of a text starts. Like editors, it ends a line at LF, CRLF or a lone CR.
pub struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    pub fn new(text: &'a str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
            .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
        Self { text, starts: std::iter::once(0).chain(ends.map(|at| at + 1)).collect() }
    }

    /// The line of an offset, from zero, and the text of that line before it.
    pub fn locate(&self, offset: usize) -> (usize, &'a str) {
        let offset = self.text.floor_char_boundary(offset);
        let line = self.starts.partition_point(|&start| start <= offset) - 1;
        (line, &self.text[self.starts[line]..offset])
    }

    /// Line and column as people count them: from one, in characters, without a BOM.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let (line, before) = self.locate(offset);
        (line + 1, before.trim_start_matches('\u{feff}').chars().count() + 1)
    }

    /// A line without its ending.
    pub fn span(&self, line: usize) -> Option<Span> {
        let start = *self.starts.get(line)?;
        let end = self.starts.get(line + 1).copied().unwrap_or(self.text.len());
        Some(Span::new(start, start + self.text[start..end].trim_end_matches(['\r', '\n']).len()))
    }
}
