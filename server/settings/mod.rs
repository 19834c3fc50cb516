//! `agents-lsp.toml`: what a user or a team tells this tool. It can name no program and no URL.

mod severity;

use std::sync::Arc;

use crate::codex::Release;
use crate::codex::disk::File;
use crate::pricing::Price;
use crate::syntax::{Entry, Item, Span};
use crate::text::{code, list, nearest};
pub use severity::Severity;

pub const SETTINGS: &str = "agents-lsp.toml";
pub const KEYS: [&str; 4] = ["codex_versions", "prices", "rules", "sign_in"];
pub const PRICE_KEYS: [&str; 4] = ["input", "cached", "cache_write", "output"];
pub const SIGN_INS: [&str; 2] = ["chatgpt", "api-key"];
pub const LEVELS: [&str; 5] = ["error", "warning", "info", "hint", "off"];

/// Each release is a whole analysis.
const MOST_RELEASES: usize = 16;

#[derive(Default)]
pub struct Settings {
    pub releases: Vec<Release>,
    pub signs_in_with_chatgpt: bool,
    pub prices: Vec<(String, Price)>,
    /// `None` switches a rule off. Later entries win.
    levels: Vec<(&'static str, Option<Severity>)>,
    pub files: Vec<SettingsFile>,
}

pub struct SettingsFile {
    pub file: Arc<File>,
    /// What in it is skipped.
    pub flaws: Vec<Flaw>,
}

pub struct Flaw {
    pub span: Span,
    pub is_key: bool,
    pub message: String,
    /// What was likely meant.
    pub meant: Option<&'static str>,
}

impl Settings {
    /// From the files, lowest layer first.
    pub fn read(files: impl IntoIterator<Item = Arc<File>>, rules: &[&'static str]) -> Settings {
        let mut settings = Settings::default();
        for file in files {
            let mut flaws = Flaws::default();
            for entry in file.document.root.entries.iter().filter(|entry| !entry.item.is_broken()) {
                settings.take(entry, rules, &mut flaws);
            }
            settings.files.push(SettingsFile { file, flaws: flaws.0 });
        }
        settings
    }

    /// The severity that a rule's findings are given, if any is: `Some(None)` where the rule is off.
    pub fn level(&self, rule: &str) -> Option<Option<Severity>> {
        self.levels.iter().rev().find(|(name, _)| *name == rule).map(|(_, level)| *level)
    }

    fn take(&mut self, entry: &Entry, rules: &[&'static str], flaws: &mut Flaws) {
        match flaws.key(entry, &KEYS, "a setting of this tool") {
            Some("codex_versions") => self.releases = flaws.releases(&entry.item),
            Some("sign_in") => {
                if let Some(word) = flaws.word(&entry.item, &SIGN_INS) {
                    self.signs_in_with_chatgpt = word == "chatgpt";
                }
            }
            Some("rules") => {
                for rule in flaws.table(&entry.item) {
                    let name = flaws.key(rule, rules, "a rule");
                    let level = flaws.word(&rule.item, &LEVELS).map(Severity::named);
                    self.levels.extend(name.zip(level));
                }
            }
            Some(_) => {
                for model in flaws.table(&entry.item) {
                    self.prices.extend(flaws.price(model).map(|price| (model.key.to_string(), price)));
                }
            }
            None => {}
        }
    }
}

#[derive(Default)]
struct Flaws(Vec<Flaw>);

impl Flaws {
    fn value<T>(&mut self, item: &Item, found: Option<T>, expected: &str) -> Option<T> {
        if found.is_none() && !item.is_broken() {
            let message = format!("this is skipped: it must be {expected}");
            self.0.push(Flaw { span: item.span, is_key: false, message, meant: None });
        }
        found
    }

    fn key(&mut self, entry: &Entry, known: &[&'static str], what: &str) -> Option<&'static str> {
        let found = known.iter().copied().find(|name| entry.key == *name);
        if found.is_none() {
            let message = format!("this is skipped: {} is not {what}", code(&entry.key));
            let meant = nearest(&entry.key, known.iter().copied());
            self.0.push(Flaw { span: entry.key_span, is_key: true, message, meant });
        }
        found
    }

    fn word(&mut self, item: &Item, words: &[&'static str]) -> Option<&'static str> {
        let found = words.iter().copied().find(|word| item.as_str() == Some(word));
        let before = self.0.len();
        self.value(item, found, &list(words.iter().map(|word| code(word)), "or"));
        if let (Some(flaw), Some(text)) = (self.0.get_mut(before), item.as_str()) {
            flaw.meant = nearest(text, words.iter().copied())
                .or_else(|| words.iter().copied().find(|word| word.starts_with(text)));
        }
        found
    }

    fn table<'a>(&mut self, item: &'a Item) -> &'a [Entry] {
        self.value(item, item.as_table(), "a table").map_or(&[], |table| &table.entries)
    }

    fn releases(&mut self, item: &Item) -> Vec<Release> {
        let items = item.as_array().filter(|items| items.len() <= MOST_RELEASES);
        let items = self
            .value(item, items, &format!("a list of at most {MOST_RELEASES} releases"))
            .unwrap_or_default();
        let parse = |item: &Item| item.as_str()?.parse().ok();
        items
            .iter()
            .filter_map(|item| self.value(item, parse(item), "a release, such as \"0.177.4\""))
            .collect()
    }

    fn price(&mut self, model: &Entry) -> Option<Price> {
        let before = self.0.len();
        let mut amounts = Vec::new();
        for entry in self.table(&model.item) {
            let amount = entry.item.as_number().filter(|amount| amount.is_finite() && *amount >= 0.0);
            if let Some(key) = self.key(entry, &PRICE_KEYS, "a part of a price") {
                amounts.extend(
                    self.value(&entry.item, amount, "dollars per million tokens").map(|amount| (key, amount)),
                );
            }
        }
        let amount = |name: &str| amounts.iter().find(|(key, _)| *key == name).map(|&(_, amount)| amount);
        let needed = amount("input").zip(amount("output"));
        let is_explained = self.0.len() > before;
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
