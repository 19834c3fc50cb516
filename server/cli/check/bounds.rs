//! Where a fix may write: a project's fix stays inside that project, whatever its links and paths say.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use super::Scope;
use crate::analysis::Subject;
use crate::cli::terminal::{self, say};
use crate::codex::disk::{Disk, File};
use crate::codex::layers::{LayerKind, Target};
use crate::fixes::Fix;
use crate::workspace::Workspace;

#[derive(Default)]
pub struct Bounds {
    /// Real paths.
    folders: Vec<Arc<Path>>,
    /// The paths by which the user's own layers reach their files. Their links may lead anywhere.
    own_files: BTreeSet<Arc<Path>>,
    /// Where the user's own new files go.
    codex_home: Option<Arc<Path>>,
    refused: RefCell<BTreeSet<Arc<Path>>>,
}

impl Bounds {
    pub fn of(workspace: &Workspace, scope: &Scope) -> Bounds {
        let codex_home = workspace.inputs().machine.codex_home.as_deref().map(Arc::from);
        let mut bounds = Bounds { codex_home, ..Bounds::default() };
        for view in workspace.views() {
            let setup = view.setup_if_trusted();
            if matches!(view.target, Target::Home(_) | Target::Collection(_)) {
                let given = scope
                    .paths
                    .iter()
                    .map(|path| if path.is_dir() { path } else { path.parent().unwrap_or(path) });
                bounds.folders.extend(given.map(|folder| workspace.disk.real(folder)));
            } else if setup.layers.iter().any(|layer| layer.is_shared()) {
                bounds.folders.extend(setup.root.as_deref().map(Arc::from));
            }
            let is_own =
                |layer: usize| matches!(setup.layers[layer].kind, LayerKind::User | LayerKind::Profile);
            let own = Subject::all(setup).filter(|subject| {
                subject.layer().is_some_and(is_own) && !matches!(view.target, Target::Home(_))
            });
            bounds.own_files.extend(own.map(|subject| subject.file().path.clone()));
        }
        bounds
    }

    pub fn allow(&self, fix: &Fix) -> bool {
        let is_inside = |file: &File| {
            let is_new_in_home = !file.real.exists()
                && self.codex_home.as_ref().is_some_and(|home| file.path.starts_with(home));
            self.folders.iter().any(|folder| file.real.starts_with(folder))
                || self.own_files.contains(&file.path)
                || is_new_in_home
        };
        let outside = fix.changes.iter().find(|change| !is_inside(&change.file));
        self.refused.borrow_mut().extend(outside.map(|change| change.file.path.clone()));
        outside.is_none()
    }

    pub fn report(&self) {
        for path in self.refused.borrow().iter() {
            say(
                "note",
                &format!("{} is not changed: it is, or leads, outside the project", terminal::path(path)),
            );
        }
    }
}
