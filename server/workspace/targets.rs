//! Which set-ups a document may belong to.

use std::path::Path;

use crate::codex::disk::{Disk, Kind};
use crate::codex::dotfiles;
use crate::codex::kinds::{CONFIG, REQUIREMENTS, profile_of_file};
use crate::codex::layers::{DOT_CODEX, Machine, Target};
use crate::codex::requirements;

pub fn around(disk: &dyn Disk, machine: &Machine, path: &Path) -> Vec<Target> {
    let real = disk.real(path);
    let codex_home = machine.not_a_project.as_ref().map(|home| disk.real(home));
    let layer_of = |folder: &Path| dotfiles::target_of(disk, machine, folder);
    let profile = profile_of_file(path).map(str::to_owned);
    match path.ancestors().skip(1).chain(real.ancestors().skip(1)).find_map(layer_of) {
        Some(Target::Home { folder, .. })
            if profile.is_some() && disk.real(&folder) == disk.real(path.parent().unwrap_or(path)) =>
        {
            // A profile can't be judged if the config below it is still a template.
            let has_base = !dotfiles::will_be_made(disk, &folder.join(CONFIG));
            return Vec::from_iter(has_base.then_some(Target::Home { folder, profile }));
        }
        Some(target) => return vec![target],
        None => {}
    }
    let is_installed = machine.system.as_ref().is_some_and(|system| real.starts_with(disk.real(system)));
    let draft = path.ends_with(REQUIREMENTS).then(|| disk.file(path)).flatten().filter(|_| !is_installed);
    let in_home = |path: &Path| path.parent().map(|folder| disk.real(folder)) == codex_home;
    if let Some(draft) = draft.filter(|file| !in_home(path) && requirements::is_meant_for_codex(file)) {
        return vec![Target::System(draft.folder().to_owned())];
    }
    // A file outside any `.codex` may be behind a link, or be named by a `config_file`.
    let nearby = real.ancestors().skip(1).map(|folder| folder.join(DOT_CODEX));
    let nearby = nearby.filter(|dot| disk.node(dot).kind == Kind::Folder);
    std::iter::once(Target::User { profile: profile.filter(|_| in_home(path)) })
        .chain(nearby.filter_map(|dot| layer_of(&dot)))
        .collect()
}
