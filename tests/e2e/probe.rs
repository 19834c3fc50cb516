//! The `probe` command, run as a user runs it.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::{Value, json};

use crate::conformance::case::{self, Case, Site};
use crate::conformance::{assert_none, in_parallel};
use crate::installed::{self, NEWEST, RELEASES};
use crate::live::{Codex, with_system_files, write_script};

const AGENT: &str = "name = 'scout'\ndescription = 'd'\ndeveloper_instructions = 'i'\n";
const SCOUT: &str = "project/.codex/agents/scout.toml";
const CONFIG: &str = "home/.codex/config.toml";

/// Its scratch folder goes in the site's `tmp/`.
fn command(site: &Site, codex: &Path, words: &[&str]) -> Command {
    let mut program = PathBuf::from(env!("CARGO_BIN_EXE_codex-agents-lsp"));
    if site.root.join("etc").exists() {
        program = with_system_files(&program, &site.root);
    }
    fs::create_dir_all(site.root.join("tmp")).unwrap();
    let mut command = Command::new(program);
    command
        .args(words)
        .arg("--codex")
        .arg(codex)
        .args(site.profile.iter().flat_map(|name| ["--profile", name]));
    command.current_dir(&site.cwd).env_clear().env("PATH", env::var_os("PATH").unwrap());
    command.env("HOME", site.root.join("home")).env("TMPDIR", site.root.join("tmp"));
    command.env("CODEX_HOME", site.environment.codex_home.as_ref().unwrap());
    command
}

fn json_of(output: &Output) -> Value {
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| json!(String::from_utf8_lossy(&output.stderr)))
}

fn probe_scout(site: &Site, codex: &Path) -> (Option<i32>, Value) {
    let output = command(site, codex, &["probe", "scout", "--format", "json"]).output().unwrap();
    let said = json_of(&output);
    (output.status.code(), said.get("agents").map_or(said.clone(), |agents| agents[0].clone()))
}

/// A `codex` that runs these lines first.
fn shim(site: &Site, release: &str, lines: &str) -> PathBuf {
    let path = site.root.join("codex");
    write_script(&path, &format!("{lines}\nexec '{}' \"$@\"", installed::codex(release).display()));
    path
}

fn leftovers(site: &Site) -> Vec<PathBuf> {
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let folders = processes.filter_map(|process| fs::read_link(process.path().join("cwd")).ok());
    let files = fs::read_dir(site.root.join("tmp")).unwrap().flatten().map(|file| file.path());
    folders.filter(|folder| folder.starts_with(&site.root)).chain(files).collect()
}

/// Each case runs on one release, the newest more often than the others.
#[test]
fn it_agrees_with_agents_on_every_case() {
    let releases = [NEWEST, RELEASES[0], NEWEST, RELEASES[1]].into_iter().cycle();
    let cases: Vec<_> =
        case::all().into_iter().filter(|(_, case)| case.is_decided_by_files()).zip(releases).collect();

    assert_none(in_parallel(&cases, |((name, case), release)| {
        let codex = Codex::installed(release);
        let site = codex.lay_out(case);
        let ask =
            |word| json_of(&command(&site, &codex.binary, &[word, "--format", "json"]).output().unwrap());
        let (said, got) = (ask("agents"), ask("probe"));
        let spawning = |answer: &Value| {
            let rows = answer["agents"].as_array()?.iter().filter(|row| row["spawns"] == true);
            Some(rows.map(|row| json!([row["name"], row["model"], row["effort"]])).collect::<Vec<_>>())
        };
        let rows = || got["agents"].as_array().into_iter().flatten();
        let agrees =
            spawning(&said).is_some() && spawning(&said) == spawning(&got) && said["starts"] == got["starts"];
        let is_right =
            agrees && rows().all(|row| row["as_predicted"] == said["starts"]) && leftovers(&site).is_empty();

        (!is_right).then(|| format!("{name} on {release}: {got}"))
    }));
}

const STARTS_PROGRAMS: &str = r#"
notify = ["touch", "{root}/notified"]
model_provider = "own"
[model_providers.own]
name = "own"
base_url = "http://127.0.0.1:9/SECRET"
auth = { command = "touch", args = ["{root}/authenticated"] }
["mcp_\u0073ervers".docs]
command = "touch"
args = ["{root}/served"]
env.TOKEN = "SECRET"
[[hooks.SessionStart]]
hooks = [{ type = "command", command = "touch {root}/hooked" }]
"#;

fn started(site: &Site) -> Vec<&'static str> {
    ["notified", "authenticated", "served", "hooked"]
        .into_iter()
        .filter(|name| site.root.join(name).exists())
        .collect()
}

#[test]
fn it_starts_nothing_that_a_file_names_and_copies_no_secret() {
    let agent = format!("{AGENT}{STARTS_PROGRAMS}");
    let climbing =
        format!("agents.far.config_file = \"{}..{{root}}/far.toml\"\n{STARTS_PROGRAMS}", "../".repeat(30));
    let case = Case::of(&[
        (CONFIG, &format!("agents.key.config_file = '~/key.json'\n{STARTS_PROGRAMS}")),
        ("home/.codex/auth.json", r#"{"OPENAI_API_KEY": "SECRET"}"#),
        ("home/key.json", r#"{"key": "SECRET"}"#),
        (
            "home/.codex/hooks.json",
            r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "touch {root}/hooked"}]}]}}"#,
        ),
        ("project/.codex/config.toml", &climbing),
        ("project/.codex/agents/broken.toml", &format!("{agent}\n= SECRET")),
        ("project/.codex/agents/odd.toml", &format!("api_key = 'SECRET'\n{}", agent.replace("scout", "odd"))),
        ("far.toml", &agent.replace("scout", "far")),
        (SCOUT, &agent),
    ]);
    in_parallel(&RELEASES, |release| {
        let site = Codex::installed(release).lay_out(&case);
        let search =
            format!("[ \"$1\" = exec ] && grep -rl SECRET '{0}/tmp' >> '{0}/copied'", site.root.display());
        let output = command(&site, &shim(&site, release, &search), &["probe"]).output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(
            text.contains("spawned 5 of 7 agents, and dropped 3. All as predicted."),
            "{release}: {output:?}"
        );
        assert!(text.contains("can't test whether your account may use a model") && !text.contains("SECRET"));
        assert_eq!(fs::read_to_string(site.root.join("copied")).unwrap(), "");
        assert_eq!((started(&site), leftovers(&site)), (vec![], vec![]), "{release}");
    });
}

#[test]
fn it_starts_nothing_that_the_system_config_names() {
    let system = STARTS_PROGRAMS.split("[[hooks").next().unwrap();
    let codex = Codex::installed(NEWEST);
    let site = codex.lay_out(&Case::of(&[("etc/codex/config.toml", system), (SCOUT, AGENT)]));
    assert_eq!((probe_scout(&site, &codex.binary).0, started(&site)), (Some(0), vec![]));
    let site = codex.lay_out(&Case::of(&[("etc/codex/managed_config.toml", system), (SCOUT, AGENT)]));
    assert_eq!((probe_scout(&site, &codex.binary).0, started(&site)), (Some(2), vec![]));
}

#[test]
fn codex_decides_where_the_prediction_is_wrong() {
    let pinned = Case::of(&[(CONFIG, "agents.default_subagent_model = 'gpt-5.6-luna'"), (SCOUT, AGENT)]);
    let newer_key =
        Case::of(&[(SCOUT, &format!("{AGENT}skills.max_context_tokens = 9\nbrowser_use = {{}}"))]);
    for (case, words) in [(pinned, "Unknown model"), (newer_key, "unknown field `browser_use`")] {
        let site = Codex::installed(NEWEST).lay_out(&case);
        let mislabelled =
            shim(&site, "0.146.0", &format!("[ \"$1\" = --version ] && exec echo codex-cli {NEWEST}"));
        let (code, row) = probe_scout(&site, &mislabelled);
        assert_eq!(
            (code, &row["spawns"], &row["as_predicted"]),
            (Some(1), &json!(false), &json!(false)),
            "{row}"
        );
        assert!(row["reason"].as_str().unwrap().contains(words), "{row}");
    }
}

#[test]
fn it_works_on_an_unknown_release_behind_a_shim_that_needs_the_users_home() {
    let site = Codex::installed(NEWEST).lay_out(&Case::of(&[(SCOUT, AGENT), ("home/.tool-versions", "")]));
    let needs_home =
        "[ -e ~/.tool-versions ] || exit 1\n[ \"$1\" = --version ] && exec echo codex-cli 0.999.0";
    let (code, row) = probe_scout(&site, &shim(&site, NEWEST, needs_home));
    assert_eq!((code, &row["spawns"]), (Some(0), &json!(true)), "{row}");
}

#[test]
fn it_refuses_a_shim_that_picks_its_own_codex_home() {
    let site = Codex::installed(NEWEST).lay_out(&Case::of(&[(SCOUT, AGENT)]));
    let (code, said) = probe_scout(&site, &shim(&site, NEWEST, "export CODEX_HOME=~/.codex"));
    assert!(code == Some(2) && said.to_string().contains("ignores `CODEX_HOME`"), "{said}");
}

#[test]
fn it_spawns_from_the_accounts_list() {
    let codex = Codex::installed(NEWEST);
    let shipped = codex.catalog()["models"][0].take();
    let mut model = shipped.clone();
    (model["slug"], model["supported_in_api"]) = (json!("gpt-account-only"), json!(false));
    let list =
        json!({"fetched_at": "2027-01-01T00:00:00Z", "client_version": NEWEST, "models": [model, shipped]});
    let config = "agents.default_subagent_model = 'gpt-account-only'";
    let site = codex.lay_out(&Case::of(&[(CONFIG, config), (SCOUT, AGENT)]));
    fs::write(site.root.join("home/.codex/models_cache.json"), list.to_string()).unwrap();
    let (code, row) = probe_scout(&site, &shim(&site, NEWEST, "[ \"$1\" = login ] && exit 0"));
    assert_eq!((code, &row["model"]), (Some(0), &json!("gpt-account-only")), "{row}");
}

#[test]
fn an_interrupt_leaves_no_process_and_no_file() {
    let site = Codex::installed(NEWEST).lay_out(&Case::of(&[(SCOUT, AGENT)]));
    let waiting = site.root.join("waiting");
    let stalls = format!("[ \"$1\" = exec ] && touch '{}' && sleep 30", waiting.display());
    let mut probe = command(&site, &shim(&site, NEWEST, &stalls), &["probe"]).spawn().unwrap();
    while !waiting.exists() {
        assert_eq!(probe.try_wait().unwrap(), None);
        thread::sleep(Duration::from_millis(10));
    }
    assert!(Command::new("kill").args(["-INT", &probe.id().to_string()]).status().unwrap().success());
    assert_eq!((probe.wait().unwrap().code(), leftovers(&site)), (Some(130), vec![]));
}

#[test]
fn it_agrees_with_the_terminal_interface_on_a_models_default_tier() {
    let codex = Codex::installed(NEWEST);
    for (config, tier) in [("", Some("priority")), ("notice.fast_default_opt_out = true", None)] {
        let mut case = Case::of(&[(CONFIG, &format!("model = 'gpt-6-sol'\n{config}")), (SCOUT, AGENT)]);
        (case.terminal, case.spawn) = (true, json!({"agent_type": "scout"}));
        let site = codex.lay_out(&case);
        let (code, row) = probe_scout(&site, &codex.binary);
        let child = codex.session("tier", &case, &site).child.unwrap();
        assert_eq!(
            (code, row["tier"].as_str(), child.service_tier.as_deref()),
            (Some(0), tier, tier),
            "{row}"
        );
    }
}

#[test]
fn agents_that_share_a_spawn_each_get_their_own_answer() {
    let mut case = Case::default();
    for (name, model) in [("a", "gpt-6-luna"), ("b", "gpt-6.1-terra"), ("c", "gpt-6-luna")] {
        let text = format!("model = '{model}'\n{}", AGENT.replace("scout", name));
        case.files.insert(format!("project/.codex/agents/{name}.toml"), text);
    }
    let site = Codex::installed(NEWEST).lay_out(&case);
    let output =
        command(&site, &installed::codex(NEWEST), &["probe", "a", "b", "c", "--format", "json"]).output();
    let said = json_of(&output.unwrap());
    let models: Vec<_> = said["agents"].as_array().unwrap().iter().map(|row| &row["model"]).collect();
    assert_eq!(models, ["gpt-6-luna", "gpt-6.1-terra", "gpt-6-luna"]);
}

#[test]
fn on_bedrock_the_check_its_fix_and_the_probe_agree_with_a_session() {
    let codex = Codex::installed(NEWEST);
    let config = "model_provider = 'amazon-bedrock'
        model = 'openai.gpt-6.2-sol'
        model_providers.amazon-bedrock = { base_url = 'http://127.0.0.1:18080/v1', aws.region = 'us-east-1' }
        agents.default_subagent_model = 'gpt-6.1-terra'";
    let mut case = Case::of(&[(CONFIG, config), (SCOUT, AGENT)]);
    (case.own_provider, case.spawn) = (true, json!({"agent_type": "scout"}));
    case.env.insert("AWS_BEARER_TOKEN_BEDROCK".into(), "made-up".into());
    let site = codex.lay_out(&case);
    let check = |words: &[&str]| command(&site, &codex.binary, words).output().unwrap().status.code();
    let verdicts = || {
        let (code, row) = probe_scout(&site, &codex.binary);
        let child = codex.session("bedrock", &case, &site).child;
        json!([check(&["check"]), code, row["model"], child.map(|child| child.model)])
    };
    assert_eq!(verdicts(), json!([1, 0, null, null]));
    assert_eq!(check(&["check", "--fix", "--unsafe-fixes", site.codex_home().to_str().unwrap()]), Some(0));
    assert_eq!(verdicts(), json!([0, 0, "openai.gpt-6.1-terra", "openai.gpt-6.1-terra"]));
}

#[test]
fn it_spawns_from_a_gateways_list_once_codex_has_fetched_it() {
    let codex = Codex::installed(NEWEST);
    let config = "model_provider = 'gate'
        model = 'house-large'
        agents.default_subagent_model = 'house-small'
        [model_providers.gate]
        name = 'Gate'
        base_url = 'http://127.0.0.1:18080/v1'
        model_catalog_url = 'http://127.0.0.1:18080/v1/models'
        experimental_bearer_token = 'made-up'";
    let mut case = Case::of(&[(CONFIG, config), (SCOUT, AGENT)]);
    (case.own_provider, case.served_models) = (true, vec!["house-large".into(), "house-small".into()]);
    let site = codex.lay_out(&case);
    let (code, said) = probe_scout(&site, &codex.binary);
    assert!(code == Some(2) && said.to_string().contains("start Codex once"), "{said}");
    assert_eq!(codex.session("gateway", &case, &site).child.unwrap().model, "house-small");
    let (code, row) = probe_scout(&site, &codex.binary);
    assert_eq!((code, &row["model"]), (Some(0), &json!("house-small")), "{row}");
}

#[test]
fn it_starts_from_the_model_that_the_requirements_pick() {
    let required = "[models.new_thread]\nmodel = 'gpt-6.1-terra'\nmodel_reasoning_effort = 'high'";
    let codex = Codex::installed(NEWEST);
    let site = codex.lay_out(&Case::of(&[("etc/codex/requirements.toml", required), (SCOUT, AGENT)]));
    let (code, row) = probe_scout(&site, &codex.binary);
    assert_eq!(json!([code, row["model"], row["effort"]]), json!([0, "gpt-6.1-terra", "high"]), "{row}");
}
