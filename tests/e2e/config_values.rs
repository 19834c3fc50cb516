//! `config` agrees with Codex's own `config/read`, on each key's value and on the file that wins.
//!
//! `SEEDS=200 tests/e2e/run config_values` tries more set-ups.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use codex_agents_lsp::internals::host::app_server::AppServer;
use codex_agents_lsp::internals::host::scratch::in_scratch_home;
use codex_agents_lsp::internals::reports::config_values::ConfigValues;
use fastrand::Rng;
use serde_json::{Value, json};

use crate::conformance::case::{Case, Site};
use crate::conformance::{assert_none, in_parallel};
use crate::installed::NEWEST;
use crate::live::session::in_private_network;
use crate::live::{Codex, with_system_files};

const LAYERS: [&str; 5] = [
    "etc/codex/config.toml",
    "home/.codex/config.toml",
    "project/.codex/config.toml",
    "project/sub/.codex/config.toml",
    "etc/codex/managed_config.toml",
];

/// Each layer takes at most one line of a group.
const GROUPS: [&[&str]; 22] = [
    &["model = 'gpt-6-luna'", "model = 'gpt-6.2-sol'", "model = 'house-7b'"],
    &["model_reasoning_effort = 'low'", "model_reasoning_effort = 'high'"],
    &["model_context_window = 100000", "model_context_window = 200000"],
    &["model_auto_compact_token_limit = 90000"],
    &["service_tier = 'flex'", "service_tier = 'fast'"],
    &["sandbox_mode = 'read-only'", "sandbox_mode = 'workspace-write'"],
    &[
        "approval_policy = 'never'",
        "approval_policy = 'on-request'",
        "approval_policy.granular = { rules = true, mcp_elicitations = false, sandbox_approval = true }",
    ],
    &["developer_instructions = 'Be brief.'", "developer_instructions = \"Café\\n2.\""],
    &[
        "sandbox_workspace_write.network_access = true",
        "sandbox_workspace_write.writable_roots = ['../out', '~/data']",
    ],
    &["log_dir = 'logs'", "log_dir = '~/logs'"],
    &["agents.max_threads = 3", "agents.max_concurrent_threads_per_session = 5", "agents.max_threads = 7"],
    &["agents.default_subagent_model = 'gpt-6-luna'", "agents.ranger.description = 'Roams.'"],
    &["memories.no_memories_if_mcp_or_web_search = true", "memories.disable_on_external_context = false"],
    &[
        "features.multi_agent_v2 = true",
        "features.multi_agent_v2.max_concurrent_threads_per_session = 4",
        "features.multi_agent_v2.enabled = false",
    ],
    &["features.apps = false", "features.apps = true", "features.memories = true"],
    &[
        "mcp_servers.a = { command = 'npx', args = ['-y', '@scope/server'], enabled = false }",
        "mcp_servers.a = { command = 'uvx', enabled = false, tool_timeout_sec = 1.5 }",
    ],
    &[
        "mcp_servers.'b-2' = { url = 'http://127.0.0.1:9/mcp', enabled = false, bearer_token_env_var = 'MY_TOKEN' }",
    ],
    &["notify = ['true']", "notify = ['echo', 'done']"],
    &[
        "openai_base_url = 'http://127.0.0.1:9/v1'",
        "model_providers.relay = { name = 'Relay', base_url = 'http://127.0.0.1:9/v1' }",
    ],
    &["project_doc_fallback_filenames = ['A.md']", "project_doc_fallback_filenames = ['B.md', 'C.md']"],
    &["shell_environment_policy.inherit = 'core'", "shell_environment_policy.exclude = ['AWS_*']"],
    &["tui.animations = false", "tui.theme = 'base16-ocean'", "history.persistence = 'none'", "made_up = 1"],
];

fn random_case(seed: u64) -> Case {
    let mut random = Rng::with_seed(seed);
    let mut case = Case { cwd: random.choice(["project", "project/sub"]).unwrap().into(), ..Case::default() };
    case.trust = random.choice(["trusted", "trusted", "trusted", "untrusted"]).unwrap().into();
    for layer in LAYERS {
        let mut lines: Vec<&str> = Vec::new();
        for group in GROUPS {
            if random.u8(..3) == 0 {
                lines.push(random.choice(group).unwrap());
            }
        }
        if layer == LAYERS[1] {
            lines.extend(["features.plugins = false", "analytics.enabled = false"]);
        } else if random.u8(..4) == 0 {
            continue;
        }
        case.files.insert(layer.into(), lines.join("\n"));
    }
    case
}

fn config_read(codex: &Codex, site: &Site) -> Value {
    let launcher = with_system_files(&codex.binary, &site.root);
    std::fs::create_dir_all(site.root.join("etc/codex")).unwrap();
    in_private_network(|| {
        let mut command = in_scratch_home(&launcher, &site.root.join("home"));
        command
            .env("CODEX_HOME", site.codex_home())
            .current_dir(&site.cwd)
            .stderr(std::process::Stdio::null());
        let mut server = AppServer::start(command, Duration::from_secs(120)).unwrap();
        server.request("config/read", json!({ "cwd": site.cwd })).unwrap().unwrap()
    })
}

/// By key, the file that Codex takes it from. It names each item of a list, and here the first stands for all.
fn origins(answer: &Value, root: &Path) -> BTreeMap<String, String> {
    let origin = |(key, origin): (&String, &Value)| {
        let key = key.trim_end_matches(".0").to_owned();
        let file = match (origin["name"]["file"].as_str(), origin["name"]["dotCodexFolder"].as_str()) {
            (Some(file), _) if file.starts_with("/etc/") => format!("{}{file}", root.display()),
            (Some(file), _) => file.to_owned(),
            (None, folder) => format!("{}/config.toml", folder.unwrap()),
        };
        (key, file)
    };
    answer["origins"].as_object().unwrap().iter().map(origin).collect()
}

/// A mask stands for the rest of a string.
fn is_shown_as(real: &Value, shown: &Value) -> bool {
    match (real, shown) {
        (Value::Array(real), Value::Array(shown)) => {
            real.len() == shown.len() && real.iter().zip(shown).all(|(real, shown)| is_shown_as(real, shown))
        }
        (Value::String(real), Value::String(shown)) if let Some(start) = shown.strip_suffix("***") => {
            real.starts_with(start)
        }
        _ => real == shown,
    }
}

/// The number of keys compared, and each disagreement.
fn compare(seed: u64) -> (usize, Vec<String>) {
    let (codex, case) = (Codex::installed(NEWEST), random_case(seed));
    let site = codex.lay_out(&case);
    let answer = config_read(&codex, &site);
    let workspace = site.workspace_as(&codex.release);
    let ours = ConfigValues::under(workspace.views().next().unwrap().setup(), &[]).settings;
    let mut origins = origins(&answer, &site.root);
    let mut faults = Vec::new();
    for setting in &ours {
        let keys = toml_edit::Key::parse(&setting.key).unwrap();
        let theirs = keys.iter().fold(&answer["config"], |table, key| &table[key.get()]);
        let winner = origins.remove(&setting.key.replace('"', ""));
        // Codex files the switch `multi_agent_v2` under its table's `enabled`.
        let winner = winner.or_else(|| origins.remove(&format!("{}.enabled", setting.key)));
        let (value, file) = (&setting.winner.value, setting.winner.place.file.path.to_str().unwrap());
        // Codex resolves a path in `/etc`, which the product reads below the case's root.
        let value: Value =
            serde_json::from_str(&value.to_string().replace(&format!("{}/etc", site.root.display()), "/etc"))
                .unwrap();
        if !is_shown_as(theirs, &value) || winner.as_deref() != Some(file) {
            faults.push(format!(
                "{} is {value} from {file}, and to Codex {theirs} from {winner:?}",
                setting.key
            ));
        }
    }
    // Codex also names the origin of a key that it ignores, and of one that a later value has replaced.
    let is_set = |key: &&String| !key.split('.').fold(&answer["config"], |table, key| &table[key]).is_null();
    let has_below = |key: &&String| ours.iter().any(|setting| setting.key.starts_with(&format!("{key}.")));
    faults.extend(
        origins.keys().filter(is_set).filter(|key| !has_below(key)).map(|key| format!("{key} is left out")),
    );
    (ours.len(), faults.into_iter().map(|fault| format!("seed {seed}: {fault}")).collect())
}

#[test]
fn every_key_that_is_set_has_codexs_value_and_origin() {
    let count = std::env::var("SEEDS").map_or(16, |count| count.parse().unwrap());
    let results = in_parallel(&Vec::from_iter(0..count), |&seed| compare(seed));
    let compared: usize = results.iter().map(|(compared, _)| compared).sum();
    println!("{compared} keys compared in {count} set-ups");
    assert_none(results.into_iter().map(|(_, faults)| faults));
    assert!(compared as u64 > 10 * count);
}
