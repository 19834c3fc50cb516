use super::model_not_spawnable;
use super::retired_model;
use crate::analysis::{Context, FileKind, ModelSite, Role};
use crate::codex::spawn::{EFFORT, is_refused_as_blank};
use crate::codex::{CatalogSource, recorded};
use crate::fixes::choice::{self, EFFORTS};
use crate::fixes::{Fix, keys, swap};
use crate::rules::{Report, Rule, Severity};
use crate::text::{code, plain};

pub const RULE: Rule = Rule {
    name: "unknown-model",
    severity: "warning; error where it is blank",
    explanation: "A model is not in the catalog.

Codex doesn't check an agent's model: it sends the name as it is. `inherit` and `sonnet` mean nothing to \
it. To inherit, leave the key out. The rule is silent under another `model_provider` or an \
`openai_base_url`, and for a dated snapshot of a known model.

Swapping in the nearest model is unsafe. Removing the key is never done in bulk.",
    bad: r#"# .codex/config.toml
model = "gpt-6.2-slo""#,
    good: r#"# .codex/config.toml
model = "gpt-6.2-sol""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for site in cx.model_sites().filter(|site| cx.catalog().get(site.name).is_none()) {
        let (span, name) = (site.entry.item.span, code(site.name));
        let is_used = cx.spawnable().is_some()
            || site.role == Role::Parent && cx.setup.config.is_in_force(cx.file(), site.path);
        let draft = if is_used && is_refused_as_blank(site.name, cx.release()) {
            report.unusable(span, "the model is blank")
        } else if is_unknown(cx, site) {
            report.add(
                Severity::Warning,
                span,
                format!("{name} is not in Codex's catalog: Codex sends the name as it is"),
            )
        } else {
            continue;
        };
        draft.notes(hint(cx, site.name)).fixes(|| fixes(cx, site));
    }
}

fn is_unknown(cx: &Context, site: ModelSite) -> bool {
    let is_snapshot =
        cx.catalog().lookup(site.name).and_then(|model| site.name.strip_prefix(&model.slug)).is_some_and(
            |suffix| {
                suffix.len() == "-2026-07-09".len()
                    && suffix.bytes().all(|byte| byte == b'-' || byte.is_ascii_digit())
            },
        );
    cx.uses_openai()
        && cx.setup.facts.catalog_is_complete()
        && !is_snapshot
        && !retired_model::has_left(cx, site.name)
        && !model_not_spawnable::holds(cx, site)
}

fn hint(cx: &Context, name: &str) -> Option<String> {
    let lower = name.to_lowercase();
    Some(match recorded::shipped(name) {
        Some((first, _)) if first > *cx.release() => format!("it needs Codex {}", first.short()),
        Some(_) if matches!(cx.setup.facts.source, CatalogSource::Account(_)) => {
            "your account's list doesn't have it".to_owned()
        }
        _ if ["inherit", "default", "auto"].contains(&&*lower) => {
            "to inherit a model, leave the key out".to_owned()
        }
        _ if ["sonnet", "opus", "haiku", "claude"].iter().any(|word| lower.contains(word)) => {
            "it is a model of Claude's".to_owned()
        }
        _ if EFFORTS.contains(&name) => format!("it is an effort, which goes in `{}`", EFFORT[0]),
        _ => return None,
    })
}

fn fixes(cx: &Context, site: ModelSite) -> Vec<Fix> {
    let mut fixes = swap::options(cx, site, [choice::nearest_model(cx, site.role, site.name)]);
    if EFFORTS.contains(&site.name) && site.path.len() == 1 && cx.root().find(&EFFORT).is_none() {
        fixes.push(keys::rename(cx, site.path, site.entry, EFFORT[0]));
    }
    let mut removal = keys::remove(cx, site.path, site.entry).manual();
    if site.role == Role::Agent {
        let inherited = cx.setup.spawn(None);
        let price = cx
            .prices
            .paid(&inherited)
            .map(|price| format!("{} per million tokens", crate::pricing::rates(&price)));
        let title = format!("Remove `model`, to inherit {}", plain(&inherited.model.value));
        removal.title = crate::fixes::titled(title, price, []);
    }
    fixes.push(removal);
    fixes
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn removing_a_claude_model_says_what_is_inherited() {
        check(
            r#"
            # .codex/agents/scout.toml
            AGENT
            model = "sonnet"
                    ^^^^^^^^ warning[unknown-model] `sonnet` is not in Codex's catalog
            #  fix: Remove `model`, to inherit gpt-6.3-astra ($8/$40 per million tokens)
            "#,
        );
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
