use super::edits::remove;
use crate::analysis::{Context, FileKind};
use crate::codex::hooks::events;
use crate::fixes::Fix;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Edit;
use crate::text::{code, count};

pub const RULE: Rule = Rule {
    name: "hook-timeout",
    severity: "warning, or info for one that looks like milliseconds",
    worst: Severity::Warning,
    explanation: "Codex changes a hook's timeout, or it seems to be in the wrong unit.

`timeout` is in seconds, and 600 by default. Zero is not \"no limit\": Codex makes it 1. A `SessionEnd` or \
`Interrupt` hook gets 1 second by default and 3 at most, so longer work must be started in the background.

The fixes are manual. They remove a zero, or write the number of seconds.

> clamping SessionEnd hook timeout",
    bad: r#"# .codex/config.toml
[[hooks.Stop]]
hooks = [{ type = "command", command = "make lint", timeout = 0 }]"#,
    good: r#"# .codex/config.toml
[[hooks.Stop]]
hooks = [{ type = "command", command = "make lint" }]"#,
    files: &[FileKind::Config, FileKind::Hooks],
    needs_release: true,
    check,
};

/// From this timeout up, a round number is more likely meant as milliseconds than as hours.
const LIKELY_MILLISECONDS: i64 = 5_000;

fn check(cx: &Context, report: &mut Report) {
    for hook in cx.hooks_file().into_iter().flat_map(|source| source.hooks()) {
        let Some(entry) = hook.field("timeout").filter(|_| hook.skip(&cx.setup.facts).is_none()) else {
            continue;
        };
        let (span, longest) = (entry.item.span, events::longest_timeout(&hook.event.key));
        let set = |seconds: i64| {
            Fix::new(format!("Change to {seconds}"), cx.file(), [Edit::replace(span, seconds.to_string())])
        };
        match (entry.item.as_integer(), longest) {
            (Some(0), _) => {
                report
                    .add(
                        Severity::Warning,
                        span,
                        "Codex ends this hook after 1 second: a timeout of 0 is not \"no limit\"",
                    )
                    .fixes(|| longest.map(set).or_else(|| remove(cx, Some(hook.handler), entry)));
            }
            (Some(seconds), Some(longest)) if seconds > longest => {
                let event = code(&hook.event.key);
                report
                    .add(
                        Severity::Warning,
                        span,
                        format!("Codex ends this hook after {longest} seconds, the most for {event}"),
                    )
                    .note("start longer work in the background, or run it at `Stop`")
                    .fixes(|| [set(longest)]);
            }
            (Some(seconds), None) if seconds >= LIKELY_MILLISECONDS && seconds % 1000 == 0 => {
                let hours = count((seconds / 3600) as usize, "hour");
                report
                    .add(
                        Severity::Info,
                        span,
                        format!("`timeout` is in seconds, so Codex waits over {hours} for this hook"),
                    )
                    .fixes(|| [set(seconds / 1000)]);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn only_a_timeout_that_is_not_what_it_seems_is_reported() {
        check(
            r#"
            # .codex/hooks.json
            {"hooks": {"SessionEnd": [{"hooks": [
            {"type": "command", "command": "a", "timeout": 3},
            {"type": "command", "command": "a", "timeout": 20}
                                                           ^^ warning[hook-timeout] after 3 seconds
            #  fix: Change to 3
            ]}], "Stop": [{"hooks": [
            {"type": "command", "command": "a", "timeout": 3600},
            {"type": "command", "command": "a", "timeout": 30000},
                                                           ^^^^^ info[hook-timeout] over 8 hours
            #  fix: Change to 30
            {"type": "command", "command": "a", "timeout": 0}
                                                           ^ warning[hook-timeout] after 1 second
            #  fix: Remove `timeout`
            ]}]}}
            "#,
        );
    }
}
