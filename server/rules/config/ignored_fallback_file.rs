use crate::analysis::section::Section;
use crate::analysis::{Context, FileKind};
use crate::codex::Change;
use crate::fixes::keys;
use crate::rules::{Report, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "ignored-fallback-file",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "An entry of `project_doc_fallback_filenames` is a path or a pattern, so Codex never reads that file.

Codex looks for these names in each folder from the project's root down to the working folder, where there is no \
`AGENTS.md`. From 0.156 it skips an entry with a folder in it.

The fix takes off a leading `./`. For a file in another folder, link to it or name it in `AGENTS.md`.",
    bad: r#"# .codex/config.toml
project_doc_fallback_filenames = ["./CLAUDE.md"]"#,
    good: r#"# .codex/config.toml
project_doc_fallback_filenames = ["CLAUDE.md"]"#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let Some(list) = Section::root(cx).get("project_doc_fallback_filenames") else { return };
    for item in list.item.as_array().unwrap_or_default() {
        let name = item.as_str().unwrap_or_default().trim();
        let found = match name {
            _ if name.contains('*') => "a pattern",
            _ if name.contains(['/', '\\']) && cx.has(Change::FallbackNamesOnly) => "a path",
            _ => continue,
        };
        let bare = name.strip_prefix("./").filter(|bare| !bare.contains(['/', '\\', '*']));
        report
            .add(
                Severity::Warning,
                item.span,
                format!("Codex never reads this: it takes a file's name, not {found}"),
            )
            .notes(
                bare.is_none()
                    .then(|| "make `AGENTS.md` a link to the file, or name the file in it".to_owned()),
            )
            .fixes(|| Some(keys::change_to(cx, item, bare?)));
    }
}
