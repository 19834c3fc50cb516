//! Random set-ups are fixed in bulk, and the `toml` crate reads the files before and after. The generators know
//! nothing of the rules.
//!
//! `SEEDS=2000 cargo test --test suite mutations` tries more of them.

mod generators;
mod values;

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::Value;

use super::check;
use crate::conformance::{assert_none, in_parallel};
use crate::support::machine::Machine;
use generators::Written;

/// Each file that has a finding, as the machine names it.
fn flagged_files(machine: &Machine) -> Vec<String> {
    let report: Value = serde_json::from_str(&check(machine, "--format json", true).stdout).unwrap();
    let serious = report["findings"].as_array().unwrap().iter();
    let serious =
        serious.filter(|finding| ["error", "warning"].contains(&finding["severity"].as_str().unwrap()));
    serious.map(|finding| finding["file"].as_str().unwrap().replace('\\', "/")).collect()
}

/// The agents that spawn, by name.
fn working_agents(machine: &Machine) -> BTreeMap<String, Value> {
    let overview = machine.json(&["agents", "--codex-version", "0.177.4"]);
    let working = overview["agents"].as_array().unwrap().iter().filter(|agent| agent["spawns"] == true);
    working.map(|agent| (agent["name"].as_str().unwrap().to_owned(), agent.clone())).collect()
}

/// A working agent keeps its definition. A setting of it may change only where a file that gives it had a finding.
fn changed_agents(before: &BTreeMap<String, Value>, machine: &Machine, flagged: &[String]) -> Vec<String> {
    let after = working_agents(machine);
    let is_flagged = |source: &Value| {
        let source = source.as_str().unwrap_or_default().replace('\\', "/");
        let file = source.rsplit_once(':').map_or("none", |(file, _)| file.trim_start_matches("~/"));
        flagged.iter().any(|flagged| flagged.ends_with(file))
    };
    let change = |(name, old): (&String, &Value)| {
        let Some(new) = after.get(name) else { return Some(format!("{name} no longer spawns")) };
        let is_unasked = |setting: &str| {
            let sources = [setting, "model"].map(|setting| format!("{setting}_from"));
            old[setting] != new[setting]
                && !sources.iter().any(|from| is_flagged(&old[from]) || is_flagged(&new[from]))
        };
        (old["file"] != new["file"] || ["model", "effort", "tier"].into_iter().any(is_unasked))
            .then(|| format!("{name} went from {old} to {new}"))
    };
    before.iter().filter_map(change).collect()
}

/// What went wrong, and whether a fix changed anything.
fn try_files(files: &[Written]) -> (Vec<String>, bool) {
    let machine = Machine::new("# ~/.codex/config.toml");
    files.iter().for_each(|file| machine.write(&file.name, &file.text));
    let (agents, flagged) = (working_agents(&machine), flagged_files(&machine));
    check(&machine, "--fix --unsafe-fixes", true);
    let changed = Vec::from_iter(files.iter().filter(|file| machine.read(&file.name) != file.text));
    let losses = changed.iter().flat_map(|file| {
        let fixed = machine.read(&file.name);
        let losses = values::losses(file, &fixed).into_iter();
        Vec::from_iter(losses.map(|loss| format!("{loss}\n{}\n-- became --\n{fixed}", file.text)))
    });
    (losses.chain(changed_agents(&agents, &machine, &flagged)).collect(), !changed.is_empty())
}

fn assert_harmless(generate: fn(&mut Rng) -> Vec<Written>) {
    let count = std::env::var("SEEDS").map_or(40, |count| count.parse().unwrap());
    let results = in_parallel(&Vec::from_iter(0..count), |&seed| {
        let (faults, is_changed) = try_files(&generate(&mut Rng::with_seed(seed)));
        (Vec::from_iter(faults.into_iter().map(|fault| format!("seed {seed}: {fault}"))), is_changed)
    });
    let changed = results.iter().filter(|(_, is_changed)| *is_changed).count() as u64;
    assert_none(results.into_iter().map(|(faults, _)| faults));
    assert!(changed > count / 5, "too few fixes to tell: {changed}");
}

#[test]
fn random_keys_keep_their_values_owners_and_comments() {
    assert_harmless(generators::random_keys);
}

#[test]
fn prose_that_looks_like_toml_stays_prose() {
    assert_harmless(generators::damaged_prose);
}

#[test]
fn no_copy_of_an_agent_takes_its_place() {
    assert_harmless(generators::copies);
}
