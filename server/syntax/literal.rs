//! New values, and edits inside `[ ]` and `{ }`, for TOML and JSON alike.

use super::{Document, Edit, Entry, Item, Language, Span, Table, Value, dotted, quoted};

/// A value to be written.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    /// A string, number or boolean, as source text.
    Scalar(String),
    List(Vec<Literal>),
    Table(Vec<(String, Literal)>),
}

impl Literal {
    pub fn string(text: &str) -> Literal {
        Literal::Scalar(quoted(text))
    }

    /// A copy of an item. Each scalar keeps its spelling.
    pub fn copy(item: &Item, from: &Document) -> Literal {
        let copy = |item| Literal::copy(item, from);
        match &item.value {
            Value::Array(items) => Literal::List(items.iter().map(copy).collect()),
            Value::Table(table) => Literal::Table(
                table.entries.iter().map(|entry| (entry.key.to_string(), copy(&entry.item))).collect(),
            ),
            _ => Literal::Scalar(from.slice(item.span).to_owned()),
        }
    }

    /// An item's value as TOML, whichever document it is from.
    fn of(item: &Item) -> Literal {
        match &item.value {
            Value::Array(items) => Literal::List(items.iter().map(Literal::of).collect()),
            Value::Table(table) => Literal::Table(
                table.entries.iter().map(|it| (it.key.to_string(), Literal::of(&it.item))).collect(),
            ),
            Value::String(text) => Literal::string(text),
            Value::Datetime(text) => Literal::Scalar(text.to_string()),
            Value::Integer(number) => Literal::Scalar(number.to_string()),
            Value::Float(number) => Literal::Scalar(format!("{number:?}").to_lowercase()),
            Value::Boolean(flag) => Literal::Scalar(flag.to_string()),
            Value::Null | Value::Broken => Literal::string(""),
        }
    }

    pub fn on_one_line(&self, language: Language) -> String {
        let members = self.members(language, |inner| inner.on_one_line(language)).join(", ");
        match (self, language) {
            (Literal::Scalar(text), _) => text.clone(),
            (Literal::List(_), _) => format!("[{members}]"),
            (Literal::Table(_), _) if members.is_empty() => "{}".to_owned(),
            (Literal::Table(_), _) => format!("{{ {members} }}"),
        }
    }

    /// JSON with a member on each line. `line` is a line break with the current indentation.
    fn indented(&self, line: &str, step: &str) -> String {
        let inner_line = format!("{line}{step}");
        let members = self.members(Language::Json, |inner| inner.indented(&inner_line, step));
        let (open, close) = if matches!(self, Literal::List(_)) { ('[', ']') } else { ('{', '}') };
        if members.is_empty() {
            return self.on_one_line(Language::Json);
        }
        format!("{open}{inner_line}{}{line}{close}", members.join(&format!(",{inner_line}")))
    }

    fn members(&self, language: Language, write: impl Fn(&Literal) -> String) -> Vec<String> {
        match self {
            Literal::Scalar(_) => Vec::new(),
            Literal::List(items) => items.iter().map(write).collect(),
            Literal::Table(pairs) => {
                pairs.iter().map(|(key, value)| language.pair(key, &write(value))).collect()
            }
        }
    }
}

impl Table {
    /// The same values as a TOML document, one top-level key a line.
    pub fn to_toml(&self) -> String {
        let line = |entry: &Entry| {
            Language::Toml.pair(&entry.key, &Literal::of(&entry.item).on_one_line(Language::Toml))
        };
        self.entries.iter().map(|entry| line(entry) + "\n").collect()
    }
}

impl Language {
    pub fn key(self, key: &str) -> String {
        match self {
            Language::Toml => dotted(&[key]),
            Language::Json => quoted(key),
        }
    }

    pub fn pair(self, key: &str, value: &str) -> String {
        let joint = if self == Language::Toml { " = " } else { ": " };
        format!("{}{joint}{value}", self.key(key))
    }
}

/// What stands between one pair of `[ ]` or `{ }`.
pub struct Brackets {
    pub span: Span,
    pub members: Vec<Span>,
}

impl Brackets {
    /// `None` for a scalar, and for a table or list that TOML's headers or dotted keys make up.
    pub fn of(item: &Item) -> Option<Brackets> {
        let members = match &item.value {
            Value::Array(items) => items.iter().map(|item| item.span).collect(),
            Value::Table(table) => pairs(&table.entries)?,
            _ => return None,
        };
        item.is_pair().then_some(Brackets { span: item.span, members })
    }

    /// The top of a JSON document that has no errors.
    pub fn root(document: &Document) -> Option<Brackets> {
        let text = &document.text;
        let span = Span::new(text.len() - text.trim_start().len(), text.trim_end().len());
        let members = pairs(&document.root.entries)?;
        (document.language == Language::Json && document.errors.is_empty())
            .then_some(Brackets { span, members })
    }
}

fn pairs(entries: &[Entry]) -> Option<Vec<Span>> {
    let span =
        |entry: &Entry| entry.item.is_pair().then(|| Span::new(entry.key_span.start, entry.item.span.end));
    entries.iter().map(span).collect()
}

impl Document {
    /// A value as this document would write it at an offset. JSON of several lines keeps its indentation.
    pub fn write(&self, value: &Literal, at: usize) -> String {
        let is_compact = !self.root.entries.is_empty() && !self.text.trim().contains('\n');
        if self.language == Language::Toml || is_compact {
            return value.on_one_line(self.language);
        }
        let step = self.root.entries.first().map(|entry| self.indentation(entry.key_span.start));
        let line = format!("{}{}", self.newline(), self.indentation(at));
        value.indented(&line, step.filter(|step| !step.is_empty()).unwrap_or("  "))
    }

    pub fn replace_with(&self, span: Span, value: &Literal) -> Edit {
        Edit::replace(span, self.write(value, span.start))
    }

    fn indentation(&self, at: usize) -> &str {
        let line = self.slice(self.lines_of(Span::at(at)));
        &line[..line.len() - line.trim_start().len()]
    }

    /// Adds a last member, with a key if the brackets are a table's. `remove_member` undoes it exactly.
    pub fn push(&self, brackets: &Brackets, key: Option<&str>, value: &Literal) -> Edit {
        let last = brackets.members.last();
        let value = self.write(value, last.unwrap_or(&brackets.span).start);
        let member = key.map_or_else(|| value.clone(), |key| self.language.pair(key, &value));
        let Some(last) = last else {
            let padding = self.padding_in_empty(brackets, &member);
            return Edit::insert(brackets.span.start + 1, format!("{padding}{member}{padding}"));
        };
        let indentation = self.indentation(last.start);
        let starts_line = self.lines_of(*last).start + indentation.len() == last.start;
        let gap = if starts_line { format!("{}{indentation}", self.newline()) } else { " ".to_owned() };
        Edit::insert(last.end, format!(",{gap}{member}"))
    }

    /// The padding that `push` puts in empty brackets. It differs from `write`'s, so that `was_empty` can tell.
    fn padding_in_empty(&self, brackets: &Brackets, member: &str) -> &'static str {
        if self.slice(brackets.span).starts_with('[') && !member.contains('\n') { " " } else { "" }
    }

    /// Whether the brackets were empty until `push` added their first member. The padding tells.
    pub fn was_empty(&self, brackets: &Brackets) -> bool {
        brackets.members.first().is_some_and(|&first| {
            let padding = self.padding_in_empty(brackets, self.slice(first));
            self.text[brackets.span.start + 1..first.start] == *padding
                && self.text[first.end..].starts_with(padding)
        })
    }

    /// Removes a member with its comma. A comment beside it stays.
    pub fn remove_member(&self, brackets: &Brackets, index: usize) -> Edit {
        let own = brackets.members[index];
        let with_gap = match (index.checked_sub(1), brackets.members.get(index + 1)) {
            (Some(before), _) => Span::new(brackets.members[before].end, own.end),
            (None, Some(next)) => Span::new(own.start, next.start),
            (None, None)
                if self.was_empty(brackets) && !self.text[own.end..brackets.span.end].contains(',') =>
            {
                let padding = own.start - brackets.span.start - 1;
                Span::new(own.start - padding, own.end + padding)
            }
            (None, None) => Span::new(brackets.span.start + 1, brackets.span.end - 1),
        };
        let gaps = [with_gap.start..own.start, own.end..with_gap.end];
        if gaps.into_iter().any(|gap| self.text[gap].contains('#')) {
            let comma = usize::from(self.text[own.end..].starts_with(','));
            return Edit::delete(Span::new(own.start, own.end + comma));
        }
        Edit::delete(with_gap)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::apply;

    fn list(document: &Document) -> Brackets {
        Brackets::of(&document.root.get("a").unwrap().item).unwrap()
    }

    #[test]
    fn a_pushed_member_fits_the_layout_and_its_removal_restores_the_text() {
        let value = Literal::Table(vec![("b".to_owned(), Literal::string("c"))]);
        for (language, text, pushed) in [
            (Language::Json, r#"{"a":[1]}"#, r#"{"a":[1, { "b": "c" }]}"#),
            (Language::Json, r#"{"a": [ ]}"#, r#"{"a": [ { "b": "c" }  ]}"#),
            (
                Language::Json,
                "{\r\n\t\"a\": [\r\n\t\t1\r\n\t]\r\n}",
                "{\r\n\t\"a\": [\r\n\t\t1,\r\n\t\t{\r\n\t\t\t\"b\": \"c\"\r\n\t\t}\r\n\t]\r\n}",
            ),
            (Language::Toml, "a = [\n  1,\n]", "a = [\n  1,\n  { b = \"c\" },\n]"),
        ] {
            let document = language.parse(text);
            let after =
                language.parse(apply(text, [&document.push(&list(&document), None, &value)]).unwrap());
            assert_eq!(after.text, pushed);
            let removal = after.remove_member(&list(&after), list(&after).members.len() - 1);
            assert_eq!(apply(pushed, [&removal]).unwrap(), text);
        }
    }

    #[test]
    fn a_removed_member_leaves_its_neighbours_comment() {
        let document = Document::parse("a = [\n1, # first\n2,\n]");
        let removal = document.remove_member(&list(&document), 1);
        assert_eq!(apply(&document.text, [&removal]).unwrap(), "a = [\n1, # first\n\n]");
    }
}
