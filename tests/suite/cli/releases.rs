//! `--upgrade-to`, and several releases at once.

use serde_json::json;

use super::{arguments, assert_has, run};
use crate::support::machine::{AGENT, Machine};

const UPGRADE: &str = "check --codex-version 0.148.0 --upgrade-to 0.177.4";

const OWN_SERVER: &str = "
    # .codex/agents/scout.toml
    AGENT
    sandbox_mode = 'read-only'
    [mcp_servers.docs]
    command = 'docs'";

#[cfg(unix)]
#[test]
fn an_upgrade_names_what_changes_and_nothing_else() {
    let machine = Machine::new(&format!(
        "{OWN_SERVER}
        # .codex/config.toml
        agents.default_subagent_model = 'gpt-5.4-mini'
        # .codex/agents/linked.toml -> ../../linked.toml
        # ./linked.toml
        name = 'linked'
        description = 'Is a link.'
        developer_instructions = 'Go.'
        # .codex/agents/broken.toml
        name ="
    ));
    let expected = [
        ".codex/agents/linked.toml symlinked-agent",
        ".codex/agents/scout.toml ignored-key",
        ".codex/config.toml model-not-spawnable",
    ];
    assert_eq!(super::errors_and_warnings(&machine, UPGRADE), expected);
    let outcome = run(&machine, &format!("{UPGRADE} --format concise"));
    assert_eq!(outcome.code, 1);
    insta::assert_snapshot!(outcome.stdout);
}

#[test]
fn an_upgrade_reports_a_new_default_model_with_its_price() {
    let report = Machine::new("# .codex/agents/scout.toml\nAGENT").json(&arguments(UPGRADE));
    let changes = report["changes"]["agents"].as_array().unwrap();
    let scout = changes.iter().find(|change| change["name"] == "scout").unwrap();
    assert_eq!(
        json!([scout["before"]["model"], scout["before"]["price"]]),
        json!(["gpt-5.6-sol", [5.0, 30.0]])
    );
    assert_eq!(
        json!([scout["after"]["model"], scout["after"]["price"]]),
        json!(["gpt-6.3-astra", [8.0, 40.0]])
    );
}

#[test]
fn an_upgrade_reports_what_it_settles_and_passes_where_nothing_changes() {
    let machine = Machine::new("# .codex/config.toml\nagents.default_subagent_model = 'gpt-5.6-luna'");
    let settled = run(&machine, "check --codex-version 0.146.0 --upgrade-to 0.147.0");
    assert_has(&settled.stdout, "No longer: .codex/config.toml:1:33: error[model-not-spawnable]");
    let same = run(&machine, "check --codex-version 0.146.0 --upgrade-to 0.146.1");
    assert_eq!(
        same.stdout,
        "From Codex 0.146.0 to 0.146.1: no new errors or warnings in 1 file. \
         Not confirmed: `--upgrade-to` runs Codex only where it is given a path.\n"
    );
    assert_eq!([settled.code, same.code], [0, 0]);
    assert_eq!(run(&machine, &format!("{UPGRADE} --codex-version 0.149.0")).code, 2);
}

#[test]
fn on_mixed_releases_a_finding_names_those_that_have_it() {
    let machine = Machine::new(OWN_SERVER);
    let releases = |line: &str, rule: &str| {
        let report = machine.json(&arguments(&format!("{line} --os linux")));
        let findings = report["findings"].as_array().unwrap();
        json!(Vec::from_iter(findings.iter().filter(|one| one["rule"] == rule).map(|one| &one["releases"])))
    };
    for line in
        ["check --codex-version 0.148.0 --codex-version 0.177.4", "check --codex-version 0.177.4,0.148"]
    {
        assert_eq!(releases(line, "ignored-key"), json!([["0.177.4"]]));
        assert_eq!(releases(line, "sandbox-not-applied"), json!([["0.148.0", "0.177.4"]]));
    }
    assert_has(&run(&machine, "agents --codex-version 0.148,0.149").stderr, "this is for Codex 0.148.0");
}

#[test]
fn an_upgrade_counts_the_agents_that_change_alike() {
    let machine = Machine::new("");
    for number in 0..100 {
        machine
            .write(&format!(".codex/agents/{number}.toml"), AGENT.replace("scout", &format!("a{number:02}")));
    }
    assert_has(&run(&machine, UPGRADE).stdout, "\n  103 agents: a00, a01, a02, …\n    before: gpt-5.6-sol");
}

#[test]
fn an_error_that_an_unknown_release_makes_a_warning_is_neither_new_nor_gone() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\ncolor = 'red'");
    let report = machine.json(&arguments("check --codex-version 0.177.4 --upgrade-to 9.0.0"));
    assert_eq!(
        json!([report["findings"], report["resolved"], report["changes"]["agents"]]),
        json!([[], null, []])
    );
}

#[test]
fn an_upgrade_to_what_is_no_codex_is_an_error() {
    let machine = Machine::new("# ./notes.md");
    // Windows has no mark for a program, so there it is tried.
    let not_a_program = if cfg!(windows) { "could not be started" } else { "there is no program at" };
    for (target, said) in [("newest", "give a release such as"), ("./notes.md", not_a_program)] {
        let outcome = run(&machine, &format!("check --upgrade-to {target}"));
        assert_eq!(outcome.code, 2);
        assert_has(&outcome.stderr, said);
    }
}
