//! TOML files outside any `.codex`: dotfiles, an administrator's requirements, and published collections of agents.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::codex::agent::{INSTRUCTIONS, looks_like_agent};
use crate::codex::disk::{Disk, File, Kind};
use crate::codex::layers::{CONFIG, Target, profile_of_file};
use crate::codex::requirements;
use crate::syntax::HOOKS_JSON;

/// Keys that tell Codex's `config.toml` from another tool's.
const CONFIG_MARKS: [&str; 8] = [
    "model",
    "model_provider",
    "model_reasoning_effort",
    "approval_policy",
    "sandbox_mode",
    "mcp_servers",
    "agents",
    "projects",
];

/// Those that no other tool is known to have.
const CODEX_ONLY_MARKS: [&str; 4] =
    ["model_provider", "model_reasoning_effort", "approval_policy", "sandbox_mode"];

fn mentions_codex(path: &Path) -> bool {
    path.to_string_lossy().to_lowercase().contains("codex")
}

/// Such as `.gemini/agents/a.toml`.
pub fn is_another_tools(path: &Path) -> bool {
    path.iter().any(|step| step.as_encoded_bytes().starts_with(b".")) && !mentions_codex(path)
}

/// Dotfiles become a Codex home. Agent files become one collection for each `agents` folder, or else each folder.
pub fn targets(disk: &dyn Disk, paths: &[PathBuf], given: &[PathBuf]) -> Vec<Target> {
    let files = paths.iter().filter_map(|path| disk.toml(path));
    let (required, files): (Vec<_>, Vec<_>) = files.partition(|file| requirements::is_meant_for_codex(file));
    let systems = required.iter().map(|file| Target::System(file.folder().to_owned()));
    let has_key = |file: &File, keys: &[&str]| keys.iter().any(|key| file.document.root.get(key).is_some());
    let is_in_home = |file: &File| {
        let is_named_so = file.folder().file_name().is_some_and(|name| mentions_codex(name.as_ref()));
        let is_surely_codexs = has_key(file, &CODEX_ONLY_MARKS);
        let is_pointed_at = given.iter().any(|path| *path == *file.path);
        let is_profile = profile_of_file(&file.path).is_some();
        let has_agents = || disk.node(&file.folder().join("agents")).kind == Kind::Folder;
        (is_profile || file.path.ends_with(CONFIG))
            && (has_key(file, &CONFIG_MARKS) && (is_named_so || has_agents() || is_profile && is_pointed_at)
                || is_surely_codexs && (is_profile || is_pointed_at)
                || is_named_so && file.is_malformed())
            || is_named_so && file.path.ends_with(HOOKS_JSON)
    };
    let homes: BTreeSet<&Path> = files
        .iter()
        .filter(|file| (file.path.ends_with(CONFIG) || file.path.ends_with(HOOKS_JSON)) && is_in_home(file))
        .map(|file| file.folder())
        .collect();
    let is_profile = |file: &File| {
        profile_of_file(&file.path).is_some() && (homes.contains(file.folder()) || is_in_home(file))
    };
    let profiles = files.iter().filter(|file| is_profile(file)).map(|file| Target::Home {
        folder: file.folder().to_owned(),
        profile: profile_of_file(&file.path).map(str::to_owned),
    });
    let may_be_agent = |file: &&Arc<File>| {
        !file.path.ends_with(CONFIG)
            && !is_profile(file)
            && !file.path.ancestors().any(|step| homes.contains(step))
    };
    let mut groups: BTreeMap<&Path, Vec<&File>> = BTreeMap::new();
    for file in files.iter().filter(may_be_agent) {
        let folder = file
            .folder()
            .ancestors()
            .take(3)
            .find(|folder| folder.ends_with("agents"))
            .unwrap_or(file.folder());
        groups.entry(folder).or_default().push(file);
    }
    let collections = groups.into_iter().filter_map(|(folder, files)| {
        let is_sure = |file: &File| looks_like_agent(&file.document.root) || has_key(file, &[INSTRUCTIONS]);
        // Other tools have `agents` folders too, so that name alone counts only where the user points into it.
        let is_pointed_at = folder.ends_with("agents") && given.iter().any(|path| path.starts_with(folder));
        let has_company = is_pointed_at || files.iter().any(|file| is_sure(file));
        let is_agent = |file: &&File| {
            is_sure(file)
                || has_company
                    && (has_key(file, &["name", "description", "model", "instructions"])
                        || file.is_malformed())
        };
        let agents: Vec<PathBuf> =
            files.iter().copied().filter(is_agent).map(|file| file.path.to_path_buf()).collect();
        (!agents.is_empty()).then_some(Target::Collection(agents))
    });
    let homes = homes.iter().map(|&folder| Target::Home { folder: folder.to_owned(), profile: None });
    homes.chain(profiles).chain(systems).chain(collections).collect()
}
