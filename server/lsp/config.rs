//! The editor's settings.

use std::path::PathBuf;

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

/// What the server was started with. The editor's settings win.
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
    /// Settings may come bare or under their section. Returns what is wrong with any that was ignored.
    pub fn read(flags: &Flags, layers: [&Value; 2]) -> (EditorSettings, Vec<String>) {
        let get = |name: &str| {
            let mut values =
                layers.iter().rev().filter_map(|layer| layer.get(SECTION).unwrap_or(layer).get(name));
            // A blank one resets the setting. Only the first layer may name the fallback program.
            let value = if name == "fallbackCodexPath" {
                layers[0].get(SECTION).unwrap_or(layers[0]).get(name)
            } else {
                values.next()
            };
            value.filter(|value| !value.is_null() && value.as_str() != Some(""))
        };
        let problems = std::cell::RefCell::new(Vec::new());
        let complain = |name: &str, expected: &str| {
            problems
                .borrow_mut()
                .push(format!("The setting {SECTION}.{name} is ignored: it must be {expected}."))
        };
        let flag = |name, default| {
            get(name).map_or(Some(default), Value::as_bool).unwrap_or_else(|| {
                complain(name, "true or false");
                default
            })
        };
        let text = |name, expected, is_valid: fn(&str) -> bool| {
            let text = get(name)?.as_str().filter(|text| is_valid(text));
            text.is_none().then(|| complain(name, expected));
            text
        };
        let is_program = |path: &str| {
            path.starts_with('~') || std::path::Path::new(path).is_absolute() || !path.contains(['/', '\\'])
        };
        let config = EditorSettings {
            codex_path: text("codexPath", "a full path", is_program)
                .map(PathBuf::from)
                .or_else(|| flags.codex_path.clone()),
            fallback_codex_path: text("fallbackCodexPath", "a full path", is_program).map(PathBuf::from),
            codex_version: text("codexVersion", "a release, such as 0.177.4", |text| {
                text.parse::<Release>().is_ok()
            })
            .and_then(|text| text.parse().ok())
            .or_else(|| flags.codex_version.clone()),
            profile: text("profile", "a profile's name", is_profile_name)
                .map(str::to_owned)
                .or_else(|| flags.profile.clone()),
            confirm: flag("confirm", true),
            inlay_hints: flag("inlayHints", true),
            code_lens: flag("codeLens", true),
            refresh_catalog: flag("refreshCatalog", true),
            update_prices: flag("updatePrices", false),
            read_usage: flag("readUsage", true),
            log_level: text("logLevel", "off, info or debug", |text| text.parse::<LevelFilter>().is_ok())
                .and_then(|text| text.parse().ok())
                .or(flags.log_level)
                .unwrap_or(LevelFilter::OFF),
            status_notifications: flag("statusNotifications", false),
        };
        (config, problems.into_inner())
    }
}
