//! No secret is printed, and nothing that a user's file holds steers a terminal or a CI runner.

use codex_agents_lsp::internals::text::is_unprintable;

use super::{FORMATS, arguments};
use crate::support::machine::{AGENT, Machine};
use crate::support::program::outcome_of;

/// Each holds the secret `Zq7x` beside something that is reported or fixed.
const WITH_SECRETS: &str = r#"
mcp_servers.a = { command = "x", env = { K = "Zq7x" }, enabled = "yes" }
mcp_servers.a = { command = "x", env = "K=Zq7x" }
mcp_servers.a = { command = "x", env = ["K=Zq7x"] }
mcp_servers.a = { command = "x", env = { K = 77447744, model = "Zq7x" } }
mcp_servers.a = { command = "x", args = "--key Zq7x" }
mcp_servers.a = { command = ["x", "--key", "Zq7x"] }
mcp_servers.a = { comand = "x Zq7x", args = ["Zq7x"] }
mcp_servers.a = { command = "x", url = "https://u:Zq7x@h/?k=Zq7x" }
mcp_servers.a = { url = "https://h/Zq7x", bearer_token = "Zq7x" }
mcp_servers.a = { url = "https://h", headers = { Authorization = "Bearer Zq7x" } }
mcp_servers.a = { command = "x", http_headers = { X = "Zq7x" } }
mcpServers.a = { command = "x", env = { K = "Zq7x" } }
model_providers.p = { name = "p", base_url = "https://Zq7x@h", wire_api = "chat", query_params = { k = "Zq7x" } }
model_providers.p = { name = "p", env_key = "Zq7x", experimental_bearer_token = "Zq7x", api_key = "Zq7x" }
model_providers.openai = { base_url = "https://h/Zq7x" }
model_url = "Zq7x"
model_instructions_file = "https://bob:Zq7x@git.example/x.md?token=Zq7x"
model_catalog_json = "https://bob:Zq7x@git.example/x.json?token=Zq7x"
agents.a = { description = "d", config_file = "https://bob:Zq7x@git.example/a.toml?token=Zq7x" }
openai_base_url = "https://h/Zq7x"
notify = "curl Zq7x"
shell_environment_policy = { set = { K = "Zq7x" }, inherit = "al" }
otel.exporter = { otlp-http = { endpoint = "Zq7x", headers = { k = "Zq7x" } } }
features = { codex_hooks = true, x = "Zq7x" }
api_key = "Zq7x"
pin = 77447744
whatever = [{ a = "Zq7x" }]
whatever = """⏎Zq7x⏎# Zq7x⏎name = "Zq7x"⏎"""
whatever = "a" # Zq7x
bearer_token = #Zq7x
reasoning_effort = "low" # K = "Zq7x"
reasoning_effort = "low" # sk-Zq7xZq7xZq7xZq7xZq7x
# codex-agents-lsp: allow(v1-model) password Zq7x⏎reasoning_effort = "low"
# Zq7x⏎reasoning_effort = "low"⏎# Zq7x
model = "sk-Zq7xZq7xZq7xZq7xZq7xZq7x"
[mcp_servers.a]⏎command = "x"⏎[mcp_servers.a.env]⏎K = "Zq7x"⏎model = "Zq7x"⏎K = "Zq7x"
[mcp_servers.a.env]⏎K = Zq7x
[mcp_servers.a.env⏎name = "Zq7x"
[env]⏎name = "Zq7x"
[profiles.p]⏎api_key = "Zq7x"
[agents]⏎api_key = "Zq7x"
token = "Zq7x
token = "C:\Zq7x"
token = "a"Zq7x"
token = “Zq7x”
token: Zq7x
token "Zq7x"
token == "Zq7x"
name = "a" token = "Zq7x"
env = { a = b = c, model = "Zq7x" }
name = "a", token = "Zq7x"
model = "a⏎token = "Zq7x"
nickname_candidates = ["a",⏎token = "Zq7x"
export K=Zq7x
Authorization: Bearer Zq7x
Zq7x
pem = "BEGIN⏎Zq7xZq7xZq7xZq7xZq7xZq7x==⏎END"
pem = """⏎Zq7x
{ "env": { "K": "Zq7x" } }
"#;

const FIX_COMMANDS: [&str; 2] = ["check --diff --unsafe-fixes", "check --fix --unsafe-fixes"];

/// Standard output and standard error of everything that reports on files, and then of some more commands.
fn all_output(machine: &Machine, more: &[&str]) -> Vec<(String, String)> {
    let checks = FORMATS.map(|format| format!("check --format {format}"));
    let others = [
        "agents",
        "agents --format json",
        "agents --explain worker",
        "models",
        "check --codex-version 0.146.0 --upgrade-to 0.177.4",
    ];
    let run = |line: String| {
        let outcome = outcome_of(machine.command(&arguments(&line)).env("COLUMNS", "60"));
        assert!(outcome.code < 2, "{line}: {outcome:?}");
        (line, outcome.stdout + &outcome.stderr)
    };
    checks.into_iter().chain(others.iter().chain(more).map(ToString::to_string)).map(run).collect()
}

#[test]
fn no_output_holds_a_secret() {
    let machine = Machine::new("");
    for (number, case) in WITH_SECRETS.trim().lines().enumerate() {
        let text = case.replace('⏎', "\n") + "\n";
        // Dotfiles are a Codex home, which may hold what a project may not.
        machine.write(&format!("{number}/codex/config.toml"), format!("sandbox_mode = 'read-only'\n{text}"));
        machine.write(&format!("{number}/.codex/config.toml"), &text);
        machine.write(&format!("{number}/.codex/agents/a.toml"), format!("{AGENT}{text}"));
    }
    let assert_clean = |line: &str, text: &str| {
        let leaks: Vec<_> =
            text.lines().filter(|line| line.contains("Zq7x") || line.contains("7744")).collect();
        assert!(leaks.is_empty(), "{line}: {leaks:#?}");
    };
    all_output(&machine, &[]).iter().for_each(|(line, text)| assert_clean(line, text));
    // Text shows a repeated finding once, so each case is also checked alone.
    for (number, case) in WITH_SECRETS.trim().lines().enumerate() {
        let [checked, diff] = ["check", FIX_COMMANDS[0]]
            .map(|line| super::run(&machine, &format!("{line} {number} {number}/codex")));
        assert!(checked.stdout.contains("Found "), "{case}: {checked:?}");
        assert_clean(case, &[checked.stdout, checked.stderr, diff.stdout, diff.stderr].concat());
    }
}

#[test]
fn no_name_or_value_forges_an_annotation_or_sends_an_escape() {
    for hostile in [
        "::error::forged",
        " ::error::forged",
        "a b c d e f g h i j k l m n o p q r s t u v w x y z a ::error::forged ::error::forged ::error::forged",
        "a\n::error::forged\r::error::forged",
        "a%0A::error::forged,title=forged",
        "##[error]forged ##vso[task.complete]",
        "\u{1b}[2J\u{1b}]0;x\u{7}\u{9b}2J\u{202e}\u{2028}",
    ] {
        let quoted = serde_json::to_string(hostile).unwrap();
        let machine = Machine::new("");
        let agent = format!(
            "name = {quoted}\ndescription = {quoted}\ndeveloper_instructions = '''\n::error::forged\n'''\n"
        );
        let config = format!(
            "model = {quoted}\nmodel_reasoning_effort = {quoted}\n{quoted} = 1\n\
             agents.{quoted} = {{ description = 'x', config_file = {quoted} }}\n"
        );
        machine.write(".codex/config.toml", config);
        machine.write(".codex/agents-lsp.toml", format!("rules.{quoted} = {quoted}"));
        machine
            .write(".codex/agents/a.toml", format!("{agent}reasoning_effort = 'low'\nmodel = 'gpt-5.4'\n"));
        machine.write(".codex/agents/b.toml", format!("{AGENT}model = {quoted}\nsandbox_mode = {quoted}\n"));
        machine.write(".codex/agents/c.toml", format!("name = '{hostile}' # {hostile}\n{hostile}\n"));
        if cfg!(unix) {
            machine.write(&format!("{hostile}/.codex/agents/{hostile}.toml"), format!("{agent}colour = 1\n"));
        }
        for (line, text) in all_output(&machine, &FIX_COMMANDS) {
            let is_forged = |printed: &&str| match printed.trim_start().strip_prefix("::") {
                Some(command) if line.ends_with("github") => {
                    let properties = command.split("::").next().unwrap();
                    !properties.contains(" file=") || properties.matches(",title=").count() != 1
                }
                Some(_) => true,
                None => printed.contains("##[") || printed.contains("##vso["),
            };
            assert_eq!(text.lines().find(is_forged), None, "{line}");
            // In a diff, a tab ends a file's name.
            let control = text.chars().find(|&letter| is_unprintable(letter) && !"\n\t".contains(letter));
            assert_eq!(control, None, "{line}: {text}");
        }
    }
}

#[test]
fn a_hostile_name_cannot_be_a_link_in_sarif() {
    let machine = Machine::new("# .codex/config.toml\n'[a](https://b) {0}' = 1");
    super::assert_has(&super::run(&machine, "check --format sarif").stdout, r"\\](https://b) {{0}}");
}
