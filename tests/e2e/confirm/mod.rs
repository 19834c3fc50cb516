//! The installed Codex has the last word on a set-up.

mod changed_values;
mod live;
mod safety;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::conformance::case::{Case, Site, Worst};
use crate::conformance::suites::Suite;
use crate::conformance::{assert_none, in_parallel};
use crate::installed::NEWEST;
use crate::live::{Codex, with_system_files};
use crate::support::program::{Outcome, command_under, outcome_of};

/// Newer than every recorded release.
const UNRECORDED: &str = "0.181.0-alpha.34";
const CONFIG: &str = "home/.codex/config.toml";

/// The program in the site's folder, started by `before`, with the site's `/etc`. Its scratch homes go in `tmp/`.
fn command(site: &Site, before: &[&str], words: &[&str]) -> Command {
    let plain = command_under(&site.root, &site.cwd, words);
    let mut program = PathBuf::from(plain.get_program());
    if site.root.join("etc").exists() {
        program = with_system_files(&program, &site.root);
    }
    let mut all = before.iter().map(Path::new).chain([&*program]);
    let mut command = Command::new(all.next().unwrap());
    command.args(all).args(words).args(site.profile.iter().flat_map(|name| ["--profile", name]));
    command
        .current_dir(&site.cwd)
        .env_clear()
        .envs(plain.get_envs().map(|(name, value)| (name, value.unwrap())));
    fs::create_dir_all(site.root.join("tmp")).unwrap();
    command
        .env("PATH", "/usr/bin:/bin")
        .env("TMPDIR", site.root.join("tmp"))
        .env("CODEX_HOME", site.codex_home());
    command
}

fn run(site: &Site, codex: &Codex, words: &[&str]) -> Outcome {
    outcome_of(command(site, &[], words).arg("--codex").arg(&codex.binary))
}

fn json(site: &Site, codex: &Codex, words: &[&str]) -> Value {
    let outcome = run(site, codex, &[words, &["--format", "json"]].concat());
    serde_json::from_str(&outcome.stdout).unwrap_or_else(|_| panic!("{outcome:?}"))
}

/// The errors and warnings in `check`'s JSON.
fn loud(report: &Value) -> Vec<&Value> {
    let findings = report["findings"].as_array().unwrap().iter();
    findings.filter(|finding| finding["severity"] == "error" || finding["severity"] == "warning").collect()
}

#[test]
fn what_only_codex_knows_is_found_in_its_file() {
    let (codex, cases) = (Codex::installed(NEWEST), Vec::from_iter(Suite::named("asked").cases()));
    assert_none(in_parallel(&cases, |(name, case)| {
        let site = codex.lay_out(case);
        let report = json(&site, &codex, &["check"]);
        let mut found = loud(&report);
        found.retain(|finding| finding["rule"].as_str() != case.besides.as_deref());
        let stops = case.expect == Some(Worst::Error);
        let is_right = matches!(found[..], [only] if (only["severity"] == "error") == stops
            && Path::new(case.at.as_ref().unwrap()).file_name() == Path::new(only["file"].as_str().unwrap()).file_name());
        let probe = run(&site, &codex, &["probe"]);
        let probe_is_right = !stops || probe.code == 1 && !probe.stdout.contains("as predicted");
        (!(is_right && probe_is_right && report["confirmed"] == true))
            .then(|| format!("{name}: {report} {probe:?}"))
    }));
}

/// Our rules agree with Codex on these cases, so its word must neither repeat a finding nor take one away.
#[test]
fn where_our_rules_have_the_cause_only_theirs_shows() {
    let mut cases = Vec::from_iter(Suite::all().iter().flat_map(Suite::cases));
    cases.retain(|(_, case)| !case.asks_codex);
    let codex = Codex::installed(NEWEST);
    assert_none(in_parallel(&cases, |(name, case)| {
        let site = codex.lay_out(case);
        let [ours, both] =
            [&["check", "--no-confirm"][..], &["check"]].map(|words| json(&site, &codex, words));
        let messages = |report| {
            let found = loud(report).into_iter().filter(|finding| finding["rule"] != "untrusted-hook");
            Vec::from_iter(found.map(|finding| finding["message"].as_str().unwrap()))
        };
        let (ours, both) = (messages(&ours), messages(&both));
        let is_news = ours.is_empty() && both.iter().all(|message| message.starts_with("Codex warns"));
        (ours != both && !is_news).then(|| format!("{name}: {ours:?} became {both:?}"))
    }));
}

#[test]
fn a_fault_is_placed_in_its_own_layer_and_goes_once_it_is_mended() {
    let codex = Codex::installed(NEWEST);
    let (package, good) = ("project/app/.codex/config.toml", "tui.keymap.global.copy = 'ctrl-y'\n");
    let faulty = format!("model = 'gpt-6.2-sol'\n\n{}", good.replace("ctrl-y", "C-c"));
    let site =
        codex.lay_out(&Case::of(&[(CONFIG, good), ("project/.codex/config.toml", good), (package, &faulty)]));
    for words in [&["check"][..], &["check", "--no-user-config"]] {
        let report = json(&site, &codex, words);
        let places = Vec::from_iter(
            loud(&report).iter().map(|it| format!("{} {}:{}", it["rule"], it["file"], it["line"])),
        );
        assert_eq!(places, [r#""codex-refuses" "app/.codex/config.toml":3"#], "{report}");
    }
    assert_eq!(json(&site, &codex, &["agents", "app"])["starts"], false);
    fs::write(site.root.join(package), good).unwrap();
    let outcome = run(&site, &codex, &["check"]);
    assert!(outcome.code == 0 && outcome.stdout.contains("onfirmed"), "{outcome:?}");
}

#[test]
fn a_faulty_skill_and_a_plugins_faulty_hooks_are_reported() {
    let codex = Codex::installed(NEWEST);
    let site = codex.lay_out(&Case::of(&[
        (CONFIG, "plugins.'lint@shop'.enabled = true"),
        ("home/.codex/plugins/cache/shop/lint/1.0.0/hooks/hooks.json", "{\"hooks\": 3}"),
        ("project/.codex/config.toml", ""),
        ("project/.agents/skills/tidy/SKILL.md", "Tidy up."),
    ]));
    let report = json(&site, &codex, &["check"]);
    let mut files = Vec::from_iter(
        loud(&report).iter().map(|it| it["file"].as_str().unwrap().rsplit('/').next().unwrap()),
    );
    files.sort();
    assert_eq!(files, ["SKILL.md", "hooks.json"], "{report}");
}

#[test]
fn a_run_that_a_provider_answers_with_404_is_reported_at_its_address_until_that_changes() {
    let codex = Codex::installed(NEWEST);
    let config =
        "model_provider = 'own'\n[model_providers.own]\nname = 'Own'\nbase_url = 'http://127.0.0.1:18080/v9'
        request_max_retries = 0\nstream_max_retries = 0\n";
    let case = Case { own_provider: true, spawn: false.into(), ..Case::of(&[(CONFIG, config)]) };
    let site = codex.lay_out(&case);
    assert_eq!(codex.session("404", &case, &site).session.turn.as_deref(), Some("failed"));
    let found = || {
        let report = json(&site, &codex, &["check"]);
        Vec::from_iter(loud(&report).iter().map(|it| format!("{}:{}", it["rule"], it["line"])))
    };
    assert_eq!(found(), [r#""last-run-failed":4"#]);
    let path = site.root.join(CONFIG);
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("v9", "v1")).unwrap();
    assert_eq!(found(), [""; 0]);
}

#[test]
fn a_model_that_the_account_may_not_use_is_reported_in_the_agents_file() {
    use codex_agents_lsp::internals::pricing::Tokens;
    use codex_agents_lsp::internals::probe::{ExecEvent, message};

    let codex = Codex::installed(NEWEST);
    let agent = format!("{}model = 'gpt-6-luna'", crate::support::machine::AGENT);
    let case = Case::of(&[("project/.codex/agents/scout.toml", &agent)]);
    let site = codex.lay_out(&case);
    codex.scripted_session(&case, &site, |events| {
        while let ExecEvent::Request(exchange) = events.next().unwrap() {
            let request = &exchange.request;
            let call = match ["spawn", "wait"].map(|call| request.output_of(call).is_some()) {
                _ if request.model() == "gpt-6-luna" => {
                    let detail =
                        "The 'gpt-6-luna' model is not supported when using Codex with a ChatGPT account.";
                    exchange.fail_with(400, &serde_json::json!({ "detail": detail }).to_string());
                    continue;
                }
                [false, _] => request.spawn("spawn", &serde_json::json!({"agent_type": "scout"})),
                [true, false] => request.call("wait", "wait_agent", &serde_json::json!({})),
                [true, true] => message("done"),
            };
            exchange.reply(&[call], Tokens::default());
        }
    });
    let report = json(&site, &codex, &["check"]);
    let found = Vec::from_iter(
        loud(&report).iter().map(|it| format!("{} {}:{}", it["rule"], it["file"], it["line"])),
    );
    assert_eq!(found, [r#""last-run-failed" ".codex/agents/scout.toml":4"#]);
}

#[test]
fn the_action_has_each_release_confirm_and_annotates_a_fault_once() {
    let site = Codex::installed(NEWEST)
        .lay_out(&Case::of(&[("project/.codex/config.toml", "tui.keymap.global.copy = 'C-c'")]));
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/.github/actions/check/check");
    let mut step = command(&site, &["bash", script], &[]);
    step.envs([("CONFIRM", "true"), ("CODEX_VERSIONS", "0.165.0, 0.177.4")]);
    let outcome =
        outcome_of(step.envs(std::env::var_os("CODEX_RELEASES").map(|folder| ("CODEX_RELEASES", folder))));
    let count = |words| outcome.stdout.matches(words).count();
    assert_eq!(
        (
            outcome.code,
            count("::error file=.codex/config.toml,line=1,"),
            outcome.stderr.matches("Confirmed by").count()
        ),
        (1, 1, 2),
        "{outcome:?}"
    );
}
