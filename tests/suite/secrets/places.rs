//! Every string that the key tables allow, and which of them the design shows. It knows nothing of `secrets/`.

use std::collections::BTreeSet;

const KEYS: &str = include_str!("../../../server/codex/data/keys.tsv");
const REQUIREMENTS: &str = include_str!("../../../server/codex/data/requirements.tsv");

/// The tables that get a key that Codex doesn't have. The first is the top of the file.
const WITH_UNKNOWN_KEYS: [&str; 14] = [
    "",
    "agents.",
    "agents.*.",
    "features.",
    "hooks.Stop.[].",
    "hooks.Stop.[].hooks.[].type=command.",
    "mcp_servers.*.",
    "mcpServers.*.env.",
    "model_providers.*.",
    "permissions.*.filesystem.",
    "profiles.*.",
    "projects.*.",
    "tui.model_availability_nux.",
    "?.",
];

/// How the paths of names, models and paths end.
const SHOWN: &str = "model _model effort service_tier provider allowed_model_providers profile default_permissions
    extends nickname_candidates mcp_servers.*.name model_providers.*.name skills.config.name aws.region
    model_providers.*.location _tools scopes env_vars.source _namespace _namespaces server_names matcher
    hooks.server hooks.tool .ref otel.environment voice microphone speaker exclude include_only allowed_domains
    hostname_patterns notifications pet status_line terminal_title theme config_file _json instructions_file
    prompt_file credential_file _dir _dirs sqlite_home node_path filenames markers writable_roots config.path cwd
    sparse_paths deny_read";
const COMMANDS: &str = "command commandWindows command_windows notify _helper";
const URLS: &str = "url endpoint oauth_resource marketplaces.*.source";
const PROSE: &str = "description instructions prompt policy _text statusMessage justification";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Class {
    Shown,
    Command,
    Url,
    Prose,
    Hidden,
}

/// A path as the key table writes it. `?` is a key that Codex doesn't have.
#[derive(Clone, Debug)]
pub struct Place(pub String);

impl Place {
    pub fn class(&self) -> Class {
        let keys = self.0.split('.').filter(|step| *step != "[]" && !step.contains('='));
        let path = Vec::from_iter(keys).join(".");
        let ends_with = |endings: &str| endings.split_whitespace().any(|ending| path.ends_with(ending));
        match () {
            () if path == "name" || path.starts_with("tui.keymap") || ends_with(SHOWN) => Class::Shown,
            () if ends_with(COMMANDS) => Class::Command,
            () if ends_with(URLS) => Class::Url,
            () if ends_with(PROSE) => Class::Prose,
            () => Class::Hidden,
        }
    }
}

fn strings_in(table: &str) -> impl Iterator<Item = Place> {
    let path = |line: &str| {
        let [table, name, attributes, ..] = Vec::from_iter(line.split('\t'))[..] else { return None };
        let is_string =
            attributes.split("; ").any(|one| matches!(one.split(' ').next(), Some("text" | "any")));
        let path = format!("{table}.{name}");
        is_string.then(|| path.trim_start_matches("file=requirements").trim_start_matches('.').to_owned())
    };
    BTreeSet::from_iter(table.lines().filter_map(path)).into_iter().map(Place)
}

fn unknown() -> impl Iterator<Item = Place> {
    WITH_UNKNOWN_KEYS.iter().map(|table| Place(format!("{table}?")))
}

/// One key binding stands for the hundreds that are like it.
pub fn in_config() -> Vec<Place> {
    let is_wanted = |place: &Place| !place.0.starts_with("tui.keymap") || place.0 == "tui.keymap.global.copy";
    strings_in(KEYS).filter(is_wanted).chain(unknown()).collect()
}

pub fn in_hooks_json() -> Vec<Place> {
    in_config()
        .into_iter()
        .filter(|place| place.0.starts_with("hooks.") || place.0.starts_with('?'))
        .collect()
}

pub fn in_requirements() -> Vec<Place> {
    let shared = in_config().into_iter().filter(|place| place.0.starts_with("model_providers."));
    strings_in(REQUIREMENTS).chain(shared).chain(unknown()).collect()
}

pub fn in_settings() -> Vec<Place> {
    ["?", "policy.?", "rules.?", "prices.*.?"].map(|path| Place(path.to_owned())).into()
}
