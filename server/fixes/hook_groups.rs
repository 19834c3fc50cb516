//! Writes groups of hooks in the form that a file already uses: JSON, TOML in braces, or TOML's headers.

use crate::codex::hooks::{HOOKS, MATCHER};
use crate::syntax::{self, Brackets, Document, Edit, Item, Language, Literal, Span, dotted};

pub type Fields = Vec<(String, Literal)>;

#[derive(Clone, PartialEq)]
pub struct NewGroup {
    pub event: String,
    pub matcher: Option<Literal>,
    pub handlers: Vec<Fields>,
}

impl NewGroup {
    pub fn literal(&self) -> Literal {
        let handlers = Literal::List(self.handlers.iter().cloned().map(Literal::Table).collect());
        let matcher = self.matcher.clone().map(|matcher| (MATCHER.to_owned(), matcher));
        Literal::Table(matcher.into_iter().chain([(HOOKS.to_owned(), handlers)]).collect())
    }

    /// `[[hooks.EVENT]]` and a `[[hooks.EVENT.hooks]]` for each handler, with no line break at the end.
    pub fn sections(&self, newline: &str) -> String {
        let pair = |key: &str, value: &Literal| Language::Toml.pair(key, &value.on_one_line(Language::Toml));
        let mut lines = vec![format!("[[{}]]", dotted(&[HOOKS, &self.event]))];
        lines.extend(self.matcher.as_ref().map(|matcher| pair(MATCHER, matcher)));
        lines.extend(self.handlers.is_empty().then(|| pair(HOOKS, &Literal::List(Vec::new()))));
        for fields in &self.handlers {
            lines.push(format!("{newline}[[{}]]", dotted(&[HOOKS, &self.event, HOOKS])));
            lines.extend(fields.iter().map(|(key, value)| pair(key, value)));
        }
        lines.join(newline)
    }
}

/// The document with each group added after the others of its event. Trust goes by position, so no group may move.
pub fn with_groups(document: &Document, groups: &[NewGroup]) -> Option<Document> {
    groups.iter().try_fold(document.clone(), |document, group| edited(&document, &[add(&document, group)?]))
}

/// The document after the edits. `None` where the result doesn't parse.
pub fn edited(document: &Document, edits: &[Edit]) -> Option<Document> {
    Some(document.language.parse(syntax::apply(&document.text, edits)?))
        .filter(|result| result.errors.is_empty())
}

fn add(document: &Document, group: &NewGroup) -> Option<Edit> {
    let only_event = || Literal::Table(vec![(group.event.clone(), Literal::List(vec![group.literal()]))]);
    let events = document.root.get(HOOKS).map(|entry| &entry.item);
    let listed = document.root.find(&[HOOKS, &group.event]).map(|entry| &entry.item);
    Some(match (events, listed) {
        (_, Some(listed)) if listed.is_pair() => {
            document.push(&listed.as_array().and(Brackets::of(listed))?, None, &group.literal())
        }
        (Some(events), None) if events.is_pair() => {
            let brackets = events.as_table().and(Brackets::of(events))?;
            document.push(&brackets, Some(&group.event), &Literal::List(vec![group.literal()]))
        }
        (None, _) if document.text.is_empty() && document.language == Language::Json => {
            Edit::insert(0, document.write(&Literal::Table(vec![(HOOKS.to_owned(), only_event())]), 0) + "\n")
        }
        (None, _) if document.language == Language::Json => {
            document.push(&Brackets::root(document)?, Some(HOOKS), &only_event())
        }
        _ => {
            let newline = document.newline();
            Edit::insert(document.text.trim_end().len(), newline.repeat(2) + &group.sections(newline))
        }
    })
}

/// The span of all the text of a table, or list of tables, written with TOML headers. `None` if another table's lines
/// are in between.
pub fn extent(document: &Document, item: &Item) -> Option<Span> {
    let mut own = Vec::new();
    collect_statements(item, &mut own);
    let extent = Span::new(own.iter().min()?.start, own.iter().max()?.end);
    let mut all = Vec::new();
    document.root.entries.iter().for_each(|entry| collect_statements(&entry.item, &mut all));
    all.retain(|span| extent.range().contains(&span.start));
    (document.slice(extent).starts_with('[')
        && !item.is_pair()
        && all.len() == own.len()
        && starts_line(document, extent))
    .then_some(extent)
}

fn starts_line(document: &Document, span: Span) -> bool {
    document.text[document.lines_of(span).start..span.start].trim().is_empty()
}

/// Collects the spans of the headers and values that make up an item.
fn collect_statements(item: &Item, found: &mut Vec<Span>) {
    if item.is_pair() {
        return found.push(item.span);
    }
    item.as_array().unwrap_or_default().iter().for_each(|inner| collect_statements(inner, found));
    if let Some(table) = item.as_table() {
        found.extend((table.form == syntax::Form::Header).then_some(item.span));
        table.entries.iter().for_each(|entry| collect_statements(&entry.item, found));
    }
}
