//! The server with a real Codex: its account's catalog, its keys, its rollouts and its spawns.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use codex_agents_lsp::internals::host::scratch::in_scratch_home;
use codex_agents_lsp::internals::probe::{Spawn, observe};
use serde_json::{Value, json};

use crate::installed;
use crate::judge::{launch, raise_tokens};
use crate::support::client::{Client, position_of};
use crate::support::machine::{AGENT, Machine};

const SCOUT: &str = ".codex/agents/scout.toml";
const ACCOUNT_MODEL: &str = "gpt-account-only";

/// A service on loopback that lists one more model than Codex ships, while it is up.
fn serve_account_list(machine: &Machine, is_up: Arc<AtomicBool>) -> String {
    let bundled = in_scratch_home(&installed::codex("0.177.4"), &machine.root.join("bin"))
        .args(["debug", "models", "--bundled"])
        .output()
        .unwrap();
    let mut list: Value = serde_json::from_slice(&bundled.stdout).unwrap();
    let mut extra = list["models"][0].clone();
    (extra["slug"], extra["multi_agent_version"]) = (ACCOUNT_MODEL.into(), "v1".into());
    list["models"].as_array_mut().unwrap().push(extra);
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let head: Vec<String> = BufReader::new(&stream)
                .lines()
                .map_while(Result::ok)
                .take_while(|line| !line.is_empty())
                .collect();
            let is_answered = is_up.load(Ordering::SeqCst)
                && head.first().is_some_and(|line| line.starts_with("GET") && line.contains("/models"));
            let (status, body) = if is_answered { (200, list.to_string()) } else { (404, String::new()) };
            let _ = write!(
                stream,
                "HTTP/1.1 {status} Mock\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}",
                body.len()
            );
        }
    });
    address
}

/// Made-up tokens, which only the mock ever sees.
fn sign_in(machine: &Machine) {
    let tokens = json!({ "id_token": "e30.e30.x", "access_token": "made-up", "refresh_token": "made-up", "account_id": "made-up" });
    machine.write(
        "~/.codex/auth.json",
        json!({ "auth_mode": "chatgpt", "tokens": tokens, "last_refresh": jiff::Timestamp::now() })
            .to_string(),
    );
}

#[test]
fn the_accounts_catalog_arrives_outlasts_a_failure_and_goes_with_the_sign_in_or_the_release() {
    let machine = Machine::new(&format!("# ~/.codex/agents/scout.toml\nAGENT\nmodel = \"{ACCOUNT_MODEL}\""));
    let is_up = Arc::new(AtomicBool::new(true));
    let mock = serve_account_list(&machine, is_up.clone());
    let urls = format!(
        "openai_base_url = \"{mock}/backend-api/codex\"\nchatgpt_base_url = \"{mock}/backend-api/\"\n"
    );
    machine.write("~/.codex/config.toml", urls + "features.plugins = false\nanalytics.enabled = false\n");
    sign_in(&machine);
    machine.link_codex(&installed::codex("0.177.4"));
    let mut command = machine.command(&[]);
    command.envs([("HTTPS_PROXY", &*mock), ("CODEX_REFRESH_TOKEN_URL_OVERRIDE", &*mock)]);
    let (scout, mut client) = (machine.path("~/.codex/agents/scout.toml"), Client::start(command, json!({})));
    let at = position_of(&client.open(&scout), ACCOUNT_MODEL);
    let wait_for = |client: &mut Client, words: [&str; 2]| {
        client.wait_until(words[1], |client| {
            let card = client.hover(&scout, &at);
            words.iter().all(|words| card.contains(words))
        });
    };
    let from_account = ["**v1**", "your account's list from Codex 0.177.4"];
    wait_for(&mut client, from_account);

    is_up.store(false, Ordering::SeqCst);
    let mut list: Value = serde_json::from_str(&machine.read("~/.codex/models_cache.json")).unwrap();
    list["fetched_at"] = json!(jiff::Timestamp::now() - jiff::SignedDuration::from_hours(2));
    machine.write("~/.codex/models_cache.json", list.to_string());
    wait_for(&mut client, ["**v1**", "2 hours ago"]);
    client.request("workspace/executeCommand", json!({ "command": "codexAgents.refreshCatalog" }));
    client.wait_until("the failure to be told", |client| {
        client.messages().iter().any(|message| message.contains("The last good catalog stays"))
    });
    wait_for(&mut client, from_account);

    fs::remove_file(machine.path("~/.codex/auth.json")).unwrap();
    wait_for(&mut client, ["not in the catalog", "Catalog: bundled with Codex 0.177.4"]);
    sign_in(&machine);
    wait_for(&mut client, from_account);
    machine.link_codex(&installed::codex("0.149.0"));
    wait_for(&mut client, ["not in the catalog", "Catalog: bundled with Codex 0.149.0"]);
}

#[test]
fn an_agent_is_probed_from_its_name_and_its_real_runs_reach_the_editor() {
    let machine = Machine::new(
        "# ~/.codex/config.toml\n# .codex/config.toml\nmodel = \"gpt-6-sol\"\n# .codex/agents/scout.toml\nAGENT",
    );
    machine.link_codex(&installed::codex("0.177.4"));
    let (scout, mut client) = (machine.path(SCOUT), Client::start(machine.command(&[]), json!({})));
    let at = position_of(&client.open(&scout), "scout");
    client.wait_until("Codex to answer", |client| {
        client.hover(&scout, &at).contains("Catalog: bundled with Codex 0.177.4")
    });
    let probe = client.action(&scout, &at, "Have Codex spawn `scout`");
    client.request("workspace/executeCommand", probe["command"].clone());
    assert!(matches!(client.messages()[..], [said] if said.contains("gpt-6-sol")), "{:?}", client.messages());

    // The parent names another model in its call, which no file shows.
    let spawn = Spawn(json!({ "agent_type": "scout", "model": "gpt-6-astra" }));
    observe(&launch("0.177.4", &machine.root, "project".as_ref()), &[spawn]).unwrap();
    raise_tokens(&machine.root);
    client.wait_until("the run", |client| client.hover(&scout, &at).contains("on `gpt-6-astra`, about $"));
    client.expect(&scout, &["model-drift"]);
    assert!(
        client.ask("codeLens", &scout, &at)[0]["command"]["title"]
            .as_str()
            .unwrap()
            .contains("1 run, no cost yet on this model")
    );
    assert_eq!(machine.run(&["check", "--format", "concise"]).stdout.matches("model-drift").count(), 1);
    machine.write(SCOUT, AGENT);
    client.expect(&scout, &[]);
}

#[test]
fn with_no_watches_left_the_server_says_so_once_and_reads_again() {
    let machine = Machine::new("# .codex/agents/scout.toml\nAGENT");
    let program = machine.command(&[]);
    // The limit is that of a user namespace of the server's own.
    let mut command = Command::new("/usr/bin/unshare");
    command.args([
        "--user",
        "--map-root-user",
        "/bin/sh",
        "-c",
        "echo 0 >/proc/sys/user/max_inotify_watches && exec \"$0\"",
    ]);
    command
        .arg(program.get_program())
        .env_clear()
        .envs(program.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut client = Client::start(command, json!({ "codexVersion": "0.177.4" }));
    client.open(&machine.path(SCOUT));
    client.wait_until("the notice", |client| !client.messages().is_empty());
    machine.write(".codex/config.toml", "model = 1");
    client.expect(&machine.path(".codex/config.toml"), &["invalid-value"]);
    assert!(matches!(client.messages()[..], [only] if only.starts_with("Files can't be watched")));
}
