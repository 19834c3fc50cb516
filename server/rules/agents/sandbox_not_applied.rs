use crate::analysis::{Context, FileKind, key_faults};
use crate::codex::applies::PERMISSION_KEYS;
use crate::codex::hooks::trust::HookTrust;
use crate::codex::permissions::SandboxMode;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Entry;
use crate::text::{code, plain};

pub const RULE: Rule = Rule {
    name: "sandbox-not-applied",
    severity: "warning; info where the hook guards the agent",
    worst: Severity::Warning,
    explanation: "An agent file asks for another sandbox or approval policy than its parent has.

On every release, a child gets its parent's, and `sandbox_mode`, `approval_policy` and \
`default_permissions` in an agent file do nothing. No key makes one agent read-only. What works is to \
start the whole session that way, with `codex --sandbox read-only` or in `config.toml`.

`codex-agents-lsp hook install` goes part of the way: it denies the patches of an agent that asks to be \
read-only. That is no sandbox, since the agent's commands can still write, so the finding stays, as info, and says so.

There is no fix: the key says what its author wants, and only the session can give that.",
    bad: r#"# .codex/agents/reviewer.toml
name = "reviewer"
description = "Reviews a change."
developer_instructions = "Change no file."
sandbox_mode = "read-only""#,
    good: r#"# .codex/config.toml
sandbox_mode = "read-only"
# .codex/agents/reviewer.toml
name = "reviewer"
description = "Reviews a change."
developer_instructions = "Change no file.""#,
    files: &[FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let is_valid = |entry: &&Entry| {
        !entry.item.is_broken() && key_faults::located(cx).all(|found| found.path[0] != entry.key.as_str())
    };
    for entry in PERMISSION_KEYS.iter().filter_map(|key| cx.root().get(key)).filter(is_valid) {
        let inherited = cx.setup.config.merged.get(&entry.key);
        // A profile may beat the parent's own `sandbox_mode`.
        if entry.key != "sandbox_mode" && inherited.is_some_and(|parents| parents.item.same_as(&entry.item)) {
            continue;
        }
        let (written, permissions) = (entry.item.as_str(), &cx.setup.permissions);
        let sandbox = (!permissions.has_custom_profile()).then(|| permissions.sandbox.value.name());
        let (asked, parents) = match entry.key.as_str() {
            "approval_policy" => (written, inherited.map_or(Some("on-request"), |it| it.item.as_str())),
            "sandbox_mode" => (written, sandbox),
            _ => (written.and_then(SandboxMode::of_profile).map(SandboxMode::name), sandbox),
        };
        if asked.is_some() && asked == parents {
            continue;
        }
        let is_approval = entry.key == "approval_policy";
        let is_read_only = !is_approval && asked == Some("read-only");
        let (blocked, hook_advice) = if is_read_only { patch_blocking(cx) } else { ("", None) };
        let message = match asked {
            _ if is_approval => "this does nothing: the agent gets the parent's approval policy".to_owned(),
            Some(mode) => format!("this agent is not {}: {blocked}it gets the parent's sandbox", plain(mode)),
            None => "this does nothing: it gets the parent's sandbox".to_owned(),
        };
        let parents = parents.map(|value| format!(", {}", code(value))).unwrap_or_default();
        let flag = if is_approval { "--ask-for-approval" } else { "--sandbox" };
        let severity = if blocked.is_empty() { Severity::Warning } else { Severity::Info };
        report
            .add(severity, entry.item.span, message + &parents)
            .note(format!(
                "only a whole session can be set, with `codex {flag}` or with `{}` in a config",
                entry.key
            ))
            .notes(hook_advice.map(str::to_owned))
            .caused_by(permissions.sandbox.value.name(), code(&entry.key))
            .related(cx.setup.config.place(&[&entry.key]), "the parent's");
    }
}

/// Where this tool's hook blocks a read-only agent's patches, a clause that says so. Otherwise an empty clause, and
/// advice.
fn patch_blocking(cx: &Context) -> (&'static str, Option<&'static str>) {
    let guards = cx.setup.patch_guards(cx.disk);
    if guards.iter().any(|trust| matches!(trust, HookTrust::Trusted | HookTrust::Unverified)) {
        ("its patches are blocked, but its commands can still write, as ", None)
    } else if guards.iter().any(|trust| matches!(trust, HookTrust::Unknown)) {
        ("its patches are blocked where the hook is trusted, but its commands can still write, as ", None)
    } else if guards.is_empty() {
        ("", Some("`codex-agents-lsp hook install` blocks its patches, though its commands can still write"))
    } else {
        (
            "",
            Some(
                "the hook would block its patches, but doesn't run: `codex-agents-lsp hook status` says why",
            ),
        )
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn it_points_to_the_hook_and_says_what_that_gives() {
        let agent = "# .codex/agents/scout.toml\nAGENT\nsandbox_mode = 'read-only'\n               ^^^^^^^^^^^ warning[sandbox-not-applied]";
        check(&format!(
            "{agent} not read-only: it gets\n#  note: `codex-agents-lsp hook install` blocks its patches"
        ));
        let hook = "# .codex/config.toml\nhooks.PreToolUse = [{ hooks = [{ type = 'command', command = 'codex-agents-lsp hook' }] }]";
        check(&format!(
            "{} patches are blocked where the hook is trusted, but its commands can still write\n{hook}",
            agent.replace("warning", "info")
        ));
    }

    #[test]
    fn only_a_difference_from_the_parent_is_reported() {
        check(
            r#"
            # .codex/config.toml
            approval_policy = "never"
            # .codex/agents/scout.toml
            AGENT
            sandbox_mode = "workspace-write"
            default_permissions = ":read-only"
                                  ^^^^^^^^^^^^ warning[sandbox-not-applied] this agent is not read-only: it gets the parent's sandbox, `workspace-write`
            approval_policy = "untrusted"
                              ^^^^^^^^^^^ warning[sandbox-not-applied] the parent's approval policy, `never`
            "#,
        );
    }
}
