//! Real Codex judges each row of the table of translations: it does what the author wanted after the fix, and not before.

use std::process::Command;

use codex_agents_lsp::internals::analysis::translations::TRANSLATIONS;
use codex_agents_lsp::internals::codex::keys::Scope::{self, Agent, Config};
use serde_json::json;

use super::intent::{SERVER, fault, fix_in_bulk, sandbox};
use crate::conformance::case::Case;
use crate::conformance::observed::Observed;
use crate::conformance::{assert_none, in_parallel};
use crate::installed::NEWEST;
use crate::live::Codex;

const PROMPT: &str = "Answer in Latin.";

/// A row's kind of file and key, a file that has the key, and whether Codex does what its author wanted.
type Row = (Scope, &'static str, &'static str, fn(&Observed) -> bool);

const ROWS: [Row; TRANSLATIONS.len() - 1] = [
    (Agent, "instructions", "instructions = 'PROMPT'", is_instructed),
    (Agent, "instructions.text", "[instructions]\ntext = 'PROMPT'", is_instructed),
    (Agent, "system_prompt", "system_prompt = 'PROMPT'", is_instructed),
    (Agent, "prompt", "prompt = 'PROMPT'", is_instructed),
    (
        Agent,
        "reasoning_effort",
        "developer_instructions = 'i'\nreasoning_effort = 'xhigh'",
        child_is_on_xhigh,
    ),
    (Agent, "effort", "developer_instructions = 'i'\neffort = 'xhigh'", child_is_on_xhigh),
    (Config, "reasoning_effort", "reasoning_effort = 'xhigh'", |seen| parent_effort(seen) == Some("xhigh")),
    (Config, "sandbox", "sandbox = 'read-only'", |seen| sandbox(seen) == Some("read-only")),
    (Config, "sandbox.mode", "[sandbox]\nmode = 'read-only'", |seen| sandbox(seen) == Some("read-only")),
    (Config, "features.web_search_request", "[features]\nweb_search_request = true", |seen| {
        seen.fatal.is_none() && seen.warnings.is_empty()
    }),
    (Config, "agents.model", "[agents]\nmodel = 'gpt-6-luna'", only_child_is_on_luna),
    (Config, "agents.default_model", "[agents]\ndefault_model = 'gpt-6-luna'", only_child_is_on_luna),
    (
        Config,
        "agents.model_reasoning_effort",
        "[agents]\nmodel_reasoning_effort = 'xhigh'",
        child_is_on_xhigh,
    ),
    (Config, "agents.reasoning_effort", "[agents]\nreasoning_effort = 'xhigh'", child_is_on_xhigh),
    (
        Config,
        "agents.*.config_file",
        "[agents.scout]\ndescription = 'd'\nconfig_file = '.codex/roles/scout.toml'",
        only_child_is_on_luna,
    ),
    (Config, "mcp.servers", "[mcp.servers.x]\nSERVER", |seen| seen.session.saw.contains_key("server")),
    (
        Config,
        "mcp_servers.*.command",
        "[mcp_servers.x]\ncommand = ['sh', '-c', 'echo > ../saw-server']",
        |seen| seen.session.saw.contains_key("server"),
    ),
    (Config, "mcp_servers.*.disabled", "[mcp_servers.x]\nSERVER\ndisabled = true", |seen| {
        seen.fatal.is_none() && seen.session.saw.is_empty()
    }),
    (
        Config,
        "mcp_servers.*.headers",
        "[mcp_servers.x]\nurl = 'http://127.0.0.1:18080/mcp'\nheaders = { Authorization = 'Bearer ours' }",
        |seen| seen.session.requests.contains("/mcp Bearer ours"),
    ),
    (
        Config,
        "mcp_servers.*.environment",
        "[mcp_servers.x]\nSERVER\nenvironment = { MY_PATH = '/data' }",
        |seen| seen.session.saw.get("server").is_some_and(|saw| saw == "path=/data"),
    ),
];

/// Codex drops an agent that lacks `developer_instructions`, so a child shows that the text is there.
fn is_instructed(seen: &Observed) -> bool {
    seen.child.is_some()
}

fn parent_effort(seen: &Observed) -> Option<&str> {
    seen.parent.as_ref()?.effort.as_deref()
}

fn child_is_on_xhigh(seen: &Observed) -> bool {
    seen.child.as_ref().is_some_and(|child| child.effort.as_deref() == Some("xhigh"))
        && parent_effort(seen) != Some("xhigh")
}

fn only_child_is_on_luna(seen: &Observed) -> bool {
    [&seen.parent, &seen.child].map(|thread| thread.as_ref().is_some_and(|it| it.model == "gpt-6-luna"))
        == [false, true]
}

fn case_of(scope: Scope, text: &str) -> Case {
    let text = text.replace("SERVER", SERVER).replace("PROMPT", PROMPT);
    let agent = format!("name = 'scout'\ndescription = 'd'\n{text}");
    let role = ("project/.codex/roles/scout.toml", "model = 'gpt-6-luna'");
    let case = match scope {
        Agent => Case::of(&[("project/.codex/agents/scout.toml", &agent)]),
        Config => Case::of(&[("project/.codex/config.toml", &text), role]),
    };
    let spawn =
        if scope == Agent || text.contains("scout") { json!({ "agent_type": "scout" }) } else { json!({}) };
    Case { spawn, ..case }
}

#[test]
fn each_translation_gives_the_author_what_they_wanted() {
    let in_sessions = TRANSLATIONS.iter().filter(|row| row.1 != "analytics");
    assert!(ROWS.iter().map(|row| (row.0, row.1)).eq(in_sessions.map(|row| (row.0, row.1))));
    assert_none(in_parallel(&ROWS, |&(scope, key, text, wanted)| {
        fault(key, &case_of(scope, text), fix_in_bulk, wanted)
    }));
}

/// A test's session turns analytics off by a flag, which hides the file's value.
#[test]
fn the_switch_for_analytics_loads_once_it_is_translated() {
    let codex = Codex::installed(NEWEST);
    let site = codex.lay_out(&Case::of(&[("home/.codex/config.toml", "analytics = false")]));
    let loads = || {
        let mut command = Command::new(&codex.binary);
        command.args(["features", "list"]).env_clear().env("CODEX_HOME", site.codex_home());
        command.current_dir(&site.cwd).output().unwrap().status.success()
    };
    let before = loads();
    fix_in_bulk(&site);
    assert_eq!((before, loads()), (false, true));
}
