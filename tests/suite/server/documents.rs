use serde_json::json;

use super::{CONFIG, LUNA_AGENT, SCOUT, serve};
use crate::support::client::{Client, position_of, uri};
use crate::support::machine::{AGENT, Machine};

#[test]
fn an_unsaved_config_changes_the_findings_of_a_closed_agent_until_it_is_closed() {
    let machine = Machine::new(LUNA_AGENT);
    let mut client = serve(&machine, "0.177.4");
    client.open_as(&machine.path(CONFIG), "model_reasoning_effort = \"ultra\"\n");
    client.expect(&machine.path(SCOUT), &["unsupported-effort"]);
    client.close(&machine.path(CONFIG));
    client.expect(&machine.path(SCOUT), &[]);
}

#[test]
fn a_policys_finding_in_the_config_follows_the_agents_that_it_names() {
    let machine = Machine::new(
        "# .codex/agents-lsp.toml\npolicy.max_subagent_price = 12\n# .codex/config.toml\nmodel = 'gpt-6.1-terra'
        service_tier = 'fast'\n# .codex/agents/scout.toml\nAGENT\nmodel = 'gpt-6.2-sol'",
    );
    let mut client = serve(&machine, "0.177.4");
    let text = client.open(&machine.path(SCOUT));
    client.expect(&machine.path(CONFIG), &["policy"]);
    client.change(&machine.path(SCOUT), json!([{ "text": text.replace("6.2-sol", "6-luna") }]));
    client.expect(&machine.path(CONFIG), &[]);
}

#[test]
fn renaming_one_agent_settles_the_duplicate_in_another() {
    let machine = Machine::new("# .codex/agents/a.toml\nAGENT\n# .codex/agents/b.toml\nAGENT");
    let (first, second) = (machine.path(".codex/agents/a.toml"), machine.path(".codex/agents/b.toml"));
    let mut client = serve(&machine, "0.177.4");
    let at = position_of(&client.open(&first), "scout");
    client.expect(&second, &["duplicate-agent"]);
    client.change(&first, json!([{ "range": { "start": at, "end": at }, "text": "x" }]));
    client.expect(&second, &[]);
}

#[test]
fn info_is_for_open_files_only() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT\nmodel = \"gpt-5.6-luna\"");
    let mut client = serve(&machine, "0.149.0");
    let codes = |client: &Client| {
        client
            .diagnostics
            .get(&uri(&machine.path(SCOUT)))
            .map(|found| found.iter().map(|one| one["code"].clone()).collect::<Vec<_>>())
    };
    client.open(&machine.path(SCOUT));
    client.wait_until("the info", |client| codes(client) == Some(vec!["v1-model".into()]));
    client.close(&machine.path(SCOUT));
    client.wait_until("it to go", |client| codes(client) == Some(vec![]));
}

#[test]
fn other_toml_gets_nothing() {
    let machine = Machine::new("# .codex/agents/scout.toml\ncolor = 1\n# ./Cargo.toml\n[package]\nmodel = ");
    let mut client = serve(&machine, "0.177.4");
    let manifest = machine.path("Cargo.toml");
    let at = position_of(&client.open(&manifest), "model");
    for method in [
        "hover",
        "completion",
        "codeAction",
        "documentSymbol",
        "codeLens",
        "inlayHint",
        "definition",
        "documentLink",
    ] {
        assert!(client.ask(method, &manifest, &at).is_null(), "{method}");
    }
    // Anything for the project would come before this file's findings.
    client.open_as(&machine.path("~/.codex/config.toml"), "a = 1");
    client.expect(&machine.path("~/.codex/config.toml"), &["unknown-key"]);
    assert_eq!(client.log.len(), 1);
}

#[test]
fn a_file_joins_a_set_up_when_a_config_names_it() {
    let machine = Machine::new("# .codex/config.toml\n# team/scout.toml\ncolor = 1");
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path("team/scout.toml"));
    machine.write(CONFIG, "[agents.scout]\ndescription = \"d\"\nconfig_file = \"../team/scout.toml\"\n");
    client.expect(&machine.path("team/scout.toml"), &["unknown-key"]);
}

#[test]
fn a_nested_folder_has_the_layers_above_it() {
    let machine = Machine::new(&format!(
        "# .codex/config.toml\nmodel_reasoning_effort = \"ultra\"\n{}",
        LUNA_AGENT.replace(".codex", "sub/.codex")
    ));
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path("sub/.codex/agents/scout.toml"));
    client.expect(&machine.path("sub/.codex/agents/scout.toml"), &["unsupported-effort"]);
}

#[test]
fn a_moved_home_and_its_profiles_are_found() {
    let machine = Machine::new(
        "# ~/elsewhere/agents/scout.toml\nAGENT\ncolor = 1\n# ~/elsewhere/fast.config.toml\nmodel = 1",
    );
    let mut command = machine.command(&[]);
    command.env("CODEX_HOME", machine.path("~/elsewhere"));
    let mut client = Client::start(command, json!({ "codexVersion": "0.177.4" }));
    for (file, rule) in
        [("~/elsewhere/agents/scout.toml", "unknown-key"), ("~/elsewhere/fast.config.toml", "invalid-value")]
    {
        client.open(&machine.path(file));
        client.expect(&machine.path(file), &[rule]);
    }
}

#[cfg(unix)]
#[test]
fn a_symlinked_home_is_found_by_its_real_path() {
    let machine = Machine::new("# ~/.codex -> dotfiles/codex\n# ~/dotfiles/codex/config.toml\nmodel = 1");
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path("~/dotfiles/codex/config.toml"));
    client.expect(&machine.path("~/dotfiles/codex/config.toml"), &["invalid-value"]);
    assert_eq!(client.diagnostics.len(), 1);
}

#[test]
fn a_document_is_answered_with_the_editors_own_uri() {
    let machine = Machine::new("");
    machine.write("é [1]/.codex/config.toml", "");
    let own = uri(&machine.path("é [1]/.codex/config.toml")).replace('[', "%5b");
    let mut client = serve(&machine, "0.177.4");
    client.notify(
        "textDocument/didOpen",
        json!({ "textDocument": { "uri": own, "languageId": "toml", "version": 1, "text": "a = 1" } }),
    );
    client.wait_until("findings under that URI", |client| {
        client.diagnostics.get(&own).is_some_and(|found| found.len() == 1)
    });
}

#[test]
fn columns_are_counted_in_the_encoding_that_was_agreed() {
    for (encoding, column) in [("utf-8", 27), ("utf-16", 25), ("utf-32", 24)] {
        let machine = Machine::new("");
        let capabilities = json!({ "general": { "positionEncodings": [encoding] } });
        let mut client =
            Client::start_as(machine.command(&[]), json!({ "codexVersion": "0.177.4" }), capabilities);
        assert_eq!(client.capabilities["positionEncoding"], encoding);
        client.open_as(&machine.path(CONFIG), "tui = { theme = \"😀\",    yy = 2 }");
        client.expect(&machine.path(CONFIG), &["unknown-key"]);
        assert_eq!(client.diagnostics[&uri(&machine.path(CONFIG))][0]["range"]["start"]["character"], column);
    }
}

#[test]
fn settings_apply_with_no_restart() {
    let machine = Machine::new(
        "# ~/.codex/deep.config.toml\nmodel_reasoning_effort = \"ultra\"\n# ~/.codex/agents/scout.toml\nAGENT\nmodel = \"gpt-5.6-luna\"",
    );
    let scout = machine.path("~/.codex/agents/scout.toml");
    let mut client = serve(&machine, "0.177.4");
    let at = position_of(&client.open(&scout), "gpt");
    assert_eq!(client.ask("inlayHint", &scout, &at)[0]["label"], "v1 · $0.20 in, $1.20 out");
    let settings =
        json!({ "codexAgents": { "profile": "deep", "inlayHints": false, "codexVersion": "0.146.0" } });
    client.notify("workspace/didChangeConfiguration", json!({ "settings": settings }));
    client.expect(&scout, &["unsupported-effort"]);
    assert_eq!(client.ask("inlayHint", &scout, &at), json!([]));
    assert!(client.hover(&scout, &at).contains("Codex 0.146.0"));
}

#[test]
fn an_older_codex_gets_one_notice_and_no_guesses() {
    let machine = Machine::new("");
    let mut client = serve(&machine, "0.144.6");
    client.open_as(&machine.path(SCOUT), &format!("{AGENT}color = 1\nmodel = x\n"));
    client.expect(&machine.path(SCOUT), &["toml-syntax"]);
    client.wait_until("the notice", |client| client.messages().len() == 1);
    assert!(client.messages()[0].starts_with("Codex 0.144.6 is older than 0.145"));
}

#[test]
fn agents_are_listed_for_a_folder_and_found_by_name() {
    let machine = Machine::new(LUNA_AGENT);
    let mut client = serve(&machine, "0.177.4");
    let listed = client.request("codexAgents/agents", json!({ "uri": uri(&machine.path("")) }));
    assert_eq!([&listed["agents"][0]["name"], &listed["agents"][0]["model"]], ["scout", "gpt-6-luna"]);
    let symbols = client.request("workspace/symbol", json!({ "query": "sct" }));
    assert_eq!(symbols[0]["location"]["uri"], uri(&machine.path(SCOUT)));
}

#[test]
fn the_exit_code_says_whether_shutdown_came_first() {
    for shuts_down in [true, false] {
        let machine = Machine::new("");
        let mut client = serve(&machine, "0.177.4");
        if shuts_down {
            client.request("shutdown", json!(null));
        }
        client.notify("exit", json!(null));
        assert_eq!(client.process.wait().unwrap().success(), shuts_down);
    }
}

#[test]
fn a_keystroke_in_a_config_republishes_only_what_changed() {
    let machine =
        Machine::new(&format!("{LUNA_AGENT}# .codex/agents/other.toml\ncolor = 1\n# .codex/config.toml"));
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path(CONFIG));
    client.wait_until("the other agent's findings", |client| client.diagnostics.len() == 2);
    client.log.clear();
    client.change(&machine.path(CONFIG), json!([{ "text": "model_reasoning_effort = \"ultra\"" }]));
    client.expect(&machine.path(SCOUT), &["unsupported-effort"]);
    client.request("codexAgents/status", json!({}));
    let published: Vec<_> =
        client.log.iter().map(|message| message["params"]["uri"].as_str().unwrap()).collect();
    assert_eq!(published, [uri(&machine.path(CONFIG)), uri(&machine.path(SCOUT))]);
}

#[test]
fn a_description_from_a_lower_layer_never_shows_as_missing() {
    let machine = Machine::new(
        "# ~/.codex/agents/a.toml\nAGENT\n# .codex/agents/scout.toml\nname = \"scout\"\ndeveloper_instructions = \"i\"",
    );
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path(SCOUT));
    client.expect(&machine.path(SCOUT), &[]);
    assert!(client.log.iter().all(|message| !message.to_string().contains("missing-field")));
}

#[test]
fn prices_are_fetched_only_once_a_setting_asks() {
    let proxy = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    proxy.set_nonblocking(true).unwrap();
    let machine = Machine::new("# .codex/config.toml\n# .codex/agents/scout.toml\nAGENT\ncolor = 1");
    let mut command = machine.command(&["--codex-version", "0.177.4"]);
    command.env("HTTPS_PROXY", format!("http://{}", proxy.local_addr().unwrap()));
    let mut client = Client::start(command, json!({}));
    client.open(&machine.path(CONFIG));
    client.expect(&machine.path(SCOUT), &["unknown-key"]);
    assert!(proxy.accept().is_err());
    client.notify("workspace/didChangeConfiguration", json!({ "settings": { "updatePrices": true } }));
    client.wait_until("a connection, which is closed at once", |_| proxy.accept().is_ok());
    client.wait_until("the notice", |client| {
        client.messages().iter().any(|message| message.starts_with("Prices were not updated"))
    });
}

#[test]
fn a_duplicate_is_never_first_called_valid() {
    let machine = Machine::new("# .codex/agents/a.toml\nAGENT\n# .codex/agents/scout.toml\nAGENT");
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path(SCOUT));
    client.expect(&machine.path(SCOUT), &["duplicate-agent"]);
    assert_eq!(client.log.len(), 1);
}

#[test]
fn closing_another_repositorys_file_takes_its_findings_and_symbols_away() {
    let machine =
        Machine::new("# .codex/config.toml\n# .codex/agents/scout.toml\nAGENT\ncolor = 1\n# ./Cargo.toml");
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path("Cargo.toml"));
    client.open(&machine.path(CONFIG));
    client.expect(&machine.path(SCOUT), &["unknown-key"]);
    client.close(&machine.path(CONFIG));
    client.expect(&machine.path(SCOUT), &[]);
    assert_eq!(client.request("workspace/symbol", json!({ "query": "" })), json!([]));
}
