//! Real editors, set up as docs/editors.md says, with real Codex. Each runs with no network.

mod helix;
mod neovim;
mod terminal;
mod vscode;

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::installed;
use crate::judge::judge;
use crate::support::machine::{AGENT, Machine, write_script};

const SERVER: &str = env!("CARGO_BIN_EXE_codex-agents-lsp");
/// It refuses a Luna default under a Sol parent.
const OLD_CODEX: &str = "0.146.0";

const CONFIG: &str = ".codex/config.toml";
/// The emoji makes the model's column differ in bytes, UTF-16 units and characters.
const LUNA_DEFAULT: &str = "# Shared\r\nagents = { finder = { description = \"🔎 é\" }, default_subagent_model = \"gpt-5.6-luna\" }\r\n";
/// An agent that pins no model, in a project with no config.
const UNPINNED: &str = "~/second/.codex/agents/scout.toml";

/// Files that aren't in a `.codex`, or aren't agents or configs, each with a word of its one finding.
const OUTLYING: [(&str, &str); 4] = [
    ("roles/declared.toml", "declared_typo"),
    ("~/dotfiles/codex/agents/personal.toml", "personal_typo"),
    ("~/dotfiles/codex/fast.config.toml", "profile_typo"),
    (".codex/agents-lsp.toml", "settings_typo"),
];

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// What `tools/install-editors` installs.
fn editors(path: &str) -> PathBuf {
    let path = repository("target/tools/editors").join(path);
    assert!(path.exists(), "{} is missing: run tests/e2e/run", path.display());
    path
}

#[track_caller]
fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed:\n{stdout}{stderr}");
    stdout.into_owned()
}

/// In an oddly named folder, with a symlinked Codex home, and a project that brings a `codex` of its own.
fn machine() -> Machine {
    let machine = Machine::named(
        "my [café] ",
        r#"
        # ~/dotfiles/codex/fast.config.toml
        profile_typo = 1
        # ~/.codex -> dotfiles/codex
        # ~/second/.git/HEAD
        # ~/second/.codex/agents/scout.toml
        AGENT
        # ./Cargo.toml
        model = half-typed
        "#,
    );
    let trust = |folder| format!("[projects.{:?}]\ntrust_level = \"trusted\"\n", machine.path(folder));
    machine.write(
        "~/.codex/config.toml",
        format!("model = \"gpt-5.6-sol\"\n{}{}", trust(""), trust("~/second")),
    );
    machine.write(CONFIG, LUNA_DEFAULT);
    write_script(&machine.path("tools/codex"), r#"touch "$0.ran""#);
    machine.link_codex(&installed::codex(OLD_CODEX));
    machine
}

fn with_outlying_files(machine: &Machine) {
    machine
        .write(CONFIG, "[agents.declared]\ndescription = \"d\"\nconfig_file = \"../roles/declared.toml\"\n");
    for (file, word) in OUTLYING {
        let rest = if file.contains("/agents/") { AGENT } else { "" };
        machine.write(file, format!("{word} = 1\n{rest}"));
    }
}

/// A program in a network of its own, whose PATH starts with the project's `tools`.
fn isolated(machine: &Machine, program: impl AsRef<Path>) -> Command {
    let path = [machine.path("tools"), machine.root.join("bin"), "/usr/bin".into(), "/usr/sbin".into()];
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--net", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"]);
    command.arg(program.as_ref()).current_dir(machine.path("")).env_clear();
    command.env("HOME", machine.path("~/")).env("LANG", "C.UTF-8");
    command.env("PATH", std::env::join_paths(path).unwrap());
    command
}

/// The model that real Codex gives an agent, or why it refuses.
fn spawned(machine: &Machine, folder: &str, agent: &str) -> Result<String, String> {
    let seen = judge(OLD_CODEX, &machine.root, machine.path(folder), &[agent]);
    let spawn = &seen.spawns[0];
    spawn.child().map(|child| child.model.clone()).ok_or_else(|| spawn.refusal().unwrap().to_owned())
}

fn record_a_run(machine: &Machine, folder: &str, agent: &str) {
    spawned(machine, folder, agent).unwrap();
    crate::judge::raise_tokens(&machine.root);
}

/// What each editor must leave on disk after both headline fixes and a completed effort.
#[track_caller]
fn assert_fixed(machine: &Machine) {
    assert_eq!(machine.read(CONFIG), LUNA_DEFAULT.replace("luna", "terra"));
    assert_eq!(
        machine.read("~/second/.codex/config.toml").trim_end(),
        "[agents]\ndefault_subagent_model = \"gpt-5.6-terra\""
    );
    assert_eq!(machine.read(UNPINNED).trim_end(), format!("{AGENT}model_reasoning_effort = \"xhigh\""));
    assert_eq!(spawned(machine, "", "finder").as_deref(), Ok("gpt-5.6-terra"));
    assert_eq!(spawned(machine, "~/second", "scout").as_deref(), Ok("gpt-5.6-terra"));
    assert!(!machine.path("tools/codex.ran").exists(), "the project's own `codex` was run");
}
