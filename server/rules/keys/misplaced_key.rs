use crate::analysis::key_faults::{self, KeyDiagnosis, LocatedFault};
use crate::analysis::section::header;
use crate::analysis::{Context, FileKind, required};
use crate::fixes::{BulkEdit, Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, Form};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "misplaced-key",
    severity: "error or warning, by what Codex does",
    worst: Severity::Error,
    explanation: "A real key is under the wrong table, or under none.

In TOML, every key below a `[table]` header belongs to that table, so a line added at the end of a file \
is often not at the top level.

The fix moves the key, with its comment. It is unsafe for a `name`, `description` or `developer_instructions` that an \
agent lacks. Any other move changes what the key applies to, and is manual.

> invalid type: string \"…\", expected a boolean",
    bad: r#"# .codex/config.toml
[features]
apps = false
model_verbosity = "low""#,
    good: r#"# .codex/config.toml
model_verbosity = "low"

[features]
apps = false"#,
    files: &[FileKind::Config, FileKind::Requirements, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for found in key_faults::located(cx) {
        match &found.diagnosis {
            KeyDiagnosis::Misplaced(proper_path) => misplaced(cx, report, &found, proper_path),
            KeyDiagnosis::Wrapper => {
                let reason =
                    format!("an agent's keys go at the top level, not under {}", header(&found.path));
                report.refusal(found.entry.key_span, reason).fixes(|| remove_wrapper(cx, &found));
            }
            _ => {}
        }
    }
}

fn misplaced(cx: &Context, report: &mut Report, found: &LocatedFault, proper_path: &[&str]) {
    let position = |path: &[&str]| match &path[..path.len() - 1] {
        [] => "at the top level".to_owned(),
        above => format!("under {}", header(above)),
    };
    let reason = format!(
        "{} belongs {}, not {}",
        code(&found.entry.key),
        position(proper_path),
        position(&found.path)
    );
    let span = found.entry.key_span;
    let draft = match required::is_missing(cx, proper_path[0]) {
        true => report.refusal(span, reason),
        false => report.key_fault(found, span, &reason),
    };
    let advice = (found.path[0] == "projects")
        .then(|| "for that project alone, set it in its own `.codex/config.toml`".to_owned());
    draft.notes(advice).fixes(|| {
        let fix = keys::relocate(cx, found.entry, proper_path)?;
        Some(match found.path[0] {
            _ if required::is_missing(cx, proper_path[0]) => fix.classed(BulkEdit::Lift),
            "projects" => fix.manual(),
            _ => fix,
        })
    });
}

/// Only the first table can lose its header: the keys of a later one would fall into the table above.
fn remove_wrapper(cx: &Context, found: &LocatedFault) -> Option<Fix> {
    let inner = found.item.as_table().filter(|table| table.form == Form::Header)?;
    let is_first = cx.root().entries.iter().find(|entry| !entry.item.is_pair())?.key == found.entry.key;
    let mut edits = is_first.then(|| vec![cx.document().remove_statement(found.item.span)])?;
    // A dotted key needs no edit, but a subtable's header repeats the wrapper's name.
    let is_dotted = |entry: &Entry| entry.item.as_table().is_some_and(|table| table.form == Form::Dotted);
    for subtable in inner.entries.iter().filter(|entry| !entry.item.is_pair() && !is_dotted(entry)) {
        edits.extend(cx.document().rename_path(&[found.path[0], &subtable.key], &[&subtable.key])?);
    }
    Some(
        Fix::new(format!("Remove the {} header", header(&found.path)), cx.file(), edits)
            .classed(BulkEdit::Lift),
    )
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn a_needed_key_below_a_header_is_one_error() {
        check(
            r#"
            # .codex/agents/scout.toml
            name = "scout"
            description = "d"
            [features]
            apps = false
            developer_instructions = "i"
            ^^^^^^^^^^^^^^^^^^^^^^ error[misplaced-key] belongs at the top level, not under `[features]`
            #  fix: Move `developer_instructions` to the top level
            "#,
        );
    }

    #[test]
    fn a_key_moves_in_both_directions() {
        let up = "# .codex/config.toml\n# Ours.\n[features]\napps = false\nmodel = \"gpt-6-sol\"";
        assert_eq!(fixed(up, "Move"), "# Ours.\nmodel = \"gpt-6-sol\"\n\n[features]\napps = false\n");
        let down = "# .codex/config.toml\ndefault_subagent_model = \"gpt-6-luna\"\n[agents]\nmax_threads = 2";
        assert_eq!(
            fixed(down, "Move"),
            "[agents]\nmax_threads = 2\ndefault_subagent_model = \"gpt-6-luna\"\n"
        );
    }

    #[test]
    fn a_wrapping_table_is_one_error() {
        check(
            "# .codex/agents/scout.toml\n[agent]\n ^^^^^ error[misplaced-key] not under `[agent]`\n#  fix: Remove the\nAGENT",
        );
    }
}
