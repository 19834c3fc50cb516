use std::path::PathBuf;

use crate::analysis::key_faults::{self, KeyDiagnosis};
use crate::analysis::{Context, FileKind, Subject, required};
use crate::codex::agent::{Declaration, INSTRUCTIONS, is_blank};
use crate::codex::roster::Definition;
use crate::fixes::{BulkEdit, Fix, declaration, keys, translate};
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "missing-field",
    severity: "error",
    worst: Severity::Error,
    explanation: "An agent lacks its `name`, `description` or `developer_instructions`, or one is blank.

A file that Codex finds under `agents/` needs all three, though the description may come from a lower \
layer's agent of the same name. A file that `config_file` names needs only a description, in the file \
or in its table. `instructions` is another setting, and doesn't count.

Renaming `instructions` is unsafe, and so is lifting the field out of a table. Adding a field is manual, and so is \
pointing an `[agents.NAME]` table at `agents/NAME.toml`.

> Ignoring malformed agent role definition
> must define a description
> must define a non-empty
> must define `developer_instructions`
> cannot be blank",
    bad: r#"# .codex/agents/scout.toml
name = "scout"
description = "Reads code."
instructions = "Find what is asked for.""#,
    good: r#"# .codex/agents/scout.toml
name = "scout"
description = "Reads code."
developer_instructions = "Find what is asked for.""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    match cx.subject {
        Subject::Agent(definition, _) => {
            if definition.is_dropped() && !key_faults::is_foreign(cx) {
                check_file(cx, report, definition);
            }
        }
        _ => cx
            .declared()
            .for_each(|(definition, declaration)| check_table(cx, report, definition, declaration)),
    }
}

fn check_file(cx: &Context, report: &mut Report, definition: &Definition) {
    let root = cx.root();
    if let Some(table) = table_for(cx, definition) {
        let reason = format!(
            "it has no `name`, and {} has no `config_file` that leads to it",
            code(&format!("[agents.{}]", definition.name))
        );
        report
            .dropped(definition, cx.document().first_line(), &reason)
            .fixes(|| declaration::point_at(cx, table, &cx.file().path));
        return;
    }
    for field in required::FIELDS {
        let add = || add_field(cx, definition, &[field]);
        let matters = field != "name" || definition.declaration.is_none();
        if let Some(entry) = root.get(field).filter(|_| matters && is_blank(root, field)) {
            report.dropped(definition, entry.item.span, &format!("`{field}` is blank")).fixes(add);
        } else if !required::is_missing(cx, field) || is_supplied_by_another_fix(cx, field) {
            continue;
        } else if let Some(entry) = root.get("instructions").filter(|_| field == INSTRUCTIONS) {
            report
                .dropped(
                    definition,
                    entry.key_span,
                    &format!("it needs `{INSTRUCTIONS}`, and `instructions` doesn't count"),
                )
                .fixes(|| translate::fix(cx, &["instructions"], entry));
        } else {
            report
                .dropped(definition, cx.document().first_line(), &format!("it has no `{field}`"))
                .fixes(|| lift_from_table(cx, field).or_else(add));
        }
    }
}

/// The `[agents.NAME]` table that a file with no `name` was meant for: the one in its layer that is named after the
/// file, if that table has no file.
fn table_for<'a>(cx: &Context<'a>, definition: &Definition) -> Option<&'a Declaration> {
    let mut namesakes =
        required::is_missing(cx, "name").then(|| cx.setup.roster.namesakes(&definition.name))?;
    // A layer's tables come before its files.
    let first = namesakes.find(|other| other.layer == definition.layer)?;
    let is_for_this = |path: &PathBuf| first.file.is_none() && path.file_name() == cx.file().path.file_name();
    first.declaration.as_deref().filter(|table| table.path.as_ref().is_none_or(is_for_this))
}

fn is_supplied_by_another_fix(cx: &Context, field: &str) -> bool {
    key_faults::located(cx).any(|found| match &found.diagnosis {
        KeyDiagnosis::Wrapper => true,
        KeyDiagnosis::Value => found.path == ["instructions"] && field == INSTRUCTIONS,
        _ => found.stands_for(cx, field),
    })
}

/// Moves the field to the top level from a table that takes any key. Instructions are taken from any table, and other
/// fields only from under `[agents]`.
fn lift_from_table(cx: &Context, field: &str) -> Option<Fix> {
    let mut found = None;
    cx.root().walk(&mut |path, entry| {
        found =
            found.or((entry.key == field && (field == INSTRUCTIONS || path[0] == "agents")).then_some(entry))
    });
    Some(keys::relocate(cx, found?, &[field])?.classed(BulkEdit::Lift))
}

fn check_table(cx: &Context, report: &mut Report, definition: &Definition, declaration: &Declaration) {
    let path = ["agents", &declaration.entry.key, "description"];
    let blank = declaration
        .get("description")
        .filter(|entry| entry.item.as_str().is_some_and(|text| text.trim().is_empty()));
    // With a `config_file`, the finding is in that file. If that file is missing, it may well have the description.
    let has_none =
        !definition.is_described && declaration.get("config_file").is_none() && cx.file().is_fully_read();
    let (span, reason) = match blank {
        Some(entry) => (entry.item.span, "`description` is blank".to_owned()),
        None if has_none => {
            (declaration.entry.key_span, format!("{} has no `description`", code(&definition.name)))
        }
        None => return,
    };
    report.dropped(definition, span, &reason).fixes(|| {
        let namesakes = cx.setup.roster.namesakes(&definition.name);
        let mut files =
            namesakes.filter(|other| other.layer == definition.layer).filter_map(|other| other.file.as_ref());
        let adopted =
            files.next().filter(|agent| blank.is_none() && agent.root().get("description").is_some());
        let adopted = adopted.and_then(|agent| declaration::point_at(cx, declaration, &agent.file.path));
        adopted.or_else(|| add_field(cx, definition, &path))
    });
}

fn add_field(cx: &Context, definition: &Definition, path: &[&str]) -> Option<Fix> {
    let field = *path.last()?;
    let name = &definition.name;
    let text = match field {
        "name" => cx.file().stem(),
        "description" => format!("The {name} agent."),
        _ => format!("You are {name}."),
    };
    let edit = match path {
        ["name" | "description"] if cx.root().get(field).is_none() => {
            cx.document().insert_near_top(field, text.trim(), cx.root().get("name"))
        }
        _ => cx.document().put_string(path, text.trim())?,
    };
    Some(Fix::new(format!("Add `{field}`"), cx.file(), [edit]))
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn an_empty_file_lacks_all_three() {
        check(
            r#"
            # .codex/agents/scout.toml
            # To do.
            ^^^^^^^^ error[missing-field] no `name`
            #  fix: Add `name`
            ^^^^^^^^ error[missing-field] no `description`
            ^^^^^^^^ error[missing-field] no `developer_instructions`
            "#,
        );
    }

    #[test]
    fn a_table_and_the_file_of_its_name_are_joined() {
        let files = "# .codex/config.toml\n[agents.a]\ndescription = 'd'\n# .codex/agents/a.toml\ndeveloper_instructions = 'i'";
        check(&format!(
            "{files}\n^^^^^^^^^^^^^^^^^^^^^^^^^^^^ error[missing-field] `[agents.a]` has no `config_file`"
        ));
        assert_eq!(fixed(files, ""), "[agents.a]\ndescription = 'd'\nconfig_file = \"agents/a.toml\"\n");
    }

    #[test]
    fn a_name_goes_first_and_a_description_after_it() {
        let rest = "developer_instructions = \"Find it. Be brief.\"\n";
        assert_eq!(
            fixed(&format!("# .codex/agents/a.toml\n{rest}"), "`name`"),
            format!("name = \"a\"\n{rest}")
        );
        let named = format!("# .codex/agents/a.toml\nname = \"a\"\n{rest}");
        assert_eq!(
            fixed(&named, "`description`"),
            format!("name = \"a\"\ndescription = \"The a agent.\"\n{rest}")
        );
    }

    #[test]
    fn a_declared_file_needs_only_a_description_from_somewhere() {
        check(
            r#"
            # .codex/config.toml
            agents.a = { description = "d", config_file = "agents/a.toml" }
            [agents.b]
                    ^ error[missing-field] `b` has no `description`
            #  fix: Add `description`
            # .codex/agents/a.toml
            model = "gpt-6-luna"
            "#,
        );
    }
}
