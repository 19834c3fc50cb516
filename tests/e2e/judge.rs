//! Real Codex as the judge of a set-up that is laid out under `Environment::under(root)`.

use std::path::Path;

use codex_agents_lsp::probe::{Launch, Observation, Spawn, observe};

use crate::installed;

pub fn launch(release: &str, root: &Path, cwd: &Path) -> Launch {
    Launch::new(&installed::codex(release), &root.join("home"), &root.join(cwd))
}

/// Spawns each agent in turn. `cwd` may be relative to the root. Codex doesn't read `root/etc`.
pub fn judge(release: &str, root: &Path, cwd: impl AsRef<Path>, agents: &[&str]) -> Observation {
    let spawns: Vec<_> = agents.iter().copied().map(Spawn::agent).collect();
    observe(&launch(release, root, cwd.as_ref()), &spawns).unwrap()
}
