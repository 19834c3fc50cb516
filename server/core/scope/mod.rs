//! Which set-ups some paths lead to, which of their files to report on, and which may be written.

mod exclusions;
mod loose;
pub mod search;
pub mod subject;
mod walk;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;
use tracing::info;

use super::fix::Bounds;
use super::invocation::{Invocation, existing};
use super::paths;
use crate::analysis::Subject;
use crate::codex::disk::{Disk, File, Kind};
use crate::codex::dotfiles;
use crate::codex::layers::{DOT_CODEX, Target};
use crate::rules::Finding;
use crate::workspace::{Fixes, View, Workspace};
pub use exclusions::Exclusions;
use search::{FolderSearch, SetUps};

#[derive(Default)]
pub struct CheckScope {
    /// The paths that were given, made absolute.
    pub paths: Vec<PathBuf>,
    /// A folder was given, so every file of every set-up counts.
    has_folder: bool,
    /// Else, the real paths of the files that count.
    files: FxHashSet<Arc<Path>>,
    /// The TOML files outside any `.codex` that were looked at.
    loose: Vec<PathBuf>,
    exclusions: Exclusions,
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

/// The nearest folder at or above this one that has a `.git`.
pub fn repository_of<'a>(disk: &dyn Disk, folder: &'a Path) -> Option<&'a Path> {
    folder.ancestors().find(|step| disk.node(&step.join(".git")).kind != Kind::Missing)
}

impl CheckScope {
    /// Loads the set-ups of some absolute paths. `are_named` is false for a current folder that nobody named.
    pub fn load(invocation: &mut Invocation, paths: &[PathBuf], are_named: bool) -> CheckScope {
        let mut scope = CheckScope { paths: paths.to_vec(), ..CheckScope::default() };
        let workspace = &mut invocation.workspace;
        let codex_home = workspace.inputs().machine.codex_home.clone();
        let mut loose = Vec::new();
        for path in paths {
            if path.is_dir() {
                scope.has_folder = true;
                loose.extend(scope.add_folder(workspace, path, are_named));
                continue;
            }
            scope.exclusions.read_above(
                &workspace.disk,
                codex_home.as_deref(),
                path.parent().unwrap_or(path),
            );
            if scope.exclusions.cover(path, false) {
                invocation.notes.push(format!("{} is not checked: `exclude` covers it", paths::shown(path)));
            } else {
                workspace.find_views(path);
                loose.extend(workspace.contexts(&workspace.disk.real(path)).is_empty().then(|| path.clone()));
            }
        }
        let targets = loose::targets(&workspace.disk, &loose, paths);
        invocation.load(targets);
        for path in loose.iter().filter(|_| tracing::enabled!(tracing::Level::INFO)) {
            if invocation.workspace.contexts(&invocation.workspace.disk.real(path)).is_empty() {
                info!(?path, "not checked: no set-up loads it, and it has the keys of no agent or config");
            }
        }
        for path in paths {
            if !scope.exclusions.cover(path, false) && !scope.take_in(&invocation.workspace, path) {
                let path = paths::shown(path);
                invocation
                    .notes
                    .push(format!("nothing to check in {path}: it has no Codex config and no agent"));
            }
        }
        CheckScope { loose, ..scope }
    }

    /// Loads the same set-ups from an earlier state of the files, which also had those that are now `deleted`.
    pub fn load_earlier(&self, now: &mut Workspace, then: &mut Workspace, deleted: &[PathBuf]) {
        let is_in_reach = |path: &&PathBuf| {
            self.paths
                .iter()
                .any(|given| path.starts_with(given.parent().filter(|_| !self.has_folder).unwrap_or(given)))
        };
        let (mut loose, codex_home) = (self.loose.clone(), now.inputs().machine.not_a_project.clone());
        for path in deleted.iter().filter(is_in_reach) {
            match path
                .ancestors()
                .find(|step| step.ends_with(DOT_CODEX) && Some(*step) != codex_home.as_deref())
            {
                Some(_) if self.exclusions.cover(path, false) => {}
                Some(layer) => _ = now.add(dotfiles::target_of(&then.disk, layer)),
                None => loose.extend((!self.loose.is_empty()).then(|| path.clone())),
            }
        }
        loose.sort();
        let same = now
            .views()
            .map(|view| view.target.clone())
            .filter(|target| !matches!(target, Target::Collection(_)));
        for target in same.chain(loose::targets(&then.disk, &loose, &self.paths)) {
            then.add(target);
        }
    }

    /// Loads the set-ups at and below a folder. Returns the TOML files that may be Codex's, outside any `.codex`.
    fn add_folder(&mut self, workspace: &mut Workspace, folder: &Path, is_named: bool) -> Vec<PathBuf> {
        let (disk, machine) = (&workspace.disk, &workspace.inputs().machine);
        let search = FolderSearch { disk, machine, is_named, most_entries: usize::MAX };
        let SetUps { targets, bare_folder, mut loose, .. } = search.run(folder, &mut self.exclusions);
        bare_folder.into_iter().chain(targets).for_each(|target| _ = workspace.add(target));
        loose.retain(|path| workspace.contexts(&workspace.disk.real(path)).is_empty());
        loose
    }

    /// Returns whether there is anything to check at a path. A config decides what the agents above it do, so
    /// naming one brings in their files.
    fn take_in(&mut self, workspace: &Workspace, path: &Path) -> bool {
        let real = workspace.disk.real(path);
        let contexts = workspace.contexts(&real);
        for cx in contexts.iter().filter(|cx| matches!(cx.subject, Subject::Config(_))) {
            let from_here_up = Subject::all(cx.setup).filter(|subject| subject.layer() >= cx.subject.layer());
            self.files.extend(from_here_up.map(|subject| subject.file().real.clone()));
        }
        self.files.insert(real.clone());
        let is_project = |view: &View| {
            matches!(&view.target, Target::Folder(folder) if path.starts_with(folder))
                && view.setup_if_trusted().layers.iter().any(|layer| layer.is_shared())
        };
        let mut files = workspace.views().flat_map(View::files);
        !contexts.is_empty()
            || files.any(|file| file.path.starts_with(path) || file.real.starts_with(&real))
            || path.is_dir() && workspace.views().any(is_project)
    }

    pub fn files(&self, workspace: &Workspace) -> Vec<Arc<File>> {
        let mut files = workspace.files();
        files.retain(|file| self.reason_to_skip(file).is_none());
        files
    }

    fn reason_to_skip(&self, file: &File) -> Option<&'static str> {
        if !self.has_folder && !self.files.contains(&file.real) {
            Some("it was not named")
        } else {
            self.exclusions.cover(&file.path, false).then_some("`exclude` covers it")
        }
    }

    /// Says in the log what becomes of each file that a set-up has.
    pub fn log(&self, workspace: &Workspace) {
        if tracing::enabled!(tracing::Level::INFO) {
            for file in workspace.files() {
                match self.reason_to_skip(&file) {
                    Some(reason) => info!(path = ?file.path, "not checked: {reason}"),
                    None => info!(path = ?file.path, "checked"),
                }
            }
        }
    }

    /// Those of one file are together.
    pub fn findings(&self, workspace: &Workspace) -> Vec<Finding> {
        self.files(workspace).iter().flat_map(|file| workspace.findings(&file.real, Fixes::None)).collect()
    }

    pub fn bounds(&self, workspace: &Workspace) -> Bounds {
        Bounds::of(workspace, &self.paths, self.exclusions.clone())
    }

    /// The `.codex` that holds a file, if it lies deeper than a folder that was given, as a fixture's does.
    pub fn nested_layer<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let layer = path.ancestors().find(|step| step.ends_with(DOT_CODEX))?;
        let project = layer.parent()?;
        self.paths.iter().all(|given| !given.starts_with(project)).then_some(layer)
    }
}
