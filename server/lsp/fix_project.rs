//! Fixes a whole project, or one rule in it. The work is done on a copy, on another thread, so no request waits.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use tower_lsp_server::gen_lsp_types::{MessageType, Uri};

use super::job::Job;
use super::state::Server;
use crate::core::fix::{Bounds, Fixed, Fixer, Selection};
use crate::fixes::Safety;
use crate::rules;
use crate::text::{code, count};
use crate::workspace::Workspace;

/// What `--select` and `--unsafe-fixes` say to `check --fix`.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Wanted {
    pub rule: Option<String>,
    #[serde(rename = "unsafe")]
    pub with_unsafe: bool,
}

fn fix_all(job: Job, up_to: Safety, rules: Vec<&'static str>) -> Fixed {
    let mut workspace = job.workspace();
    let bounds = Bounds::of(&workspace, std::slice::from_ref(&job.folder), job.exclusions);
    let files = |workspace: &Workspace| {
        let inside = workspace.files().into_iter().filter(|file| file.path.starts_with(&job.folder));
        inside.map(|file| file.real.clone()).collect()
    };
    let mut fixer = Fixer::without_summary(&mut workspace);
    fixer.fix_all(files, &Selection { up_to, rules, bounds });
    fixer.finish()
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
        let run = move || Ok(fix_all(job, up_to, rule.iter().map(|rule| rule.name).collect()));
        let fixed = self.with_progress("Working out the fixes", run).await?;
        let of_rule = rule.map(|rule| format!(" for {}", code(rule.name))).unwrap_or_default();
        if fixed.files.is_empty() {
            let kind = if wanted.with_unsafe { "fix that can be applied in bulk" } else { "safe fix" };
            self.say(MessageType::Info, &format!("This project has no {kind}{of_rule}."));
            return Ok(());
        }
        let label = format!("Fixes{of_rule} in {}", count(fixed.files.len(), "file"));
        let changes = self.edits_for(fixed)?;
        self.apply(&label, &changes, Some(&label)).await
    }
}
