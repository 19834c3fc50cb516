//! What Codex resolves in the part of a set-up that a fix affects, to be compared before and after.

use std::path::Path;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::guards;
use super::trial::{Cause, Objection, Verdict};
use crate::codex::permissions::{Permissions, SANDBOX_MODE, SandboxMode};
use crate::codex::{Os, Setup};
use crate::core::compare::AgentState;
use crate::workspace::{Region, Workspace};

pub struct SetupState {
    pub files: Vec<Arc<Path>>,
    permissions: Permissions,
    pub parent: AgentState,
    /// By name, each with the real path of its file.
    agents: FxHashMap<String, (Option<Arc<Path>>, AgentState)>,
}

impl SetupState {
    pub fn of(workspace: &Workspace, region: &Region, with_agents: bool) -> SetupState {
        let view = workspace.view_of(region);
        let setup = view.setup_if_trusted();
        let (files, parent) = (workspace.files_in(region), AgentState::of_parent(view, setup));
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
        let (agents, permissions) = (agents.collect(), granted(setup));
        SetupState { files, permissions, parent, agents }
    }

    /// Bringing back what didn't work is safe. Changing what did work is not.
    pub fn changes_to(&self, after: &SetupState) -> Vec<Objection> {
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

/// A `sandbox_mode` that Codex can't read grants no more than the layers below it do.
fn granted(setup: &Setup) -> Permissions {
    let mut permissions = setup.permissions.clone();
    // What Windows holds back applies for a teammate, and here once a sandbox is set up.
    if permissions.lacks_sandbox {
        permissions = Permissions { lacks_sandbox: true, ..Permissions::resolve(&setup.config, Os::Linux) };
    }
    let written = setup.config.parts.iter().rev().filter_map(|part| part.kept.get(SANDBOX_MODE));
    let mut modes = written.map(|entry| entry.item.as_str().and_then(SandboxMode::named));
    if modes.next() == Some(None) {
        permissions.sandbox.value = modes.flatten().take(1).fold(permissions.sandbox.value, Ord::min);
    }
    permissions
}
