//! The set-ups that fixes are tried on.

use codex_agents_lsp::internals::codex::Release;
use codex_agents_lsp::internals::example::Example;
use codex_agents_lsp::internals::rules;

use super::case::{self, Case};
use super::random;

/// Slips that no conformance case has, each the end of an agent file.
const AGENT_SLIPS: [&str; 21] = [
    "nickname_candidates = 'Ada'",
    "model_verbosity = \"low",
    "model_verbosity = “low”",
    "features.shell_tool = False",
    "features.shell_tool = 0",
    "model_context_window = \"9000\"",
    "model_context_window = 9000.0",
    "compact_prompt = [\"Be\", \"brief\"]",
    r#"compact_prompt = "Say \"C:\src\"""#,
    "model_verbosity = \"lwo\"",
    "model_verbosity = 'low',",
    "verbosity = lwo",
    "compact_prompt = 'It's brief'",
    "compact_prompt = \"Be\nbrief\"",
    "project_doc_fallback_filenames = 'A.md'",
    "[model]\nname = 'gpt-6-luna'\nreasoning_effort = 'low'",
    "[reasoning]\neffort = 'low'",
    "[mcp_servers.x]\nenabled = false\ncommand = ['a', 'b']",
    "[mcp_servers.x]\nenabled = false\ncommand = 'a'\nargs = 'b c'",
    "model_reasoning_effort = 'extra high'",
    "system_prompt = \"Read all of the code, and then read all of it again.\"",
];

/// A name to tell it by, a set-up, and the release to check it for.
pub fn all(random_ones: u64) -> Vec<(String, Case, Release)> {
    let releases: [Release; 2] = ["0.177.4", "0.146.0"].map(|release| release.parse().unwrap());
    let mut all = Vec::new();
    for release in &releases {
        all.extend(case::all().into_iter().map(|(name, case)| (name, case, release.clone())));
    }
    let head = "# .codex/agents/scout.toml\nname = 'scout'\ndescription = 'd'\ndeveloper_instructions = 'i'";
    let slips = AGENT_SLIPS.map(|slip| (slip.to_owned(), format!("# ~/.codex/config.toml\n{head}\n{slip}")));
    for (name, text) in rules::all().map(|rule| (rule.name.to_owned(), rule.bad.to_owned())).chain(slips) {
        let example = Example::parse(&text);
        all.push((name, of_example(&example), example.release));
    }
    for (seed, release) in (0..random_ones).zip(releases.iter().cycle()) {
        all.push((format!("seed {seed}"), random::case(seed, release), release.clone()));
    }
    all
}

fn of_example(example: &Example) -> Case {
    let mut case = Case::default();
    for file in &example.files {
        let name = file
            .name
            .strip_prefix("~/")
            .map(|rest| format!("home/{rest}"))
            .or_else(|| file.name.strip_prefix('/').map(Into::into))
            .unwrap_or_else(|| format!("project/{}", file.name));
        if file.text.contains("{project}") {
            case.trust = "unset".into();
        }
        match &file.link {
            Some(target) => case.links.insert(name, target.clone()),
            None => case.files.insert(name, file.text.clone()),
        };
    }
    case
}
