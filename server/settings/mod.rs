//! `agents-lsp.toml`: what a user or a team tells this tool. It can name no program and no URL.

pub mod exclude;
mod faults;
pub mod policy;
mod severity;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::codex::disk::File;
use crate::codex::dotfiles::{KIND, KINDS};
use crate::codex::{Release, SignIn};
use crate::pricing::{Price, Prices};
use crate::syntax::{Entry, Span};
pub use faults::SettingsFault;
use faults::SettingsFaults;
use policy::Limit;
pub use severity::Severity;

pub const KEYS: [&str; 7] = ["codex_versions", exclude::KEY, KIND, "policy", "prices", "rules", "sign_in"];
pub const PRICE_KEYS: [&str; 4] = ["input", "cached", "cache_write", "output"];
pub const SIGN_INS: [&str; 2] = ["chatgpt", "api-key"];
pub const LEVELS: [&str; 5] = ["error", "warning", "info", "hint", "off"];

#[derive(Default)]
pub struct Settings {
    pub releases: Vec<Release>,
    pub sign_in: Option<SignIn>,
    pub prices: Vec<(String, Price)>,
    /// The limits of every file. All of them hold, so no file can loosen another's.
    pub policy: Vec<Limit>,
    /// `None` switches a rule off. Later entries win.
    levels: Vec<(&'static str, Option<Severity>)>,
    pub files: Vec<SettingsFile>,
}

pub struct SettingsFile {
    pub file: Arc<File>,
    /// The faults outside the policy. Each faulty setting is skipped.
    pub faults: Vec<SettingsFault>,
    /// The faults in the policy, where skipping something would let a violation pass.
    pub policy_faults: Vec<SettingsFault>,
}

impl SettingsFile {
    pub fn empty(file: Arc<File>) -> SettingsFile {
        SettingsFile { file, faults: Vec::new(), policy_faults: Vec::new() }
    }
}

pub fn takes_list(path: &[&str]) -> bool {
    matches!(
        path,
        ["codex_versions" | exclude::KEY]
            | ["policy", "subagent_models" | "tiers" | "sandbox_modes" | "approval_policies"]
    )
}

impl Settings {
    /// `files` come lowest layer first.
    pub fn read(files: impl IntoIterator<Item = Arc<File>>, rules: &[&'static str]) -> Settings {
        let mut settings = Settings::default();
        for file in files {
            let mut faults = SettingsFaults::new("this is skipped");
            let (limits, policy_faults) = policy::read(&file);
            for entry in file.document.root.entries.iter().filter(|entry| !entry.item.is_broken()) {
                settings.read_entry(entry, rules, &mut faults);
            }
            let prices_known = settings.prices.len();
            settings.policy.extend(limits.into_iter().map(|limit| Limit { prices_known, ..limit }));
            let reported: FxHashSet<Span> = policy_faults.iter().map(|fault| fault.span).collect();
            faults.found.retain(|fault| !reported.contains(&fault.span));
            settings.files.push(SettingsFile { file, faults: faults.found, policy_faults });
        }
        settings
    }

    /// The known prices, overridden by those in the settings. Also sets each limit's `own_prices`.
    pub fn apply_prices(&mut self, known: &Arc<Prices>) -> Arc<Prices> {
        let with = |own: &[(String, Price)]| match own {
            [] => known.clone(),
            _ => Arc::new(known.with_overrides(own.to_vec())),
        };
        for limit in self.policy.iter_mut().filter(|limit| limit.prices_known < self.prices.len()) {
            limit.own_prices = Some(with(&self.prices[..limit.prices_known]));
        }
        with(&self.prices)
    }

    /// The severity that a rule's findings are given, if any is: `Some(None)` where the rule is off.
    pub fn level(&self, rule: &str) -> Option<Option<Severity>> {
        self.levels.iter().rev().find(|(name, _)| *name == rule).map(|(_, level)| *level)
    }

    fn read_entry(&mut self, entry: &Entry, rules: &[&'static str], faults: &mut SettingsFaults) {
        match faults.key(entry, &KEYS, "a setting of this tool") {
            Some("codex_versions") => {
                if let Some(releases) = faults.releases(&entry.item) {
                    self.releases = releases;
                }
            }
            Some("sign_in") => {
                if let Some(word) = faults.word(&entry.item, &SIGN_INS) {
                    self.sign_in = Some(if word == "chatgpt" { SignIn::ChatGpt } else { SignIn::ApiKey });
                }
            }
            Some(KIND) => _ = faults.word(&entry.item, &KINDS),
            Some(exclude::KEY) => exclude::check(&entry.item, faults),
            Some("rules") => {
                for rule in faults.table(&entry.item) {
                    let name = faults.key(rule, rules, "a rule");
                    let level = faults.word(&rule.item, &LEVELS).map(Severity::named);
                    self.levels.extend(name.zip(level));
                }
            }
            Some("prices") => {
                for model in faults.table(&entry.item) {
                    self.prices.extend(faults.price(model).map(|price| (model.key.to_string(), price)));
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    #[test]
    fn a_skipped_list_of_releases_leaves_the_lower_layers() {
        let fixture = Fixture::new(
            "# ~/.codex/agents-lsp.toml\ncodex_versions = ['0.149.0']\n\
             # .codex/agents-lsp.toml\ncodex_versions = '0.160.0'",
        );
        let releases = fixture.with_context(".codex/agents-lsp.toml", |cx| cx.settings.releases.clone());
        assert_eq!(releases, ["0.149.0".parse().unwrap()]);
    }
}
