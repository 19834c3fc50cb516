use rustc_hash::FxHashSet;

use super::edits::{self, nest, remove, respell};
use crate::analysis::{Context, FileKind};
use crate::codex::Change;
use crate::codex::hooks::{COMMAND, Group, HOOKS, Hook, HooksFile, MATCHER, Skip, events};
use crate::codex::keys::{Effect, Fault, Scope};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, Step};
use crate::text::{code, list, only_near};

pub const RULE: Rule = Rule {
    name: "ignored-hook",
    severity: "warning; info where the `hooks` feature is off; hint for a label",
    worst: Severity::Warning,
    explanation: "Codex reads the file, but never runs this hook or ignores one of its settings.

It says nothing of an event that it doesn't know, such as `session_start` for `SessionStart`, or of a \
`command` that is straight under its event and not in a group's `hooks`. It skips `prompt` and `agent` \
hooks, an empty command, `async` before 0.148, and `onFailure = \"block\"` where nothing waits for the hook.

Renaming an event or key that is one typo from Codex's is unsafe. Nesting a hook is manual, and so is removing a key.

> skipping prompt hook
> skipping empty hook command
> skipping async hook",
    bad: r#"# .codex/config.toml
[[hooks.Stop]]
type = "command"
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

const NEVER_RUNS: &str = "Codex never runs this hook";

/// Keys that people add for the reader, since JSON has no comments.
const LABELS: [&str; 6] = ["name", "id", "description", "comment", "note", "title"];

fn check(cx: &Context, report: &mut Report) {
    let Some(source) = cx.hooks_file() else { return };
    check_unknown_keys(cx, report, source);
    for group in source.groups() {
        if group.item.as_table().is_some_and(|table| table.entries.iter().all(|entry| entry.key == MATCHER)) {
            report.add(Severity::Warning, group.item.span, "this group runs nothing: it has no `hooks`");
        }
        group.hooks().for_each(|hook| check_handler(cx, report, &hook));
    }
    if let Some((first, flag)) =
        source.groups().flat_map(Group::hooks).next().zip(cx.setup.hooks_turned_off())
    {
        report
            .add(
                Severity::Info,
                first.event.key_span,
                "Codex runs none of these hooks: the `hooks` feature is off",
            )
            .related(flag, "turned off here");
    }
}

fn check_unknown_keys(cx: &Context, report: &mut Report, source: &HooksFile) {
    // A group gets one finding: `invalid-hook`'s if Codex can't read it, or else one for the first key that should be
    // under its `hooks`. A group's path has three steps: `hooks`, the event and an index.
    let (unknown, unreadable): (Vec<_>, Vec<_>) =
        source.faults.iter().partition(|fault| fault.effect == Effect::Ignored);
    let mut reported: FxHashSet<&[Step]> =
        unreadable.iter().filter_map(|fault| fault.path.get(..3)).collect();
    let located = || unknown.iter().filter_map(|&fault| Some((fault, cx.root().follow(&fault.path)?.0)));
    for (fault, entry) in located().filter(|(fault, _)| fault.path.len() == 4) {
        let has_hooks =
            cx.root().follow(&fault.path[..3]).and_then(|(_, it)| it.as_table()?.get(HOOKS)).is_some();
        let is_list = entry.item.as_array().is_some() && !has_hooks && entry.key != COMMAND;
        let reason = match entry.key.as_str() {
            _ if is_list => format!("a group's list is `hooks`, not {}", code(&entry.key)),
            COMMAND | "server" | "prompt" => {
                format!("{} must be inside the group's `hooks`", code(&entry.key))
            }
            _ => continue,
        };
        if reported.insert(&fault.path[..3]) {
            report
                .add(Severity::Warning, entry.key_span, format!("{NEVER_RUNS}: {reason}"))
                .fixes(|| if is_list { respell(cx, fault, entry) } else { nest(cx, &fault.path[..3]) });
        }
    }
    for (fault, entry) in located() {
        match fault.path.get(..3) {
            None => unknown_event(cx, report, fault, entry),
            Some(group) if !reported.contains(group) => unknown_setting(cx, report, fault, entry),
            Some(_) => {}
        }
    }
}

fn is_label(entry: &Entry) -> bool {
    LABELS.contains(&entry.key.as_str()) || entry.key.starts_with(['_', '$', '/'])
}

/// `needs Codex 0.150`, if a later release has the key.
fn release_needed(cx: &Context, fault: &Fault) -> Option<String> {
    let (first, _) =
        cx.keys().lifetime(&Step::keys(&fault.path)).filter(|(first, _)| first > cx.release())?;
    Some(format!("needs Codex {}", first.short()))
}

fn unknown_event(cx: &Context, report: &mut Report, fault: &Fault, entry: &Entry) {
    let name = code(&entry.key);
    if let Some(needs) = release_needed(cx, fault) {
        report.add(Severity::Warning, entry.key_span, format!("{NEVER_RUNS}: {name} {needs}"));
        return;
    }
    let meant = only_near(&entry.key, edits::events(cx));
    let holds_hooks = meant.is_some() || entry.item.as_array().is_some() || entry.item.as_table().is_some();
    let (severity, outcome) = match (is_label(entry), holds_hooks) {
        (true, false) => (Severity::Hint, "Codex ignores this"),
        (_, false) => (Severity::Warning, "Codex ignores this"),
        (_, true) => (Severity::Warning, NEVER_RUNS),
    };
    let note = match meant {
        Some(event) => format!("Codex calls it `{event}`"),
        None => format!("its events are {}", list(edits::events(cx).map(code), "and")),
    };
    report
        .add(severity, entry.key_span, format!("{outcome}: {name} is not a hook event"))
        .notes((severity == Severity::Warning).then_some(note))
        .fixes(|| respell(cx, fault, entry));
}

fn unknown_setting(cx: &Context, report: &mut Report, fault: &Fault, entry: &Entry) {
    let name = code(&entry.key);
    let holder = cx.root().follow(&fault.path[..fault.path.len() - 1]).map(|(_, holder)| holder);
    let is_in_group = fault.path.len() == 4;
    let flag = entry.item.as_bool();
    let says_it_runs =
        matches!((entry.key.as_str(), flag), ("enabled", Some(true)) | ("disabled", Some(false)));
    if is_label(entry) || says_it_runs {
        report.add(Severity::Hint, entry.key_span, format!("Codex ignores {name} in a hook"));
        return;
    }
    let needs = release_needed(cx, fault);
    let reason = match (entry.key.as_str(), &needs) {
        (_, Some(needs)) => format!("{name} {needs}"),
        (MATCHER, _) => "`matcher` belongs to the group, so this hook runs for everything".to_owned(),
        ("enabled" | "disabled", _) => {
            format!("{name} does not switch a hook off, which is done in Codex's `/hooks`")
        }
        ("env" | "cwd", _) => format!("a hook has no {name}, so set that in its command"),
        _ if is_in_group => format!("{name} is not a setting of a group of hooks"),
        _ => format!("{name} is not a setting of a hook"),
    };

    let keys = cx.keys().children(Scope::Config, &Step::keys(&fault.path[..fault.path.len() - 1]));
    let known = format!("the settings here are {}", list(keys.iter().map(|key| code(key.name())), "and"));
    report.add(Severity::Warning, entry.key_span, format!("Codex ignores this: {reason}")).note(known).fixes(
        || respell(cx, fault, entry).filter(|_| needs.is_none()).or_else(|| remove(cx, holder, entry)),
    );
}

fn check_handler(cx: &Context, report: &mut Report, hook: &Hook) {
    let event = code(&hook.event.key);
    let removal = |entry| move || remove(cx, Some(hook.handler), entry);
    if let Some((skip, entry)) = hook.skip(&cx.setup.facts) {
        let reason = match skip {
            Skip::UnsupportedType => format!(
                "it has no {} hooks yet, only commands and MCP tools",
                code(entry.item.as_str().unwrap_or_default())
            ),
            Skip::Blank => format!("its {} is empty", code(&entry.key)),
            Skip::Async => format!("`async` needs Codex {}", Change::AsyncHooks.since().short()),
            Skip::McpAtSessionEnd => format!("an MCP tool can't run at {event}"),
            Skip::CannotBlock if events::can_block(&hook.event.key) => {
                "an `async` hook can't block".to_owned()
            }
            Skip::CannotBlock => format!("a {event} hook can't block"),
        };
        let draft = report.add(Severity::Warning, entry.item.span, format!("{NEVER_RUNS}: {reason}"));
        if matches!(skip, Skip::Async | Skip::CannotBlock) {
            // Where `async` and blocking clash, `async` goes: the author can do without it.
            let async_key = hook.field("async").filter(|_| events::can_block(&hook.event.key));
            draft.fixes(removal(async_key.unwrap_or(entry)));
        }
        return;
    }
    if let Some(entry) = hook
        .field("async")
        .filter(|entry| entry.item.as_bool() == Some(true) && hook.event.key == events::SESSION_END)
    {
        report
            .add(
                Severity::Warning,
                entry.key_span,
                format!("Codex ignores this: it waits for every {event} hook"),
            )
            .fixes(removal(entry));
    }
    if let Some(entry) = hook
        .field("additionalContextLimit")
        .filter(|entry| entry.item.as_integer().is_some() && !events::takes_context(&hook.event.key))
    {
        report
            .add(
                Severity::Warning,
                entry.key_span,
                format!("Codex ignores this: a {event} hook can't add context"),
            )
            .fixes(removal(entry));
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn a_flat_handler_is_one_finding() {
        check(
            r#"
            # .codex/config.toml
            [[hooks.PreToolUse]]
            type = "command"
            command = "guard"
            ^^^^^^^ warning[ignored-hook] never runs this hook: `command` must be inside the group's `hooks`
            #  fix: Nest it
            timeout = 5
            matcher = "Bash"
            "#,
        );
    }

    #[test]
    fn a_misspelt_event_is_renamed() {
        let handler = r#"{"hooks": [{"type": "command", "command": "a"}]}"#;
        let json = |events: String, title| {
            fixed(&format!("# .codex/hooks.json\n{{\"hooks\": {{{events}}}}}"), title)
        };
        assert_eq!(
            json(format!("\"preToolUse\": [{handler}]"), "Rename"),
            format!("{{\"hooks\": {{\"PreToolUse\": [{handler}]}}}}\n")
        );
        assert_eq!(
            fixed(
                "# .codex/config.toml\n[[hooks.session_start]]\n[[hooks.session_start.hooks]]\ntype = 'command'\ncommand = 'a'",
                "Rename"
            ),
            "[[hooks.SessionStart]]\n[[hooks.SessionStart.hooks]]\ntype = 'command'\ncommand = 'a'\n"
        );
    }

    #[test]
    fn a_setting_that_codex_ignores_is_explained() {
        check(
            r#"
            # .codex/config.toml
            [[hooks.PreToolUse]]
            description = "Ours"
            ^^^^^^^^^^^ hint[ignored-hook] ignores `description`
            [[hooks.PreToolUse.hooks]]
            type = "command"
            command = "guard"
            timeout_ms = 1500
            ^^^^^^^^^^ warning[ignored-hook] not a setting of a hook
            #  note: `timeout`
            matcher = "Bash"
            ^^^^^^^ warning[ignored-hook] runs for everything
            [[hooks.Notification]]
                    ^^^^^^^^^^^^ warning[ignored-hook] `Notification` is not a hook event
            #  note: its events are
            [[hooks.Stop]]
            hooks = [{ type = "prompt" }, { type = "command", command = "a", enabled = false }]
                              ^^^^^^^^ warning[ignored-hook] no `prompt` hooks yet
                                                                             ^^^^^^^ warning[ignored-hook] does not switch a hook off
            [[hooks.SessionEnd]]
            hooks = [{ type = "command", command = "a", onFailure = "block" }]
                                                                    ^^^^^^^ warning[ignored-hook] a `SessionEnd` hook can't block
            [[hooks.SessionStart]]
            hooks = []
            "#,
        );
    }

    #[test]
    fn an_older_release_lacks_events_and_async() {
        check(
            r#"
            # codex 0.147.0
            # .codex/config.toml
            hooks.Interrupt = []
                  ^^^^^^^^^ warning[ignored-hook] `Interrupt` needs Codex 0.150
            hooks.Stop = [{ hooks = [{ type = "command", command = "a", async = true }] }]
                                                                                ^^^^ warning[ignored-hook] `async` needs Codex 0.148
            #  fix: Remove `async`
            "#,
        );
    }
}
