//! `check --upgrade-to`: only what differs between two releases.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;

use super::report;
use crate::cli::format::CheckResult;
use crate::codex::{Facts, Release};
use crate::core::compare::findings::{Renames, difference};
use crate::core::compare::{AgentStatus, Changes, Resolved};
use crate::core::invocation::{self, Invocation, Options};
use crate::core::scope::CheckScope;
use crate::host::Installed;
use crate::rules::{Finding, Severity};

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

    /// What is known of it, and the program to ask for more.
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

pub fn compare(invocation: &mut Invocation, scope: &CheckScope, new_codex: &NewCodex) -> Result<CheckResult> {
    let (newer, program) = new_codex.start(invocation, scope)?;
    let release = newer.release.clone();
    let workspace = &mut invocation.workspace;
    let own = workspace.views().next().map(|view| view.setup().facts.clone());
    workspace.change_inputs(|inputs| {
        inputs.with_team = false;
        inputs.facts = vec![own.unwrap_or_else(|| inputs.facts[0].clone())];
    });
    let (mut before, resolved_before) = (report(workspace, scope), Resolved::of(workspace));
    workspace.change_inputs(|inputs| inputs.facts = vec![newer]);
    invocation.codex = program;
    invocation.ask_questions();
    let workspace = &invocation.workspace;
    let mut after = report(workspace, scope);
    for findings in [&mut before.findings, &mut after.findings] {
        findings.retain(|finding| finding.severity <= Severity::Warning);
    }

    let mut changes = Changes::between(&resolved_before, &Resolved::of(workspace));
    // Why an agent stops loading or spawning is in the findings.
    changes.agents.retain(|change| change.name.is_none() || change.after.status == AgentStatus::Spawns);
    let renames = Renames::default();
    let changed = difference(&before.findings, &after.findings, &renames).without_milder();
    let place = |finding: &Finding| (finding.file.real.clone(), finding.span);
    let still_flagged: FxHashSet<_> = after.findings.iter().map(place).collect();
    // An error that is only a warning on a release that we don't know is no new finding.
    let errors = before.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let errors: FxHashSet<_> = errors.map(|error| (place(error), error.rule.name)).collect();
    let is_new = |finding: &&Finding| {
        finding.severity == Severity::Error || !errors.contains(&(place(finding), finding.rule.name))
    };
    Ok(CheckResult {
        findings: changed.new.into_iter().filter(is_new).cloned().collect(),
        resolved: changed
            .gone
            .into_iter()
            .filter(|gone| !still_flagged.contains(&place(gone)))
            .cloned()
            .collect(),
        releases: before.releases.into_iter().chain([release]).collect(),
        changes: Some(changes),
        is_upgrade: true,
        ..after
    })
}
