//! Where the product disagrees with an observation.

use std::fmt::Debug;

use codex_agents_lsp::internals::codex::agent::BUILT_IN;
use codex_agents_lsp::internals::reports::overview::{Overview, RunsOn};
use codex_agents_lsp::internals::rules::{Finding, Severity};
use codex_agents_lsp::internals::workspace::{Fixes, Workspace};

use super::case::{Case, Worst};
use super::observed::{Observed, Thread};

pub fn findings(workspace: &Workspace, fixes: Fixes) -> Vec<Finding> {
    workspace.files().iter().flat_map(|file| workspace.findings(&file.real, fixes)).collect()
}

pub fn describe(finding: &Finding) -> String {
    format!("{}[{}] {}", finding.severity.name(), finding.rule.name, finding.message)
}

pub fn disagreements(workspace: &Workspace, case: &Case, seen: &Observed) -> Vec<String> {
    let verdict = match case.expected_on(&seen.codex) {
        Some(expected) => labelled_verdict(workspace, case, expected),
        None => verdict(workspace, case, seen),
    };
    let faults = predictions(workspace, case, case.agent(), seen).into_iter().chain(verdict);
    faults.map(|fault| format!("{} on {}: {fault}", seen.case, seen.codex)).collect()
}

fn differ<T: PartialEq + Debug>(what: &str, ours: T, theirs: T) -> Option<String> {
    (ours != theirs).then(|| format!("{what}: said {ours:?}, Codex {theirs:?}"))
}

/// Codex sends another level in place of these.
fn is_translated(effort: &Option<String>) -> bool {
    matches!(effort.as_deref(), Some("ultra" | "persistent"))
}

/// One spelling for each tier, and none for the standard one.
fn sent_tier(tier: Option<&str>) -> Option<&str> {
    tier.filter(|tier| !["default", "standard"].contains(tier))
        .map(|tier| if tier == "fast" { "priority" } else { tier })
}

/// What `agents` says, where the observed spawn was of this agent.
pub fn predictions(workspace: &Workspace, case: &Case, agent: Option<&str>, seen: &Observed) -> Vec<String> {
    let view = workspace.views().next().unwrap();
    let said = Overview::of(view, view.setup());
    let Some(parent) = seen.parent.as_ref().filter(|_| said.starts) else {
        return Vec::from_iter(differ("starts", said.starts, seen.fatal.is_none()));
    };
    let ours = &said.parent.runs_on;
    let mut custom: Vec<_> = said.agents.iter().map(|agent| agent.name.clone()).collect();
    custom.retain(|name| !BUILT_IN.contains(&name.as_str()));
    let mut faults = vec![
        differ("parent's model", &ours.model, &parent.model),
        differ("parent's effort", &ours.effort, &parent.effort).filter(|_| !is_translated(&ours.effort)),
        differ("parent's runtime", Some(said.parent.runtime), parent.runtime),
        seen.agents.as_ref().and_then(|offered| differ("custom agents", &custom, offered)),
    ];
    // Only the terminal interface applies a model's default tier.
    let is_by_default = view.setup().session.parent.tier.as_ref().is_some_and(|tier| tier.place.is_none());
    let shows_tier = seen.session.turn.is_some() && (case.needs_terminal() || !is_by_default);
    let tier = |whose: &str, ours: &RunsOn, theirs: &Thread| {
        let (ours, theirs) = (sent_tier(ours.tier.as_deref()), sent_tier(theirs.service_tier.as_deref()));
        differ(&format!("{whose}'s tier"), ours, theirs).filter(|_| shows_tier)
    };
    faults.push(tier("parent", ours, parent));
    // `codex exec` has a default of its own.
    let permissions = &view.setup().permissions;
    if let Some(theirs) = parent.sandbox.as_deref().filter(|_| permissions.sandbox.place.is_some()) {
        let sandbox = differ("parent's sandbox", permissions.sandbox.value.name(), theirs);
        faults.push(sandbox.filter(|_| !permissions.has_custom_profile()));
    }
    if let Some(theirs) = parent.approval.as_deref().filter(|_| permissions.approval.place.is_some()) {
        let approval = differ("parent's approvals", permissions.approval.value.as_str(), theirs);
        faults.push(approval.filter(|_| seen.session.turn.is_some()));
    }
    if let Some(name) = agent {
        let row = said.agents.iter().find(|row| row.name == name && row.spawns);
        faults.push(differ(&format!("{name} spawns"), row.is_some(), seen.spawn_error.is_none()));
        if let Some((ours, child)) = row.map(|row| &row.runs_on).zip(seen.child.as_ref()) {
            faults.push(differ(&format!("{name}'s model"), &ours.model, &child.model));
            let effort = differ(&format!("{name}'s effort"), &ours.effort, &child.effort);
            faults.push(effort.filter(|_| !is_translated(&ours.effort)));
            faults.push(tier(name, ours, child));
        }
    }
    faults.into_iter().flatten().collect()
}

/// What `check` says, where the case has a label.
fn labelled_verdict(workspace: &Workspace, case: &Case, expected: Worst) -> Option<String> {
    let mut loud = findings(workspace, Fixes::None);
    loud.retain(|finding| {
        finding.severity <= Severity::Warning && Some(finding.rule.name) != case.besides.as_deref()
    });
    let worst = match loud.iter().map(|finding| finding.severity).min() {
        Some(Severity::Error) => Worst::Error,
        Some(_) => Worst::Warning,
        None => Worst::Quiet,
    };
    if worst != expected {
        return Some(format!(
            "expected {expected:?}, got {:?}",
            loud.iter().map(describe).collect::<Vec<_>>()
        ));
    }
    let at = case.at.as_ref().filter(|_| !loud.is_empty())?;
    loud.iter()
        .all(|finding| !finding.file.path.ends_with(at))
        .then(|| format!("nothing is reported in {at}"))
}

/// What `check` says, going by what Codex refused.
fn verdict(workspace: &Workspace, case: &Case, seen: &Observed) -> Option<String> {
    let findings = findings(workspace, Fixes::None);
    let worst = findings.iter().min_by_key(|finding| finding.severity);
    let error = worst.filter(|finding| finding.severity == Severity::Error).map(describe);
    let loud = worst.filter(|finding| finding.severity <= Severity::Warning).map(describe);
    // The terminal interface's warnings aren't read.
    let shows_drops = seen.session.turn.is_none() || !case.needs_terminal();
    match (error, loud) {
        (None, _) if seen.is_refusal() => Some("Codex refuses this, and there is no error".into()),
        _ if seen.is_refusal() => None,
        (Some(error), _) if !case.hidden_fault && shows_drops => {
            Some(format!("Codex accepts this, and there is {error}"))
        }
        (_, None) if case.warn_from.as_ref().is_some_and(|from| seen.codex >= *from) => {
            Some("no warning".into())
        }
        (_, Some(loud)) if case.quiet => Some(format!("should be quiet, and there is {loud}")),
        _ => None,
    }
}
