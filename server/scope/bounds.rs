//! Where a command may write: under the paths that it was given, and in the Codex home only where that is named.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::codex::disk::{Disk, File, Kind, Node};
use crate::codex::layers::DOT_CODEX;
use crate::fixes::Fix;
use crate::host::paths;
use crate::scope::{Exclusions, repository_of};
use crate::workspace::Workspace;

/// The default allows no file.
#[derive(Default)]
pub struct Bounds {
    /// Real paths.
    allowed: FxHashSet<Arc<Path>>,
    /// The real roots of the repositories that hold the given paths.
    projects: FxHashSet<Arc<Path>>,
    codex_home: Option<CodexHome>,
    exclusions: Exclusions,
}

struct CodexHome {
    /// The home's path as Codex spells it, with links unresolved.
    path: PathBuf,
    real: Arc<Path>,
    /// The given paths that are inside the home, spelt from `path`.
    named: FxHashSet<PathBuf>,
}

impl Bounds {
    /// `given` are the command's paths, made absolute.
    pub fn of(workspace: &Workspace, given: &[PathBuf], exclusions: Exclusions) -> Bounds {
        let disk = &workspace.disk;
        let codex_home = workspace.inputs().machine.not_a_project.as_ref();
        let codex_home = codex_home.map(|home| CodexHome::new(disk, home, given));
        let mut bounds = Bounds { codex_home, exclusions, ..Bounds::default() };
        for path in given {
            let (real, project) = (disk.real(path), container(disk, path));
            bounds.allowed.extend(real.starts_with(&project).then_some(real));
            bounds.projects.insert(project);
        }
        bounds
    }

    /// One file, or all that is under one folder, by its real path.
    pub fn within(real: &Path) -> Bounds {
        Bounds { allowed: FxHashSet::from_iter([real.into()]), ..Bounds::default() }
    }

    /// The first file that the fix changes and that is out of bounds.
    pub fn outside<'a>(&self, fix: &'a Fix) -> Option<&'a Arc<File>> {
        fix.changes.iter().map(|change| &change.file).find(|file| !self.contains(file))
    }

    pub fn contains(&self, file: &File) -> bool {
        let is_allowed = |real: &Path| real.ancestors().any(|step| self.allowed.contains(step));
        let is_inside = match self.codex_home.as_ref().filter(|home| home.holds(file)) {
            // The user's own links may lead anywhere.
            Some(home) if file.path.ancestors().any(|step| home.named.contains(step)) => true,
            // Giving a folder above the Codex home doesn't count as naming the home.
            Some(home) => is_allowed(&file.real) && !home.path.parent().is_some_and(is_allowed),
            None => is_allowed(&file.real),
        };
        is_inside && !self.exclusions.cover(&file.path, false)
    }

    /// A note on a file that is left as it is.
    pub fn refusal(&self, file: &File) -> String {
        format!("{} is not changed: {}", paths::shown(&file.path), self.reason_to_leave(file))
    }

    pub fn reason_to_leave(&self, file: &File) -> &'static str {
        if self.exclusions.cover(&file.path, false) {
            "`exclude` covers the file"
        } else if self.codex_home.as_ref().is_some_and(|home| home.holds(file)) {
            "your Codex home is written only when you name it"
        } else if file.real.ancestors().any(|step| self.projects.contains(step)) {
            "the file is not under the paths that were given"
        } else {
            "the file is, or leads, outside the project"
        }
    }
}

impl CodexHome {
    fn new(disk: &dyn Disk, home: &Path, given: &[PathBuf]) -> CodexHome {
        let real = disk.real(home);
        let inside =
            given.iter().filter_map(|path| path.strip_prefix(home).or(path.strip_prefix(&real)).ok());
        // Codex keeps work trees in its home, and their files are not the user's own.
        let is_own = |path: &PathBuf| repository_of(disk, path).is_none_or(|root| home.starts_with(root));
        let named = inside.map(|rest| home.join(rest)).filter(is_own).collect();
        CodexHome { path: home.to_owned(), real, named }
    }

    fn holds(&self, file: &File) -> bool {
        file.path.starts_with(&self.path) || file.real.starts_with(&self.real)
    }
}

/// The real folder that a given path must resolve into. A link in a repository may lead anywhere, even if named.
fn container(disk: &dyn Disk, path: &Path) -> Arc<Path> {
    let root = repository_of(disk, path).filter(|root| !disk.node(root).is_link);
    let layer =
        path.ancestors().take_while(|&step| Some(step) != root).find(|step| step.ends_with(DOT_CODEX));
    let is_plain_folder = disk.node(path) == Node { kind: Kind::Folder, is_link: false };
    let folder = layer.or((!is_plain_folder).then_some(path)).and_then(Path::parent).unwrap_or(path);
    let folder = disk.real(folder);
    repository_of(disk, &folder).map_or_else(|| folder.clone(), Arc::from)
}
