//! Lines and columns of byte offsets. Like editors, it ends a line at LF, CRLF or a lone CR.

use super::{Document, Span};

impl Document {
    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let bytes = self.text.as_bytes();
            let ends = memchr::memchr2_iter(b'\n', b'\r', bytes)
                .filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'));
            std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect()
        })
    }

    /// The line of an offset, from zero, and the text of that line before it.
    pub fn locate(&self, offset: usize) -> (usize, &str) {
        let (offset, starts) = (self.text.floor_char_boundary(offset), self.line_starts());
        let line = starts.partition_point(|&start| start as usize <= offset) - 1;
        (line, &self.text[starts[line] as usize..offset])
    }

    /// Line and column as people count them: from one, in characters, without a BOM.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let (line, before) = self.locate(offset);
        (line + 1, before.trim_start_matches('\u{feff}').chars().count() + 1)
    }

    /// The line with this number, from zero, without its ending.
    pub fn line(&self, number: usize) -> Option<Span> {
        let starts = self.line_starts();
        let start = *starts.get(number)? as usize;
        let end = starts.get(number + 1).map_or(self.text.len(), |&end| end as usize);
        Some(Span::new(start, start + self.text[start..end].trim_end_matches(['\r', '\n']).len()))
    }
}
