//! The set-ups at and below a folder. It loads none, so the server can run it on another thread.

use std::path::{Path, PathBuf};

use tracing::info;

use super::{Exclusions, loose, walk};
use crate::codex::disk::Disk;
use crate::codex::layers::{self, DOT_CODEX, Machine, Target, profile_of_file};
use crate::codex::{dotfiles, recorded};
use crate::settings::SETTINGS;
use crate::syntax::HOOKS_JSON;

#[derive(Default)]
pub struct SetUps {
    pub targets: Vec<Target>,
    /// The folder itself, where no `.codex` applies to it. Codex would load only the user's files there.
    pub bare_folder: Option<Target>,
    /// TOML files outside any `.codex` that may be Codex's.
    pub loose: Vec<PathBuf>,
    /// Every folder that was looked in.
    pub folders: Vec<PathBuf>,
    pub is_cut_short: bool,
}

pub struct FolderSearch<'a> {
    pub disk: &'a dyn Disk,
    pub machine: &'a Machine,
    /// False for a current folder, or an editor's, which nobody pointed at for its loose files.
    pub is_named: bool,
    pub most_entries: usize,
}

impl FolderSearch<'_> {
    /// `exclusions` gains the patterns that apply in the folder.
    pub fn run(&self, folder: &Path, exclusions: &mut Exclusions) -> SetUps {
        let (disk, real) = (self.disk, self.disk.real(folder));
        exclusions.read_above(disk, self.machine.codex_home.as_deref(), folder);
        exclusions.spare(folder);
        let codex_home = self.machine.not_a_project.as_ref().map(|home| disk.real(home));
        if let Some(home) =
            codex_home.as_ref().filter(|&home| real == *home || real.starts_with(home.join("agents")))
        {
            let profiles =
                self.profiles_in(home).into_iter().filter(|profile| real == *home || profile.is_none());
            return SetUps {
                targets: profiles.map(|profile| Target::User { profile }).collect(),
                ..SetUps::default()
            };
        }
        let is_layer = |dot: &Path| dot.ends_with(DOT_CODEX) && Some(disk.real(dot)) != codex_home;
        if let Some(dot_codex) = folder.ancestors().find(|step| is_layer(step)) {
            return SetUps { targets: self.targets_of(dot_codex), ..SetUps::default() };
        }
        let walk::Found { mut projects, tomls, folders, is_cut_short } =
            walk::below(disk, &real, exclusions, self.most_entries);
        projects.retain(|project| is_layer(&project.join(DOT_CODEX)));
        let own = Target::Folder(real.to_path_buf());
        let (mut above, _) = layers::find(disk, self.machine, &recorded::newest(), &own);
        above.retain(|layer| layer.is_shared());
        let is_beside_project =
            projects.iter().any(|project| self.has_project_files(&project.join(DOT_CODEX)))
                || !self.is_named && above.iter().any(|layer| self.has_project_files(&layer.folder));
        let loose = tomls.into_iter().filter(|path| may_be_codexs(path, &real, is_beside_project)).collect();
        let (mut targets, bare_folder) = match above.last().map(|layer| self.targets_of(&layer.folder)) {
            None => (Vec::new(), Some(own)),
            Some(dotfiles) if matches!(dotfiles[0], Target::Home { .. }) => (dotfiles, None),
            Some(_) => (vec![own], None),
        };
        let below = projects.into_iter().filter(|project| *project != *real);
        targets.extend(below.flat_map(|project| self.targets_of(&project.join(DOT_CODEX))));
        SetUps { targets, bare_folder, loose, folders, is_cut_short }
    }

    /// A project, or dotfiles with each of their profiles.
    fn targets_of(&self, dot_codex: &Path) -> Vec<Target> {
        match dotfiles::target_of(self.disk, dot_codex) {
            Target::Home { folder, .. } => {
                info!(?folder, "taken for a Codex home in dotfiles, and not for a project's");
                let profiles = self.profiles_in(&folder).into_iter();
                profiles.map(|profile| Target::Home { folder: folder.clone(), profile }).collect()
            }
            project => vec![project],
        }
    }

    /// No profile, and then each that a Codex home has.
    fn profiles_in(&self, home: &Path) -> Vec<Option<String>> {
        let entries = self.disk.list(home);
        let names = entries.iter().filter_map(|(path, _)| profile_of_file(path));
        std::iter::once(None).chain(names.map(|name| Some(name.to_owned()))).collect()
    }

    /// The same, with the loose files sorted into set-ups of their own.
    pub fn run_with_loose(&self, folder: &Path, exclusions: &mut Exclusions) -> SetUps {
        let mut found = self.run(folder, exclusions);
        let loose = std::mem::take(&mut found.loose);
        found.targets.extend(loose::targets(self.disk, &loose, &[folder.to_owned()]));
        found
    }

    /// A `.codex` that has only `agents-lsp.toml`, or only skills, makes no project.
    pub(super) fn has_project_files(&self, dot_codex: &Path) -> bool {
        self.disk.list(dot_codex).iter().any(|(path, _)| {
            let is_toml = path.extension().is_some_and(|extension| extension == "toml");
            is_toml && !path.ends_with(SETTINGS) || path.ends_with("agents") || path.ends_with(HOOKS_JSON)
        })
    }
}

fn may_be_codexs(path: &Path, folder: &Path, is_beside_project: bool) -> bool {
    let reason = if is_beside_project {
        "beside a `.codex`, it is taken for a template or another tool's file: name its folder to check it"
    } else if loose::is_another_tools(path.strip_prefix(folder).unwrap_or(path)) {
        "it is in another tool's hidden folder"
    } else {
        return true;
    };
    info!(?path, "not checked unless a config names it: {reason}");
    false
}
