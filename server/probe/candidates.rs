//! The agents to probe, the prediction for each, and which agents can share one spawn.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::SpawnOutcome;
use crate::codex::agent::AgentFile;
use crate::codex::roster::Definition;
use crate::codex::{Setup, tier};

#[derive(Clone, Default)]
pub struct ProbedAgent {
    pub name: String,
    /// The files that define an agent of this name.
    pub files: Vec<PathBuf>,
    /// Whether one plain file alone defines it: there is no `[agents]` table, link or second definition.
    pub is_lone_file: bool,
    pub predicted: SpawnOutcome,
}

/// Every agent that Codex should offer, and then those that it should drop.
pub fn of(setup: &Setup) -> Vec<ProbedAgent> {
    let starts = setup.starts();
    let permissions = &setup.permissions;
    // With no sandbox in the configs, `codex exec` has a default of its own.
    let is_known = permissions.sandbox.place.is_some() && !permissions.has_custom_profile();
    let sandbox = (is_known || permissions.lacks_sandbox).then(|| permissions.sandbox.value.name());
    let offered = setup.agents().into_iter().map(|agent| {
        let thread = Some(&agent.thread).filter(|_| agent.spawns());
        let predicted = SpawnOutcome {
            spawns: thread.is_some(),
            model: thread.map(|thread| thread.model.value.to_string()),
            effort: thread.and_then(|thread| thread.effort()).map(str::to_owned),
            tier: thread.and_then(|thread| thread.tier.as_ref()).map(|tier| {
                match tier::is_fast(&tier.value) {
                    true => "priority".to_owned(),
                    false => tier.value.to_string(),
                }
            }),
            sandbox: thread.and(sandbox).map(str::to_owned),
            dropped: false,
        };
        ProbedAgent {
            name: agent.name.to_owned(),
            is_lone_file: agent.definition.is_some(),
            predicted,
            files: Vec::new(),
        }
    });
    let mut all: Vec<ProbedAgent> = offered.collect();
    let mut places: FxHashMap<String, usize> = all.iter().map(|agent| agent.name.clone()).zip(0..).collect();
    for definition in &setup.roster.definitions {
        let place = *places.entry(definition.name.to_string()).or_insert_with(|| {
            all.push(ProbedAgent { name: definition.name.to_string(), ..ProbedAgent::default() });
            all.len() - 1
        });
        // Under a profile, a file can load as declared and be dropped as discovered, under another name.
        let is_own = |agent: &&Arc<AgentFile>| {
            let others_drop = |other: &Definition| other.is_dropped() && other.name != definition.name;
            definition.is_dropped() || !setup.roster.in_file(&agent.file.real).any(others_drop)
        };
        let candidate = &mut all[place];
        candidate
            .files
            .extend(definition.file.iter().filter(is_own).map(|agent| agent.file.path.to_path_buf()));
        candidate.predicted.dropped |= starts && definition.is_dropped();
        let is_plain = |agent: &Arc<AgentFile>| !agent.is_link;
        candidate.is_lone_file &= candidate.files.iter().all(|file| *file == candidate.files[0])
            && definition.declaration.is_none()
            && definition.file.as_ref().is_some_and(is_plain)
            && !definition.is_dropped();
    }
    all
}

/// For each agent, the index of the first agent that differs from it only by name.
///
/// `settings` gives the lines of an agent's scratch copy without its names, so the grouping rests on what Codex is
/// given, and not on our prediction.
pub fn first_alike<'a>(
    agents: &'a [ProbedAgent],
    settings: impl Fn(&ProbedAgent) -> Option<Vec<&'a str>>,
) -> Vec<usize> {
    let mut firsts: FxHashMap<(Option<&Path>, Vec<&str>), usize> = FxHashMap::default();
    let first = |(index, agent): (usize, &'a ProbedAgent)| {
        let settings = agent.is_lone_file.then(|| settings(agent)).flatten();
        settings.map_or(index, |settings| *firsts.entry((agent.files[0].parent(), settings)).or_insert(index))
    };
    agents.iter().enumerate().map(first).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{AGENT, Fixture};

    #[test]
    fn the_sandbox_is_predicted_for_the_system() {
        for (more, sandbox) in [("", "read-only"), ("windows.sandbox = 'elevated'", "workspace-write")] {
            let fixture = Fixture::new(&format!(
                "# os windows\n# .codex/config.toml\nsandbox_mode = 'workspace-write'\n{more}"
            ));
            let agents = of(fixture.workspace.views().next().unwrap().setup());
            assert_eq!(agents[0].predicted.sandbox.as_deref(), Some(sandbox));
        }
    }

    #[test]
    fn only_lone_files_in_one_folder_share_a_spawn() {
        let file = |path: &str, name: &str| format!("# {path}.toml\n{}\n", AGENT.replace("scout", name));
        let files = [
            file(".codex/agents/a", "a"),
            file(".codex/agents/b", "b"),
            file(".codex/agents/deep/c", "c"),
            file(".codex/agents/d", "d"),
            file("~/.codex/agents/d", "d"),
        ];
        let fixture = Fixture::new(&files.concat());
        let agents = of(fixture.workspace.views().next().unwrap().setup());
        assert_eq!(first_alike(&agents, |_| Some(Vec::new())), [0, 0, 2, 3, 4, 5, 6]);
    }
}
