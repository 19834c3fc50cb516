use rustc_hash::FxHashSet;

use super::edits::remove;
use crate::analysis::{Context, FileKind};
use crate::codex::Runtime;
use crate::codex::agent::BUILT_IN;
use crate::codex::hooks::events::{self, Matched};
use crate::codex::hooks::matcher::{self, PATCH_TOOL, SHELL_TOOL, SPAWN_TOOL};
use crate::codex::hooks::{Group, MATCHER};
use crate::fixes::keys;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Entry;
use crate::text::{code, folded, nearest};

pub const RULE: Rule = Rule {
    name: "hook-matcher",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "A hook's matcher is invalid, matches nothing, or is ignored.

A matcher is `*`, exact names separated by `|`, or else a regular expression without look-around. It is \
compared with a name, never with a file or a command. Hooks see a shell command as `Bash`, a patch as \
`apply_patch`, `Edit` or `Write`, and an MCP tool as `mcp__SERVER__TOOL`, with `_` for each `-` of the server's name. \
The V2 runtime's spawn tool is \
`collaborationspawn_agent`, which `spawn_agent` and `Agent` don't match. `Stop`, `UserPromptSubmit`, \
`Interrupt` and the model request events ignore their matcher.

The fix puts in the names that Codex uses. It is manual, since it changes what runs.

> invalid matcher",
    bad: r#"# .codex/config.toml
[[hooks.PreToolUse]]
matcher = "shell"
hooks = [{ type = "command", command = "guard" }]"#,
    good: r#"# .codex/config.toml
[[hooks.PreToolUse]]
matcher = "Bash"
hooks = [{ type = "command", command = "guard" }]"#,
    files: &[FileKind::Config, FileKind::Hooks],
    needs_release: true,
    check,
};

/// A pattern that matches the spawn tool of both runtimes.
const ANY_SPAWN: &str = "spawn_agent$";

/// Names for a tool in other programs and in Codex's own requests, `folded`, each with the name that hooks see. `None`
/// is for the tools that read files, which Codex does through the shell.
const OTHER_TOOLS: [(&[&str], Option<&str>); 4] = [
    (&["bash", "shell", "execcommand", "shellcommand", "localshell", "runshellcommand"], Some(SHELL_TOOL)),
    (
        &["applypatch", "patch", "edit", "write", "multiedit", "notebookedit", "writefile", "editfile"],
        Some(PATCH_TOOL),
    ),
    (&["task", "agent", "spawnagent"], Some(ANY_SPAWN)),
    (&["read", "grep", "glob", "ls"], None),
];

fn check(cx: &Context, report: &mut Report) {
    for group in cx.hooks_file().into_iter().flat_map(|source| source.groups()) {
        let Some(entry) = group.field(MATCHER) else { continue };
        if let Some(pattern) = entry.item.as_str().filter(|pattern| !matcher::matches_all(pattern)) {
            check_pattern(cx, report, &group, entry, pattern);
        }
    }
}

fn check_pattern(cx: &Context, report: &mut Report, group: &Group, entry: &Entry, pattern: &str) {
    let Some(subject) = events::subject(&group.event.key) else {
        let message =
            format!("Codex ignores this matcher: a {} hook runs every time", code(&group.event.key));
        report.add(Severity::Warning, entry.item.span, message).fixes(|| remove(cx, Some(group.item), entry));
        return;
    };
    let change = |to: &str| keys::change_to(cx, &entry.item, to);
    let is_for_tools = subject == Matched::ToolName;
    let (reason, fix) = if is_for_tools && let Some(tool) = tool_of_filter(pattern) {
        ("a matcher sees the tool's name, not its command or files".to_owned(), Some(change(tool)))
    } else if let Some(error) = matcher::syntax_error(pattern) {
        let as_regex = pattern.replace(".*", "*").replace("**", "*").replace('*', ".*");
        let fix = matcher::syntax_error(&as_regex).is_none().then(|| change(&as_regex));
        (format!("the matcher is not a valid regular expression: {error}"), fix)
    } else if let Some(meant) = without_hyphens(pattern).filter(|_| is_for_tools) {
        let message =
            "Codex never runs this hook for that server: a `-` in its name is `_` in its tools' names";
        report.add(Severity::Warning, entry.item.span, message).fixes(|| [change(&meant)]);
        return;
    } else if subject == Matched::AgentName {
        return check_agent_names(cx, report, entry, pattern);
    } else if let Some((dead, meant)) = dead_alternative(cx, pattern).filter(|_| is_for_tools) {
        let message =
            format!("this hook misses some tools: {} matches nothing, unlike {}", code(dead), code(&meant));
        report
            .add(Severity::Warning, entry.item.span, message)
            .fixes(|| [change(&with_name_replaced(pattern, dead, &meant))]);
        return;
    } else if let Some(meant) = meant_names(cx, subject, pattern) {
        let reason = match meant.as_str() {
            "" => format!("there is no tool {}, since files are read through `Bash`", code(pattern)),
            ANY_SPAWN => format!("{} does not match this session's spawn tool", code(pattern)),
            _ => format!("{} matches nothing, unlike {}", code(pattern), code(&meant)),
        };
        (reason, (!meant.is_empty()).then(|| change(&meant)))
    } else {
        return;
    };
    report
        .add(Severity::Warning, entry.item.span, format!("Codex never runs this hook: {reason}"))
        .fixes(|| fix);
}

fn with_name_replaced(pattern: &str, old: &str, new: &str) -> String {
    Vec::from_iter(pattern.split('|').map(|name| if name == old { new } else { name })).join("|")
}

/// The pattern with each MCP server's name as hooks see it, if that differs.
fn without_hyphens(pattern: &str) -> Option<String> {
    let respelt = pattern.split("mcp__").enumerate().map(|(index, part)| {
        let name = part.split("__").next().unwrap_or_default();
        let end = name
            .find(|letter: char| !letter.is_alphanumeric() && !"_-".contains(letter))
            .unwrap_or(name.len());
        if index == 0 { part.to_owned() } else { part[..end].replace('-', "_") + &part[end..] }
    });
    let respelt = Vec::from_iter(respelt);
    let written = FxHashSet::from_iter(pattern.split("mcp__"));
    let is_there_too = |part: &String| {
        written.contains(part.as_str()) || pattern.contains(&format!("mcp__{}", part.trim_end_matches('|')))
    };
    (!respelt[1..].iter().all(is_there_too)).then(|| respelt.join("mcp__"))
}

/// In a list of names that partly works, a name that matches nothing and whose tool no other name covers, with Codex's
/// name for that tool.
fn dead_alternative<'a>(cx: &Context, pattern: &'a str) -> Option<(&'a str, String)> {
    let is_exact = matcher::is_exact(pattern);
    let names = pattern.split('|').filter(|name| is_exact && !name.is_empty());
    let spelt = names.filter_map(|name| Some((name, tool_name(cx, name)?)));
    let (live, dead): (Vec<_>, Vec<_>) = spelt.partition(|(name, meant)| name == meant);
    let live = FxHashSet::from_iter(live.into_iter().map(|(name, _)| name));
    let is_covered = |tool: &str| {
        live.contains(tool) || tool == PATCH_TOOL && (live.contains("Edit") || live.contains("Write"))
    };
    dead.into_iter().find(|(_, meant)| !live.is_empty() && !is_covered(meant))
}

fn check_agent_names(cx: &Context, report: &mut Report, entry: &Entry, pattern: &str) {
    let own = cx.setup.roster.definitions.iter().map(|definition| definition.name.as_str());
    let agents = own.chain(BUILT_IN);
    let is_exact = matcher::is_exact(pattern);
    let lists_names = matcher::is_exact(&pattern.replace('-', ""));
    let names = pattern.split('|').filter(|_| lists_names);
    let is_agent =
        |name: &&str| agents.clone().any(|agent| agent == *name || !is_exact && agent.contains(name));
    for name in names.filter(|name| !name.is_empty() && !is_agent(name)) {
        let meant = nearest(name, agents.clone());
        // A hook in the user's own config may be for an agent of another project.
        if meant.is_some() || cx.layer().is_some_and(|layer| layer.is_shared()) {
            report
                .add(
                    Severity::Warning,
                    entry.item.span,
                    format!("{} matches nothing: no agent has that name", code(name)),
                )
                .fixes(|| Some(keys::change_to(cx, &entry.item, &with_name_replaced(pattern, name, meant?))));
            return;
        }
    }
}

/// The tool that a filter on commands or files, such as `Bash(git *)` or `*.py`, was meant for.
fn tool_of_filter(pattern: &str) -> Option<&'static str> {
    let filter = pattern
        .strip_suffix(')')
        .and_then(|rest| rest.split_once('('))
        .filter(|(_, filter)| !filter.contains(['?', '|']));
    match filter {
        Some((SHELL_TOOL, filter)) if filter != ".*" => Some(SHELL_TOOL),
        Some(("Edit" | "Write", filter)) if filter != ".*" => Some(PATCH_TOOL),
        _ => (pattern.starts_with("*.") || pattern.starts_with("**/")).then_some(PATCH_TOOL),
    }
}

/// For a list of names that is sure to match nothing, the same list as Codex spells it.
fn meant_names(cx: &Context, subject: Matched, pattern: &str) -> Option<String> {
    let bare = pattern.strip_prefix('^').and_then(|rest| rest.strip_suffix('$'));
    let bare = bare.map_or(pattern, |inner| inner.trim_start_matches('(').trim_end_matches(')'));
    let written: Vec<&str> = bare.split('|').collect();
    let names: Vec<&str> = bare.split(['|', ',', ' ']).filter(|name| !name.is_empty()).collect();
    let has_separators = bare.contains([',', ' ']);
    if names.is_empty() || !names.iter().all(|name| matcher::is_exact(name)) {
        return None;
    }
    let mut meant = Vec::new();
    for name in names {
        let spelt = match subject {
            Matched::ToolName => tool_name(cx, name),
            Matched::Word(words) => Some(nearest(name, words.iter().copied()).unwrap_or(name).to_owned()),
            Matched::AgentName | Matched::Other => Some(name.to_owned()),
        };
        // A name that stands alone between bars still matches. A comma or space elsewhere makes the list a regular
        // expression, where such a name also matches part of a longer one.
        if written.contains(&name) && (has_separators || spelt.as_deref() == Some(name)) {
            return None;
        }
        meant.extend(spelt.filter(|spelt| !meant.contains(spelt)));
    }
    Some(meant.join("|"))
}

/// The name that hooks see for the tool that `name` means: `name` itself, unless it is known to be wrong. `None` where
/// Codex has no such tool.
fn tool_name(cx: &Context, name: &str) -> Option<String> {
    let is_v1_spawn = [SPAWN_TOOL, "Agent"].contains(&name) && cx.setup.session.runtime != Runtime::V2;
    if [SHELL_TOOL, PATCH_TOOL, "Edit", "Write"].contains(&name) || is_v1_spawn {
        return Some(name.to_owned());
    }
    if name.strip_prefix("mcp__").is_some_and(|server| !server.trim_end_matches('_').contains("__")) {
        return Some(format!("{}__.*", name.trim_end_matches('_')));
    }
    let other = OTHER_TOOLS.iter().find(|(names, _)| names.contains(&&*folded(name)));
    other.map_or(Some(name), |&(_, tool)| tool).map(str::to_owned)
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    fn findings(event: &str, pattern: &str) -> Vec<(String, Option<String>)> {
        let mut fixture = Fixture::new(&format!(
            "# .codex/config.toml\n[[hooks.{event}]]\nmatcher = '{pattern}'\nhooks = [{{ type = 'command', command = 'a' }}]"
        ));
        let mut found = fixture.findings();
        found.retain(|finding| finding.rule.name == "hook-matcher");
        found.iter().for_each(|finding| fixture.assert_fixes_keep_their_promises(finding));
        found
            .into_iter()
            .map(|finding| (finding.message, finding.fixes.first().map(|fix| fix.title.clone())))
            .collect()
    }

    #[test]
    fn a_matcher_that_cannot_work_gets_the_one_that_was_meant() {
        for (event, pattern, words, fix) in [
            ("PreToolUse", "*.py", "not its command or files", Some("Change to `apply_patch`")),
            ("PreToolUse", "Bash(git *)", "not its command or files", Some("Change to `Bash`")),
            ("PreToolUse", "*github*", "repetition operator", Some("Change to `.*github.*`")),
            ("PreToolUse", "^(?!Bash)", "look-around", None),
            ("PreToolUse", "^(shell|exec_command)$", "matches nothing", Some("Change to `Bash`")),
            ("PostToolUse", "Bash, Edit", "matches nothing", Some("Change to `Bash|Edit`")),
            ("PreToolUse", "mcp__docs", "matches nothing", Some("Change to `mcp__docs__.*`")),
            ("PreToolUse", "Agent", "spawn tool", Some("Change to `spawn_agent$`")),
            ("PreToolUse", "Read|Grep", "through `Bash`", None),
            ("SessionStart", "Startup", "matches nothing", Some("Change to `startup`")),
            ("PreToolUse", "Bash|mcp__", "`mcp__` matches nothing", Some("Change to `Bash|mcp__.*`")),
            ("PreToolUse", "mcp__my-docs__.*", "a `-` in its name", Some("Change to `mcp__my_docs__.*`")),
            ("SubagentStart", "worker|explorr", "no agent has", Some("Change to `worker|explorer`")),
            ("SubagentStop", "code-reviewer", "no agent has", None),
            ("Stop", "[", "runs every time", Some("Comment out `matcher`")),
        ] {
            let found = findings(event, pattern);
            assert!(
                matches!(&found[..], [(message, title)] if message.contains(words) && title.as_deref() == fix),
                "{pattern}: {found:?}"
            );
        }
    }

    #[test]
    fn one_that_may_match_is_left_alone() {
        let valid = [
            "",
            "*",
            "Bash|shell",
            "Edit|MultiEdit",
            "^Bash$",
            "Bash(Output)?",
            "mcp__docs__.*",
            "mcp__docs__find",
            "mcp__[a-z]+__find",
            "mcp__a-b__.*|mcp__a_b__.*",
            "update_plan",
            "spawn_agent$",
        ];
        for pattern in valid {
            assert_eq!(findings("PreToolUse", pattern), [], "{pattern}");
        }
        assert_eq!(
            [
                findings("Stop", "*"),
                findings("SessionStart", "startup|fork"),
                findings("SubagentStart", "worker|expl.*")
            ],
            [[], [], []]
        );
    }
}
