//! `set`: moving agents, the default and the tier.

use serde_json::{Value, json};

use super::{arguments, run};
use crate::support::machine::Machine;
use crate::support::program::Outcome;

const TEAM: &str = r#"
    # .codex/config.toml
    model = "gpt-6.3-astra"
    model_reasoning_effort = "ultra"
    # .codex/agents/scout.toml
    AGENT
    # .codex/agents/writer.toml
    name = 'writer'
    description = 'd'
    model = 'gpt-6.2-sol' # chosen in May
    developer_instructions = 'i'
    # ~/.codex/agents/mine.toml
    name = 'mine'
    description = 'd'
    developer_instructions = 'i'
"#;

fn set(machine: &Machine, line: &str) -> Outcome {
    run(machine, &format!("set {line}"))
}

/// Each agent's model and effort.
fn models_and_efforts(machine: &Machine) -> Value {
    let overview = machine.json(&arguments("agents"));
    let agents = overview["agents"].as_array().unwrap().iter();
    agents.map(|agent| (agent["name"].as_str().unwrap(), json!([agent["model"], agent["effort"]]))).collect()
}

#[track_caller]
fn assert_refused(machine: &Machine, line: &str, reason: &str) {
    let before = models_and_efforts(machine);
    let outcome = set(machine, line);
    assert!(outcome.code == 2 && outcome.stderr.contains(reason), "{outcome:?}");
    assert_eq!(models_and_efforts(machine), before);
}

#[test]
fn only_the_named_agents_move_and_their_effort_follows() {
    let machine = Machine::new(TEAM);
    let mut expected = models_and_efforts(&machine);
    let outcome = set(&machine, "scout writer --model gpt-6-luna");
    assert!(outcome.code == 0 && outcome.stdout.contains("gpt-6.3-astra"), "{outcome:?}");
    expected["scout"] = json!(["gpt-6-luna", "max"]);
    expected["writer"] = json!(["gpt-6-luna", "max"]);
    assert_eq!(models_and_efforts(&machine), expected);
    assert_eq!(
        machine.read(".codex/agents/writer.toml").trim_end(),
        "name = 'writer'\ndescription = 'd'\nmodel = 'gpt-6-luna' # chosen in May\n\
         model_reasoning_effort = \"max\"\ndeveloper_instructions = 'i'"
    );
    assert!(set(&machine, "scout --model gpt-6-luna").stderr.contains("nothing to change"));
}

#[test]
fn a_diff_writes_nothing_and_a_bom_and_crlf_are_kept() {
    let machine = Machine::new(TEAM);
    let text = "\u{feff}name = 'scout'\r\ndescription = 'd'\r\ndeveloper_instructions = 'i'\r\n";
    machine.write(".codex/agents/scout.toml", text);
    let shown = set(&machine, "scout --effort low --diff");
    assert!(shown.code == 0 && shown.stdout.contains("+model_reasoning_effort = \"low\""), "{shown:?}");
    assert_eq!(machine.read(".codex/agents/scout.toml"), text);
    set(&machine, "scout --effort low");
    assert_eq!(
        machine.read(".codex/agents/scout.toml"),
        text.replace("'d'\r\n", "'d'\r\nmodel_reasoning_effort = \"low\"\r\n")
    );
}

#[test]
fn what_cannot_be_done_is_refused_with_its_reason() {
    let machine = Machine::new(TEAM);
    assert_refused(&machine, "scout worker --model gpt-6-luna", "`worker` is built in");
    assert_refused(&machine, "scuot --model gpt-6-luna", "did you mean `scout`?");
    assert_refused(&machine, "scout --model gpt-6-lunna", "did you mean `gpt-6-luna`?");
    assert_refused(&machine, "scout --model gpt-6-luna --effort ultra", "doesn't support effort `ultra`");
    assert_refused(&machine, "scout", "--model");
    machine.write(".codex/agents-lsp.toml", "policy.subagent_models = ['gpt-6.3-astra', 'gpt-6.2-sol']");
    assert_refused(&machine, "scout --model gpt-6-luna", "breaks the policy");
    machine.write(".codex/agents/bad.toml", "name = 'bad'\ncolor = 'red'");
    assert_refused(&machine, "bad --model gpt-6.2-sol", "Codex drops `bad`");
}

#[test]
fn an_agent_can_leave_a_violation_or_be_moved_under_an_exception() {
    let machine = Machine::new(TEAM);
    machine.write(".codex/agents-lsp.toml", "policy.max_subagent_price = 10");
    assert_eq!(set(&machine, "scout --model gpt-6.1-terra").code, 0);
    assert_refused(&machine, "writer --model gpt-6.3-astra", "breaks the policy");
    let excepted =
        machine.read(".codex/agents/writer.toml").replace("chosen in May", "codex-agents-lsp: allow(policy)");
    machine.write(".codex/agents/writer.toml", excepted);
    assert_eq!(set(&machine, "writer --model gpt-6.3-astra").code, 0);
}

#[test]
fn the_codex_home_is_written_only_when_it_is_named() {
    let machine = Machine::new(TEAM);
    assert_refused(&machine, "scout mine --model gpt-6.1-terra", "only with --user");
    let from_home = arguments("set mine --model gpt-6.1-terra");
    assert_eq!(
        machine.command(&from_home).current_dir(machine.path("~/")).output().unwrap().status.code(),
        Some(2)
    );
    assert_eq!(set(&machine, "mine --model gpt-6.1-terra --user").code, 0);
    assert_eq!(models_and_efforts(&machine)["mine"][0], "gpt-6.1-terra");
}

#[test]
fn a_shared_file_moves_only_when_all_its_agents_are_named_and_a_bare_table_gets_a_file() {
    let machine = Machine::new(
        "# .codex/config.toml
        [agents]
        a = { description = 'd', config_file = 'shared.toml' }
        b = { description = 'd', config_file = 'shared.toml' }
        bare = { description = 'd' }
        # .codex/shared.toml
        model = 'gpt-6.2-sol'",
    );
    assert_refused(&machine, "a --model gpt-6-luna", "it would also move `b`");
    assert_eq!(set(&machine, "a b bare --model gpt-6.1-terra").code, 0);
    let after = models_and_efforts(&machine);
    assert_eq!([&after["a"][0], &after["b"][0], &after["bare"][0]], ["gpt-6.1-terra"; 3]);
    assert_eq!(run(&machine, "check --deny-warnings").code, 0);
}

#[test]
fn a_default_moves_those_that_pin_nothing_and_keeps_every_effort() {
    let machine = Machine::new(TEAM);
    assert_eq!(set(&machine, "--default --model gpt-6.1-terra").code, 0);
    let after = models_and_efforts(&machine);
    assert_eq!(
        json!([after["worker"], after["writer"]]),
        json!([["gpt-6.1-terra", "ultra"], ["gpt-6.2-sol", "ultra"]])
    );
    assert_refused(&machine, "--default --model gpt-6.2-sol --user", ".codex/config.toml:5 wins");
}

#[test]
fn a_default_that_would_not_spawn_is_refused_even_in_place_of_another() {
    for before in ["", "agents.default_subagent_model = 'nonsense'"] {
        let machine = Machine::new(&format!("# .codex/config.toml\nmodel = 'gpt-5.6-sol'\n{before}"));
        assert_refused(&machine, "--default --model gpt-5.6-luna --codex-version 0.146.0", "spawn");
    }
}

#[test]
fn the_tier_is_set_in_the_project_over_the_users() {
    let machine =
        Machine::new("# ~/.codex/config.toml\nservice_tier = 'fast'\n# .codex/agents/scout.toml\nAGENT");
    let own = machine.read("~/.codex/config.toml");
    assert_eq!(set(&machine, "--tier standard").code, 0);
    assert_eq!(machine.read(".codex/config.toml"), "service_tier = \"default\"\n");
    assert_eq!(machine.read("~/.codex/config.toml"), own);
}

#[test]
fn a_new_config_in_an_untrusted_project_is_said_not_to_load_yet() {
    let machine = Machine::new("# ~/.codex/config.toml\n#{project}");
    let outcome = set(&machine, "--default --model gpt-6.1-terra");
    assert!(outcome.code == 0 && outcome.stderr.contains("until you trust the project"), "{outcome:?}");
}

#[cfg(unix)]
#[test]
fn a_link_that_leads_out_of_the_project_is_not_followed() {
    let machine = Machine::new("# ~/elsewhere/scout.toml\nAGENT\n# .codex/config.toml");
    std::os::unix::fs::symlink(machine.path("~/elsewhere"), machine.path(".codex/agents")).unwrap();
    assert_refused(&machine, "scout --model gpt-6-luna", "outside the project");
    assert_refused(&machine, "scout --model gpt-6-luna --user", "outside the project");
}
