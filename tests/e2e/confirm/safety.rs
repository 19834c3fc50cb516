//! Asking Codex is as safe as reading: under `strace` it starts nothing, connects nowhere and writes only scratch files.

use std::fs;

use super::{CONFIG, UNRECORDED, command};
use crate::conformance::case::Case;
use crate::conformance::{assert_none, in_parallel};
use crate::installed::NEWEST;
use crate::live::Codex;
use crate::live::session::in_private_network;
use crate::support::program::outcome_of;

const RELEASES: [&str; 6] = ["0.146.0", "0.149.0", "0.160.0", "0.165.0", NEWEST, UNRECORDED];

/// Every address is on the test's own loopback.
const FULL_OF_COMMANDS: &str = r#"
notify = ["{root}/run.sh"]
model_provider = "own"
sqlite_home = "{root}/written"
log_dir = "{root}/written"
chatgpt_base_url = "http://127.0.0.1:18081/"
features = { plugins = true, apps = true, hooks = true }
analytics.enabled = true
marketplaces.shop = { source_type = "git", source = "http://127.0.0.1:18081/shop.git" }
plugins."lint@shop".enabled = true
otel.exporter.otlp-http = { endpoint = "http://127.0.0.1:18081/logs", protocol = "json" }
otel.headers_helper = "{root}/run.sh"
mcp_servers.local.command = "{root}/run.sh"
mcp_servers.remote = { url = "http://127.0.0.1:18081/mcp", http_headers_helper = "{root}/run.sh" }
hooks.SessionStart = [{ hooks = [{ type = "command", command = "{root}/run.sh" }] }]
[model_providers.own]
name = "Own"
base_url = "http://127.0.0.1:18081/v1"
auth.command = "{root}/run.sh"
"#;
const HOOKS: &str =
    r#"{"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "{root}/run.sh"}]}]}}"#;
const SCRIPT: &str = "#!/bin/sh\necho ran > {root}/saw-script";

fn case(trust: &str, more: &str) -> Case {
    let config = format!("{more}\n{FULL_OF_COMMANDS}");
    let case = Case::of(&[
        ("run.sh", SCRIPT),
        (CONFIG, FULL_OF_COMMANDS),
        ("home/.codex/hooks.json", HOOKS),
        ("home/.codex/plugins/cache/shop/lint/1.0.0/hooks/hooks.json", HOOKS),
        (
            "home/.codex/environments.toml",
            "default = 'a'\n[[environments]]\nid = 'a'\nprogram = '{root}/run.sh'",
        ),
        ("project/.git/config", "[core]\nfsmonitor = {root}/run.sh"),
        ("project/.codex/config.toml", &config),
        ("project/.codex/hooks.json", HOOKS),
        ("project/.codex/rules/team.rules", "prefix_rule(pattern = ['rm'], decision = 'forbidden')"),
        (
            "project/.codex/agents/scout.toml",
            &format!("{}{FULL_OF_COMMANDS}", crate::support::machine::AGENT),
        ),
    ]);
    Case { trust: trust.into(), ..case }
}

/// The calls that start a program, connect, or change a file.
const CALLS: &str = "execve,execveat,connect,sendto,openat,open,creat,?mkdir,mkdirat,?rename,?renameat,renameat2,\
                     ?unlink,unlinkat,?symlink,symlinkat,?chmod,fchmodat,truncate";

#[test]
fn a_strangers_repository_and_a_home_full_of_commands_get_nothing_run() {
    let cases = [case("unset", ""), case("trusted", ""), case("trusted", "tui.keymap.global.copy = 'C-c'")];
    let runs =
        Vec::from_iter(RELEASES.iter().flat_map(|release| cases.iter().map(move |case| (release, case))));
    assert_none(in_parallel(&runs, |(release, case)| {
        let codex = Codex::installed(release);
        let site = codex.lay_out(case);
        let (root, binary) = (site.root.to_str().unwrap(), codex.binary.to_str().unwrap());
        let log = format!("{root}/trace");
        let strace = [
            "strace",
            "--follow-forks",
            "--output-separately",
            "-qq",
            "--decode-fds",
            "-s0",
            "-e",
            CALLS,
            "-o",
            &log,
        ];
        let outcome =
            in_private_network(|| outcome_of(&mut command(&site, &strace, &["check", "--codex", binary])));
        let logs = fs::read_dir(root).unwrap().map(|file| file.unwrap().path());
        let logs = logs.filter(|path| path.to_str().unwrap().starts_with(&log));
        let trace = String::from_iter(logs.map(|path| fs::read_to_string(path).unwrap()));
        assert!(trace.contains(&format!("execve(\"{binary}\"")), "{release}: {outcome:?}");
        let is_harmless = |call: &&str| match call.split('(').next().unwrap() {
            "execve" | "execveat" => {
                call.contains(" = -1 ENOENT")
                    || [binary, env!("CARGO_BIN_EXE_codex-agents-lsp")].iter().any(|it| call.contains(it))
            }
            "connect" | "sendto" => {
                !call.contains("AF_INET") && !call.contains("sun_path") || call.contains(" = -1 ENOENT")
            }
            "open" | "openat"
                if !["O_WRONLY", "O_RDWR", "O_CREAT"].iter().any(|flag| call.contains(flag)) =>
            {
                true
            }
            _ if call.starts_with("---") || call.starts_with("+++") || call.contains("/dev/null") => true,
            _ => {
                let mut paths = call.split(['"', '<', '>']).filter(|part| part.starts_with('/'));
                let is_scratch = |path: &str| {
                    path.starts_with(&format!("{root}/tmp")) || path.starts_with(&format!("{root}/cache"))
                };
                paths.next_back().is_some_and(is_scratch)
            }
        };
        let mut faults = Vec::from_iter(trace.lines().filter(|call| !is_harmless(call)).map(str::to_owned));
        faults.extend(site.marker_files().into_keys());
        faults.extend(fs::read_dir(site.root.join("tmp")).unwrap().map(|left| format!("{left:?} is left")));
        Vec::from_iter(faults.iter().map(|fault| format!("{release}: {fault}")))
    }));
}
