use crate::analysis::{Context, FileKind, Role, Subject, required};
use crate::codex::agent::BUILT_IN;
use crate::codex::spawn::{MODEL, Stage};
use crate::fixes::{choice, default_model};
use crate::pricing::multiple;
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "implicit-subagent-model",
    severity: "info",
    worst: Severity::Info,
    explanation:
        "Nothing sets `default_subagent_model`, so agents that pin no model inherit a more expensive parent's.

That includes the built-in agents, and every spawn that names no agent.

The fixes add the default to the `config.toml` of the same layer: the newest Terra, or the cheapest \
model that can be spawned. A default also resets an inherited effort to that model's own, and the \
title says so where that changes an agent. They are unsafe.",
    bad: r#"# .codex/config.toml
model = "gpt-6.3-astra""#,
    good: r#"# .codex/config.toml
model = "gpt-6.3-astra"
[agents]
default_subagent_model = "gpt-6.1-terra""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let parent = &cx.setup.session.parent.model;
    if cx.setup.session.default_model.is_some() || !default_model::applies_here(cx) {
        return;
    }
    let (span, who) = match (cx.subject, cx.spawnable()) {
        (_, Some((definition, _))) if !definition.is_dropped() => {
            (required::name_span(cx), "this agent inherits")
        }
        (Subject::Config(_), _) if built_ins_inherit(cx) => {
            let here = match &parent.place {
                Some(place) => place.file.is_at(&cx.file().real).then_some(place.span),
                None => cx
                    .root()
                    .get("agents")
                    .filter(|_| cx.root().find(&MODEL).is_none())
                    .map(|agents| agents.key_span),
            };
            let Some(span) = here else { return };
            (span, "subagents inherit")
        }
        _ => return,
    };
    let Some(offer) = choice::terra_and_cheapest(cx, Role::Default).next() else { return };
    let Some(ratio) = cx.prices.ratio(&cx.setup.spawn(None), &cx.thread_on(Role::Default, &offer.slug))
    else {
        return;
    };
    if ratio > 1.0 {
        let message = format!(
            "{who} the parent's {}, at {} the price of {}",
            code(&parent.value),
            multiple(ratio),
            code(&offer.slug)
        );
        report
            .add(Severity::Info, span, message)
            .caused_by(parent.value.as_str(), None)
            .notes(choice::release_note(cx, [Some(offer)]))
            .fixes(|| default_model::add(cx));
    }
}

fn built_ins_inherit(cx: &Context) -> bool {
    BUILT_IN
        .iter()
        .filter_map(|name| cx.setup.agent(name))
        .any(|agent| agent.thread.model.step == Stage::Parent)
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn the_title_names_the_file_the_price_and_a_changed_effort() {
        check(
            r#"
            # ~/.codex/config.toml
            model_reasoning_effort = "high"
            # .codex/agents/scout.toml
            name = "scout"
                   ^^^^^^^ info[implicit-subagent-model] inherits the parent's `gpt-6.3-astra`, at 8× the price of `gpt-6.1-terra`
            #  fix: Add default_subagent_model = "gpt-6.1-terra" to .codex/config.toml (0.13× the price, effort becomes low)
            #  fix: "gpt-6-luna" to .codex/config.toml (0.013× the price, effort becomes medium)
            description = "d"
            developer_instructions = "i"
            "#,
        );
    }

    #[test]
    fn the_default_is_written_in_the_form_that_is_there() {
        let key = "default_subagent_model = \"gpt-6.1-terra\"";
        for (before, after) in [
            ("", format!("[agents]\n{key}\n")),
            (
                "# ours\nweb_search = \"live\"\n",
                format!("# ours\nweb_search = \"live\"\n\n[agents]\n{key}\n"),
            ),
            ("[agents] # all\n\n[tui]\n", format!("[agents] # all\n{key}\n\n[tui]\n")),
            (
                "a.b = 1\n# x\n[agents.x]\ndescription = 'd'\n",
                format!("a.b = 1\n[agents]\n{key}\n\n# x\n[agents.x]\ndescription = 'd'\n"),
            ),
            ("agents.max_threads = 2\n[tui]\n", format!("agents.max_threads = 2\nagents.{key}\n[tui]\n")),
            ("agents = { max_threads = 2 }\n", format!("agents = {{ max_threads = 2, {key} }}\n")),
            ("agents = {}\n", format!("agents = {{ {key} }}\n")),
        ] {
            let files = format!("# .codex/agents/scout.toml\nAGENT\n# .codex/config.toml\n{before}");
            assert_eq!(fixed(&files, "gpt-6.1-terra"), after);
        }
    }

    #[test]
    fn a_cheap_parent_is_left_alone() {
        check(
            "# only implicit-subagent-model\n# .codex/config.toml\nmodel = \"gpt-6-luna\"\nservice_tier = \"default\"\n# .codex/agents/scout.toml\nAGENT",
        );
    }
}
