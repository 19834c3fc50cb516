//! Removes entries or comments them out, and tells which comments belong to an entry.

use super::{Document, Edit, Entry, Form, Span};

impl Entry {
    /// Its `[header]`, if it is a table that has one.
    pub fn header(&self) -> Option<Span> {
        self.item.as_table().filter(|table| table.form == Form::Header).map(|_| self.item.span)
    }
}

impl Document {
    /// Removes an entry with all that is under it, and their comments.
    pub fn remove(&self, entry: &Entry) -> Vec<Edit> {
        self.remove_all(&[entry])
    }

    pub fn remove_all(&self, entries: &[&Entry]) -> Vec<Edit> {
        let extent = |(span, in_braces)| match in_braces {
            true => (self.with_comma(span), true),
            false => (Span::new(self.start_of_own_comments(span), self.start_of_next_line(span.end)), false),
        };
        let mut spans: Vec<_> =
            entries.iter().flat_map(|entry| self.statements_of(entry)).map(extent).collect();
        spans.sort();
        // Neighbours in braces may both have claimed the comma between them.
        spans.dedup_by(|(next, _), (kept, _)| {
            let is_adjacent = next.start <= kept.end || self.text[kept.end..next.start].trim().is_empty();
            if is_adjacent {
                kept.end = next.end;
            }
            is_adjacent
        });
        let tidied = |(span, in_braces)| if in_braces { span } else { self.with_blank_line(span) };
        spans.into_iter().map(tidied).map(Edit::delete).collect()
    }

    /// Extends lines that are a whole paragraph over one of the blank lines around them.
    fn with_blank_line(&self, lines: Span) -> Span {
        let above = self.text[self.first_offset()..lines.start].split_inclusive('\n').next_back();
        let below = self.text[lines.end..].split_inclusive('\n').next();
        match (above, below) {
            (Some(above), _) if !above.trim().is_empty() => lines,
            (_, Some(below)) if below.trim().is_empty() => Span::new(lines.start, lines.end + below.len()),
            (Some(above), None) => Span::new(lines.start - above.len(), lines.end),
            _ => lines,
        }
    }

    /// Turns an entry into comments, so that its text is not lost. Inside braces it can only be removed.
    pub fn comment_out(&self, entry: &Entry) -> Vec<Edit> {
        if entry.in_braces {
            return self.remove(entry);
        }
        let line_starts = |(span, _): (Span, bool)| {
            let inner = self.slice(span).match_indices('\n').map(move |(at, _)| span.start + at + 1);
            std::iter::once(span.start).chain(inner)
        };
        self.statements_of(entry).into_iter().flat_map(line_starts).map(|at| Edit::insert(at, "# ")).collect()
    }

    /// Removes one statement, and keeps the comments in it and beside it. If there are none, its line goes too.
    pub fn remove_statement(&self, span: Span) -> Edit {
        let line = self.lines_of(span);
        let mut kept = Vec::from_iter(self.comments_in(span).into_iter().map(|comment| self.slice(comment)));
        kept.extend(Some(self.text[span.end..line.end].trim_start()).filter(|rest| !rest.is_empty()));
        if !kept.is_empty() {
            return Edit::replace(Span::new(span.start, line.end), kept.join(self.newline()));
        }
        Edit::delete(Span::new(line.start, self.start_of_next_line(span.end)))
    }

    /// Whether a pair has a comment above it or beside it, which removing it would take along.
    pub fn has_own_comment(&self, entry: &Entry) -> bool {
        if entry.in_braces {
            return false;
        }
        let (above, beside) = self.comments_of(self.statement_of(entry));
        !above.is_empty() || !beside.is_empty()
    }

    /// Whether a value of several lines has a comment, which writing it anew would lose.
    pub fn has_comment_in(&self, value: Span) -> bool {
        !self.comments_in(value).is_empty()
    }

    /// A statement's comments: the lines above it, and the one beside it or an empty string.
    pub(super) fn comments_of(&self, statement: Span) -> (Vec<&str>, &str) {
        let lines = self.lines_of(statement);
        let above = self.text[self.start_of_own_comments(statement)..lines.start].lines();
        (above.map(str::trim).collect(), self.text[statement.end..lines.end].trim())
    }

    /// Where to add lines above a statement without parting it from its comments.
    pub(super) fn start_of_comments_above(&self, span: Span) -> usize {
        let start = self.start_of_lines_above(span, is_comment);
        if start == self.first_offset() { self.lines_of(span).start } else { start }
    }

    /// The comments right above a statement are its own. Comments at the very top belong to the file, unless
    /// the statement is a pair with no other pair on the next line.
    fn start_of_own_comments(&self, statement: Span) -> usize {
        let start = self.start_of_lines_above(statement, is_prose_comment);
        let is_alone = !self.slice(statement).starts_with('[') && !self.has_pair_below(statement);
        if start == self.first_offset() && !is_alone { self.lines_of(statement).start } else { start }
    }

    fn start_of_lines_above(&self, span: Span, belongs: fn(&str) -> bool) -> usize {
        let line = self.lines_of(span).start;
        let above = self.text[self.first_offset()..line].split_inclusive('\n').rev();
        line - above.take_while(|line| belongs(line)).map(str::len).sum::<usize>()
    }

    fn start_of_next_line(&self, offset: usize) -> usize {
        self.text[offset..].find('\n').map_or(self.text.len(), |at| offset + at + 1)
    }

    fn has_pair_below(&self, statement: Span) -> bool {
        let next = self.text[self.start_of_next_line(statement.end)..].lines().next().unwrap_or_default();
        next.trim_start().starts_with(|first| first != '#' && first != '[')
    }

    /// The statements that make up an entry, in order, each with whether it is inside braces.
    fn statements_of(&self, entry: &Entry) -> Vec<(Span, bool)> {
        if entry.item.is_pair() {
            return vec![(self.statement_of(entry), entry.in_braces)];
        }
        let mut found = Vec::new();
        for item in entry.item.one_or_many() {
            let Some(table) = item.as_table() else { continue };
            found.extend((table.form == Form::Header).then_some((item.span, false)));
            found.extend(table.entries.iter().flat_map(|inner| self.statements_of(inner)));
        }
        found.sort();
        found
    }

    /// The span of an entry's whole `key = value`, including the earlier parts of a dotted key.
    pub fn statement_of(&self, entry: &Entry) -> Span {
        let line = self.lines_of(entry.key_span).start;
        let before = &self.text[line..entry.key_span.start];
        let after_separator = before.rfind(['{', ',']).filter(|_| entry.in_braces).map_or(0, |at| at + 1);
        Span::new(entry.key_span.start - before[after_separator..].trim_start().len(), entry.item.span.end)
    }

    fn with_comma(&self, pair: Span) -> Span {
        if let Some(rest) = self.text[pair.end..].trim_start_matches([' ', '\t']).strip_prefix(',') {
            return Span::new(pair.start, self.text.len() - rest.trim_start_matches(' ').len());
        }
        let before = self.text[..pair.start].trim_end_matches([' ', '\t']).strip_suffix(',');
        Span::new(before.map_or(pair.start, str::len), pair.end)
    }
}

/// The last line of a multi-line string may start with `#` too.
fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#') && !line.contains("\"\"\"") && !line.contains("'''")
}

/// A comment in words: not a setting that was commented out, nor a directive for the whole file.
fn is_prose_comment(line: &str) -> bool {
    let text = line.trim_start_matches(['#', ' ', '\t']);
    let is_pair = text.split_once('=').is_some_and(|(key, _)| !key.trim().contains(' '));
    let is_directive = text.starts_with(':') || text.contains("allow-file(");
    is_comment(line) && !is_pair && !is_directive && !text.starts_with(['[', ']', '"'])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::apply;

    #[test]
    fn a_comment_goes_with_its_key() {
        for (before, removed, moved) in [
            (
                "a = 1\n# Why.\nx = 2 # So.\nb = 3\n",
                "a = 1\nb = 3\n",
                "a = 1\nb = 3\n\n[t]\n# Why.\nx = 2 # So.\n",
            ),
            ("# Ours.\nx = 2\nb = 3\n", "# Ours.\nb = 3\n", "# Ours.\nb = 3\n\n[t]\nx = 2\n"),
            ("# Why.\nx = 2\n\n[t]\n", "[t]\n", "[t]\n# Why.\nx = 2\n"),
            ("a = 1\n# b = 3\nx = 2\n", "a = 1\n# b = 3\n", "a = 1\n# b = 3\n\n[t]\nx = 2\n"),
            ("t = {}\n\n# Why.\nx = 2\n", "t = {}\n", "# Why.\nt = { x = 2 }\n"),
            ("a = 1\r\n# Why.\r\nx = 2\r\n", "a = 1\r\n", "a = 1\r\n\r\n[t]\r\n# Why.\r\nx = 2\r\n"),
            ("x = 2\n", "", "[t]\nx = 2\n"),
        ] {
            let document = Document::parse(before);
            let entry = document.root.get("x").unwrap();
            assert_eq!(apply(before, &document.remove(entry)).unwrap(), removed);
            assert_eq!(apply(before, &document.relocate(entry, &["t", "x"]).unwrap()).unwrap(), moved);
        }
    }
}
