//! The editor's settings.

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tracing::level_filters::LevelFilter;

use crate::codex::Release;
use crate::codex::kinds::is_profile_name;

pub const SECTION: &str = "codexAgents";

const NAMES: [&str; 11] = [
    "confirm",
    "codexPath",
    "codexVersion",
    "profile",
    "inlayHints",
    "codeLens",
    "refreshCatalog",
    "updatePrices",
    "readUsage",
    "logLevel",
    "statusNotifications",
];

/// Some editors send every server's settings to every server.
pub fn are_ours(settings: &Value) -> bool {
    settings.get(SECTION).is_some_and(Value::is_object)
        || NAMES.iter().any(|name| settings.get(name).is_some())
}

/// The server's command-line flags. The editor's settings override them.
#[derive(Default)]
pub struct Flags {
    pub codex_path: Option<PathBuf>,
    pub codex_version: Option<Release>,
    pub profile: Option<String>,
    pub no_user_config: bool,
    pub log_level: Option<LevelFilter>,
}

#[derive(Clone, PartialEq)]
pub struct EditorSettings {
    pub codex_path: Option<PathBuf>,
    pub fallback_codex_path: Option<PathBuf>,
    pub codex_version: Option<Release>,
    pub profile: Option<String>,
    pub confirm: bool,
    pub inlay_hints: bool,
    pub code_lens: bool,
    pub refresh_catalog: bool,
    pub update_prices: bool,
    pub read_usage: bool,
    pub log_level: LevelFilter,
    /// The editor shows `codexAgents/status` itself.
    pub status_notifications: bool,
}

impl EditorSettings {
    /// `later` overrides `first`. Also returns a warning for each setting that was ignored.
    pub fn read(flags: &Flags, first: &Value, later: &Value) -> (EditorSettings, Vec<String>) {
        let warnings = RefCell::default();
        let all = Reader { layers: &[later, first], warnings: &warnings };
        // Only the settings that came with `initialize` may name the fallback program.
        let at_start = Reader { layers: &[first], ..all };
        let flag = |name, default| all.get(name, "true or false", Value::as_bool).unwrap_or(default);
        let profile = |value: &Value| value.as_str().filter(|name| is_profile_name(name)).map(str::to_owned);
        let config = EditorSettings {
            codex_path: all.get("codexPath", "a full path", program).or(flags.codex_path.clone()),
            fallback_codex_path: at_start.get("fallbackCodexPath", "a full path", program),
            codex_version: all
                .get("codexVersion", "a release, such as 0.177.4", parsed)
                .or(flags.codex_version.clone()),
            profile: all.get("profile", "a profile's name", profile).or(flags.profile.clone()),
            confirm: flag("confirm", true),
            inlay_hints: flag("inlayHints", true),
            code_lens: flag("codeLens", true),
            refresh_catalog: flag("refreshCatalog", true),
            update_prices: flag("updatePrices", false),
            read_usage: flag("readUsage", true),
            log_level: all
                .get("logLevel", "off, info or debug", parsed)
                .or(flags.log_level)
                .unwrap_or(LevelFilter::OFF),
            status_notifications: flag("statusNotifications", false),
        };
        (config, warnings.into_inner())
    }
}

struct Reader<'a> {
    /// Highest first. Each holds its settings bare, or under `SECTION`.
    layers: &'a [&'a Value],
    warnings: &'a RefCell<Vec<String>>,
}

impl Reader<'_> {
    fn get<T>(&self, name: &str, expected: &str, parse: fn(&Value) -> Option<T>) -> Option<T> {
        let value = self.layers.iter().find_map(|layer| layer.get(SECTION).unwrap_or(layer).get(name));
        // A null or blank value resets the setting.
        let parsed = parse(value.filter(|value| !value.is_null() && *value != "")?);
        let warning = || format!("The setting {SECTION}.{name} is ignored: it must be {expected}.");
        self.warnings.borrow_mut().extend(parsed.is_none().then(warning));
        parsed
    }
}

fn parsed<T: std::str::FromStr>(value: &Value) -> Option<T> {
    value.as_str()?.parse().ok()
}

/// A full path, or a bare name to look for on the PATH.
fn program(value: &Value) -> Option<PathBuf> {
    let path = value.as_str()?;
    (path.starts_with('~') || Path::new(path).is_absolute() || !path.contains(['/', '\\']))
        .then(|| path.into())
}
