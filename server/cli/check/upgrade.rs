//! `check --upgrade-to`: only what differs between two releases.

use rustc_hash::FxHashSet;

use super::report;
use crate::cli::format::Report;
use crate::codex::Release;
use crate::core::compare::findings::{Renames, difference};
use crate::core::compare::{Changes, Resolved, Status};
use crate::core::scope::Scope;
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
    let (mut before, resolved_before) = (report(workspace, scope), Resolved::of(workspace));
    workspace.change_inputs(|inputs| inputs.facts = vec![newer]);
    let mut after = report(workspace, scope);
    for findings in [&mut before.findings, &mut after.findings] {
        findings.retain(|finding| finding.severity <= Severity::Warning);
    }

    let mut changes = Changes::between(&resolved_before, &Resolved::of(workspace));
    // Why an agent stops loading or spawning is in the findings.
    changes.agents.retain(|change| change.name.is_none() || change.after.status == Status::Spawns);
    let renames = Renames::default();
    let changed = difference(&before.findings, &after.findings, &renames);
    let place = |finding: &Finding| (finding.file.real.clone(), finding.span);
    let still_flagged: FxHashSet<_> = after.findings.iter().map(place).collect();
    // An error that is only a warning on a release that we don't know is no new finding.
    let errors = before.findings.iter().filter(|finding| finding.severity == Severity::Error);
    let errors: FxHashSet<_> = errors.map(|error| (place(error), error.rule.name)).collect();
    let is_new = |finding: &&Finding| {
        finding.severity == Severity::Error || !errors.contains(&(place(finding), finding.rule.name))
    };
    Report {
        findings: changed.new.into_iter().filter(is_new).cloned().collect(),
        resolved: changed
            .gone
            .into_iter()
            .filter(|gone| !still_flagged.contains(&place(gone)))
            .cloned()
            .collect(),
        releases: before.releases.into_iter().chain([release.clone()]).collect(),
        changes: Some(changes),
        is_upgrade: true,
        ..after
    }
}
