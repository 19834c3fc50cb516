use super::retired_model;
use crate::analysis::{Context, FileKind, ModelSite, Role};
use crate::codex::spawn::Failure;
use crate::codex::{Change, Runtime, recorded};
use crate::fixes::{choice, swap};
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "model-not-spawnable",
    severity: "error",
    explanation: "Codex turns down `default_subagent_model`.

The default must be in the catalog, spelt exactly. Under a V2 parent it must not be a `disabled` model, \
and before Codex 0.147 it must be a `v2` one. Otherwise every spawn that names no model fails, even the \
spawn of an agent that pins another model.

The fixes swap the model, so they are unsafe.",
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
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

pub fn holds(cx: &Context, site: ModelSite) -> bool {
    site.role == Role::Default
        && cx.setup.session.tries_spawns()
        && cx.setup.config.is_in_force(cx.file(), site.path)
        && cx.setup.session.default_child(&cx.setup.facts).failures.contains(&Failure::DefaultModel)
}

fn check(cx: &Context, report: &mut Report) {
    let Some(site) = cx.model_sites().find(|&site| holds(cx, site)) else { return };
    let (name, release) = (code(site.name), cx.release());
    let known = cx.catalog().get(site.name);
    let reason = match known.map(|model| model.multi_agent_version) {
        Some(Some(Runtime::Disabled)) => format!("{name} has multi-agent work disabled"),
        Some(Some(version)) => {
            format!("{name} is a {} model, and a V2 parent on Codex {release} takes only v2", version.name())
        }
        Some(None) => {
            format!("{name} has no `multi_agent_version`, and a V2 parent on Codex {release} takes only v2")
        }
        None => format!("{name} is not in the catalog of Codex {release}"),
    };
    let later = match known {
        Some(model) if model.multi_agent_version == Some(Runtime::Disabled) => None,
        Some(_) => Some(Change::SpawnsV1Models.since()),
        None => recorded::shipped(site.name).map(|(first, _)| first).filter(|first| first > release),
    };
    report
        .add(Severity::Error, site.entry.item.span, format!("every spawn fails: {reason}"))
        .note("agents that pin another model fail too")
        .notes(later.map(|release| format!("Codex {} takes it", release.short())))
        .related(known.and(cx.setup.session.parent.model.place.clone()), "the parent's model")
        .fixes(|| {
            let terra = || choice::newest_terra(cx, site.role);
            if known.is_some() {
                let cheapest = || Some(choice::by_price(cx, site.role).first()?.0);
                swap::options(
                    cx,
                    site,
                    [terra().or_else(cheapest), choice::successor(cx, site.role, site.name)],
                )
            } else if retired_model::has_left(cx, site.name) {
                swap::options(cx, site, [choice::replacement(cx, site.role, site.name)])
            } else {
                swap::options(cx, site, [choice::nearest_model(cx, site.role, site.name).or_else(terra)])
            }
        });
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
