use crate::analysis::section::Section;
use crate::analysis::{Context, FileKind};
use crate::fixes::Fix;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Edit, Entry};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "context-limit",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "Codex silently lowers this `model_context_window` or `model_auto_compact_token_limit`.

The window is at most the model's `max_context_window` in the catalog, and 272000 for a model that isn't in it. \
Compaction starts at 90% of the window at the latest. The parent's model is the one that is judged.

The fixes raise the window where the model has room, or write down the number that applies.",
    bad: r#"# .codex/config.toml
model = "gpt-6.2-sol"
model_auto_compact_token_limit = 720000"#,
    good: r#"# .codex/config.toml
model = "gpt-6.2-sol"
model_auto_compact_token_limit = 720000
model_context_window = 800000"#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

const WINDOW: &str = "model_context_window";
const LIMIT: &str = "model_auto_compact_token_limit";

/// The context window that Codex assumes for a model outside its catalog.
const FALLBACK_WINDOW: i64 = 272_000;

fn latest_compaction(window: i64) -> i64 {
    window.saturating_mul(9) / 10
}

fn check(cx: &Context, report: &mut Report) {
    let root = Section::root(cx);
    let integer = |key| root.merged.get(key)?.item.as_integer();
    let name = &cx.setup.session.parent.model.value;
    let model = cx.catalog().lookup(name);
    let (usual, most) = match model {
        Some(model) => (model.context_window.or(model.max_context_window), model.max_context_window),
        // With OpenAI as the provider, `unknown-model` reports the model.
        None if cx.setup.uses_openai() || cx.setup.facts.doubt.is_some() => return,
        None => (Some(FALLBACK_WINDOW), Some(FALLBACK_WINDOW)),
    };
    let Some(asked) = integer(WINDOW).or(usual) else { return };
    let window = most.map_or(asked, |most| asked.min(most));
    let counts_all =
        root.merged.string(&["model_auto_compact_token_limit_scope"]).is_none_or(|scope| scope == "total");
    let limit = integer(LIMIT).filter(|limit| counts_all && *limit > latest_compaction(window));
    let own_limit = root.get(LIMIT).filter(|_| limit.is_some());
    let set = |entry: &Entry, tokens: i64| Edit::replace(entry.item.span, tokens.to_string());
    let lower_limit = own_limit.map(|entry| set(entry, latest_compaction(window)));
    let catalog_note =
        model.is_none().then(|| "only a `model_catalog_json` can give it a larger window".to_owned());
    if window < asked {
        let Some(entry) = root.get(WINDOW) else { return };
        let whose =
            if model.is_some() { code(name) } else { format!("{}, which is not in its catalog", code(name)) };
        report
            .add(
                Severity::Warning,
                entry.item.span,
                format!("Codex lowers this to {window}, the most for {whose}"),
            )
            .notes(limit.map(|_| {
                format!("it also compacts at {} tokens, before `{LIMIT}`", latest_compaction(window))
            }))
            .notes(catalog_note)
            .fixes(|| {
                [Fix::new(format!("Lower it to {window}"), cx.file(), [set(entry, window)])
                    .and(cx.file(), lower_limit)]
            });
    } else if let Some((entry, limit)) = own_limit.zip(limit) {
        let latest = latest_compaction(window);
        let message =
            format!("Codex compacts at {latest} tokens, which is 90% of the window of {}", code(name));
        report.add(Severity::Warning, entry.item.span, message).notes(catalog_note).fixes(|| {
            let needed = limit.saturating_mul(10).saturating_add(8) / 9;
            let edit = match root.get(WINDOW) {
                Some(window) => set(window, needed),
                None => cx.document().insert_after(entry, WINDOW, &needed.to_string()),
            };
            let raise = Fix::new(format!("Raise `{WINDOW}` to {needed}"), cx.file(), [edit]);
            let lower = Fix::new(format!("Lower it to {latest}"), cx.file(), lower_limit);
            most.is_some_and(|most| needed <= most).then_some(raise).into_iter().chain([lower])
        });
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_window_past_the_models_is_one_finding_with_the_limit_that_follows_from_it() {
        crate::testing::check(
            r#"
            # .codex/config.toml
            model = "gpt-6.2-sol"
            model_context_window = 1_000_000
                                   ^^^^^^^^^ warning[context-limit] Codex lowers this to 872000, the most for `gpt-6.2-sol`
            #  note: it also compacts at 784800 tokens
            #  fix: Lower it to 872000
            model_auto_compact_token_limit = 900_000
            "#,
        );
    }
}
