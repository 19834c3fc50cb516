//! `check --upgrade-to` with the path of a real Codex.

use serde_json::json;

use crate::installed;
use crate::support::machine::Machine;

#[test]
fn an_upgrade_to_a_program_asks_it_for_its_release_and_models() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\n[mcp_servers.docs]\ncommand = 'docs'");
    let [old, new] = ["0.146.0", "0.177.4"].map(installed::codex);
    let report =
        machine.json(&["check", "--codex", old.to_str().unwrap(), "--upgrade-to", new.to_str().unwrap()]);
    let parent = &report["changes"]["agents"][0];
    assert_eq!(
        json!([
            report["codex_versions"],
            report["findings"][0]["rule"],
            parent["before"]["model"],
            parent["after"]["model"]
        ]),
        json!([["0.146.0", "0.177.4"], "ignored-key", "gpt-5.6-sol", "gpt-6.3-astra"])
    );
}
