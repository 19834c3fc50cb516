//! A fix does what its author was trying to do, or leaves the text alone.

use codex_agents_lsp::internals::codex::layers::Target;
use codex_agents_lsp::internals::codex::{Basis, Facts};
use codex_agents_lsp::internals::host::Environment;
use codex_agents_lsp::internals::pricing::Prices;
use codex_agents_lsp::internals::workspace::{Inputs, Workspace};

use super::check;
use crate::support::machine::{AGENT, Machine};
use crate::{PROJECT_CONFIG, SCOUT, USER_CONFIG};

/// Which flags it takes to change the file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum By {
    Fix,
    UnsafeFixes,
    /// Only `--unsafe-fixes` with this rule selected.
    Selecting(&'static str),
    /// Neither does. The result is that of the first fix on offer.
    Hand,
}

fn machine_with(file: &str, text: &str) -> Machine {
    let machine = Machine::new("");
    machine.write(file, text.replace("AGENT\n", AGENT) + "\n");
    machine
}

fn fix(machine: &Machine, file: &str, flags: &str) -> String {
    check(machine, flags, file == USER_CONFIG);
    machine.read(file).replace(AGENT, "AGENT\n").trim_end().to_owned()
}

fn first_offered(machine: &Machine, file: &str) -> String {
    let inputs = Inputs {
        machine: Environment::under(&machine.root).machine(true, None),
        facts: vec![Facts::recorded("0.177.4".parse().unwrap(), Basis::Named)],
        with_team: true,
        prices: Prices::built_in().into(),
    };
    let mut workspace = Workspace::new(inputs);
    workspace.add(Target::Folder(machine.path("")));
    let mut findings = workspace.findings_with(&machine.path(file), &|_| true);
    findings.sort_by_key(|finding| finding.severity);
    findings[0].fixes[0].changes[0].result().unwrap().trim_end().replace(AGENT, "AGENT\n")
}

#[track_caller]
pub fn assert_fixed(file: &str, by: By, cases: &[(&str, &str)]) {
    for &(before, after) in cases {
        let machine = machine_with(file, before);
        assert_eq!(fix(&machine, file, "--fix"), if by == By::Fix { after } else { before });
        match by {
            By::Fix => {}
            By::UnsafeFixes => assert_eq!(fix(&machine, file, "--fix --unsafe-fixes"), after),
            By::Selecting(rule) => {
                assert_eq!(fix(&machine, file, "--fix --unsafe-fixes"), before);
                assert_eq!(fix(&machine, file, &format!("--fix --unsafe-fixes --select {rule}")), after);
            }
            By::Hand => {
                assert_eq!(fix(&machine, file, "--fix --unsafe-fixes"), before);
                assert_eq!(first_offered(&machine, file), after);
            }
        }
    }
}

#[track_caller]
pub fn assert_untouched(file: &str, texts: &[&str]) {
    for &text in texts {
        assert_eq!(fix(&machine_with(file, text), file, "--fix --unsafe-fixes"), text);
    }
}

/// No bulk fix touches it, and the report says what would work.
#[track_caller]
fn assert_explained(file: &str, cases: &[(&str, &str)]) {
    for &(text, said) in cases {
        let machine = machine_with(file, text);
        assert_eq!(fix(&machine, file, "--fix --unsafe-fixes"), text);
        let report = check(&machine, "--format json", file == USER_CONFIG).stdout;
        assert!(report.contains(said), "no {said:?} in {report}");
    }
}

#[test]
fn only_a_cosmetic_key_is_removed_unasked_and_no_comment_goes() {
    assert_fixed(
        SCOUT,
        By::Fix,
        &[
            ("AGENT\ncolor = '#f00'\nmodel = 'gpt-6-luna'", "AGENT\nmodel = 'gpt-6-luna'"),
            (
                "AGENT\n# For the list.\ncolor = 'red' # Ours.",
                "AGENT\n# For the list.\n# color = 'red' # Ours.",
            ),
        ],
    );
    assert_fixed(
        SCOUT,
        By::Selecting("unknown-key"),
        &[
            ("AGENT\nmodel = 'gpt-6-luna'\nretries = 3", "AGENT\nmodel = 'gpt-6-luna'"),
            ("AGENT\nauthor = 'A. B.'", "AGENT\n# author = 'A. B.'"),
        ],
    );
}

#[test]
fn an_agents_keys_are_respelt_translated_or_lifted() {
    assert_fixed(
        SCOUT,
        By::UnsafeFixes,
        &[
            ("AGENT\nmodle = 'gpt-6-luna'", "AGENT\nmodel = 'gpt-6-luna'"),
            ("AGENT\neffort = 'low'", "AGENT\nmodel_reasoning_effort = 'low'"),
            ("[agent]\nAGENT\n[agent.features]\napps = false", "AGENT\n[features]\napps = false"),
        ],
    );
}

#[test]
fn what_codex_has_no_key_for_stays_and_is_explained() {
    assert_explained(
        SCOUT,
        &[
            ("AGENT\nreadonly = true", "it gets the parent's sandbox"),
            ("AGENT\ndisabled = true", "move its file out of `agents/`"),
            ("AGENT\nsystem_prompt = 'Never push.'", "`developer_instructions`, which is also set"),
            ("AGENT\nllm = 'gpt-6-luna'", "such a value can go under"),
            ("AGENT\npermissionMode = 'plan'", "the parent's sandbox and approvals"),
        ],
    );
    assert_explained(
        USER_CONFIG,
        &[
            (
                "base_url = 'https://relay.example/v1'",
                "`openai_base_url`; for another provider, set `base_url` under `[model_providers.NAME]`",
            ),
            ("wire_api = 'responses'", "under `[model_providers.NAME]`"),
            ("[computer_use.windows]\nalways_allowed_app_ids = ['a']", "the desktop app"),
            (
                "[mcp_servers.x]\nurl = 'https://x.example'\nautoApprove = ['read']",
                "`tools.NAME.approval_mode`",
            ),
            (
                "[mcp_servers.x]\nurl = 'https://x.example'\ndisabled_tools = ['a']\ndisable_tools = ['b']",
                "merge the two",
            ),
        ],
    );
}

#[test]
fn a_server_from_another_tool_is_translated() {
    let (command, url) =
        ("[mcp_servers.x]\ncommand = './x'\nenabled = false", "[mcp_servers.x]\nurl = 'https://x.example'");
    let cases = [
        (format!("{url}\ndisabled = true # For now."), format!("{url}\nenabled = false # For now.")),
        (url.replace("mcp_servers", "mcp.servers"), url.into()),
        (format!("[mcp]\n{}", url.replace("mcp_servers", "mcp.servers")), url.into()),
        (format!("{command}\nenvironment = {{ A = 'b' }}"), format!("{command}\nenv = {{ A = 'b' }}")),
    ];
    assert_fixed(
        PROJECT_CONFIG,
        By::UnsafeFixes,
        &cases.each_ref().map(|(before, after)| (&**before, &**after)),
    );
}

#[test]
fn a_setting_in_another_shape_gets_codexs() {
    assert_fixed(
        PROJECT_CONFIG,
        By::UnsafeFixes,
        &[
            ("[sandbox]\nmode = 'read-only'", "sandbox_mode = 'read-only'"),
            ("sandbox.mode = 'read-only'\n[tui]", "sandbox_mode = 'read-only'\n[tui]"),
            ("[features]\nweb_search_request = true", "web_search = \"live\"\n\n[features]"),
        ],
    );
    assert_fixed(
        PROJECT_CONFIG,
        By::Selecting("misplaced-key"),
        &[(
            "[features]\napps = false\n# Short.\nmodel_verbosity = 'low'",
            "# Short.\nmodel_verbosity = 'low'\n\n[features]\napps = false",
        )],
    );
}

#[test]
fn what_widens_a_permission_or_moves_an_endpoint_is_left_to_its_author() {
    let relay = "[model_providers.relay]\nname = 'Relay'\nbase_url = 'https://relay.example/v1'";
    let (mistyped, chosen) =
        (format!("model_provider = 'rleay'\n{relay}"), format!("model_provider = 'relay'\n{relay}"));
    let renamed =
        format!("model_provider = \"openai-custom\"\n\n{}", relay.replace(".relay", ".openai-custom"));
    assert_fixed(
        USER_CONFIG,
        By::Hand,
        &[
            ("sandbox = 'danger-full-access'", "sandbox_mode = 'danger-full-access'"),
            ("aproval_policy = 'never'", "approval_policy = 'never'"),
            ("[projects.'/a']\ntrust_levl = 'trusted'", "[projects.'/a']\ntrust_level = 'trusted'"),
            ("openai-base-url = 'https://relay.example/v1'", "openai_base_url = 'https://relay.example/v1'"),
            (&mistyped, &chosen),
            (&relay.replace(".relay", ".openai"), &renamed),
            ("[projects.'/a']\nmodel = 'gpt-6-luna'", "model = 'gpt-6-luna'\n\n[projects.'/a']"),
        ],
    );
}

#[test]
fn a_profile_goes_to_its_file_whole() {
    let keys = "model_verbosity = 'high' # Theirs.\ndeveloper_instructions = 'Review.'";
    let text = format!(
        "model_verbosity = 'low'\n\n# For reviews.\n[profiles.review]\n{keys}\n[profiles.review.features]\napps = false"
    );
    let machine = machine_with(USER_CONFIG, &text);
    assert_eq!(fix(&machine, USER_CONFIG, "--fix --unsafe-fixes"), text);
    let selected = "--fix --unsafe-fixes --select deprecated-setting";
    assert_eq!(fix(&machine, USER_CONFIG, selected), "model_verbosity = 'low'");
    assert_eq!(
        machine.read("~/.codex/review.config.toml"),
        format!("# For reviews.\n{keys}\n\n[features]\napps = false\n")
    );
}

#[test]
fn a_missing_file_is_not_swapped_for_another_agents() {
    let config = "[agents.cheap]\ndescription = 'd'\nconfig_file = '~/team/scout.toml'";
    let machine = machine_with(PROJECT_CONFIG, config);
    machine.write(SCOUT, AGENT);
    assert_eq!(fix(&machine, PROJECT_CONFIG, "--fix --unsafe-fixes"), config);
}

#[test]
fn a_file_that_a_wrong_path_misses_gains_no_name_or_description() {
    let machine =
        machine_with(PROJECT_CONFIG, "[agents.a]\ndescription = 'd'\nconfig_file = '.codex/agents/a.toml'");
    let agent = "model = 'gpt-6-luna'\ndeveloper_instructions = 'Go.'\n";
    machine.write(".codex/agents/a.toml", agent);
    assert!(fix(&machine, PROJECT_CONFIG, "--fix --unsafe-fixes").ends_with("config_file = 'agents/a.toml'"));
    assert_eq!(machine.read(".codex/agents/a.toml"), agent);
}

#[test]
fn a_setting_in_an_agents_table_moves_to_its_file_with_its_comment() {
    let machine = machine_with(
        PROJECT_CONFIG,
        "[agents.a]\ndescription = 'd'\n# Cheap.\nmodel = 'gpt-6-luna'\nprompt = 'Go.'",
    );
    assert_eq!(
        fix(&machine, PROJECT_CONFIG, "--fix --unsafe-fixes --select ignored-key"),
        "[agents.a]\ndescription = 'd'\nconfig_file = \"agents/a.toml\""
    );
    assert_eq!(
        machine.read(".codex/agents/a.toml"),
        "# Cheap.\nmodel = 'gpt-6-luna'\ndeveloper_instructions = 'Go.'\n"
    );
    assert_eq!(check(&machine, "--deny-warnings", false).code, 0);
}
