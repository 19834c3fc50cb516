//! `-v` alone says why a file was skipped and which Codex answered, and holds no value from a config.

use super::{assert_has, run};
use crate::SCOUT;
use crate::support::machine::Machine;

const IN_A_FILE: &str = "# .codex/agents/scout.toml";
const IN_A_TABLE: &str = "# .codex/config.toml\n[agents.scout]";

fn log_of(machine: &Machine, command: &str) -> String {
    let stderr = run(machine, command).stderr;
    let is_log = |line: &&str| matches!(line.split_whitespace().nth(1), Some("WARN" | "INFO" | "DEBUG"));
    Vec::from_iter(stderr.lines().filter(is_log)).join("\n")
}

#[track_caller]
fn assert_skipped(machine: &Machine, command: &str, name: &str, reason: &str) {
    let log = log_of(machine, &format!("{command} -v"));
    let is_about_it = |line: &str| line.contains(reason) && line.contains(&format!("{name}\""));
    assert!(log.lines().any(is_about_it), "no {reason:?} for {name} in:\n{log}");
}

#[test]
fn it_says_why_codex_drops_an_agent() {
    for (text, reason) in [
        ("AGENT\nmodel = luna", "line 4 is not valid TOML"),
        ("AGENT\ncolor = 'red'", "line 4 has an unknown key"),
        ("AGENT\nmodel = 1", "line 4 has an invalid value"),
        ("AGENT\nnickname_candidates = []", "the list of nicknames is empty"),
        ("description = 'D'\ndeveloper_instructions = 'I'", "it has no `name`"),
        ("name = 'a'\ndeveloper_instructions = 'I'", "it has no `description`"),
        ("name = 'a'\ndescription = ' '\ndeveloper_instructions = 'I'", "its `description` is blank"),
        ("name = 'a'\ndescription = 'D'", "it has no `developer_instructions`"),
        ("AGENT\n# .codex/agents/a.toml\nAGENT", "a.toml:1 has its name already"),
    ] {
        assert_skipped(&Machine::new(&format!("{IN_A_FILE}\n{text}")), "check", "scout.toml", reason);
    }
    for (text, reason) in [
        ("description = 'D'\nconfig_file = 'gone.toml'", "its `config_file` leads to no file"),
        ("description = ''", "its `description` is blank (its table is on line 1)"),
        ("nickname_candidates = ['Ada']", "it has no `description`"),
    ] {
        assert_skipped(&Machine::new(&format!("{IN_A_TABLE}\n{text}")), "agents", "config.toml", reason);
    }
    let overridden = Machine::new(
        "# ~/.codex/config.toml
        agents = { max_depth = 'x', scout = { description = 'D' } }
        # .codex/config.toml
        agents.max_depth = 1",
    );
    assert_skipped(&overridden, "agents", "config.toml", "its config has an error under `[agents]`");
    let machine = Machine::new(&format!("{IN_A_FILE}\nAGENT\n# ~/.codex/agents/mine.toml\nAGENT"));
    assert_skipped(&machine, "agents", "mine.toml", "a higher layer has an agent of its name");
    machine.write(".codex/agents/scout.toml", b"name = '\xff'");
    assert_skipped(&machine, "agents", "scout.toml", "it is not UTF-8");
    machine.write(".codex/config.toml", "model = 1");
    assert_has(&log_of(&machine, "agents -v"), "every agent skipped: Codex won't start");
}

#[test]
fn it_says_why_codex_never_reads_a_file() {
    for (files, name, reason) in [
        ("# .codex/agents/a.toml.txt\nAGENT", "a.toml.txt", "ends in `.toml`"),
        ("# .codex/agents/a.md\n---\nname: a\n---", "a.md", "not Markdown"),
        ("# .codex/a.toml\nAGENT", "a.toml", "it is not under `agents/`"),
        ("# .codex/agents\nAGENT", "agents", "`agents` must be a folder"),
        #[cfg(unix)]
        ("# .codex/agents/a.toml -> gone.toml", "a.toml", "a link that leads nowhere"),
        ("# ~/.codex/config.toml\n#{project}\n# .codex/agents/a.toml\nAGENT", ".codex", "no trust entry"),
    ] {
        assert_skipped(&Machine::new(files), "agents", name, reason);
    }
    let own = Machine::new("# ~/.codex/agents/a.toml\nAGENT");
    assert_has(&log_of(&own, "agents --no-user-config -v"), "your own files are left out");
}

#[test]
fn it_says_why_check_leaves_a_file_out() {
    let machine = Machine::new(&format!(
        "{IN_A_FILE}\nAGENT
        # .codex/agents/other.toml
        # .codex/agents-lsp.toml
        exclude = ['archive/', 'generated']
        # .codex/agents/generated/made.toml
        # ./.gitignore
        build/
        # archive/.codex/agents/a.toml
        # build/.codex/agents/a.toml
        # node_modules/p/.codex/agents/a.toml
        # templates/template.toml
        AGENT
        # notes/plain.toml
        title = 'T'"
    ));
    for (command, name, reason) in [
        ("check", "archive", "`exclude` covers it"),
        ("check", "made.toml", "`exclude` covers it"),
        ("check", "build", "git ignores it"),
        ("check", "node_modules", "installed packages"),
        ("check", "template.toml", "taken for a template"),
        ("check notes", "plain.toml", "the keys of no agent"),
        ("check .codex/agents/scout.toml", "other.toml", "it was not named"),
    ] {
        assert_skipped(&machine, command, name, reason);
    }
    assert_has(&log_of(&machine, "check -v"), &format!("INFO checked path={:?}", machine.path(SCOUT)));
}

#[test]
fn it_says_which_codex_answered() {
    let machine = Machine::new("");
    assert_has(&machine.run(&["check", "-v"]).stderr, "found no Codex");
    assert_has(&log_of(&machine, "check -v --codex-version 0.160.0"), "release=0.160.0 basis=Named");
    #[cfg(unix)]
    {
        let codex = machine.root.join("bin/codex");
        let script = r#"case $1 in --version) echo codex-cli 0.165.0;; debug) echo '{"models": [{"slug": "m"}]}';; esac"#;
        crate::support::machine::write_script(&codex, script);
        // The second answer comes from the cache.
        for _ in 0..2 {
            let said = format!("this Codex answers binary={codex:?} release=0.165.0");
            assert_has(&machine.run(&["check", "-v"]).stderr, &said);
        }
    }
}

#[test]
fn no_value_from_a_config_reaches_it() {
    let machine = Machine::new(
        "# ~/.codex/config.toml
        model = 'MARK-model'
        model_provider = 'MARK'
        model_providers.MARK = { name = 'MARK', base_url = 'https://MARK.test/v1' }
        mcp_servers.MARK = { command = 'MARK', args = ['MARK'], env = { MARK = 'MARK' } }
        agents.MARK = { description = 'MARK', config_file = 'MARK.toml' }
        # ~/.codex/agents/a.toml
        name = 'MARK-a'
        description = 'MARK'
        developer_instructions = 'MARK'
        nickname_candidates = ['MARK!']
        # ~/.codex/agents/b.toml
        name = 'MARK-b'
        MARK = 'MARK'
        # ~/.codex/agents/c.toml
        model = MARK
        # ~/.codex/agents-lsp.toml
        prices.MARK = { input = 'MARK' }",
    );
    for command in
        ["check", "check --diff --unsafe-fixes", "agents", "config", "models", "usage", "hook status"]
    {
        let log = log_of(&machine, &format!("{command} -vv"));
        assert_has(&log, "agent skipped");
        assert!(!log.contains("MARK"), "{command}:\n{log}");
    }
}
