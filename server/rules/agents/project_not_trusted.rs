use std::path::Path;

use crate::analysis::{Context, FileKind, Subject};
use crate::codex::layers::Distrust;
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "project-not-trusted",
    severity: "warning",
    explanation: "Your Codex config doesn't trust this project, so Codex loads none of its config or agents.

Trust comes from a `[projects.\"PATH\"]` entry for the folder or for its repository's root. An entry for a \
folder above the root, or with a trailing slash, does nothing. One by way of a symlink counts only for a Codex that \
is given that path, so check the project by the same path. The project's files are still checked, \
as if it were trusted. With no user config at all, as in CI, trust is assumed.

There is no fix: trust is your decision, and Codex asks for it when it starts in the folder.",
    bad: r#"# ~/.codex/config.toml
[projects."{project}/"]
trust_level = "trusted"
# .codex/config.toml
model = "gpt-6.2-sol""#,
    good: r#"# ~/.codex/config.toml
[projects."{project}"]
trust_level = "trusted"
# .codex/config.toml
model = "gpt-6.2-sol""#,
    files: &[FileKind::Config, FileKind::Agent, FileKind::Hooks, FileKind::Stray],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let Some(distrust) = cx.layer().and_then(|layer| layer.distrust) else { return };
    // One finding speaks for the project, but an editor shows only the open file's.
    let is_distrusted =
        |subject: &Subject| subject.layer().is_some_and(|layer| cx.setup.layers[layer].distrust.is_some());
    let speaks_for_all = || {
        Subject::all(cx.setup).find(is_distrusted).is_some_and(|first| first.file().real == cx.file().real)
    };
    if cx.file().is_open || speaks_for_all() {
        let reason = distrust.reason();
        report
            .add(
                Severity::Warning,
                cx.document().first_line(),
                format!("Codex loads nothing from this project: {reason}"),
            )
            .notes(
                (distrust == Distrust::NoEntry)
                    .then(|| "Codex asks whether to trust a folder when you start it there".to_owned()),
            )
            .notes(entry_by_link(cx).filter(|_| distrust == Distrust::NoEntry));
    }
}

fn entry_by_link(cx: &Context) -> Option<String> {
    let (projects, root) = (cx.setup.config.merged.table(&["projects"])?, cx.setup.root.as_deref()?);
    let is_link = |path: &&Path| path.is_absolute() && *path != root && *cx.disk.real(path) == *root;
    let link = projects.entries.iter().map(|entry| Path::new(entry.key.as_str())).find(is_link)?;
    let link = code(&link.to_string_lossy());
    Some(format!("the entry for {link} counts only where Codex is given that path, as by `codex -C`"))
}
