//! Which files `check` looks at, and how it exits.

use super::{MISTYPED, assert_has, errors_and_warnings, run};
use crate::support::machine::{AGENT, Machine};

const MONOREPO: &str = "
    # ./.gitignore
    build/
    local/.codex
    # .codex/agents/a.toml
    AGENT
    colour = 1
    # .codex/config.toml
    # apps/web/.codex/agents/b.toml
    AGENT
    colour = 1
    # local/.codex/config.toml
    colour = 1
    # build/.codex/config.toml
    colour = 1
    # node_modules/x/.codex/config.toml
    colour = 1
    # templates/agents/c.toml
    AGENT
    colour = 1";

#[test]
fn a_monorepo_is_walked_less_its_ignored_folders() {
    let machine = Machine::new(MONOREPO);
    let all = [
        ".codex/agents/a.toml unknown-key",
        "apps/web/.codex/agents/b.toml unknown-key",
        "local/.codex/config.toml unknown-key",
    ];
    assert_eq!(errors_and_warnings(&machine, "check"), all);
    assert!(
        errors_and_warnings(&machine, "check build").contains(&"build/.codex/config.toml unknown-key".into())
    );
    assert!(
        errors_and_warnings(&machine, "check templates")
            .contains(&"templates/agents/c.toml unknown-key".into())
    );
}

#[test]
fn a_named_file_is_reported_alone_and_a_config_brings_its_agents() {
    let machine = Machine::new(MONOREPO);
    let nested = "apps/web/.codex/agents/b.toml";
    assert_eq!(
        errors_and_warnings(&machine, &format!("check {nested} ./{nested}")),
        [format!("{nested} unknown-key")]
    );
    assert_eq!(
        errors_and_warnings(&machine, "check .codex/config.toml"),
        [".codex/agents/a.toml unknown-key"]
    );
    assert_eq!(
        errors_and_warnings(&machine, "check templates/agents/c.toml"),
        ["templates/agents/c.toml unknown-key"]
    );
}

#[test]
fn a_named_agent_is_judged_with_its_config() {
    let machine = Machine::new(
        "# .codex/config.toml
        model = 'gpt-6-sol'
        model_reasoning_effort = 'ultra'
        # .codex/agents/a.toml
        AGENT
        model = 'gpt-5.6-luna'",
    );
    assert_eq!(
        errors_and_warnings(&machine, "check .codex/agents/a.toml"),
        [".codex/agents/a.toml unsupported-effort"]
    );
}

#[test]
fn a_collection_needs_no_dot_codex() {
    let machine = Machine::new(
        "# categories/core/a.toml
        AGENT
        colour = 1
        # categories/core/broken.toml
        name =
        description = 'Is broken.'
        developer_instructions = 'Go.'
        # ./Cargo.toml
        [package]
        name = 'x'",
    );
    let expected = ["categories/core/a.toml unknown-key", "categories/core/broken.toml toml-syntax"];
    assert_eq!(errors_and_warnings(&machine, "check"), expected);
    assert_eq!(errors_and_warnings(&machine, "check categories/core"), expected);
}

#[test]
fn another_tools_agents_are_left_alone_unless_named() {
    let machine = Machine::new(
        "# .other/agents/a.toml
        name = 'a'
        description = 'b'
        prompt = 'c'
        # bots/agents/b.toml
        name = 'b'
        port = 1",
    );
    assert_has(&run(&machine, "check").stdout, "Nothing to check");
    assert_eq!([".other", "bots/agents"].map(|path| run(&machine, &format!("check {path}")).code), [1, 1]);
}

#[test]
fn a_profile_that_has_no_file_is_mentioned() {
    assert_has(&run(&Machine::new(MISTYPED), "check --profile wrok").stderr, "there is no wrok.config.toml");
}

#[test]
fn the_users_own_files_count_unless_left_out() {
    let machine = Machine::new("# ~/.codex/config.toml\nmodel = 3\n# .codex/agents/a.toml\nAGENT");
    assert_eq!(run(&machine, "check").code, 1);
    assert_eq!(run(&machine, "check --no-user-config").code, 0);
    assert_eq!(run(&machine, "check .codex/agents/a.toml").code, 0);
}

#[test]
fn nothing_to_check_is_said() {
    let machine = Machine::new("# ./Cargo.toml\n[package]");
    for (line, code) in
        [("check", 0), ("check .", 2), ("check Cargo.toml", 2), ("check --ignore-unknown Cargo.toml", 0)]
    {
        let outcome = run(&machine, line);
        assert_eq!(outcome.code, code, "{line}");
        assert_has(&outcome.stdout, "Nothing to check");
    }
    assert_has(&run(&machine, "check --format json").stderr, "nothing to check");
    machine.write("~/.codex/config.toml", "");
    assert_has(&run(&machine, "check").stderr, "nothing to check in");
}

#[test]
fn the_exit_code_tells_errors_from_warnings_from_failure() {
    let machine = Machine::new(MISTYPED);
    let codes = |machine| ["check", "check --deny-warnings"].map(|line| run(machine, line).code);
    assert_eq!(codes(&machine), [1, 1]);
    machine.write(".codex/agents/scout.toml", format!("{AGENT}sandbox_mode = 'danger-full-access'"));
    assert_eq!(codes(&machine), [0, 1]);
    machine.write(".codex/agents/scout.toml", AGENT);
    assert_eq!(codes(&machine), [0, 0]);
    for line in ["check missing", "check --format xml", "check --codex-version new", "agents missing"] {
        let outcome = run(&machine, line);
        assert_eq!((outcome.code, &*outcome.stdout), (2, ""), "{line}");
    }
    assert_eq!(machine.run(&["check", "--codex", "./missing"]).code, 2);
}

#[test]
fn with_no_codex_it_says_which_release_it_assumes() {
    assert_has(&Machine::new(MISTYPED).run(&["check"]).stderr, "no Codex answered");
}

const WITH_FIXTURES: &str = "
    # .codex/agents/generated/a.toml
    AGENT
    color = 'red'
    # src/test/resources/bad/.codex/agents/b.toml
    AGENT
    color = 'red'";
const GENERATED: &str = ".codex/agents/generated/a.toml";
const FIXTURE: &str = "src/test/resources/bad/.codex/agents/b.toml";

#[test]
fn what_is_excluded_is_neither_checked_nor_fixed_unless_its_folder_is_named() {
    let machine = Machine::new(WITH_FIXTURES);
    machine.write(".codex/agents-lsp.toml", "exclude = ['src/test/resources/**', 'generated/']");
    for paths in ["", "src", FIXTURE, GENERATED] {
        assert_eq!(run(&machine, &format!("check --fix {paths}")).code, 0, "{paths}");
        assert!([GENERATED, FIXTURE].iter().all(|name| machine.read(name).contains("color")), "{paths}");
    }
    assert_has(&run(&machine, &format!("check {FIXTURE}")).stderr, "is not checked: `exclude` covers it");
    assert!(
        errors_and_warnings(&machine, "check src/test/resources/bad")
            .contains(&format!("{FIXTURE} unknown-key"))
    );
    machine.write(".codex/agents-lsp.toml", "exclude = 'src'");
    assert!(
        errors_and_warnings(&machine, "check").contains(&".codex/agents-lsp.toml invalid-value".to_owned())
    );
}

#[test]
fn a_fix_says_that_it_writes_to_a_project_below_the_root() {
    let outcome = run(&Machine::new(WITH_FIXTURES), "check --fix");
    assert_has(&outcome.stderr, "this also writes to src/test/resources/bad/.codex, below the root");
}

#[test]
fn a_collection_can_have_settings() {
    let machine = Machine::new(
        "# .codex/agents-lsp.toml\nexclude = ['old']\n# new/a.toml\nAGENT\ncolor = 1\n# old/a.toml\nAGENT\ncolor = 1",
    );
    assert_eq!(errors_and_warnings(&machine, "check"), ["new/a.toml unknown-key"]);
}

#[test]
fn requirements_are_checked_before_they_are_installed() {
    let machine = Machine::new(
        "# deploy/requirements.toml
        allowed_sandbox_modes = ['workspace-write']
        # python/requirements.toml
        dependencies = ['numpy']",
    );
    for path in [".", "deploy/requirements.toml"] {
        let findings = machine.json(&["check", path])["findings"].take();
        let said: Vec<_> =
            findings.as_array().unwrap().iter().map(|found| [&found["file"], &found["rule"]]).collect();
        assert_eq!(said, [["deploy/requirements.toml", "invalid-value"]]);
    }
}
