//! The projected cost, and the steps that would save most.

use serde_json::{Value, json};

use super::rollout::Rollout;
use crate::support::machine::Machine;

const FILES: &str = r#"
    # .codex/config.toml
    model = "gpt-6.3-astra"
    # .codex/agents/scout.toml
    AGENT
    model = "gpt-6.3-astra"
    # .codex/agents/idle.toml
    name = "idle"
    description = "Waits for work that never comes, and says so at some length in every request."
    developer_instructions = "i"
"#;

/// Each run has 200,000 input tokens, which cost $1.60 on Astra.
fn with_runs(files: &str, agents: &[&str]) -> Machine {
    let machine = Machine::new(files);
    let project = machine.path("");
    Rollout::root(1, &project).turn("gpt-6.3-astra").request(200_000, 0).save(&machine.root);
    for (number, agent) in (2..).zip(agents) {
        Rollout::child(number, &project, 1, agent)
            .turn("gpt-6.3-astra")
            .request(200_000, 0)
            .save(&machine.root);
    }
    machine
}

fn usage(machine: &Machine, arguments: &[&str]) -> Value {
    machine.json(&[&["usage", "--codex-version", "0.177.4"], arguments].concat())
}

/// Each step's amount and command.
fn steps(report: &Value) -> Vec<(f64, String)> {
    let command = |step: &Value| step["command"].as_str().unwrap().replace(" --codex-version 0.177.4", "");
    let steps = report["savings"].as_array().unwrap().iter();
    steps
        .map(|step| (step["saving_usd"].as_f64().unwrap(), command(step).replace("codex-agents-lsp ", "")))
        .collect()
}

fn paste(machine: &Machine, step: &Value) -> String {
    let words = shlex::split(step["command"].as_str().unwrap()).unwrap();
    let outcome = machine.run(&Vec::from_iter(words[1..].iter().map(String::as_str)));
    assert_eq!(outcome.code, 0, "{outcome:?}");
    outcome.stdout
}

#[test]
fn each_step_saves_what_it_says_when_it_is_pasted() {
    let files = FILES.replacen("astra\"", "astra\"\nservice_tier = 'fast'", 1);
    let runs = ["scout", "scout", "scout", "worker"];
    let report = usage(&with_runs(&files, &runs), &[]);
    let expected = [
        (8.4, "set scout --model gpt-6.1-terra"),
        (8.0, "set --tier standard"),
        (4.8, "set parent --model gpt-6.2-sol"),
        (2.8, "set --default --model gpt-6.1-terra"),
    ];
    assert_eq!(steps(&report), expected.map(|(amount, command)| (amount, command.to_owned())));
    for (step, (amount, _)) in report["savings"].as_array().unwrap().iter().zip(expected) {
        let machine = with_runs(&files, &runs);
        assert!(paste(&machine, step).contains(&format!("This saves ${amount}")));
        let after = usage(&machine, &[]);
        assert_eq!(after["total"], report["total"]);
        assert!((after["projected"]["cost_usd"].as_f64().unwrap() - (16.0 - amount)).abs() < 1e-9);
    }
}

#[test]
fn the_text_shows_that_a_change_has_paid() {
    let machine = with_runs(FILES, &["scout", "worker"]);
    assert_eq!(
        machine.run(&["set", "scout", "--model", "gpt-6.1-terra", "--codex-version", "0.177.4"]).code,
        0
    );
    let text = machine.run(&["usage", "--codex-version", "0.177.4"]).stdout;
    insta::assert_snapshot!(text[text.find("Under today's").unwrap()..text.find("Costs are").unwrap()]);
}

#[test]
fn a_default_that_helps_one_agent_is_not_offered_and_the_policy_is_kept() {
    let machine = with_runs("# .codex/agents/scout.toml\nAGENT", &["scout"]);
    assert_eq!(steps(&usage(&machine, &[]))[1..], [(1.4, "set scout --model gpt-6.1-terra".to_owned())]);
    machine.write(".codex/agents-lsp.toml", "policy.subagent_models = ['gpt-6.3-astra', 'gpt-6.2-sol']");
    assert_eq!(steps(&usage(&machine, &[]))[1..], [(1.2, "set scout --model gpt-6.2-sol".to_owned())]);
}

#[test]
fn each_run_is_projected_under_the_files_of_its_own_folder() {
    let machine = with_runs(FILES, &["scout", "gone"]);
    machine.write(
        "my app/.codex/agents/scout.toml",
        machine.read(".codex/agents/scout.toml").replace("6.3-astra", "6.2-sol"),
    );
    let nested = Rollout::child(9, &machine.path("my app/src"), 1, "scout");
    nested.turn("gpt-6.3-astra").request(200_000, 0).save(&machine.root);
    let report = usage(&machine, &[]);
    let agents = report["agents"].as_array().unwrap().iter();
    let projected: Value =
        agents.map(|agent| (agent["name"].as_str().unwrap(), agent["projected_cost_usd"].clone())).collect();
    assert_eq!(projected, json!({"(root)": 1.6, "gone": 1.6, "scout": 2.0}));
    assert_eq!(steps(&report)[2], (0.2, "set scout --model gpt-6.1-terra --dir 'my app'".to_owned()));
    paste(&machine, &report["savings"][2]);
    assert!(machine.read("my app/.codex/agents/scout.toml").contains("terra"));
}

#[test]
fn a_model_that_the_spawn_call_named_is_kept_until_the_agent_pins_another() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT");
    let (project, call) = (machine.path(""), json!({"agent_type": "scout", "model": "gpt-6.2-sol"}));
    Rollout::root(1, &project).turn("gpt-6.3-astra").spawn_with(call, "{}").save(&machine.root);
    Rollout::child(2, &project, 1, "scout").turn("gpt-6.2-sol").request(200_000, 0).save(&machine.root);
    let report = usage(&machine, &[]);
    assert_eq!(report["projected"]["cost_usd"], 0.4);
    assert_eq!(steps(&report), [(0.2, "set scout --model gpt-6.1-terra".to_owned())]);
}

#[test]
fn a_models_default_tier_is_not_projected_onto_codex_exec() {
    let machine = Machine::new("# .codex/config.toml\nmodel = 'gpt-6-sol'");
    let projected = |originator: &str| {
        let rollout = Rollout::with_meta(1, &machine.path(""), json!({"originator": originator}));
        rollout.turn("gpt-6-sol").request(200_000, 0).save(&machine.root);
        usage(&machine, &[])["projected"]["cost_usd"].clone()
    };
    assert_eq!([projected("codex-tui"), projected("codex_exec")], [0.8, 0.4]);
}

#[test]
fn agents_that_never_ran_are_listed_for_git_to_remove() {
    let machine = Machine::new(FILES);
    let list_unused = || machine.run(&["usage", "--unused", "--codex-version", "0.177.4"]);
    assert_eq!(
        (list_unused().code, list_unused().stdout),
        (2, String::new()),
        "with no runs, nothing is unused"
    );
    let project = machine.path("");
    Rollout::root(1, &project).turn("gpt-6.3-astra").request(1_000, 0).save(&machine.root);
    Rollout::child(2, &project, 1, "scout").turn("gpt-6-luna").request(1, 0).save(&machine.root);
    let command = || steps(&usage(&machine, &[])).into_iter().find(|step| step.1.contains("git")).unwrap().1;
    assert_eq!(command(), "git rm .codex/agents/idle.toml");
    for name in ["a", "b", "c"] {
        machine.write(
            &format!(".codex/agents/{name}.toml"),
            machine.read(".codex/agents/idle.toml").replace("idle", name),
        );
    }
    assert_eq!(command(), "usage --unused | git rm --pathspec-from-file=-");
    assert_eq!(
        list_unused().stdout,
        ["a", "b", "c", "idle"].map(|name| format!(".codex/agents/{name}.toml\n")).concat()
    );
}

#[test]
fn only_a_step_that_must_write_the_codex_home_names_it() {
    let machine = with_runs("# ~/.codex/agents/scout.toml\nAGENT", &["scout"]);
    assert_eq!(steps(&usage(&machine, &[]))[1].1, "set scout --model gpt-6.1-terra --user");
    paste(&machine, &usage(&machine, &[])["savings"][1]);

    let worktree = machine.path("~/.codex/worktrees/shop");
    machine.write("~/.codex/worktrees/shop/.codex/agents/scout.toml", crate::support::machine::AGENT);
    Rollout::child(9, &worktree, 8, "scout").turn("gpt-6.3-astra").request(200_000, 0).save(&machine.root);
    let report = usage(&machine, &["--all"]);
    let best = report["savings"].as_array().unwrap().iter().find(|step| step["kind"] == "agent").unwrap();
    assert!(!best["command"].as_str().unwrap().contains("--user"), "{best}");
    paste(&machine, best);
    assert!(machine.read("~/.codex/worktrees/shop/.codex/agents/scout.toml").contains("terra"));
}

#[test]
fn the_parent_has_a_step_that_says_who_follows_it() {
    let machine = with_runs(FILES, &["scout", "idle"]);
    let report = usage(&machine, &[]);
    let step = report["savings"].as_array().unwrap().iter().find(|step| step["kind"] == "parent").unwrap();
    assert_eq!(steps(&json!({"savings": [step]})), [(2.4, "set parent --model gpt-6.2-sol".to_owned())]);
    let said = paste(&machine, step);
    assert!(said.contains("idle") && !said.contains("scout"), "{said}");
    assert_eq!(machine.read(".codex/config.toml").trim(), "model = \"gpt-6.2-sol\"");
    assert_eq!(usage(&machine, &[])["projected"]["cost_usd"], 2.4);
}

#[test]
fn a_provider_of_the_users_own_gets_the_steps_or_the_reason() {
    let report = |model: &str| {
        let machine = with_runs(&FILES.replacen("gpt-6.3-astra", model, 1), &["scout", "idle"]);
        let own =
            "model_provider = 'own'\nmodel_providers.own = { name = 'o', base_url = 'http://127.0.0.1:9' }";
        let trust = format!("projects.{}.trust_level = 'trusted'", json!(machine.path("")));
        machine.write("~/.codex/config.toml", format!("{own}\n{trust}"));
        usage(&machine, &[])
    };
    let (gateway, house) = (report("gpt-6.3-astra"), report("house-7b"));
    assert!(steps(&gateway).contains(&(1.4, "set scout --model gpt-6.1-terra".to_owned())), "{gateway}");
    assert!(gateway["savings_caveat"].as_str().unwrap().contains("your provider may not serve"));
    assert!(
        steps(&house).is_empty() && house["savings_caveat"].as_str().unwrap().contains("not listed"),
        "{house}"
    );
}
