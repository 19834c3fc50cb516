//! The judge itself reports what Codex does.

use std::fs;

use codex_agents_lsp::internals::codex::Runtime;

use super::{CONFIG, MODELS, home_with_agents, judge};
use crate::installed::RELEASES;

#[test]
fn it_reports_the_parent_the_child_and_a_refusal() {
    for release in RELEASES {
        let config = "model = 'gpt-5.6-sol'\nmodel_reasoning_effort = 'high'\nservice_tier = 'fast'\n";
        let root = home_with_agents(config, 1);
        fs::write(root.path().join("home/.codex/agents/broken.toml"), "name = 'broken'").unwrap();
        let seen = judge(release, root.path(), "project", &["broken", "a0"]);

        assert_eq!(seen.parent.unwrap().model, "gpt-5.6-sol");
        assert_eq!(seen.agents.unwrap(), ["a0"]);
        assert!(matches!(&seen.warnings[..], [only] if only.contains("broken.toml")), "{:?}", seen.warnings);
        assert_eq!(seen.spawns[0].refusal(), Some("unknown agent_type 'broken'"));
        let child = seen.spawns[1].child().unwrap();
        assert_eq!((child.model.as_str(), child.effort.as_deref()), ("gpt-5.6-luna", Some("high")));
        assert_eq!((child.service_tier.as_deref(), child.runtime), (Some("priority"), Some(Runtime::V2)));
        assert_eq!(
            (child.sandbox.as_deref(), child.can_spawn),
            (Some("read-only"), Some(release == "0.146.0"))
        );
        assert_eq!(child.marks, ["MARK_OWN"]);
        assert_eq!(fs::read_to_string(root.path().join(CONFIG)).unwrap(), config);
    }
}

#[test]
fn it_spawns_more_agents_than_the_thread_limit_on_both_runtimes() {
    let names: Vec<_> = (0..8).map(|index| format!("a{index}")).collect();
    let names: Vec<_> = names.iter().map(String::as_str).collect();
    for release in RELEASES {
        for (parent, runtime) in [("gpt-5.6-luna", Runtime::V1), ("gpt-5.6-sol", Runtime::V2)] {
            for limit in ["", "agents.max_threads = 1"] {
                let root = home_with_agents(&format!("model = '{parent}'\n{limit}"), names.len());
                let seen = judge(release, root.path(), "project", &names);
                assert_eq!(seen.parent.unwrap().runtime, Some(runtime));
                let models = seen.spawns.iter().map(|spawn| spawn.child().map(|child| child.model.as_str()));
                let expected = MODELS.into_iter().cycle().take(names.len()).map(Some);
                assert!(models.eq(expected), "{release} {parent} {limit}: {:?}", seen.spawns);
            }
        }
    }
}

#[test]
fn it_judges_a_config_as_it_was_saved() {
    for release in RELEASES {
        let judged = |config| judge(release, home_with_agents(config, 0).path(), "project", &[]);
        let fatal = judged("# one\nmodel = gpt").fatal.unwrap();
        assert!(
            fatal.starts_with("Error loading config.toml") && fatal.contains("config.toml:2:9"),
            "{fatal}"
        );
        let with_bom = judged("\u{feff}model = 'gpt-5.6-terra'\r\n");
        assert_eq!((with_bom.parent.unwrap().model.as_str(), with_bom.warnings), ("gpt-5.6-terra", vec![]));
    }
}
