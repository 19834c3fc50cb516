//! The list of agents, and what each took.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{CONFIG, SCOUT, serve, serve_in};
use crate::support::client::{Client, edited, uri};
use crate::support::machine::{AGENT, Machine};
use crate::usage::rollout::Rollout;

const FILES: &str = "# .codex/config.toml\nmodel = 'gpt-6.3-astra'\nservice_tier = 'default'\n\
                     # .codex/agents/scout.toml\nAGENT\nmodel = 'gpt-6.3-astra'";

fn team(client: &mut Client, machine: &Machine) -> Value {
    client.request("codexAgents/agents", json!({ "uri": uri(&machine.path("")) }))
}

/// Waits for the total, and gives the start of the list.
fn rows_at(total: &str, client: &mut Client, machine: &Machine) -> Vec<String> {
    client.wait_until(total, |client| team(client, machine)["total"]["title"] == total);
    let team = team(client, machine);
    let row = |row: &Value| format!("{} {}", row["name"].as_str().unwrap(), row["summary"].as_str().unwrap());
    [&team["parent"], &team["agents"][0], &team["agents"][1]].map(row).into()
}

fn detail_of_terra(client: &mut Client, machine: &Machine, agent: Option<&str>) -> Value {
    let choices =
        client.request("codexAgents/models", json!({ "uri": uri(&machine.path("")), "agent": agent }));
    choices.as_array().unwrap().iter().find(|it| it["model"] == "gpt-6.1-terra").unwrap()["detail"].clone()
}

/// Each request costs $0.80.
fn run(machine: &Machine, number: u32, agent: &str, requests: usize) {
    let rollout =
        Rollout::child(number, &machine.path(""), 1, agent).at(Timestamp::now()).turn("gpt-6.3-astra");
    (0..requests).fold(rollout, |rollout, _| rollout.request(100_000, 0)).save(&machine.root);
}

#[test]
fn dollars_follow_a_session_and_each_choice_says_what_it_would_have_saved() {
    let (machine, cheaper) = (Machine::new(FILES), format!("{AGENT}model = 'gpt-6.1-terra'\n"));
    run(&machine, 2, "scout", 10);
    run(&machine, 3, "deleted-since", 5);
    let mut client = serve(&machine, "0.177.4");
    assert_eq!(rows_at("$12 in 30 days", &mut client, &machine)[1], "scout $8 · gpt-6.3-astra · $8/$40");

    run(&machine, 4, "worker", 20);
    let rows = rows_at("$28 in 30 days", &mut client, &machine);
    assert_eq!(
        rows[1..],
        ["worker $16 · built in · gpt-6.3-astra · $8/$40", "scout $8 · gpt-6.3-astra · $8/$40"]
    );
    for (agent, saving) in [(Some("scout"), "$7"), (Some("explorer"), "$14"), (None, "$14")] {
        assert_eq!(
            detail_of_terra(&mut client, &machine, agent),
            format!("would have saved {saving} in 30 days")
        );
    }

    client.open_as(&machine.path(SCOUT), &cheaper);
    assert_eq!(
        rows_at("$28 in 30 days", &mut client, &machine)[2],
        "scout unsaved · $8 → $1 · gpt-6.1-terra · $1/$5"
    );
    machine.write(SCOUT, &cheaper);
    client.save(&machine.path(SCOUT));
    client.wait_until("the saved row", |client| !team(client, &machine).to_string().contains("unsaved"));
}

#[test]
fn a_subscriber_sees_points_of_the_limit() {
    let machine = Machine::new(FILES);
    let (now, mut rollout) =
        (Timestamp::now(), Rollout::child(2, &machine.path(""), 1, "scout").turn("gpt-6.3-astra"));
    for step in 0..10 {
        let meter = rollout.metered(22.0 + 2.0 * step as f64, now + SignedDuration::from_hours(72));
        rollout = meter.at(now - SignedDuration::from_secs(100 - step)).request(100_000, 0);
    }
    rollout.save(&machine.root);
    let mut client = serve(&machine, "0.177.4");
    assert_eq!(
        rows_at("Your weekly limit: 40%", &mut client, &machine)[1],
        "scout 20.0 points · gpt-6.3-astra · $8/$40"
    );
    assert_eq!(
        detail_of_terra(&mut client, &machine, Some("scout")),
        "would have saved 17.5 points of your weekly limit"
    );
    assert!(team(&mut client, &machine)["agents"][0]["dailyCosts"][0].is_null());
}

#[test]
fn a_built_in_agent_moves_with_the_default_and_the_parent_by_itself() {
    let machine = Machine::new(FILES);
    let mut client = serve(&machine, "0.177.4");
    let config = client.open(&machine.path(CONFIG));
    for (agent, line) in [
        (json!("worker"), "default_subagent_model = \"gpt-6.1-terra\""),
        (Value::Null, "model = 'gpt-6.1-terra'"),
    ] {
        let arguments = json!([uri(&machine.path("")), agent, "gpt-6.1-terra"]);
        client.run(&json!({ "command": "codexAgents.pin", "arguments": arguments }));
        let edit = client.take_request("workspace/applyEdit")["edit"].take();
        let result = edited(&config, &edit["documentChanges"][0]["edits"]);
        assert!(result.lines().any(|it| it.replace('"', "'") == line.replace('"', "'")), "{result}");
    }
}

#[test]
fn folders_of_one_name_are_told_apart() {
    let machine = Machine::new("");
    let folders = ["web/app", "phone/app", "docs"];
    folders.iter().for_each(|folder| machine.write(&format!("{folder}/{SCOUT}"), AGENT));
    let mut client = serve_in(&machine, &folders);
    client.wait_until("the three names", |client| {
        let projects = client.request("codexAgents/projects", json!({}))["projects"].take();
        projects.as_array().unwrap().iter().map(|it| &it["name"]).eq(["docs", "phone/app", "web/app"])
    });
}
