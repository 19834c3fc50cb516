//! Reads typed values from `agents-lsp.toml`, and collects the faults in it.

use super::PRICE_KEYS;
use crate::codex::Release;
use crate::codex::kinds::SETTINGS;
use crate::pricing::Price;
use crate::syntax::{Entry, Item, Span};
use crate::text::{code, list, only_near};

/// Each release costs a whole analysis.
const MOST_RELEASES: usize = 16;

pub struct SettingsFault {
    pub span: Span,
    pub is_key: bool,
    pub message: String,
    /// What was likely meant.
    pub meant: Option<&'static str>,
}

/// Each method reads one kind of value, and adds a fault where it can't.
pub(super) struct SettingsFaults {
    pub found: Vec<SettingsFault>,
    /// The start of each fault's message, such as "this is skipped".
    consequence: &'static str,
}

impl SettingsFaults {
    pub fn new(consequence: &'static str) -> SettingsFaults {
        SettingsFaults { found: Vec::new(), consequence }
    }

    pub fn value<T>(&mut self, item: &Item, found: Option<T>, expected: &str) -> Option<T> {
        if found.is_none() && !item.is_broken() {
            let message = format!("{}: it must be {expected}", self.consequence);
            self.found.push(SettingsFault { span: item.span, is_key: false, message, meant: None });
        }
        found
    }

    pub fn key(&mut self, entry: &Entry, known: &[&'static str], what: &str) -> Option<&'static str> {
        let found = known.iter().copied().find(|name| entry.key == *name);
        if found.is_none() {
            self.bad_key(entry, &format!("is not {what}"), only_near(&entry.key, known.iter().copied()));
        }
        found
    }

    pub fn bad_key(&mut self, entry: &Entry, reason: &str, meant: Option<&'static str>) {
        let message = format!("{}: {} {reason}", self.consequence, code(&entry.key));
        self.found.push(SettingsFault { span: entry.key_span, is_key: true, message, meant });
    }

    pub fn word(&mut self, item: &Item, words: &[&'static str]) -> Option<&'static str> {
        let found = words.iter().copied().find(|word| item.as_str() == Some(word));
        let before = self.found.len();
        self.value(item, found, &list(words.iter().map(|word| code(word)), "or"));
        if let (Some(fault), Some(text)) = (self.found.get_mut(before), item.as_str()) {
            fault.meant = only_near(text, words.iter().copied());
        }
        found
    }

    pub fn table<'a>(&mut self, item: &'a Item) -> &'a [Entry] {
        self.value(item, item.as_table(), "a table").map_or(&[], |table| &table.entries)
    }

    pub fn releases(&mut self, item: &Item) -> Option<Vec<Release>> {
        let items = item.as_array().filter(|items| items.len() <= MOST_RELEASES);
        let items = self.value(item, items, &format!("a list of at most {MOST_RELEASES} releases"))?;
        let parse = |item: &Item| item.as_str()?.parse().ok();
        let release = |item| self.value(item, parse(item), "a release, such as \"0.177.4\"");
        Some(items.iter().filter_map(release).collect())
    }

    pub fn price_per_million(&mut self, item: &Item) -> Option<f64> {
        let amount = item.as_number().filter(|amount| amount.is_finite() && *amount >= 0.0);
        self.value(item, amount, "a number of dollars per million tokens")
    }

    pub fn price(&mut self, model: &Entry) -> Option<Price> {
        let before = self.found.len();
        let mut amounts = Vec::new();
        for entry in self.table(&model.item) {
            if let Some(key) = self.key(entry, &PRICE_KEYS, "a part of a price") {
                amounts.extend(self.price_per_million(&entry.item).map(|amount| (key, amount)));
            }
        }
        let amount = |name: &str| amounts.iter().find(|(key, _)| *key == name).map(|&(_, amount)| amount);
        let needed = amount("input").zip(amount("output"));
        let is_explained = self.found.len() > before;
        let (input, output) = if is_explained {
            needed
        } else {
            self.value(&model.item, needed, "a table with `input` and `output`")
        }?;
        let (cached, cache_write) = (amount("cached"), amount("cache_write"));
        Some(Price {
            input,
            cached,
            cache_write,
            output,
            fast: None,
            long_context: false,
            source: SETTINGS.into(),
            seen: None,
        })
    }
}
