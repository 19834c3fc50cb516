//! Between byte offsets and the editor's positions.

use tower_lsp_server::gen_lsp_types::{Position, Range};

use crate::codex::disk::File;
use crate::syntax::Span;

/// What a position's `character` counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Encoding {
    Utf8,
    #[default]
    Utf16,
    Utf32,
}

impl Encoding {
    pub fn name(self) -> &'static str {
        ["utf-8", "utf-16", "utf-32"][self as usize]
    }

    fn width(self, letter: char) -> usize {
        match self {
            Encoding::Utf8 => letter.len_utf8(),
            Encoding::Utf16 => letter.len_utf16(),
            Encoding::Utf32 => 1,
        }
    }

    /// The characters of a line before a column. A column past the line's end means its end.
    pub fn before(self, line: impl Iterator<Item = char>, column: u32) -> impl Iterator<Item = char> {
        let mut counted = 0;
        line.take_while(move |&letter| {
            counted += self.width(letter);
            counted <= column as usize && letter != '\n' && letter != '\r'
        })
    }
}

/// Converts between one file's byte offsets and LSP positions.
pub struct Ruler<'a> {
    file: &'a File,
    encoding: Encoding,
}

impl<'a> Ruler<'a> {
    pub fn new(file: &'a File, encoding: Encoding) -> Self {
        Ruler { file, encoding }
    }

    pub fn position(&self, offset: usize) -> Position {
        let (line, mut before) = self.file.document.locate(offset);
        // An editor that opens the file will leave its BOM out.
        if line == 0 && !self.file.is_open {
            before = before.strip_prefix('\u{feff}').unwrap_or(before);
        }
        Position {
            line: line as u32,
            character: before.chars().map(|letter| self.encoding.width(letter)).sum::<usize>() as u32,
        }
    }

    pub fn range(&self, span: Span) -> Range {
        Range { start: self.position(span.start), end: self.position(span.end) }
    }

    pub fn offset(&self, position: Position) -> usize {
        let Some(line) = self.file.document.line(position.line as usize) else {
            return self.file.document.text.len();
        };
        let before = self.encoding.before(self.file.document.slice(line).chars(), position.character);
        line.start + before.map(char::len_utf8).sum::<usize>()
    }

    pub fn span(&self, range: Range) -> Span {
        let (start, end) = (self.offset(range.start), self.offset(range.end));
        Span::new(start.min(end), start.max(end))
    }
}
