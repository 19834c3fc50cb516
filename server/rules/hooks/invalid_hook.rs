use crate::analysis::{Context, FileKind, Subject};
use crate::codex::hooks::{COMMAND, HOOKS};
use crate::codex::keys::{Effect, Fault, Problem};
use crate::fixes::hooks::{for_fault, intent};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, Item, Span, Step};
use crate::text::{code, list};

pub const RULE: Rule = Rule {
    name: "invalid-hook",
    severity: "error in a config, warning in `hooks.json`",
    worst: Severity::Error,
    explanation: "Hooks have a shape, type or word that Codex can't read.

In a config that stops Codex. In `hooks.json` it costs every hook of the file, and so does a top-level key \
other than `hooks` and `description`. Codex wants three levels: `hooks` holds events, an event lists groups, \
and a group has a `matcher` and a list of `hooks`, each with a `type`.

The fixes keep each command and nest it that way. They are unsafe, because they change what runs.",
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
        let is_bare_event = fault.problem == Problem::UnknownKey && intent::event(cx, &entry.key).is_some();
        if is_bare_event && std::mem::replace(&mut has_reported_bare_event, true) {
            continue;
        }
        let (span, reason) = match is_bare_event {
            true => (entry.key_span, "events belong under a top-level `hooks`".to_owned()),
            false => describe(cx, fault, entry, item),
        };
        // A higher layer's list hides this one from the check at Codex's start, but not from the reading of hooks.
        let draft = match cx.subject {
            Subject::Config(config) if config.faults.contains(fault) => report.refusal(span, reason),
            _ => report.add(Severity::Warning, span, format!("Codex loads no hook from this file: {reason}")),
        };
        draft.in_doubt(cx.setup.facts.keys_doubt).fixes(|| for_fault(cx, fault));
    }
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
    match (&fault.problem, &fault.path[..]) {
        (Problem::UnknownKey, _) => {
            (entry.key_span, format!("its keys are `hooks` and `description`, not {name}"))
        }
        (Problem::WrongType { .. }, [_]) if entry.key == HOOKS => {
            (value, format!("`hooks` must be a table of events, not {found}"))
        }
        (Problem::WrongType { .. }, [_, _] | [_, _, _]) => {
            (value, format!("{name} must be a list of groups, each with a list of `hooks`"))
        }
        (Problem::WrongType { .. }, _) if entry.key == HOOKS => (
            value,
            format!("a group's `hooks` must be a list of tables, each with a `type` and a `{COMMAND}`"),
        ),
        (Problem::WrongType { expected }, _) if expected.starts_with(found) => {
            (value, format!("{name} must be {expected}"))
        }
        (Problem::WrongType { expected }, _) => (value, format!("{name} must be {expected}, not {found}")),
        (Problem::WrongWord { words }, _) => {
            let working = words.iter().filter(|word| !["prompt", "agent"].contains(&word.as_str()));
            (value, format!("{name} must be {}", list(working.map(|word| code(word)), "or")))
        }
        (Problem::MissingKey { key }, _) => (value, format!("this hook needs {}", code(key))),
        (Problem::TwoNames { new_name }, _) => (entry.key_span, format!("{} is set twice", code(new_name))),
        _ => (entry.key_span, format!("{name} is not valid here")),
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    const NESTED: &str =
        "[[hooks.Stop]]\n\n[[hooks.Stop.hooks]]\ntype = \"command\"\ncommand = \"make lint\"\n";

    #[test]
    fn a_config_stops_codex_and_hooks_json_only_loses_its_hooks() {
        check(
            r#"
            # .codex/config.toml
            hooks.Stop = [{ hooks = [{ cmd = "make lint" }] }]
                                     ^^^^^^^^^^^^^^^^^^^^^ error[invalid-hook] Codex won't start: this hook needs `type`
            #  fix: Nest it
            # pkg/.codex/config.toml
            # ~/.codex/hooks.json
            {"version": 1, "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "a", "timeout": "9"}]}]}}
             ^^^^^^^^^ warning[invalid-hook] no hook from this file: its keys are `hooks` and `description`, not `version`
            #  fix: Remove `version`
                                                                                                        ^^^ warning[invalid-hook] not a string
            #  fix: Write `timeout` as Codex wants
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
    fn every_guessed_shape_of_a_config_is_nested() {
        for text in [
            "[[hooks]]\nevent = 'Stop'\ncommand = \"make lint\"",
            "[[hooks]]\ntype = 'on_stop'\nrun = ['make', 'lint']",
            "[hooks.Stop]\ncommand = 'make'\nargs = ['lint']",
            "[[hooks.Stop.hooks]]\ncommand = \"make lint\"",
            "[[hooks.Stop]]\n[hooks.Stop.hooks]\ntype = 'shell'\ncommand = \"make lint\"",
            "[[hooks.Stop]]\nhooks = [\"make lint\"]",
        ] {
            assert_eq!(fixed(&format!("# .codex/config.toml\n{text}"), "Nest"), NESTED, "{text}");
        }
    }

    #[test]
    fn nesting_keeps_comments_and_the_neighbours() {
        let text = "[[hooks]] # lint\nevent = 'Stop'\n# quick\ncommand = \"make lint\"\n\n# Ours\n[tui]\n";
        assert_eq!(
            fixed(&format!("# .codex/config.toml\n{text}"), "Nest"),
            format!("# lint\n# quick\n{NESTED}\n# Ours\n[tui]\n")
        );
    }

    #[test]
    fn json_is_wrapped_and_merged_in_its_own_layout() {
        let json = |text: &str, title| fixed(&format!("# .codex/hooks.json\n{text}"), title);
        assert_eq!(
            json("{\n    \"Stop\": [],\n    \"PreToolUse\": []\n}", "under `hooks`"),
            "{\n    \"hooks\": {\n        \"Stop\": [],\n        \"PreToolUse\": []\n    }\n}\n"
        );
        assert_eq!(
            json(
                r#"{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "a"}]}], "Stop": [{"command": "b"}]}}"#,
                "Merge"
            ),
            "{\"hooks\": { \"Stop\": [{ \"hooks\": [{ \"type\": \"command\", \"command\": \"a\" }, { \"type\": \"command\", \"command\": \"b\" }] }] }}\n"
        );
    }

    #[test]
    fn a_hook_that_is_switched_off_is_not_brought_to_life() {
        let found = crate::testing::Fixture::new(
            "# .codex/config.toml\n[[hooks]]\nevent = 'Stop'\ncommand = 'a'\nenabled = false",
        )
        .findings();
        assert_eq!(
            found.iter().map(|finding| (finding.rule.name, finding.fixes.len())).collect::<Vec<_>>(),
            [("invalid-hook", 0)]
        );
    }
}
