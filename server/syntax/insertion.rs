//! Adds and moves `key = value` pairs, in the form that their table already has.

use super::{Document, Edit, Entry, Form, Span, Table, dotted, quoted};

/// A `key = value` to add, with its comments.
pub struct Pair<'a> {
    pub path: Vec<&'a str>,
    /// As TOML.
    pub value: String,
    above: Vec<&'a str>,
    beside: &'a str,
}

impl<'a> Pair<'a> {
    pub fn new(path: &[&'a str], value: impl Into<String>) -> Pair<'a> {
        Pair { path: path.to_vec(), value: value.into(), above: Vec::new(), beside: "" }
    }

    pub fn with_value(self, value: impl Into<String>) -> Pair<'a> {
        Pair { value: value.into(), ..self }
    }

    fn table(&self) -> &[&'a str] {
        &self.path[..self.path.len() - 1]
    }

    /// The `key = value` as it is written in a table that is `depth` keys deep.
    fn statement(&self, depth: usize) -> String {
        format!("{} = {}", dotted(&self.path[depth..]), self.value)
    }

    fn lines(&self, depth: usize) -> impl Iterator<Item = String> {
        let space = if self.beside.is_empty() { "" } else { " " };
        let last = format!("{}{space}{}", self.statement(depth), self.beside);
        self.above.iter().map(|&line| line.to_owned()).chain([last])
    }
}

impl Document {
    /// An entry's value and comments, at another path.
    pub fn pair_at<'a>(&'a self, entry: &Entry, path: &[&'a str]) -> Pair<'a> {
        let pair = Pair::new(path, self.slice(entry.item.span));
        if entry.in_braces {
            return pair;
        }
        let (above, beside) = self.comments_of(self.statement_of(entry));
        Pair { above, beside, ..pair }
    }

    /// Adds `path = value`. `None` if a value is in the way.
    pub fn insert(&self, path: &[&str], value: &str) -> Option<Edit> {
        self.add(&[Pair::new(path, value)])?.pop()
    }

    pub fn add(&self, pairs: &[Pair]) -> Option<Vec<Edit>> {
        let mut pairs: Vec<&Pair> = pairs.iter().collect();
        pairs.sort_by_key(|pair| pair.table());
        let tables = pairs.chunk_by(|a, b| a.table() == b.table());
        Some(tables.map(|pairs| self.add_to_one_table(pairs)).collect::<Option<Vec<_>>>()?.concat())
    }

    fn add_to_one_table(&self, pairs: &[&Pair]) -> Option<Vec<Edit>> {
        let (newline, table) = (self.newline(), pairs[0].table());
        // The innermost table that has a body to write in, and the innermost that exists at all.
        let (mut body, mut body_span, mut body_depth) = (&self.root, None, 0);
        let mut innermost = (&self.root, None);
        for (depth, key) in table.iter().enumerate() {
            let Some(entry) = innermost.0.get(key) else { break };
            innermost = (entry.item.as_table()?, Some(&entry.item));
            if matches!(innermost.0.form, Form::Header | Form::Inline) {
                (body, body_span, body_depth) = (innermost.0, Some(entry.item.span), depth + 1);
            }
        }
        if let (Form::Inline, Some(braces)) = (body.form, body_span) {
            return Some(self.add_in_braces(pairs, body, braces, body_depth));
        }
        let lines = |depth| Vec::from_iter(pairs.iter().flat_map(|pair| pair.lines(depth))).join(newline);
        if body_depth == table.len() || innermost.0.form == Form::Dotted {
            return Some(vec![match last_pair(innermost.0).or(body_span) {
                Some(last) => {
                    Edit::insert(self.lines_of(last).end, format!("{newline}{}", lines(body_depth)))
                }
                None => self.prepend(&lines(body_depth)),
            }]);
        }
        let section = format!("[{}]{newline}{}{newline}", dotted(table), lines(table.len()));
        let first_subtable = innermost.1.filter(|_| innermost.0.form == Form::Implicit);
        Some(vec![match first_subtable {
            Some(item) => Edit::insert(self.start_of_comments_above(item.span), section + newline),
            None => self.append(&section),
        }])
    }

    /// Braces hold no comments, so those go above the line.
    fn add_in_braces(&self, pairs: &[&Pair], table: &Table, braces: Span, depth: usize) -> Vec<Edit> {
        let written = Vec::from_iter(pairs.iter().map(|pair| pair.statement(depth))).join(", ");
        let added = match last_pair(table) {
            Some(last) => Edit::insert(last.end, format!(", {written}")),
            None => Edit::insert(braces.start + 1, format!(" {written} ")),
        };
        let comments = pairs.iter().flat_map(|pair| pair.above.iter().chain([&pair.beside]));
        let comments = comments.filter(|comment| !comment.is_empty());
        let line = self.lines_of(braces).start;
        comments
            .map(|comment| Edit::insert(line, format!("{comment}{}", self.newline())))
            .chain([added])
            .collect()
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

    /// Adds lines above the first table, below the file's opening comments.
    fn prepend(&self, lines: &str) -> Edit {
        let newline = self.newline();
        let readable = self.root.entries.iter().filter(|entry| !entry.item.is_broken());
        match readable.map(|entry| entry.key_span).min() {
            Some(first) => {
                Edit::insert(self.start_of_comments_above(first), format!("{lines}{newline}{newline}"))
            }
            None => self.append(&format!("{lines}{newline}")),
        }
    }

    fn append(&self, lines: &str) -> Edit {
        let body = &self.text[self.first_offset()..];
        let ending = &body[body.trim_end().len()..];
        let missing = if body.trim().is_empty() { 0 } else { 2 - ending.matches('\n').count().min(2) };
        Edit::insert(self.text.len(), self.newline().repeat(missing) + lines)
    }

    /// Moves a `key = value` to another path, with its comments.
    pub fn relocate(&self, entry: &Entry, path: &[&str]) -> Option<Vec<Edit>> {
        let is_movable = entry.item.is_pair() && self.root.find(path).is_none();
        is_movable.then(|| self.replace_entries(&[entry], vec![self.pair_at(entry, path)]))?
    }

    /// Removes entries, and adds pairs where they belong. The first pair gets the comments of removed headers.
    pub fn replace_entries<'a>(&'a self, removed: &[&Entry], mut pairs: Vec<Pair<'a>>) -> Option<Vec<Edit>> {
        let headers = removed.iter().filter(|entry| !entry.item.is_pair()).filter_map(|entry| entry.header());
        let comments = headers.map(|header| self.comments_of(header));
        let comments = comments.flat_map(|(above, beside)| above.into_iter().chain([beside]));
        pairs.first_mut()?.above.splice(0..0, comments.filter(|comment| !comment.is_empty()));
        let mut edits = self.remove_all(removed);
        let placed = |added: Edit| {
            let at = added.span.start;
            // A new line may be anchored to a line that is being removed.
            let gone = edits.iter().find(|gone| gone.span.range().contains(&at));
            let is_line = added.text.starts_with(['\r', '\n']) || added.text.ends_with('\n');
            match gone.filter(|_| is_line) {
                Some(gone) => {
                    let has_gap = added.text.ends_with(&self.newline().repeat(2))
                        && self.text[gone.span.end..].starts_with(|next| next != '\r' && next != '\n');
                    let ending = self.newline().repeat(1 + usize::from(has_gap));
                    Edit::insert(gone.span.start, added.text.trim().to_owned() + &ending)
                }
                None if at == self.text.len() && edits.iter().any(|gone| gone.span.range() == (0..at)) => {
                    Edit::insert(at, added.text.trim_start())
                }
                None => added,
            }
        };
        let added: Vec<Edit> = self.add(&pairs)?.into_iter().map(placed).collect();
        edits.extend(added);
        Some(edits)
    }

    /// The text of a file that holds a table's keys at its top level, with their comments.
    pub fn extract(&self, entry: &Entry) -> String {
        let mut lines = Vec::new();
        self.extract_table(entry.item.as_table().unwrap_or(&Table::default()), &[], &mut lines);
        let (above, beside) = entry.header().map(|header| self.comments_of(header)).unwrap_or_default();
        let comments = above.into_iter().chain([beside]).filter(|comment| !comment.is_empty());
        let lines = comments.chain(lines.iter().map(String::as_str)).skip_while(|line| line.is_empty());
        lines.flat_map(|line| [line, self.newline()]).collect()
    }

    fn extract_table(&self, table: &Table, path: &[&str], lines: &mut Vec<String>) {
        let (pairs, tables): (Vec<&Entry>, Vec<&Entry>) =
            table.entries.iter().partition(|entry| entry.item.is_pair());
        for entry in pairs {
            lines.extend(self.pair_at(entry, &[&entry.key]).lines(0));
        }
        for entry in tables {
            let path = [path, &[&entry.key]].concat();
            for item in entry.item.one_or_many() {
                let Some(inner) = item.as_table() else { continue };
                if inner.form != Form::Implicit {
                    let (above, beside) = if inner.form == Form::Header {
                        self.comments_of(item.span)
                    } else {
                        Default::default()
                    };
                    let (open, close) =
                        if entry.item.as_array().is_some() { ("[[", "]]") } else { ("[", "]") };
                    lines.extend([""].into_iter().chain(above).map(str::to_owned));
                    lines.push(format!("{open}{}{close} {beside}", dotted(&path)).trim_end().to_owned());
                }
                self.extract_table(inner, &path, lines);
            }
        }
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
