//! The server finds the projects in the editor's folders, and lets go of the rest.

use std::fs;

use serde_json::{Value, json};

use super::{CONFIG, SCOUT, serve_in};
use crate::support::client::{Client, position_of, uri};
use crate::support::machine::{AGENT, Machine};

const FAULTY: &str = "modle = 1\n";

fn wait_for_projects(client: &mut Client, names: &[&str]) -> Value {
    let mut list = Value::Null;
    client.wait_until(&format!("the projects {names:?}"), |client| {
        list = client.request("codexAgents/projects", json!({}));
        list["isSearching"] == false
            && list["projects"].as_array().unwrap().iter().map(|one| &one["name"]).eq(names)
    });
    list
}

#[test]
fn every_project_in_a_folder_is_checked_with_no_file_open() {
    let machine = Machine::new(
        "# .codex/agents/scout.toml\nAGENT\ncolor = 1\n# packages/api/.codex/config.toml\nmodle = 1\n\
         # node_modules/x/.codex/config.toml\nmodle = 1",
    );
    let mut client = serve_in(&machine, &[""]);
    client.expect(&machine.path(SCOUT), &["unknown-key"]);
    client.expect(&machine.path("packages/api/.codex/config.toml"), &["unknown-key"]);
    let list = wait_for_projects(&mut client, &["project", "packages/api"]);
    assert_eq!([&list["projects"][0]["errors"], &list["projects"][1]["warnings"]], [1, 1]);
    assert_eq!(client.diagnostics.len(), 2);
}

#[test]
fn a_folder_with_nothing_of_codexs_is_left_alone() {
    let machine = Machine::new("# ./Cargo.toml\n# ~/.codex/config.toml\nmodle = 1");
    let mut client = serve_in(&machine, &[""]);
    wait_for_projects(&mut client, &[]);
    assert!(client.log.is_empty(), "{:?}", client.log);
}

#[test]
fn a_published_collection_is_checked_as_the_command_line_checks_it() {
    let machine = Machine::new("# agents/scout.toml\nAGENT\ncolor = 1");
    serve_in(&machine, &[""]).expect(&machine.path("agents/scout.toml"), &["unknown-key"]);
}

#[test]
fn a_project_that_a_checkout_brings_is_seen_and_so_is_its_going() {
    let machine = Machine::new("# src/main.rs");
    let mut client = serve_in(&machine, &[""]);
    wait_for_projects(&mut client, &[]);
    for config in [CONFIG, "src/.codex/config.toml", "new/deep/er/.codex/config.toml"] {
        machine.write(config, FAULTY);
        client.expect(&machine.path(config), &["unknown-key"]);
    }
    fs::remove_dir_all(machine.path("new")).unwrap();
    fs::remove_dir_all(machine.path(".codex")).unwrap();
    wait_for_projects(&mut client, &["src"]);
    client.expect(&machine.path(CONFIG), &[]);
}

#[test]
fn exclude_is_honoured_and_followed() {
    let (fixture, old) = ("fixtures/a/.codex/config.toml", ".codex/agents/old.toml");
    let machine = Machine::new("# .codex/agents-lsp.toml\nexclude = ['fixtures', 'old.toml']");
    [CONFIG, fixture, old].iter().for_each(|file| machine.write(file, FAULTY));
    let mut client = serve_in(&machine, &[""]);
    client.expect(&machine.path(CONFIG), &["unknown-key"]);
    client.open(&machine.path(old));
    client.expect(&machine.path(old), &[]);
    assert_eq!(client.diagnostics.len(), 2);
    machine.write(".codex/agents-lsp.toml", "exclude = ['old.toml']");
    client.expect(&machine.path(fixture), &["unknown-key"]);
    machine.write(".codex/agents-lsp.toml", "exclude = ['fixtures']");
    client.expect(&machine.path(fixture), &[]);
    client.wait_until("the other file's", |client| !client.diagnostics[&uri(&machine.path(old))].is_empty());
}

#[test]
fn folders_come_and_go_but_an_open_file_keeps_its_project() {
    let machine =
        Machine::new("# .codex/config.toml\nmodle = 1\n# ~/other/.codex/agents/scout.toml\nAGENT\ncolor = 1");
    let (config, scout) = (machine.path(CONFIG), machine.path("~/other/.codex/agents/scout.toml"));
    let mut client = serve_in(&machine, &[""]);
    client.change_folders(&[machine.path("~/other")], &[]);
    client.expect(&scout, &["unknown-key"]);
    client.open(&config);
    client.change_folders(&[], &[machine.path(""), machine.path("~/other")]);
    client.expect(&scout, &[]);
    assert_eq!(client.request("workspace/symbol", json!({ "query": "scout" })), json!([]));
    let gone = json!({ "uri": uri(&machine.path("~/other")), "ifLoaded": true });
    assert!(client.request("codexAgents/agents", gone).is_null());
    client.expect(&config, &["unknown-key"]);
    client.close(&config);
    client.expect(&config, &[]);
}

#[test]
fn a_file_named_dot_codex_is_told_of() {
    let machine = Machine::new("# ./.codex");
    let list = wait_for_projects(&mut serve_in(&machine, &[""]), &[]);
    assert_eq!(list["notices"][0]["title"], "project/.codex is a file");
}

fn monorepo(packages: usize) -> (Machine, Vec<std::path::PathBuf>) {
    let machine = Machine::new("# ~/.codex/config.toml");
    let agents = Vec::from_iter((0..packages).map(|number| format!("p{number}/.codex/agents/a.toml")));
    agents.iter().for_each(|agent| machine.write(agent, format!("{AGENT}model = \"gpt-6-luna\"\n")));
    let paths = agents.iter().map(|agent| machine.path(agent)).collect();
    (machine, paths)
}

#[test]
fn an_edit_to_a_shared_config_reaches_every_package_and_never_calls_one_valid_meanwhile() {
    let (machine, agents) = monorepo(12);
    let (config, mut client) = (machine.path("~/.codex/config.toml"), serve_in(&machine, &[""]));
    let text = client.open(&config);
    let at = position_of(&client.open(&agents[11]), "scout");
    client.change(&config, json!([{ "text": format!("model_reasoning_effort = 'ultra'\n{text}") }]));
    assert!(client.hover(&agents[11], &at).contains("Won't spawn"));
    agents.iter().for_each(|agent| client.expect(agent, &["unsupported-effort"]));
    client.log.clear();
    machine.write("p0/.codex/config.toml", FAULTY);
    client.expect(&machine.path("p0/.codex/config.toml"), &["unknown-key"]);
    assert_eq!(client.log.len(), 1, "{:?}", client.log);
}

/// System calls that read stand for the work, since they don't vary with the machine's load.
#[cfg(target_os = "linux")]
#[test]
fn closing_a_document_reads_no_other_package_again() {
    let (machine, agents) = monorepo(40);
    agents
        .iter()
        .for_each(|agent| fs::write(agent, format!("{AGENT}color = 1\n#{}", "x".repeat(10_000))).unwrap());
    let mut client = super::serve(&machine, "0.177.4");
    agents.iter().for_each(|agent| _ = client.open(agent));
    let bytes_read = |client: &Client| -> usize {
        let counts = fs::read_to_string(format!("/proc/{}/io", client.process.id())).unwrap();
        counts.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    client.expect(&agents[39], &["unknown-key"]);
    let before = bytes_read(&client);
    for agent in &agents {
        client.close(agent);
        client.expect(agent, &[]);
    }
    // Reading them all again at each close would come to twenty times their size.
    assert!(bytes_read(&client) - before < 5 * 40 * 10_000);
}

#[test]
fn the_hook_is_installed_asked_about_and_uninstalled() {
    let machine = Machine::new("# .codex/config.toml\n# ~/.codex/config.toml");
    let mut client = serve_in(&machine, &[""]);
    for (hooks, is_shared) in [("~/.codex/hooks.json", false), (".codex/hooks.json", true)] {
        let mut run = |action: &str, words: &str| {
            client.wait_until(words, |client| {
                let arguments = json!([action, uri(&machine.path("")), is_shared]);
                client.run(&json!({ "command": "codexAgents.hook", "arguments": arguments }));
                client.messages().last().unwrap().contains(words)
            });
        };
        run("status", "not installed");
        run("install", &format!("Added the hook to {hooks}. Codex runs it once you have trusted it"));
        run("status", "will not run the hook here");
        run("uninstall", "Removed the hook");
        assert!(!machine.path(hooks).exists());
    }
}

#[test]
fn an_open_config_becomes_a_homes_once_its_folder_says_so() {
    let machine =
        Machine::new("# .codex/config.toml\nnotify = ['true']\n# dot_codex/private_config.toml\nfoo = 1");
    let mut client = serve_in(&machine, &[""]);
    let config = machine.path(".codex/config.toml");
    client.open(&config);
    client.expect(&config, &["ignored-key"]);
    client.expect(&machine.path("dot_codex/private_config.toml"), &["unknown-key"]);
    machine.write(".codex/agents-lsp.toml", "kind = 'home'");
    client.expect(&config, &[]);
}
