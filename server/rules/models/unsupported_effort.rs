use crate::analysis::section::entry_in_force;
use crate::analysis::{Context, FileKind, Subject, key_faults};
use crate::codex::Model;
use crate::codex::keys::Effect;
use crate::codex::spawn::{DEFAULT_EFFORT, EFFORT, EFFORTS, Failure, MODEL, Setting, Stage};
use crate::fixes::choice::{effort_meant, nearest_effort};
use crate::fixes::{BulkEdit, Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Entry;
use crate::text::{code, list, plain};

pub const RULE: Rule = Rule {
    name: "unsupported-effort",
    severity: "error; warning on the parent",
    worst: Severity::Error,
    explanation: "The parent's or an agent's model doesn't support the reasoning effort that it ends up with.

An agent that names only a model keeps the effort that it inherits, so a parent's `ultra` fails the spawn \
of a Luna agent. Codex takes any string as an effort, and checks it only at the spawn. The parent's is \
sent as it is.

The fix sets the nearest effort that the model has. It is unsafe, because effort decides cost.

> Reasoning effort `…` is not supported for model",
    bad: r#"# .codex/config.toml
[agents]
default_subagent_model = "gpt-6-luna"
default_subagent_reasoning_effort = "ultra""#,
    good: r#"# .codex/config.toml
[agents]
default_subagent_model = "gpt-6-luna"
default_subagent_reasoning_effort = "max""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    match cx.subject {
        Subject::Agent(..) => check_agent(cx, report),
        Subject::Config(_) => {
            check_default(cx, report);
            check_parent(cx, report);
        }
        _ => {}
    }
}

fn check_agent(cx: &Context, report: &mut Report) {
    let Some((definition, agent)) = cx.spawnable() else { return };
    // Most agents name both a model and an effort that it has, and then the spawn need not be worked out.
    if let Some((model, effort)) = agent.root().string(&MODEL).zip(agent.root().string(&EFFORT))
        && cx.catalog().lookup(model).is_some_and(|model| model.has_effort(effort))
    {
        return;
    }
    let child = cx.setup.session.spawn(&cx.setup.facts, Some(agent));
    // `invalid-value` reports an empty effort.
    let Some(effort) = child.effort.as_ref().filter(|effort| !effort.value.is_empty()) else { return };
    let own = [effort, &child.model].into_iter().find(|setting| setting.step == Stage::Agent);
    let Some(place) = own.and_then(|setting| setting.place.as_ref()) else { return };
    let Some(model) = cx.catalog().lookup(&child.model.value) else {
        return check_spelling(cx, report, effort);
    };
    if !child.failures.contains(&Failure::Effort) || has_unreadable_model_or_effort(cx) {
        return;
    }
    let inherited = [effort, &child.model]
        .into_iter()
        .find(|setting| setting.step != Stage::Agent)
        .and_then(|setting| setting.place.clone());
    let what = if effort.step == Stage::Agent { "the model" } else { "the effort" };
    let message =
        format!("spawning {} fails: {}", code(&definition.name), lacks(&child.model.value, &effort.value));
    report
        .add(Severity::Error, place.span, message)
        .in_doubt(cx.setup.facts.doubt_about_listed_models())
        .notes(inherited.iter().map(|from| format!("{what} is inherited from {}", cx.setup.show_place(from))))
        .note(note_on_efforts(model))
        .related(inherited, "inherited from here")
        .fixes(|| set_nearest(cx, &EFFORT, model, &effort.value));
}

/// Whether the file is dropped for the very key that was meant to set its model or effort.
fn has_unreadable_model_or_effort(cx: &Context) -> bool {
    let is_half_typed = |entry: &Entry| {
        entry.item.is_broken() && (entry.key.starts_with("model") || entry.key.ends_with("effort"))
    };
    let mut fatal = key_faults::located(cx).filter(|found| found.effect == Effect::Unreadable);
    cx.root().entries.iter().any(is_half_typed)
        || fatal.any(|found| {
            [MODEL, EFFORT].iter().any(|[key]| found.path == [*key] || found.stands_for(cx, key))
        })
}

/// Codex doesn't check the effort of a model that it doesn't know, so only a likely typo is reported.
fn check_spelling(cx: &Context, report: &mut Report, effort: &Setting) {
    let Some(entry) = cx.root().find(&EFFORT).filter(|_| !EFFORTS.contains(&&*effort.value)) else { return };
    if let Some(meant) = effort_meant(&effort.value) {
        let message = format!("Codex sends {} as it is: no known model has that effort", code(&effort.value));
        report
            .add(Severity::Warning, entry.item.span, message)
            .fixes(|| [keys::change_to(cx, &entry.item, meant).classed(BulkEdit::ModelChoice)]);
    }
}

fn check_default(cx: &Context, report: &mut Report) {
    let session = &cx.setup.session;
    let Some(entry) = entry_in_force(cx, &DEFAULT_EFFORT) else {
        return;
    };
    let child = session.default_child(&cx.setup.facts);
    let Some(effort) = child.effort().filter(|effort| !effort.is_empty()) else { return };
    if !session.tries_spawns() || !child.failures.contains(&Failure::DefaultEffort) {
        return;
    }
    let model = cx.catalog().lookup(&child.model.value);
    report
        .add(
            Severity::Error,
            entry.item.span,
            format!("every spawn fails: {}", lacks(&child.model.value, effort)),
        )
        .in_doubt(cx.setup.facts.doubt_about_listed_models())
        .note(
            model
                .map_or("Codex knows no efforts for a model outside its catalog".to_owned(), note_on_efforts),
        )
        .related(child.model.place.clone(), "the model")
        .fixes(|| {
            model.map_or_else(
                || Some(keys::remove(cx, entry)),
                |model| set_nearest(cx, &DEFAULT_EFFORT, model, effort),
            )
        });
}

fn check_parent(cx: &Context, report: &mut Report) {
    let parent = &cx.setup.session.parent.model;
    let Some(model) = cx.catalog().lookup(&parent.value).filter(|_| cx.catalog_lists_provider()) else {
        return;
    };
    for key in [EFFORT[0], "plan_mode_reasoning_effort"] {
        let Some(entry) = entry_in_force(cx, &[key]) else {
            continue;
        };
        if let Some(effort) =
            entry.item.as_str().filter(|effort| !effort.is_empty() && !model.has_effort(effort))
        {
            report
                .add(
                    Severity::Warning,
                    entry.item.span,
                    format!("Codex sends this as it is, though {}", lacks(&parent.value, effort)),
                )
                .note(note_on_efforts(model))
                .related(parent.place.clone(), "the parent's model")
                .fixes(|| set_nearest(cx, &[key], model, effort));
        }
    }
}

fn lacks(model: &str, effort: &str) -> String {
    format!("{} doesn't support effort {}", code(model), code(effort))
}

fn note_on_efforts(model: &Model) -> String {
    match list(model.efforts().map(plain), "and") {
        none if none.is_empty() => "it supports no efforts".to_owned(),
        efforts => format!("it supports {efforts}"),
    }
}

fn set_nearest(cx: &Context, path: &[&str], model: &Model, effort: &str) -> Option<Fix> {
    let effort = nearest_effort(cx, model, effort)?;
    let title = format!("Set `{} = \"{}\"` here", path.last()?, plain(effort));
    Some(Fix::new(title, cx.file(), [cx.document().put_string(path, effort)?]).classed(BulkEdit::ModelChoice))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn an_inherited_effort_is_reported_at_the_agents_model() {
        check(
            r#"
            # ~/.codex/config.toml
            model_reasoning_effort = "ultra"
            # .codex/agents/scout.toml
            AGENT
            model = "gpt-6-luna"
                    ^^^^^^^^^^^^ error[unsupported-effort] spawning `scout` fails: `gpt-6-luna` doesn't support effort `ultra`
            #  note: the effort is inherited from ~/.codex/config.toml:1
            #  fix: Set `model_reasoning_effort = "max"` here
            "#,
        );
    }

    #[test]
    fn a_misspelt_effort_key_is_one_finding() {
        check(
            r#"
            # ~/.codex/config.toml
            model_reasoning_effort = "ultra"
            # .codex/agents/scout.toml
            AGENT
            model = "gpt-6-luna"
            reasoning_effort = "low"
            ^^^^^^^^^^^^^^^^ error[unknown-key] `reasoning_effort`
            #  fix: Rename to `model_reasoning_effort`
            "#,
        );
    }

    #[test]
    fn an_agent_that_changes_nothing_is_not_checked() {
        check(
            r#"
            # .codex/config.toml
            model = "gpt-6.2-sol"
            model_reasoning_effort = "hgih"
                                     ^^^^^^ warning[unsupported-effort] sends this as it is
            #  fix: "high"
            # .codex/agents/scout.toml
            AGENT
            model = "gpt-6.2-sol"
            "#,
        );
    }

    #[test]
    fn a_replaced_agent_is_never_spawned() {
        check(
            "# ~/.codex/agents/scout.toml\nAGENT\nmodel_reasoning_effort = \"minimal\"\n# .codex/agents/scout.toml\nAGENT",
        );
    }
}
