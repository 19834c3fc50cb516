//! A Codex that can't answer confirms nothing, and what it is asked about is never a pipe.

use std::process::Command;
use std::{fs, thread};

use crate::support::machine::{Machine, write_script};

const SOUND: &str = "# .codex/config.toml\nmodel_verbosity = 'low'";

/// It notices a config that is not TOML, as Codex does, and otherwise does this.
fn install(machine: &Machine, rest: &str) {
    let version = r#"[ "$1" = --version ] && exec echo codex-cli 0.177.4"#;
    let honest = r#"grep -qs 'not TOML' "$CODEX_HOME/config.toml" && echo 'Error: no' >&2 && exit 1"#;
    write_script(
        &machine.root.join("bin/codex"),
        &format!("{version}\n[ \"$1\" = debug ] && exit 1\n{honest}\n{rest}"),
    );
}

#[test]
fn a_codex_that_fails_or_prints_nonsense_gives_no_pass_and_no_error() {
    for (fault, reason) in [
        ("kill -9 $$", "it failed"),
        ("echo 'Error: panic' >&2; exit 101", "it failed"),
        ("echo rubbish", "it listed no features"),
        ("echo 'Error: no such command' >&2; exit 1", "it refuses an empty config too"),
    ] {
        let machine = Machine::new(SOUND);
        install(&machine, fault);
        let (text, report) = (machine.run(&["check"]), machine.json(&["agents"]));
        assert!(
            text.code == 0 && text.stdout.contains(&format!("Not confirmed: asking Codex failed: {reason}")),
            "{text:?}"
        );
        assert_eq!((&report["confirmed"], &report["starts"]), (&false.into(), &true.into()));
    }
}

#[test]
fn a_codex_that_hangs_is_waited_for_once() {
    let machine = Machine::new(SOUND);
    let runs = machine.root.join("runs");
    install(&machine, &format!("echo >>'{}'; exec sleep 600", runs.display()));
    assert!(machine.run(&["check"]).stdout.contains("did not answer in 10 seconds"));
    fs::remove_file(&runs).unwrap();
    assert!(machine.run(&["check"]).stdout.contains("`--refresh` tries again"));
    assert!(!runs.exists());
}

#[test]
fn an_interrupt_ends_codex_and_removes_its_home() {
    let machine = Machine::new(SOUND);
    let seen = machine.root.join("seen");
    install(
        &machine,
        &format!("[ \"$1\" = features ] && echo \"$$ $CODEX_HOME\" >'{}'; exec sleep 600", seen.display()),
    );
    let mut check = machine.command(&["check"]).stderr(std::process::Stdio::null()).spawn().unwrap();
    while !fs::read_to_string(&seen).is_ok_and(|line| line.ends_with('\n')) {
        assert_eq!(check.try_wait().unwrap(), None);
        thread::yield_now();
    }
    assert!(Command::new("kill").args(["-INT", &check.id().to_string()]).status().unwrap().success());
    assert_eq!(check.wait().unwrap().code(), Some(130));
    let seen = fs::read_to_string(seen).unwrap();
    let (id, home) = seen.trim().split_once(' ').unwrap();
    let state = Command::new("ps").args(["-o", "stat=", "-p", id]).output().unwrap().stdout;
    assert!((state.is_empty() || state.starts_with(b"Z")) && !fs::exists(home).unwrap());
}

#[test]
fn no_command_waits_on_a_pipe() {
    let machine = Machine::new(SOUND);
    let call = r#"{"hook_event_name": "PreToolUse", "cwd": ".", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}}"#;
    machine.write("call.json", call.replace("\".\"", &format!("{:?}", machine.path(""))));
    let run_all = || {
        for words in
            [&["check"][..], &["agents"], &["hook", "status"], &["hook", "install", "--project"], &["hook"]]
        {
            let input = fs::File::open(machine.path("call.json")).unwrap();
            assert!(machine.command(words).stdin(input).output().unwrap().status.code().unwrap() <= 2);
        }
    };
    install(&machine, "exit 3");
    run_all();
    let cached = ignore::Walk::new(machine.root.join("cache")).flatten().map(ignore::DirEntry::into_path);
    let named = [".gitignore", ".codex/hooks.json", ".codex/agents-lsp.toml", "~/.codex/.env"]
        .map(|name| machine.path(name));
    for path in Vec::from_iter(cached.filter(|path| path.is_file()).chain(named)) {
        machine.write("~/.codex/x", "");
        let _ = fs::remove_file(&path);
        assert!(Command::new("mkfifo").arg(path).status().unwrap().success());
    }
    run_all();
}

#[test]
fn explain_finds_rules_by_codexs_words() {
    let machine = Machine::new(SOUND);
    let listed = machine.run(&["explain", "Ignoring malformed agent role definition"]).stdout;
    assert!(
        listed.contains("unknown-key") && listed.contains("missing-field") && !listed.contains("policy"),
        "{listed}"
    );
    let page = machine
        .run(&["explain", "warning: Model metadata for `gpt-9` not found. Defaulting to fallback"])
        .stdout;
    assert!(page.contains("A model is not in the catalog"), "{page}");
}
