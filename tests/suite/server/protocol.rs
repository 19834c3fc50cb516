//! A client is sent only what it declared, and gets an answer to whatever it asks.

use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use super::{CONFIG, LUNA_AGENT, SCOUT, serve, serve_with};
use crate::support::client::{Client, position_of, uri};
use crate::support::machine::{AGENT, Machine};

fn bare_client(machine: &Machine) -> Client {
    serve_with(machine, json!({}))
}

#[test]
fn a_client_with_no_markdown_gets_plain_text() {
    let machine = Machine::new(LUNA_AGENT);
    let (scout, mut client) = (machine.path(SCOUT), bare_client(&machine));
    let at = position_of(&client.open(&scout), "gpt-6");
    let hover = client.ask("hover", &scout, &at)["contents"].take();
    assert_eq!(hover["kind"], "plaintext");
    assert!(
        hover["value"].as_str().unwrap().starts_with("gpt-6-luna\n- multi_agent_version: v2."),
        "{hover}"
    );
    let item = client.ask("completion", &scout, &at)[0].take();
    assert!(item["documentation"].as_str().unwrap().starts_with("gpt-6-luna\n"), "{item}");
    assert_eq!(item.get("labelDetails"), None);
}

#[test]
fn a_client_with_no_nested_symbols_gets_a_flat_list() {
    let machine = Machine::new("# .codex/config.toml\n[agents]\nmax_depth = 2");
    let (config, mut client) = (machine.path(CONFIG), bare_client(&machine));
    client.open(&config);
    let symbols = client.ask("documentSymbol", &config, &Value::Null);
    assert_eq!([&symbols[1]["name"], &symbols[1]["containerName"]], ["max_depth", "agents"]);
    assert_eq!(symbols[0]["location"]["uri"], uri(&config));
    assert!(symbols[0]["kind"].as_u64() <= Some(18), "only the first 18 kinds may be assumed");
}

#[test]
fn another_servers_settings_leave_ours_alone() {
    let machine = Machine::new(LUNA_AGENT);
    let (scout, mut client) = (machine.path(SCOUT), serve(&machine, "0.177.4"));
    let at = position_of(&client.open(&scout), "gpt");
    for settings in
        [json!({ "codexAgents": { "codexVersion": "0.146.0" } }), json!({ "taplo": { "x": 1 } }), json!({})]
    {
        client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
        assert!(client.hover(&scout, &at).contains("Codex 0.146.0"), "{settings}");
    }
}

#[test]
fn an_unknown_request_is_answered_and_an_unknown_notification_is_not() {
    let machine = Machine::new("");
    let mut client = serve(&machine, "0.177.4");
    client.notify("$/unknown", json!({}));
    for method in ["$/unknown", "unknown"] {
        assert_eq!(client.try_request(method, json!({})).unwrap_err()["code"], -32601);
    }
    assert!(client.log.is_empty());
}

#[test]
fn a_closed_files_uri_is_escaped() {
    let machine = Machine::new("# .codex/config.toml");
    machine.write(".codex/agents/[a]^.toml", "=");
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path(CONFIG));
    client.wait_until("its findings", |client| {
        client.diagnostics.keys().any(|uri| uri.ends_with("/%5Ba%5D%5E.toml"))
    });
}

#[test]
fn a_finding_links_to_its_rule_on_disk_only_where_links_are_shown() {
    let machine = Machine::new("# .codex/config.toml\nmodle = 1");
    let links = json!({ "textDocument": { "publishDiagnostics": { "codeDescriptionSupport": true } } });
    let [linked, unlinked] = [serve_with(&machine, links), bare_client(&machine)].map(|mut client| {
        client.open(&machine.path(CONFIG));
        client.expect(&machine.path(CONFIG), &["unknown-key"]);
        client.diagnostics[&uri(&machine.path(CONFIG))][0]["codeDescription"]["href"].clone()
    });
    let page = url::Url::parse(linked.as_str().unwrap()).unwrap().to_file_path().unwrap();
    assert!(std::fs::read_to_string(page).unwrap().starts_with("## unknown-key\n\nSeverity"));
    assert!(unlinked.is_null());
}

#[test]
fn a_whole_value_is_completed_with_every_other_and_a_space_only_after_the_sign() {
    let machine = Machine::new(LUNA_AGENT);
    let (scout, mut client) = (machine.path(SCOUT), serve(&machine, "0.177.4"));
    let mut filters = |line: &str, trigger: Value| {
        let text = format!("{AGENT}{line}");
        client.open_as(&scout, &text.replace("$0", ""));
        let (position, context) =
            (position_of(&text, "$0"), json!({ "triggerKind": 2, "triggerCharacter": trigger }));
        let params =
            json!({ "textDocument": { "uri": uri(&scout) }, "position": position, "context": context });
        let items = client.request("textDocument/completion", params);
        items.as_array().map(|items| (items.len() > 1, items[0]["filterText"].clone()))
    };
    assert_eq!(filters("model = \"gpt-6.1-terra$0\"", Value::Null), Some((true, json!("gpt-6.1-terra"))));
    assert_eq!(filters("model = \"sonnet$0\"", Value::Null), Some((true, json!("sonnet"))));
    assert_eq!(filters("model = \"ter$0\"", Value::Null), Some((true, Value::Null)));
    assert_eq!(filters("model_reasoning_effort = $0", json!(" ")), Some((true, Value::Null)));
    assert_eq!(filters(" $0", json!(" ")), None);
}

#[test]
fn the_log_follows_the_editors_level() {
    let machine = Machine::new("");
    let mut command = machine.command(&["--codex-version", "0.177.4"]);
    command.stderr(Stdio::piped());
    let mut client = Client::start(command, json!({}));
    let steps = [
        ("$/setTrace", json!({ "value": "verbose" }), "traced"),
        ("$/setTrace", json!({ "value": "off" }), "quiet"),
        ("workspace/didChangeConfiguration", json!({ "settings": { "logLevel": "debug" } }), "set"),
    ];
    for (method, params, name) in steps {
        client.notify(method, params);
        client.open_as(&machine.path(&format!("{name}.toml")), "");
    }
    let (mut errors, mut log) = (client.process.stderr.take().unwrap(), String::new());
    drop(client);
    errors.read_to_string(&mut log).unwrap();
    let opened = |name| log.lines().any(|line| line.contains("opened") && line.contains(name));
    assert_eq!(["traced.toml", "quiet.toml", "set.toml"].map(opened), [true, false, true], "{log}");
}

#[test]
fn a_profile_that_names_no_file_is_told_of() {
    let machine = Machine::new(LUNA_AGENT);
    let mut client =
        Client::start(machine.command(&[]), json!({ "codexVersion": "0.177.4", "profile": "fats" }));
    client.open(&machine.path(SCOUT));
    client.wait_until("the notice", |client| {
        client.messages().iter().any(|said| said.contains("fats.config.toml"))
    });
}
