//! The files under a layer's `agents/`, and those near it that Codex passes over.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::agent::looks_like_agent;
use super::disk::{Disk, File, Kind, Node};
use super::dotfiles::made_from;
use super::kinds::{AGENTS, FileKind, REQUIREMENTS};
use super::layers::{Layer, LayerKind};

pub const MOST_AGENTS: usize = 10_000;
/// Bounds the walk where `agents/` is, or links to, a huge tree.
const MOST_ENTRIES: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StrayKind {
    /// `scout.TOML`, `scout.toml.txt`.
    WrongExtension,
    /// Markdown with front matter, as other tools define agents.
    Markdown,
    /// An agent file beside `agents/`, or in a folder of a like name.
    OutsideAgents,
    Special,
    DanglingLink,
    /// A link to a folder above itself.
    Loop,
    /// `agents` is a file.
    NotAFolder,
    TooMany,
    /// A `requirements.toml`, which counts only in the system's folder.
    Requirements,
    /// An `mcp.json`, where other tools keep their servers.
    McpJson,
}

impl StrayKind {
    /// Why Codex loads no agent from it.
    pub fn reason(self) -> &'static str {
        match self {
            StrayKind::WrongExtension => "an agent file's name ends in `.toml`, in lower case",
            StrayKind::Markdown => "its agents are TOML files, not Markdown",
            StrayKind::OutsideAgents => "it is not under `agents/`, and no `config_file` names it",
            StrayKind::Special => "it is not a regular file",
            StrayKind::DanglingLink => "it is a link that leads nowhere",
            StrayKind::Loop => "it is a link to a folder above itself",
            StrayKind::NotAFolder => "`agents` must be a folder",
            StrayKind::TooMany => "it holds too many files to read",
            StrayKind::Requirements => "Codex reads `requirements.toml` only in the system's folder",
            StrayKind::McpJson => "Codex takes MCP servers only from `[mcp_servers]` in `config.toml`",
        }
    }
}

#[derive(Clone)]
pub struct Stray {
    pub layer: usize,
    pub file: Arc<File>,
    pub kind: StrayKind,
}

pub struct Discovery<'a> {
    disk: &'a dyn Disk,
    layer: usize,
    /// With this, no folder is listed, and no other file is found.
    only: Option<&'a Path>,
    /// The real paths of the folders that lead to the one being read.
    trail: FxHashSet<Arc<Path>>,
    entries_seen: usize,
    /// In the order in which Codex loads them.
    pub files: Vec<Arc<Path>>,
    pub strays: Vec<Stray>,
}

impl<'a> Discovery<'a> {
    pub fn of(disk: &'a dyn Disk, index: usize, layer: &Layer, only: Option<&'a Path>) -> Self {
        let (trail, files, strays) = Default::default();
        let mut discovery = Discovery { disk, layer: index, only, trail, entries_seen: 0, files, strays };
        if matches!(layer.kind, LayerKind::Managed | LayerKind::Collection) {
            return discovery;
        }
        let agents = layer.path_of(disk, AGENTS);
        match disk.node(&agents) {
            Node { kind: Kind::Folder, .. } => discovery.walk(&agents),
            Node { kind: Kind::Missing, is_link: true } => discovery.stray(&agents, StrayKind::DanglingLink),
            Node { kind: Kind::Missing, .. } => {}
            _ => discovery.stray(&agents, StrayKind::NotAFolder),
        }
        if discovery.is_over_limit() {
            discovery.files.clear();
            discovery.strays.clear();
            discovery.stray(&agents, StrayKind::TooMany);
        }
        if matches!(layer.kind, LayerKind::User | LayerKind::Project) {
            let file = disk.file(&layer.path_of(disk, REQUIREMENTS));
            discovery.strays.extend(file.map(|file| Stray {
                layer: index,
                file,
                kind: StrayKind::Requirements,
            }));
            let servers = layer.path_of(disk, "mcp.json");
            if disk.node(&servers).kind == Kind::File {
                discovery.stray(&servers, StrayKind::McpJson);
            }
        }
        // Only a project is searched for misplaced agents: listing a Codex home would have the server watch it.
        if layer.kind == LayerKind::Project {
            discovery.look_beside(&layer.folder, true);
        }
        discovery
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.strays.is_empty()
    }

    fn list(&self, folder: &Path) -> Arc<[(Arc<Path>, Node)]> {
        let Some(only) = self.only else { return self.disk.list(folder) };
        let step = only.ancestors().find(|step| step.parent() == Some(folder));
        step.map(|step| (step.into(), self.disk.node(step))).into_iter().collect()
    }

    fn is_over_limit(&self) -> bool {
        self.files.len() > MOST_AGENTS || self.entries_seen > MOST_ENTRIES
    }

    fn walk(&mut self, folder: &Path) {
        let real = self.disk.real(folder);
        if !self.trail.insert(real.clone()) {
            return self.stray(folder, StrayKind::Loop);
        }
        let entries = self.list(folder);
        let is_toml = |path: &Path| path.extension().is_some_and(|extension| extension == "toml");
        let mut stems = None;
        for (path, node) in entries.iter() {
            self.entries_seen += 1;
            if self.is_over_limit() {
                break;
            }
            match node.kind {
                _ if made_from(path).is_some() => {}
                Kind::Folder => self.walk(path),
                Kind::File if is_toml(path) => self.files.push(path.clone()),
                Kind::File => {
                    let stems = stems.get_or_insert_with(|| {
                        let tomls = entries.iter().filter(|(path, _)| is_toml(path));
                        tomls.filter_map(|(path, _)| path.file_prefix()).collect::<FxHashSet<_>>()
                    });
                    // Beside a TOML file of the same stem, another file is its source or a backup.
                    if !path.file_prefix().is_some_and(|stem| stems.contains(stem)) {
                        self.other_file(path);
                    }
                }
                Kind::Special if is_toml(path) => self.stray(path, StrayKind::Special),
                // Emacs locks a file with a dangling link named `.#file`.
                Kind::Missing if is_toml(path) && !file_name(path).starts_with(".#") => {
                    self.stray(path, StrayKind::DanglingLink);
                }
                Kind::Special | Kind::Missing => {}
            }
        }
        self.trail.remove(&real);
    }

    fn other_file(&mut self, path: &Path) {
        let name = file_name(path);
        if name.ends_with(".toml") && name != ".toml" || name.ends_with(".toml.txt") || name.ends_with(".tml")
        {
            let file = self.disk.file(path).unwrap_or_else(|| self.disk.blank(path));
            self.strays.push(Stray { layer: self.layer, file, kind: StrayKind::WrongExtension });
        } else if name.ends_with(".md") && self.disk.text(path).is_some_and(|text| names_itself(&text)) {
            self.stray(path, StrayKind::Markdown);
        }
    }

    fn look_beside(&mut self, folder: &Path, go_deeper: bool) {
        for (path, node) in self.list(folder).iter() {
            let name = file_name(path);
            if node.kind == Kind::Folder
                && go_deeper
                && ["agent", "subagents", "sub-agents", "roles"].contains(&&*name)
            {
                self.look_beside(path, false);
            } else if node.kind == Kind::File && name.ends_with(".toml") && FileKind::of_name(path).is_none()
            {
                let file = self.disk.file(path).filter(|file| looks_like_agent(&file.document.root));
                self.strays.extend(file.map(|file| Stray {
                    layer: self.layer,
                    file,
                    kind: StrayKind::OutsideAgents,
                }));
            }
        }
    }

    fn stray(&mut self, path: &Path, kind: StrayKind) {
        self.strays.push(Stray { layer: self.layer, file: self.disk.blank(path), kind });
    }
}

fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether Markdown opens with front matter that has a `name`.
fn names_itself(text: &str) -> bool {
    let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim_end);
    lines.next() == Some("---")
        && lines.take_while(|line| *line != "---").any(|line| line.starts_with("name:"))
}
