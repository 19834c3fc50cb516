//! A plan's limit, shared out among agents.

use std::collections::{BTreeMap, VecDeque};

use fastrand::Rng;
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::rollout::Rollout;
use crate::support::machine::Machine;

const FILES: &str =
    "# .codex/config.toml\nmodel = 'gpt-6.2-sol'\n# .codex/agents/scout.toml\nAGENT\nmodel = 'gpt-6.3-astra'";

fn in_minutes(minutes: i64) -> Timestamp {
    Timestamp::now() + SignedDuration::from_mins(minutes)
}

fn usage(machine: &Machine, arguments: &[&str]) -> Value {
    machine.json(&[&["usage", "--codex-version", "0.177.4"], arguments].concat())
}

/// Agents at work in two projects, with pauses, late and stale readings, and use from elsewhere.
/// Gives the points that each was charged, and the meter's highest reading.
fn simulate(seed: u64, machine: &Machine) -> (BTreeMap<&'static str, f64>, f64) {
    let mut random = Rng::with_seed(seed);
    let (here, there) = (machine.path(""), machine.root.join("other"));
    let mut threads = vec![
        ("(root)", 2.0, Rollout::root(1, &here).turn("gpt-6.2-sol")),
        ("scout", 8.0, Rollout::child(2, &here, 1, "scout").turn("gpt-6.3-astra")),
        ("tester", 2.5, Rollout::child(3, &here, 1, "tester").turn("gpt-6.1-terra").tier("priority")),
        ("(root)", 0.1, Rollout::root(4, &there).turn("gpt-6-luna")),
    ];
    let (rate, stale_thread) = (0.3 + random.f64(), random.usize(1..6));
    let (mut time, reset, mut used, mut highest) =
        (in_minutes(-2000), in_minutes(3000), random.f64() * 10.0, 0.0);
    let (mut late, mut charged) = (VecDeque::from(vec![used; random.usize(..4)]), BTreeMap::new());
    for step in 0..240 {
        time += SignedDuration::from_secs(random.i64(1..40));
        if step % 60 == 59 {
            used += random.f64() * 4.0;
            time += SignedDuration::from_mins(random.i64(6..200));
            late.iter_mut().for_each(|shown| *shown = used);
        }
        let (index, tokens) = (if step == 0 { 0 } else { random.usize(..4) }, random.u64(10_000..100_000));
        let (name, price, rollout) = threads.remove(index);
        let points = tokens as f64 / 1e6 * price * rate;
        *charged.entry(name).or_default() += points;
        used += points;
        late.push_back(used);
        let shown = late.pop_front().unwrap().floor();
        let is_stale = index == stale_thread && index != 3;
        highest = if is_stale { highest } else { shown };
        let drift = SignedDuration::from_secs(random.i64(0..240));
        let rollout = if is_stale { rollout } else { rollout.metered(shown, reset + drift) };
        threads.insert(index, (name, price, rollout.at(time).request(tokens, 0)));
    }
    threads.iter().for_each(|(_, _, rollout)| drop(rollout.save(&machine.root)));
    (charged, highest)
}

#[test]
fn each_agents_points_are_near_what_it_was_charged_and_all_add_up() {
    for seed in 0..std::env::var("SEEDS").map_or(12, |count| count.parse().unwrap()) {
        let machine = Machine::new(FILES);
        let (charged, meter) = simulate(seed, &machine);
        let limit = usage(&machine, &[])["limits"][0].take();
        let points = |name: &str| limit["agents"][name].as_f64().unwrap();
        assert!(
            charged.iter().all(|(name, real)| (points(name) - real).abs() <= 2.0),
            "seed {seed}: {charged:?} {limit}"
        );
        let sum =
            charged.keys().map(|name| points(name)).sum::<f64>() + limit["unattributed"].as_f64().unwrap();
        assert!((sum - meter).abs() < 1e-6 && limit["used_percent"] == meter, "seed {seed}: {meter} {limit}");
        assert!(limit["project_agents"]["(root)"].as_f64().unwrap() < points("(root)"), "seed {seed}");
    }
}

/// A scout whose every request takes 4 points, from 10 to 50.
fn with_scout(model: &str, resets_at: Timestamp) -> Machine {
    let machine = Machine::new(FILES);
    let start = Rollout::child(2, &machine.path(""), 1, "scout").turn(model);
    let next = |rollout: Rollout, step: i32| {
        rollout
            .at(in_minutes(i64::from(step) - 60))
            .metered(f64::from(10 + 4 * step), resets_at)
            .request(100_000, 0)
    };
    (0..=10).fold(start, next).save(&machine.root);
    machine
}

#[test]
fn the_text_leads_with_the_window_and_a_step_says_its_points() {
    let machine = with_scout("gpt-6.3-astra", in_minutes(5 * 1440));
    let text = machine.run(&["usage", "--codex-version", "0.177.4"]).stdout;
    assert!(text.starts_with("Your weekly limit: 50% used, resets in 5 days"), "{text}");
    assert!(text.contains("At this pace it runs out in 2 days.") || text.contains("in 48 hours."), "{text}");
    let report = usage(&machine, &[]);
    let points = report["limits"][0]["agents"]["scout"].as_f64().unwrap();
    // Terra costs an eighth of Astra.
    let saved = report["savings"][0]["saving_points"].as_f64().unwrap();
    assert!((points - 44.0).abs() < 0.02 && (saved - 38.5).abs() < 0.02, "{report}");
}

#[test]
fn a_window_that_has_reset_is_not_shown_and_a_model_with_no_price_takes_no_points() {
    assert_eq!(usage(&with_scout("gpt-6.3-astra", in_minutes(-1)), &[])["limits"], json!([]));
    let limit = usage(&with_scout("house-7b", in_minutes(100)), &[])["limits"][0].take();
    assert_eq!((&limit["agents"], &limit["unattributed"]), (&json!({}), &json!(50.0)));
}

#[test]
fn a_period_may_start_and_end_within_a_day() {
    let machine = with_scout("gpt-6.3-astra", in_minutes(100));
    let requests = |arguments: &[&str]| usage(&machine, arguments)["total"]["requests"].take();
    let middle = (in_minutes(-55) - SignedDuration::from_secs(30)).to_string();
    let all = [["--since", "5h"], ["--since", "10m"], ["--since", &middle], ["--until", &middle]];
    assert_eq!(all.map(|arguments| requests(&arguments)), [11, 0, 6, 5]);
}

#[test]
fn a_subscribers_multiple_for_a_tier_is_the_plans() {
    let said = |sign_in: &str| {
        let files = format!(
            "# .codex/config.toml\nmodel = 'gpt-6-luna'\n# .codex/agents-lsp.toml\nsign_in = '{sign_in}'"
        );
        Machine::new(&files).run(&["check", "--format", "concise", "--codex-version", "0.177.4"]).stdout
    };
    assert!(said("chatgpt").contains("at 2.5× the use of your plan's limit"), "{}", said("chatgpt"));
    assert!(said("api-key").contains("at 2× the price"));
}
