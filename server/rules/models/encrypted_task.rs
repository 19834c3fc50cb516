use crate::analysis::section::entry_in_force;
use crate::analysis::services::chosen_provider;
use crate::analysis::{Context, FileKind};
use crate::codex::Runtime;
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "encrypted-task",
    severity: "info",
    worst: Severity::Info,
    explanation: "The parent runs V2 behind a provider that isn't OpenAI's, so a subagent may never get its task.

V2 sends a child its task only as `encrypted_content`, which a provider that translates requests may drop. V1 sends \
plain text. To get V1, give the parent's model `\"multi_agent_version\": \"v1\"` in a `model_catalog_json`. A provider \
that has a catalog of its own, or that uses your OpenAI sign-in, is not reported.",
    bad: r#"# ~/.codex/config.toml
model = "gpt-6.2-sol"
model_provider = "relay"
model_providers.relay = { name = "Relay", base_url = "https://relay.example/v1" }"#,
    good: r#"# ~/.codex/config.toml
model = "gpt-6.2-sol""#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let (setup, provider) = (cx.setup, chosen_provider(cx));
    let Some(entry) = entry_in_force(cx, &["model_provider"]) else { return };
    let is_openais = provider == "openai"
        || setup.config.flag(&["model_providers", provider, "requires_openai_auth"]) == Some(true);
    let runs_v2 = setup.session.runtime == Runtime::V2 && setup.session.tries_spawns();
    if runs_v2 && !is_openais && !setup.facts.has_providers_catalog() {
        let message = format!(
            "a subagent gets no task if {} drops `encrypted_content`, as V2 sends it",
            code(provider)
        );
        let model = code(&setup.session.parent.model.value);
        report.add(Severity::Info, entry.item.span, message).note(match setup.session.forces_v2 {
            true => "V1 sends it as text: leave `features.multi_agent_v2` off".to_owned(),
            false => format!("V1 sends it as text: make {model} `v1` in a `model_catalog_json`"),
        });
    }
}
