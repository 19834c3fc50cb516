//! The set-ups at and below a folder. It loads none, so the server can run it on another thread.

use std::path::{Path, PathBuf};

use tracing::info;

use super::{Exclusions, loose, walk};
use crate::codex::disk::Disk;
use crate::codex::layers::{self, DOT_CODEX, Machine, Target, profile_of_file};
use crate::codex::recorded;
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
            let entries = disk.list(home);
            let profiles =
                entries.iter().filter(|_| real == *home).filter_map(|(path, _)| profile_of_file(path));
            let profiles = std::iter::once(None).chain(profiles.map(|name| Some(name.to_owned())));
            return SetUps {
                targets: profiles.map(|profile| Target::User { profile }).collect(),
                ..SetUps::default()
            };
        }
        let is_layer = |dot: &Path| dot.ends_with(DOT_CODEX) && Some(disk.real(dot)) != codex_home;
        if let Some(project) = folder.ancestors().find(|step| is_layer(step)).and_then(Path::parent) {
            return SetUps {
                targets: vec![Target::Folder(disk.real(project).to_path_buf())],
                ..SetUps::default()
            };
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
        let (own, bare_folder) = if above.is_empty() { (None, Some(own)) } else { (Some(own), None) };
        let below = projects.into_iter().filter(|project| *project != *real).map(Target::Folder);
        SetUps { targets: own.into_iter().chain(below).collect(), bare_folder, loose, folders, is_cut_short }
    }

    /// The same, with the loose files sorted into set-ups of their own.
    pub fn run_with_loose(&self, folder: &Path, exclusions: &mut Exclusions) -> SetUps {
        let mut found = self.run(folder, exclusions);
        let loose = std::mem::take(&mut found.loose);
        found.targets.extend(loose::targets(self.disk, &loose, &[folder.to_owned()]));
        found
    }

    /// A `.codex` that has only `agents-lsp.toml`, or only skills, makes no project.
    fn has_project_files(&self, dot_codex: &Path) -> bool {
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
