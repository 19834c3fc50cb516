//! `[policy]`, with real Codex saying what runs before and after its fix.

use serde_json::json;

use crate::installed::{self, NEWEST};
use crate::judge::judge;
use crate::support::machine::Machine;

#[test]
fn an_expensive_model_is_reported_once_however_it_comes_and_the_fix_complies() {
    let (config, agent) = (".codex/config.toml", ".codex/agents/scout.toml");
    let (cheap, expensive) = ("model = 'gpt-6.1-terra'", "model = 'gpt-6.3-astra'");
    let cases = [
        (cheap, expensive, agent, 4, Some("gpt-6.3-astra")),
        (expensive, "", config, 1, Some("gpt-6.3-astra")),
        (
            &format!("{cheap}\nagents.default_subagent_model = 'gpt-6.3-astra'"),
            "",
            config,
            2,
            Some("gpt-6.3-astra"),
        ),
        (&format!("{cheap}\nservice_tier = 'fast'"), "model = 'gpt-6.2-sol'", config, 2, None),
    ];
    let release = NEWEST;
    for (in_config, in_agent, file, line, expensive_model) in cases {
        let machine = Machine::new(&format!(
            "# ~/.codex/config.toml\n# .codex/agents-lsp.toml\npolicy.max_subagent_price = 12
            # {config}\n{in_config}\n# {agent}\nAGENT\n{in_agent}"
        ));
        machine.link_codex(&installed::codex(release));
        let really_runs = || {
            let seen = judge(release, &machine.root, "project", &["scout"]);
            let child = seen.spawns[0].child().unwrap();
            json!([child.model, child.service_tier])
        };
        let before = expensive_model.map_or(json!(["gpt-6.2-sol", "priority"]), |model| json!([model, null]));
        assert_eq!(really_runs(), before);

        let report = machine.json(&["check", "--select", "policy"]);
        let [finding] = &report["findings"].as_array().unwrap()[..] else { panic!("{report}") };
        assert_eq!(
            json!([finding["file"], finding["line"], finding["severity"]]),
            json!([file, line, "error"])
        );
        assert!(finding["message"].as_str().unwrap().contains("`scout`"), "{finding}");

        assert_eq!(machine.run(&["check", "--select", "policy", "--fix", "--unsafe-fixes"]).code, 0);
        assert_eq!(really_runs(), json!(["gpt-6.2-sol", null]), "{in_config}");
    }
}
