//! What a folder or a file is taken for: by its place, or by what the user says, and never by its keys.

use std::fs;

use serde_json::json;

use super::{arguments, assert_has, errors_and_warnings, run};
use crate::support::machine::{AGENT, Machine};
use crate::support::program::outcome_of;

const PERSONAL: &str =
    "model = 'gpt-6.1-terra'\nnotify = ['/bin/true']\n[projects.'/a']\ntrust_level = 'trusted'";
const FAULTY: &str = "sandbox_mode = 'readonly'";

#[test]
fn a_dot_codex_is_a_home_by_its_place_or_by_kind() {
    for (holder, beside, text, is_home) in [
        ("codex/", "README.md", "", true),
        ("ai/", "ai/.stow-local-ignore", "", true),
        ("ai/", ".stowrc", "", true),
        ("./", ".codex/agents-lsp.toml", "kind = 'home'", true),
        ("codex/", "codex/.codex/agents-lsp.toml", "kind = 'project'", false),
        ("./", ".vimrc", "", false),
        ("apps/home/", "README.md", "", false),
        ("dotfiles/", "README.md", "", false),
    ] {
        let machine = Machine::new(&format!("# {holder}.codex/config.toml\n{PERSONAL}"));
        machine.write(beside, text);
        for line in
            ["check".to_owned(), format!("check {holder}"), format!("check {holder}.codex/config.toml")]
        {
            let is_ignored =
                errors_and_warnings(&machine, &line).iter().any(|finding| finding.ends_with(" ignored-key"));
            assert_eq!(is_ignored, !is_home, "{line} beside {beside}");
            assert_eq!(run(&machine, &line).stdout.contains("Taken for a Codex home"), is_home, "{line}");
        }
    }
}

#[test]
fn a_homes_key_in_a_project_offers_kind() {
    let machine = Machine::new(&format!("# .codex/config.toml\n{PERSONAL}"));
    let report = machine.json(&arguments("check --select ignored-key"));
    let edit = &report["findings"][0]["fixes"][1]["edits"][0];
    assert_eq!(json!([edit["file"], edit["text"]]), json!([".codex/agents-lsp.toml", "kind = \"home\"\n"]));
}

#[test]
fn any_other_folder_is_a_home_once_it_is_named() {
    let machine = Machine::new(&format!(
        "# out/config.toml\n{FAULTY}\n# out/fast.config.toml\nmodel = 3\n# out/agents/a.toml\nAGENT"
    ));
    assert_has(
        &run(&machine, "check").stdout,
        "Left out: `out/config.toml` and `out/fast.config.toml` (name it",
    );
    let both = ["out/config.toml invalid-value", "out/fast.config.toml invalid-value"];
    assert_eq!(errors_and_warnings(&machine, "check out"), both);
    assert_eq!(errors_and_warnings(&machine, "check out/fast.config.toml"), both[1..]);
    assert_has(&run(&machine, "agents out").stderr, "this takes out for your Codex home");
    machine.write("out/agents-lsp.toml", "kind = 'home'");
    assert_eq!(errors_and_warnings(&machine, "check"), both);
}

#[test]
fn chezmois_prefixes_are_read_and_its_templates_are_named() {
    let machine = Machine::new(
        "# private_dot_codex/private_config.toml
        model_providers.work = { name = 'Work', base_url = 'https://work.example/v1' }
        agents.a = { description = 'd', config_file = 'roles/a.toml' }
        agents.b = { description = 'd', config_file = 'roles/b.toml' }
        # private_dot_codex/private_work.config.toml
        model_provider = 'work'
        # private_dot_codex/exact_roles/readonly_a.toml
        colour = 1
        # private_dot_codex/exact_roles/b.toml.tmpl
        # private_dot_codex/private_hooks.json
        {\"hooks\": {\"Stpo\": []}}
        # private_dot_codex/agents/modify_c.toml
        {{- range .lines }}",
    );
    let expected = ["exact_roles/readonly_a.toml unknown-key", "private_hooks.json ignored-hook"];
    assert_eq!(errors_and_warnings(&machine, "check"), expected.map(|it| format!("private_dot_codex/{it}")));
    let left_out = || {
        let report = machine.json(&arguments("check"));
        let name = |it: &serde_json::Value| it["file"].as_str().unwrap().replace("private_dot_codex/", "");
        Vec::from_iter(report["left_out"].as_array().unwrap().iter().map(name))
    };
    assert_eq!(left_out(), ["agents/modify_c.toml", "exact_roles/b.toml.tmpl"]);
    let [plain, script] =
        ["private_config", "modify_config"].map(|it| machine.path(&format!("private_dot_codex/{it}.toml")));
    fs::rename(plain, script).unwrap();
    assert_eq!(errors_and_warnings(&machine, "check"), [format!("private_dot_codex/{}", expected[1])]);
    assert!(
        ["modify_config.toml", "private_work.config.toml"]
            .iter()
            .all(|name| left_out().iter().any(|it| it == name))
    );
    for name in ["modify_config.toml", "private_work.config.toml"] {
        assert_eq!(run(&machine, &format!("check private_dot_codex/{name}")).code, 2);
    }
}

#[test]
fn as_says_what_a_path_is() {
    let machine = Machine::new(&format!(
        "# out/expected.toml\n{FAULTY}\n# out/sound.toml\n{PERSONAL}\n# out/h.json\n{{\"hooks\": {{\"Stpo\": []}}}}
        # out/r.toml\nallowed_sandbox_modes = []\n# layer/config.toml\n{PERSONAL}\n# odd/a.toml\nAGENT\nport = 1"
    ));
    let unnamed = run(&machine, "check out/expected.toml");
    assert!(unnamed.code == 2 && unnamed.stderr.contains("`--as`"), "{unnamed:?}");
    for (line, expected) in [
        ("config out/expected.toml out/sound.toml", "out/expected.toml invalid-value"),
        ("hooks out/h.json", "out/h.json ignored-hook"),
        ("requirements out/r.toml", "out/r.toml invalid-value"),
        ("project layer", "layer/config.toml ignored-key"),
        ("agents odd", "odd/a.toml unknown-key"),
        ("agent odd/a.toml", "odd/a.toml unknown-key"),
    ] {
        assert_eq!(errors_and_warnings(&machine, &format!("check --as {line}")), [expected]);
    }
    assert_eq!(errors_and_warnings(&machine, "check --as home layer"), [""; 0]);
    for line in [
        "--as home out",
        "--as home out/r.toml",
        "--as config out",
        "-",
        "--as home -",
        "--as config --fix -",
    ] {
        assert_eq!(run(&machine, &format!("check {line}")).code, 2, "{line}");
    }
}

#[test]
fn standard_input_is_checked_on_each_release_of_a_range() {
    let machine = Machine::new("# ./agents/broken.toml\n=");
    let check = |bytes: &[u8], kind: &str, releases: &str| {
        machine.write("input", bytes);
        let mut command = machine.command(&["check", "--as", kind, "--codex-version", releases, "-"]);
        outcome_of(command.stdin(fs::File::open(machine.path("input")).unwrap()))
    };
    let outcome = check(b"model = ' '", "config", "0.149..");
    assert_eq!(outcome.code, 1);
    assert_has(&outcome.stdout, "the model is blank (on Codex 0.160.0 to 0.177.4)\n --> <stdin>:1:9");
    assert_has(&outcome.stdout, "in 1 file, for Codex 0.149.0 to 0.177.4.");
    let codes =
        [(AGENT.as_bytes(), "latest"), (b"", "latest"), (b"\xff", "latest"), (AGENT.as_bytes(), "0.999..")];
    assert_eq!(codes.map(|(bytes, releases)| check(bytes, "agent", releases).code), [0, 2, 2, 2]);
}

#[test]
fn every_command_reads_the_dotfiles_that_check_reads() {
    for home in ["codex/.codex", "ai/dot-codex", "dot_codex"] {
        let machine =
            Machine::new(&format!("# {home}/config.toml\n{PERSONAL}\n# {home}/agents/scout.toml\nAGENT"));
        let agents = machine.json(&arguments("agents"));
        assert_eq!([&agents["agents"][0]["name"], &agents["agents"][0]["model"]], ["scout", "gpt-6.1-terra"]);
        assert_has(&run(&machine, "agents").stderr, &format!("this takes {home} for your Codex home"));
        assert_has(&run(&machine, "config model").stdout, "gpt-6.1-terra");
        assert_eq!(run(&machine, "set scout --model gpt-6-luna").code, 0);
        assert_has(&machine.read(&format!("{home}/agents/scout.toml")), "gpt-6-luna");
        assert_eq!(run(&machine, "set --default --model gpt-6-luna").code, 0);
        assert_has(&machine.read(&format!("{home}/config.toml")), "default_subagent_model");
        machine.write(&format!("{home}/fast.config.toml"), FAULTY);
        assert_eq!(
            errors_and_warnings(&machine, "check"),
            [format!("{home}/fast.config.toml invalid-value")]
        );
    }
}

#[test]
fn agents_says_which_set_ups_it_leaves_out() {
    let machine = Machine::new("# web/.codex/agents/scout.toml\nAGENT");
    assert_has(&run(&machine, "agents").stderr, "Codex doesn't load web from here");
    let machine = Machine::new("# categories/core/scout.toml\nAGENT");
    assert_has(&run(&machine, "agents categories/core").stdout, "scout");
}

#[test]
fn a_program_that_may_come_later_stops_nothing() {
    let server = "mcp_servers.a = { command = './tool', required = true }";
    let machine = Machine::new(&format!("# .codex/config.toml\n{server}"));
    assert_eq!(run(&machine, "check").code, 1);
    machine.write(".git/info/exclude", "tool");
    assert_eq!(run(&machine, "check --deny-warnings").code, 0);
    let outcome = run(&Machine::new(&format!("# templates/.codex/config.toml\n{server}")), "check");
    assert!(outcome.code == 0 && outcome.stdout.contains("can't tell whether this starts"), "{outcome:?}");
    let machine = Machine::new(&format!("# .codex/config.toml\n{server}\n# ./tool"));
    assert_eq!(run(&machine, "check --os macos").code, i32::from(cfg!(unix)));
}
