//! A plan's limit in real Codex, against a scripted model that meters one: who took it, and the brake.

use std::collections::{BTreeMap, VecDeque};
use std::fs;
use std::sync::Mutex;

use codex_agents_lsp::internals::pricing::{Billing, Prices, Tokens, day_of};
use codex_agents_lsp::internals::probe::{Exchange, ModelRequest};
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::conformance::in_parallel;
use crate::hooked::{HOOK_RELEASES, LiveCodex, V1_PARENT, V2_PARENT, shell};

const POLICY: &str = "project/.codex/agents-lsp.toml";
const DAY: i64 = 86_400;

/// Charges each response in proportion to its cost, and shows the meter as it was some responses ago.
struct Meter {
    points_per_dollar: f64,
    used: f64,
    resets_at: i64,
    /// The meter and its reset, as they are still to be shown.
    late: VecDeque<(f64, i64)>,
    charged: BTreeMap<String, f64>,
    responses: u64,
}

impl Meter {
    fn new(points_per_dollar: f64, used: f64, lag: usize) -> Meter {
        let resets_at = Timestamp::now().as_second() + DAY;
        let late = vec![(used, resets_at); lag].into();
        Meter { points_per_dollar, used, resets_at, late, charged: BTreeMap::new(), responses: 0 }
    }

    fn reply(&mut self, exchange: Exchange, item: Value, agent: &str) {
        self.responses += 1;
        let tokens =
            Tokens { input: 30_000 + self.responses * 7_919 % 20_000, output: 500, ..Tokens::default() };
        let (model, today) = (exchange.request.model(), day_of(Timestamp::now()));
        let points = Prices::built_in().cost(model, today, &tokens, Billing::default()).unwrap()
            * self.points_per_dollar;
        self.used += points;
        *self.charged.entry(agent.to_owned()).or_default() += points;
        self.late.push_back((self.used, self.resets_at));
        let (used, resets_at) = self.late.pop_front().unwrap();
        let values =
            [("used-percent", used.min(100.0) as i64), ("window-minutes", 10_080), ("reset-at", resets_at)];
        let headers = values.map(|(name, value)| format!("x-codex-primary-{name}: {value}\r\n")).concat();
        exchange.reply_with_headers(&headers, &[item], tokens);
    }
}

#[test]
fn each_agents_points_are_within_two_of_what_it_was_charged() {
    let agents = [("reviewer", "gpt-5.5"), ("worker", "gpt-5.6-terra"), ("scout", "gpt-5.6-luna")];
    let files = agents.map(|(name, model)| {
        let text =
            format!("name = '{name}'\ndescription = 'd'\ndeveloper_instructions = 'i'\nmodel = '{model}'");
        (format!("project/.codex/agents/{name}.toml"), text)
    });
    let files = files.each_ref().map(|(path, text)| (&**path, &**text));
    in_parallel(&HOOK_RELEASES, |release| {
        let config = format!("{V2_PARENT}agents.max_threads = 8\n");
        let (live, mut meter) = (LiveCodex::with_hook(release, &config, &files), Meter::new(4.0, 61.0, 3));
        let mut root = None;
        let reply = |exchange: Exchange, item| {
            let request = &exchange.request;
            let agent = match agents.iter().find(|(_, model)| *model == request.model()) {
                _ if *root.get_or_insert_with(|| request.thread.clone()) == request.thread => "(root)",
                Some((name, _)) => name,
                None => "default",
            };
            match meter.responses {
                12 => {
                    (meter.used, meter.resets_at, meter.charged) =
                        (0.0, meter.resets_at + 6 * DAY, BTreeMap::new())
                }
                60 => meter.used += 15.0,
                _ => {}
            }
            meter.reply(exchange, item, agent);
        };
        live.converse_through(4, reply, |request, step, is_parent| match agents.get(step) {
            Some((name, _)) if is_parent => Some(request.spawn(name, &json!({"agent_type": name}))),
            None if is_parent && step == 3 => Some(request.spawn("fork", &json!({"fork_turns": "all"}))),
            _ => (step < 20).then(|| shell(&format!("{}_{step}", request.thread), "true")),
        });
        let report: Value = serde_json::from_str(&live.run("usage --format json").stdout).unwrap();
        let [limit] = &report["limits"].as_array().unwrap()[..] else { panic!("{release}: {report}") };
        let points: BTreeMap<String, f64> = serde_json::from_value(limit["agents"].clone()).unwrap();
        println!("{release}: charged {:.1?}, shown {points:?}", meter.charged);
        assert!(points.keys().eq(meter.charged.keys()) && points.len() == 5, "{release}: {limit}");
        assert!(points.iter().all(|(name, shown)| (shown - meter.charged[name]).abs() <= 2.0), "{release}");
        let sum = points.values().sum::<f64>() + limit["unattributed"].as_f64().unwrap();
        let shown = limit["used_percent"].as_f64().unwrap();
        assert!((sum - shown).abs() < 1e-6 && meter.used - shown < 4.0, "{release}: {limit}");
        assert_eq!(limit["resets_at"], meter.resets_at);
    });
}

/// A call's output, where a brake denied it.
fn denial(request: &ModelRequest, call: &str) -> Option<String> {
    request.output_of(call).filter(|output| output.contains("in agents-lsp.toml is reached"))
}

#[test]
fn a_parent_that_would_spawn_fifty_is_held_and_the_user_sees_one_line() {
    in_parallel(&HOOK_RELEASES, |release| {
        let config = format!("{V2_PARENT}agents.max_threads = 64\n");
        let mut live = LiveCodex::with_hook(release, &config, &[(POLICY, "policy.max_limit_used = 80")]);
        live.case.terminal = true;
        let mut meter = Meter::new(10.0, 70.0, 0);
        let reply = |exchange, item| meter.reply(exchange, item, "");
        let seen = live.converse_through(0, reply, |request, step, is_parent| {
            (is_parent && step < 50).then(|| request.spawn(&format!("task_{step}"), &json!({})))
        });
        let is_denied =
            Vec::from_iter((0..50).map(|step| denial(&seen.parent, &format!("task_{step}")).is_some()));
        let allowed = is_denied.iter().take_while(|is_denied| !**is_denied).count();
        assert!(
            (1..=6).contains(&allowed) && !is_denied[allowed..].contains(&false),
            "{release}: {is_denied:?}"
        );
        assert_eq!(seen.children.len(), allowed, "{release}");
        let screen = fs::read_to_string(live.site.root.join("screen")).unwrap();
        // The interface moves the cursor for a space, draws a line many times, and shows each denial itself.
        let drawn = |text: &str| screen.replace(' ', "").matches(&text.replace(' ', "")).count();
        let (ours, denials) = (drawn("subagents are held at max_limit_used = 80"), drawn("is reached"));
        assert!(ours > 0 && denials > ours, "{release}: {screen}");
        let usage = live.run("usage").stdout;
        assert!(usage.contains("the hook denied it: a limit of the policy was reached"), "{usage}");
    });
}

#[test]
fn a_child_that_loops_is_told_to_stop_and_hands_back_its_report() {
    let limits = ["policy.max_run_cost = 1", "policy.max_task_cost = 1.4"];
    let runs =
        HOOK_RELEASES.map(|release| [(release, V2_PARENT, limits[0]), (release, V1_PARENT, limits[1])]);
    in_parallel(runs.as_flattened(), |(release, parent, limit)| {
        let live = LiveCodex::with_hook(release, parent, &[(POLICY, limit)]);
        // A point is a dollar.
        let (meter, child) = (Mutex::new(Meter::new(1.0, 0.0, 0)), Mutex::new((String::new(), 0)));
        let reply = |exchange: Exchange, mut item: Value| {
            let (mut meter, mut child) = (meter.lock().unwrap(), child.lock().unwrap());
            let is_child = exchange.request.thread == child.0;
            let is_past = match limit.contains("run") {
                true => meter.charged.get("child").is_some_and(|&cost| cost >= 1.0),
                false => meter.used >= 1.4,
            };
            if is_child && item["type"] == "message" {
                item["content"][0]["text"] = json!("THE_REPORT");
            } else if is_child && is_past {
                child.1 += 1;
            }
            meter.reply(exchange, item, if is_child { "child" } else { "root" });
        };
        let seen = live.converse_through(1, reply, |request, step, is_parent| {
            if !is_parent {
                child.lock().unwrap().0.clone_from(&request.thread);
                let is_stopped = step > 0 && denial(request, &format!("loop_{}", step - 1)).is_some();
                assert!(step < 30, "{release}: the child was never stopped");
                let plan = json!({"plan": [{"step": "go on", "status": "pending"}]}).to_string();
                let call = json!({"type": "function_call", "call_id": format!("loop_{step}"), "name": "update_plan", "arguments": plan});
                return (!is_stopped).then(|| if step % 2 == 0 { shell(&format!("loop_{step}"), "true") } else { call });
            }
            let target = match request.offers_v2_spawn() {
                true => json!("work"),
                false => serde_json::from_str::<Value>(&request.output_of("work").unwrap_or("{}".into())).unwrap()["agent_id"].take(),
            };
            let tool = if request.offers_v2_spawn() { "followup_task" } else { "send_input" };
            let wait = if request.offers_v2_spawn() { json!({}) } else { json!({"targets": [target]}) };
            match step {
                0 => Some(request.spawn("work", &json!({}))),
                1 => Some(request.call("wait", "wait_agent", &wait)),
                2 => Some(request.call("more", tool, &json!({"target": target, "message": "more"}))),
                _ => None,
            }
        });
        let calls_past_limit = child.lock().unwrap().1;
        assert!(calls_past_limit <= 2, "{release} {limit}: {calls_past_limit}");
        assert!(seen.parent.body.to_string().contains("THE_REPORT"), "{release} {limit}");
        assert!(
            denial(&seen.parent, "more").is_some(),
            "{release} {limit}: {:?}",
            seen.parent.output_of("more")
        );
    });
}

#[test]
fn with_a_depth_of_one_no_subagent_delegates() {
    in_parallel(&HOOK_RELEASES, |release| {
        let live = LiveCodex::with_hook(release, V2_PARENT, &[(POLICY, "policy.max_depth = 1")]);
        let seen =
            live.converse(1, |request, step, _| (step == 0).then(|| request.spawn("down", &json!({}))));
        let [child] = &seen.children[..] else { panic!("{release}: {} children", seen.children.len()) };
        assert!(denial(child, "down").unwrap().contains("Do this work yourself"), "{release}");
    });
}
