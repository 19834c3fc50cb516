//! Picks the one set-up that a command such as `agents` describes, which may be dotfiles or a collection.

use std::path::Path;

use super::search::FolderSearch;
use super::{Exclusions, repository_of};
use crate::codex::disk::Disk;
use crate::codex::kinds::CONFIG;
use crate::codex::layers::{self, Target};
use crate::codex::{dotfiles, recorded};
use crate::host::paths;
use crate::text::{count, list};
use crate::workspace::Workspace;

/// Limits the search: dotfiles are near a folder's top, and these commands must stay quick in any folder.
const MOST_ENTRIES: usize = 5_000;

/// The dotfiles or collection to describe, or `None` for the folder's own set-up. Other set-ups get a note.
pub fn other_than_folder(
    workspace: &Workspace,
    folder: &Path,
    is_named: bool,
    notes: &mut Vec<String>,
) -> Option<Target> {
    let (disk, machine) = (&workspace.disk, &workspace.inputs().machine);
    let search = FolderSearch { disk, machine, is_named, most_entries: MOST_ENTRIES };
    let (layers, _) = layers::find(disk, machine, &recorded::newest(), &Target::Folder(folder.into()));
    let holds_home =
        |folder: &Path| machine.home.as_ref().is_some_and(|home| disk.real(home).starts_with(folder));
    let mut found =
        match layers.iter().rfind(|layer| layer.is_shared() && search.has_project_files(&layer.folder)) {
            _ if let Some(home) = search.as_named_home(folder).filter(|_| !holds_home(folder)) => home,
            Some(layer) => Vec::from_iter(dotfiles::target_of(disk, machine, &layer.folder)),
            None if holds_home(folder) => return None,
            None if is_named
                || repository_of(disk, folder).is_some()
                || dotfiles::target_of(disk, machine, folder).is_some() =>
            {
                search.run_with_loose(folder, &mut Exclusions::default()).targets
            }
            None => return None,
        };
    found.retain(|target| match target {
        Target::Folder(project) => !folder.starts_with(project),
        Target::Home { folder, profile } => {
            let config = disk.real(&folder.join(CONFIG));
            let is_in_use =
                machine.codex_home.as_ref().is_some_and(|home| disk.real(&home.join(CONFIG)) == config);
            !is_in_use && (profile.is_none() || disk.file(&config).is_none())
        }
        Target::Collection(_) => true,
        _ => false,
    });
    let is_meant = |target: &Target| match target {
        Target::Home { .. } => true,
        Target::Collection(_) => found.len() == 1 && (is_named || target.folder() == Some(folder)),
        _ => false,
    };
    let chosen = found.iter().position(is_meant).map(|place| found.remove(place));
    let shown = |target: &Target| target.folder().map(paths::shown).unwrap_or_default();
    notes.extend(chosen.as_ref().map(|target| match target {
        Target::Home { .. } => format!("this takes {} for your Codex home, as `check` does", shown(target)),
        _ => format!("this takes the files in {} for a project's agents, as `check` does", shown(target)),
    }));
    if !found.is_empty() {
        let more = (found.len() > 2).then(|| count(found.len() - 2, "other folder"));
        let names = list(found.iter().take(2).map(shown).chain(more), "and");
        notes.push(format!("Codex doesn't load {names} from here: name a folder to see what is in it"));
    }
    chosen
}
