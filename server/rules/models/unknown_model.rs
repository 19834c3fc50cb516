use crate::analysis::model_verdict::{ModelVerdict, verdicts};
use crate::analysis::{Context, FileKind, ModelSite, Role};
use crate::codex::spawn::{EFFORT, EFFORTS};
use crate::codex::{Model, recorded};
use crate::fixes::{Fix, choice, keys, swap, titled};
use crate::pricing::rates;
use crate::rules::{Report, Rule, Severity};
use crate::text::{code, plain};

pub const RULE: Rule = Rule {
    name: "unknown-model",
    severity: "warning; error where it is blank",
    worst: Severity::Error,
    explanation: "A model is not in the catalog.

Codex doesn't check an agent's model: it sends the name as it is. `inherit` and `sonnet` mean nothing to \
it. To inherit, leave the key out. The rule is silent for a dated snapshot of a known model, and under a \
provider or an `openai_base_url` whose models the catalog doesn't list, unless that is your own `model_catalog_json`.

The fix swaps in the nearest name, or the current model of the same class: Luna for `haiku`, Terra for \
`sonnet`, Sol for `opus`. It is unsafe for a name that is one typo away, or that another release has. \
Any other swap is manual, and so is removing the key.

> Model metadata for `…` not found",
    bad: r#"# .codex/config.toml
model = "gpt-6.2-slo""#,
    good: r#"# .codex/config.toml
model = "gpt-6.2-sol""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let facts = &cx.setup.facts;
    for (site, verdict) in verdicts(cx) {
        let span = site.entry.item.span;
        let draft = match verdict {
            ModelVerdict::Blank => report.unusable(span, "the model is blank"),
            ModelVerdict::Unknown => {
                let (name, catalog) = (code(site.name), facts.catalog_name());
                let consequence = match site.role {
                    Role::Default => "as the default, it would fail every spawn",
                    _ => "Codex sends the name as it is",
                };
                let message = format!("{name} is not in {catalog}: {consequence}");
                report.add(Severity::Warning, span, message).in_doubt(facts.doubt)
            }
            _ => continue,
        };
        let meant = choice::meant(cx, site.role, site.name);
        draft
            .notes(advice(cx, site.name))
            .notes(choice::release_note(cx, [meant]))
            .fixes(|| fixes(cx, site, meant));
    }
}

fn advice(cx: &Context, name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    Some(match recorded::shipped(name) {
        Some((first, _)) if first > *cx.release() => format!("it needs Codex {}", first.short()),
        _ if ["inherit", "default", "auto"].contains(&&*lower) => {
            "to inherit a model, leave the key out".to_owned()
        }
        _ if ["sonnet", "opus", "haiku", "claude"].iter().any(|word| lower.contains(word)) => {
            "it is a Claude model".to_owned()
        }
        _ if EFFORTS.contains(&name) => format!("it is an effort, which goes in `{}`", EFFORT[0]),
        _ => return None,
    })
}

fn fixes(cx: &Context, site: ModelSite, meant: Option<&Model>) -> Vec<Fix> {
    let mut fixes = swap::options(cx, site, [meant]);
    if EFFORTS.contains(&site.name) && site.path.len() == 1 && cx.root().find(&EFFORT).is_none() {
        fixes.push(keys::rename(cx, site.path, site.entry, EFFORT[0]));
    }
    let mut removal = keys::remove(cx, site.entry).manual();
    if site.role == Role::Agent {
        let inherited = cx.setup.spawn(None);
        let price = cx.prices.paid(&inherited).map(|price| format!("{} per million tokens", rates(&price)));
        let title = format!("Remove `model`, to inherit {}", plain(&inherited.model.value));
        removal.title = titled(title, [price]);
    }
    fixes.push(removal);
    fixes
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn removing_a_claude_model_says_what_is_inherited() {
        check(
            r#"
            # .codex/agents/scout.toml
            AGENT
            model = "sonnet"
                    ^^^^^^^^ warning[unknown-model] `sonnet` is not in the catalog of Codex 0.177.4
            #  fix: Swap sonnet for gpt-6.1-terra ($1/$5 per million tokens)
            #  fix: Remove `model`, to inherit gpt-6.3-astra ($8/$40 per million tokens)
            "#,
        );
    }

    #[test]
    fn a_long_title_still_says_that_the_effort_changes() {
        check(
            r#"
            # .codex/agents/scout.toml
            AGENT
            model = "us.anthropic.claude-haiku-4-5-20251001-v1"
                    ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^ warning[unknown-model] is not in the catalog
            #  fix: effort becomes max
            model_reasoning_effort = "ultra"
            "#,
        );
    }

    #[test]
    fn a_name_of_a_class_gets_the_current_model_of_that_class() {
        for (name, meant) in [
            ("haiku", "gpt-6-luna"),
            ("claude-haiku-4-5", "gpt-6-luna"),
            ("Sonnet", "gpt-6.1-terra"),
            ("opus", "gpt-6.2-sol"),
            ("luna", "gpt-6-luna"),
            ("gpt-5-nano", "gpt-6-luna"),
            ("gpt-5.6-tera", "gpt-5.6-terra"),
            ("openai.gpt-6.1-sol", "gpt-6.1-sol"),
        ] {
            let text = fixed(&format!("# .codex/agents/scout.toml\nAGENT\nmodel = '{name}'"), "Swap");
            assert!(text.ends_with(&format!("model = '{meant}'\n")), "{name}: {text}");
        }
    }

    #[test]
    fn a_snapshot_and_another_providers_model_are_fine() {
        check("# .codex/config.toml\nmodel = \"gpt-6-luna-2026-07-09\"");
        check(
            "# ~/.codex/config.toml\nmodel_provider = \"ollama\"\nmodel = \"qwen\"\nreview_model = \"gpt-5.4\"",
        );
    }

    #[test]
    fn a_blank_model_is_refused_from_0_160() {
        check(
            "# .codex/config.toml\nmodel = \" \"\n        ^^^ error[unknown-model] Codex won't start: the model is blank",
        );
        check(
            "# codex 0.159.0\n# .codex/agents/scout.toml\nAGENT\nmodel = \"\"\n        ^^ warning[unknown-model] not in",
        );
    }
}
