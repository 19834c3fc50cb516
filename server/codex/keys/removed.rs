//! The words that Codex knows only to refuse.

use super::Effect;
use crate::codex::{Change, Release};

/// What Codex does with a removed word of a key, and the word to use instead.
pub fn word(release: &Release, key: &str, word: &str) -> Option<(Effect, &'static str)> {
    match (key, word) {
        ("wire_api", "chat") => Some((Effect::Unreadable, "responses")),
        ("model_provider", "ollama-chat") => Some((Effect::Unusable, "ollama")),
        ("approval_policy", "untrusted") if release.has(Change::UntrustedPolicyRemoved) => {
            Some((Effect::Unusable, "on-request"))
        }
        _ => None,
    }
}
