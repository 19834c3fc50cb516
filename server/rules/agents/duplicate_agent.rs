use crate::analysis::{Context, FileKind, Subject};
use crate::codex::discovery::StrayKind;
use crate::codex::roster::Definition;
use crate::fixes::{Fix, declaration};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Span;
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "duplicate-agent",
    severity: "error",
    worst: Severity::Error,
    explanation: "Two agents in one layer have the same name.

Codex keeps the first: `[agents.NAME]` tables, then files in sorted order. A table with no `config_file` \
doesn't adopt the file of its name, and so drops it. Across layers, the same name is no fault: the higher \
layer's agent replaces the lower's.

The fixes point such a table at the file, or name the agent after its file. Both are manual.

> Ignoring malformed agent role definition
> duplicate agent role name",
    bad: r#"# .codex/config.toml
[agents.scout]
description = "Reads code."
# .codex/agents/scout.toml
name = "scout"
description = "Reads code."
developer_instructions = "Find what is asked for.""#,
    good: r#"# .codex/config.toml
[agents.scout]
description = "Reads code."
config_file = "agents/scout.toml"
# .codex/agents/scout.toml
developer_instructions = "Find what is asked for.""#,
    files: &[FileKind::Config, FileKind::Agent, FileKind::Stray],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    match cx.subject {
        // A declared agent's finding is at its table.
        Subject::Agent(definition, _) if definition.declaration.is_none() => {
            report_duplicate(cx, report, definition, definition.place().span);
        }
        Subject::Stray(stray) if stray.kind == StrayKind::Loop => {
            let message = "Codex finds the same agents again and again: this link leads to a folder above it";
            report.add(Severity::Error, Span::at(0), message);
        }
        _ => cx
            .declared()
            .for_each(|(definition, table)| report_duplicate(cx, report, definition, table.entry.key_span)),
    }
}

fn report_duplicate(cx: &Context, report: &mut Report, definition: &Definition, span: Span) {
    let Some(first) = cx.setup.roster.rival(definition) else { return };
    let reason = format!("this layer already has an agent named {}", code(&definition.name));
    report
        .dropped(definition, span, &reason)
        .fixes(|| point_table_here(cx, first).or_else(|| name_after_file(cx)));
}

fn point_table_here(cx: &Context, first: &Definition) -> Option<Fix> {
    let table = first
        .declaration
        .as_ref()
        .filter(|table| table.path.is_none() && matches!(cx.subject, Subject::Agent(..)))?;
    declaration::point_at(cx, table, &cx.file().path)
}

fn name_after_file(cx: &Context) -> Option<Fix> {
    let stem = cx.file().stem();
    let edit = cx.document().set_string(&cx.root().get("name")?.item, &stem);
    cx.setup.agent(&stem).is_none().then(|| Fix::new(format!("Name it {}", code(&stem)), cx.file(), [edit]))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn another_fault_neither_hides_a_duplicate_nor_loses_its_fix() {
        check(
            r#"
            # .codex/agents/a.toml
            name = "scout"
                   ^^^^^^^ error[duplicate-agent] already has an agent named `scout`
            description = "d"
            developer_instructions = "i"
            color = "blue"
            ^^^^^ error[unknown-key] `color`
            #  fix: Remove `color`
            # .codex/agents/b.toml
            AGENT
            "#,
        );
    }

    #[test]
    fn the_later_file_is_dropped() {
        check(
            r#"
            # .codex/agents/a.toml
            AGENT
            # .codex/agents/team/b.toml
            name = " scout "
                   ^^^^^^^^^ error[duplicate-agent] already has an agent named `scout`
            #  note: the `scout` in .codex/agents/a.toml runs in its place
            #  fix: Name it `b`
            description = "d"
            developer_instructions = "i"
            "#,
        );
    }
}
