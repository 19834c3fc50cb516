//! The kinds of file, and how each is named and parsed. A rule lists the kinds that it sees.

use std::path::Path;

use super::dotfiles::installed_name;
use crate::syntax::Language;

pub const CONFIG: &str = "config.toml";
pub const MANAGED_CONFIG: &str = "managed_config.toml";
pub const HOOKS_JSON: &str = "hooks.json";
pub const REQUIREMENTS: &str = "requirements.toml";
pub const SETTINGS: &str = "agents-lsp.toml";
/// The folder of a layer's agent files.
pub const AGENTS: &str = "agents";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FileKind {
    Config,
    /// Any name will do: a file is an agent by its folder, or by a `config_file` that names it.
    Agent,
    Hooks,
    Requirements,
    /// Something among a layer's files that Codex doesn't load.
    Stray,
    /// This tool's `agents-lsp.toml`.
    Settings,
    /// A file that only Codex parses, such as a `.rules` file or a skill.
    Unparsed,
}

/// The kinds that a layer holds under a fixed name.
pub const NAMED: [(FileKind, &str, Language); 4] = [
    (FileKind::Config, CONFIG, Language::Toml),
    (FileKind::Hooks, HOOKS_JSON, Language::Json),
    (FileKind::Requirements, REQUIREMENTS, Language::Toml),
    (FileKind::Settings, SETTINGS, Language::Toml),
];

fn row_of(path: &Path) -> Option<(FileKind, &'static str, Language)> {
    let written = path.file_name()?.to_str()?;
    NAMED.into_iter().find(|(_, name, _)| written.ends_with(name) && installed_name(path) == *name)
}

impl FileKind {
    /// What a file's name says that it is. A profile is a config.
    pub fn of_name(path: &Path) -> Option<FileKind> {
        row_of(path).map(|(kind, ..)| kind).or_else(|| profile_of_file(path).map(|_| FileKind::Config))
    }

    pub fn file_name(self) -> Option<&'static str> {
        NAMED.into_iter().find(|(kind, ..)| *kind == self).map(|(_, name, _)| name)
    }
}

/// Codex reads an agent's `config_file` as TOML whatever its extension.
pub fn language_of(path: &Path) -> Language {
    row_of(path).map_or(Language::Toml, |(.., language)| language)
}

/// Whether a file of this name may be of a kind that we parse.
pub fn may_be_checked(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "toml") || row_of(path).is_some()
}

/// The `NAME` of `NAME.config.toml`.
pub fn profile_of_file(path: &Path) -> Option<&str> {
    installed_name(path).strip_suffix(CONFIG)?.strip_suffix('.').filter(|name| is_profile_name(name))
}

pub fn is_profile_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter))
}
