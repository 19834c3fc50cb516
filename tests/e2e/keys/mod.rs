//! The key table and its validator, against real Codex.
//!
//! `KEYS_RELEASES="0.150.0 0.160.0"` names other releases, and `KEYS_EVERY=1` tries every mutation.

pub mod mutations;
#[cfg(target_os = "linux")]
mod requirements;

use std::collections::BTreeSet;
use std::time::Duration;

use codex_agents_lsp::internals::codex::keys::{Effect, FaultKind, Keys, Learned, Scope, Validation};
use codex_agents_lsp::internals::codex::{Release, recorded};
use codex_agents_lsp::internals::host::ask;
use codex_agents_lsp::internals::host::scratch::{OFFLINE, Scratch};
use codex_agents_lsp::internals::syntax::{Document, Step};
use serde_json::json;

use crate::installed;

fn releases() -> Vec<Release> {
    let named = std::env::var("KEYS_RELEASES").unwrap_or_else(|_| installed::RELEASES.join(" "));
    named.split_whitespace().map(|release| release.parse().unwrap()).collect()
}

fn scratch(release: &Release) -> Scratch {
    Scratch::new(&installed::codex(&release.to_string()), Duration::from_secs(600)).unwrap()
}

fn validate(keys: &Keys, scope: Scope, text: &str) -> Validation {
    let document = Document::parse(text);
    assert_eq!(document.errors, [], "in {text}");
    keys.validate(scope, &document.root)
}

/// Some of the mutations of this release's keys, and fewer of the newest's, so that missing keys are tried too.
fn mutations(release: &Release, thinning: usize) -> Vec<String> {
    let every = std::env::var("KEYS_EVERY").map_or(13, |every| every.parse().unwrap()) * thinning;
    let some =
        |release, every| mutations::all(&Keys::of(release, &Learned::default())).into_iter().step_by(every);
    let newest = recorded::newest();
    let documents = some(release, every).chain(some(&newest, every * 7));
    documents.map(|document| document.to_string()).collect::<BTreeSet<_>>().into_iter().collect()
}

fn settings() -> Vec<String> {
    include_str!("settings.txt").lines().skip(1).map(|line| line.replace(" ; ", "\n")).collect()
}

/// Why Codex drops each text as an agent file, or can't build a session from it as a config.
/// A text that can't stand beside the settings that keep Codex offline is left out.
fn refusals(release: &Release, scope: Scope, texts: Vec<String>) -> Vec<(String, Option<String>)> {
    let scratch = scratch(release);
    if scope == Scope::Agent {
        let refusals = scratch.refusals(&texts).unwrap();
        return texts.into_iter().zip(refusals).collect();
    }
    let mut server = scratch.serve(scratch.command()).unwrap();
    let configs = texts.into_iter().filter_map(|text| offline(&text));
    let judged = configs.map(|config| {
        scratch.write_config(&config).unwrap();
        // This builds a session's config and starts no session, so nothing that the config names is run.
        let refusal = server.request("experimentalFeature/list", json!({"limit": 1})).unwrap().err();
        (config, refusal)
    });
    judged.collect()
}

fn offline(text: &str) -> Option<String> {
    let mut config: toml::Table = text.parse().unwrap();
    for (name, settings) in OFFLINE.parse::<toml::Table>().unwrap() {
        let table = config.entry(name).or_insert(toml::Table::new().into()).as_table_mut()?;
        table.extend(settings.as_table()?.clone());
    }
    Some(config.to_string())
}

/// Fails on a fault in what Codex takes, and if Codex refuses more than this share with no fault found.
fn compare(release: &Release, scope: Scope, texts: Vec<String>, max_missed_share: f64) {
    let keys = Keys::of(release, &Learned::default());
    let is_refusal =
        |effect| effect == Effect::Unreadable || (effect == Effect::Unusable && scope == Scope::Config);
    let (mut wrong, mut missed, mut refused) = (Vec::new(), Vec::new(), 0);
    let judged = refusals(release, scope, texts);
    for (text, refusal) in &judged {
        let faults = validate(&keys, scope, text).faults;
        refused += usize::from(refusal.is_some());
        match (faults.iter().find(|fault| is_refusal(fault.effect)), refusal) {
            (Some(fault), None) => wrong.push(format!("{text:?}: {fault:?}")),
            (None, Some(refusal)) => missed.push(format!("{text:?}: {refusal:?}")),
            _ => {}
        }
    }
    let (tried, misses) = (judged.len(), missed.len());
    println!("{release} {scope:?}: {tried} tried, {refused} refused, {misses} missed\n{}", missed.join("\n"));
    assert!(wrong.is_empty(), "Codex {release} takes these as {scope:?}:\n{}", wrong.join("\n"));
    assert!(0 < refused && refused < tried, "Codex {release} judged them all alike");
    assert!(
        misses as f64 <= max_missed_share * refused as f64,
        "too many are missed on {release} as {scope:?}"
    );
}

#[test]
fn mutated_agent_files_are_judged_as_codex_does() {
    for release in releases() {
        compare(&release, Scope::Agent, mutations(&release, 1), 0.03);
    }
}

#[test]
fn mutated_configs_are_judged_as_codex_does() {
    for release in releases() {
        compare(&release, Scope::Config, mutations(&release, 11), 0.03);
    }
}

#[test]
fn hand_written_checks_are_exact() {
    for release in releases() {
        compare(&release, Scope::Agent, settings(), 0.0);
        compare(&release, Scope::Config, settings(), 0.0);
    }
}

/// The faults once the newest Codex has been asked, as if the table ended at the oldest release.
fn faults_past_the_table(texts: &[String]) -> (Vec<Validation>, Learned) {
    let (oldest, newest) = (recorded::releases().remove(0), recorded::newest());
    let verdicts = |learned: &Learned| -> Vec<Validation> {
        let keys = Keys::with_table_until(&oldest, &newest, learned);
        texts.iter().map(|text| validate(&keys, Scope::Agent, text)).collect()
    };
    let mut learned = Learned::default();
    let questions: Vec<_> = verdicts(&learned).into_iter().flat_map(|verdict| verdict.questions).collect();
    ask::learn(&installed::codex(&newest.to_string()), &questions, &mut learned).unwrap();
    let verdicts = verdicts(&learned);
    assert!(verdicts.iter().all(|verdict| verdict.questions.is_empty()));
    (verdicts, learned)
}

#[test]
fn no_newer_key_is_a_fault_past_the_table() {
    let newest = Keys::of(&recorded::newest(), &Learned::default());
    let oldest = Keys::of(&recorded::releases()[0], &Learned::default());
    let is_clean = |keys, text: &str| validate(keys, Scope::Agent, text).faults.is_empty();
    let is_new = |text: &str| {
        let faults = validate(&oldest, Scope::Agent, text).faults;
        faults.iter().all(|fault| matches!(fault.kind, FaultKind::UnknownKey | FaultKind::WrongWord { .. }))
    };
    let texts = mutations::all(&newest).into_iter().map(|document| document.to_string());
    let texts: Vec<String> =
        texts.filter(|text| is_clean(&newest, text) && !is_clean(&oldest, text) && is_new(text)).collect();
    assert!(texts.len() > 500);
    let verdicts = faults_past_the_table(&texts).0;
    let faulty: Vec<_> =
        texts.iter().zip(verdicts).filter(|(_, verdict)| !verdict.faults.is_empty()).collect();
    assert!(faulty.is_empty(), "{faulty:#?}");
}

#[test]
fn a_typo_is_still_a_fault_past_the_table() {
    let typos = [
        ("modle = 'secret'", "modle", Effect::Unreadable),
        ("\"a `b`\\n\" = 'secret'", "a `b`\n", Effect::Unreadable),
        ("agents.max_thread = 1", "agents.max_thread", Effect::Unreadable),
        ("features.multi_agent_v2.enable = true", "features.multi_agent_v2.enable", Effect::Unreadable),
        ("features.shel_tool = false", "features.shel_tool", Effect::Ignored),
        ("features.shel_tool = 1", "features.shel_tool", Effect::Unreadable),
        ("features.shell_tool = {}", "features.shell_tool", Effect::Unreadable),
        ("mcp_servers.secret = { command = 'secret', arg = [] }", "mcp_servers.secret.arg", Effect::Ignored),
        (
            "hooks.Stop = [{ hooks = [{ type = 'command', command = 'z', z = 1 }] }]",
            "hooks.Stop.hooks.z",
            Effect::Ignored,
        ),
        ("hooks.Stop = [{ hooks = [{ type = 'secret' }] }]", "hooks.Stop.hooks.type", Effect::Unreadable),
        ("sandbox_mode = 'secret'", "sandbox_mode", Effect::Unreadable),
    ];
    let (verdicts, learned) = faults_past_the_table(&typos.map(|(text, ..)| text.to_owned()));
    for ((text, path, effect), verdict) in typos.into_iter().zip(verdicts) {
        let found = verdict.faults.iter().map(|fault| (Step::keys(&fault.path).join("."), fault.effect));
        assert_eq!(found.collect::<Vec<_>>(), [(path.to_owned(), effect)], "in {text}");
    }
    assert!(!serde_json::to_string(&learned).unwrap().contains("secret\""));
}

#[test]
fn features_are_learned_with_no_question() {
    let (oldest, newest) = (recorded::releases().remove(0), recorded::newest());
    let stages = |keys: &Keys| -> Vec<(String, String)> {
        let features = keys.children(Scope::Config, &["features"]).into_iter();
        features.filter_map(|key| Some((key.name().to_owned(), key.stage()?.to_owned()))).collect()
    };
    let learned = stages(&Keys::with_table_until(&oldest, &newest, &faults_past_the_table(&[]).1));
    let recorded = stages(&Keys::of(&newest, &Learned::default()));
    assert!(recorded.len() > 100 && recorded.iter().all(|feature| learned.contains(feature)));
}
