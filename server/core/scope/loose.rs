//! TOML files outside any `.codex`: dotfiles, an administrator's requirements, and published collections of agents.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::codex::agent::{INSTRUCTIONS, looks_like_agent};
use crate::codex::disk::{Disk, File};
use crate::codex::layers::{CONFIG, Target};
use crate::codex::requirements;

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
    let is_home = |file: &&Arc<File>| {
        let is_named_so = file.folder().file_name().is_some_and(|name| mentions_codex(name.as_ref()));
        file.path.ends_with(CONFIG)
            && has_key(file, &CONFIG_MARKS)
            && (is_named_so || file.folder().join("agents").is_dir())
    };
    let homes: Vec<PathBuf> = files.iter().filter(is_home).map(|file| file.folder().to_owned()).collect();
    let mut groups: BTreeMap<&Path, Vec<&File>> = BTreeMap::new();
    for file in files
        .iter()
        .filter(|file| !file.path.ends_with(CONFIG) && !homes.iter().any(|home| file.path.starts_with(home)))
    {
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
    let collections: Vec<Target> = collections.collect();
    homes.into_iter().map(Target::Home).chain(systems).chain(collections).collect()
}
