//! A change that is worked out in a workspace of its own, so that no keystroke waits for it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arcstr::ArcStr;
use tower_lsp_server::gen_lsp_types::Uri;

use super::state::{Server, ServerState};
use crate::apply::Fixed;
use crate::codex::disk::Disk;
use crate::codex::layers::Target;
use crate::fixes::FileEdits;
use crate::scope::Exclusions;
use crate::syntax::difference;
use crate::workspace::{Inputs, Workspace};

/// A copy of the inputs, buffers and set-ups that the change depends on.
pub struct Job {
    inputs: Inputs,
    pub folder: PathBuf,
    targets: Vec<Target>,
    buffers: Vec<(Arc<Path>, ArcStr)>,
    pub exclusions: Exclusions,
}

impl Job {
    /// A new workspace, whose first set-up is the one that the job is for.
    pub fn workspace(&self) -> Workspace {
        let mut workspace = Workspace::new(self.inputs.clone());
        self.buffers.iter().for_each(|(real, text)| workspace.edit(real, Some(text.clone())));
        self.targets.iter().for_each(|target| _ = workspace.add(target.clone()));
        workspace
    }
}

impl Server {
    /// The edits that lead to a job's result, unless a file has changed while it ran.
    pub fn edits_for(&self, fixed: Fixed) -> Result<Vec<FileEdits>> {
        let changes = Vec::from_iter(fixed.files.into_iter().map(|file| FileEdits {
            edits: difference(&file.original.document.text, &file.result.document.text),
            file: file.original,
        }));
        self.catch_up();
        self.try_with(|state| {
            let disk = &state.workspace.disk;
            let is_current = |FileEdits { file, .. }: &FileEdits| {
                let now = disk.file(&file.path).unwrap_or_else(|| disk.blank(&file.path));
                (&now.document.text, now.is_open) == (&file.document.text, file.is_open)
            };
            ensure!(changes.iter().all(is_current), "a file changed meanwhile");
            Ok(())
        })?;
        Ok(changes)
    }

    pub fn job_for(&self, state: &mut ServerState, uri: &Uri) -> Result<Job> {
        let target = self.require_target(state, uri)?;
        ensure!(state.workspace.inputs().facts[0].are_known(), "it isn't known yet what this Codex accepts");
        // From one of the user's own files, the job is for the user's set-up, even if a project also reads it.
        let is_users = self.documents.get(uri).is_some_and(|document| {
            let contexts = state.workspace.contexts(&document.real);
            contexts.first().and_then(|cx| cx.layer()).is_some_and(|layer| !layer.is_shared())
        });
        let target = if is_users && matches!(target, Target::Folder(_)) {
            Target::User { profile: None }
        } else {
            target
        };
        let is_personal = matches!(target, Target::User { .. });
        let folder = match is_personal {
            true => state.workspace.inputs().machine.codex_home.as_deref(),
            false => state.folder_of(&target),
        };
        let folder = folder.context("it is in no project")?.to_owned();
        // The user's own files are in every set-up, and a project's are in those below it.
        let is_reached = |other: &&Target| {
            is_personal || state.folder_of(other).is_some_and(|inner| inner.starts_with(&folder))
        };
        let others = state.workspace.views().map(|view| &view.target).filter(is_reached).cloned();
        let documents = self.documents.all().into_iter().map(|(_, document)| document);
        let counted = documents.filter(|document| state.workspace.disk.is_open(&document.real));
        Ok(Job {
            inputs: state.workspace.inputs().clone(),
            targets: std::iter::once(target.clone()).chain(others).collect(),
            buffers: counted.map(|document| (document.real.clone(), document.text())).collect(),
            exclusions: state.projects.exclusions_at(&folder).cloned().unwrap_or_default(),
            folder,
        })
    }
}
