//! Changes to a document that leave its comments, order, quotes, BOM and line ends alone.

use super::statement::{statements, tokens};
use super::{Document, Edit, Entry, Form, Item, Span, Table, dotted, quoted};

impl Document {
    pub fn newline(&self) -> &'static str {
        let first_line = self.text.split_inclusive('\n').next().unwrap_or_default();
        if first_line.ends_with("\r\n") { "\r\n" } else { "\n" }
    }

    /// The whole lines that a span is on, without a BOM or the last line's ending.
    pub fn lines_of(&self, span: Span) -> Span {
        let start = self.text[..span.start].rfind('\n').map_or(self.first_offset(), |at| at + 1);
        let end = self.text[span.end..].find(['\r', '\n']).map_or(self.text.len(), |at| span.end + at);
        Span::new(start.min(span.start), end)
    }

    /// Where the text starts, after a BOM.
    pub fn first_offset(&self) -> usize {
        self.text.len() - self.text.strip_prefix('\u{feff}').unwrap_or(&self.text).len()
    }

    /// Replaces a value by a string, in the kind of quotes that it has.
    pub fn set_string(&self, item: &Item, text: &str) -> Edit {
        let is_literal = self.slice(item.span).starts_with('\'');
        let fits_literal = !text.contains(|letter: char| letter == '\'' || letter.is_control());
        Edit::replace(item.span, if is_literal && fits_literal { format!("'{text}'") } else { quoted(text) })
    }

    /// Gives the key at a path a string value, adding the key if need be.
    pub fn put_string(&self, path: &[&str], text: &str) -> Option<Edit> {
        match self.root.find(path) {
            Some(entry) => entry.item.is_pair().then(|| self.set_string(&entry.item, text)),
            None => self.insert(path, &quoted(text)),
        }
    }

    /// Renames a key wherever it is spelt: a table's name may stand in many headers and dotted keys.
    pub fn rename(&self, path: &[&str], entry: &Entry, name: &str) -> Vec<Edit> {
        let mut spans = vec![entry.key_span];
        if !entry.item.is_pair() {
            let tokens = tokens(&self.text);
            let mut header = Vec::new();
            for statement in statements(&self.text, &tokens) {
                let mut keys = if statement.is_header() { Vec::new() } else { header.clone() };
                keys.extend(statement.keys(&self.text));
                if keys.len() >= path.len() && keys.iter().zip(path).all(|((key, _), step)| key == step) {
                    spans.push(keys[path.len() - 1].1);
                }
                if statement.is_header() {
                    header = keys;
                }
            }
        }
        spans.sort();
        spans.dedup();
        spans.into_iter().map(|span| Edit::replace(span, dotted(&[name]))).collect()
    }

    /// Adds `path = value` in the form that its table already has. `None` if a value is in the way.
    pub fn insert(&self, path: &[&str], value: &str) -> Option<Edit> {
        let newline = self.newline();
        // The innermost table that has a body to write in, and the innermost that exists at all.
        let (mut body, mut body_span, mut body_depth) = (&self.root, None, 0);
        let mut innermost = (&self.root, None);
        for (depth, key) in path[..path.len() - 1].iter().enumerate() {
            let Some(entry) = innermost.0.get(key) else { break };
            innermost = (entry.item.as_table()?, Some(&entry.item));
            if matches!(innermost.0.form, Form::Header | Form::Inline) {
                (body, body_span, body_depth) = (innermost.0, Some(entry.item.span), depth + 1);
            }
        }
        let pair = format!("{} = {value}", dotted(&path[body_depth..]));
        if let (Form::Inline, Some(braces)) = (body.form, body_span) {
            return Some(match last_pair(body) {
                Some(last) => Edit::insert(last.end, format!(", {pair}")),
                None => Edit::insert(braces.start + 1, format!(" {pair} ")),
            });
        }
        if body_depth + 1 == path.len() || innermost.0.form == Form::Dotted {
            return Some(match last_pair(innermost.0).or(body_span) {
                Some(last) => Edit::insert(self.lines_of(last).end, format!("{newline}{pair}")),
                None => self.prepend(&pair),
            });
        }
        let (key, table) = path.split_last()?;
        let section = format!("[{}]{newline}{} = {value}{newline}", dotted(table), dotted(&[key]));
        let first_subtable = innermost.1.filter(|_| innermost.0.form == Form::Implicit);
        Some(match first_subtable {
            Some(item) => Edit::insert(self.start_of_comments_above(item.span), section + newline),
            None => self.append(&section),
        })
    }

    /// Adds a top-level string after this pair, or else as the file's first.
    pub fn insert_near_top(&self, key: &str, text: &str, after: Option<&Entry>) -> Edit {
        let (pair, newline) = (format!("{} = {}", dotted(&[key]), quoted(text)), self.newline());
        match (
            after.filter(|entry| entry.item.is_pair()),
            self.root.entries.iter().map(|entry| entry.key_span).min(),
        ) {
            (Some(entry), _) => Edit::insert(self.lines_of(entry.item.span).end, format!("{newline}{pair}")),
            (None, Some(first)) => {
                Edit::insert(self.start_of_comments_above(first), format!("{pair}{newline}"))
            }
            (None, None) => self.prepend(&pair),
        }
    }

    /// Adds a line above the first table, below the file's opening comments.
    fn prepend(&self, line: &str) -> Edit {
        let newline = self.newline();
        match self
            .root
            .entries
            .iter()
            .filter(|entry| !entry.item.is_broken())
            .map(|entry| entry.key_span)
            .min()
        {
            Some(first) => {
                Edit::insert(self.start_of_comments_above(first), format!("{line}{newline}{newline}"))
            }
            None => self.append(&format!("{line}{newline}")),
        }
    }

    fn append(&self, lines: &str) -> Edit {
        let body = &self.text[self.first_offset()..];
        let ending = &body[body.trim_end().len()..];
        let missing = if body.trim().is_empty() { 0 } else { 2 - ending.matches('\n').count().min(2) };
        Edit::insert(self.text.len(), self.newline().repeat(missing) + lines)
    }

    /// Comments right above a line belong to it. Those that open the file belong to the file.
    fn start_of_comments_above(&self, span: Span) -> usize {
        let line = self.lines_of(span).start;
        let above = self.text[self.first_offset()..line].split_inclusive('\n').rev();
        let is_comment = |text: &&str| {
            text.trim_start().starts_with('#') && !text.contains("\"\"\"") && !text.contains("'''")
        };
        let start = line - above.take_while(is_comment).map(str::len).sum::<usize>();
        if start == self.first_offset() { line } else { start }
    }

    /// Removes an entry with all that is under it. Comments stay.
    pub fn remove(&self, entry: &Entry) -> Vec<Edit> {
        let mut spans: Vec<Span> = Vec::new();
        let mut edits = Vec::new();
        for (span, in_braces) in self.written(entry) {
            if in_braces {
                spans.push(self.with_comma(span));
            } else {
                edits.push(self.remove_statement(span));
            }
        }
        // Neighbours in braces may both have claimed the comma between them.
        spans.dedup_by(|next, kept| {
            let overlap = next.start < kept.end;
            if overlap {
                kept.end = next.end;
            }
            overlap
        });
        edits.extend(spans.into_iter().map(Edit::delete));
        edits
    }

    /// Turns an entry into comments, so that its text is not lost.
    pub fn comment_out(&self, entry: &Entry) -> Vec<Edit> {
        if entry.in_braces {
            return self.remove(entry);
        }
        let line_starts = |(span, _): (Span, bool)| {
            let inner = self.slice(span).match_indices('\n').map(move |(at, _)| span.start + at + 1);
            std::iter::once(span.start).chain(inner)
        };
        self.written(entry).into_iter().flat_map(line_starts).map(|at| Edit::insert(at, "# ")).collect()
    }

    /// Removes one line's statement. With no comment beside it or inside it, the line goes too.
    pub fn remove_statement(&self, span: Span) -> Edit {
        let line = self.lines_of(span);
        let inner = self.slice(span);
        let comments = tokens(inner).into_iter().map(|token| &inner[token.span.range()]);
        let mut kept: Vec<&str> = comments.filter(|token| token.starts_with('#')).collect();
        kept.extend(Some(self.text[span.end..line.end].trim_start()).filter(|rest| !rest.is_empty()));
        if !kept.is_empty() {
            return Edit::replace(Span::new(span.start, line.end), kept.join(self.newline()));
        }
        let end = self.text[line.end..].find('\n').map_or(self.text.len(), |at| line.end + at + 1);
        Edit::delete(Span::new(line.start, end))
    }

    /// Moves a `key = value` to another path.
    pub fn relocate(&self, entry: &Entry, path: &[&str]) -> Option<Vec<Edit>> {
        let is_movable = entry.item.is_pair() && self.root.find(path).is_none();
        self.replace_entry(entry, path, self.slice(entry.item.span)).filter(|_| is_movable)
    }

    /// Removes an entry, and adds `path = value` where that belongs.
    pub fn replace_entry(&self, entry: &Entry, path: &[&str], value: &str) -> Option<Vec<Edit>> {
        let mut edits = self.remove(entry);
        let mut added = self.insert(path, value)?;
        // The new line may be anchored to the very line that goes.
        if let Some(gone) =
            edits.iter().find(|edit| (edit.span.start + 1..edit.span.end).contains(&added.span.start))
        {
            added = Edit::insert(gone.span.start, added.text.trim_start().to_owned() + self.newline());
        }
        edits.push(added);
        Some(edits)
    }

    /// The statements that make up an entry, in order, each with whether it is inside braces.
    fn written(&self, entry: &Entry) -> Vec<(Span, bool)> {
        if entry.item.is_pair() {
            return vec![(Span::new(self.start_of_pair(entry), entry.item.span.end), entry.in_braces)];
        }
        let mut found = Vec::new();
        for item in entry.item.as_array().unwrap_or(std::slice::from_ref(&entry.item)) {
            let Some(table) = item.as_table() else { continue };
            found.extend((table.form == Form::Header).then_some((item.span, false)));
            found.extend(table.entries.iter().flat_map(|inner| self.written(inner)));
        }
        found.sort();
        found
    }

    /// Where a pair starts: before its key, there may be the rest of a dotted key.
    fn start_of_pair(&self, entry: &Entry) -> usize {
        let line = self.lines_of(entry.key_span).start;
        let before = &self.text[line..entry.key_span.start];
        let after_separator = before.rfind(['{', ',']).filter(|_| entry.in_braces).map_or(0, |at| at + 1);
        entry.key_span.start - before[after_separator..].trim_start().len()
    }

    fn with_comma(&self, pair: Span) -> Span {
        if let Some(rest) = self.text[pair.end..].trim_start_matches([' ', '\t']).strip_prefix(',') {
            return Span::new(pair.start, self.text.len() - rest.trim_start_matches(' ').len());
        }
        let before = self.text[..pair.start].trim_end_matches([' ', '\t']).strip_suffix(',');
        Span::new(before.map_or(pair.start, str::len), pair.end)
    }
}

/// The value that ends a table's own body.
fn last_pair(table: &Table) -> Option<Span> {
    let ends = table.entries.iter().filter_map(|entry| match entry.item.as_table() {
        Some(inner) if inner.form == Form::Dotted => last_pair(inner),
        _ => entry.item.is_pair().then_some(entry.item.span),
    });
    ends.max()
}
