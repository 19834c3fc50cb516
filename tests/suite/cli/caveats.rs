//! What an answer says when it had to do without a price, a file, a catalog or a release.

use std::fs;

use codex_agents_lsp::internals::host::Environment;
use serde_json::json;

use super::{arguments, assert_has, run};
use crate::support::machine::Machine;

const PRICING_COMMANDS: [&str; 4] = ["agents", "models", "usage", "set scout --model gpt-6-luna --diff"];
const VALID_AGENT: &str = "# .codex/agents/scout.toml\nAGENT";

#[test]
fn a_price_history_that_is_corrupt_is_told_of_once() {
    let machine = Machine::new(VALID_AGENT);
    let folder = Environment::under(&machine.root).data.unwrap().join("codex-agents-lsp");
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("prices.txt"), "rubbish").unwrap();
    for command in PRICING_COMMANDS.into_iter().chain(["check"]) {
        let said = run(&machine, command).stderr;
        assert_eq!(said.matches("these are the built-in prices").count(), 1, "{command}: {said}");
    }
}

#[test]
fn a_price_that_is_skipped_is_told_of() {
    for (prices, said) in [
        ("prices.'gpt-6.3-astra' = { input = '1', output = 2 }", "agents-lsp.toml:1: this is skipped"),
        ("prices.'gpt-6.3-astra' = { input = $1 }", "agents-lsp.toml can't be read in full"),
    ] {
        let machine = Machine::new(&format!("{VALID_AGENT}\n# .codex/agents-lsp.toml\n{prices}"));
        PRICING_COMMANDS.iter().for_each(|command| assert_has(&run(&machine, command).stderr, said));
    }
}

#[test]
fn a_config_past_the_limit_is_refused_and_an_agent_is_told_of() {
    let (machine, padding) = (Machine::new(VALID_AGENT), "#".repeat(5 << 20));
    machine.write(".codex/agents/big.toml", &padding);
    assert_has(&run(&machine, "agents").stderr, ".codex/agents/big.toml is over 4 MiB");
    machine.write(".codex/config.toml", &padding);
    for command in ["agents", "models"] {
        let outcome = run(&machine, command);
        assert_has(&outcome.stderr, "can't read .codex/config.toml: it is over 4 MiB");
        assert_eq!((outcome.code, &*outcome.stdout), (2, ""));
    }
}

#[test]
fn agents_shows_the_fast_price_and_says_where_exec_differs() {
    let machine = Machine::new("# .codex/config.toml\nmodel = 'gpt-6-sol'");
    let parent = &machine.json(&arguments("agents"))["parent"];
    assert_eq!(
        json!([parent["tier"], parent["tier_from"], parent["price"]["input"], parent["price"]["output"]]),
        json!(["priority", "the default of gpt-6-sol", 4.0, 20.0])
    );
    assert_has(&run(&machine, "agents").stdout.replace('\n', " "), "`codex exec` uses the standard tier");
}

#[test]
fn a_gateways_missing_list_is_told_of() {
    let machine = Machine::new(
        "# ~/.codex/config.toml
        model_provider = 'gate'
        model = 'house'
        model_providers.gate = { name = 'G', base_url = 'https://g.test/v1', model_catalog_url = 'https://g.test/m' }
        # .codex/agents/scout.toml
        AGENT
        model = 'house-small'",
    );
    let outcome = run(&machine, "check --deny-warnings");
    assert_has(
        &outcome.stderr,
        "models and efforts are not checked: your provider's list of models isn't known",
    );
    assert_eq!(outcome.code, 0);
    assert_has(&run(&machine, "agents").stdout, "Catalog: unknown");
}

#[test]
fn a_release_past_the_tables_keeps_the_newest_ones_findings_as_warnings() {
    let machine = Machine::new(&format!("{VALID_AGENT}\ncolor = 'blue'"));
    let check = |flags: &str| run(&machine, &format!("check --format concise --codex-version 9.0.0 {flags}"));
    assert_has(&check("").stdout, "warning[unknown-key]: Codex drops this agent");
    assert_has(&check("").stdout, "the newest release known");
    assert_eq!([check("").code, check("--deny-warnings").code], [0, 1]);

    let upgrade = machine.json(&arguments("check --upgrade-to 9.0.0"));
    let changed = upgrade["changes"]["agents"].as_array().unwrap();
    assert!(changed.iter().all(|change| change["name"] != "scout"), "{changed:?}");
    assert_eq!(upgrade["findings"], json!([]));
    assert!(!run(&machine, "check --upgrade-to 9.0.0").stdout.contains("No longer"));
}

#[cfg(unix)]
mod with_an_installed_codex {
    use super::*;
    use crate::support::machine::write_script;

    const CATALOG: &str =
        r#""models": [{"slug": "gpt-6.2-sol", "visibility": "list", "multi_agent_version": "v2"}"#;

    /// With a default that only the account's list has.
    fn machine(release: &str, login_status: &str) -> Machine {
        let machine = Machine::new("# .codex/config.toml\nagents.default_subagent_model = 'gpt-next'");
        let script = format!(
            "case $1 in --version) echo codex-cli {release};; login) echo '{login_status}' >&2;;\n\
             debug) echo '{{{CATALOG}]}}';; *) exit 1;; esac"
        );
        write_script(&machine.root.join("bin/codex"), &script);
        machine
    }

    fn severities(machine: &Machine) -> Vec<String> {
        let report = machine.json(&["check"]);
        report["findings"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| one["severity"].as_str().unwrap().into())
            .collect()
    }

    #[test]
    fn the_bundled_list_is_not_said_to_be_refreshed() {
        assert_eq!(machine("0.177.4", "").json(&["agents"])["catalog"], "bundled with Codex 0.177.4");
    }

    #[test]
    fn an_api_keys_list_counts_only_where_codex_would_use_it() {
        let machine = machine("0.177.4", "Logged in using an API key");
        let fetched_in = |year: u32| {
            let head = format!(r#""fetched_at": "{year}-01-01T00:00:00Z", "client_version": "0.177.4""#);
            machine.write(
                "~/.codex/models_cache.json",
                format!(r#"{{{head}, {CATALOG}, {{"slug": "gpt-next"}}]}}"#),
            );
        };
        machine.write("~/.codex/auth.json", "");
        fetched_in(2020);
        assert_eq!(severities(&machine), ["warning"]);
        fetched_in(9000);
        assert_eq!(severities(&machine), ["info"]);
        for setting in
            ["features.api_key_model_discovery = false", "model_provider = 'ollama'\nmodel = 'qwen'"]
        {
            let trust = format!("projects.'{}'.trust_level = 'trusted'", machine.path("").display());
            machine.write("~/.codex/config.toml", format!("{setting}\n{trust}"));
            assert_eq!(severities(&machine), ["error"], "{setting}");
        }
    }

    #[test]
    fn a_newer_codex_that_cannot_be_asked_about_keys_is_taken_to_have_the_newest_known() {
        let machine = machine("9.0.0", "");
        machine.write(".codex/config.toml", "modle = 'gpt-6.2-sol'");
        let outcome = machine.run(&["check", "--deny-warnings", "--format", "concise"]);
        assert_has(&outcome.stdout, "the newest release known");
        assert_eq!(outcome.code, 1);
    }
}
