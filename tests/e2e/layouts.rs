//! Codex homes as real tools lay them out, the manual's recipe for generators, and a new user's first commands.

use std::fs;
use std::process::Command;

use serde_json::Value;

use crate::installed::{self, NEWEST};
use crate::support::machine::{AGENT, Machine, write_script};
use crate::support::program::{Outcome, outcome_of};

const BASE: &str =
    "notify = ['true']\nmodel_providers.work = { name = 'Work', base_url = 'https://work.example/v1' }\n";
/// No rule of ours knows it.
const FAULT: &str = "tui.keymap.global.copy = 'C-c'\n";

fn machine() -> Machine {
    let machine = Machine::new("# ./README.md");
    machine.link_codex(&installed::codex(NEWEST));
    std::os::unix::fs::symlink(
        env!("CARGO_BIN_EXE_codex-agents-lsp"),
        machine.root.join("bin/codex-agents-lsp"),
    )
    .unwrap();
    machine
}

fn write_home(machine: &Machine, folder: &str, more: &str) {
    machine.write(&format!("{folder}/config.toml"), format!("{more}{BASE}"));
    machine.write(&format!("{folder}/work.config.toml"), "model_provider = 'work'\n");
    machine.write(&format!("{folder}/agents/scout.toml"), AGENT);
}

/// In the project, with this machine's home, its `bin/` and the real tools.
fn shell(machine: &Machine, line: &str) -> Outcome {
    let (own, mut shell) = (machine.command(&[]), Command::new("bash"));
    shell.env_clear().envs(own.get_envs().map(|(name, value)| (name, value.unwrap())));
    let tools = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/chezmoi/bin");
    shell.env("PATH", format!("{}/bin:{tools}:/usr/bin:/bin", machine.root.display())).env("COLUMNS", "100");
    outcome_of(shell.current_dir(machine.path("")).args(["-ec", line]))
}

#[test]
fn each_layout_of_a_home_shows_its_fault_and_no_other() {
    let chezmoi = "chmod 700 ~/.codex; chmod 600 ~/.codex/*.toml; echo '{{ x' >~/.codex/agents/late.toml
        chezmoi --source . add ~/.codex; chezmoi --source . chattr +template ~/.codex/agents/late.toml; rm -r ~/.codex";
    for (folder, lay_out, check, config, left_out) in [
        ("ai/.codex", "touch .stow; stow --target ~ ai", "--no-user-config", "ai/.codex/config.toml", 0),
        ("ai/.codex", "mkdir ~/.codex; stow --target ~ ai", "--no-user-config", "ai/.codex/config.toml", 0),
        ("ai/dot-codex", "stow --dotfiles --target ~ ai", "--no-user-config", "ai/dot-codex/config.toml", 0),
        ("~/.codex", chezmoi, "", "private_dot_codex/private_config.toml", 1),
        ("codex", "touch codex/hooks.json.tmpl", "codex", "codex/config.toml", 1),
        ("out", "", "--as home out", "out/config.toml", 0),
        ("out", "", "--as config - <out/config.toml", "<stdin>", 0),
    ] {
        for fault in ["", FAULT] {
            let machine = machine();
            write_home(&machine, folder, fault);
            let outcome = shell(
                &machine,
                &format!("{lay_out}\ncodex-agents-lsp check --deny-warnings --format json {check}"),
            );
            let report: Value =
                serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}"));
            let loud = report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] != "info");
            let found =
                Vec::from_iter(loud.map(|it| format!("{}:{}", it["file"].as_str().unwrap(), it["line"])));
            assert_eq!(
                found,
                Vec::from_iter((!fault.is_empty()).then(|| format!("{config}:1"))),
                "{lay_out}: {report}"
            );
            assert_eq!((outcome.code, &report["confirmed"]), (i32::from(!fault.is_empty()), &true.into()));
            assert_eq!(report["left_out"].as_array().unwrap().len(), left_out, "{report}");
        }
    }
}

#[test]
fn the_recipe_for_generators_fails_on_what_any_release_refuses() {
    let manual = include_str!("../../docs/ci.md");
    let recipe = manual.split("## Testing a generator").nth(1).unwrap().split("```").nth(1).unwrap();
    assert!(recipe.lines().count() <= 11);
    for (config, code) in
        [("model_verbosity = \"low\"", 0), ("approval_policy = \"untrusted\"", 1), (FAULT, 1)]
    {
        let machine = machine();
        machine.write("config.txt", config);
        write_script(&machine.root.join("bin/my-generator"), r#"cp config.txt "$2/config.toml""#);
        let outcome = shell(&machine, recipe.trim_start_matches("sh"));
        assert_eq!(outcome.code, code, "{config}: {outcome:?}");
    }
}

#[test]
fn following_the_bare_commands_advice_ends_clean() {
    let machine = machine();
    let servers = (0..18)
        .map(|number| format!("[mcp_servers.s{number}]\ncommand = 'true'\nstartup_timeout_sec = '20'\n\n"));
    let top = "model = 'gpt-6-sol'\nmodel_reasoning_efort = 'high'\ndisable_response_storage = true\n\n";
    machine.write("~/.codex/config.toml", top.to_owned() + &String::from_iter(servers));
    machine.write("~/.codex/agents/scout.toml", format!("{AGENT}color = 'red'\n"));
    let mut commands = Vec::new();
    let last = loop {
        let screen = shell(&machine, "script --quiet --command codex-agents-lsp /dev/null").stdout;
        let screen = anstream::adapter::strip_str(&screen).to_string();
        assert!(screen.lines().count() <= 24 && commands.len() < 6, "{commands:?}\n{screen}");
        let next = screen.lines().last().unwrap().trim().to_owned();
        if next.ends_with(" usage") {
            break screen;
        }
        shell(&machine, &next);
        commands.push(next);
    };
    assert_eq!(commands[0], "codex-agents-lsp check --fix ~/.codex");
    assert!(
        last.contains("starts here. Confirmed by Codex.") && last.contains("Nothing is broken"),
        "{last}"
    );
    assert!(
        fs::read_to_string(machine.path("~/.codex/config.toml")).unwrap().contains("default_subagent_model")
    );
}
