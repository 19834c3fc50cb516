use crate::analysis::section::Section;
use crate::analysis::services::chosen_provider;
use crate::analysis::{Context, FileKind};
use crate::fixes::{Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "ignored-base-url",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "`openai_base_url` is set beside a `model_provider` that doesn't use it.

It changes only the built-in `openai` provider. Requests go to the chosen provider's own `base_url`. A higher \
layer that chooses another provider is not reported.

The fixes are for you to choose between: send the requests to that URL, or drop it.",
    bad: r#"# ~/.codex/config.toml
openai_base_url = "https://proxy.example/v1"
model_provider = "ollama""#,
    good: r#"# ~/.codex/config.toml
openai_base_url = "https://proxy.example/v1""#,
    files: &[FileKind::Config],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let provider = chosen_provider(cx);
    let Some((entry, url)) = Section::root(cx).string("openai_base_url") else { return };
    if provider == "openai" || url.is_empty() || cx.is_set_above(&["model_provider"]) {
        return;
    }
    let message = format!("`openai_base_url` does nothing: requests go to the provider {}", code(provider));
    report
        .add(Severity::Warning, entry.key_span, message)
        .related(cx.setup.config.place(&["model_provider"]), "the provider is chosen here")
        .fixes(|| {
            let choose = cx.document().put_string(&["model_provider"], "openai");
            let choose =
                choose.map(|edit| Fix::new("Choose the `openai` provider, which uses it", cx.file(), [edit]));
            choose.into_iter().chain([keys::remove(cx, entry).manual()])
        });
}
