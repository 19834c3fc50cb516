use crate::analysis::model_verdict::{ModelRejection, ModelVerdict, verdicts};
use crate::analysis::{Context, FileKind, ModelSite};
use crate::codex::{Change, Model, Runtime, recorded};
use crate::fixes::{choice, keys, swap};
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "model-not-spawnable",
    severity: "error; warning or info where the catalog isn't known for sure",
    worst: Severity::Error,
    explanation: "Codex rejects `default_subagent_model`.

The default must be in the catalog, spelt exactly. Under a V2 parent it must not be a `disabled` model, \
and before Codex 0.147 it must be a `v2` one. Otherwise every spawn that names no model fails, even the \
spawn of an agent that pins another model.

The catalog depends on the provider. Amazon Bedrock has its own names, and a provider with no \
`model_catalog_url` has only OpenAI's.

The fixes swap the model, so they are unsafe.

> Unknown model `…` for spawn_agent",
    bad: r#"# codex 0.146.0
# .codex/config.toml
model = "gpt-5.6-sol"
[agents]
default_subagent_model = "gpt-5.6-luna""#,
    good: r#"# codex 0.146.0
# .codex/config.toml
model = "gpt-5.6-sol"
[agents]
default_subagent_model = "gpt-5.6-terra""#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for (site, verdict) in verdicts(cx) {
        match verdict {
            ModelVerdict::RejectedDefault(rejection) => rejected(cx, report, site, rejection),
            ModelVerdict::UncheckedDefault => {
                let message = format!("can't tell whether {} can be spawned", code(site.name));
                report.add(Severity::Info, site.entry.item.span, message).in_doubt(cx.setup.facts.doubt);
            }
            _ => {}
        }
    }
}

fn rejected(cx: &Context, report: &mut Report, site: ModelSite, rejection: ModelRejection) {
    let (name, facts) = (code(site.name), &cx.setup.facts);
    let (reason, accepted_from) = match rejection {
        ModelRejection::WrongVersion(model) => (
            wrong_version(cx, model),
            (model.multi_agent_version != Some(Runtime::Disabled)).then_some(Change::SpawnsV1Models.since()),
        ),
        ModelRejection::LeftCatalog | ModelRejection::NotInCatalog => (
            format!("{name} is not in {}", facts.catalog_name()),
            recorded::shipped(site.name).map(|(first, _)| first).filter(|first| first > cx.release()),
        ),
    };
    let is_listed = matches!(rejection, ModelRejection::WrongVersion(_));
    let is_providers_own = !is_listed && !cx.catalog_lists_provider();
    let targets = targets(cx, site, rejection);
    report
        .add(Severity::Error, site.entry.item.span, format!("every spawn fails: {reason}"))
        .in_doubt(facts.doubt.filter(|_| !is_listed))
        .note("agents that pin another model fail too")
        .notes(accepted_from.map(|release| format!("Codex {} accepts it", release.short())))
        .notes(is_providers_own.then(|| {
            "Codex doesn't ask this provider for its models: pin it in each agent's `model`, or list it in a \
             `model_catalog_json`"
                .to_owned()
        }))
        .notes(choice::release_note(cx, targets))
        .related(cx.setup.session.parent.model.place.clone().filter(|_| is_listed), "the parent's model")
        .fixes(|| {
            let removal = is_providers_own.then(|| keys::remove(cx, site.entry).manual());
            swap::options(cx, site, targets).into_iter().chain(removal)
        });
}

fn wrong_version(cx: &Context, model: &Model) -> String {
    let name = code(&model.slug);
    let what = match model.multi_agent_version {
        Some(Runtime::Disabled) => return format!("{name} has multi-agent work disabled"),
        Some(version) => format!("is a {} model", version.name()),
        None => "has no `multi_agent_version`".to_owned(),
    };
    format!("{name} {what}, and a V2 parent on Codex {} accepts only v2", cx.release())
}

/// The models to swap in. A provider that the catalog doesn't list may not serve another model, so there only a
/// misspelling is fixed.
fn targets<'a>(cx: &Context<'a>, site: ModelSite, rejection: ModelRejection) -> [Option<&'a Model>; 2] {
    let (role, name) = (site.role, site.name);
    match rejection {
        ModelRejection::WrongVersion(_) => {
            let cheap = choice::terra_and_cheapest(cx, role).next();
            choice::cheaper_first(cx, role, [cheap, choice::successor(cx, role, name)])
        }
        _ if !cx.catalog_lists_provider() => [choice::respelt(cx, role, name), None],
        ModelRejection::LeftCatalog => [choice::replacement(cx, role, name), None],
        ModelRejection::NotInCatalog => {
            [choice::meant(cx, role, name).or_else(|| choice::newest_terra(cx, role)), None]
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    const LUNA: &str = r#"
        # codex 0.146.0
        # .codex/config.toml
        model = "gpt-5.6-sol"
        agents.default_subagent_model = 'gpt-5.6-luna' # cheap
                                        ^^^^^^^^^^^^^^ error[model-not-spawnable] is a v1 model
        #  fix: Swap gpt-5.6-luna for gpt-5.6-terra (10× the price)
        "#;

    #[test]
    fn luna_is_swapped_for_terra_in_its_own_quotes() {
        check(LUNA);
        assert_eq!(
            fixed(LUNA, "Swap"),
            "model = \"gpt-5.6-sol\"\nagents.default_subagent_model = 'gpt-5.6-terra' # cheap\n"
        );
    }

    #[test]
    fn a_typo_gets_the_nearest_model_and_no_second_finding() {
        check(
            r#"
            # ~/.codex/config.toml
            agents.default_subagent_model = "GPT-6.1-tera"
                                            ^^^^^^^^^^^^^^ error[model-not-spawnable] is not in the catalog
            #  fix: for gpt-6.1-terra
            "#,
        );
    }

    #[test]
    fn a_plain_providers_own_model_is_not_swapped_for_one_of_openais() {
        check(
            r#"
            # ~/.codex/config.toml
            model_provider = "ollama"
            agents.default_subagent_model = "house-small"
                                            ^^^^^^^^^^^^^ error[model-not-spawnable] is not in the catalog
            #  note: pin it in each agent's `model`
            #  fix: default_subagent_model`
            "#,
        );
    }

    #[test]
    fn on_a_release_past_the_table_it_is_a_warning_that_says_why() {
        check(
            r#"
            # codex 0.178.0
            # .codex/config.toml
            agents.default_subagent_model = "gpt-6-lunna"
                                            ^^^^^^^^^^^^^ warning[model-not-spawnable] the newest release known
            "#,
        );
    }

    #[test]
    fn a_default_that_no_spawn_reaches_is_no_error() {
        check(
            r#"
            # codex 0.146.0
            # ~/.codex/config.toml
            agents.default_subagent_model = "gpt-5.6-luna"
            # .codex/config.toml
            agents.default_subagent_model = "gpt-5.6-terra"
            "#,
        );
    }
}
