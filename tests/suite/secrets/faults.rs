//! What shows of particular values, and what the cache keeps.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::outputs::{RELEASE, of_cache, of_command, of_hook, of_server};
use crate::support::machine::{AGENT, Machine};
use crate::{PROJECT_CONFIG, SCOUT};

#[track_caller]
fn assert_shows(machine: &Machine, line: &str, expected: &str) {
    let [output, _] = of_command(machine, line);
    assert!(output.contains(expected) && !output.contains("plum"), "{line}: no {expected:?} in:\n{output}");
}

#[test]
fn of_a_hooks_command_only_the_program_shows() {
    let machine = Machine::new(
        "# .codex/config.toml
        hooks.Stop = [{ hooks = [{ type = 'command', command = 'sshpass -p plum', timeout = '5' }] }]",
    );
    assert_shows(&machine, "check", "command = 'sshpass ** ****', timeout = '5'");
    assert_shows(&machine, "check --diff --unsafe-fixes", "command = 'sshpass ** ****', timeout = 5");
    assert_shows(&machine, "check --diff --unsafe-fixes", "so `patch` can't apply this diff");
    assert_shows(&machine, "config hooks", r#"command = "sshpass***""#);
}

#[test]
fn an_excerpt_hides_the_instructions_around_a_fault() {
    let machine = Machine::new("");
    machine.write(SCOUT, AGENT.replace("Find it.", r"Use plum on \d+"));
    assert_shows(&machine, "check", r#"developer_instructions = "*** **** ** \**""#);
}

#[test]
fn a_url_with_no_scheme_and_a_key_pasted_as_a_model_are_hidden() {
    let machine = Machine::new(
        "# .codex/config.toml
        model = 'sk-proj-plumplumplumplumplum'
        mcp_servers.a.url = 'a.example/plum'",
    );
    assert_shows(&machine, "config model", r#"model = "***""#);
    assert_shows(&machine, "config mcp_servers", r#"mcp_servers.a.url = "***""#);
    assert_shows(&machine, "agents", "…");
    assert_shows(&machine, "agents --format json", r#""model": "…""#);
    assert_shows(&machine, "agents --explain worker", "…");
    let [editor, _] = of_server(&machine, &[PROJECT_CONFIG]);
    assert!(editor.contains("**…**") && !editor.contains("plum"), "{editor}");
}

#[test]
fn a_mistyped_word_shows_and_no_unknown_key_stops_a_diff() {
    let machine = Machine::new(
        "# .codex/config.toml
        author = 'plum'
        model_verbosty = 'low'
        keywords = ['plum']
        [mcp_servers.a]
        url = 'https://a.example/plum'
        auth = 'oauht'",
    );
    assert_shows(&machine, "check", "auth = 'oauht'");
    assert_shows(&machine, "check", "model_verbosty = 'low'");
    let diff = machine
        .run(&[&["check", "--diff", "--unsafe-fixes", "--select", "invalid-value"], &RELEASE[..]].concat());
    assert!(diff.stdout.ends_with("@@ -6,1 +6,1 @@\n-auth = 'oauht'\n+auth = 'oauth'\n"), "{diff:?}");
    assert!(!diff.stderr.contains("masked"), "{diff:?}");
}

#[test]
fn the_cache_is_private_and_holds_no_command() {
    let machine = Machine::new("# ~/.codex/config.toml\nmcp_servers.a.command = 'API_KEY=plum npx x'");
    let (cache, history) = (machine.root.join("cache/codex-agents-lsp"), "cache/codex-agents-lsp/prices.txt");
    fs::create_dir_all(cache.join("hook")).unwrap();
    fs::write(cache.join("hook/0123456789abcdef"), "/project/API_KEY=plum npx x").unwrap();
    fs::set_permissions(&cache, fs::Permissions::from_mode(0o755)).unwrap();
    // One folder may serve for both the cache and the data.
    fs::write(machine.root.join(history), "").unwrap();
    of_hook(&machine, "PreToolUse");
    assert!(!of_cache(&cache).contains("plum") && machine.root.join(history).exists());
    let baseline = fs::read_dir(cache.join("baselines")).unwrap().next().unwrap().unwrap().path();
    let modes = [&cache, &cache.join("baselines"), &baseline]
        .map(|path| path.metadata().unwrap().permissions().mode());
    assert_eq!(modes.map(|mode| mode & 0o777), [0o700, 0o700, 0o600]);
}

#[test]
fn the_hook_notices_a_file_whose_name_it_did_not_store() {
    let machine =
        Machine::new("# .codex/config.toml\nagents.a.config_file = 'roles/plum.toml'\n# .codex/roles/b.txt");
    // Files that have only just been written are read again on every call.
    std::thread::sleep(std::time::Duration::from_millis(50));
    of_hook(&machine, "PreToolUse");
    assert!(!of_cache(&machine.root.join("cache")).contains("plum"));
    machine.write(".codex/roles/plum.toml", format!("{AGENT}reasoning_effort = 'low'"));
    let told = of_hook(&machine, "PostToolUse");
    assert!(told.contains("unknown-key"), "{told}");
}
