//! The editor's settings, and what it says it can do.

use std::path::PathBuf;

use serde_json::Value;
use tower_lsp_server::gen_lsp_types::{ClientCapabilities, PositionEncodingKind, ResourceOperationKind};

use super::convert::Encoding;
use crate::codex::Release;
use crate::codex::layers::is_profile_name;

pub const SECTION: &str = "codexAgents";

/// What the server was started with. The editor's settings win.
#[derive(Default)]
pub struct Flags {
    pub codex_path: Option<PathBuf>,
    pub codex_version: Option<Release>,
    pub profile: Option<String>,
    pub no_user_config: bool,
}

#[derive(Clone, PartialEq)]
pub struct Config {
    pub codex_path: Option<PathBuf>,
    pub fallback_codex_path: Option<PathBuf>,
    pub codex_version: Option<Release>,
    pub profile: Option<String>,
    pub inlay_hints: bool,
    pub code_lens: bool,
    pub refresh_catalog: bool,
    pub update_prices: bool,
    pub read_usage: bool,
    /// The editor shows `codexAgents/status` itself.
    pub status_notifications: bool,
}

impl Config {
    /// Settings may come bare or under their section. Returns what is wrong with any that was passed over.
    pub fn read(flags: &Flags, layers: [&Value; 2]) -> (Config, Vec<String>) {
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
        let config = Config {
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
            inlay_hints: flag("inlayHints", true),
            code_lens: flag("codeLens", true),
            refresh_catalog: flag("refreshCatalog", true),
            update_prices: flag("updatePrices", false),
            read_usage: flag("readUsage", true),
            status_notifications: flag("statusNotifications", false),
        };
        (config, problems.into_inner())
    }
}

#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub encoding: Encoding,
    pub creates_files: bool,
    pub versions_edits: bool,
    pub takes_snippets: bool,
    pub gives_configuration: bool,
    pub shows_progress: bool,
    pub refreshes_hints: bool,
    pub refreshes_lenses: bool,
}

impl Abilities {
    pub fn of(client: &ClientCapabilities) -> Abilities {
        let workspace = client.workspace.as_ref();
        let edits = workspace.and_then(|workspace| workspace.workspace_edit.as_ref());
        let offered = client
            .general
            .as_ref()
            .and_then(|general| general.position_encodings.as_deref())
            .unwrap_or_default();
        let encodings = [
            (PositionEncodingKind::UTF8, Encoding::Utf8),
            (PositionEncodingKind::UTF16, Encoding::Utf16),
            (PositionEncodingKind::UTF32, Encoding::Utf32),
        ];
        // Neovim applies `documentChanges` without saying so, but it does list the operations.
        let creates_files = edits
            .and_then(|edits| edits.resource_operations.as_ref())
            .is_some_and(|kinds| kinds.contains(&ResourceOperationKind::Create));
        let is = |flag: Option<bool>| flag == Some(true);
        Abilities {
            encoding: encodings
                .into_iter()
                .find(|(kind, _)| offered.contains(kind))
                .map(|(_, encoding)| encoding)
                .unwrap_or_default(),
            creates_files,
            versions_edits: creates_files || is(edits.and_then(|edits| edits.document_changes)),
            takes_snippets: is(client
                .text_document
                .as_ref()
                .and_then(|text| text.completion.as_ref()?.completion_item.as_ref()?.snippet_support)),
            gives_configuration: is(workspace.and_then(|workspace| workspace.configuration)),
            shows_progress: is(client.window.as_ref().and_then(|window| window.work_done_progress)),
            refreshes_hints: is(
                workspace.and_then(|workspace| workspace.inlay_hint.as_ref()?.refresh_support)
            ),
            refreshes_lenses: is(
                workspace.and_then(|workspace| workspace.code_lens.as_ref()?.refresh_support)
            ),
        }
    }
}
