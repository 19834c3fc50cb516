//! Model providers: the built-in names, and the ways of signing in that exclude each other.

use super::{Checker, is_set};
use crate::codex::Change;
use crate::codex::keys::{Effect, FaultKind, Keys};
use crate::syntax::Table;

/// What a config may do with a provider that is built in.
enum BuiltIn {
    /// Set these keys, if any. With any other, Codex refuses the whole provider.
    Reserved(Option<&'static [&'static str]>),
    /// Set these keys. Each other key is a fault with this effect.
    Adjustable(&'static [&'static str], Effect),
}

impl Keys {
    /// True of any name on a release that is newer than the key table.
    pub fn is_built_in_provider(&self, name: &str) -> bool {
        self.built_in_provider(name).is_some() || self.of_release.learned.is_some()
    }

    fn built_in_provider(&self, name: &str) -> Option<BuiltIn> {
        let has = |change| self.of_release.release.has(change);
        let bedrock = || {
            let effect =
                if has(Change::BedrockCheckedOnReading) { Effect::Unreadable } else { Effect::Unusable };
            BuiltIn::Adjustable(&["base_url", "auth", "http_headers", "aws"], effect)
        };
        Some(match name {
            "openai" if has(Change::OpenAiCatalogUrl) => BuiltIn::Reserved(Some(&["model_catalog_url"])),
            "openai" | "ollama" | "lmstudio" => BuiltIn::Reserved(None),
            "amazon-bedrock" => bedrock(),
            "amazon-bedrock-runtime" if has(Change::BedrockRuntimeProvider) => bedrock(),
            "gcp" if has(Change::GcpProvider) => BuiltIn::Adjustable(
                &["base_url", "auth", "http_headers", "project_id", "location", "credential_file"],
                Effect::Unusable,
            ),
            _ => return None,
        })
    }
}

impl Checker<'_> {
    pub(super) fn providers(&mut self) {
        for (name, provider) in self.tables(&["model_providers"]) {
            let changed = |allowed: &[&str]| -> Vec<&str> {
                let set = provider.entries.iter().filter(|entry| is_set(&entry.item));
                set.map(|entry| entry.key.as_str())
                    .filter(|key| *key != "wire_api" && !allowed.contains(key))
                    .filter(|key| self.release_has_key(&["model_providers", name, key]))
                    .collect()
            };
            match self.keys.built_in_provider(name) {
                Some(BuiltIn::Reserved(Some(allowed))) if changed(allowed).is_empty() => {}
                Some(BuiltIn::Reserved(_)) => {
                    let reason = format!(
                        "`{name}` is built in and can't be redefined: give this provider another name"
                    );
                    self.unreadable(&["model_providers", name], reason);
                }
                Some(BuiltIn::Adjustable(allowed, effect)) => {
                    for key in changed(allowed) {
                        let reason = format!("`{key}` can't be changed in the built-in provider `{name}`");
                        let effect = if key == "aws" { Effect::Unreadable } else { effect };
                        self.add(&["model_providers", name, key], FaultKind::Other { reason }, effect);
                    }
                    self.auth_command(name, provider);
                }
                None => self.custom_provider(name, provider),
            }
        }
        let is_defined = |name| match self.root.get("model_providers").map(|entry| entry.item.as_table()) {
            Some(providers) => providers.is_none_or(|providers| providers.get(name).is_some()),
            None => false,
        };
        let chosen = self.text(&["model_provider"]);
        if chosen.is_some_and(|name| !self.keys.is_built_in_provider(name) && !is_defined(name)) {
            self.unusable(
                &["model_provider"],
                "no provider of this name is built in or under `[model_providers]`",
            );
        }
    }

    fn custom_provider(&mut self, name: &str, provider: &Table) {
        let path = |key| ["model_providers", name, key];
        if provider.get("name").is_none() && self.knows_built_ins() {
            self.add(
                &["model_providers", name],
                FaultKind::MissingKey { key: "name".into() },
                Effect::Unreadable,
            );
        } else if provider.string(&["name"]).is_some_and(|name| name.trim().is_empty()) {
            self.unreadable(&path("name"), "a provider's `name` can't be blank");
        }
        if provider.table(&["aws"]).is_some() {
            self.unreadable(&path("aws"), "`aws` is only for the built-in Amazon Bedrock provider");
        }
        self.auth_command(name, provider);
        for key in ["env_key", "experimental_bearer_token", "requires_openai_auth"] {
            let is_on =
                provider.get(key).is_some_and(|entry| is_set(&entry.item) || entry.item.as_str().is_some());
            if is_on && provider.table(&["auth"]).is_some() {
                self.unreadable(&path(key), format!("a provider has `auth` or `{key}`, not both"));
            }
        }
    }

    fn auth_command(&mut self, name: &str, provider: &Table) {
        if provider.string(&["auth", "command"]).is_some_and(|command| command.trim().is_empty()) {
            self.unreadable(&["model_providers", name, "auth", "command"], "`auth.command` can't be blank");
        }
    }
}
