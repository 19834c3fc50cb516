//! `config`, and `agents --explain`.

use serde_json::json;

use super::{arguments, assert_has, run};
use crate::support::machine::Machine;

const LAYERED: &str = "
    # ~/.codex/config.toml
    model = 'gpt-6.2-sol'
    sandbox_mode = 'danger-full-access'
    agents.max_threads = 3
    mcp_servers.docs = { command = 'npx', args = ['-y', 'docs', '--key', 'abc'], env = { A = 'bcd' }, enabled = false }
    # .codex/config.toml
    sandbox_mode = 'read-only'
    notify = ['say']
    vendor = 'Zq7x'
    # .codex/agents/scout.toml
    AGENT
    approval_policy = 'never'";

#[test]
fn a_key_has_its_value_and_every_layer_that_sets_it() {
    let machine = Machine::new(LAYERED);
    let file = |name| machine.path(name).to_str().unwrap().to_owned();
    assert_eq!(
        machine.json(&arguments("config sandbox_mode"))["settings"],
        json!([{
            "key": "sandbox_mode", "value": "read-only", "file": file(".codex/config.toml"), "line": 1,
            "overridden": [{ "value": "danger-full-access", "file": file("~/.codex/config.toml"), "line": 2 }],
        }])
    );
    insta::assert_snapshot!(run(&machine, "config sandbox_mode").stdout, @r#"
    sandbox_mode = "read-only"
         "danger-full-access"  ~/.codex/config.toml:2
      →  "read-only"           .codex/config.toml:1
    "#);
    assert_has(&run(&machine, "config agents.max_threads").stdout, "max_concurrent_threads_per_session = 3");
}

#[test]
fn secrets_are_masked_and_what_codex_ignores_is_kept_apart() {
    let machine = Machine::new(LAYERED);
    let report = machine.json(&arguments("config"));
    let pairs = |list: &str| {
        let rows = report[list].as_array().unwrap().iter().filter(|row| row["key"] != "sandbox_mode");
        let rows = rows.map(|row| format!("{} {}", row["key"].as_str().unwrap(), row["value"]));
        Vec::from_iter(rows.filter(|row| !row.starts_with("projects")))
    };
    assert_eq!(
        pairs("settings"),
        [
            "agents.max_concurrent_threads_per_session 3",
            r#"mcp_servers.docs.args ["***","***","***","***"]"#,
            r#"mcp_servers.docs.command "npx""#,
            "mcp_servers.docs.enabled false",
            r#"mcp_servers.docs.env.A "***""#,
            r#"model "gpt-6.2-sol""#,
        ]
    );
    assert_eq!(pairs("ignored"), [r#"notify ["say"]"#, r#"vendor "***""#]);
    assert_has(&run(&machine, "config notify").stdout, "a project's config can't set it");
}

#[test]
fn a_key_that_is_not_set_differs_from_one_that_does_not_exist() {
    let machine = Machine::new(LAYERED);
    let unset = run(&machine, "config approval_policy");
    assert_eq!(
        (unset.code, &*unset.stdout),
        (0, "`approval_policy` is not set, so Codex uses its default, `on-request`.\n")
    );
    for (key, said) in [("sandbox_mod", "did you mean `sandbox_mode`?"), ("a..b", "is not a key")] {
        let outcome = run(&machine, &format!("config {key}"));
        assert_eq!(outcome.code, 2);
        assert_has(&outcome.stderr, said);
    }
}

#[test]
fn the_parent_and_each_agent_have_their_sandbox_and_approvals_explained() {
    let machine = Machine::new(LAYERED);
    let parent = run(&machine, "agents --explain parent").stdout;
    assert_has(&parent, "Model: gpt-6.2-sol");
    assert_has(&parent, "Sandbox: read-only, network off");
    assert_eq!(machine.json(&arguments("agents --explain parent"))["parent"]["sandbox"], "read-only");
    let scout = run(&machine, "agents --explain scout").stdout;
    assert_has(&scout, "Approvals: on-request");
    assert_has(&scout, "its own, ignored  .codex/agents/scout.toml:4");
}

#[test]
fn an_agent_that_codex_does_not_offer_comes_with_the_reason() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\ncolor = 'red'");
    let reason = || run(&machine, "agents --explain scout").stderr;
    assert_has(&reason(), "(.codex/agents/scout.toml:1): line 4 has an unknown key");
    machine.write("~/.codex/config.toml", "");
    assert_has(&reason(), "your config has no trust entry");
}
