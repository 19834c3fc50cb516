//! The kind of value that a key holds, from the key table and `kinds.tsv`.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::codex::disk::File;
use crate::codex::keys::{self, Key, Keys, Learned, Scope, Shape};
use crate::codex::kinds::FileKind;
use crate::codex::spawn::EFFORTS;
use crate::codex::{paths, recorded, tier};
use crate::settings::{self, policy};
use crate::text::nearest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A word, a number, a name, a model or a path.
    Name,
    /// The name of an environment variable, where people also paste its value.
    Variable,
    Command,
    Url,
    Prose,
    /// Any other string of a key that Codex has, as under `env` and headers.
    Opaque,
    /// Codex has no such key, or a syntax error hides the key.
    Unknown,
}

/// What may be shown of one kind of file.
#[derive(Clone, Copy)]
pub struct Policy(KeyTable);

#[derive(Clone, Copy)]
enum KeyTable {
    /// Agent files and `hooks.json` too.
    Config,
    Requirements,
    Settings,
}

/// The newest recorded release's key table, used for all, so that no release shows more than another.
pub(super) static KEYS: LazyLock<Keys> = LazyLock::new(|| Keys::of(&recorded::newest(), &Learned::default()));
static REQUIREMENT_KEYS: LazyLock<Keys> = LazyLock::new(|| KEYS.of_requirements());

static KINDS: LazyLock<Vec<(Vec<&str>, Kind)>> = LazyLock::new(|| {
    let row = |(kind, path): (&str, &'static str)| {
        let kind = match kind {
            "name" => Kind::Name,
            "variable" => Kind::Variable,
            "command" => Kind::Command,
            "url" => Kind::Url,
            "prose" => Kind::Prose,
            _ => panic!("`kinds.tsv` has no kind `{kind}`"),
        };
        (path.split('.').collect(), kind)
    };
    include_str!("kinds.tsv").lines().filter_map(|line| line.split_once('\t')).map(row).collect()
});

/// A boolean, one of Codex's own words or one of its models, which is no secret wherever it stands.
pub(super) fn is_codex_word(text: &str) -> bool {
    static WORDS: LazyLock<FxHashSet<&str>> = LazyLock::new(|| {
        let tiers = [tier::STANDARD, tier::FLEX, tier::ULTRAFAST];
        keys::all_words().chain(EFFORTS).chain(tiers).chain(["true", "false"]).collect()
    });
    WORDS.contains(text) || tier::is_fast(text) || recorded::shipped(text).is_some()
}

impl Policy {
    pub const CONFIG: Policy = Policy(KeyTable::Config);

    pub fn of(file: &File) -> Policy {
        Policy(match FileKind::of_name(&file.path) {
            Some(FileKind::Settings) => KeyTable::Settings,
            Some(FileKind::Requirements) => KeyTable::Requirements,
            _ => KeyTable::Config,
        })
    }

    pub(super) fn kind(self, path: &[&str], text: &str) -> Kind {
        let path = match (self.0, path) {
            (KeyTable::Settings, _) => {
                return if is_own_setting(path, text) { Kind::Name } else { Kind::Unknown };
            }
            (_, ["profiles", _, rest @ ..]) => rest,
            _ => path,
        };
        if let Some((_, kind)) = KINDS.iter().find(|(pattern, _)| matches(pattern, path)) {
            return *kind;
        }
        let is_requirements = matches!(self.0, KeyTable::Requirements);
        let key = KEYS
            .get(Scope::Config, path)
            .or_else(|| is_requirements.then(|| REQUIREMENT_KEYS.get(Scope::Config, path))?);
        match key {
            Some(key) if is_word_or_number(key, text) => Kind::Name,
            Some(key) if key.takes(Shape::Text) || key.takes(Shape::List) => Kind::Opaque,
            _ => Kind::Unknown,
        }
    }
}

fn matches(pattern: &[&str], path: &[&str]) -> bool {
    match pattern {
        [start @ .., "**"] => path.starts_with(start),
        _ => paths::matches(pattern, path),
    }
}

/// A stray line may land in a table of free-form keys, so a value shows only if it also fits its key's type.
fn is_word_or_number(key: &Key, text: &str) -> bool {
    match key.name() {
        _ if key.takes(Shape::Text) => false,
        "*" => {
            key.takes(Shape::Integer) && text.parse::<f64>().is_ok() || nearest(text, key.words()).is_some()
        }
        _ => key.takes(Shape::Boolean) || key.takes(Shape::Integer) || !key.words().is_empty(),
    }
}

fn is_own_setting(path: &[&str], text: &str) -> bool {
    match path {
        [key] => settings::KEYS.contains(key),
        ["policy", key] => policy::KEYS.iter().any(|(name, _)| name == key),
        ["prices", _, key] => settings::PRICE_KEYS.contains(key),
        ["rules", _] => nearest(text, settings::LEVELS).is_some(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_row_names_a_key_that_codex_has() {
        let cosmetic = ["color", "colour", "icon", "emoji"];
        for (pattern, _) in KINDS.iter().filter(|(pattern, _)| !cosmetic.contains(&pattern[0])) {
            let path = match &pattern[..] {
                ["hooks", "*", rest @ ..] => [&["hooks", "Stop"], rest].concat(),
                ["otel", "*", "*", key] => vec!["otel", "exporter", "otlp-http", key],
                [start @ .., "**"] => start.to_vec(),
                path => path.to_vec(),
            };
            let is_known =
                KEYS.get(Scope::Agent, &path).or(REQUIREMENT_KEYS.get(Scope::Config, &path)).is_some();
            assert!(is_known || KEYS.lifetime(&path).is_some(), "{pattern:?}");
        }
    }
}
