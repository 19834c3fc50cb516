//! Real Codex as the judge of a set-up that is laid out under `Environment::under(root)`.

mod tests;

use std::fs;
use std::path::Path;

use codex_agents_lsp::internals::probe::{Launch, Observation, Spawn, observe};
use tempfile::TempDir;

use crate::installed;

const CONFIG: &str = "home/.codex/config.toml";
const MODELS: [&str; 3] = ["gpt-5.6-luna", "gpt-5.6-terra", "gpt-5.6-sol"];

/// A home with this config, and agents `a0`, `a1` and so on that pin `MODELS` in turn.
pub fn home_with_agents(config: &str, agents: usize) -> TempDir {
    let root = TempDir::new().unwrap();
    let folder = root.path().join("home/.codex/agents");
    fs::create_dir_all(&folder).unwrap();
    fs::create_dir(root.path().join("project")).unwrap();
    fs::write(root.path().join(CONFIG), config).unwrap();
    for (index, model) in MODELS.iter().cycle().take(agents).enumerate() {
        let text = format!(
            "name = 'a{index}'\ndescription = 'd'\ndeveloper_instructions = 'MARK_OWN'\nmodel = '{model}'"
        );
        fs::write(folder.join(format!("a{index}.toml")), text).unwrap();
    }
    root
}

pub fn launch(release: &str, root: &Path, cwd: &Path) -> Launch {
    Launch::new(&installed::codex(release), &root.join("home"), &root.join(cwd))
}

/// Spawns each agent in turn. `cwd` may be relative to the root. Codex doesn't read `root/etc`.
pub fn judge(release: &str, root: &Path, cwd: impl AsRef<Path>, agents: &[&str]) -> Observation {
    let spawns: Vec<_> = agents.iter().copied().map(Spawn::agent).collect();
    observe(&launch(release, root, cwd.as_ref()), &spawns).unwrap()
}

/// Changes the real rollouts under a root to have read 100,000 tokens a request: the judge's model reports none.
pub fn raise_tokens(root: &Path) {
    let entries = ignore::WalkBuilder::new(root.join("home/.codex/sessions")).standard_filters(false).build();
    for rollout in entries.flatten().map(ignore::DirEntry::into_path).filter(|path| path.is_file()) {
        let raise = |text: String, key| text.replace(&format!("\"{key}\":0"), &format!("\"{key}\":100000"));
        let text = fs::read_to_string(&rollout).unwrap();
        fs::write(rollout, ["input_tokens", "total_tokens"].into_iter().fold(text, raise)).unwrap();
    }
}
