//! Which set-ups a document may belong to.

use std::path::Path;

use crate::codex::disk::{Disk, Kind};
use crate::codex::dotfiles;
use crate::codex::layers::{DOT_CODEX, Machine, Target, profile_of_file};
use crate::codex::requirements::{self, REQUIREMENTS};

pub fn around(disk: &dyn Disk, machine: &Machine, path: &Path) -> Vec<Target> {
    let real = disk.real(path);
    let codex_home = machine.not_a_project.as_ref().map(|home| disk.real(home));
    let is_project_layer = |dot: &Path| Some(disk.real(dot)) != codex_home;
    let profile = profile_of_file(path).map(str::to_owned);
    let mut above = path.ancestors().chain(real.ancestors());
    if let Some(dot) = above.find(|folder| folder.ends_with(DOT_CODEX) && is_project_layer(folder)) {
        return vec![match dotfiles::target_of(disk, dot) {
            Target::Home { folder, .. } => {
                Target::Home { folder, profile: profile.filter(|_| path.parent() == Some(dot)) }
            }
            project => project,
        }];
    }
    let is_installed = machine.system.as_ref().is_some_and(|system| real.starts_with(disk.real(system)));
    let draft = path.ends_with(REQUIREMENTS).then(|| disk.toml(path)).flatten().filter(|_| !is_installed);
    let in_home = |path: &Path| path.parent().map(|folder| disk.real(folder)) == codex_home;
    if let Some(draft) = draft.filter(|file| !in_home(path) && requirements::is_meant_for_codex(file)) {
        return vec![Target::System(draft.folder().to_owned())];
    }
    // Outside any `.codex`, it may be behind a link, or be named by a `config_file`.
    let nearby = real.ancestors().skip(1).map(|folder| folder.join(DOT_CODEX));
    let nearby = nearby.filter(|dot| disk.node(dot).kind == Kind::Folder && is_project_layer(dot));
    std::iter::once(Target::User { profile: profile.filter(|_| in_home(path)) })
        .chain(nearby.map(|dot| dotfiles::target_of(disk, &dot)))
        .collect()
}
