//! `check --upgrade-to`: only what differs between two releases.

use rustc_hash::FxHashSet;

use super::changes::{self, Changes};
use super::{Scope, report};
use crate::cli::format::Report;
use crate::codex::Release;
use crate::core::session::{self, Session};
use crate::rules::{Finding, Severity};

pub fn compare(session: &mut Session, scope: &Scope, release: &Release) -> Report {
    let newer = session::named(release, &mut session.notes);
    let workspace = &mut session.workspace;
    let own = workspace.views().next().map(|view| view.setup().facts.clone());
    workspace.change_inputs(|inputs| {
        inputs.with_team = false;
        inputs.facts = vec![own.unwrap_or_else(|| inputs.facts[0].clone())];
    });
    let (before, agents_before) = (report(workspace, scope), changes::states(workspace));
    workspace.change_inputs(|inputs| inputs.facts = vec![newer]);
    let (after, agents_after) = (report(workspace, scope), changes::states(workspace));

    let is_loud = |finding: &Finding| finding.severity <= Severity::Warning;
    let identity =
        |finding: &Finding| (finding.file.real.clone(), finding.span, finding.rule.name, finding.severity);
    let known: FxHashSet<_> = before.findings.iter().map(identity).collect();
    let still_flagged: FxHashSet<_> = after
        .findings
        .iter()
        .filter(|finding| is_loud(finding))
        .map(|finding| (finding.file.real.clone(), finding.span))
        .collect();
    let mut agents = changes::between(&agents_before, &agents_after);
    // Why an agent stops loading or spawning is in the findings.
    agents.retain(|change| change.name.is_none() || change.after.state == "spawns");
    Report {
        findings: after
            .findings
            .into_iter()
            .filter(|finding| is_loud(finding) && !known.contains(&identity(finding)))
            .collect(),
        resolved: before
            .findings
            .into_iter()
            .filter(|finding| {
                is_loud(finding) && !still_flagged.contains(&(finding.file.real.clone(), finding.span))
            })
            .collect(),
        releases: before.releases.into_iter().chain([release.clone()]).collect(),
        files: after.files,
        changes: Some(Changes { agents, ..Changes::default() }),
        is_upgrade: true,
    }
}
