//! What a command works on: this machine and its Codex, the set-ups at its paths, and the files to check or write.

mod bounds;
pub mod confirming;
mod exclusions;
pub mod invocation;
mod left_out;
mod loose;
mod path_kind;
pub mod search;
pub mod subject;
mod walk;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;
use tracing::info;

use crate::analysis::Subject;
use crate::codex::disk::{Disk, File, Kind};
use crate::codex::dotfiles;
use crate::codex::layers::{DOT_CODEX, Layer, LayerKind, Target};
use crate::host::paths;
use crate::rules::Finding;
use crate::scope::invocation::{Invocation, existing};
use crate::workspace::{Fixes, View, Workspace};
pub use bounds::Bounds;
pub use exclusions::Exclusions;
pub use left_out::LeftOut;
pub use path_kind::PathKind;
use search::FolderSearch;

#[derive(Default)]
pub struct CheckScope {
    /// The paths that were given, made absolute.
    pub paths: Vec<PathBuf>,
    /// A folder was given, so every file of every set-up counts.
    has_folder: bool,
    /// The real paths of the files that count where no folder was given.
    files: FxHashSet<Arc<Path>>,
    /// The TOML files outside any `.codex` that were looked at.
    loose: Vec<PathBuf>,
    exclusions: Exclusions,
    /// Sorted.
    pub left_out: Vec<LeftOut>,
    /// The paths in which there is nothing to check.
    pub unchecked: Vec<PathBuf>,
}

/// Makes paths absolute. A link that is a file, a `.codex` or an `agents` stays a link, since it may be the fault.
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
    // Codex's sandbox leaves empty folders of that name behind.
    let is_file = |path: PathBuf| disk.node(&path).kind == Kind::File;
    folder.ancestors().find(|step| is_file(step.join(".git")) || is_file(step.join(".git").join("HEAD")))
}

fn search_in(workspace: &Workspace, is_named: bool) -> FolderSearch<'_> {
    FolderSearch {
        disk: &workspace.disk,
        machine: &workspace.inputs().machine,
        is_named,
        most_entries: usize::MAX,
    }
}

impl CheckScope {
    /// Loads the set-ups of some absolute paths. `are_named` is false for a current folder that nobody named.
    pub fn load(invocation: &mut Invocation, paths: &[PathBuf], are_named: bool) -> CheckScope {
        let mut scope = CheckScope { paths: paths.to_vec(), ..CheckScope::default() };
        let (workspace, mut expected) = (&mut invocation.workspace, Vec::new());
        for path in paths {
            match path.is_dir() {
                true => expected.extend(scope.add_folder(workspace, path, are_named)),
                false => scope.add_file(workspace, path, &mut invocation.notes),
            }
        }
        let targets = loose::targets(&workspace.disk, &scope.loose, if are_named { paths } else { &[] });
        invocation.load(targets);
        let workspace = &invocation.workspace;
        let is_unloaded = |path: &&PathBuf| workspace.contexts(&workspace.disk.real(path)).is_empty();
        for path in scope.loose.iter().filter(|_| tracing::enabled!(tracing::Level::INFO)).filter(is_unloaded)
        {
            info!(?path, "not checked: no set-up loads it, and it has the keys of no agent");
        }
        let given = FxHashSet::from_iter(paths);
        expected.extend(scope.loose.iter().filter(|path| given.contains(path)).cloned());
        scope.left_out.extend(expected.iter().filter(is_unloaded).map(|path| LeftOut::unloaded(path)));
        scope.finish(workspace)
    }

    /// Like `load`, where `--as` has said what the paths are.
    pub fn load_as(
        invocation: &mut Invocation,
        paths: &[PathBuf],
        path_kind: PathKind,
    ) -> Result<CheckScope> {
        let targets = path_kind.targets(&search_in(&invocation.workspace, true), paths)?;
        invocation.load(targets);
        let has_folder = paths.iter().any(|path| path.is_dir());
        Ok(CheckScope { paths: paths.to_vec(), has_folder, ..CheckScope::default() }
            .finish(&invocation.workspace))
    }

    /// For a command that has loaded one folder's set-up.
    pub fn of_loaded(workspace: &Workspace, folder: PathBuf) -> CheckScope {
        let mut scope = CheckScope { has_folder: true, ..CheckScope::default() };
        scope.exclusions.read_above(
            &workspace.disk,
            workspace.inputs().machine.codex_home.as_deref(),
            &folder,
        );
        CheckScope { paths: vec![folder], ..scope }.finish(workspace)
    }

    fn finish(mut self, workspace: &Workspace) -> CheckScope {
        for path in self.paths.clone() {
            if !self.exclusions.cover(&path, false) && !self.include(workspace, &path) {
                self.unchecked.push(path);
            }
        }
        for view in workspace.views().filter(|_| self.has_folder) {
            let setup = view.setup_if_trusted();
            let is_kept = |layer: &&Layer| {
                layer.kind == LayerKind::Project || view.target.is_draft_home() && layer.is_editable()
            };
            let declared =
                setup.roster.definitions.iter().filter_map(|it| it.declaration.as_ref()?.path.as_deref());
            let layer = setup.layers.iter().rfind(is_kept);
            self.left_out.extend(
                layer.map(|it| left_out::in_layer(&workspace.disk, &it.folder, declared)).unwrap_or_default(),
            );
        }
        self.left_out.sort();
        self.left_out.dedup_by(|a, b| a.file == b.file);
        self
    }

    fn add_file(&mut self, workspace: &mut Workspace, path: &Path, notes: &mut Vec<String>) {
        let codex_home = workspace.inputs().machine.codex_home.as_deref();
        self.exclusions.read_above(&workspace.disk, codex_home, path.parent().unwrap_or(path));
        if self.exclusions.cover(path, false) {
            return notes.push(format!("{} is not checked: `exclude` covers it", paths::shown(path)));
        }
        workspace.find_views(path);
        if workspace.contexts(&workspace.disk.real(path)).is_empty() {
            match path_kind::by_name(&search_in(workspace, true), path) {
                Some(target) => _ = workspace.add(target),
                None => self.loose.push(path.to_owned()),
            }
        }
    }

    /// Loads the layers of some files, where those lie in a folder that was given.
    pub fn add_layers_of(&self, invocation: &mut Invocation, files: &[PathBuf]) {
        let layers = files.iter().filter_map(|file| file.ancestors().find(|step| step.ends_with(DOT_CODEX)));
        let is_in_reach = |layer: &&Path| {
            self.paths.iter().any(|given| layer.starts_with(given))
                && !self.exclusions.cover(layer, true)
                && layer.is_dir()
        };
        let search = search_in(&invocation.workspace, true);
        let targets =
            BTreeSet::from_iter(layers).into_iter().filter(is_in_reach).filter_map(|it| search.layer(it));
        Vec::from_iter(targets.flatten()).into_iter().for_each(|target| _ = invocation.workspace.add(target));
        invocation.ask_questions();
    }

    /// Loads the same set-ups into `then`, an earlier state of the files, which still has the `deleted` ones.
    pub fn load_earlier(&self, now: &mut Workspace, then: &mut Workspace, deleted: &[PathBuf]) {
        let is_in_reach = |path: &&PathBuf| {
            self.paths
                .iter()
                .any(|given| path.starts_with(given.parent().filter(|_| !self.has_folder).unwrap_or(given)))
        };
        let mut loose = self.loose.clone();
        for path in deleted.iter().filter(is_in_reach) {
            let mut layers = path.ancestors().filter(|step| dotfiles::is_named_as_layer(step));
            match layers.find_map(|layer| dotfiles::target_of(&then.disk, &then.inputs().machine, layer)) {
                Some(_) if self.exclusions.cover(path, false) => {}
                Some(target) => _ = now.add(target),
                None => loose.extend((!self.loose.is_empty()).then(|| path.clone())),
            }
        }
        loose.sort();
        let same = now
            .views()
            .map(|view| view.target.clone())
            .filter(|target| self.loose.is_empty() || !matches!(target, Target::Collection(_)));
        for target in same.chain(loose::targets(&then.disk, &loose, &self.paths)) {
            then.add(target);
        }
    }

    /// Loads the set-ups at and below a folder. Returns the files in no layer that its user may expect to be checked.
    fn add_folder(&mut self, workspace: &mut Workspace, folder: &Path, is_named: bool) -> Vec<PathBuf> {
        let found = search_in(workspace, is_named).run(folder, &mut self.exclusions);
        found.bare_folder.into_iter().chain(found.targets).for_each(|target| _ = workspace.add(target));
        let is_unloaded = |path: &&PathBuf| workspace.contexts(&workspace.disk.real(path)).is_empty();
        self.has_folder = true;
        self.loose.extend(found.loose.iter().filter(is_unloaded).cloned());
        self.left_out.extend(
            found.refused.iter().map(|it| LeftOut::new(it, "its `.gitignore` is not a regular file")),
        );
        for path in &found.passed_over {
            info!(
                ?path,
                "not checked unless a config names it: beside a `.codex`, it is taken for a template"
            );
        }
        let expected = |files: Vec<PathBuf>, is_beside_project| {
            files.into_iter().filter(move |path| left_out::may_be_expected(path, folder, is_beside_project))
        };
        expected(found.loose, false).chain(expected(found.passed_over, true)).collect()
    }

    /// Adds a given path's files to the scope, and returns whether there is anything to check. A config brings in the
    /// files of its own and higher layers, because it decides what their agents do.
    fn include(&mut self, workspace: &Workspace, path: &Path) -> bool {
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

    /// Whether the given paths include the file, even if `exclude` covers it.
    pub fn includes(&self, file: &File) -> bool {
        self.has_folder || self.files.contains(&file.real)
    }

    pub fn excludes(&self, file: &File) -> bool {
        self.exclusions.cover(&file.path, false)
    }

    fn reason_to_skip(&self, file: &File) -> Option<&'static str> {
        if !self.includes(file) {
            Some("it was not named")
        } else {
            self.excludes(file).then_some("`exclude` covers it")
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

    /// The findings in scope, grouped by file.
    pub fn findings(&self, workspace: &Workspace) -> Vec<Finding> {
        self.files(workspace).iter().flat_map(|file| workspace.findings(&file.real, Fixes::None)).collect()
    }

    pub fn bounds(&self, workspace: &Workspace) -> Bounds {
        self.bounds_with(workspace, &[])
    }

    /// Like `bounds`, as if the paths in `more` had been given too.
    pub fn bounds_with(&self, workspace: &Workspace, more: &[PathBuf]) -> Bounds {
        Bounds::of(workspace, &[&self.paths, more].concat(), self.exclusions.clone())
    }

    /// The `.codex` that holds a file, if it lies deeper than a folder that was given, as a fixture's does.
    pub fn nested_layer<'a>(&self, path: &'a Path) -> Option<&'a Path> {
        let layer = path.ancestors().find(|step| step.ends_with(DOT_CODEX))?;
        let project = layer.parent()?;
        self.paths.iter().all(|given| !given.starts_with(project)).then_some(layer)
    }
}
