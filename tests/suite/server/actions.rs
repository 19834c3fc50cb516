use serde_json::json;

use super::{CONFIG, SCOUT, serve};
use crate::support::client::{Client, edited, position_of, uri};
use crate::support::machine::{AGENT, Machine};

#[test]
fn the_swap_lands_after_an_emoji_in_a_crlf_file() {
    let machine = Machine::new("");
    let text = "model = \"gpt-5.6-sol\"\r\nagents = { x = { description = \"😀\" }, default_subagent_model = \"gpt-5.6-luna\" }\r\n";
    let mut client = serve(&machine, "0.146.0");
    client.open_as(&machine.path(CONFIG), text);
    let swap = client.action(
        &machine.path(CONFIG),
        &position_of(text, "gpt-5.6-luna"),
        "Swap gpt-5.6-luna for gpt-5.6-terra",
    );
    assert_eq!([&swap["kind"], &swap["isPreferred"]], [&json!("quickfix"), &json!(true)]);
    assert_eq!(edited(text, &swap["edit"]["documentChanges"][0]["edits"]), text.replace("luna", "terra"));
}

#[test]
fn a_missing_config_is_created_without_risk_and_the_user_is_told_to_save() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT");
    let mut client = serve(&machine, "0.177.4");
    let at = position_of(&client.open(&machine.path(SCOUT)), "Find");
    let add = client.action(&machine.path(SCOUT), &at, "Add default_subagent_model = \"gpt-6.1-terra\"");
    let changes = &add["edit"]["documentChanges"];
    assert_eq!(
        changes[0],
        json!({ "kind": "create", "uri": uri(&machine.path(CONFIG)), "options": { "ignoreIfExists": true } })
    );
    assert_eq!(edited("", &changes[1]["edits"]), "[agents]\ndefault_subagent_model = \"gpt-6.1-terra\"\n");
    client.request("workspace/executeCommand", add["command"].clone());
    assert_eq!(client.messages(), ["Changed .codex/config.toml. Codex sees that once it is saved."]);
}

#[test]
fn an_editor_that_cannot_create_files_is_not_offered_that() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT");
    let mut client = Client::start_as(machine.command(&[]), json!({ "codexVersion": "0.177.4" }), json!({}));
    let at = position_of(&client.open(&machine.path(SCOUT)), "Find");
    assert_eq!(client.ask("codeAction", &machine.path(SCOUT), &at), json!([]));
}

#[test]
fn an_edit_to_a_closed_file_leaves_its_bom_out_of_the_count() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT");
    machine.write(CONFIG, "\u{feff}agents = { max_threads = 2 }\n");
    let mut client = serve(&machine, "0.177.4");
    let at = position_of(&client.open(&machine.path(SCOUT)), "Find");
    let add = client.action(&machine.path(SCOUT), &at, "gpt-6.1-terra");
    let result = edited("agents = { max_threads = 2 }\n", &add["edit"]["documentChanges"][0]["edits"]);
    assert_eq!(result, "agents = { max_threads = 2, default_subagent_model = \"gpt-6.1-terra\" }\n");
}

#[test]
fn fix_all_makes_only_the_safe_fixes() {
    let machine = Machine::new("");
    let text = format!("color = \"red\"\n{}reasoning_effort = \"high\"\n", AGENT.replace("developer_", ""));
    let mut client = serve(&machine, "0.177.4");
    client.open_as(&machine.path(SCOUT), &text);
    let at = position_of(&text, "color");
    let context = json!({ "diagnostics": [], "only": ["source.fixAll"] });
    let params = json!({ "textDocument": { "uri": uri(&machine.path(SCOUT)) }, "range": { "start": at, "end": at }, "context": context });
    let actions = client.request("textDocument/codeAction", params);
    assert_eq!(actions.as_array().unwrap().len(), 1);
    assert_eq!(
        edited(&text, &actions[0]["edit"]["documentChanges"][0]["edits"]),
        format!("{AGENT}reasoning_effort = \"high\"\n")
    );
    // Working that out must leave the server's own text as it was.
    assert!(client.action(&machine.path(SCOUT), &at, "Remove `color`").is_object());
}

#[test]
fn a_rule_can_be_silenced_on_a_line_or_in_the_project() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\nsandbox_mode = \"read-only\"");
    let (scout, mut client) = (machine.path(SCOUT), serve(&machine, "0.177.4"));
    let text = client.open(&scout);
    let at = position_of(&text, "read-only");
    let on_line = client.action(&scout, &at, "Allow `sandbox-not-applied` on this line");
    let in_project = client.action(&scout, &at, "off in .codex/agents-lsp.toml");
    client
        .change(&scout, json!([{ "text": edited(&text, &on_line["edit"]["documentChanges"][0]["edits"]) }]));
    client.expect(&scout, &[]);
    client.change(&scout, json!([{ "text": text }]));
    client.expect(&scout, &["sandbox-not-applied"]);
    client.open_as(
        &machine.path(".codex/agents-lsp.toml"),
        &edited("", &in_project["edit"]["documentChanges"][1]["edits"]),
    );
    client.expect(&scout, &[]);
}
