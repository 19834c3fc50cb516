//! All that the program prints, tells or stores about one machine.

use std::fs::{self, File};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::client::{Client, uri};
use crate::support::machine::Machine;
use crate::support::program::outcome_of;

pub const RELEASE: [&str; 2] = ["--codex-version", "0.177.4"];

/// Its standard output with its notes, and its log.
pub fn of_command(machine: &Machine, line: &str) -> [String; 2] {
    let outcome = machine.run(&Vec::from_iter(line.split(' ').chain(RELEASE).chain(["-vv"])));
    assert!(outcome.code < 2, "{line}: {outcome:?}");
    let is_log = |line: &&str| matches!(line.split_whitespace().nth(1), Some("WARN" | "INFO" | "DEBUG"));
    let (log, notes): (Vec<&str>, Vec<&str>) = outcome.stderr.lines().partition(is_log);
    assert!(!log.is_empty(), "{line}: {outcome:?}");
    [outcome.stdout + &notes.join("\n"), log.join("\n")]
}

/// What the hook tells the model at one end of a shell command.
pub fn of_hook(machine: &Machine, event: &str) -> String {
    let input = machine.root.join("event.json");
    let event = json!({
        "hook_event_name": event, "session_id": "s", "cwd": machine.path(""), "model": "gpt-6.2-sol",
        "tool_name": "Bash", "tool_input": { "command": "make" }, "tool_use_id": "1",
    });
    fs::write(&input, event.to_string()).unwrap();
    let outcome = outcome_of(machine.command(&["hook"]).stdin(File::open(input).unwrap()));
    assert_eq!((outcome.code, &*outcome.stderr), (0, ""));
    outcome.stdout
}

/// What an editor shows of these files, and the server's log. An edit goes back into its file, so it isn't here.
pub fn of_server(machine: &Machine, names: &[&str]) -> [String; 2] {
    let log = machine.root.join("server.log");
    let mut command = machine.command(&["--stdio", RELEASE[0], RELEASE[1]]);
    command.stderr(File::create(&log).unwrap());
    let mut client = Client::start(command, json!({ "logLevel": "debug" }));
    let mut shown = Vec::new();
    for path in names.iter().map(|name| machine.path(name)) {
        let text = client.open(&path);
        let whole = json!({ "start": { "line": 0, "character": 0 }, "end": { "line": text.lines().count(), "character": 0 } });
        let params = json!({ "textDocument": { "uri": uri(&path) }, "range": whole, "context": { "diagnostics": [] } });
        for method in ["inlayHint", "codeLens", "documentSymbol"] {
            shown.push(client.request(&format!("textDocument/{method}"), params.clone()));
        }
        let actions = client.request("textDocument/codeAction", params);
        shown.extend(actions.as_array().into_iter().flatten().map(|action| action["title"].clone()));
        for (line, written) in text.lines().enumerate() {
            let on_key_and_value = written.find(" = ").into_iter().flat_map(|at| [at, at + " = \"".len()]);
            for character in on_key_and_value {
                shown.push(client.ask("hover", &path, &json!({ "line": line, "character": character })));
            }
        }
    }
    shown.push(client.request("codexAgents/agents", json!({})));
    client.wait_until("diagnostics", |client| !client.diagnostics.is_empty());
    shown.append(&mut client.log);
    drop(client);
    [Vec::from_iter(shown.iter().map(Value::to_string)).join("\n"), fs::read_to_string(log).unwrap()]
}

pub fn of_cache(folder: &Path) -> String {
    let entries = ignore::WalkBuilder::new(folder).standard_filters(false).build().map(Result::unwrap);
    let bytes = entries.filter_map(|entry| fs::read(entry.path()).ok()).flatten().collect::<Vec<u8>>();
    assert!(!bytes.is_empty());
    String::from_utf8_lossy(&bytes).into_owned()
}
