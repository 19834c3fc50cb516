//! Finds the set-ups at and below a folder. It loads none, so the server can run it on another thread.

use std::path::{Path, PathBuf};

use tracing::info;

use super::{Exclusions, loose, walk};
use crate::codex::disk::{Disk, Kind};
use crate::codex::kinds::{AGENTS, CONFIG, FileKind, REQUIREMENTS, may_be_checked, profile_of_file};
use crate::codex::layers::{self, DOT_CODEX, Machine, Target};
use crate::codex::{dotfiles, recorded, requirements};

#[derive(Default)]
pub struct SetUps {
    pub targets: Vec<Target>,
    /// The folder itself, where no `.codex` applies to it. Codex would load only the user's files there.
    pub bare_folder: Option<Target>,
    /// TOML files in no layer that may be a collection's.
    pub loose: Vec<PathBuf>,
    /// Loose TOML files beside a project, which are taken for templates or for another tool's files.
    pub passed_over: Vec<PathBuf>,
    /// The folders that could not be searched.
    pub refused: Vec<PathBuf>,
    /// Every folder that was looked in.
    pub folders: Vec<PathBuf>,
    pub is_cut_short: bool,
}

pub struct FolderSearch<'a> {
    pub disk: &'a dyn Disk,
    pub machine: &'a Machine,
    /// Whether the user gave the folder. False for the current folder by default, and for an editor's.
    pub is_named: bool,
    pub most_entries: usize,
}

impl FolderSearch<'_> {
    /// `exclusions` gains the patterns that apply in the folder.
    pub fn run(&self, folder: &Path, exclusions: &mut Exclusions) -> SetUps {
        exclusions.read_above(self.disk, self.machine.codex_home.as_deref(), folder);
        exclusions.spare(folder);
        if let Some(targets) = self.enclosing_layer(folder).or_else(|| self.as_named_home(folder)) {
            return SetUps { targets, ..SetUps::default() };
        }
        let (disk, real) = (self.disk, self.disk.real(folder));
        let walk::Found { projects, mut tomls, refused, folders, is_cut_short } =
            walk::below(disk, &real, exclusions, self.most_entries);
        let settings = tomls.iter().filter(|path| FileKind::of_name(path) == Some(FileKind::Settings));
        let others =
            folders.iter().map(PathBuf::as_path).filter(|folder| dotfiles::is_named_as_layer(folder));
        let mut layers = Vec::from_iter(projects.iter().map(|project| project.join(DOT_CODEX)));
        layers.extend(others.chain(settings.filter_map(|path| path.parent())).map(Path::to_owned));
        let below = Vec::from_iter(layers.iter().filter_map(|layer| Some((layer, self.layer(layer)?))));

        let own = Target::Folder(real.to_path_buf());
        let (mut above, _) = layers::find(disk, self.machine, &recorded::newest(), &own);
        above.retain(|layer| layer.is_shared());
        let is_beside_project =
            below.iter().any(|(layer, _)| layer.ends_with(DOT_CODEX) && self.has_project_files(layer))
                || !self.is_named && above.iter().any(|layer| self.has_project_files(&layer.folder));
        let homes = Vec::from_iter(below.iter().filter(|(layer, _)| !layer.ends_with(DOT_CODEX)));
        tomls.retain(|path| {
            let is_in_other_tools_folder =
                loose::is_in_other_tools_folder(path.strip_prefix(&real).unwrap_or(path));
            if is_in_other_tools_folder {
                info!(?path, "not checked unless a config names it: it is in another tool's hidden folder");
            }
            !is_in_other_tools_folder && !homes.iter().any(|(home, _)| path.starts_with(home))
        });
        let (loose, passed_over) = if is_beside_project { (Vec::new(), tomls) } else { (tomls, Vec::new()) };

        let (mut targets, bare_folder) = match above.last().and_then(|layer| self.layer(&layer.folder)) {
            None => (Vec::new(), Some(own)),
            Some(home) if home[0].is_draft_home() => (home, None),
            Some(_) => (vec![own], None),
        };
        targets.extend(
            below.into_iter().filter(|(layer, _)| **layer != real.join(DOT_CODEX)).flat_map(|it| it.1),
        );
        SetUps { targets, bare_folder, loose, passed_over, refused, folders, is_cut_short }
    }

    /// The set-ups of a folder that is, or is inside, the Codex home or a layer. `None` for any other folder.
    fn enclosing_layer(&self, folder: &Path) -> Option<Vec<Target>> {
        let (real, home) =
            (self.disk.real(folder), self.machine.not_a_project.as_ref().map(|home| self.disk.real(home)));
        match home.filter(|home| real == *home || real.starts_with(home.join(AGENTS))) {
            Some(_) if let layer @ Some(_) = self.layer(folder) => layer,
            Some(home) => {
                let profiles =
                    self.profiles_in(&home).into_iter().filter(|profile| real == home || profile.is_none());
                Some(profiles.map(|profile| Target::User { profile }).collect())
            }
            None => folder.ancestors().find_map(|step| self.layer(step)),
        }
    }

    /// A folder that the user names is a home if it has a config, and is no project.
    pub(super) fn as_named_home(&self, folder: &Path) -> Option<Vec<Target>> {
        let config = folder.join(CONFIG);
        let has_config =
            || self.disk.node(&config).kind != Kind::Missing || dotfiles::will_be_made(self.disk, &config);
        if !self.is_named || self.has_project_files(&folder.join(DOT_CODEX)) || !has_config() {
            return None;
        }
        Some(
            match self
                .disk
                .file(&folder.join(REQUIREMENTS))
                .filter(|file| requirements::is_meant_for_codex(file))
            {
                Some(_) => vec![Target::System(folder.to_owned())],
                None => self.home(folder),
            },
        )
    }

    /// The set-ups of a layer's folder: a project, or a home with each of its profiles.
    pub(super) fn layer(&self, folder: &Path) -> Option<Vec<Target>> {
        Some(match dotfiles::target_of(self.disk, self.machine, folder)? {
            Target::Home { folder, .. } => self.home(&folder),
            project => vec![project],
        })
    }

    /// A home and its profiles. The profiles are left out where the base config is still a template.
    pub(super) fn home(&self, folder: &Path) -> Vec<Target> {
        info!(?folder, "taken for a Codex home");
        let has_base = !dotfiles::will_be_made(self.disk, &folder.join(CONFIG));
        let profiles = self.profiles_in(folder).into_iter().filter(|profile| has_base || profile.is_none());
        profiles.map(|profile| Target::Home { folder: folder.to_owned(), profile }).collect()
    }

    /// `None`, for no profile, and then the name of each profile in a Codex home.
    fn profiles_in(&self, home: &Path) -> Vec<Option<String>> {
        let entries = self.disk.list(home);
        let files = entries.iter().filter(|(path, _)| dotfiles::made_from(path).is_none());
        let names = files.filter_map(|(path, _)| profile_of_file(path));
        std::iter::once(None).chain(names.map(|name| Some(name.to_owned()))).collect()
    }

    /// Like `run`, with the loose files sorted into set-ups of their own.
    pub fn run_with_loose(&self, folder: &Path, exclusions: &mut Exclusions) -> SetUps {
        let mut found = self.run(folder, exclusions);
        let loose = std::mem::take(&mut found.loose);
        found.targets.extend(loose::targets(self.disk, &loose, &[folder.to_owned()]));
        found
    }

    /// A `.codex` that has only `agents-lsp.toml`, or only skills, makes no project.
    pub(super) fn has_project_files(&self, dot_codex: &Path) -> bool {
        self.disk.list(dot_codex).iter().any(|(path, _)| {
            may_be_checked(path) && FileKind::of_name(path) != Some(FileKind::Settings)
                || path.ends_with(AGENTS)
        })
    }
}
