use serde_json::json;

use super::{CONFIG, LUNA_AGENT, SCOUT, serve, serve_with};
use crate::support::client::{Client, edited, position_of, uri, usual_capabilities};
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
    assert_eq!(client.messages(), ["Changed .codex/config.toml. Codex reads only what is saved."]);
}

#[test]
fn the_server_writes_a_new_file_for_an_editor_that_cannot() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT");
    let mut capabilities = usual_capabilities();
    capabilities["workspace"] = json!({});
    for capabilities in [capabilities, json!({})] {
        let _ = std::fs::remove_file(machine.path(CONFIG));
        let mut client = serve_with(&machine, capabilities);
        let at = position_of(&client.open(&machine.path(SCOUT)), "Find");
        let add = client.action(&machine.path(SCOUT), &at, "gpt-6.1-terra");
        assert!(add["edit"].is_null() && !machine.path(CONFIG).exists());
        client.run(&add);
        assert_eq!(machine.read(CONFIG), "[agents]\ndefault_subagent_model = \"gpt-6.1-terra\"\n");
    }
}

#[test]
fn a_client_with_no_action_literals_gets_commands_that_bring_the_edit() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\ncolor = 'red'");
    let mut client = serve_with(&machine, json!({ "workspace": { "applyEdit": true } }));
    let text = client.open(&machine.path(SCOUT));
    let menu = client.ask("codeAction", &machine.path(SCOUT), &position_of(&text, "color"));
    assert!(menu.as_array().unwrap().iter().all(|action| action["command"].is_string()), "{menu}");
    client.run(&menu[0]);
    let changes = client.take_request("workspace/applyEdit")["edit"]["changes"].take();
    assert_eq!(edited(&text, &changes[uri(&machine.path(SCOUT))]), AGENT);
}

fn showing_client(machine: &Machine) -> Client {
    let mut capabilities = usual_capabilities();
    capabilities["window"]["showDocument"] = json!({ "support": true });
    capabilities["workspace"]["workspaceEdit"]["changeAnnotationSupport"] = json!({});
    serve_with(machine, capabilities)
}

#[test]
fn a_fix_to_another_file_opens_it_at_the_change() {
    let machine =
        Machine::new("# .codex/agents/scout.toml\nAGENT\n# .codex/config.toml\n[agents]\nmax_depth = 2");
    let mut client = showing_client(&machine);
    let at = position_of(&client.open(&machine.path(SCOUT)), "Find");
    let add = client.action(&machine.path(SCOUT), &at, "gpt-6.1-terra");
    client.run(&add);
    let shown = client.take_request("window/showDocument");
    assert_eq!([&shown["uri"], &shown["takeFocus"]], [&json!(uri(&machine.path(CONFIG))), &json!(true)]);
    assert_eq!(shown["selection"]["start"], add["edit"]["documentChanges"][0]["edits"][0]["range"]["start"]);
    assert_eq!(client.messages(), [""; 0]);
}

#[test]
fn helixs_order_keeps_every_swap_above_the_ways_to_silence_a_rule() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\nmodel = \"gpt-5.6-luna\"");
    let mut client = showing_client(&machine);
    let at = position_of(&client.open(&machine.path(SCOUT)), "gpt");
    let mut menu = client.ask("codeAction", &machine.path(SCOUT), &at).as_array().unwrap().clone();
    menu.sort_by_key(|action| {
        (action["kind"] != "quickfix", action["diagnostics"].is_null(), action["isPreferred"] != true)
    });
    let verbs: Vec<_> =
        menu.iter().map(|action| action["title"].as_str().unwrap().split(' ').next().unwrap()).collect();
    let last_swap = verbs.iter().rposition(|verb| ["Swap", "Pin"].contains(verb)).unwrap();
    assert!(last_swap < verbs.iter().position(|verb| ["Allow", "Turn"].contains(verb)).unwrap(), "{verbs:?}");

    client.run(menu.last().unwrap());
    assert!(client.take_request("window/showDocument")["uri"].as_str().unwrap().contains("/rules/"));
}

#[test]
fn a_project_or_one_rule_in_it_is_fixed_with_a_preview_and_nothing_outside_it() {
    let other = AGENT.replace("scout", "other");
    let machine =
        Machine::new("# .codex/agents/scout.toml\nAGENT\n# .codex/config.toml\nmodle = 'gpt-6.2-sol'");
    machine.write(".codex/agents/other.toml", format!("{other}color = 'red'\n"));
    machine.write(".codex/agents/bare.toml", AGENT.replace("\"scout\"", "bare"));
    machine.write("~/.codex/agents/mine.toml", format!("{}color = 'red'\n", AGENT.replace("scout", "mine")));
    let (scout, unsaved, mut client) =
        (machine.path(SCOUT), format!("color = 'red'\n{AGENT}"), showing_client(&machine));
    client.open_as(&scout, &unsaved);
    for (words, files) in [
        ("safe fixes in this project", ["bare", "other", "scout"]),
        ("every `unknown-key`", ["other", "scout", "config"]),
    ] {
        let action = client.action(&scout, &position_of(&unsaved, "color"), words);
        client.run(&action);
        let edit = client.take_request("workspace/applyEdit")["edit"].take();
        assert_eq!(edit["changeAnnotations"]["preview"]["needsConfirmation"], true);
        let changes = edit["documentChanges"].as_array().unwrap();
        let name = |change: &serde_json::Value| {
            change["textDocument"]["uri"].as_str().unwrap().rsplit('/').next().unwrap().replace(".toml", "")
        };
        assert_eq!(Vec::from_iter(changes.iter().map(name)), files);
        let own = changes.iter().find(|change| name(change) == "scout").unwrap();
        assert_eq!(
            (edited(&unsaved, &own["edits"]), &own["edits"][0]["annotationId"]),
            (AGENT.to_owned(), &json!("preview"))
        );
    }
    assert_eq!(machine.read(".codex/agents/other.toml"), format!("{other}color = 'red'\n"));
}

#[test]
fn an_agent_is_pinned_from_its_name_or_from_its_row_with_each_price() {
    let machine = Machine::new(LUNA_AGENT);
    let (scout, project, mut client) =
        (machine.path(SCOUT), uri(&machine.path("")), showing_client(&machine));
    let text = client.open(&scout);
    let pin =
        client.action(&scout, &position_of(&text, "scout"), "Pin this agent to gpt-6.1-terra, $1/$5 (10×");
    let pinned = text.replace("gpt-6-luna", "gpt-6.1-terra");
    client.run(&pin);
    let edit = client.take_request("workspace/applyEdit")["edit"].take();
    assert_eq!(edited(&text, &edit["documentChanges"][0]["edits"]), pinned);

    let choices = client.request("codexAgents/models", json!({ "uri": project, "agent": "scout" }));
    assert_eq!([&choices[0]["price"], &choices[0]["isCurrent"]], [&json!("$0.10/$0.50"), &json!(true)]);
    client.run(&json!({ "command": "codexAgents.pin", "arguments": [project, "scout", "gpt-6.1-terra"] }));
    let edit = client.take_request("workspace/applyEdit")["edit"].take();
    assert_eq!(edited(&text, &edit["documentChanges"][0]["edits"]), pinned);
}

#[test]
fn changing_a_model_moves_no_agent_but_the_one_that_was_picked() {
    let machine = Machine::new(
        "# ~/.codex/agents/scout.toml\nAGENT\n# .codex/agents/scout.toml\nAGENT\ncolour = 1\n\
         # .codex/config.toml\nagents.a = { description = 'd', config_file = 'both.toml' }\n\
         agents.b = { description = 'd', config_file = 'both.toml' }\n# .codex/both.toml\ndeveloper_instructions = 'i'",
    );
    let mut client = showing_client(&machine);
    client.open(&machine.path(SCOUT));
    let mut pin = |agent: &str, file: &str| {
        let arguments = json!([uri(&machine.path("")), agent, "gpt-6.1-terra", uri(&machine.path(file))]);
        client.run(&json!({ "command": "codexAgents.pin", "arguments": arguments }));
    };
    pin("scout", SCOUT);
    pin("a", CONFIG);
    pin("scout", "~/.codex/agents/scout.toml");
    let reasons =
        ["Codex takes `scout` from ~/.codex/agents/scout.toml, and not from this file", "also move `b`"];
    client.wait_until("both refusals", |client| {
        reasons.iter().all(|it| client.messages().concat().contains(it))
    });
    let edit = client.take_request("workspace/applyEdit")["edit"].take();
    assert_eq!(
        edit["documentChanges"][0]["textDocument"]["uri"],
        uri(&machine.path("~/.codex/agents/scout.toml"))
    );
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
    let text = format!("color = \"red\"\n{AGENT}reasoning_effort = \"high\"\n");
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
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\nsandbox_mode = \"danger-full-access\"");
    let (scout, mut client) = (machine.path(SCOUT), serve(&machine, "0.177.4"));
    let text = client.open(&scout);
    let at = position_of(&text, "danger");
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

#[test]
fn an_agent_that_is_only_a_table_is_given_a_file_to_be_pinned_in() {
    let machine = Machine::new("# .codex/config.toml\n[agents.scout]\ndescription = 'd'");
    let (config, mut client) = (machine.path(CONFIG), showing_client(&machine));
    let at = position_of(&client.open(&config), "scout");
    let pin = client.action(&config, &at, "Pin this agent to gpt-6.1-terra");
    client.run(&pin);
    let changes = client.take_request("workspace/applyEdit")["edit"]["documentChanges"].take();
    assert_eq!(changes[0]["uri"], uri(&machine.path(SCOUT)));
    assert!(edited("", &changes[1]["edits"]).contains("model = \"gpt-6.1-terra\""));
}

#[test]
fn a_listed_fix_is_made_whole_or_not_at_all() {
    let machine = Machine::new(
        "# .codex/config.toml\ndefault_subagent_model = 'gpt-6-luna'\nnetwork_access = false\n[agents]\nmax_depth = 2\n\
         # .codex/agents/scout.toml\nAGENT\ncolor = 'red'",
    );
    let mut client = showing_client(&machine);
    let (config, project) = (client.open(&machine.path(CONFIG)), uri(&machine.path("")));
    let mut list = |wanted: serde_json::Value| {
        let command = json!({ "command": "codexAgents.listFixes", "arguments": [project, wanted] });
        client.request("workspace/executeCommand", command)["fixes"].take()
    };
    assert_eq!(list(json!({}))[0]["isSafe"], true);
    let moves = list(json!({ "unsafe": true, "rule": "misplaced-key" }));
    assert_eq!([&moves[0]["isSafe"], &moves[1]["isSafe"]], [false, false], "{moves}");

    let wanted = json!({ "unsafe": true, "rule": "misplaced-key", "only": [moves[0]["id"]] });
    client.run(&json!({ "command": "codexAgents.fixProject", "arguments": [project, wanted] }));
    let edit = client.take_request("workspace/applyEdit")["edit"].take();
    assert!(edit["changeAnnotations"].is_null() && edit["documentChanges"][1].is_null(), "{edit}");
    assert_eq!(
        edited(&config, &edit["documentChanges"][0]["edits"]),
        "network_access = false\n[agents]\nmax_depth = 2\ndefault_subagent_model = 'gpt-6-luna'\n"
    );
}

#[test]
fn the_hook_is_installed_with_its_path_from_the_home_and_buttons_for_what_comes_next() {
    let (machine, hooks) = (Machine::new("# ~/.codex/hooks.json\n{ \"hooks\": ["), "~/.codex/hooks.json");
    let mut client = showing_client(&machine);
    let mut message_of = |command: &serde_json::Value| {
        client.log.clear();
        client.run(command);
        client.wait_until("a message", |client| !client.messages().is_empty());
        client.log.iter().rfind(|it| it["method"] == "window/showMessage").unwrap()["params"].clone()
    };
    let program = machine.path("copy/codex-agents-lsp");
    let install = json!({ "command": "codexAgents.hook", "arguments": ["install", null, false, program] });
    let refusal = message_of(&install);
    assert_eq!(
        refusal["message"],
        "Codex can't read the hooks in ~/.codex/hooks.json. Mend that file first."
    );
    assert_eq!(refusal["button"]["arguments"][0]["problem"]["uri"], uri(&machine.path(hooks)));

    std::fs::remove_file(machine.path(hooks)).unwrap();
    let added = message_of(&install);
    assert!(
        added["message"].as_str().unwrap().starts_with("Added the hook to ~/.codex/hooks.json."),
        "{added}"
    );
    assert!(machine.read(hooks).contains("copy"));
    let status = message_of(&added["button"]);
    assert!(status["message"].as_str().unwrap().contains("will not run the hook"), "{status}");
}
