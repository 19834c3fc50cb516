//! Judges one spawn against the policy, before Codex makes it.

use crate::analysis::policy::{self, Violation};
use crate::analysis::{Context, Role};
use crate::codex::spawn::{Setting, Stage, Thread};
use crate::codex::tier;
use crate::fixes::pin;
use crate::rules::{Severity, suppression};
use crate::text::{code, list};

/// The arguments of a `spawn_agent` call that decide what runs.
#[derive(Clone, Copy, Default)]
pub struct SpawnCall<'a> {
    pub agent: Option<&'a str>,
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
    pub tier: Option<&'a str>,
    pub is_full_fork: bool,
    /// V1 reopens a closed agent on the caller's own settings, whatever it ran on before.
    pub is_resume: bool,
    /// The model that the caller really runs on, which a flag or `/model` may have chosen.
    pub parent_model: Option<&'a str>,
}

/// Why the policy forbids the spawn, and what it allows. `None` where `check` would give no error for it.
pub fn denial(cx: &Context, call: SpawnCall) -> Option<String> {
    let thread = resolve(cx, call).filter(|_| policy::severity(cx) == Some(Severity::Error))?;
    let mut violations = policy::of_subagent(cx, &thread);
    // An effort that no file sets is reported on the model's line. An exception there must not cover the call's.
    let has_calls_effort =
        thread.effort.as_ref().is_some_and(|effort| effort.place.is_none()) && call.effort == thread.effort();
    let is_from_call = |violation: &Violation| match violation.cause {
        policy::OffendingSetting::Effort => has_calls_effort,
        policy::OffendingSetting::Tier => call.tier.is_some(),
        _ => false,
    };
    violations.retain(|violation| is_from_call(violation) || !is_excepted(violation));
    let mut lines: Vec<String> = violations.iter().map(|violation| violation.reason.clone()).collect();
    lines.extend(violations.iter().map(|Violation { limit, .. }| {
        format!("the policy allows {} ({})", limit.allowed, code(&cx.setup.show_place(&limit.place)))
    }));
    if call.is_resume {
        lines.push("a resumed agent runs on your model, so spawn a new one".to_owned());
    } else if violations.iter().any(|violation| violation.cause == policy::OffendingSetting::Tier) {
        lines.extend(call.tier.map(|_| "leave out the call's `service_tier`".to_owned()));
    } else if !policy::allows_model(cx, &thread) {
        lines.extend(remedy(cx, &thread));
    }
    (!violations.is_empty()).then(|| lines.join("; "))
}

/// The settings that the call would spawn with. `None` for an unknown agent, which Codex refuses itself.
fn resolve(cx: &Context, call: SpawnCall) -> Option<Thread> {
    let (setup, mut session) = (cx.setup, cx.setup.session.clone());
    if let Some(model) = call.parent_model.filter(|model| session.parent.model.value != *model) {
        session.parent = setup.parent_on(model);
    }
    if call.is_resume {
        return Some(session.parent);
    }
    // The call's own values take the defaults' place.
    let in_call = |value: &str| Setting { value: value.into(), step: Stage::Default, place: None };
    session.default_model = call.model.map(in_call).or(session.default_model);
    session.default_effort = call.effort.map(in_call).or(session.default_effort);
    let definition = match call.agent {
        None if call.is_full_fork => None,
        name => setup.agent(name.unwrap_or("default"))?.definition,
    };
    let thread =
        session.spawn(&setup.facts, definition.and_then(|definition| definition.settings.as_deref()));
    // Count only a tier that the call adds: not every release lets a call leave the parent's tier for standard.
    let tier = call.tier.filter(|&asked| asked != tier::STANDARD).map(in_call).or(thread.tier.clone());
    Some(Thread { tier, ..thread })
}

fn is_excepted(violation: &Violation) -> bool {
    violation.place.as_ref().is_some_and(|place| suppression::is_allowed(policy::RULE_NAME, place))
}

/// What the caller can do about a model. A call can't override an agent's file.
fn remedy(cx: &Context, thread: &Thread) -> Option<String> {
    if let Some(place) = thread.model.place.as_ref().filter(|_| thread.model.step == Stage::Agent) {
        return Some(format!(
            "that model is pinned in {}, so use another agent",
            code(&cx.setup.show_place(place))
        ));
    }
    let choices = pin::choices(cx, Role::Default);
    let models = list(choices.iter().map(|choice| code(&choice.model.slug)), "or");
    (!choices.is_empty()).then(|| format!("set the call's `model` to {models}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    fn judge(more: &str, call: SpawnCall) -> Option<String> {
        let files = format!(
            "# .codex/config.toml\nmodel = 'gpt-6.1-terra'\n# .codex/agents-lsp.toml\n\
             policy = {{ max_subagent_price = 5, max_effort = 'high' }}\n{more}"
        );
        Fixture::new(&files).with_context(".codex/config.toml", |cx| denial(cx, call))
    }

    #[test]
    fn a_call_is_judged_by_what_it_would_run_on() {
        let costly = SpawnCall { model: Some("gpt-6.2-sol"), ..SpawnCall::default() };
        assert_eq!(judge("", SpawnCall::default()), None);
        assert_eq!(
            judge("", costly).unwrap(),
            "`gpt-6.2-sol` costs $10 per million output tokens; the policy allows up to $5 per million output \
             tokens (`.codex/agents-lsp.toml:1`); set the call's `model` to `gpt-6-luna`, `gpt-6.1-terra` or \
             `gpt-5.6-luna`"
        );
        assert!(judge("", SpawnCall { effort: Some("max"), ..SpawnCall::default() }).is_some());
        assert!(
            judge("", SpawnCall { parent_model: Some("gpt-6.3-astra"), ..SpawnCall::default() }).is_some()
        );
        let pinned = "# .codex/agents/scout.toml\nAGENT\nmodel = 'gpt-6-luna'";
        assert_eq!(judge(pinned, SpawnCall { agent: Some("scout"), ..costly }), None);
    }

    #[test]
    fn a_calls_tier_and_a_resume_are_judged_too() {
        let files = "# .codex/config.toml\nmodel = 'gpt-6.2-sol'\nagents.default_subagent_model = 'gpt-6-luna'\n\
                     # .codex/agents-lsp.toml\npolicy = { tiers = ['standard'], subagent_models = ['*-luna'] }";
        let judge = |call| Fixture::new(files).with_context(".codex/config.toml", |cx| denial(cx, call));
        assert_eq!(judge(SpawnCall { tier: Some("default"), ..SpawnCall::default() }), None);
        let fast = judge(SpawnCall { tier: Some("priority"), ..SpawnCall::default() }).unwrap();
        assert!(
            fast.starts_with("the `fast` tier is not allowed") && fast.ends_with("`service_tier`"),
            "{fast}"
        );
        let resumed = judge(SpawnCall { is_resume: true, ..SpawnCall::default() }).unwrap();
        assert!(resumed.starts_with("`gpt-6.2-sol` is not an allowed model"), "{resumed}");
    }

    #[test]
    fn a_fork_that_names_no_agent_skips_the_default_agents_file() {
        let default = "# .codex/agents/default.toml\nname = 'default'\ndescription = 'd'\n\
                       developer_instructions = 'i'\nmodel = 'gpt-6.3-astra'";
        assert!(judge(default, SpawnCall::default()).unwrap().ends_with("so use another agent"));
        assert_eq!(judge(default, SpawnCall { is_full_fork: true, ..SpawnCall::default() }), None);
    }

    #[test]
    fn an_exception_covers_the_effort_that_a_file_pins_and_not_the_calls() {
        let call = SpawnCall { agent: Some("scout"), effort: Some("max"), ..SpawnCall::default() };
        let excepted = |line: &str| {
            format!("# .codex/agents/scout.toml\nAGENT\n{line} # codex-agents-lsp: allow(policy)")
        };
        assert_eq!(judge(&excepted("model_reasoning_effort = 'max'"), call), None);
        assert!(judge(&excepted("model = 'gpt-6-luna'"), call).is_some());
    }

    #[test]
    fn what_check_lets_pass_is_not_denied() {
        let scout = SpawnCall { agent: Some("scout"), ..SpawnCall::default() };
        let costly = "# .codex/agents/scout.toml\nAGENT\nmodel = 'gpt-6.3-astra'";
        assert!(judge(costly, scout).is_some());
        assert_eq!(judge(&format!("{costly} # codex-agents-lsp: allow(policy)"), scout), None);
        assert_eq!(judge(&format!("rules.policy = 'warning'\n{costly}"), scout), None);
    }
}
