//! Inputs on which a guess would do harm.

use super::check;
use super::intent::{By, assert_fixed, assert_untouched};
use crate::support::machine::{AGENT, Machine};
use crate::{PROJECT_CONFIG, SCOUT};

const HEAD: &str = "name = 'a'\ndescription = 'd'\n";

#[test]
fn a_broken_string_loses_no_line_and_gains_no_comment() {
    let lines = "Use these:\ncolor = \"blue\"\nicon = \"star\"\nNo others.";
    let (open, closed) = (
        format!("{HEAD}developer_instructions = \"{lines}\""),
        format!("{HEAD}developer_instructions = \"\"\"{lines}\"\"\""),
    );
    let remark =
        "name = 'a'\ndeveloper_instructions = 'i'\ndescription = \"For \"review\" work.\"  # see \"docs\"";
    assert_fixed(
        SCOUT,
        By::Hand,
        &[(&open, &closed), (remark, &remark.replace("\"review\"", r#"\"review\""#))],
    );
}

#[test]
fn an_archived_copy_is_not_repaired_into_the_winner() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\nmodel = 'gpt-6-luna'");
    let (archived, copy) = (".codex/agents/_old/scout.toml", AGENT.replace("developer_", ""));
    machine.write(archived, &copy);
    let report = check(&machine, "--fix --unsafe-fixes", false).stdout;
    assert_eq!(machine.read(archived), copy);
    assert!(report.contains("manual fix: Rename to `developer_instructions`"), "{report}");
}

#[test]
fn no_key_is_taken_away_or_given_to_another_owner() {
    assert_untouched(SCOUT, &["AGENT\nedit = false", "AGENT\nconstraints = ['Never push to main']"]);
    assert_untouched(PROJECT_CONFIG, &["[mcp_servers.x]\nurl = 'https://x.example'\ntimeout_ms = 5000"]);
}

#[test]
fn a_value_keeps_its_meaning() {
    let server = "[mcp_servers.x]\nurl = 'https://x.example'\ndisabled_tools = ";
    let list = [format!("{server}\"['rm', 'drop']\""), format!("{server}['rm', 'drop']")];
    assert_fixed(PROJECT_CONFIG, By::Fix, &[(&list[0], &list[1])]);
    assert_fixed(
        PROJECT_CONFIG,
        By::UnsafeFixes,
        &[
            ("analytics = false", "analytics.enabled = false"),
            (
                "[agents]\nmodel = 'gpt-6-luna'\nmodel_reasoning_effort = 'max'",
                "[agents]\ndefault_subagent_model = 'gpt-6-luna'\ndefault_subagent_reasoning_effort = 'max'",
            ),
        ],
    );
}

#[test]
fn a_setting_does_not_move_to_a_file_that_another_agent_shares() {
    let machine = Machine::new(
        "# .codex/config.toml
        agents.b = { description = 'd', config_file = 'both.toml' }
        agents.a = { description = 'd', config_file = 'both.toml', model = 'gpt-6-luna' }
        # .codex/both.toml
        developer_instructions = 'i'",
    );
    let report = check(&machine, "--select ignored-key --fix --unsafe-fixes", false).stdout;
    assert_eq!(machine.read(".codex/both.toml"), "developer_instructions = 'i'\n");
    assert!(report.contains("`b` has the same file"), "{report}");
}

#[test]
fn a_placeholder_gets_no_fix() {
    for placeholder in ["__MODEL__", "{{ model }}"] {
        let machine =
            Machine::new(&format!("# .codex/config.toml\nagents.default_subagent_model = '{placeholder}'"));
        let report = machine.json(&["check", "--codex-version", "0.177.4"]);
        assert_eq!(report["findings"][0]["fixes"], serde_json::json!([]));
    }
}

#[test]
fn no_default_is_set_that_stops_an_agent_of_a_package() {
    let machine = Machine::new(
        "# .codex/config.toml
        # packages/app/.codex/agents/scout.toml
        AGENT
        model_reasoning_effort = 'ultra'",
    );
    let outcome = machine.run(&["set", "--default", "--model", "gpt-6-luna", "--codex-version", "0.177.4"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("spawning `scout` fails"), "{outcome:?}");
    assert_eq!(machine.read(PROJECT_CONFIG), "");
}

#[cfg(unix)]
#[test]
fn the_hook_is_not_installed_over_a_dangling_link() {
    let machine = Machine::new("# ~/.codex/config.toml");
    let link = machine.path("~/.codex/hooks.json");
    std::os::unix::fs::symlink("../dotfiles/hooks.json", &link).unwrap();
    let outcome = machine.run(&["hook", "install", "--codex-version", "0.177.4"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("a link that leads nowhere"), "{outcome:?}");
    assert!(link.is_symlink());
}
