//! What differs between two releases of Codex, for the same files.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use crate::codex::{Facts, Release};
use crate::compare::findings::{Renames, difference};
use crate::compare::{AgentStatus, Changes, Resolved};
use crate::host::Installed;
use crate::rules::{Finding, Severity};
use crate::scope::CheckScope;
use crate::scope::confirming::Confirmed;
use crate::scope::invocation::{self, Invocation, Options};
use crate::workspace::Workspace;

/// What to upgrade to.
#[derive(Clone)]
pub enum NewCodex {
    Release(Release),
    Program(PathBuf),
}

impl NewCodex {
    pub fn parse(text: &str) -> Result<NewCodex, &'static str> {
        match text.parse() {
            Ok(release) => Ok(NewCodex::Release(release)),
            Err(_) if text.contains(std::path::is_separator) => Ok(NewCodex::Program(text.into())),
            Err(_) => Err("give a release such as 0.177.4, or a program's path such as ./codex"),
        }
    }

    /// The facts about the new Codex, and its program if a path was given.
    fn start(&self, invocation: &mut Invocation, scope: &CheckScope) -> Result<(Facts, Option<Installed>)> {
        let path = match self {
            NewCodex::Release(release) => {
                return Ok((invocation::named(release, &mut invocation.notes), None));
            }
            NewCodex::Program(path) => path,
        };
        // Without the user's files, no daemon of the old release answers in its place.
        let options = Options { codex: Some(path.clone()), no_user_config: true, ..Options::default() };
        let Invocation { codex, notes, .. } = Invocation::start(&options, &scope.paths)?;
        let facts = codex.as_ref().and_then(Installed::facts);
        Ok((
            facts.with_context(|| format!("can't compare with {}: {}", path.display(), notes.join("; ")))?,
            codex,
        ))
    }
}

pub struct Upgrade {
    /// The old release and the new.
    pub releases: [Release; 2],
    /// The errors and warnings that the upgrade brings.
    pub findings: Vec<Finding>,
    /// The errors and warnings that the upgrade removes.
    pub resolved: Vec<Finding>,
    pub changes: Changes,
    pub confirmed: Confirmed,
}

/// Leaves the workspace on the new release.
pub fn compare(invocation: &mut Invocation, scope: &CheckScope, new_codex: &NewCodex) -> Result<Upgrade> {
    let (new_facts, program) = new_codex.start(invocation, scope)?;
    let workspace = &mut invocation.workspace;
    let old_facts =
        workspace.views().next().map_or(&workspace.inputs().facts[0], |view| &view.setup().facts).clone();
    let releases = [old_facts.release.clone(), new_facts.release.clone()];
    workspace.change_inputs(|inputs| {
        inputs.with_team = false;
        inputs.facts = vec![old_facts];
    });
    // Ask the old Codex only if the new one can be asked too, or its complaints would seem resolved.
    if program.is_some() {
        let _ = invocation.confirm(&|_| {});
    }
    let workspace = &mut invocation.workspace;
    let (before, resolved_before) = (errors_and_warnings(workspace, scope), Resolved::of(workspace));
    workspace.change_inputs(|inputs| inputs.facts = vec![new_facts]);
    invocation.reason_not_to_ask = match program {
        None => Some("`--upgrade-to` runs Codex only where it is given a path"),
        Some(_) => invocation.reason_not_to_ask.filter(|_| invocation.codex.is_some()),
    };
    invocation.codex = program;
    invocation.ask_questions();
    let confirmed = invocation.confirm(&|_| {});
    let after = errors_and_warnings(&invocation.workspace, scope);

    let mut changes = Changes::between(&resolved_before, &Resolved::of(&invocation.workspace));
    // Why an agent stops loading or spawning is in the findings.
    changes.agents.retain(|change| change.name.is_none() || change.after.status == AgentStatus::Spawns);
    let changed = difference(&before, &after, &Renames::default()).without_milder();
    let place = |finding: &Finding| (finding.file.real.clone(), finding.span);
    let still_flagged: FxHashSet<_> = after.iter().map(place).collect();
    let resolved = changed.gone.into_iter().filter(|gone| !still_flagged.contains(&place(gone)));
    Ok(Upgrade {
        releases,
        findings: changed.new.into_iter().cloned().collect(),
        resolved: resolved.cloned().collect(),
        changes,
        confirmed,
    })
}

fn errors_and_warnings(workspace: &Workspace, scope: &CheckScope) -> Vec<Finding> {
    let mut findings = scope.findings(workspace);
    findings.retain(|finding| finding.severity <= Severity::Warning);
    findings
}
