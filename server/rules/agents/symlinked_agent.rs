use crate::analysis::{Context, FileKind, required};
use crate::codex::Change;
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "symlinked-agent",
    severity: "error",
    worst: Severity::Error,
    explanation: "An agent file is a symlink.

From Codex 0.149 such an agent is listed, but every spawn of it fails with \"agent type is currently not \
available\". A symlinked folder works, and so does a `config_file` that names the real file.

> agent type is currently not available",
    bad: r#"# .codex/agents/scout.toml -> ../../kept/scout.toml
# kept/scout.toml
name = "scout"
description = "Reads code."
developer_instructions = "Find what is asked for.""#,
    good: r#"# .codex/agents -> ../kept
# kept/scout.toml
name = "scout"
description = "Reads code."
developer_instructions = "Find what is asked for.""#,
    files: &[FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    if let Some((definition, _)) =
        cx.spawnable().filter(|(_, agent)| agent.is_link && cx.has(Change::SymlinkedAgentFails))
    {
        let span = required::name_span(cx);
        let link = code(&cx.setup.show(&cx.file().path));
        report
            .add(
                Severity::Error,
                span,
                format!("spawning {} fails: {link} is a symlink", code(&definition.name)),
            )
            .note("copy the file, link its whole folder, or name the real file in a `config_file`");
    }
}
