//! Whether Codex loads and runs a hook, from `hooks.json` or from a config's `[hooks]`.

mod edits;
mod hook_matcher;
mod hook_timeout;
mod hooks_in_two_files;
mod ignored_hook;
mod invalid_hook;
mod json_syntax;
mod limit_not_held;
mod untrusted_hook;

pub(super) const RULES: &[&super::Rule] = &[
    &json_syntax::RULE,
    &invalid_hook::RULE,
    &ignored_hook::RULE,
    &hook_matcher::RULE,
    &hook_timeout::RULE,
    &hooks_in_two_files::RULE,
    &untrusted_hook::RULE,
    &limit_not_held::RULE,
];
