use crate::analysis::{Context, FileKind};
use crate::codex::os::{UNELEVATED, WINDOWS_SANDBOX};
use crate::fixes::Fix;
use crate::rules::{Report, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "no-windows-sandbox",
    severity: "info",
    worst: Severity::Info,
    explanation: "On Windows, `workspace-write` runs as `read-only` until a sandbox is chosen.

Codex confines commands on Windows only with `windows.sandbox`, which its terminal interface offers to set up. \
Without it the parent and every agent ask before they write. On another system, `--os windows` shows what a \
teammate gets. The fix lets commands write, so it is never applied in bulk.",
    bad: r#"# os windows
# .codex/config.toml
sandbox_mode = "workspace-write""#,
    good: r#"# os windows
# .codex/config.toml
sandbox_mode = "workspace-write"
windows.sandbox = "unelevated""#,
    files: &[FileKind::Config],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let permissions = &cx.setup.permissions;
    let asked = permissions.sandbox.place.as_ref().filter(|_| permissions.lacks_sandbox);
    let Some(place) = asked.filter(|place| place.file.is_at(&cx.file().real)) else { return };
    let turn_on = || {
        let edit = cx.document().put_string(&WINDOWS_SANDBOX, UNELEVATED)?;
        Some(Fix::new("Set `windows.sandbox = \"unelevated\"`", cx.file(), [edit]))
    };
    report
        .add(Severity::Info, place.span, "on Windows this runs as `read-only`: `windows.sandbox` is not set")
        .fixes(turn_on);
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_read_only_agent_really_is_so_until_windows_has_a_sandbox() {
        check(
            r#"
            # os windows
            # .codex/config.toml
            sandbox_mode = "workspace-write"
                           ^^^^^^^^^^^^^^^^^ info[no-windows-sandbox] runs as `read-only`
            # .codex/agents/scout.toml
            AGENT
            sandbox_mode = "read-only"
            "#,
        );
    }

    #[test]
    fn other_systems_full_access_and_the_older_switch_are_quiet() {
        for (os, config) in [
            ("macos", "sandbox_mode = 'workspace-write'"),
            ("windows", "sandbox_mode = 'danger-full-access'"),
            ("windows", "sandbox_mode = 'workspace-write'\nwindows.sandbox = 'elevated'"),
        ] {
            check(&format!("# os {os}\n# only no-windows-sandbox\n# .codex/config.toml\n{config}"));
        }
    }
}
