//! Finds out whether a tool call changed a folder's set-up, and which findings that brought.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, SystemTime};

use anyhow::Result;

use super::baseline::{Baseline, Dependencies, Guarded, ToolCall, hash};
use super::event::{Event, Phase, calling_codex};
use super::feedback::{self, Feedback};
use super::notices::Notices;
use super::store::Store;
use super::{note_failure, shell};
use crate::codex::layers::Target;
use crate::codex::{Basis, Doubt, Facts};
use crate::compare::findings::{Renames, identities, unpaired};
use crate::host::Environment;
use crate::rules::{Finding, Severity};
use crate::scope::invocation::{Invocation, Options, existing};
use crate::syntax::Span;
use crate::text::count;
use crate::workspace::{Fixes, Workspace};

/// A call that was refused, or that Codex reports no end of, counts as running for this long.
const LONGEST_CALL: Duration = Duration::from_secs(120);
const MOST_NAMED_FILES: usize = 64;

pub struct ChangeTracker<'a> {
    event: &'a Event,
    folder: &'a Path,
    store: Option<Store>,
    baseline: Baseline,
    is_current: bool,
    now: SystemTime,
    invocation: Option<Invocation>,
}

/// What one event does about a change that it finds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reaction {
    Report,
    /// No tool call made the change, so it is the user's own edit.
    Ignore,
    /// A call that is still running is the likelier cause, so the change is reported to that call.
    Defer,
}

fn reaction(phase: Phase, call: &ToolCall, others: &[ToolCall]) -> Reaction {
    let suspects = || others.iter().filter(|other| other.names_codex_file);
    match phase {
        Phase::After if !call.names_codex_file && suspects().any(|other| other.thread != call.thread) => {
            Reaction::Defer
        }
        Phase::After => Reaction::Report,
        // Older releases report no end of a shell command that is a patch, so the agent's next call stands in.
        _ if suspects().any(|other| other.thread == call.thread) => Reaction::Report,
        _ if others.is_empty() => Reaction::Ignore,
        _ => Reaction::Defer,
    }
}

impl<'a> ChangeTracker<'a> {
    pub fn open(environment: &Environment, event: &'a Event, folder: &'a Path) -> ChangeTracker<'a> {
        let mut store = Store::open(environment, "baselines", folder)
            .inspect_err(|error| note_failure(&format!("{error:#}")))
            .ok();
        let baseline: Baseline = store.as_mut().and_then(Store::read).unwrap_or_default();
        let now = SystemTime::now();
        ChangeTracker {
            event,
            folder,
            store,
            is_current: baseline.dependencies.are_unchanged(),
            baseline,
            now,
            invocation: None,
        }
    }

    /// What can lead to a denial. It comes from the baseline if no file has changed.
    pub fn guarded(&mut self) -> Result<Guarded> {
        Ok(if self.is_current { self.baseline.guarded.clone() } else { Guarded::of(self.invocation()?) })
    }

    pub fn notices(&mut self) -> &mut Notices {
        &mut self.baseline.notices
    }

    /// Saves the baseline, and gives the line that the user is to see now.
    pub fn finish(mut self) -> Option<String> {
        let line = self.baseline.notices.take(self.event);
        if let Some(Err(error)) = self.store.as_mut().map(|store| store.write(&self.baseline)) {
            note_failure(&format!("the cache can't be written: {error:#}"));
        }
        line
    }

    /// Reads the set-up, the first time that it is needed.
    pub fn invocation(&mut self) -> Result<&mut Invocation> {
        let invocation = match self.invocation.take() {
            Some(invocation) => invocation,
            None => load(self.event, self.folder)?,
        };
        Ok(self.invocation.insert(invocation))
    }

    /// Records the call's start or end, and returns the new findings for the model, only under `within` if given.
    pub fn feedback(&mut self, phase: Phase, within: Option<&Path>) -> Result<Vec<Feedback>> {
        let event = self.event;
        let thread = hash((&event.session_id, &event.agent_id));
        let [id, outer_id] = [&event.tool_use_id, &event.parent_tool_use_id].map(|id| hash((thread, id)));
        let call = ToolCall {
            id,
            thread,
            began: self.now,
            names_codex_file: shell::names_codex_file(event.command()),
            named_files: shell::named_files(event.command()).take(MOST_NAMED_FILES).map(hash).collect(),
        };
        let is_recent = |time: SystemTime| self.now.duration_since(time).unwrap_or_default() < LONGEST_CALL;
        let running = &mut self.baseline.running;
        let saw_beginning =
            running.iter().any(|other| other.id == id) || self.baseline.last_call.is_some_and(is_recent);
        running.retain(|other| other.id != id && other.id != outer_id && is_recent(other.began));
        let reaction = reaction(phase, &call, running);
        let mut items = Vec::new();
        if !self.is_current
            && reaction != Reaction::Defer
            && (self.store.is_some() || reaction == Reaction::Report)
        {
            let old_release = self.baseline.release.take();
            let mut new = self.take_new_findings(&call)?;
            // A different release has different findings, even with no file changed.
            let is_comparable = saw_beginning && old_release == self.baseline.release;
            new.retain(|finding| {
                reaction == Reaction::Report
                    && within.is_none_or(|folder| finding.file.path.starts_with(folder))
                    && (is_comparable || is_written_by(event, finding))
            });
            items = feedback::describe(&mut self.invocation()?.workspace, &new, &event.cwd);
            self.baseline.running.retain(|other| other.thread != thread || !other.names_codex_file);
            if !new.is_empty() {
                let line = format!("told the model of {} in Codex's files", count(new.len(), "new problem"));
                self.baseline.notices.add(event, self.now, line);
            }
        }
        self.baseline.running.extend((phase == Phase::Before && event.may_write()).then_some(call));
        self.baseline.last_call = Some(self.now);
        Ok(items)
    }

    /// Returns the new findings, and adds them to the baseline. A finding is left for another thread's running call if
    /// only that call names its file.
    fn take_new_findings(&mut self, call: &ToolCall) -> Result<Vec<Finding>> {
        let began = self.now;
        let invocation = self.invocation()?;
        let _ = invocation.confirm(&|_| {}).inspect_err(|reason| tracing::info!("not confirmed: {reason}"));
        let findings = errors_and_warnings(&invocation.workspace);
        self.baseline = Baseline {
            dependencies: Dependencies::of(&invocation.workspace, began),
            release: Some(invocation.view().setup().facts.release.clone()),
            guarded: Guarded::of(invocation),
            ..std::mem::take(&mut self.baseline)
        };
        let all = identities(&findings, &Renames::default());
        let [_, new] = unpaired(&self.baseline.findings, &all);
        let others = || self.baseline.running.iter().filter(|other| other.thread != call.thread);
        let (for_others, own): (BTreeSet<usize>, _) = new.into_iter().partition(|&index| {
            let name = hash(
                findings[index].file.path.file_name().and_then(|name| name.to_str()).unwrap_or_default(),
            );
            !call.named_files.contains(&name) && others().any(|other| other.named_files.contains(&name))
        });
        if !for_others.is_empty() {
            self.baseline.dependencies.invalidate();
        }
        let told = all.into_iter().enumerate().filter(|(index, _)| !for_others.contains(index));
        self.baseline.findings = told.map(|(_, identity)| identity).collect();
        Ok(own.into_iter().map(|index| findings[index].clone()).collect())
    }
}

fn load(event: &Event, folder: &Path) -> Result<Invocation> {
    let folder = existing(folder)?;
    let options = Options { codex: calling_codex(), ..Options::default() };
    let mut invocation = Invocation::start(&options, std::slice::from_ref(&folder))?;
    let found = &invocation.workspace.inputs().facts[0];
    let is_known = options.codex.is_some() && found.basis == Basis::Installed;
    let began_on = (!is_known).then(|| event.first_release()).flatten();
    if let Some(release) =
        began_on.filter(|release| found.basis != Basis::Installed || *release != found.release)
    {
        let mut facts = Facts::recorded(release, Basis::Named);
        // A signed-in account may have more models than the release ships with.
        if invocation.environment.codex_home.as_ref().is_some_and(|home| home.join("auth.json").exists()) {
            facts.doubt = facts.doubt.or(Some(Doubt::AccountListMissing));
        }
        invocation.workspace.change_inputs(|inputs| inputs.facts = vec![facts]);
        invocation.codex = None;
    }
    invocation.load([Target::Folder(folder)]);
    invocation.notes.iter().for_each(|note| tracing::info!(note));
    Ok(invocation)
}

fn errors_and_warnings(workspace: &Workspace) -> Vec<Finding> {
    let all = workspace.files().into_iter().flat_map(|file| workspace.findings(&file.real, Fixes::None));
    all.filter(|finding| finding.severity <= Severity::Warning).collect()
}

/// Guesses without a baseline: the call names the finding's file and writes its line, and the file just changed.
fn is_written_by(event: &Event, finding: &Finding) -> bool {
    let (file, command) = (&finding.file, event.command());
    let line = file.document.slice(file.document.lines_of(Span::at(finding.span.start))).trim();
    let age = file
        .real
        .metadata()
        .and_then(|metadata| metadata.modified())
        .map(|time| time.elapsed().unwrap_or_default());
    let adds_line =
        |added: &str| added.contains(line) && !(event.is_patch() && added.starts_with([' ', '-']));
    file.path.file_name().is_some_and(|name| command.contains(&*name.to_string_lossy()))
        && age.is_ok_and(|age| age < LONGEST_CALL)
        && command.lines().any(adds_line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_change_goes_to_the_call_that_likely_made_it() {
        let call_of = |&(thread, names_codex_file): &_| ToolCall {
            id: 0,
            thread,
            began: SystemTime::UNIX_EPOCH,
            names_codex_file,
            named_files: Vec::new(),
        };
        let (reader, writer, others_writer) = ((1, false), (1, true), (2, true));
        for (phase, call, others, expected) in [
            (Phase::Before, reader, &[][..], Reaction::Ignore),
            (Phase::Before, reader, &[others_writer], Reaction::Defer),
            (Phase::Before, reader, &[reader], Reaction::Defer),
            (Phase::Before, reader, &[writer], Reaction::Report),
            (Phase::After, reader, &[], Reaction::Report),
            (Phase::After, reader, &[others_writer], Reaction::Defer),
            (Phase::After, writer, &[others_writer], Reaction::Report),
        ] {
            assert_eq!(
                reaction(phase, &call_of(&call), &Vec::from_iter(others.iter().map(call_of))),
                expected
            );
        }
    }
}
