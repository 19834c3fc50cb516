//! Fixes a whole project, or one rule in it. The work is done on a copy, on another thread, so no request waits.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tower_lsp_server::gen_lsp_types::{MessageType, Uri};

use super::documents::uri_of;
use super::state::Server;
use crate::apply::{Fixed, FixedFile, Fixer, Selection};
use crate::fixes::Safety;
use crate::rules;
use crate::scope::Bounds;
use crate::text::{code, count};
use crate::workspace::Workspace;

/// Which fixes to make. `rule` and `with_unsafe` are like `--select` and `--unsafe-fixes` of `check --fix`.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct WantedFixes {
    pub rule: Option<String>,
    #[serde(rename = "unsafe")]
    pub with_unsafe: bool,
    /// The ids of the fixes that the user ticked in a list. With these, the editor shows no preview.
    pub only: Option<Vec<(PathBuf, String)>>,
}

impl Server {
    async fn work_out_fixes(&self, uri: &Uri, wanted: &WantedFixes) -> Result<Fixed> {
        let rule = wanted.rule.as_deref().map(|name| rules::named(name).context("there is no such rule"));
        let rules = Vec::from_iter(rule.transpose()?.map(|rule| rule.name));
        let up_to = if wanted.with_unsafe { Safety::Unsafe } else { Safety::Safe };
        let only = wanted.only.clone().map(FromIterator::from_iter);
        let job = self.try_with(|state| self.job_for(state, uri))?;
        let run = move || {
            let mut workspace = job.workspace();
            let bounds = Bounds::of(&workspace, std::slice::from_ref(&job.folder), job.exclusions);
            let files = |workspace: &Workspace| {
                let inside = workspace.files().into_iter().filter(|file| file.path.starts_with(&job.folder));
                inside.map(|file| file.real.clone()).collect()
            };
            let mut fixer = Fixer::without_summary(&mut workspace);
            fixer.fix_all(files, &Selection { up_to, rules, bounds, only });
            Ok(fixer.finish())
        };
        let fixed = self.with_progress("Working out the fixes", run).await?;
        if fixed.files.is_empty() {
            let kind = if wanted.with_unsafe { "fix that can be applied in bulk" } else { "safe fix" };
            self.say(MessageType::Info, &format!("This project has no {kind}{}.", wanted.rule_phrase()));
        }
        Ok(fixed)
    }

    /// Each fix, and the text that each file would have with them all.
    pub async fn list_fixes(&self, (uri, wanted): (Uri, WantedFixes)) -> Result<Value> {
        let Fixed { applied, files, .. } = self.work_out_fixes(&uri, &wanted).await?;
        let fixes = applied.iter().map(|fix| {
            let (id, is_safe) = ((&*fix.file.real, &fix.title), fix.safety == Safety::Safe);
            json!({ "id": id, "uri": uri_of(&fix.file.path), "title": fix.title, "isSafe": is_safe })
        });
        let files = files.iter().map(|FixedFile { original, result, .. }| {
            let [before, after] = [original, result].map(|file| file.document.text.as_str());
            json!({ "uri": uri_of(&original.path), "before": before, "after": after })
        });
        Ok(json!({ "fixes": Vec::from_iter(fixes), "files": Vec::from_iter(files) }))
    }

    pub async fn fix_project(&self, (uri, wanted): (Uri, WantedFixes)) -> Result<()> {
        let fixed = self.work_out_fixes(&uri, &wanted).await?;
        let label = format!("Fixes{} in {}", wanted.rule_phrase(), count(fixed.files.len(), "file"));
        self.apply(&label, &self.edits_for(fixed)?, wanted.only.is_none().then_some(&label)).await
    }
}

impl WantedFixes {
    fn rule_phrase(&self) -> String {
        self.rule.as_ref().map(|rule| format!(" for {}", code(rule))).unwrap_or_default()
    }
}
