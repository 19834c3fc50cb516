use serde_json::json;

use super::{CONFIG, SCOUT, serve, serve_with};
use crate::support::client::{edited, position_of, uri};
use crate::support::machine::{AGENT, Machine};

const DECLARED: &str = "# .codex/config.toml\n[agents.scout]\nconfig_file = 'agents/scout.toml'\n# .codex/agents/scout.toml\nAGENT";

#[test]
fn an_agent_is_renamed_with_its_table_and_where_the_editor_can_its_file() {
    let machine = Machine::new(DECLARED);
    let renames = json!({ "workspace": { "workspaceEdit": { "resourceOperations": ["rename"] } } });
    for (mut client, file) in
        [(serve_with(&machine, renames), "finder"), (serve(&machine, "0.177.4"), "scout")]
    {
        let scout = machine.path(SCOUT);
        let at = position_of(&client.open(&scout), "cout");
        let prepared = client.ask("prepareRename", &scout, &at);
        assert_eq!(prepared["range"]["start"], position_of(AGENT, "scout"));
        assert!(client.ask("prepareRename", &scout, &position_of(AGENT, "Reads")).is_null());

        let params =
            |name| json!({ "textDocument": { "uri": uri(&scout) }, "position": at, "newName": name });
        let changes = client.request("textDocument/rename", params("finder"))["documentChanges"].take();
        assert_eq!(edited(AGENT, &changes[0]["edits"]), AGENT.replace("scout", "finder"));
        assert_eq!(
            edited(&machine.read(CONFIG), &changes[1]["edits"]),
            format!("[agents.finder]\nconfig_file = 'agents/{file}.toml'\n")
        );
        let moved = (file == "finder").then(|| uri(&machine.path(".codex/agents/finder.toml")));
        assert_eq!(changes[2]["newUri"], json!(moved));
        let refusal = client.try_request("textDocument/rename", params("worker")).unwrap_err();
        assert!(refusal["message"].as_str().unwrap().contains("built-in"));
    }
}

#[test]
fn config_file_follows_a_file_that_the_editor_renames() {
    let machine = Machine::new(DECLARED);
    let mut client = serve(&machine, "0.177.4");
    client.open(&machine.path(SCOUT));
    let mut rename = |old: &str, new: &str| {
        let files = json!([{ "oldUri": uri(&machine.path(old)), "newUri": uri(&machine.path(new)) }]);
        client.request("workspace/willRenameFiles", json!({ "files": files }))
    };
    let edit = rename(SCOUT, "team/é.toml");
    let config = edited(&machine.read(CONFIG), &edit["documentChanges"][0]["edits"]);
    assert_eq!(config, "[agents.scout]\nconfig_file = '../team/é.toml'\n");
    assert!(rename("README.md", "NOTES.md").is_null());
}
