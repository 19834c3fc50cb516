//! Tries a batch of fixes in memory, against all findings, silenced ones too, and against what Codex resolves.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::batch::{self, Candidate, FileBatch};
use super::effects::{self, Effect};
use super::{Rejection, guards};
use crate::codex::disk::{Disk, File};
use crate::codex::keys::Scope;
use crate::codex::permissions::Permissions;
use crate::core::compare::AgentState;
use crate::core::compare::findings::{Difference, Renames, difference};
use crate::core::compare::settings::area_of;
use crate::fixes::Safety;
use crate::rules::{Finding, Severity};
use crate::workspace::{Region, Workspace};

#[derive(Clone)]
pub enum Verdict {
    Unsafe,
    Manual(String),
    Rejected(Rejection),
}

impl Verdict {
    /// Whether it stands in the way of a fix that has this grade.
    pub fn is_worse_than(&self, safety: Safety) -> bool {
        match self {
            Verdict::Unsafe => safety < Safety::Unsafe,
            Verdict::Manual(_) => safety < Safety::Manual,
            Verdict::Rejected(_) => true,
        }
    }
}

/// How closely a verdict can be traced to its cause.
pub enum Cause {
    /// By its place in the batch.
    Fix(usize),
    /// It shows in the file with this real path.
    File(Arc<Path>),
    Unknown,
}

pub struct Objection {
    pub verdict: Verdict,
    pub cause: Cause,
}

/// One region, before or after.
struct Observation {
    files: BTreeSet<Arc<Path>>,
    /// The errors, and the findings of the rules whose fixes are on trial.
    findings: Vec<Finding>,
    permissions: Permissions,
    parent: AgentState,
    /// By name, each with the real path of its file.
    agents: FxHashMap<String, (Option<Arc<Path>>, AgentState)>,
}

/// All that speaks against a batch. The workspace is left as it was.
pub fn objections(workspace: &mut Workspace, batch: &[&Candidate]) -> Vec<Objection> {
    let files = batch::by_file(batch.iter().map(|candidate| &candidate.fix));
    let Some(texts) = batch::new_texts(&files) else {
        return vec![Objection { verdict: Verdict::Rejected(Rejection::Overlap), cause: Cause::Unknown }];
    };
    let targets = || batch.iter().filter_map(|candidate| candidate.finding);
    let rules: FxHashSet<&str> = targets().map(|finding| finding.rule.name).collect();
    let has_safe_fix = batch.iter().any(|candidate| candidate.fix.safety == Safety::Safe);

    let overlay = workspace.overlay(texts);
    let regions = workspace.regions(&overlay, targets().map(|finding| &finding.file.real));
    let observe = |workspace: &Workspace, region, with_findings| {
        Observation::of(workspace, region, Some(&rules).filter(|_| with_findings), has_safe_fix)
    };
    let after: Vec<_> = regions.iter().map(|region| observe(workspace, region, true)).collect();
    let result = |batch: &FileBatch| workspace.disk.toml(&batch.file.path).unwrap_or(batch.file.clone());
    let results: Vec<Arc<File>> = files.iter().map(result).collect();
    workspace.revert(overlay);

    let edited: FxHashSet<&Path> = files.iter().map(|batch| &*batch.file.real).collect();
    let mut unsettled: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, candidate) in batch.iter().enumerate() {
        candidate.finding.inspect(|finding| unsettled.entry(place(finding)).or_default().push(index));
    }
    let (mut objections, mut codex_started) = (Vec::new(), true);
    for (region, after) in regions.iter().zip(&after) {
        let before = observe(workspace, region, !after.findings.is_empty());
        let renames = Renames::default();
        let changed = difference(&before.findings, &after.findings, &renames);
        objections.extend(new_errors(&changed, |real| before.files.contains(real) || edited.contains(real)));
        let gone: FxHashSet<_> = changed.gone.iter().map(|&finding| std::ptr::from_ref(finding)).collect();
        for stays in before.findings.iter().filter(|&finding| !gone.contains(&std::ptr::from_ref(finding))) {
            // A finding of several releases has them added to its message.
            let is_it = |index: &&usize| {
                batch[**index].finding.is_some_and(|own| own.message.starts_with(&stays.message))
            };
            objections.extend(unsettled.get(&place(stays)).into_iter().flatten().filter(is_it).map(
                |&index| Objection {
                    verdict: Verdict::Rejected(Rejection::FindingStays),
                    cause: Cause::Fix(index),
                },
            ));
        }
        objections.extend(before.changes_to(after));
        codex_started &= before.parent.status.works();
    }
    let keys = regions.iter().take(1).flat_map(|region| workspace.view_of(region).setups());
    let keys: Vec<_> = keys.map(|setup| &setup.facts.keys).collect();
    let is_setting = |path: &[&str]| keys.iter().any(|keys| keys.get(Scope::Config, path).is_some());
    objections.extend(of_values(batch.len(), &files, &results, is_setting, codex_started));
    objections
}

fn place(finding: &Finding) -> (Arc<Path>, &'static str, usize) {
    (finding.file.real.clone(), finding.rule.name, finding.span.start)
}

/// A file that the fix only brings into view had its errors all along, so it isn't watched.
fn new_errors(changed: &Difference, is_watched: impl Fn(&Path) -> bool) -> impl Iterator<Item = Objection> {
    // Mending the first of two agents with one name only moves their error to the second.
    let duplicates = |findings: &[&Finding]| findings.iter().filter(|finding| is_duplicate(finding)).count();
    let has_moved = duplicates(&changed.new) <= duplicates(&changed.gone);
    let is_harm = move |finding: &&&Finding| {
        finding.severity == Severity::Error
            && is_watched(&finding.file.real)
            && !(has_moved && is_duplicate(finding))
    };
    changed.new.iter().filter(is_harm).map(|finding| Objection {
        verdict: Verdict::Rejected(Rejection::NewError(finding.message.clone())),
        cause: Cause::File(finding.file.real.clone()),
    })
}

fn is_duplicate(finding: &Finding) -> bool {
    finding.rule.name == "duplicate-agent"
}

/// Judges each file by itself, since another project may load it without the layer that overrides it here.
fn of_values(
    fixes: usize,
    files: &[FileBatch],
    results: &[Arc<File>],
    is_setting: impl Fn(&[&str]) -> bool + Copy,
    codex_started: bool,
) -> Vec<Objection> {
    let verdict = |effects: &[Effect]| {
        let is_watched =
            |effect: &Effect| area_of(&effect.change.path).is_some() && is_setting(&effect.change.path);
        let manual = guards::reason_for_manual(effects, is_setting).map(Verdict::Manual);
        manual.or_else(|| (codex_started && effects.iter().any(is_watched)).then_some(Verdict::Unsafe))
    };
    let mut by_fix: Vec<Vec<Effect>> = std::iter::repeat_with(Vec::new).take(fixes).collect();
    let mut objections = Vec::new();
    for (batch, result) in files.iter().zip(results) {
        let unowned = effects::attribute(batch, result, &mut by_fix);
        match batch.edits.first().filter(|(_, first)| batch.edits.iter().all(|(_, fix)| fix == first)) {
            Some(&(_, only)) => by_fix[only].extend(unowned),
            None => objections.extend(
                verdict(&unowned)
                    .map(|verdict| Objection { verdict, cause: Cause::File(batch.file.real.clone()) }),
            ),
        }
    }
    let of_fix = |(fix, effects): (usize, &Vec<Effect>)| {
        Some(Objection { verdict: verdict(effects)?, cause: Cause::Fix(fix) })
    };
    objections.extend(by_fix.iter().enumerate().filter_map(of_fix));
    objections
}

impl Observation {
    fn of(
        workspace: &Workspace,
        region: &Region,
        rules: Option<&FxHashSet<&str>>,
        with_agents: bool,
    ) -> Observation {
        let view = workspace.view_of(region);
        let setup = view.setup_if_trusted();
        let (files, parent) = (workspace.files_in(region), AgentState::of_parent(view, setup));
        let findings = rules.map(|rules| {
            let found = files.iter().flat_map(|real| workspace.unsilenced_findings(region, real));
            found
                .filter(|finding| finding.severity == Severity::Error || rules.contains(finding.rule.name))
                .collect()
        });
        let agents = match &region.files {
            _ if !with_agents => Vec::new(),
            None => setup.agents(),
            Some(files) => {
                let definitions = files.iter().flat_map(|real| setup.roster.in_file(real));
                definitions.filter_map(|definition| setup.agent(&definition.name)).collect()
            }
        };
        let agents = agents.iter().map(|agent| {
            let file = agent.definition.map(|definition| definition.place().file.real.clone());
            (agent.name.to_owned(), (file, AgentState::of_agent(view, setup, agent, &parent)))
        });
        let (agents, permissions) = (agents.collect(), setup.permissions.clone());
        Observation { files, findings: findings.unwrap_or_default(), permissions, parent, agents }
    }

    /// Bringing back what didn't work is safe. Changing what did work is not.
    fn changes_to(&self, after: &Observation) -> Vec<Objection> {
        let mut objections = Vec::new();
        let mut object = |verdict, cause| objections.push(Objection { verdict, cause });
        if let Some(reason) = guards::resolved_widening(&self.permissions, &after.permissions) {
            object(Verdict::Manual(reason.to_owned()), Cause::Unknown);
        }
        if self.parent.status.works() && self.parent != after.parent {
            object(Verdict::Unsafe, Cause::Unknown);
        }
        for (name, (file, state)) in self.agents.iter().filter(|(_, (_, state))| state.status.works()) {
            // Where the file is another, this one only stood in for an agent that was dropped.
            if after
                .agents
                .get(name)
                .is_some_and(|(new_file, new_state)| new_file == file && new_state != state)
            {
                object(Verdict::Unsafe, file.clone().map_or(Cause::Unknown, Cause::File));
            }
        }
        objections
    }
}
