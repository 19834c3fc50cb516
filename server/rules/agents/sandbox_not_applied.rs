use crate::analysis::key_faults;
use crate::analysis::{Context, FileKind};
use crate::codex::applies::PERMISSION_KEYS;
use crate::codex::permissions::SandboxMode;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Entry;
use crate::text::{code, plain};

pub const RULE: Rule = Rule {
    name: "sandbox-not-applied",
    severity: "warning",
    explanation: "An agent file asks for another sandbox or approval policy than its parent has.

On every release, a child gets its parent's, and `sandbox_mode`, `approval_policy` and \
`default_permissions` in an agent file do nothing. No key makes one agent read-only. What works is to \
start the whole session that way, with `codex --sandbox read-only` or in `config.toml`.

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
        if inherited.is_some_and(|parents| parents.item.same_as(&entry.item)) {
            continue;
        }
        let asked = entry.item.as_str();
        let (message, flag) = if entry.key == "approval_policy" {
            let parents = inherited.map_or(Some("on-request"), |entry| entry.item.as_str());
            if asked.is_some() && asked == parents {
                continue;
            }
            (
                format!("this does nothing: the agent gets the parent's approval policy{}", aside(parents)),
                "--ask-for-approval",
            )
        } else {
            let asked = if entry.key == "sandbox_mode" {
                asked
            } else {
                asked.and_then(SandboxMode::of_profile).map(SandboxMode::name)
            };
            let permissions = &cx.setup.permissions;
            let parents = (!permissions.has_custom_profile()).then(|| permissions.sandbox.value.name());
            if asked.is_some() && asked == parents {
                continue;
            }
            let outcome = asked
                .map_or("this does nothing".to_owned(), |mode| format!("this agent is not {}", plain(mode)));
            (format!("{outcome}: it gets the parent's sandbox{}", aside(parents)), "--sandbox")
        };
        report
            .add(Severity::Warning, entry.item.span, message)
            .note(format!(
                "only a whole session can be set, with `codex {flag}` or with `{}` in a config",
                entry.key
            ))
            .related(cx.setup.config.place(&[&entry.key]), "the parent's");
    }
}

fn aside(value: Option<&str>) -> String {
    value.map_or_else(String::new, |value| format!(", {}", code(value)))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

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
