use crate::analysis::{Context, FileKind, Subject};
use crate::codex::discovery::StrayKind;
use crate::fixes::keys;
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "agent-not-loaded",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "A file looks like an agent and Codex doesn't read it, or an agent loads under another name.

Codex reads the files under `agents/` that end in `.toml`, in lower case, and those that a `config_file` \
names. A declared file's own `name` beats the name of its table.

The fix renames the table to the name that Codex uses. It is manual, since it may be the file's `name` that is wrong.

> unknown agent_type",
    bad: r#"# .codex/agents/scout.md
---
name: scout
---
Find what is asked for."#,
    good: r#"# .codex/agents/scout.toml
name = "scout"
description = "Reads code."
developer_instructions = "Find what is asked for.""#,
    files: &[FileKind::Config, FileKind::Stray],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    if let Subject::Stray(stray) = cx.subject {
        use StrayKind::{Markdown, OutsideAgents, Special, WrongExtension};
        if !matches!(stray.kind, WrongExtension | Markdown | OutsideAgents | Special) {
            return;
        }
        let reason = stray.kind.reason();
        report.add(
            Severity::Warning,
            cx.document().first_line(),
            format!("Codex doesn't load this: {reason}"),
        );
    }
    for (definition, table) in cx.declared().filter(|(definition, table)| definition.name != table.entry.key)
    {
        let (own, declared) = (definition.name.as_str(), table.entry.key.as_str());
        let is_free = cx.root().find(&["agents", own]).is_none();
        let rename = || keys::rename(cx, &["agents", declared], &table.entry, own);
        report
            .add(
                Severity::Warning,
                table.entry.key_span,
                format!("this agent loads as {}, not {}: its file's `name` wins", code(own), code(declared)),
            )
            .related(definition.place(), "the name that Codex uses")
            .fixes(|| is_free.then(rename));
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_file_beside_agents_counts_only_when_declared() {
        check(
            r#"
            # .codex/config.toml
            [agents.ranger]
                    ^^^^^^ warning[agent-not-loaded] loads as `scout`, not `ranger`
            #  fix: Rename to `scout`
            config_file = "roles/a.toml"
            # .codex/roles/a.toml
            AGENT
            # .codex/roles/b.toml
            name = "b"
            ^^^^^^^^^^ warning[agent-not-loaded] no `config_file` names it
            developer_instructions = "i"
            # .codex/agents/README.md
            Our agents.
            "#,
        );
    }
}
