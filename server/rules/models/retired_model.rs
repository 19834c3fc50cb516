use super::model_not_spawnable;
use crate::analysis::{Context, FileKind};
use crate::codex::{CatalogSource, recorded};
use crate::fixes::{choice, swap};
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "retired-model",
    severity: "warning; error with `sign_in = \"chatgpt\"`; hint if still in the catalog",
    explanation: "A known model has left the catalog, is retired, or has a named upgrade.

A model that is retired for ChatGPT sign-in still works with an API key, so this is an error only where \
`agents-lsp.toml` says `sign_in = \"chatgpt\"`. A retirement that only a price feed reports raises nothing.

The fix swaps in the successor, or the model nearest in price. It is unsafe.",
    bad: r#"# .codex/config.toml
model = "gpt-5.4""#,
    good: r#"# .codex/config.toml
model = "gpt-6-sol""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

/// Whether Codex once had this model, and no longer does.
pub fn has_left(cx: &Context, name: &str) -> bool {
    cx.catalog().get(name).is_none()
        && (cx.prices.retirement(name).is_some_and(|retirement| retirement.confirmed)
            || recorded::shipped(name)
                .is_some_and(|(_, last)| last < *cx.release() && last < recorded::newest()))
}

fn check(cx: &Context, report: &mut Report) {
    for site in cx.model_sites().filter(|&site| cx.uses_openai() && !model_not_spawnable::holds(cx, site)) {
        let name = || code(site.name);
        let listed = cx.catalog().get(site.name);
        // The account's own list knows better than we do what the account may use.
        let is_on_account = listed.is_some() && matches!(cx.setup.facts.source, CatalogSource::Account(_));
        let retired =
            cx.prices.retirement(site.name).filter(|retirement| retirement.confirmed && !is_on_account);
        let upgrade = listed.and_then(|model| model.upgrade.as_ref());
        let (severity, message) = match (retired, upgrade) {
            (Some(retired), _) if cx.settings.signs_in_with_chatgpt => (
                Severity::Error,
                format!("requests fail: {} was retired for ChatGPT sign-in on {}", name(), retired.date),
            ),
            (Some(retired), _) => {
                let message = format!(
                    "{} was retired for ChatGPT sign-in on {}: only an API key can use it",
                    name(),
                    retired.date
                );
                (if listed.is_some() { Severity::Hint } else { Severity::Warning }, message)
            }
            (None, Some(upgrade)) => (
                Severity::Hint,
                format!("Codex names {} as the upgrade for {}", code(&upgrade.model), name()),
            ),
            (None, None) if has_left(cx, site.name) => {
                (Severity::Warning, format!("{} has left Codex's catalog", name()))
            }
            (None, None) => continue,
        };
        report
            .add(severity, site.entry.item.span, message)
            .fixes(|| swap::options(cx, site, [choice::replacement(cx, site.role, site.name)]));
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn successors_are_followed_to_a_current_model() {
        check(
            r#"
            # ~/.codex/config.toml
            review_model = "gpt-5.4-mini"
                           ^^^^^^^^^^^^^^ warning[retired-model] retired for ChatGPT sign-in on 2026-08-31
            #  fix: Swap gpt-5.4-mini for gpt-6-luna
            model = "gpt-5.6-sol"
                    ^^^^^^^^^^^^^ hint[retired-model] names `gpt-6-sol` as the upgrade
            "#,
        );
    }

    #[test]
    fn chatgpt_sign_in_makes_it_an_error() {
        check(
            r#"
            # .codex/agents-lsp.toml
            sign_in = "chatgpt"
            # .codex/agents/scout.toml
            AGENT
            model = "gpt-5.3-codex-spark"
                    ^^^^^^^^^^^^^^^^^^^^^ error[retired-model] requests fail
            #  fix: for gpt-6.2-sol
            "#,
        );
    }
}
