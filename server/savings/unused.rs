//! Agents that never ran, and what it cost to list them in the parent's requests.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use super::Workload;
use crate::codex::agent::BUILT_IN;
use crate::codex::layers::LayerKind;
use crate::codex::roster::{Definition, State};
use crate::codex::{Setup, listing};
use crate::pricing::{Prices, Tokens};
use crate::usage::{RecordedThread, ThreadKind};
use crate::workspace::Workspace;

/// The project's own agents that no recorded session asked for, and whose files could simply be removed.
pub struct UnusedAgents {
    pub names: Vec<String>,
    pub files: Vec<PathBuf>,
    /// In dollars.
    pub saving: f64,
}

impl UnusedAgents {
    pub fn find(
        workspace: &Workspace,
        setup: &Setup,
        threads: &[RecordedThread],
        workload: &Workload,
        prices: &Prices,
    ) -> UnusedAgents {
        let mut asked_for = FxHashSet::default();
        for thread in threads {
            asked_for.extend(thread.refusals.iter().map(|refusal| refusal.agent.as_str()));
            if let ThreadKind::Agent(name) = &thread.kind {
                asked_for.insert(name);
            }
        }
        let definitions = setup.roster.definitions.iter();
        let unused: Vec<(&Definition, &Path)> = definitions
            .filter(|definition| !asked_for.contains(definition.name.as_str()))
            .filter_map(|definition| Some((definition, removable_file(setup, definition)?)))
            .collect();
        let mut saving = 0.0;
        for group in workload.groups.iter().filter(|group| group.kind == ThreadKind::Root) {
            let Some(there) = group.setup(workspace) else {
                continue;
            };
            let listed = unused.iter().filter_map(|(definition, path)| {
                there.roster.active(&definition.name).filter(|own| removable_file(there, own) == Some(path))
            });
            let each_request: u64 =
                listed.map(|definition| listing::tokens_of(there, definition) as u64).sum();
            // The listing is at the start of each request, so after a session's first it comes from the cache.
            let mut first_requests = group.runs;
            for mut spend in group.spends_on(group.thread_in(there).as_ref()) {
                let uncached = first_requests.min(spend.requests);
                first_requests -= uncached;
                let input = each_request.saturating_mul(spend.requests).min(spend.tokens.input);
                let cached = each_request.saturating_mul(spend.requests - uncached).min(input);
                spend.tokens = Tokens { input, cached, ..Tokens::default() };
                saving += spend.cost(prices).unwrap_or_default();
            }
        }
        UnusedAgents {
            names: unused.iter().map(|(definition, _)| definition.name.to_string()).collect(),
            files: unused.iter().map(|(_, path)| path.to_path_buf()).collect(),
            saving,
        }
    }
}

/// The agent's file, unless a config declares it, or removing it would bring back an agent that it shadows.
fn removable_file<'a>(setup: &Setup, definition: &'a Definition) -> Option<&'a Path> {
    let is_removable = definition.state == State::Active
        && setup.layers[definition.layer].kind == LayerKind::Project
        && definition.declaration.is_none()
        && definition.replaces.is_none()
        && !BUILT_IN.contains(&definition.name.as_str());
    definition.file.as_ref().filter(|_| is_removable).map(|agent| &*agent.file.path)
}
