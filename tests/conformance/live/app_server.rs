//! A client of `codex app-server`, as the desktop app and the IDE extension are.

use std::process::Command;
use std::time::Duration;

use codex_agents_lsp::internals::host::app_server::AppServer;
use codex_agents_lsp::internals::probe::Ending;
use serde_json::{Value, json};

use crate::conformance::case::{Case, Site};
use crate::conformance::observed::Effects;

const TIME_LIMIT: Duration = Duration::from_secs(90);
/// A provider that can't be reached is tried for minutes.
const TURN_LIMIT: Duration = Duration::from_secs(30);
const SERVER_LIMIT: Duration = Duration::from_secs(10);
/// For `notify`, which runs after the turn and reports nothing.
const SETTLE: Duration = Duration::from_millis(700);
const SERVER_STATUS: &str = "mcpServer/startupStatus/updated";

pub fn run(mut command: Command, words: Vec<String>, case: &Case, site: &Site) -> (Ending, Effects) {
    let (mut ending, mut effects) = (Ending::default(), Effects::default());
    command.args(words).args(&case.args);
    let Ok(mut server) = AppServer::start(command, TIME_LIMIT) else { return (ending, effects) };
    ending.errors = converse(&mut server, case, site, &mut effects).err().unwrap_or_default();
    let mut warnings = server.warnings();
    for notification in &server.notifications {
        warnings.extend(note(notification, &mut effects));
    }
    // That one is about the machine.
    warnings.retain(|warning| !warning.contains("bubblewrap"));
    warnings.into_iter().for_each(|warning| ending.add_warning(warning));
    (ending, effects)
}

/// The error is Codex's reason for starting no thread.
fn converse(server: &mut AppServer, case: &Case, site: &Site, effects: &mut Effects) -> Result<(), String> {
    let thread = server.request("thread/start", json!({"cwd": site.cwd})).unwrap()?;
    let id = &thread["thread"]["id"];
    effects.network = thread["sandbox"]["networkAccess"] == true;
    let hooks = server.request("hooks/list", json!({"cwds": [site.cwd]})).unwrap().unwrap_or_default();
    let hooks = hooks["data"][0]["hooks"].as_array().into_iter().flatten();
    effects.hooks = hooks.map(|hook| serde_json::from_value(hook.clone()).unwrap()).collect();
    for _ in 0..1 + usize::from(case.tokens.is_some()) {
        let turn = json!({"threadId": id, "input": [{"type": "text", "text": "hello"}]});
        let turn = server.request("turn/start", turn).unwrap()?;
        let ended = server.wait_for(TURN_LIMIT, |message| {
            message["method"] == "turn/completed" && message["params"]["turn"]["id"] == turn["turn"]["id"]
        });
        let status = ended.map_or("no end".into(), |ended| text(&ended["params"]["turn"]["status"]));
        effects.turn = Some(status);
    }
    let statuses = server.notifications.iter().filter(|message| message["method"] == SERVER_STATUS);
    for name in statuses.map(|message| message["params"]["name"].clone()).collect::<Vec<_>>() {
        server.wait_for(SERVER_LIMIT, |message| {
            let about = &message["params"];
            message["method"] == SERVER_STATUS && about["name"] == name && about["status"] != "starting"
        });
    }
    if case.files.values().any(|text| text.contains("saw-")) {
        server.wait_for(SETTLE, |_| false);
    }
    Ok(())
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

/// Adds what a notification shows, or gives its warning.
fn note(notification: &Value, effects: &mut Effects) -> Option<String> {
    let about = &notification["params"];
    match notification["method"].as_str()? {
        "warning" => return Some(text(&about["message"])),
        "deprecationNotice" => return Some(text(&about["summary"])),
        "error" => drop(effects.errors.insert(text(&about["error"]["message"]))),
        SERVER_STATUS if about["status"] != "starting" => {
            let status = format!("{} {}", text(&about["status"]), text(&about["error"]));
            effects.servers.insert(text(&about["name"]), status.trim_end().to_owned());
        }
        "hook/completed" => {
            let run = &about["run"];
            effects.hooks_run.insert(format!("{} {}", text(&run["eventName"]), text(&run["status"])));
        }
        "thread/tokenUsage/updated" => {
            effects.window = effects.window.or(about["tokenUsage"]["modelContextWindow"].as_u64());
        }
        "item/completed" => effects.compacted |= about["item"]["type"] == "contextCompaction",
        _ => {}
    }
    None
}
