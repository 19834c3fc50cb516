use super::*;
use crate::codex::disk::Disk;
use crate::testing::{AGENT, Fixture};

/// Fixes each case's file, under a parent whose effort is `ultra`, which Luna doesn't support.
#[track_caller]
fn assert_fixed(name: &str, allowed: Safety, cases: &[(&str, &str)]) {
    for (before, after) in cases {
        let mut fixture = Fixture::new(&format!(
            "# ~/.codex/config.toml\nmodel_reasoning_effort = 'ultra'\n# {name}\n{before}"
        ));
        let real = fixture.workspace.files().pop().unwrap().real.clone();
        let selection = Selection::up_to(allowed, Bounds::within(&real));
        Fixer::new(&mut fixture.workspace).fix_all(|_| vec![real.clone()], &selection);
        let fixed = fixture.workspace.disk.file(&real).unwrap();
        // The fixture appends a trust entry to the user's config.
        let own = fixed.document.text.split("[projects.\"").next().unwrap();
        assert_eq!(own.trim_end(), after.replace("AGENT", AGENT), "{before}");
    }
}

#[test]
fn an_agent_ends_on_the_model_and_effort_that_its_author_meant() {
    let meant = "AGENT\nmodel = \"gpt-6-luna\"\nmodel_reasoning_effort = \"low\"";
    let cases = [
        "AGENT\nmodel = \"gpt-6-luna\"\nreasoning_effort = \"low\"",
        "AGENT\nmodel = gpt-6-luna\neffort = low",
        "AGENT\nModel = \"gpt-6-luna\"\nmodelReasoningEffort = \"low\"",
        "AGENT\nmodel = \"gpt-6-lnua\"\nmodel_reasoning_effort = \"minimal\"",
    ];
    assert_fixed(".codex/agents/scout.toml", Safety::Unsafe, &cases.map(|before| (before, meant)));
}

#[test]
fn a_value_keeps_its_meaning_or_stays_as_it_is() {
    let server = "[mcp_servers.x]\ncommand = \"npx\"\nargs = [\"-y\", \"x\"]";
    let cases = [
        ("[mcp_servers.x]\ncommand = ['npx', '-y', 'x']", server),
        (
            "[mcp_servers.x]\nurl = 'http://u'\nheaders = {}",
            "[mcp_servers.x]\nurl = 'http://u'\nhttp_headers = {}",
        ),
        ("[agents]\nmax_thread = 4", "[agents]\nmax_concurrent_threads_per_session = 4"),
        (
            "[agents]\nmodel = 'gpt-6-luna'\nreasoning_effort = 'xhigh'",
            "[agents]\ndefault_subagent_model = 'gpt-6-luna'\ndefault_subagent_reasoning_effort = 'xhigh'",
        ),
        ("model = ['a', 'b']", "model = ['a', 'b']"),
        ("api_key = 'abc'", "api_key = 'abc'"),
        ("[mcp.servers.x]\ncommand = 'x'", "[mcp_servers.x]\ncommand = 'x'"),
    ];
    assert_fixed(".codex/config.toml", Safety::Unsafe, &cases);
}

#[test]
fn no_guess_grants_trust_or_full_access_or_drops_a_provider() {
    let (misplaced, misspelt) =
        ("[projects.a]\nsandbox_mode = 'danger-full-access'", "model_provider = 'opnai'");
    let cases = [
        ("[projects.a]\ntrust_level = 'not trusted'", "[projects.a]\ntrust_level = 'not trusted'"),
        ("sandbox_mode = 'access'", "sandbox_mode = 'access'"),
        ("approval_policy = 'Never'", "approval_policy = 'Never'"),
        (misplaced, misplaced),
        (misspelt, misspelt),
    ];
    assert_fixed("~/.codex/config.toml", Safety::Unsafe, &cases);
}

#[test]
fn a_safe_fix_mends_the_syntax_and_leaves_the_key() {
    let cases = [("AGENT\nthinking = low", "AGENT\nthinking = \"low\""), ("AGENT\ncolor = red", "AGENT")];
    assert_fixed(".codex/agents/scout.toml", Safety::Safe, &cases);
}
