//! Syntax, keys and values that Codex refuses or ignores.

mod deprecated_setting;
mod ignored_key;
mod invalid_value;
mod misplaced_key;
mod removed_setting;
mod toml_syntax;
mod unknown_key;

pub(super) const RULES: &[&super::Rule] = &[
    &toml_syntax::RULE,
    &unknown_key::RULE,
    &misplaced_key::RULE,
    &invalid_value::RULE,
    &removed_setting::RULE,
    &deprecated_setting::RULE,
    &ignored_key::RULE,
];
