//! TOML files in no layer: published collections of agents, and an administrator's requirements.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::codex::agent::{INSTRUCTIONS, looks_like_agent};
use crate::codex::disk::{Disk, File, Kind};
use crate::codex::dotfiles::made_from;
use crate::codex::kinds::{AGENTS, FileKind};
use crate::codex::layers::Target;
use crate::codex::requirements;

pub fn mentions_codex(path: &Path) -> bool {
    path.to_string_lossy().to_lowercase().contains("codex")
}

/// Whether a path is in another tool's hidden folder, such as `.gemini/agents/a.toml`.
pub fn is_in_other_tools_folder(path: &Path) -> bool {
    path.iter().any(|step| step.as_encoded_bytes().starts_with(b".")) && !mentions_codex(path)
}

/// The set-ups of loose files. Agents are grouped by `agents` folder, or else by folder. The user gave `named`.
pub fn targets(disk: &dyn Disk, paths: &[PathBuf], named: &[PathBuf]) -> Vec<Target> {
    let files = Vec::from_iter(
        paths.iter().filter(|path| made_from(path).is_none()).filter_map(|path| disk.file(path)),
    );
    let required = files.iter().filter(|file| requirements::is_meant_for_codex(file));
    let systems = required.map(|file| Target::System(file.folder().to_owned()));
    let mut groups: BTreeMap<&Path, Vec<&File>> = BTreeMap::new();
    for file in files.iter().filter(|file| FileKind::of_name(&file.path).is_none()) {
        let folder = file.folder().ancestors().take(3).find(|folder| folder.ends_with(AGENTS));
        groups.entry(folder.unwrap_or(file.folder())).or_default().push(file);
    }
    let collections = groups.into_iter().filter_map(|(folder, files)| {
        // Other tools have `agents` folders too, and the root of a repository has every tool's files.
        let is_pointed_at = named.iter().any(|path| match folder.ends_with(AGENTS) {
            true => path.starts_with(folder),
            false => path == folder && disk.node(&folder.join(".git")).kind == Kind::Missing,
        });
        let agents = agents_among(&files, is_pointed_at);
        (!agents.is_empty()).then_some(Target::Collection(agents))
    });
    systems.chain(collections).collect()
}

/// The files that look like agents. A collection's folder may also hold others, such as a `Cargo.toml`.
fn agents_among(files: &[&File], is_pointed_at: bool) -> Vec<PathBuf> {
    let has_key = |file: &File, keys: &[&str]| keys.iter().any(|key| file.document.root.get(key).is_some());
    let is_surely_agent =
        |file: &File| looks_like_agent(&file.document.root) || has_key(file, &[INSTRUCTIONS]);
    let is_agents_folder = is_pointed_at || files.iter().any(|file| is_surely_agent(file));
    let may_be_agent =
        |file: &File| has_key(file, &["name", "description", "instructions"]) || file.is_malformed();
    let is_in_agents = |file: &File| file.path.iter().any(|step| step == AGENTS) && has_key(file, &["model"]);
    let agents = files.iter().filter(|file| {
        is_surely_agent(file) || is_agents_folder && (may_be_agent(file) || is_in_agents(file))
    });
    agents.map(|file| file.path.to_path_buf()).collect()
}
