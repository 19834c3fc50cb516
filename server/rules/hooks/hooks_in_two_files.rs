use rustc_hash::FxHashSet;

use crate::analysis::{Context, FileKind};
use crate::codex::hooks::{Hook, HooksFile};
use crate::rules::{Report, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "hooks-in-two-files",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "One folder has hooks both in `config.toml` and in `hooks.json`.

Codex runs both sets, so a hook that is in both runs twice, and it prints a warning at every start. Trust goes by \
file, so a hook that you move must be trusted again.

> loading hooks from both",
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

fn check<'a>(cx: &Context<'a>, report: &mut Report) {
    let has_hooks = |source: &&HooksFile| source.is_readable() && source.groups().next().is_some();
    let Some(inline) = cx.hooks_file().filter(has_hooks) else { return };
    let beside = cx.setup.hook_files.json.iter().filter(has_hooks).find(|json| json.layer == inline.layer);
    let Some((json, first)) = beside.zip(inline.groups().next()) else { return };
    let identity = |hook: Hook<'a>| Some((hook.event.key.as_str(), hook.matcher(), hook.command()?));
    let in_json: FxHashSet<_> = json.hooks().filter_map(identity).collect();
    let has_duplicate = inline.hooks().filter_map(identity).any(|hook| in_json.contains(&hook));
    let outcome = if has_duplicate { "Codex runs a hook twice" } else { "Codex warns at every start" };
    report
        .add(
            Severity::Warning,
            first.event.key_span,
            format!("{outcome}: this folder has hooks in `hooks.json` too"),
        )
        .related(json.hooks().next().map(|hook| hook.place()), "the other hooks")
        .note("keep them in one of the two files, and trust again each hook that has moved");
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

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
