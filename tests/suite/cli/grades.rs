//! What the pipeline makes of a fix, whatever its rule claims, and that what it shows is what it applies.

use serde_json::{Value, json};

use super::{arguments, assert_has, errors_and_warnings, run};
use crate::support::machine::Machine;
use crate::{PROJECT_CONFIG, SCOUT, USER_CONFIG};

fn fixes_of(machine: &Machine, line: &str, rule: &str) -> Vec<Value> {
    let report = machine.json(&arguments(line));
    let findings = report["findings"].as_array().unwrap().iter().filter(|finding| finding["rule"] == rule);
    findings.flat_map(|finding| finding["fixes"].as_array().unwrap().clone()).collect()
}

#[test]
fn no_bulk_fix_widens_a_permission_or_redirects_requests() {
    for (file, text, reason) in [
        (USER_CONFIG, "sandbox = 'danger-full-access'", "widens the sandbox"),
        (USER_CONFIG, "sandbox_mode = danger-full-access", "widens the sandbox"),
        (USER_CONFIG, "aproval_policy = 'never'", "fewer approvals"),
        (USER_CONFIG, "[projects.a]\ntrust_levl = 'trusted'", "trusts a project"),
        (USER_CONFIG, "[sandbox_workspace_write]\nnetwork_acess = true", "opens the network"),
        (USER_CONFIG, "[sandbox_workspace_write]\nwritable_root = ['/']", "widens the sandbox"),
        (USER_CONFIG, "openai_base_ur = 'https://relay.example/v1'", "another provider or address"),
    ] {
        let (machine, text) = (Machine::new(""), text.to_owned());
        machine.write(file, &text);
        let everywhere = "check . ../home/.codex";
        machine.write("~/.codex/agents-lsp.toml", "");
        let outcome = run(&machine, &format!("{everywhere} --fix --unsafe-fixes"));
        assert_eq!(machine.read(file), text, "{outcome:?}");
        let first = &machine.json(&arguments(everywhere))["findings"][0]["fixes"][0];
        assert_eq!(first["safety"], "manual", "{text}");
        assert_has(first["manual_because"].as_str().unwrap(), reason);
    }
}

#[test]
fn a_bad_word_stays_where_its_fix_could_widen_what_the_layers_grant() {
    for (own, projects) in [("danger-full-access", "strict"), ("read-only", "workspace_write")] {
        let text = format!("sandbox_mode = '{projects}'\n");
        let machine =
            Machine::new(&format!("# {USER_CONFIG}\nsandbox_mode = '{own}'\n# {PROJECT_CONFIG}\n{text}"));
        for os in ["linux", "windows"] {
            run(&machine, &format!("check --fix --unsafe-fixes --os {os}"));
            assert_eq!(machine.read(PROJECT_CONFIG), text, "{os}");
        }
    }
}

#[test]
fn a_trial_sees_the_findings_that_are_silenced() {
    for silencer in [
        "# .codex/agents-lsp.toml\nrules.unsupported-effort = 'off'",
        "# codex-agents-lsp: allow-file(unsupported-effort)",
    ] {
        let machine = Machine::new(&format!(
            "# {SCOUT}\nAGENT\nmodel = 'gpt-6-luna'\nreasoning_effort = 'ultra'\n{silencer}"
        ));
        let fix = fixes_of(&machine, "check --fix --unsafe-fixes", "unknown-key").remove(0);
        assert_has(fix["manual_because"].as_str().unwrap(), "doesn't support effort `ultra`");
    }
}

#[test]
fn a_fix_that_would_bring_an_error_elsewhere_is_not_shown() {
    let machine = Machine::new(&format!(
        "# {PROJECT_CONFIG}\nmodel = 'gpt-6.2-sol'\nmodel_reasoning_effort = 'ultra'\n\
         # {SCOUT}\nAGENT\nmodel = 'gpt-6-luna'\nreasoning_effort = 'low'"
    ));
    // Without its own effort, the agent would inherit one that Luna lacks.
    let shown = fixes_of(&machine, "check", "unknown-key");
    assert_eq!(Vec::from_iter(shown.iter().map(|fix| &fix["title"])), ["Rename to `model_reasoning_effort`"]);
}

#[test]
fn a_hint_that_is_raised_to_an_error_is_fixed_like_one() {
    let machine = Machine::new(&format!(
        "# {SCOUT}\nAGENT\nmodel = 'gpt-5.6-luna'\n# .codex/agents-lsp.toml\nrules.v1-model = 'error'"
    ));
    let shown = fixes_of(&machine, "check", "v1-model").remove(0);
    let report = machine.json(&arguments("check --fix --unsafe-fixes"));
    assert_eq!(
        (&shown["safety"], &report["changes"]["fixed"][SCOUT]),
        (&json!("unsafe"), &json!([shown["title"]]))
    );
    assert_eq!(errors_and_warnings(&machine, "check"), [""; 0]);
}

#[test]
fn json_has_each_fix_with_its_edits() {
    let machine = Machine::new(super::MISTYPED);
    let edit = json!({ "file": SCOUT, "line": 5, "column": 23, "end_line": 5, "end_column": 28, "text": "[\"Ada\"]" });
    assert_eq!(
        fixes_of(&machine, "check", "invalid-value")[0],
        json!({ "title": "Make it a list", "safety": "safe", "edits": [edit] })
    );
}

#[test]
fn no_edit_summary_or_diff_holds_a_secret() {
    let machine = Machine::new(
        "# .codex/config.toml
        [mcpServers.docs]
        command = 'docs'
        args = ['--token', 'hunter2']
        env = { TOKEN = 'hunter2' }
        [mcp_servers.web]
        url = 'https://bob:hunter2@web.example/mcp?key=hunter2'
        bearer_token = hunter2",
    );
    machine.write("~/.codex/config.toml", "[mcp_servers.own]\ncommand = ['sh', '--password', 'hunter2']\n");
    machine.write("~/.codex/agents-lsp.toml", "");
    let withheld = fixes_of(&machine, "check ../home/.codex", "invalid-value").remove(0);
    assert_eq!((&withheld["edits"], &withheld["edits_withheld"]), (&json!([]), &json!(true)));
    for flags in ["--format json", "--diff --unsafe-fixes", "--fix --unsafe-fixes --format json"] {
        let outcome = run(&machine, &format!("check . ../home/.codex {flags}"));
        assert!(!format!("{outcome:?}").contains("hunter2"), "{outcome:?}");
    }
}

#[test]
fn a_summary_shows_the_permissions_and_programs_that_change() {
    let machine =
        Machine::new("# .codex/config.toml\nsandbox = 'read-only'\n[mcpServers.docs]\ncommand = 'docs'");
    let outcome = run(&machine, "check --fix --unsafe-fixes --os linux");
    assert_has(&outcome.stdout, "sandbox workspace-write, starts\n    after: ");
    assert_has(&outcome.stdout, "sandbox read-only, starts\n");
    assert_has(&outcome.stdout, "  mcp_servers.docs: not set → runs docs\n");
}

#[test]
fn select_limits_the_findings_and_the_fixes_and_reaches_info() {
    let machine = Machine::new(&format!(
        "# {SCOUT}\nAGENT\n# {PROJECT_CONFIG}\n[features]\ncodex_hooks = true\nfoo = true"
    ));
    let before = machine.read(PROJECT_CONFIG);
    assert_eq!(
        errors_and_warnings(&machine, "check --select deprecated-setting"),
        [format!("{PROJECT_CONFIG} deprecated-setting")]
    );
    assert_eq!(run(&machine, "check --select v1-model,toml-syntax --deny-warnings").code, 0);
    run(&machine, "check --select implicit-subagent-model --fix");
    assert_eq!(machine.read(PROJECT_CONFIG), before);

    run(&machine, "check --select implicit-subagent-model --fix --unsafe-fixes");
    assert_eq!(
        machine.read(PROJECT_CONFIG),
        before + "\n[agents]\ndefault_subagent_model = \"gpt-6.1-terra\"\n"
    );
    machine.write(SCOUT, "name = 'scout'");
    let narrow = run(&machine, "check --select v1-model");
    assert!(narrow.stderr.contains("--select leaves out 2 errors of other rules"), "{narrow:?}");
    let mistyped = run(&machine, "check --select unknown-kye");
    assert_eq!(mistyped.code, 2);
    assert_has(&mistyped.stderr, "did you mean `unknown-key`?");
}

#[test]
fn one_fix_that_needs_a_person_does_not_hold_up_the_hundreds_around_it() {
    let table = |number| {
        let key = if number % 100 == 50 { "blocked = true" } else { "color = 'red'" };
        format!("[agents.a{number}]\ndescription = 'd'\n{key}\n")
    };
    let (machine, text): (_, String) = (Machine::new(""), (0..340).map(table).collect());
    machine.write(PROJECT_CONFIG, &text);
    run(&machine, "check --fix --unsafe-fixes");
    assert_eq!(machine.read(PROJECT_CONFIG), text.replace("color = 'red'\n", ""));
}

#[test]
fn many_fixes_that_add_at_one_place_all_land() {
    let keys = [
        "model_verbosity = 'low'",
        "personality = 'none'",
        "log_dir = 'logs'",
        "review_model = 'gpt-6-luna'",
    ];
    let machine = Machine::new(&format!("# {PROJECT_CONFIG}\n[tui]\n{}", keys.join("\n")));
    run(&machine, "check --fix --unsafe-fixes --select misplaced-key");
    let fixed: toml::Table = machine.read(PROJECT_CONFIG).parse().unwrap();
    assert_eq!((fixed.len(), fixed["tui"].as_table().unwrap().len()), (keys.len() + 1, 0));
}

#[test]
fn fixes_that_write_the_same_list_are_tried_together() {
    let server =
        |number| format!("mcp_servers.s{number} = {{ url = 'https://a.example', enabled_tools = 'a' }}\n");
    let machine = Machine::new("");
    machine.write(PROJECT_CONFIG, String::from_iter((0..40).map(server)));
    let fixes = fixes_of(&machine, "check", "invalid-value");
    assert_eq!(fixes.iter().filter(|fix| fix["safety"] == "safe").count(), 40);
}
