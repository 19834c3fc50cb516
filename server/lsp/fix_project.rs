//! Fixes a whole project, or one rule in it. The work is done on a copy, on another thread, so no request waits.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use arcstr::ArcStr;
use serde::{Deserialize, Serialize};
use tower_lsp_server::gen_lsp_types::{MessageType, Uri};

use super::state::{Server, ServerState};
use crate::codex::disk::Disk;
use crate::codex::layers::Target;
use crate::core::fix::{Bounds, Fixed, Fixer, Selection};
use crate::core::scope::Exclusions;
use crate::fixes::{FileEdits, Safety};
use crate::rules;
use crate::syntax::difference;
use crate::text::{code, count};
use crate::workspace::{Inputs, Workspace};

/// What `--select` and `--unsafe-fixes` say to `check --fix`.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Wanted {
    pub rule: Option<String>,
    #[serde(rename = "unsafe")]
    pub with_unsafe: bool,
}

/// All that the fixes depend on.
struct Job {
    inputs: Inputs,
    folder: PathBuf,
    targets: Vec<Target>,
    buffers: Vec<(Arc<Path>, ArcStr)>,
    exclusions: Exclusions,
}

impl Job {
    fn run(self, up_to: Safety, rules: Vec<&'static str>) -> Fixed {
        let mut workspace = Workspace::new(self.inputs);
        self.buffers.into_iter().for_each(|(real, text)| workspace.edit(&real, Some(text)));
        self.targets.into_iter().for_each(|target| _ = workspace.add(target));
        let bounds = Bounds::of(&workspace, std::slice::from_ref(&self.folder), self.exclusions);
        let files = |workspace: &Workspace| {
            let inside = workspace.files().into_iter().filter(|file| file.path.starts_with(&self.folder));
            inside.map(|file| file.real.clone()).collect()
        };
        let mut fixer = Fixer::without_summary(&mut workspace);
        fixer.fix_all(files, &Selection { up_to, rules, bounds });
        fixer.finish()
    }
}

impl Server {
    pub async fn fix_project(&self, (uri, wanted): (Uri, Wanted)) -> Result<()> {
        let rule = wanted
            .rule
            .as_deref()
            .map(|name| rules::named(name).context("there is no such rule"))
            .transpose()?;
        let up_to = if wanted.with_unsafe { Safety::Unsafe } else { Safety::Safe };
        let job = self.try_with(|state| self.job_for(state, &uri))?;
        let run = move || Ok(job.run(up_to, rule.iter().map(|rule| rule.name).collect()));
        let fixed = self.with_progress("Working out the fixes", run).await?;
        let of_rule = rule.map(|rule| format!(" for {}", code(rule.name))).unwrap_or_default();
        if fixed.files.is_empty() {
            let kind = if wanted.with_unsafe { "fix that can be applied in bulk" } else { "safe fix" };
            self.say(MessageType::Info, &format!("This project has no {kind}{of_rule}."));
            return Ok(());
        }
        let label = format!("Fixes{of_rule} in {}", count(fixed.files.len(), "file"));
        let to_edits = |file: crate::core::fix::FixedFile| FileEdits {
            edits: difference(&file.original.document.text, &file.result.document.text),
            file: file.original,
        };
        let changes: Vec<FileEdits> = fixed.files.into_iter().map(to_edits).collect();
        self.catch_up();
        self.try_with(|state| {
            let is_current = |FileEdits { file, .. }: &FileEdits| {
                let now = state
                    .workspace
                    .disk
                    .toml(&file.path)
                    .unwrap_or_else(|| state.workspace.disk.blank(&file.path));
                (&now.document.text, now.is_open) == (&file.document.text, file.is_open)
            };
            ensure!(changes.iter().all(is_current), "a file changed meanwhile");
            Ok(())
        })?;
        self.apply(&label, &changes, Some(&label)).await
    }

    fn job_for(&self, state: &mut ServerState, uri: &Uri) -> Result<Job> {
        let target = self.require_target(state, uri)?;
        ensure!(state.workspace.inputs().facts[0].are_known(), "it isn't known yet what this Codex accepts");
        // A project's view of the user's own file is no reason to change that project.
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
