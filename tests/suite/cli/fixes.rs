//! `--fix`, `--diff` and `--replace-model`.

use serde_json::json;

use super::{MISTYPED, arguments, assert_has, errors_and_warnings, run};
use crate::SCOUT;
use crate::support::machine::{AGENT, Machine};

#[test]
fn a_fix_keeps_the_rest_of_the_file_and_settles() {
    let machine = Machine::new("");
    let text = format!("\u{feff}# Café\n{AGENT}model = 'gpt-6-luna'\nnickname_candidates = 'Ada' # short")
        .replace('\n', "\r\n");
    machine.write(SCOUT, &text);
    let outcome = run(&machine, "check --fix");
    assert_eq!(outcome.code, 0);
    assert_eq!(machine.read(SCOUT), text.replace("'Ada'", "['Ada']"));
    insta::assert_snapshot!(outcome.stdout);
    assert_eq!(
        run(&machine, "check --fix").stdout,
        "No findings in 1 file, for Codex 0.177.4. Not confirmed: `--codex-version` runs no Codex.\n"
    );
}

#[test]
fn a_change_of_model_needs_unsafe_fixes() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\nmodel = 'gpt-5.4-mini'");
    let before = machine.read(SCOUT);
    run(&machine, "check --fix");
    assert_has(&run(&machine, "check --unsafe-fixes").stderr, "does nothing without --fix");
    assert_eq!(machine.read(SCOUT), before);

    let report = machine.json(&arguments("check --fix --unsafe-fixes"));
    assert_eq!(machine.read(SCOUT), before.replace("gpt-5.4-mini", "gpt-6-luna"));
    let change = &report["changes"]["agents"][0];
    assert_eq!((&change["name"], &change["before"]["model"]), (&json!("scout"), &json!("gpt-5.4-mini")));
    assert_eq!(
        (&change["after"]["price"], &change["after"]["state"]),
        (&json!([0.1, 0.5]), &json!("spawns"))
    );
}

#[test]
fn a_diff_writes_nothing_and_fails_while_there_are_changes() {
    let machine = Machine::new(MISTYPED);
    let before = machine.read(SCOUT);
    let outcome = run(&machine, "check --diff");
    assert_eq!((outcome.code, machine.read(SCOUT)), (1, before));
    assert_has(&outcome.stdout, "\n-nickname_candidates = \"Ada\"\n+nickname_candidates = [\"Ada\"]\n");
    assert_has(&outcome.stderr, "before: dropped\n    after:  gpt-6-luna, low, $0.10/$0.50, spawns");
    run(&machine, "check --fix");
    let outcome = run(&machine, "check --diff");
    assert_eq!((outcome.code, &*outcome.stdout), (0, ""));
}

#[test]
fn a_diff_shows_the_instructions_and_comments_that_it_touches() {
    let machine = Machine::new(
        "# .codex/agents/scout.toml
        name = 'scout'
        description = 'Reads.'
        instructions = 'Find the key facts.' # Keep it short.
        vendor_id = 'blue-7'",
    );
    let outcome = run(&machine, "check --diff --unsafe-fixes");
    assert_has(&outcome.stdout, "+developer_instructions = 'Find the key facts.' # Keep it short.\n");
    let outcome = run(&machine, "check --diff --unsafe-fixes --select unknown-key");
    assert_has(&outcome.stdout, "-vendor_id = '******'\n");
    assert_has(&outcome.stderr, "is masked");
}

#[cfg(unix)]
#[test]
fn a_diff_with_nothing_masked_applies_with_patch() {
    let agent = |name: &str, rest: &str| AGENT.replace("scout", name) + rest;
    let files = [
        (".codex/agents/no end.toml", agent("a", "reasoning_effort = 'low'")),
        (".codex/agents/crlf.toml", agent("b", "reasoning_effort = 'low'\n\n# End.\n").replace('\n', "\r\n")),
        (
            ".codex/agents/bom.toml",
            format!("\u{feff}model = 'gpt-5.4'\n{}modle_verbosity = 'low'\n", agent("é", "")),
        ),
        (
            ".codex/config.toml",
            "model = 'gpt-5.4'\n\nreview_model = 'gpt-5.4'\n[features]\ncodex_hooks = true\n[tui]\n".into(),
        ),
    ];
    let [patched, fixed] = [(); 2].map(|()| Machine::new(""));
    for (name, text) in &files {
        patched.write(name, text);
        fixed.write(name, text);
    }
    run(&fixed, "check --fix --unsafe-fixes");
    patched.write("~/diff", run(&patched, "check --diff --unsafe-fixes").stdout);
    let mut patch = std::process::Command::new("patch");
    patch.args(["-p0", "-F0", "-f", "-i"]).arg(patched.path("~/diff")).current_dir(patched.path(""));
    let outcome = crate::support::program::outcome_of(&mut patch);
    assert_eq!(outcome.code, 0, "{outcome:?}");
    for (name, text) in &files {
        assert_ne!(fixed.read(name), *text);
        assert_eq!(patched.read(name), fixed.read(name));
    }
}

const ON_SOL: &str = "
    # .codex/config.toml
    model = 'gpt-6.1-sol'
    model_reasoning_effort = 'ultra'
    [agents]
    default_subagent_model = 'gpt-6.2-sol' # not gpt-6.2-sol-max
    # .codex/agents/scout.toml
    AGENT
    model = 'gpt-6.2-sol'
    model_reasoning_effort = 'ultra'";

#[test]
fn a_model_is_replaced_everywhere_with_an_effort_that_it_has() {
    let machine = Machine::new(ON_SOL);
    let outcome = run(&machine, "check --replace-model gpt-6.2-sol=gpt-5.6-luna");
    assert_has(&machine.read(".codex/config.toml"), "= 'gpt-5.6-luna' # not gpt-6.2-sol-max");
    assert_has(
        &outcome.stdout,
        "before: gpt-6.2-sol, ultra, $2/$10, spawns\n    after:  gpt-5.6-luna, max, $0.20/$1.20, spawns",
    );
    assert_eq!(errors_and_warnings(&machine, "check"), [""; 0]);
}

#[test]
fn a_replacement_that_cannot_be_made_changes_nothing() {
    let machine = Machine::new(ON_SOL);
    let before = machine.read(SCOUT);
    for (flags, code, said) in [
        ("gpt-6.2-sol=gpt-6-lunna", 2, "did you mean `gpt-6-luna`?"),
        ("gpt-6.2-sol", 2, "write it like"),
        ("gpt-5.4=gpt-6-luna", 0, "no file names `gpt-5.4`"),
        ("gpt-6.2-sol=gpt-6-luna --diff", 1, "after:  gpt-6-luna"),
    ] {
        let outcome = run(&machine, &format!("check --replace-model {flags}"));
        assert_has(&outcome.stderr, said);
        assert_eq!((outcome.code, machine.read(SCOUT)), (code, before.clone()));
    }
}

#[test]
fn a_replacement_is_tried_before_it_is_written() {
    let machine = Machine::new(
        "# .codex/config.toml\nmodel = 'gpt-5.6-sol'\nagents.default_subagent_model = 'gpt-5.6-terra'",
    );
    let before = machine.read(".codex/config.toml");
    let outcome = run(&machine, "check --codex-version 0.146.0 --replace-model gpt-5.6-terra=gpt-5.6-luna");
    assert_has(
        &outcome.stderr,
        "nothing was changed: `gpt-5.6-luna` can't replace `gpt-5.6-terra`: it would bring an error",
    );
    assert_eq!((outcome.code, machine.read(".codex/config.toml")), (2, before));
}

#[test]
fn a_replacement_in_the_codex_home_reaches_its_profiles() {
    let machine = Machine::new("# ~/.codex/config.toml\n# ~/.codex/work.config.toml\nmodel = 'gpt-5.4'");
    run(&machine, "check ../home/.codex --replace-model gpt-5.4=gpt-6.2-sol");
    assert_eq!(machine.read("~/.codex/work.config.toml"), "model = 'gpt-6.2-sol'\n");
}
