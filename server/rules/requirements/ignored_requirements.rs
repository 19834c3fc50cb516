use crate::analysis::{Context, FileKind, Subject};
use crate::codex::Os;
use crate::codex::discovery::StrayKind;
use crate::rules::{Report, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "ignored-requirements",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "A `requirements.toml` is where Codex doesn't read it, so it limits nothing.

Codex reads one, in the system's folder: `/etc/codex/`, or `%ProgramData%\\OpenAI\\Codex\\` on Windows. In a \
project's `.codex/` or in the Codex home it does nothing. A project can set defaults in its `config.toml`, and \
can have `check` hold them to a `[policy]` in `agents-lsp.toml`.",
    bad: r#"# .codex/requirements.toml
allowed_sandbox_modes = ["read-only"]"#,
    good: r#"# .codex/config.toml
sandbox_mode = "read-only""#,
    files: &[FileKind::Stray],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    if !matches!(cx.subject, Subject::Stray(stray) if stray.kind == StrayKind::Requirements) {
        return;
    }
    let path = match cx.setup.os {
        Os::Windows => r"%ProgramData%\OpenAI\Codex\requirements.toml",
        _ => "/etc/codex/requirements.toml",
    };
    let span = cx.root().entries.first().map_or(cx.document().first_line(), |entry| entry.key_span);
    report
        .add(Severity::Warning, span, "Codex doesn't read this file, so it limits nothing")
        .note(format!("requirements count only in `{path}`, which an administrator installs"));
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn it_is_reported_in_a_project_and_in_the_codex_home() {
        check(
            r#"
            # ~/.codex/requirements.toml
            allowed_sandbox_modes = ["workspace-write"]
            ^^^^^^^^^^^^^^^^^^^^^ warning[ignored-requirements] limits nothing
            #  note: `/etc/codex/requirements.toml`
            # .codex/requirements.toml
            allowed_approval_policies = []
            ^^^^^^^^^^^^^^^^^^^^^^^^^ warning[ignored-requirements] limits nothing
            "#,
        );
    }
}
