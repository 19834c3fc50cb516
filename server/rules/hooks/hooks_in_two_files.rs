use rustc_hash::FxHashSet;

use crate::analysis::{Context, FileKind};
use crate::codex::hooks::trust::HookDefinition;
use crate::codex::hooks::{Group, Hook, HooksFile};
use crate::fixes::Fix;
use crate::fixes::hooks::write::{NewGroup, with_groups};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Language, Literal, difference};

pub const RULE: Rule = Rule {
    name: "hooks-in-two-files",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "One folder has hooks both in `config.toml` and in `hooks.json`.

Codex runs both sets, so a hook that is in both runs twice, and it prints a warning at every start.

The fix moves the config's hooks to `hooks.json`, less those that are there already. It is manual, because \
trust goes by file: a hook that has moved must be trusted again.",
    bad: r#"# .codex/config.toml
[[hooks.Stop]]
hooks = [{ type = "command", command = "make lint" }]
# .codex/hooks.json
{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}"#,
    good: r#"# .codex/hooks.json
{"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "make lint"}]}]}}"#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let has_hooks = |source: &&HooksFile| source.is_readable() && source.groups().next().is_some();
    let Some(inline) = cx.hooks_file().filter(has_hooks) else { return };
    let beside = cx.setup.hook_files.json.iter().filter(has_hooks).find(|json| json.layer == inline.layer);
    let Some((json, first)) = beside.zip(inline.groups().next()) else { return };
    let in_json: FxHashSet<u64> = json.hooks().map(|hook| HookDefinition::of(&hook).id()).collect();
    let has_duplicate = inline.hooks().any(|hook| in_json.contains(&HookDefinition::of(&hook).id()));
    let outcome = if has_duplicate { "Codex runs a hook twice" } else { "Codex warns at every start" };
    report
        .add(
            Severity::Warning,
            first.event.key_span,
            format!("{outcome}: this folder has hooks in `hooks.json` too"),
        )
        .related(json.hooks().next().map(|hook| hook.place()), "the other hooks")
        .fixes(|| move_to_json(cx, inline, json, &in_json));
}

fn move_to_json(cx: &Context, inline: &HooksFile, json: &HooksFile, in_json: &FxHashSet<u64>) -> Option<Fix> {
    let new_group = |group: Group| {
        let missing = group.hooks().filter(|hook| !in_json.contains(&HookDefinition::of(hook).id()));
        let fields = |hook: Hook| match Literal::copy(hook.handler, cx.document(), Language::Json) {
            Literal::Table(fields) => Some(fields),
            _ => None,
        };
        let matcher = group.matcher().map(Literal::string);
        NewGroup {
            event: group.event.key.to_string(),
            matcher,
            handlers: missing.filter_map(fields).collect(),
        }
    };

    let groups: Vec<_> = inline.groups().map(new_group).filter(|group| !group.handlers.is_empty()).collect();
    // What Codex ignores here would be lost on the way.
    let moved = with_groups(&json.file.document, &groups).filter(|_| inline.faults.is_empty())?;
    let events = inline.groups().filter(|group| group.index == 0).map(|group| group.event);
    let fix = Fix::new(
        "Move these hooks to `hooks.json`",
        cx.file(),
        events.flat_map(|event| cx.document().comment_out(event)),
    )
    .manual();
    Some(if groups.is_empty() {
        fix
    } else {
        fix.and(&json.file, difference(&json.file.document.text, &moved.text))
    })
}

#[cfg(test)]
mod tests {
    use crate::testing::{Fixture, check};

    #[test]
    fn the_hooks_that_json_lacks_are_moved_there() {
        let mut fixture = Fixture::new(
            r#"
            # .codex/config.toml
            [[hooks.Stop]]
            hooks = [{ type = 'command', command = 'a' }, { type = 'command', command = 'C:\b' }]
            # .codex/hooks.json
            {"hooks": {"Stop": [{"hooks": [{"command": "a", "type": "command"}]}]}}
            "#,
        );
        let found =
            fixture.findings().into_iter().find(|found| found.rule.name == "hooks-in-two-files").unwrap();
        fixture.assert_fixes_keep_their_promises(&found);
        assert!(found.message.starts_with("Codex runs a hook twice"));
        assert_eq!(
            found.fixes[0].changes[1].result().unwrap().trim_end(),
            r#"{"hooks": {"Stop": [{"hooks": [{"command": "a", "type": "command"}]}, { "hooks": [{ "type": "command", "command": "C:\\b" }] }]}}"#
        );
    }

    #[test]
    fn trust_in_the_config_is_not_a_hook() {
        check(
            r#"
            # .codex/config.toml
            hooks.state.x.enabled = true
            # .codex/hooks.json
            {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "a"}]}]}}
            "#,
        );
    }
}
