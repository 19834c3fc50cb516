//! What `check` prints.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{FORMATS, MISTYPED, arguments, assert_has, run};
use crate::support::machine::{AGENT, Machine};
use crate::support::program::outcome_of;

fn message(machine: &Machine) -> String {
    machine.json(&arguments("check"))["findings"][0]["message"].as_str().unwrap().to_owned()
}

#[test]
fn text_shows_the_source_the_fix_and_a_count() {
    insta::assert_snapshot!(run(&Machine::new(MISTYPED), "check").stdout);
}

#[test]
fn text_folds_a_finding_that_many_files_share() {
    let machine = Machine::new("");
    for name in ["a", "b", "c", "d", "e"] {
        let text = AGENT.replace("scout", name) + "model = 'gpt-6-luna'\ncolour = 1";
        machine.write(&format!(".codex/agents/{name}.toml"), text);
    }
    let text = run(&machine, "check").stdout;
    assert_eq!(text.matches("error[unknown-key]").count(), 1);
    assert_has(&text, "in 4 more agents: b.toml, c.toml, d.toml, …");
    assert_has(&text, "Found 5 errors in 5 files");
    assert_eq!(run(&machine, "check --format concise").stdout.matches("error[unknown-key]").count(), 5);
}

/// Five agents that inherit the parent's model and sandbox, the last of them with an error.
fn noisy_machine() -> Machine {
    let machine = Machine::new("");
    for (name, line) in [
        ("a", "sandbox_mode = 'read-only'"),
        ("b", "sandbox_mode = 'read-only'"),
        ("c", "sandbox_mode = 'danger-full-access'"),
        ("d", "approval_policy = 'never'\nmodel = 'nonesuch'"),
        ("e", "model_verbosity = 1"),
    ] {
        machine.write(&format!(".codex/agents/{name}.toml"), AGENT.replace("scout", name) + line);
    }
    machine
}

#[test]
fn text_shows_a_cause_once_and_info_on_a_line_with_a_command_that_fixes_it() {
    let machine = noisy_machine();
    let text = run(&machine, "check --os linux").stdout;
    assert_eq!(text.matches("[sandbox-not-applied]").count(), 1);
    assert_has(&text, "also: for `approval_policy`; in 3 more agents: b.toml, c.toml, d.toml\n");
    let lines = Vec::from_iter(text.lines().filter(|line| line.contains("implicit-subagent-model")));
    let [info, advice] = lines[..] else { panic!("{text}") };
    assert!(info.starts_with(".codex/agents/a.toml:1:8: info[") && info.ends_with("(3 agents)"), "{info}");
    let rules = |machine: &Machine| machine.json(&arguments("check --os linux"))["findings"].to_string();
    assert_eq!(rules(&machine).matches("\"sandbox-not-applied\"").count(), 4);

    let command = advice.split('`').nth(1).unwrap().split(' ').skip(1);
    outcome_of(&mut machine.command(&Vec::from_iter(command)));
    assert!(!rules(&machine).contains("implicit-subagent-model"));
}

#[test]
fn github_gets_the_worst_first_and_every_cause_before_a_repeat() {
    let output = run(&noisy_machine(), "check --format github").stdout;
    let titles = output.lines().map(|line| line.split("title=").nth(1).unwrap().split("::").next().unwrap());
    let expected = ["invalid-value", "sandbox-not-applied", "unknown-model", "sandbox-not-applied"];
    assert_eq!(Vec::from_iter(titles.take(4)), expected);
}

#[test]
fn sarif_paths_start_at_the_repository_and_each_rule_is_described() {
    let machine = Machine::new(MISTYPED);
    let mut from_below = machine.command(&arguments("check --format sarif"));
    let sarif: Value =
        serde_json::from_str(&outcome_of(from_below.current_dir(machine.path(".codex"))).stdout).unwrap();
    let place = &sarif["runs"][0]["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], ".codex/agents/scout.toml");
    for rule in sarif["runs"][0]["tool"]["driver"]["rules"].as_array().unwrap() {
        // Code scanning's limit.
        assert!((1..=1024).contains(&rule["fullDescription"]["text"].as_str().unwrap().len()), "{rule}");
    }
}

#[test]
fn concise_and_github_give_a_line_a_finding() {
    let machine = Machine::new(MISTYPED);
    let message = message(&machine);
    let concise = run(&machine, "check --format concise").stdout;
    assert_has(
        &concise,
        &format!(".codex/agents/scout.toml:5:23: error[invalid-value]: {message}\nFound 1 error"),
    );
    let place = "file=.codex/agents/scout.toml,line=5,endLine=5,col=23,endColumn=28";
    let annotation = format!("::error {place},title=invalid-value::.codex/agents/scout.toml:5: {message}\n");
    assert_eq!(run(&machine, "check --format github").stdout, annotation);

    let mut from_below = machine.command(&arguments("check --format github"));
    from_below.current_dir(machine.path(".codex")).env("GITHUB_WORKSPACE", machine.path(""));
    assert_eq!(outcome_of(&mut from_below).stdout, annotation);
}

#[test]
fn json_and_sarif_count_columns_in_characters() {
    let machine = Machine::new("");
    machine.write(
        "a b/.codex/config.toml",
        "\u{feff}mcp_servers = { \"é😀\" = { command = 1, enabled = false } }\r\n",
    );
    let report = machine.json(&arguments("check"));
    let finding = &report["findings"][0];
    let fields = ["rule", "severity", "file", "line", "column"].map(|field| finding[field].clone());
    assert_eq!(json!(fields), json!(["invalid-value", "error", "a b/.codex/config.toml", 1, 36]));
    assert_eq!((&report["files_checked"], &report["codex_versions"]), (&json!(1), &json!(["0.177.4"])));

    let sarif: Value = serde_json::from_str(&run(&machine, "check --format sarif").stdout).unwrap();
    let result = &sarif["runs"][0]["results"][0];
    let rules = &sarif["runs"][0]["tool"]["driver"]["rules"];
    assert_eq!(rules[result["ruleIndex"].as_u64().unwrap() as usize]["id"], "invalid-value");
    let place = &result["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "a%20b/.codex/config.toml");
    assert_eq!(place["region"]["startColumn"], 36);
}

#[test]
fn a_file_saved_in_another_way_gets_one_finding_that_says_so() {
    let machine = Machine::new("");
    let files: [(&[u8], _); 3] = [
        (b"# a\rweb_search = 'live'\r[tui]\r", "CR alone"),
        (b"\xff\xfem\0", "UTF-16"),
        (b"# caf\xe9\n", "not UTF-8"),
    ];
    for (bytes, cause) in files {
        machine.write(".codex/config.toml", bytes);
        let said = run(&machine, "check --fix").stdout;
        assert_has(&said, cause);
        assert_has(&said, "Found 1 error in 1 file");
    }
}

#[test]
fn colour_is_for_terminals_and_no_color_wins() {
    let machine = Machine::new(MISTYPED);
    for line in ["check", "check --diff", "agents", "models"] {
        let is_coloured = |variables: &[&str]| {
            let mut command = machine.command(&arguments(line));
            outcome_of(command.envs(variables.iter().map(|name| (name, "1")))).stdout.contains('\u{1b}')
        };
        let cases = [&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]];
        assert_eq!(cases.map(is_coloured), [false, true, false], "{line}");
    }
}

#[test]
fn a_closed_pipe_ends_the_output_and_keeps_the_exit_code() {
    let machine = Machine::new(MISTYPED);
    let checks = FORMATS.map(|format| format!("check --format {format}"));
    let checks = checks.iter().map(String::as_str).chain(["check --diff"]).map(|line| (arguments(line), 1));
    let others = [arguments("agents"), vec!["explain", "--all"], vec!["completions", "bash"]];
    for (arguments, code) in checks.chain(others.map(|arguments| (arguments, 0))) {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = machine.command(&arguments);
        command.stdin(Stdio::null()).stdout(closed.try_clone().unwrap()).stderr(closed);
        assert_eq!(command.status().unwrap().code(), Some(code), "{arguments:?}");
    }
}
