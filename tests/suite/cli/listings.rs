//! `agents`, `models`, `explain`, completions and help.

use serde_json::json;

use super::{arguments, assert_has, run};
use crate::support::machine::Machine;
use crate::support::program::outcome_of;

const TEAM: &str = "
    # ~/.codex/config.toml
    model = 'gpt-6-astra'
    model_reasoning_effort = 'xhigh'
    # .codex/config.toml
    agents.default_subagent_model = 'gpt-6.1-terra'
    # .codex/agents/scout.toml
    AGENT
    model = 'gpt-5.6-luna'
    # .codex/agents/old.toml
    name = 'an-agent-whose-name-would-not-fit-in-a-narrow-terminal'
    description = 'Is old.'
    developer_instructions = 'Go.'
    model = 'gpt-5.4'
    # .codex/agents/broken.toml
    name = 'broken'";

/// At 80 columns, less the dates that move with the price table.
fn narrow(machine: &Machine, arguments: &[&str]) -> String {
    let text = outcome_of(machine.command(arguments).env("COLUMNS", "80")).stdout;
    assert!(text.lines().all(|line| line.chars().count() <= 80), "too wide:\n{text}");
    text.lines().take_while(|line| !line.contains("LiteLLM")).flat_map(|line| [line, "\n"]).collect()
}

#[test]
fn agents_is_a_tree_that_fits_the_terminal() {
    let machine = Machine::new(TEAM);
    insta::assert_snapshot!(narrow(&machine, &arguments("agents")));
    assert_has(&run(&machine, "agents").stdout, "an-agent-whose-name-would-not-fit-in-a-narrow-terminal");
}

#[test]
fn agents_as_json_has_the_parent_and_the_built_in_ones() {
    let report = Machine::new(TEAM).json(&arguments("agents"));
    let parent = &report["parent"];
    assert_eq!(
        json!([report["starts"], parent["model"], parent["effort"], parent["runtime"]]),
        json!([true, "gpt-6-astra", "xhigh", "v2"])
    );
    let worker = report["agents"].as_array().unwrap().iter().find(|agent| agent["name"] == "worker").unwrap();
    assert_eq!(json!([worker["model"], worker["spawns"]]), json!(["gpt-6.1-terra", true]));
    assert_eq!(report["dropped"][0]["name"], "broken");
}

#[test]
fn agents_says_why_nothing_spawns_and_what_is_skipped() {
    let machine = Machine::new("# .codex/config.toml\nmodel = 3");
    assert_has(&run(&machine, "agents").stdout, "won't start");
    machine.write("~/.codex/config.toml", "");
    assert_has(&run(&machine, "agents").stdout, "Codex skips .codex: your config doesn't trust it.");
}

#[test]
fn an_agent_is_explained_by_each_settings_chain() {
    let machine = Machine::new(TEAM);
    insta::assert_snapshot!(narrow(&machine, &arguments("agents --explain scout --os linux")));
    machine.write(".codex/agents/worker.toml", "name = 'worker'");
    assert_has(
        &run(&machine, "agents --explain worker").stdout,
        "Codex drops `worker` (.codex/agents/worker.toml:1): it has no `developer_instructions`.",
    );
    for (name, said) in [("scuot", "did you mean `scout`?"), ("broken", "Codex drops `broken`")] {
        let outcome = run(&machine, &format!("agents --explain {name}"));
        assert_eq!(outcome.code, 2);
        assert_has(&outcome.stderr, said);
    }
}

#[test]
fn models_says_which_can_be_a_subagent_on_this_release() {
    let machine = Machine::new("");
    insta::assert_snapshot!(narrow(&machine, &arguments("models --codex-version 0.146.0")));
    assert_has(&narrow(&machine, &arguments("models")), "gpt-5.6-luna → gpt-6-luna");
    let report = machine.json(&arguments("models"));
    let luna =
        report["models"].as_array().unwrap().iter().find(|model| model["slug"] == "gpt-5.6-luna").unwrap();
    assert_eq!(json!([luna["multi_agent_version"], luna["can_be_default_subagent"]]), json!(["v1", true]));
}

#[test]
fn explain_lists_the_rules_and_documents_each() {
    let machine = Machine::new("");
    assert_has(&narrow(&machine, &["explain"]), "sandbox-not-applied");
    assert_has(&machine.run(&["explain", "v1-model"]).stdout, "## v1-model\n\nSeverity: info.");
    assert_has(&machine.run(&["explain", "unkown-key"]).stderr, "did you mean `unknown-key`?");
}

#[test]
fn the_page_of_rules_is_current() {
    assert!(
        Machine::new("").run(&["explain", "--all"]).stdout == include_str!("../../../docs/rules.md"),
        "run `cargo run -- explain --all > docs/rules.md`"
    );
}

#[test]
fn help_has_examples_and_the_manual_has_every_flag() {
    let machine = Machine::new("");
    let manual = [
        include_str!("../../../docs/getting-started.md"),
        include_str!("../../../docs/checking.md"),
        include_str!("../../../docs/ci.md"),
        include_str!("../../../docs/troubleshooting.md"),
    ]
    .concat();
    for command in ["check", "agents", "models", "explain"] {
        let help = narrow(&machine, &[command, "--help"]);
        assert_has(&help, "Examples:");
        let words = help.split(|letter: char| !letter.is_ascii_lowercase() && letter != '-');
        for flag in words.filter(|word| word.starts_with("--")) {
            assert!(manual.contains(flag), "the manual lacks {flag}");
        }
    }
}

#[test]
fn each_shell_gets_completions() {
    let machine = Machine::new("");
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert_has(&machine.run(&["completions", shell]).stdout, "upgrade-to");
    }
}
