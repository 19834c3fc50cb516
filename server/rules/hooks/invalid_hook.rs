use super::edits::{events, remove, respell};
use crate::analysis::{Context, FileKind, Subject};
use crate::codex::hooks::{COMMAND, HOOKS};
use crate::codex::keys::{Effect, Fault, FaultKind};
use crate::fixes::{BulkEdit, Fix, keys, retype};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Brackets, Entry, Item, Language, Literal, Span, Step};
use crate::text::{code, list, only_near};

pub const RULE: Rule = Rule {
    name: "invalid-hook",
    severity: "error in a config, warning in `hooks.json`",
    worst: Severity::Error,
    explanation: "Hooks have a shape, type or word that Codex can't read.

In a config that stops Codex. In `hooks.json` it costs every hook of the file, and so does a top-level key \
other than `hooks` and `description`. Codex wants three levels: `hooks` holds events, an event lists groups, \
and a group has a `matcher` and a list of `hooks`, each with a `type`.

Giving a value its type is safe, and correcting a typo in a word is unsafe. The other fixes are manual.

> failed to parse hooks config
> expected struct HooksToml",
    bad: r#"# .codex/config.toml
[[hooks]]
event = "Stop"
command = "make lint""#,
    good: r#"# .codex/config.toml
[[hooks.Stop]]

[[hooks.Stop.hooks]]
type = "command"
command = "make lint""#,
    files: &[FileKind::Config, FileKind::Hooks],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let Some(source) = cx.hooks_file() else { return };
    let mut has_reported_bare_event = false;
    for fault in source.faults.iter().filter(|fault| fault.effect != Effect::Ignored) {
        let Some((entry, item)) = cx.root().follow(&fault.path) else { continue };
        let is_bare_event = fault.kind == FaultKind::UnknownKey && is_event(cx, entry);
        if is_bare_event && std::mem::replace(&mut has_reported_bare_event, true) {
            continue;
        }
        let (span, reason) = match is_bare_event {
            true => (entry.key_span, "events belong under a top-level `hooks`".to_owned()),
            false => describe(cx, fault, entry, item),
        };
        // If a higher layer replaces this list, Codex starts, but still fails to read this file's hooks.
        let draft = match cx.subject {
            Subject::Config(config) if config.faults.contains(fault) => report.refusal(span, reason),
            _ => report.add(Severity::Warning, span, format!("Codex loads no hook from this file: {reason}")),
        };
        let is_shape = matches!(fault.kind, FaultKind::WrongType { .. }) && fault.path.len() < 5;
        draft
            .in_doubt(cx.setup.facts.keys_doubt)
            .notes(is_shape.then(|| shape_that_works(cx).to_owned()))
            .fixes(|| fix(cx, fault, entry, item));
    }
}

fn is_event(cx: &Context, entry: &Entry) -> bool {
    only_near(&entry.key, events(cx)).is_some()
}

fn shape_that_works(cx: &Context) -> &'static str {
    match cx.document().language {
        Language::Toml => {
            "write `[[hooks.EVENT]]`, and below it `[[hooks.EVENT.hooks]]` with `type = \"command\"` and a `command`"
        }
        Language::Json => r#"write `"hooks": {"EVENT": [{"hooks": [{"type": "command", "command": "…"}]}]}`"#,
    }
}

fn fix(cx: &Context, fault: &Fault, entry: &Entry, item: &Item) -> Option<Fix> {
    match &fault.kind {
        FaultKind::UnknownKey if is_event(cx, entry) => move_events_under_hooks(cx),
        FaultKind::UnknownKey if item.as_table().is_some() => respell(cx, fault, entry),
        FaultKind::UnknownKey => remove(cx, None, entry).filter(|_| item.as_array().is_none()),
        FaultKind::WrongType { .. } if fault.path.len() > 3 && entry.key != HOOKS => {
            retype::fix(cx, &Step::keys(&fault.path), entry, item)
        }
        FaultKind::WrongWord { words } => {
            let word = only_near(item.as_str()?, words.iter().map(String::as_str))?;
            Some(keys::change_to(cx, item, word).classed(BulkEdit::Respelling))
        }
        _ => None,
    }
}

/// For a `hooks.json` that has its events at the top, and no `hooks`.
fn move_events_under_hooks(cx: &Context) -> Option<Fix> {
    let document = cx.document();
    let copy = |entry: &Entry| (entry.key.to_string(), Literal::copy(&entry.item, document));
    let (events, rest): (Vec<_>, Vec<_>) = cx.root().entries.iter().partition(|entry| is_event(cx, entry));
    let hooks = (HOOKS.to_owned(), Literal::Table(events.into_iter().map(copy).collect()));
    let whole = Literal::Table(rest.into_iter().map(copy).chain([hooks]).collect());
    let edit = document.replace_with(Brackets::root(document)?.span, &whole);
    let fix = Fix::new("Move the events under `hooks`", cx.file(), [edit]);
    cx.root().get(HOOKS).is_none().then(|| fix.classed(BulkEdit::RemovalOrMove))
}

fn describe(cx: &Context, fault: &Fault, entry: &Entry, item: &Item) -> (Span, String) {
    let name = code(&entry.key);
    let is_one_line = !cx.document().slice(item.span).contains('\n');
    let is_listed = matches!(fault.path.last(), Some(Step::Index(_)));
    let value = if is_one_line {
        item.span
    } else if is_listed {
        Span::new(item.span.start, cx.document().lines_of(Span::at(item.span.start)).end)
    } else {
        entry.key_span
    };
    let found = item.type_name();
    match (&fault.kind, &fault.path[..]) {
        (FaultKind::UnknownKey, _) => {
            (entry.key_span, format!("its keys are `hooks` and `description`, not {name}"))
        }
        (FaultKind::WrongType { .. }, [_]) if entry.key == HOOKS => {
            (value, format!("`hooks` must be a table of events, not {found}"))
        }
        (FaultKind::WrongType { .. }, [_, _] | [_, _, _]) => {
            (value, format!("{name} must be a list of groups, each with a list of `hooks`"))
        }
        (FaultKind::WrongType { .. }, _) if entry.key == HOOKS => (
            value,
            format!("a group's `hooks` must be a list of tables, each with a `type` and a `{COMMAND}`"),
        ),
        (FaultKind::WrongType { expected }, _) if expected.starts_with(found) => {
            (value, format!("{name} must be {expected}"))
        }
        (FaultKind::WrongType { expected }, _) => (value, format!("{name} must be {expected}, not {found}")),
        (FaultKind::WrongWord { words }, _) => {
            let working = words.iter().filter(|word| !["prompt", "agent"].contains(&word.as_str()));
            (value, format!("{name} must be {}", list(working.map(|word| code(word)), "or")))
        }
        (FaultKind::MissingKey { key }, _) => (value, format!("this hook needs {}", code(key))),
        (FaultKind::TwoNames { new_name }, _) => (entry.key_span, format!("{} is set twice", code(new_name))),
        _ => (entry.key_span, format!("{name} is not valid here")),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn a_config_stops_codex_and_hooks_json_only_loses_its_hooks() {
        check(
            r#"
            # .codex/config.toml
            hooks.Stop = [{ hooks = [{ cmd = "make lint" }] }]
                                     ^^^^^^^^^^^^^^^^^^^^^ error[invalid-hook] Codex won't start: this hook needs `type`
            # pkg/.codex/config.toml
            # ~/.codex/hooks.json
            {"version": 1, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "a", "timeout": "9"}]}]}}
             ^^^^^^^^^ warning[invalid-hook] no hook from this file: its keys are `hooks` and `description`, not `version`
            #  fix: Remove `version`
                                                                                                        ^^^ warning[invalid-hook] not a string
            #  fix: Make it a number
            "#,
        );
    }

    #[test]
    fn a_list_that_a_higher_layer_hides_does_not_stop_codex() {
        check(
            r#"
            # ~/.codex/config.toml
            hooks.Stop = "make lint"
                         ^^^^^^^^^^^ warning[invalid-hook] no hook from this file
            # .codex/config.toml
            hooks.Stop = []
            "#,
        );
    }

    #[test]
    fn null_and_an_empty_list_are_fine_in_json() {
        check(
            r#"# .codex/hooks.json
{"description": null, "hooks": {"Stop": [{"matcher": null, "hooks": [{"type": "command", "command": "a", "timeout": null}]}]}}
# pkg/.codex/hooks.json
{"hooks": []}"#,
        );
    }

    #[test]
    fn a_shape_that_codex_cannot_read_is_told_the_one_that_works() {
        check(
            "# .codex/config.toml\n[hooks]\nStop = 'make lint'\n       ^^^^^^^^^^^ error[invalid-hook] list of groups\n\
             #  note: `[[hooks.EVENT.hooks]]`",
        );
    }

    #[test]
    fn json_is_wrapped_in_its_own_layout() {
        let json = |text: &str, title| fixed(&format!("# .codex/hooks.json\n{text}"), title);
        assert_eq!(
            json("{\n    \"Stop\": [],\n    \"PreToolUse\": []\n}", "under `hooks`"),
            "{\n    \"hooks\": {\n        \"Stop\": [],\n        \"PreToolUse\": []\n    }\n}\n"
        );
    }
}
