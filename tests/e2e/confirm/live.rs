//! `probe --live`, with real Codex.

use std::fs;

use serde_json::{Value, json};

use super::{CONFIG, run};
use crate::conformance::case::{Case, Site};
use crate::conformance::in_parallel;
use crate::installed::NEWEST;
use crate::live::Codex;
use crate::live::session::in_private_network;

const SERVERS_AND_HOOKS: &str = r#"mcp_servers.good.command = "{root}/server.sh"
mcp_servers.slow = { command = "sleep", args = ["30"], startup_timeout_sec = 1, env.KEY = "plumjamsecret" }
hooks.SessionStart = [{ hooks = [{ type = "command", command = "echo ran > {root}/saw-hook" }] }]
hooks.PreToolUse = [{ hooks = [{ type = "command", command = "no-such-program plumjamsecret" }] }]
hooks.PreCompact = [{ hooks = [{ type = "command", command = "true" }] }]
"#;

fn site(codex: &Codex, stop: &str) -> Site {
    let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": stop}]}]}}).to_string();
    let mut config = SERVERS_AND_HOOKS.to_owned();
    // Only a table with a header can be added to.
    config.insert_str(0, "hooks.state = {}\n");
    let site = codex.lay_out(&Case::of(&[
        (CONFIG, &config),
        ("server.sh", "{mcp-server}"),
        ("project/.codex/hooks.json", &hooks),
    ]));
    let trust = |hook: &Value| format!("{} = {{ trusted_hash = {} }}", hook["key"], hook["currentHash"]);
    let trusted = Vec::from_iter(codex.listed_hooks(&site).iter().map(trust)).join(", ");
    let path = site.root.join(CONFIG);
    fs::write(
        &path,
        fs::read_to_string(&path).unwrap().replace("state = {}", &format!("state = {{ {trusted} }}")),
    )
    .unwrap();
    site
}

#[test]
fn each_failure_ends_at_the_line_to_edit() {
    in_parallel(&["0.149.0", NEWEST], |release| {
        let codex = Codex::installed(release);
        for (stop, status, words) in
            [("echo all done", "failed", "JSON"), ("echo no >&2; exit 2", "blocked", "loops")]
        {
            let site = site(&codex, stop);
            let before = fs::read(site.root.join(CONFIG)).unwrap();
            let outcome =
                in_private_network(|| run(&site, &codex, &["probe", "--live", "--yes", "--format", "json"]));
            let report: Value =
                serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}"));
            let rows = ["mcp_servers", "hooks"].into_iter().flat_map(|list| report[list].as_array().unwrap());
            let row = |it: &Value| {
                json!([it.get("name").or(it.get("event")), it["status"], it["line"], it["error"].is_string()])
            };
            let mut rows = Vec::from_iter(rows.map(row));
            rows.sort_by_key(Value::to_string);
            let expected = json!([
                ["PreCompact", "not run", 6, false],
                ["PreToolUse", "failed", 5, true],
                ["SessionStart", "completed", 4, false],
                ["Stop", status, 1, true],
                ["good", "ready", 2, false],
                ["slow", "failed", 3, true],
            ]);
            assert_eq!((outcome.code, json!(rows)), (1, expected), "{release}: {report}");
            assert!(
                outcome.stdout.contains(words) && !format!("{outcome:?}").contains("plumjam"),
                "{outcome:?}"
            );
            assert_eq!(fs::read(site.root.join(CONFIG)).unwrap(), before);
            assert!(!site.codex_home().join("sessions").exists());
        }
    });
}

#[test]
fn it_runs_nothing_unasked_or_untrusted() {
    let codex = Codex::installed(NEWEST);
    let site = site(&codex, "true");
    let outcome = run(&site, &codex, &["probe", "--live"]);
    let lists = ["`slow`: `sleep`", "`SessionStart` hook at ~/.codex/config.toml:4", "pass `--yes`"];
    assert!(outcome.code == 2 && lists.iter().all(|words| outcome.stderr.contains(words)), "{outcome:?}");
    let path = site.root.join(CONFIG);
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("\"trusted\"", "\"untrusted\"")).unwrap();
    let outcome = run(&site, &codex, &["probe", "--live", "--yes"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("doesn't trust"), "{outcome:?}");
    assert_eq!(site.marker_files().len(), 0);
}
