//! Which set-ups the paths on the command line lead to, and which of their files to report on.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::analysis::Subject;
use crate::cli::terminal::{self, say};
use crate::codex::agent::{INSTRUCTIONS, looks_like_agent};
use crate::codex::disk::{Disk, File};
use crate::codex::layers::{CONFIG, DOT_CODEX, Target};
use crate::core::session::{Session, existing};
use crate::workspace::Workspace;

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

#[derive(Default)]
pub struct Scope {
    /// The paths that were given, made absolute.
    pub paths: Vec<PathBuf>,
    /// A folder was given, so every file of every set-up counts.
    everything: bool,
    /// Else, the real paths of the files that count.
    files: FxHashSet<Arc<Path>>,
}

/// Only the folders above a path are resolved: a link that is named may be the fault.
pub fn absolute(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let one = |path: &PathBuf| match (std::path::absolute(path)?.parent(), path.file_name()) {
        (Some(parent), Some(name))
            if path.is_symlink() && (!path.is_dir() || name == DOT_CODEX || name == "agents") =>
        {
            Ok(existing(parent)?.join(name))
        }
        _ if path.ancestors().any(|step| step.ends_with(DOT_CODEX)) => {
            existing(path).and(Ok(crate::codex::disk::normalized(&std::path::absolute(path)?)))
        }
        _ => existing(path),
    };
    if paths.is_empty() { Ok(vec![existing(Path::new("."))?]) } else { paths.iter().map(one).collect() }
}

impl Scope {
    pub fn load(session: &mut Session, paths: &[PathBuf], are_named: bool) -> Scope {
        let mut scope = Scope { paths: paths.to_vec(), ..Scope::default() };
        let workspace = &mut session.workspace;
        let mut loose = Vec::new();
        for path in paths {
            if path.is_dir() {
                scope.everything = true;
                loose.extend(add_folder(workspace, path, are_named));
            } else {
                workspace.find_views(path);
                loose.extend(workspace.contexts(&workspace.disk.real(path)).is_empty().then(|| path.clone()));
            }
        }
        let targets = loose_targets(&workspace.disk, loose, paths);
        session.load(targets);
        for path in paths {
            scope.take_in(&session.workspace, path);
        }
        scope
    }

    /// A config decides what the agents above it do, so naming one brings in their files.
    fn take_in(&mut self, workspace: &Workspace, path: &Path) {
        let real = workspace.disk.real(path);
        let contexts = workspace.contexts(&real);
        for cx in contexts.iter().filter(|cx| matches!(cx.subject, Subject::Config(_))) {
            let from_here_up = Subject::all(cx.setup).filter(|subject| subject.layer() >= cx.subject.layer());
            self.files.extend(from_here_up.map(|subject| subject.file().real.clone()));
        }
        let is_project = |view: &crate::workspace::View| {
            matches!(&view.target, Target::Folder(folder) if path.starts_with(folder))
                && view.setup_if_trusted().layers.iter().any(|layer| layer.is_shared())
        };
        let holds_files = || {
            workspace
                .views()
                .flat_map(|view| view.files())
                .any(|file| file.path.starts_with(path) || file.real.starts_with(&real))
        };
        if contexts.is_empty() && !holds_files() && !(path.is_dir() && workspace.views().any(is_project)) {
            say(
                "note",
                &format!("nothing to check in {}: it has no Codex config and no agent", terminal::path(path)),
            );
        }
        self.files.insert(real);
    }

    pub fn files(&self, workspace: &Workspace) -> Vec<Arc<File>> {
        let mut files = workspace.files();
        files.retain(|file| self.everything || self.files.contains(&file.real));
        files
    }
}

/// Loads the set-ups at and below a folder. Returns the TOML files that may be Codex's, outside any `.codex`.
fn add_folder(workspace: &mut Workspace, folder: &Path, is_named: bool) -> Vec<PathBuf> {
    let codex_home = workspace.inputs().machine.not_a_project.as_ref().map(|home| workspace.disk.real(home));
    let real = workspace.disk.real(folder);
    if codex_home.as_ref().is_some_and(|home| real == *home || real.starts_with(home.join("agents"))) {
        workspace.add(Target::User { profile: None });
        return Vec::new();
    }
    let is_layer = |dot: &Path| dot.ends_with(DOT_CODEX) && Some(workspace.disk.real(dot)) != codex_home;
    if let Some(project) = folder.ancestors().find(|step| is_layer(step)).and_then(Path::parent) {
        workspace.add(Target::Folder(workspace.disk.real(project).to_path_buf()));
        return Vec::new();
    }
    let (mut projects, mut tomls) = walk(&real);
    projects.retain(|project| is_layer(&project.join(DOT_CODEX)));
    let is_in_project = workspace
        .add(Target::Folder(real.to_path_buf()))
        .setup_if_trusted()
        .layers
        .iter()
        .any(|layer| layer.is_shared());
    // Beside a real set-up, such files are templates or test data, unless their own folder is named.
    if !projects.is_empty() || is_in_project && !is_named {
        tomls.clear();
    }
    for project in projects {
        workspace.add(Target::Folder(project));
    }
    tomls.retain(|path| !is_another_tools(path.strip_prefix(&real).unwrap_or(path)));
    tomls.retain(|path| workspace.contexts(&workspace.disk.real(path)).is_empty());
    tomls
}

fn mentions_codex(path: &Path) -> bool {
    path.to_string_lossy().to_lowercase().contains("codex")
}

/// Such as `.gemini/agents/a.toml`.
fn is_another_tools(path: &Path) -> bool {
    path.iter().any(|step| step.as_encoded_bytes().starts_with(b".")) && !mentions_codex(path)
}

/// The folders that have a `.codex`, even an ignored one, and the TOML files outside those.
fn walk(folder: &Path) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let is_wanted = |entry: &ignore::DirEntry| match entry.file_type().is_some_and(|kind| kind.is_dir()) {
        true => ![".git", DOT_CODEX, "node_modules"].iter().any(|name| entry.file_name() == *name),
        false => entry.path().extension().is_some_and(|extension| extension == "toml"),
    };
    let mut walker = ignore::WalkBuilder::new(folder);
    let entries = walker
        .hidden(false)
        .ignore(false)
        .git_global(false)
        .require_git(false)
        .filter_entry(is_wanted)
        .build()
        .flatten();
    let (folders, files): (Vec<_>, Vec<_>) =
        entries.partition(|entry| entry.file_type().is_some_and(|kind| kind.is_dir()));
    let [mut projects, mut tomls] = [folders, files]
        .map(|entries| entries.into_iter().map(ignore::DirEntry::into_path).collect::<Vec<_>>());
    projects.retain(|folder| folder.join(DOT_CODEX).is_dir());
    projects.sort();
    tomls.sort();
    (projects, tomls)
}

/// Dotfiles become a Codex home. Agent files become one collection for each `agents` folder, or else each folder.
fn loose_targets(disk: &dyn Disk, paths: Vec<PathBuf>, given: &[PathBuf]) -> Vec<Target> {
    let files: Vec<Arc<File>> = paths.iter().filter_map(|path| disk.toml(path)).collect();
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
    homes.into_iter().map(Target::Home).chain(collections).collect()
}
