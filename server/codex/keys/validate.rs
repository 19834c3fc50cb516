//! Reads a document against the key table as serde does, but goes on past each fault.

use super::learned::{Answer, Topic};
use super::rows::ANY_NAME;
use super::{Effect, Fault, FaultKind, Key, Keys, Question, Scope, Validation, removed};
use crate::syntax::{Entry, Item, Step, Table, Value};

pub fn validate(keys: &Keys, scope: Scope, root: &Table) -> Validation {
    let mut validator = Validator { keys, scope, path: Vec::new(), validation: Validation::default() };
    for entry in &root.entries {
        validator.at(Step::Key(entry.key.clone()), |validator| match keys.top(scope, &entry.key) {
            Some(key) => validator.value(key, &entry.item),
            None if validator.effect_of_unknown(&keys.root, entry).is_none() => {}
            None if scope == Scope::Agent => validator.fault(FaultKind::UnknownKey, Effect::Unreadable),
            None => validator.fault(FaultKind::UnknownKey, Effect::Ignored),
        });
    }
    validator.validation.questions.sort_unstable();
    validator.validation.questions.dedup();
    validator.validation
}

struct Validator<'a> {
    keys: &'a Keys,
    scope: Scope,
    path: Vec<Step>,
    validation: Validation,
}

impl<'a> Validator<'a> {
    fn at(&mut self, step: Step, read: impl FnOnce(&mut Self)) {
        self.path.push(step);
        read(self);
        self.path.pop();
    }

    fn fault(&mut self, kind: FaultKind, effect: Effect) {
        self.validation.faults.push(Fault { path: self.path.clone(), kind, effect });
    }

    /// The answer of a Codex newer than the table, or else `recorded`. An unanswered question is noted, and allows all.
    fn answer(&mut self, key: &Key, topic: impl FnOnce() -> Topic, recorded: &'a Answer) -> &'a Answer {
        let Some(learned) = &self.keys.of_release.learned else { return recorded };
        let question = Question { path: key.full_path(), topic: topic() };
        learned.answer(&question).unwrap_or_else(|| {
            self.validation.questions.push(question);
            &Answer::Allowed
        })
    }

    /// What Codex does with an entry that the key table lacks. `None` where Codex may know the key.
    fn effect_of_unknown(&mut self, table: &Key, entry: &Entry) -> Option<Effect> {
        // Codex gives no reason for refusing an opaque table, so asking can't tell an unknown key from a wrong value.
        let is_hidden = table.attributes().has("opaque")
            && matches!(entry.item.value, Value::String(_) | Value::Table(_));
        if entry.item.is_broken() || (is_hidden && self.keys.of_release.learned.is_some()) {
            return None;
        }
        let recorded = if table.attributes().get("table") == Some("closed") {
            &Answer::Refused
        } else {
            &Answer::Ignored
        };
        match self.answer(table, || Topic::Key(entry.key.to_string()), recorded) {
            Answer::Refused => Some(Effect::Unreadable),
            Answer::Ignored => Some(Effect::Ignored),
            Answer::Allowed | Answer::Words(_) => None,
        }
    }

    fn value(&mut self, key: &Key, item: &Item) {
        let attributes = key.attributes();
        match &item.value {
            _ if fits(key, item) || (self.scope == Scope::Config && attributes.has("lenient")) => {}
            Value::String(word) if attributes.has("words") => self.wrong_word(key, word),
            Value::Array(items) if let Some(each) = key.item() => {
                for (index, item) in items.iter().enumerate() {
                    self.at(Step::Index(index), |validator| validator.value(each, item));
                }
            }
            Value::Table(table) if let Some(rule) = attributes.get("table") => match rule.split_once(' ') {
                Some((_, tag)) => self.tagged(key, tag, table),
                None if rule == "variant" => self.variant(key, table),
                None => self.fields(key, table, None),
            },
            // Features often gain a table of settings.
            Value::Table(_) | Value::Array(_) if attributes.has("unrecorded") => {}
            Value::Table(_)
                if key.is_feature()
                    && *self.answer(key, || Topic::Table, &Answer::Refused) == Answer::Allowed => {}
            _ => self.fault(FaultKind::WrongType { expected: key.expects() }, Effect::Unreadable),
        }
    }

    /// Whether a Codex newer than the table takes, or may take, a word that the table lacks.
    fn is_new_word(&mut self, key: &Key, word: &str) -> bool {
        match self.answer(key, || Topic::Words, &Answer::Refused) {
            Answer::Words(words) => words.iter().any(|known| known == word) && key.child(word).is_none(),
            answer => *answer == Answer::Allowed,
        }
    }

    fn wrong_word(&mut self, key: &Key, word: &str) {
        if let Some((effect, instead)) = removed::word(&self.keys.of_release.release, key.name(), word) {
            self.fault(FaultKind::Removed { replacement: Some(instead) }, effect);
        } else if !self.is_new_word(key, word) {
            let words = key.words().into_iter().map(str::to_owned).collect();
            self.fault(FaultKind::WrongWord { words }, Effect::Unreadable);
        }
    }

    /// A table whose one key names its form, as in `approval_policy.granular`.
    fn variant(&mut self, key: &Key, table: &Table) {
        let known = table.entries.iter().find(|entry| key.child(&entry.key).is_some());
        if table.entries.is_empty() {
            self.fault(FaultKind::WrongType { expected: expected_variant(key) }, Effect::Unreadable);
        }
        for entry in &table.entries {
            self.at(Step::Key(entry.key.clone()), |validator| match key.child(&entry.key) {
                Some(form) if known.is_some_and(|first| first.key == entry.key) => {
                    validator.value(form, &entry.item)
                }
                Some(_) => {
                    let reason = format!("`{}` takes {}", key.name(), expected_variant(key));
                    validator.fault(FaultKind::Other { reason }, Effect::Unreadable);
                }
                None if entry.item.is_broken()
                    || (known.is_none() && validator.is_new_word(key, &entry.key)) => {}
                None => validator.fault(FaultKind::UnknownKey, Effect::Unreadable),
            });
        }
    }

    /// A table whose `tag` key names its form, as a hook's `type` does.
    fn tagged(&mut self, key: &Key, tag: &str, table: &Table) {
        let Some(entry) = table.get(tag) else {
            return self.fault(FaultKind::MissingKey { key: tag.to_owned() }, Effect::Unreadable);
        };
        let Some(words) = key.child(tag) else { return };
        match entry.item.as_str().and_then(|word| key.child(&format!("{tag}={word}"))) {
            Some(form) => self.fields(form, table, Some(tag)),
            None => self.at(Step::Key(entry.key.clone()), |validator| validator.value(words, &entry.item)),
        }
    }

    fn fields(&mut self, key: &Key, table: &Table, tag: Option<&str>) {
        let any_name = key.child(ANY_NAME);
        for entry in table.entries.iter().filter(|entry| Some(entry.key.as_str()) != tag) {
            let named = key.child(&entry.key).filter(|child| child.is_named());
            self.at(Step::Key(entry.key.clone()), |validator| match (named, any_name) {
                (Some(child), _) => validator.field(child, entry, key, table),
                (None, Some(any_name)) => validator.map_entry(any_name, entry, key),
                (None, None) => {
                    if let Some(effect) = validator.effect_of_unknown(key, entry) {
                        validator.fault(FaultKind::UnknownKey, effect);
                    }
                }
            });
        }
        // A map has no required keys, and may be long.
        for required in key.children().iter().filter(|child| any_name.is_none() && child.is_required()) {
            let mut names = key
                .children()
                .iter()
                .filter(|child| child.new_name().unwrap_or(child.name()) == required.name());
            if names.all(|name| table.get(name.name()).is_none()) {
                self.fault(FaultKind::MissingKey { key: required.name().to_owned() }, Effect::Unreadable);
            }
        }
    }

    fn field(&mut self, key: &Key, entry: &Entry, parent: &Key, table: &Table) {
        // Features are a map, which takes both names.
        match key.new_name().filter(|new| !key.is_feature() && table.get(new).is_some()) {
            Some(new_name) => {
                // Codex drops these two old names as it merges layers.
                let is_dropped =
                    self.scope == Scope::Config && ["agents", "memories"].contains(&parent.name());
                let effect = if is_dropped { Effect::Ignored } else { Effect::Unreadable };
                self.fault(FaultKind::TwoNames { new_name: new_name.to_owned() }, effect);
            }
            None => self.value(key, &entry.item),
        }
    }

    /// An entry of a map, under a name that isn't one of Codex's own.
    fn map_entry(&mut self, any_name: &Key, entry: &Entry, parent: &Key) {
        let is_feature = any_name.attributes().has("unknown");
        let is_table_only = any_name.attributes().starts_with("table");
        let is_stray = is_table_only && entry.item.as_table().is_none() && !fits(any_name, &entry.item);
        let was_meant_as_key = || parent.children().len() > 1 || self.keys.root.child(&entry.key).is_some();
        if !(is_feature || (is_stray && was_meant_as_key())) {
            self.value(any_name, &entry.item);
        } else if self.effect_of_unknown(parent, entry).is_some() {
            let effect = if fits(any_name, &entry.item) { Effect::Ignored } else { Effect::Unreadable };
            self.fault(FaultKind::UnknownKey, effect);
        }
    }
}

fn expected_variant(key: &Key) -> String {
    let forms: Vec<String> = key.children().iter().map(|form| format!("`{}`", form.name())).collect();
    let or_word = if key.attributes().has("words") { "a string or " } else { "" };
    format!("{or_word}a table with one key, {}", forms.join(" or "))
}

/// Whether a key takes a value as it stands, with nothing in it left to read.
fn fits(key: &Key, item: &Item) -> bool {
    let attributes = key.attributes();
    let is_word = |text: &str| attributes.list("words").any(|word| word == text);
    let is_float = |number: f64| attributes.get("float").is_some_and(|sign| sign.is_empty() || number >= 0.0);
    attributes.has("any")
        || match &item.value {
            Value::Broken => true,
            Value::Null => false,
            Value::Boolean(_) => attributes.has("boolean"),
            Value::Integer(number) => {
                key.integers().is_some_and(|range| range.contains(number)) || is_float(*number as f64)
            }
            Value::Float(number) => is_float(*number),
            Value::String(text) => attributes
                .get("text")
                .map_or_else(|| is_word(text), |rule| rule.is_empty() || !text.is_empty()),
            Value::Datetime(_) => attributes.has("text"),
            Value::Array(items) => is_struct_in_order(key, items),
            // Serde takes `{ word = {} }` for a word.
            Value::Table(table) => matches!(&table.entries[..], [only]
                if is_word(&only.key) && only.item.as_table().is_some_and(|inner| inner.entries.is_empty())),
        }
}

/// Serde also reads a struct from a list of its fields, as in `skills = []`. The first few types are recorded.
fn is_struct_in_order(key: &Key, items: &[Item]) -> bool {
    let mut sequence = key.attributes().list("sequence");
    let Some(shortest) = sequence.next().and_then(|number| number.parse().ok()) else { return false };
    let kind = |item: &Item| match item.value {
        Value::Boolean(_) => "boolean",
        Value::Integer(_) => "integer",
        Value::Float(_) => "float",
        Value::String(_) | Value::Datetime(_) => "text",
        Value::Array(_) => "list",
        Value::Table(_) => "table",
        Value::Broken => "",
        Value::Null => "null",
    };
    items.len() >= shortest && sequence.zip(items).all(|(kinds, item)| kinds.contains(kind(item)))
}
