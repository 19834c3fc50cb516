//! The requests behind an editor's list of projects and agents.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tower_lsp_server::gen_lsp_types::{Location, Uri};

use super::documents::{path_of, uri_of};
use super::state::{Server, ServerState};
use crate::codex::Trust;
use crate::codex::disk::{Disk, relative};
use crate::codex::layers::{DOT_CODEX, Target};
use crate::ide::pin::{self, ModelChoice};
use crate::ide::team::{self, Notice, Team};
use crate::text::plain;
use crate::workspace::View;

pub const PROJECTS: &str = "codexAgents/projects";
pub const AGENTS: &str = "codexAgents/agents";
pub const MODELS: &str = "codexAgents/models";
pub const AGENTS_CHANGED: &str = "codexAgents/agentsChanged";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AgentsParams {
    /// A project, any other folder, or an open document. With none, the user's own agents are listed.
    uri: Option<Uri>,
    /// Answer only for a project that is loaded, so that a late request doesn't load it again.
    #[serde(default)]
    if_loaded: bool,
}

#[derive(Deserialize)]
pub struct ModelsParams {
    uri: Uri,
    /// `None` means the parent.
    agent: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ProjectList {
    projects: Vec<Project>,
    notices: Vec<Notice<Location>>,
    is_searching: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Project {
    uri: Uri,
    name: String,
    is_personal: bool,
    errors: usize,
    warnings: usize,
}

impl ServerState {
    /// The folder that identifies a set-up in the list. `None` for a profile.
    pub fn folder_of<'a>(&'a self, target: &'a Target) -> Option<&'a Path> {
        match target {
            Target::User { profile: None } => self.workspace.inputs().machine.not_a_project.as_deref(),
            _ => target.folder().filter(|_| target.profile().is_none()),
        }
    }

    /// A name such as `packages/api`. With several editor folders, it starts with enough path to tell them apart.
    fn name_of(&self, folder: &Path) -> String {
        let top = self.projects.folders().find(|top| folder.starts_with(top)).unwrap_or(folder);
        let others = || self.projects.folders().filter(|other| *other != top);
        let is_distinct = |base: &&Path| {
            let end = top.strip_prefix(base).unwrap_or(top);
            if *base == top {
                top != folder && others().next().is_none()
            } else {
                !others().any(|it| it.ends_with(end))
            }
        };
        plain(&relative(folder, top.ancestors().find(is_distinct).unwrap_or(top)))
    }

    fn project(&self, view: &View) -> Option<Project> {
        let folder = self.folder_of(&view.target)?;
        let is_personal = matches!(view.target, Target::User { .. });
        let has_own_files = view.setup_if_trusted().layers.iter().any(|layer| layer.is_shared());
        if matches!(view.target, Target::Folder(_)) && !has_own_files {
            return None;
        }
        let own = view.files().filter(|file| file.path.starts_with(folder)).map(|file| &*file.real);
        let [errors, warnings] = self.published.count_faults(own);
        let name = if is_personal { "Personal".to_owned() } else { self.name_of(folder) };
        Some(Project { uri: uri_of(folder)?, name, is_personal, errors, warnings })
    }

    fn notices(&self) -> Vec<Notice<Location>> {
        let notice =
            |title, text: &str| Notice { title, text: text.to_owned(), is_error: false, location: None };
        let blocked = self.projects.folders().filter(|folder| folder.join(DOT_CODEX).is_file()).map(|folder| {
            let text = "Codex reads a project's config and agents from a folder named .codex. Delete or rename this file.";
            notice(format!("{}/{DOT_CODEX} is a file", self.name_of(folder)), text)
        });
        let cut_short = self.projects.cut_short().map(|folder| {
            let text = "It is too large. Its other projects are listed once one of their files is opened.";
            notice(format!("{} is searched in part", self.name_of(folder)), text)
        });
        blocked.chain(cut_short).collect()
    }
}

impl Server {
    pub fn projects(&self) -> Option<ProjectList> {
        self.catch_up();
        self.with(|state| {
            let mut projects: Vec<_> =
                state.workspace.views().filter_map(|view| state.project(view)).collect();
            projects.sort_by(|a, b| (a.errors == 0, &a.name).cmp(&(b.errors == 0, &b.name)));
            ProjectList { projects, notices: state.notices(), is_searching: state.projects.are_pending() }
        })
    }

    pub fn agents(&self, params: &AgentsParams) -> Option<Team<Location>> {
        self.catch_up();
        self.want_usage();
        self.with(|state| {
            let target = match params.if_loaded {
                true => self.loaded_target(state, params.uri.as_ref()?)?,
                false => self.target_of(state, params.uri.as_ref()),
            };
            let (view, encoding) = (state.workspace.view(&target)?, state.abilities.encoding);
            Some(team::of(view, &state.workspace.disk, |place| self.location(place, encoding)))
        })?
    }

    pub fn models(&self, ModelsParams { uri, agent }: &ModelsParams) -> Vec<ModelChoice> {
        self.catch_up();
        let choices = self.with(|state| {
            let target = self.loaded_target(state, uri)?;
            Some(
                state.workspace.view(&target)?.with_context(&state.workspace.disk, Trust::Assumed, |cx| {
                    pin::choices(cx, agent.as_deref())
                }),
            )
        });
        choices.flatten().unwrap_or_default()
    }

    /// The set-up of an open document, or of a project in the list, brought up to date.
    pub fn loaded_target(&self, state: &mut ServerState, uri: &Uri) -> Option<Target> {
        if let Some(document) = self.documents.get(uri) {
            state.workspace.update_for(&document.real);
            return Some(state.workspace.contexts(&document.real).first()?.setup.target.clone());
        }
        let path = path_of(uri)?;
        let target =
            state.workspace.views().find(|view| state.folder_of(&view.target) == Some(&path))?.target.clone();
        state.workspace.update_target(&target);
        Some(target)
    }

    pub fn require_target(&self, state: &mut ServerState, uri: &Uri) -> anyhow::Result<Target> {
        self.loaded_target(state, uri).ok_or_else(|| anyhow::anyhow!("it is in no loaded project"))
    }

    /// Like `loaded_target`, but otherwise loads the set-up of the URI's folder, or with no URI the user's own.
    pub fn target_of(&self, state: &mut ServerState, uri: Option<&Uri>) -> Target {
        if let Some(target) = uri.and_then(|uri| self.loaded_target(state, uri)) {
            return target;
        }
        let path: Option<PathBuf> = uri.and_then(path_of);
        let folder = path.as_deref().and_then(|path| path.ancestors().find(|step| step.is_dir()));
        self.work_in(state, folder.or(self.environment.home.as_deref()).unwrap_or(Path::new("")));
        let target = folder.map_or(Target::User { profile: None }, |folder| {
            Target::Folder(state.workspace.disk.real(folder).to_path_buf())
        });
        state.request_project(target.clone());
        state.workspace.update_target(&target);
        self.background_work.notify_one();
        target
    }
}
