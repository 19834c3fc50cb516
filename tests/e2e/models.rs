//! Prices, catalogs and the size of the agent listing, against what a real session sends and records.

use std::fs;
use std::time::{Duration, Instant};

use codex_agents_lsp::internals::codex::listing;
use codex_agents_lsp::internals::pricing::Tokens;
use codex_agents_lsp::internals::probe::{Events, Exchange, ExecEvent, message};
use serde_json::{Value, json};

use crate::conformance::case::{Case, Site};
use crate::installed::{NEWEST, RELEASES};
use crate::live::Codex;
use crate::support::program::{Outcome, run_under};

const CONFIG: &str = "home/.codex/config.toml";
const TOKENS: Tokens = Tokens { input: 30_000, cached: 20_000, cache_write: 0, output: 1_000 };

fn agent(name: &str, settings: &str) -> (String, String) {
    let text = format!(
        "name = '{name}'\ndescription = ' Relit le café. '\ndeveloper_instructions = 'i'\n{settings}"
    );
    (format!("project/.codex/agents/{name}.toml"), text)
}

fn run(site: &Site, line: &str) -> Outcome {
    let arguments: Vec<&str> = line.split(' ').chain(["--codex-version", NEWEST]).collect();
    run_under(&site.root, &site.cwd, &arguments)
}

fn report(site: &Site, command: &str) -> Value {
    let outcome = run(site, &format!("{command} --format json"));
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}"))
}

fn next_request(events: &Events) -> Option<Exchange> {
    loop {
        match events.next().unwrap() {
            ExecEvent::Request(exchange) => return Some(exchange),
            ExecEvent::TurnEnded(_) => {}
            ExecEvent::Exited(_) => return None,
        }
    }
}

fn finish(events: &Events) {
    while let Some(exchange) = next_request(events) {
        exchange.reply(&[message("done")], Tokens::default());
    }
}

/// The parent and `scout` each pay for `TOKENS` once.
fn spawn_scout(events: &Events, site: &Site) {
    let first = next_request(events).unwrap();
    let (parent, call) =
        (first.request.thread.clone(), first.request.spawn("task", &json!({"agent_type": "scout"})));
    first.reply(&[call], TOKENS);
    let mut both = [(); 2].map(|()| next_request(events).unwrap());
    both.sort_by_key(|exchange| exchange.request.thread == parent);
    let [child, parent] = both;
    child.reply(&[message("done")], TOKENS);
    // The session ends with the parent's turn, so the child's must be on disk first.
    let deadline = Instant::now() + Duration::from_secs(30);
    while charged(site, "scout").is_none_or(|cost| cost == 0.0) {
        assert!(Instant::now() < deadline, "the child's tokens were never recorded");
        std::thread::sleep(Duration::from_millis(100));
    }
    parent.reply(&[message("done")], Tokens::default());
    finish(events);
}

fn charged(site: &Site, name: &str) -> Option<f64> {
    report(site, "usage")["agents"].as_array()?.iter().find(|agent| agent["name"] == name)?["cost_usd"]
        .as_f64()
}

#[test]
fn agents_predicts_the_rates_that_usage_charges_for_the_terminal_interface() {
    let codex = Codex::installed(NEWEST);
    let (path, scout) = agent("scout", "model = 'gpt-6.2-astra'");
    let case = Case { terminal: true, ..Case::of(&[(CONFIG, "model = 'gpt-6-sol'\n"), (&path, &scout)]) };
    let site = codex.lay_out(&case);
    let said = report(&site, "agents");
    codex.scripted_session(&case, &site, |events| spawn_scout(events, &site));

    let predicted = [&said["parent"], &said["agents"][0]].map(|thread| {
        let rate = |kind: &str| thread["price"][kind].as_f64().unwrap();
        (10_000.0 * rate("input") + 20_000.0 * rate("cached") + 1_000.0 * rate("output")).round()
    });
    assert_eq!(predicted, [68_000.0, 256_000.0]);
    assert_eq!(["(root)", "scout"].map(|name| (charged(&site, name).unwrap() * 1e6).round()), predicted);
}

#[test]
fn on_bedrock_the_fix_makes_the_spawn_work() {
    let config = "model_provider = 'amazon-bedrock'\nmodel = 'openai.gpt-6.2-sol'\n\
        model_providers.amazon-bedrock = { base_url = 'http://127.0.0.1:18080/v1', aws.region = 'us-east-1' }\n";
    let default = ("project/.codex/config.toml", "agents.default_subagent_model = 'gpt-6.1-terra'\n");
    let case = Case {
        own_provider: true,
        env: [("AWS_BEARER_TOKEN_BEDROCK".into(), "made-up".into())].into(),
        ..Case::of(&[(CONFIG, config), default])
    };
    let codex = Codex::installed(NEWEST);
    let site = codex.lay_out(&case);
    assert!(codex.session("before", &case, &site).spawn_error.unwrap().contains("Unknown model"));
    assert_eq!([run(&site, "check").code, run(&site, "check --fix --unsafe-fixes").code], [1, 0]);
    assert_eq!(codex.session("after", &case, &site).child.unwrap().model, "openai.gpt-6.1-terra");
}

#[test]
fn a_gateways_list_is_used_once_codex_has_fetched_it() {
    let config = "model_provider = 'gate'\nmodel = 'house-large'\nagents.default_subagent_model = 'house-smal'\n\
        [model_providers.gate]\nname = 'Gate'\nbase_url = 'http://127.0.0.1:18080/v1'\nenv_key = 'MY_TOKEN'\n\
        model_catalog_url = 'http://127.0.0.1:18080/v1/models'\n";
    let served_models = vec!["house-large".into(), "house-small".into()];
    let case = Case { own_provider: true, served_models, ..Case::of(&[(CONFIG, config)]) };
    let codex = Codex::installed(NEWEST);
    let site = codex.lay_out(&case);
    let check = || {
        let found = &report(&site, &format!("check {}", site.codex_home().display()))["findings"][0];
        assert_eq!(found["rule"], "model-not-spawnable");
        (found["severity"].clone(), found["fixes"][0]["title"].clone())
    };
    assert_eq!(check(), (json!("info"), Value::Null));
    assert!(codex.session("gateway", &case, &site).spawn_error.unwrap().contains("Unknown model"));
    assert_eq!(check(), (json!("error"), json!("Swap house-smal for house-small")));

    fs::write(site.root.join(CONFIG), config.replace("'house-smal'", "'house-small'")).unwrap();
    let said = report(&site, "agents");
    assert_eq!(json!([said["parent"]["runtime"], said["agents"][0]["spawns"]]), json!(["v2", true]));
}

/// The description of the spawn tool's `agent_type`, wherever the request has it.
fn roles(body: &Value) -> Option<&str> {
    match body {
        Value::String(text) => Some(text.as_str()).filter(|text| text.contains("Available roles:")),
        Value::Array(items) => items.iter().find_map(roles),
        Value::Object(fields) => fields.values().find_map(roles),
        _ => None,
    }
}

#[test]
fn the_listing_is_as_long_as_predicted() {
    let settings = ["", "model = 'gpt-5.6-terra'", "model_reasoning_effort = 'low'"];
    let all = "model = 'gpt-5.6-sol'\nmodel_reasoning_effort = 'high'\nservice_tier = 'fast'";
    let agents = settings.into_iter().chain([all]).zip(["a", "bb", "ccc", "dddd"]);
    let case =
        Case { files: agents.map(|(settings, name)| agent(name, settings)).collect(), ..Case::default() };
    for codex in [RELEASES[0], NEWEST].map(Codex::installed) {
        let site = codex.lay_out(&case);
        let (sent, _) = codex.scripted_session(&case, &site, |events| {
            let first = next_request(events).unwrap();
            let sent = roles(&first.request.body).unwrap().to_owned();
            first.reply(&[message("done")], Tokens::default());
            finish(events);
            sent
        });
        let own = sent.split_once("Available roles:").unwrap().1.split_once("\ndefault: {").unwrap().0;
        let workspace = site.workspace_as(&codex.release);
        assert_eq!(listing::bytes(workspace.views().next().unwrap().setup()), own.len(), "{own}");
    }
}
