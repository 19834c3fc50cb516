//! `hook install`, `hook uninstall` and `hook status`.

use serde_json::{Value, json};

use crate::support::machine::Machine;

const HOOKS_JSON: &str = ".codex/hooks.json";
const OTHER_HOOK: &str = r#"{"hooks":[{"type":"command","command":"my-guard"}]}"#;

fn succeed(machine: &Machine, words: &str) -> String {
    let outcome = machine.run(&Vec::from_iter(words.split(' ')));
    assert_eq!(outcome.code, 0, "{outcome:?}");
    outcome.stdout
}

#[test]
fn installing_twice_changes_nothing_and_uninstalling_restores_every_byte() {
    let pretty = serde_json::to_string_pretty(&json!({"description": "Ours é", "hooks": {"PreToolUse": [serde_json::from_str::<Value>(OTHER_HOOK).unwrap()]}})).unwrap();
    let sections = "# Ours\n[[hooks.PreToolUse]]\n[[hooks.PreToolUse.hooks]]\ntype = 'command'\ncommand = 'my-guard'\n\n[tui] # last";
    for (name, text) in [
        (HOOKS_JSON, "{}".to_owned()),
        (HOOKS_JSON, "{\n}\n".to_owned()),
        (HOOKS_JSON, r#"{"hooks":{}}"#.to_owned()),
        (HOOKS_JSON, r#"{"hooks":{"PreToolUse":[]}}"#.to_owned()),
        (HOOKS_JSON, "{\n  \"hooks\": {\n    \"PostToolUse\": []\n  }\n}".to_owned()),
        (HOOKS_JSON, r#"{"description":"Ours"}"#.to_owned()),
        (HOOKS_JSON, format!(r#"{{"hooks":{{"PreToolUse":[{OTHER_HOOK}],"Stop":[{OTHER_HOOK}]}}}}"#)),
        (HOOKS_JSON, pretty.replace("  ", "\t").replace('\n', "\r\n")),
        (HOOKS_JSON, pretty),
        (".codex/config.toml", sections.to_owned()),
        (".codex/config.toml", format!("\u{feff}{}\r\n\r\n", sections.replace('\n', "\r\n"))),
        (".codex/config.toml", "[hooks]\nPreToolUse = [\n  { hooks = [] }, # none yet\n]\n".to_owned()),
        (".codex/config.toml", "hooks = { Stop = [{ hooks = [] }] }\n".to_owned()),
    ] {
        let machine = Machine::new("");
        machine.write(name, &text);
        assert!(succeed(&machine, "hook install --project").contains(&name[".codex/".len()..]));
        let installed = machine.read(name);
        assert_eq!(installed.matches("codex-agents-lsp hook 2>/dev/null").count(), 2, "{installed}");
        assert!(installed.find("my-guard") < installed.find("codex-agents-lsp"), "{installed}");
        succeed(&machine, "check --deny-warnings --no-user-config");
        assert!(succeed(&machine, "hook install --project").contains("already"));
        assert_eq!(machine.read(name), installed);
        succeed(&machine, "hook uninstall --project");
        assert_eq!(machine.read(name), text);
    }
}

#[test]
fn a_file_that_was_made_for_the_hook_goes_with_it() {
    let machine = Machine::new("# ~/.codex/config.toml");
    let config = machine.read("~/.codex/config.toml");
    for (flag, name) in [("", "~/.codex/hooks.json"), (" --project", HOOKS_JSON)] {
        assert!(succeed(&machine, &format!("hook install{flag}")).contains("`/hooks`"));
        let hooks: Value = serde_json::from_str(&machine.read(name)).unwrap();
        let command = hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
        assert_eq!(command.starts_with("codex-agents-lsp hook"), name == HOOKS_JSON, "{command}");
        succeed(&machine, &format!("hook uninstall{flag}"));
        assert!(!machine.path(name).exists() && !machine.path(".codex").exists());
        assert!(succeed(&machine, &format!("hook uninstall{flag}")).contains("is not among"));
    }
    assert_eq!(machine.read("~/.codex/config.toml"), config);
}

#[test]
fn a_hook_that_was_added_after_ours_keeps_its_position() {
    let machine = Machine::new("");
    succeed(&machine, "hook install --project");
    let (mut hooks, theirs): (Value, Value) =
        (serde_json::from_str(&machine.read(HOOKS_JSON)).unwrap(), serde_json::from_str(OTHER_HOOK).unwrap());
    hooks["hooks"]["PreToolUse"].as_array_mut().unwrap().push(theirs.clone());
    machine.write(HOOKS_JSON, hooks.to_string());
    succeed(&machine, "hook uninstall --project");
    let left: Value = serde_json::from_str(&machine.read(HOOKS_JSON)).unwrap();
    assert_eq!(left["hooks"]["PreToolUse"], json!([{"hooks": []}, theirs]));
    assert!(!machine.read(HOOKS_JSON).contains("codex-agents-lsp"));
}

#[test]
fn a_file_that_codex_cannot_read_is_left_alone() {
    for text in ["{\"hooks\": {},}", "{\"Stop\": []}", ""] {
        let machine = Machine::new("");
        machine.write(HOOKS_JSON, text);
        let outcome = machine.run(&["hook", "install", "--project"]);
        assert!(outcome.code == 2 && outcome.stderr.contains("nothing was changed"), "{outcome:?}");
        assert_eq!(machine.read(HOOKS_JSON), text);
    }
}

#[cfg(unix)]
#[test]
fn a_hook_whose_program_has_gone_is_pointed_at_this_one() {
    let machine = Machine::new("");
    succeed(&machine, "hook install");
    let installed = machine.read("~/.codex/hooks.json");
    let own = dunce::canonicalize(env!("CARGO_BIN_EXE_codex-agents-lsp")).unwrap();
    machine.write("~/.codex/hooks.json", installed.replace(own.to_str().unwrap(), "/gone/codex-agents-lsp"));
    assert!(machine.run(&["hook", "status"]).stdout.contains("its program has gone"));
    succeed(&machine, "hook install");
    assert_eq!(machine.read("~/.codex/hooks.json"), installed);
}

#[cfg(unix)]
#[test]
fn a_projects_hook_is_harmless_where_the_program_is_missing_or_too_old() {
    let machine = Machine::new("");
    succeed(&machine, "hook install --project");
    let hooks: Value = serde_json::from_str(&machine.read(HOOKS_JSON)).unwrap();
    let command = hooks["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let run = || {
        let mut shell = std::process::Command::new("/bin/sh");
        shell
            .args(["-c", command])
            .env("PATH", format!("{}:/bin:/usr/bin", machine.root.join("bin").display()));
        let output = shell.output().unwrap();
        assert_eq!((output.status.code(), output.stdout.len(), output.stderr.len()), (Some(0), 0, 0));
    };
    run();
    crate::support::machine::write_script(
        &machine.root.join("bin/codex-agents-lsp"),
        "echo 'no such command' >&2; exit 2",
    );
    run();
}

#[test]
fn status_names_what_is_in_the_way() {
    let machine = Machine::new("");
    let status = || {
        let outcome = machine.run(&["hook", "status"]);
        assert_eq!(outcome.code, 1);
        outcome.stdout
    };
    assert!(status().starts_with("The hook is not installed"));
    succeed(&machine, "hook install");
    assert!(
        status().contains("will not run the hook")
            && status().contains("not trusted yet")
            && status().contains("0.149")
    );
    machine.write("~/.codex/config.toml", "features.hooks = false");
    assert!(status().contains("hooks are turned off, at ~/.codex/config.toml:1"), "{}", status());
    assert_eq!(machine.json(&["hook", "status"])["runs"], false);
}

#[test]
fn check_takes_a_named_hooks_json_and_no_other() {
    let broken = r#"{"Stop": []}"#;
    let machine = Machine::new(&format!("# codex/hooks.json\n{broken}\n# cursor/hooks.json\n{broken}"));
    let findings = |name| machine.json(&["check", name])["findings"].as_array().unwrap().len();
    assert_eq!([findings("codex/hooks.json"), findings("cursor")], [1, 0]);
}
