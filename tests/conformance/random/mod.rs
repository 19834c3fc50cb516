//! Random set-ups. A seed and a release always give the same one.

mod session;

use codex_agents_lsp::internals::codex::{Release, recorded};
use fastrand::Rng;

use super::case::Case;
use super::spelling::{Pair, spelt};

const NAMES: [&str; 5] = ["scout", "scout", "ranger", "explorer", "default"];
const EFFORTS: [&str; 9] = ["low", "medium", "high", "high", "xhigh", "max", "ultra", "minimal", "hgih"];
const ODD_MODELS: [&str; 6] =
    ["sonnet", "gpt-5.6-tera", "gpt-5.4", "gpt-5.6-luna-2026", "openai/gpt-5.5", "GPT-5.5"];

/// One setting a line. Some are valid, some do nothing, and some stop Codex or drop the agent.
const CONFIG_EXTRAS: &str = r#"agents.enabled = false
agents.enabled = true
agents.max_depth = 0
agents.max_depth = 2
agents.max_threads = 2
agents.max_concurrent_threads_per_session = 4
features.multi_agent = false
features.collab = true
features.multi_agent_v2 = true
features.multi_agent_v2 = false
features.multi_agent_v2.enabled = true
features.multi_agent_v2.max_concurrent_threads_per_session = 3
service_tier = "fast"
sandbox_mode = "read-only"
sandbox_mode = "workspace-write"
sandbox_mode = "danger-full-access"
approval_policy = "on-request"
model_verbosity = "low"
modle_verbosity = "low"
default_subagent_model = "gpt-5.6-terra"
profiles.old.model = "gpt-5.5"
mcp_servers.docs = { command = "true", enabled = false }"#;

const CONFIG_FAULTS: &str = r#"agents.max_threads = 0
agents.max_depth = "2"
agents.default_model = "gpt-5.6-terra"
agents.model_verbosity = "low"
features.multi_agent_v2.max_threads = 4
features.multi_agent_v2.max_concurrent_threads_per_session = 1
features.multi_agent = "true"
approval_policy = "untrusted"
sandbox_mode = "readonly"
model_verbosity = 3
model_verbosity = low
model_instructions_file = "gone.md"
profile = "old"
mcp_servers.docs = { enabled = false }"#;

const AGENT_EXTRAS: &str = r#"sandbox_mode = "read-only"
approval_policy = "never"
service_tier = "fast"
model_verbosity = "low"
web_search = "disabled"
nickname_candidates = ["Ada", "Red Fox"]
features.shell_tool = false
sandbox_workspace_write.network = true
agents.default_subagent_model = "gpt-5.6-terra"
mcp_servers.docs = { command = "true", enabled = false }"#;

const AGENT_FAULTS: &str = r#"color = "blue"
reasoning_effort = "high"
tools = ["Read", "Grep"]
skills = ["review"]
sandbox_mode = "readonly"
approval_policy = "untrusted"
nickname_candidates = []
nickname_candidates = "Ada"
nickname_candidates = ["Ada", "Zoë"]
model = ""
model = 5.6
model = gpt-5.6-terra
model_instructions_file = "gone.md"
model_provider = "undefined"
description = " "
developer_instructions = "Match \d+ in C:\src"
features.shell_tool = "false"
mcp_servers.docs = { enabled = false }"#;

struct Generator {
    rng: Rng,
    /// Whether to draw what only a session can judge: tiers, providers and requirements.
    for_session: bool,
    release: Release,
    models: Vec<String>,
    case: Case,
}

/// For `codex exec`.
pub fn case(seed: u64, release: &Release) -> Case {
    generated(seed, release, false)
}

pub fn session_case(seed: u64, release: &Release) -> Case {
    generated(seed, release, true)
}

fn generated(seed: u64, release: &Release, for_session: bool) -> Case {
    let models = recorded::catalog(release).models.into_iter().map(|model| model.slug).collect();
    let case = Case { trust: "unset".into(), ..Case::default() };
    let mut generator =
        Generator { rng: Rng::with_seed(seed), for_session, release: release.clone(), models, case };
    generator.layers();
    generator.case
}

/// Sets a key, in place of any that it would clash with.
fn set(pairs: &mut Vec<Pair>, key: &str, value: &str) {
    let is_under = |inner: &str, outer: &str| format!("{inner}.").starts_with(&format!("{outer}."));
    pairs.retain(|(other, _)| !is_under(other, key) && !is_under(key, other));
    pairs.push((key.into(), value.into()));
}

fn set_text(pairs: &mut Vec<Pair>, key: &str, text: &str) {
    set(pairs, key, &format!("\"{text}\""));
}

impl Generator {
    fn chance(&mut self, percent: u8) -> bool {
        self.rng.u8(..100) < percent
    }

    fn pick<'a>(&mut self, words: &[&'a str]) -> &'a str {
        words[self.rng.usize(..words.len())]
    }

    fn maybe_line(&mut self, percent: u8, pairs: &mut Vec<Pair>, lines: &str) {
        if self.chance(percent) {
            let (key, value) = self.pick(&lines.lines().collect::<Vec<_>>()).split_once(" = ").unwrap();
            set(pairs, key, value);
        }
    }

    fn maybe_model(&mut self, percent: u8, pairs: &mut Vec<Pair>, key: &str) {
        let model = match self.rng.u8(..10) {
            0 => self.pick(&ODD_MODELS).to_owned(),
            1 | 2 => "gpt-5.6-luna".to_owned(),
            _ => self.rng.choice(&self.models).unwrap().clone(),
        };
        if self.chance(percent) {
            set_text(pairs, key, &model);
        }
    }

    fn maybe_effort(&mut self, percent: u8, pairs: &mut Vec<Pair>, key: &str) {
        if self.chance(percent) {
            set_text(pairs, key, self.pick(&EFFORTS));
        }
    }

    fn write(&mut self, path: String, pairs: &[Pair]) {
        let text = spelt(&mut self.rng, pairs);
        self.case.files.insert(path, text);
    }

    fn layers(&mut self) {
        let mut trust = Vec::new();
        if self.for_session {
            self.provider(&mut trust);
        }
        let provider_lines = trust.len();
        match self.rng.u8(..10) {
            0 => {}
            1 => set_text(&mut trust, r#"projects."{project}".trust_level"#, "untrusted"),
            _ => set_text(&mut trust, r#"projects."{project}".trust_level"#, "trusted"),
        }
        if self.chance(25) {
            self.case.cwd = "project/sub".into();
            self.layer("project/sub/.codex", "config.toml", Vec::new());
            if self.chance(30) {
                set_text(
                    &mut trust,
                    r#"projects."{project}/sub".trust_level"#,
                    self.pick(&["trusted", "untrusted"]),
                );
            }
        }
        // The terminal interface would ask about a folder that isn't trusted.
        let entries = &trust[provider_lines..];
        let is_trusted = entries.first().is_some_and(|(key, _)| !key.contains("/sub"))
            && entries.iter().all(|(_, level)| level == "\"trusted\"");
        self.layer("home/.codex", "config.toml", trust);
        if self.for_session {
            self.case.terminal = is_trusted && self.chance(50);
            self.requirements();
        }
        if self.chance(15) && (!self.for_session || self.case.terminal) {
            self.case.args = vec!["--profile".into(), "work".into()];
            self.config("home/.codex", "work.config.toml", Vec::new());
        }
        if self.chance(85) {
            self.layer("project/.codex", "config.toml", Vec::new());
        }
    }

    fn layer(&mut self, folder: &str, config: &str, pairs: Vec<Pair>) {
        for _ in 0..self.rng.usize(..3) {
            let path = format!("{folder}/agents/{}.toml", self.pick(&["a", "b", "scout", "deep/c"]));
            self.agent(path, false);
        }
        if folder.starts_with("home") || self.chance(60) {
            self.config(folder, config, pairs);
        }
    }

    fn config(&mut self, folder: &str, name: &str, mut pairs: Vec<Pair>) {
        self.maybe_model(45, &mut pairs, "model");
        self.maybe_effort(25, &mut pairs, "model_reasoning_effort");
        self.maybe_model(22, &mut pairs, "agents.default_subagent_model");
        self.maybe_effort(10, &mut pairs, "agents.default_subagent_reasoning_effort");
        self.maybe_line(45, &mut pairs, CONFIG_EXTRAS);
        self.maybe_line(25, &mut pairs, CONFIG_EXTRAS);
        self.maybe_line(8, &mut pairs, CONFIG_FAULTS);
        if self.for_session {
            self.maybe_line(25, &mut pairs, session::SETTINGS);
        }
        if self.chance(25) {
            self.declaration(folder, &mut pairs);
        }
        self.write(format!("{folder}/{name}"), &pairs);
    }

    fn declaration(&mut self, folder: &str, pairs: &mut Vec<Pair>) {
        let table = format!("agents.{}", self.pick(&NAMES));
        if self.chance(80) {
            set_text(pairs, &format!("{table}.description"), "Declared.");
        }
        self.maybe_model(8, pairs, &format!("{table}.model"));
        if self.chance(80) {
            let path = self.pick(&["roles/r.toml", "./agents/a.toml", "../.codex/roles/s.toml"]);
            let mistaken = if self.chance(10) { ".codex/" } else { "" };
            set_text(pairs, &format!("{table}.config_file"), &format!("{mistaken}{path}"));
            self.agent(
                format!("{folder}/{}", path.trim_start_matches("./").trim_start_matches("../.codex/")),
                true,
            );
        }
    }

    fn agent(&mut self, path: String, is_declared: bool) {
        let mut pairs = Vec::new();
        let instructions = if self.chance(94) { "developer_instructions" } else { "instructions" };
        for (key, text) in
            [("name", self.pick(&NAMES)), ("description", "Reads code."), (instructions, "Find it.")]
        {
            if self.chance(if is_declared { 40 } else { 95 }) {
                set_text(&mut pairs, key, text);
            }
        }
        self.maybe_model(60, &mut pairs, "model");
        self.maybe_effort(35, &mut pairs, "model_reasoning_effort");
        self.maybe_line(30, &mut pairs, AGENT_EXTRAS);
        self.maybe_line(18, &mut pairs, AGENT_FAULTS);
        if self.case.files.contains_key(&path) || self.case.links.contains_key(&path) {
            return;
        }
        if self.chance(5) && cfg!(unix) {
            let kept = format!("kept/{}.toml", self.case.links.len());
            self.case.links.insert(path.clone(), "../".repeat(path.matches('/').count()) + &kept);
            return self.write(kept, &pairs);
        }
        self.write(path, &pairs);
    }
}
