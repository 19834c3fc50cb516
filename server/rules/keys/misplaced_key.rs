use crate::analysis::key_faults::{self, Cause, Located, REQUIRED};
use crate::analysis::{Context, FileKind};
use crate::codex::keys::Scope;
use crate::fixes::{Fix, keys};
use crate::rules::{Report, Rule};
use crate::syntax::{Form, dotted};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "misplaced-key",
    severity: "error or warning, by what Codex does",
    explanation: "A real key is under the wrong table, or under none.

In TOML, every key below a `[table]` header belongs to that table, so a line added at the end of a file \
is often not at the top level.

The fix moves the key. It is unsafe where the key decides a model, a price or a permission.",
    bad: r#"# .codex/config.toml
[features]
apps = false
model_verbosity = "low""#,
    good: r#"# .codex/config.toml
model_verbosity = "low"

[features]
apps = false"#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for found in key_faults::located(cx) {
        match &found.cause {
            Cause::Misplaced(home) => misplaced(cx, report, &found, home),
            Cause::Wrapper => {
                let reason = format!("an agent's keys go at the top level, not under {}", table(&found.path));
                report.refusal(found.entry.key_span, reason).fixes(|| unwrap(cx, &found));
            }
            _ => {}
        }
    }
}

fn table(path: &[&str]) -> String {
    code(&format!("[{}]", dotted(path)))
}

fn misplaced(cx: &Context, report: &mut Report, found: &Located, home: &[&str]) {
    let position = |path: &[&str]| match &path[..path.len() - 1] {
        [] => "at the top level".to_owned(),
        above => format!("under {}", table(above)),
    };
    let reason =
        format!("{} belongs {}, not {}", code(&found.entry.key), position(home), position(&found.path));
    let is_needed = cx.scope() == Scope::Agent
        && REQUIRED.contains(&home[0])
        && crate::rules::agents::missing_field::is_needed(cx, home[0]);
    let span = found.entry.key_span;
    let draft = if is_needed { report.refusal(span, reason) } else { report.key_fault(found, span, &reason) };
    draft.fixes(|| {
        let renamed = found.meant(cx).map(|meant| keys::rename(cx, &found.path, found.entry, meant));
        let moved = keys::relocate(cx, found.entry, home);
        // A key that opens its table was put there on purpose.
        let holder = cx.root().table(&found.path[..found.path.len() - 1]).filter(|_| found.path.len() > 1);
        let opens_table = holder.is_some_and(|holder| holder.entries[0].key == found.entry.key);
        if opens_table { [renamed, moved] } else { [moved, renamed] }.into_iter().flatten()
    });
}

/// Only the first table can lose its header: the keys of a later one would fall into the table above.
fn unwrap(cx: &Context, found: &Located) -> Option<Fix> {
    let inner = found.item.as_table().filter(|table| table.form == Form::Header)?;
    let is_first = cx.root().entries.iter().find(|entry| !entry.item.is_pair())?.key == found.entry.key;
    let is_flat = inner.entries.iter().all(|entry| entry.item.is_pair());
    let title = format!("Remove the {} header", table(&found.path));
    (is_first && is_flat)
        .then(|| Fix::new(title, cx.file(), [cx.document().remove_statement(found.item.span)]))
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
        let up = "# .codex/config.toml\n# Ours.\n[agents]\nmax_threads = 2\nmodel = \"gpt-6-sol\"";
        assert_eq!(fixed(up, "Move"), "# Ours.\nmodel = \"gpt-6-sol\"\n\n[agents]\nmax_threads = 2\n");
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
