//! Where a command may write: under the paths that it was given, and in the Codex home only where that is named.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashSet;

use crate::codex::disk::{Disk, File};
use crate::codex::layers::DOT_CODEX;
use crate::core::paths;
use crate::core::scope::{Exclusions, repository_of};
use crate::fixes::Fix;
use crate::workspace::Workspace;

/// By default, nowhere.
#[derive(Default)]
pub struct Bounds {
    /// Real paths.
    allowed: FxHashSet<Arc<Path>>,
    /// The paths that were given, with no link resolved.
    given: FxHashSet<PathBuf>,
    /// The Codex home as Codex reaches it, and what was named in it, by that same way.
    codex_home: Option<(PathBuf, FxHashSet<PathBuf>)>,
    exclusions: Exclusions,
}

impl Bounds {
    /// The paths are absolute.
    pub fn of(workspace: &Workspace, given: &[PathBuf], exclusions: Exclusions) -> Bounds {
        let disk = &workspace.disk;
        let codex_home = workspace.inputs().machine.not_a_project.clone().map(|home| {
            let real = disk.real(&home);
            let inside =
                given.iter().filter_map(|path| path.strip_prefix(&home).or(path.strip_prefix(&real)).ok());
            let named = inside.map(|rest| home.join(rest)).collect();
            (home, named)
        });
        let resolved =
            |path: &PathBuf| Some(disk.real(path)).filter(|real| real.starts_with(container(disk, path)));
        let allowed = given.iter().filter_map(resolved).collect();
        Bounds { allowed, given: given.iter().cloned().collect(), codex_home, exclusions }
    }

    /// One file, or all that is under one folder, by its real path.
    pub fn within(real: &Path) -> Bounds {
        Bounds { allowed: FxHashSet::from_iter([real.into()]), ..Bounds::default() }
    }

    /// A file that the fix changes, and may not.
    pub fn outside<'a>(&self, fix: &'a Fix) -> Option<&'a Arc<File>> {
        fix.changes.iter().map(|change| &change.file).find(|file| !self.contains(file))
    }

    fn contains(&self, file: &File) -> bool {
        let is_allowed = file.real.ancestors().any(|step| self.allowed.contains(step));
        let is_inside = match self.codex_home.as_ref().filter(|(home, _)| file.path.starts_with(home)) {
            // The user's own links may lead anywhere. A folder that only holds the home doesn't name it.
            Some((home, named)) => {
                file.path.ancestors().any(|step| named.contains(step))
                    || is_allowed && !home.ancestors().any(|step| self.allowed.contains(step))
            }
            None => is_allowed,
        };
        is_inside && !self.exclusions.cover(&file.path, false)
    }

    /// Why a file is left as it is.
    pub fn refusal(&self, file: &File) -> String {
        let is_own = self.codex_home.as_ref().is_some_and(|(home, _)| file.path.starts_with(home));
        let reason = if self.exclusions.cover(&file.path, false) {
            "`exclude` covers it"
        } else if !is_own && file.path.ancestors().any(|step| self.given.contains(step)) {
            "it leads outside the project, or the paths that were given"
        } else if is_own {
            "your Codex home is written only when you name it"
        } else {
            "it is outside the project, or the paths that were given"
        };
        format!("{} is not changed: {reason}", paths::shown(&file.path))
    }
}

/// The real folder that a path must stay in. A repository's link can't be trusted just because it was named.
fn container(disk: &dyn Disk, path: &Path) -> Arc<Path> {
    let holder = path.ancestors().find(|step| step.ends_with(DOT_CODEX)).unwrap_or(path);
    let folder = disk.real(holder.parent().unwrap_or(holder));
    repository_of(disk, &folder).map_or_else(|| folder.clone(), Arc::from)
}
