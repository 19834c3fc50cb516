//! Sound set-ups with one value changed, judged by a real session. `SET_UPS=1000` tries that many on each release.

use std::collections::BTreeMap;
use std::fs;

use codex_agents_lsp::internals::codex::keys::{Keys, Learned, Scope};
use codex_agents_lsp::internals::codex::recorded;
use codex_agents_lsp::internals::syntax::Document;
use fastrand::Rng;
use serde_json::Value;
use toml::Table;

use super::{CONFIG, UNRECORDED, command, json};
use crate::conformance::case::{Case, Site};
use crate::conformance::{assert_none, in_parallel};
use crate::installed::NEWEST;
use crate::keys::mutations;
use crate::live::Codex;
use crate::support::program::outcome_of;

const PROJECT: &str = "project/.codex/config.toml";
const REQUIREMENTS: &str = "etc/codex/requirements.toml";
const SOUND: [(&str, &str); 3] = [
    (
        CONFIG,
        "model_verbosity = 'low'\nhistory.persistence = 'none'\nmcp_servers.docs = { command = 'true', enabled = false }",
    ),
    (PROJECT, "model_reasoning_effort = 'high'\ntui.keymap.global.copy = 'ctrl-y'\nagents.max_depth = 2"),
    (REQUIREMENTS, "allowed_sandbox_modes = ['read-only', 'workspace-write']"),
];

/// The session's own flags and trust entry set these, and would hide a change to them.
const OVERRIDDEN: [&str; 8] = [
    "analytics.enabled",
    "features.plugins",
    "features.shell_snapshot",
    "check_for_update_on_startup",
    "chatgpt_base_url",
    "model_provider",
    "model_providers.scripted",
    "projects.this",
];

/// For each key, the documents that give it a value of a type that it takes, and then the others.
type Changes = Vec<(Vec<String>, [Vec<Table>; 2])>;

fn changes(keys: &Keys) -> Changes {
    let mut by_key: BTreeMap<_, [Vec<Table>; 2]> = BTreeMap::new();
    for (path, document) in mutations::with_paths(keys) {
        let start = path.join(".") + ".";
        if !OVERRIDDEN.iter().any(|key| format!("{key}.").starts_with(&start)) {
            let faults = keys.validate(Scope::Config, &Document::parse(document.to_string()).root).faults;
            by_key.entry(path).or_default()[usize::from(!faults.is_empty())].push(document);
        }
    }
    by_key.into_iter().collect()
}

fn merge(low: &mut Table, high: Table) {
    for (key, value) in high {
        match (low.get_mut(&key).and_then(toml::Value::as_table_mut), value) {
            (Some(inner), toml::Value::Table(higher)) => merge(inner, higher),
            (_, value) => drop(low.insert(key, value)),
        }
    }
}

/// With the changed file and key. Half of the values have the right type, which only Codex's own code can refuse.
fn set_up(seed: u64, [in_config, in_requirements]: &[Changes; 2]) -> (Case, &'static str, &[String]) {
    let mut rng = Rng::with_seed(seed);
    let file = [CONFIG, CONFIG, PROJECT, PROJECT, REQUIREMENTS][rng.usize(..5)];
    let (path, [typed, others]) =
        rng.choice(if file == REQUIREMENTS { in_requirements } else { in_config }).unwrap();
    let documents = if others.is_empty() || !typed.is_empty() && rng.bool() { typed } else { others };
    let mut case = Case::of(&SOUND);
    let mut changed: Table = case.files[file].parse().unwrap();
    merge(&mut changed, rng.choice(documents).unwrap().clone());
    case.files.insert(file.into(), changed.to_string());
    (case, file, path)
}

#[derive(Default)]
struct Score {
    false_errors: Vec<String>,
    passed: Vec<String>,
    misplaced: Vec<String>,
}

/// At the key, inside its value, or at the table that the change has made for it, but not at a top-level one.
fn is_at(site: &Site, error: &Value, file: &str, path: &[String]) -> bool {
    let (text, shown) = (fs::read_to_string(site.root.join(file)).unwrap(), error["file"].as_str().unwrap());
    let line = error["line"].as_u64().unwrap() as usize - 1;
    let start = text.split_inclusive('\n').take(line).map(str::len).sum::<usize>();
    // The last key of a header, or the key of a pair.
    let rest = text[start..].lines().next().unwrap_or_default();
    let offset = start + if rest.starts_with('[') { rest.trim_end_matches(']').len() - 1 } else { 0 };
    let document = Document::parse(&*text);
    let found = document.root.entry_at(offset).map(|(found, _)| found).unwrap_or_default();
    let is_in_file =
        shown.ends_with(file.trim_start_matches("project/")) && (file != PROJECT || !shown.contains("home/"));
    is_in_file && found.len() >= path.len().min(2) && path.iter().zip(found).all(|(a, b)| a == b)
}

#[test]
fn check_agrees_with_a_session_on_one_changed_value() {
    let seeds = Vec::from_iter(0..std::env::var("SET_UPS").map_or(25, |number| number.parse().unwrap()));
    for release in ["0.149.0", NEWEST, UNRECORDED] {
        let codex = Codex::installed(release);
        let keys = Keys::of(&codex.release.clone().min(recorded::newest()), &Learned::default());
        let all = [changes(&keys), changes(&keys.of_requirements())];
        let judged = in_parallel(&seeds, |&seed| {
            let (case, file, path) = set_up(seed, &all);
            let site = codex.lay_out(&case);
            let unasked = outcome_of(&mut command(
                &site,
                &[],
                &["check", "--format", "json", "--codex-version", release],
            ));
            let reports = [json(&site, &codex, &["check"]), serde_json::from_str(&unasked.stdout).unwrap()];
            let errors = reports.map(|report| {
                let errors =
                    report["findings"].as_array().unwrap().iter().filter(|it| it["severity"] == "error");
                Vec::from_iter(
                    errors.map(|error| (is_at(&site, error, file, path), error["message"].to_string())),
                )
            });
            let seen = codex.session("changed value", &case, &site);
            let fails = seen.is_refusal() || seen.session.turn.as_deref() != Some("completed");
            (
                format!("seed {seed}, {} in {file}: {:?}", path.join("."), seen.fatal),
                seen.fatal.is_some(),
                fails,
                errors,
            )
        });
        let stopped = judged.iter().filter(|(_, stops, ..)| *stops).count();
        let [asked, unasked] = [0, 1].map(|which| {
            let mut score = Score::default();
            for (what, stops, fails, errors) in &judged {
                let (errors, line) = (&errors[which], format!("{what} {:?}", errors[which]));
                match (*stops, errors.is_empty()) {
                    (false, false) if !fails => score.false_errors.push(line),
                    (true, true) => score.passed.push(line),
                    (true, false) if errors.iter().all(|(is_at_key, _)| !is_at_key) => {
                        score.misplaced.push(line)
                    }
                    _ => {}
                }
            }
            score
        });
        for (how, Score { false_errors, passed, misplaced }) in
            [("with Codex", &asked), ("without", &unasked)]
        {
            let [false_errors, passed, misplaced] = [false_errors, passed, misplaced].map(|lines| {
                lines.iter().for_each(|line| println!("  {line}"));
                lines.len()
            });
            println!(
                "{release} {how}: {stopped} of {} don't start; {false_errors} false errors, {passed} passed, {misplaced} misplaced",
                seeds.len()
            );
        }
        assert_none([asked.false_errors]);
        assert!(
            stopped > 0
                && asked.passed.len() <= stopped / 100
                && asked.misplaced.len() <= stopped.div_ceil(20)
        );
    }
}
