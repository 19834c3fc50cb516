use crate::analysis::model_verdict::{ModelVerdict, is_v1_subagent, verdicts};
use crate::analysis::{Context, FileKind};
use crate::codex::SignIn;
use crate::fixes::{choice, swap};
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "retired-model",
    severity: "warning; error with `sign_in = \"chatgpt\"`",
    worst: Severity::Error,
    explanation: "A model is retired for ChatGPT sign-in, or has left Codex's catalog.

A retired model still works with an API key. So it is an error only where `agents-lsp.toml` says \
`sign_in = \"chatgpt\"`, and is not reported where that says `\"api-key\"` or Codex is signed in with one. \
A retirement that only a price feed reports raises nothing.

The fix swaps in the successor, or the current model of the same class. It is unsafe.",
    bad: r#"# .codex/config.toml
model = "gpt-5.4""#,
    good: r#"# .codex/config.toml
model = "gpt-6.2-sol""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let is_signed_in_with_chatgpt = cx.settings.sign_in == Some(SignIn::ChatGpt);
    if report.needs_only_errors && !is_signed_in_with_chatgpt {
        return;
    }
    for (site, verdict) in verdicts(cx) {
        let retired = |date| format!("{} was retired for ChatGPT sign-in on {date}", code(site.name));
        let (severity, message) = match verdict {
            ModelVerdict::Retired(date) if is_signed_in_with_chatgpt => {
                (Severity::Error, format!("requests fail: {}", retired(date)))
            }
            ModelVerdict::Retired(date) => {
                (Severity::Warning, format!("{}: only an API key can use it", retired(date)))
            }
            ModelVerdict::LeftCatalog => {
                (Severity::Warning, format!("{} has left Codex's catalog", code(site.name)))
            }
            _ => continue,
        };
        let is_v1 = cx.catalog().get(site.name).is_some_and(|model| is_v1_subagent(cx, site.role, model));
        let terra = is_v1.then(|| choice::newest_terra(cx, site.role)).flatten();
        let targets = [choice::replacement(cx, site.role, site.name), terra];
        report
            .add(severity, site.entry.item.span, message)
            .notes(choice::release_note(cx, targets))
            .fixes(|| swap::options(cx, site, targets));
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
            "#,
        );
    }

    #[test]
    fn a_retired_model_that_is_still_listed_is_one_warning_that_keeps_the_terra_swap() {
        check(
            r#"
            # only v1-model
            # only newer-model
            # .codex/agents/scout.toml
            AGENT
            model = "gpt-5.5"
                    ^^^^^^^^^ warning[retired-model] retired for ChatGPT sign-in on 2026-10-14
            #  fix: for gpt-6-sol
            #  fix: for gpt-6.1-terra
            "#,
        );
    }

    #[test]
    fn with_an_api_key_only_leaving_the_catalog_matters() {
        check(
            r#"
            # .codex/agents-lsp.toml
            sign_in = "api-key"
            # .codex/config.toml
            model = "gpt-5.5"
            review_model = "gpt-5.4"
                           ^^^^^^^^^ warning[retired-model] has left Codex's catalog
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
            #  fix: for gpt-6-luna
            "#,
        );
    }
}
