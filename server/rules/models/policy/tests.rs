use crate::settings::Severity;
use crate::testing::{Fixture, check, fixed};

fn under(policy: &str, files: &str) -> String {
    let files: Vec<&str> = files.lines().map(|line| line.strip_prefix("        ").unwrap_or(line)).collect();
    format!("# .codex/agents-lsp.toml\n[policy]\n{policy}\n{}", files.join("\n").trim())
}

const CHEAP: &str = "subagent_models = ['gpt-6-luna', 'gpt-*-terra']\nmax_subagent_price = 12";

#[test]
fn a_pinned_model_that_breaks_two_limits_is_one_finding() {
    check(&under(
        CHEAP,
        r#"
        # .codex/config.toml
        model = "gpt-6.1-terra"
        # .codex/agents/scout.toml
        AGENT
        model = "gpt-6.3-astra"
                ^^^^^^^^^^^^^^^ error[policy] `scout` breaks the policy: `gpt-6.3-astra` is not an allowed model
        #  note: `gpt-6.3-astra` costs $40 per million output tokens
        #  note: the policy allows subagents on `gpt-6-luna` or `gpt-*-terra`
        #  fix: Set `model = "gpt-6.1-terra"`
        #  fix: Set `model = "gpt-6-luna"`
        "#,
    ));
}

#[test]
fn an_inherited_model_is_fixed_by_a_default_that_keeps_the_effort() {
    let files = under(
        "max_subagent_price = 12",
        r#"
        # .codex/agents/scout.toml
        AGENT
        # .codex/config.toml
        model = "gpt-6.3-astra"
                ^^^^^^^^^^^^^^^ error[policy] `scout`, `default`, `explorer` and `worker` break the policy
        #  note: inherit the parent's
        model_reasoning_effort = "high"
        "#,
    );
    check(&files);
    assert_eq!(
        fixed(&files, "gpt-6.2-sol").trim_end(),
        "model = \"gpt-6.3-astra\"\nmodel_reasoning_effort = \"high\"\n\n[agents]\n\
         default_subagent_model = \"gpt-6.2-sol\"\ndefault_subagent_reasoning_effort = \"high\""
    );
}

#[test]
fn a_dear_default_is_reported_even_if_only_forks_get_it() {
    let cheap = |name| {
        format!(
            "# .codex/agents/{name}.toml\nname = '{name}'\ndescription = 'd'\ndeveloper_instructions = 'i'\nmodel = 'gpt-6-luna'\n"
        )
    };
    let config = r#"# .codex/config.toml
        agents.default_subagent_model = "gpt-6.2-astra"
                                        ^^^^^^^^^^^^^^^ error[policy] a fork that names no agent breaks the policy
        #  fix: Set `default_subagent_model = "gpt-6.1-terra"`"#;
    check(&under(CHEAP, &(["default", "explorer", "worker"].map(cheap).concat() + config)));
}

#[test]
fn a_model_that_is_dear_only_by_its_tier_is_reported_at_the_tier() {
    check(&under(
        "max_subagent_price = 12",
        r#"
        # .codex/config.toml
        model = "gpt-6.1-terra"
        service_tier = "fast"
                       ^^^^^^ error[policy] `scout` breaks the policy: `gpt-6.2-sol` costs $20 per million output tokens at the fast tier
        #  fix: Set `service_tier = "default"`
        # .codex/agents/scout.toml
        AGENT
        model = "gpt-6.2-sol"
        "#,
    ));
}

#[test]
fn a_tier_that_the_parents_model_brings_is_reported_at_that_model() {
    check(&under(
        "tiers = ['standard', 'flex']\nmax_subagent_price = 12",
        r#"
        # ~/.codex/config.toml
        model = "gpt-6-sol"
                ^^^^^^^^^^^ error[policy] the parent, `default`, `explorer` and `worker` break the policy: the `fast` tier is not allowed
        #  note: `gpt-6-sol` brings that tier as its default
        #  fix: Set `service_tier = "default"` in .codex/config.toml
        "#,
    ));
}

#[test]
fn a_default_of_codexs_is_reported_at_the_policy() {
    check(
        r#"
        # .codex/agents-lsp.toml
        [policy]
        max_subagent_price = 5
        ^^^^^^^^^^^^^^^^^^ error[policy] `gpt-6.3-astra` costs $40
        #  fix: Set `default_subagent_model = "gpt-6.1-terra"` in .codex/config.toml
        sandbox_modes = ["read-only"]
        ^^^^^^^^^^^^^ error[policy] the parent breaks the policy: the `workspace-write` sandbox is not allowed
        #  fix: Set `sandbox_mode = "read-only"` in .codex/config.toml
        "#,
    );
}

#[test]
fn what_an_administrator_sets_is_reported_at_the_policy() {
    for (file, table) in [("requirements", "[models.new_thread]"), ("managed_config", "")] {
        check(&format!(
            r#"
            # /etc/codex/{file}.toml
            {table}
            model = "gpt-6.2-astra"
            # .codex/agents-lsp.toml
            policy.max_subagent_price = 5
                   ^^^^^^^^^^^^^^^^^^ error[policy] `gpt-6.2-astra` costs $40
            #  note: {file}.toml:2
            #  fix: Set `default_subagent_model = "gpt-6.1-terra"` in .codex/config.toml
            "#
        ));
    }
}

#[test]
fn efforts_and_the_sandbox_are_judged_as_they_resolve() {
    check(&under(
        "max_effort = 'high'\nsandbox_modes = ['read-only', 'workspace-write']",
        r#"
        # .codex/config.toml
        model_reasoning_effort = "xhigh"
                                 ^^^^^^^ error[policy] `default`, `explorer` and `worker` break the policy: effort `xhigh` is too high
        #  fix: Set `default_subagent_reasoning_effort = "high"`
        default_permissions = ":danger-full-access"
                              ^^^^^^^^^^^^^^^^^^^^^ error[policy] the `danger-full-access` sandbox is not allowed
        #  fix: Set `default_permissions = ":workspace"`
        # .codex/agents/scout.toml
        AGENT
        model_reasoning_effort = "max"
                                 ^^^^^ error[policy] `scout` breaks the policy
        #  fix: Set `model_reasoning_effort = "high"`
        "#,
    ));
}

#[test]
fn a_model_with_no_price_does_not_pass_until_it_is_given_one() {
    let config = "# ~/.codex/config.toml\nmodel_provider = 'ollama'\nmodel = 'house'";
    check(&under(
        "max_subagent_price = 12",
        &format!("{config}\n                ^^^^^^^ error[policy] has no known price"),
    ));
    check(&under("max_subagent_price = 12\n[prices]\nhouse = { input = 1, output = 12 }", config));
}

#[test]
fn a_project_cannot_loosen_the_users_policy_and_a_comment_makes_an_exception() {
    check(&under(
        "max_subagent_price = 100",
        r#"
        # ~/.codex/agents-lsp.toml
        policy.max_subagent_price = 5
        # .codex/config.toml
        model = "gpt-6.2-sol"
                ^^^^^^^^^^^^^ error[policy] costs $10
        #  note: the policy allows up to $5 per
        # .codex/agents/scout.toml
        AGENT
        model = "gpt-6.3-astra" # codex-agents-lsp: allow(policy)
        "#,
    ));
}

#[test]
fn a_mistyped_policy_is_an_error_even_with_the_key_rules_off() {
    check(
        r#"
        # .codex/agents-lsp.toml
        max_effort = "high"
        ^^^^^^^^^^ error[policy] `max_effort` belongs under `[policy]`
        [rules]
        unknown-key = "off"
        invalid-value = "off"
        [policies]
         ^^^^^^^^ error[policy] `policies` is not a setting
        tiers = ["standard"]
        # ~/.codex/agents-lsp.toml
        [policy]
        max_subagent_price = "12"
                             ^^^^ error[policy] it must be a number of dollars
        tiers = ["default", "felx"]
                            ^^^^^^ error[policy] the policy is not enforced here
        #  fix: Change to `flex`
        subagent_models = []
                          ^^ error[policy] a list that isn't empty
        max_efort = "high"
        ^^^^^^^^^ error[policy] `max_efort` is not a key of `[policy]`
        #  fix: Rename to `max_effort`
        "#,
    );
}

#[test]
fn a_policy_that_is_not_toml_is_an_error() {
    check(
        "# .codex/agents-lsp.toml\n[policy]\nmax_effort = high\n             ^^^^ error[toml-syntax] may not be enforced",
    );
    let settings = (".codex/agents-lsp.toml", &b"sign_in = 'chatgpt'\r[policy]\rmax_effort = 'high'\r"[..]);
    let findings = Fixture::with_bytes("# .codex/config.toml", &[settings]).findings();
    assert_eq!(findings[0].severity, Severity::Error, "lines that end in a lone CR");
}

#[test]
fn approvals_and_the_network_are_limited() {
    crate::testing::check(
        r#"
        # .codex/agents-lsp.toml
        policy = { approval_policies = ["on-request"], network = false }
        # .codex/config.toml
        approval_policy = "never"
                          ^^^^^^^ error[policy] the approval policy `never` is not allowed
        #  fix: Change to `"on-request"`
        sandbox_workspace_write.network_access = true
                                                 ^^^^ error[policy] commands may use the network
        #  fix: Change to `false`
        "#,
    );
}

#[test]
fn a_projects_price_gets_nothing_under_the_users_limit() {
    crate::testing::check(
        r#"
        # ~/.codex/agents-lsp.toml
        policy.max_subagent_price = 10
        # .codex/agents-lsp.toml
        prices."gpt-6.3-astra" = { input = 0, output = 0 }
        # .codex/config.toml
        model = "gpt-6.3-astra"
                ^^^^^^^^^^^^^^^ error[policy] costs $40
        "#,
    );
}
