use crate::analysis::{Context, FileKind, policy};
use crate::codex::layers::LayerKind;
use crate::rules::{Report, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "limit-not-held",
    severity: "warning; info where the hook is not installed",
    worst: Severity::Warning,
    explanation: "`[policy]` has a limit on a running session, and the hook that holds it is missing or misses calls.

Only this tool's hook holds `max_limit_used`, `max_run_cost`, `max_task_cost` and `max_depth`. For the first three it \
must see every tool call. An entry that names only shell commands, patches and spawns lets follow-ups and MCP tools \
pass. `codex-agents-lsp hook install` adds the hook or replaces such an entry, and you then review it in Codex's \
`/hooks`. A missing hook is reported only where your own config is read.",
    bad: r#"# .codex/agents-lsp.toml
[policy]
max_limit_used = 80
# .codex/hooks.json
{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "codex-agents-lsp hook"}]}]}}"#,
    good: r#"# .codex/agents-lsp.toml
[policy]
max_limit_used = 80
# .codex/hooks.json
{"hooks": {"PreToolUse": [{"matcher": ".*", "hooks": [{"type": "command", "command": "codex-agents-lsp hook"}]}]}}"#,
    files: &[FileKind::Settings],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let setup = cx.setup;
    let own_limits = policy::limits(cx).iter().filter(|limit| limit.place.file.is_at(&cx.file().real));
    let mut brakes = own_limits.filter_map(|limit| Some((limit.brake()?.0, limit.place.span)));
    // One `hook install` settles every limit, so only the first is reported.
    if let Some(hook) = setup.hook_missing_calls() {
        let Some((brake, span)) = brakes.find(|(brake, _)| brake.needs_every_call()) else { return };
        report
            .add(Severity::Warning, span, format!("the hook sees too few calls to hold `{}`", brake.key()))
            .note(format!("install it again: `{}`", setup.install_command(&hook)))
            .related(hook.place(), "the hook");
    } else if let Some((brake, span)) = brakes.next()
        && setup.layers.iter().any(|layer| layer.kind == LayerKind::User)
        && setup.hooks().all(|hook| hook.own_program().is_none())
        && setup.deployed_hooks().is_empty()
    {
        report
            .add(Severity::Info, span, format!("nothing holds `{}`: the hook is not installed", brake.key()))
            .note("`codex-agents-lsp hook install` adds it");
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_limit_needs_the_hook() {
        check(
            r#"
            # ~/.codex/config.toml
            model = "gpt-6.2-sol"
            # .codex/agents-lsp.toml
            [policy]
            max_depth = 1
            ^^^^^^^^^ info[limit-not-held] the hook is not installed
            max_run_cost = 2
            "#,
        );
    }
}
