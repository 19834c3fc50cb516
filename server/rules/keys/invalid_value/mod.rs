mod edits;

use crate::analysis::key_faults::{self, KeyDiagnosis, LocatedFault};
use crate::analysis::section::{entry_in_force, header};
use crate::analysis::{Context, FileKind, Subject};
use crate::codex::Runtime;
use crate::codex::agent::{NICKNAMES, nickname_faults};
use crate::codex::config::LayerConfig;
use crate::codex::keys::{FaultKind, Scope};
use crate::codex::roster::Definition;
use crate::codex::spawn::{Failure, NO_NATIVE_TOOLS, V2_THREADS};
use crate::fixes::{Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Edit, Span, Table, dotted};
use crate::text::{code, list};

pub const RULE: Rule = Rule {
    name: "invalid-value",
    severity: "error; warning where the spawn tool is hidden; info where only a missing user config can tell",
    worst: Severity::Error,
    explanation: "A value has the wrong type, shape or word.

At any depth, that stops Codex or drops the agent. This also covers nicknames, an MCP server with no \
transport or with two, and one setting under two names. Layers are merged before they are checked, as \
Codex does, but an agent file stands alone. A message never quotes the value, which may be a secret.

A fix that changes only quotes or brackets is safe. Correcting a word that is one typo from an allowed one is unsafe, \
and so is a recorded translation, such as `analytics = false` to `analytics.enabled = false`. With no near word, each \
allowed one is a manual fix, and so is commenting the key out.

> Error loading config.toml
> Ignoring malformed agent role definition
> unknown variant
> invalid type
> data did not match any variant of untagged enum
> invalid transport
> url is not supported for stdio
> Model provider `…` not found
> contains reserved built-in provider IDs
> agent thread limit reached",
    bad: r#"# .codex/config.toml
sandbox_mode = "readonly""#,
    good: r#"# .codex/config.toml
sandbox_mode = "read-only""#,
    files: &[FileKind::Config, FileKind::Requirements, FileKind::Agent, FileKind::Settings],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for found in key_faults::located(cx)
        .filter(|found| found.diagnosis == KeyDiagnosis::Value && !found.is_in_ignored_table(cx))
    {
        let (span, reason) = describe(&found);
        report
            .key_fault(&found, span, &reason)
            .notes(advice(cx, &found))
            // Where the word names a table, no allowed word means the same, so there is no fix.
            .fixes(
                || if table_form(cx, &found).is_some() { Vec::new() } else { edits::for_fault(cx, &found) },
            );
    }
    match cx.subject {
        Subject::Agent(definition, _) => check_nicknames(cx, report, definition, cx.root()),
        Subject::Config(config) => {
            check_own_agents_table(cx, report, config);
            check_left_to_user(cx, report, config);
            check_room_to_spawn(cx, report);
            for (definition, declaration) in cx.declared() {
                if let Some(table) = declaration.entry.item.as_table() {
                    check_nicknames(cx, report, definition, table);
                }
            }
        }
        Subject::Settings(settings) => {
            for fault in settings.faults.iter().filter(|fault| !fault.is_key) {
                report
                    .add(Severity::Warning, fault.span, &fault.message)
                    .fixes(|| keys::respell_setting(cx, fault));
            }
        }
        _ => {}
    }
}

fn describe(found: &LocatedFault) -> (Span, String) {
    let name = code(&dotted(&found.path));
    let is_item = found.item.span != found.entry.item.span;
    let subject = if is_item { format!("each item of {name}") } else { name.clone() };
    let (key, value) = (found.entry.key_span, found.item.span);
    match &found.fault.kind {
        FaultKind::WrongType { expected } if expected.starts_with(found.item.type_name()) => {
            (value, format!("{subject} must be {expected}"))
        }
        FaultKind::WrongType { expected } => {
            (value, format!("{subject} must be {expected}, not {}", found.item.type_name()))
        }
        FaultKind::WrongWord { words } => {
            (value, format!("{subject} must be {}", list(words.iter().map(|word| code(word)), "or")))
        }
        FaultKind::MissingKey { key: missing } => (value, format!("{name} needs {}", code(missing))),
        FaultKind::TwoNames { new_name } => {
            (key, format!("{name} is an old name for {}, which is also set", code(new_name)))
        }
        FaultKind::Other { reason } => (value, format!("in {name}, {reason}")),
        FaultKind::UnknownKey | FaultKind::Removed { .. } => (key, format!("{name} is not a setting")),
    }
}

fn advice(cx: &Context, found: &LocatedFault) -> Option<String> {
    if let Some(form) = table_form(cx, found) {
        return Some(format!(
            "that name is for a table, {}, which takes the place of this line",
            header(&form)
        ));
    }
    let is_list = found.item.as_array().is_some();
    let advice = match (&found.path[..], cx.scope()) {
        (["tools"], Scope::Agent) if found.item.as_table().is_none() => {
            "unlike Claude Code, Codex has no list of the tools that an agent may use"
        }
        (["skills" | "mcp_servers"], Scope::Agent) if is_list => {
            "an agent has all of its parent's: there is no list to pick from"
        }
        (["permissions", "allow" | "deny" | "ask"], _) if is_list => {
            "unlike Claude Code's, each table here is a permission profile. Commands are allowed or forbidden in `.rules` files"
        }
        (["agents"], _) if is_list => "each agent is a table of its own, `[agents.NAME]`",
        (["mcp_servers", _], Scope::Agent) => {
            "an agent file is checked alone, without the servers in any config"
        }
        _ => return None,
    };
    Some(advice.to_owned())
}

/// The table that a word names, as `otlp-http` does for `otel.exporter`.
fn table_form<'a>(cx: &Context, found: &LocatedFault<'a>) -> Option<Vec<&'a str>> {
    let path = [&found.path[..], &[found.item.as_str()?]].concat();
    let is_word = matches!(found.fault.kind, FaultKind::WrongWord { .. });
    cx.keys().get(cx.scope(), &path).filter(|form| is_word && path.last() == Some(&form.name())).map(|_| path)
}

/// Reports a server that the project only adjusts, where there is no user config that could define it.
fn check_left_to_user(cx: &Context, report: &mut Report, config: &LayerConfig) {
    for found in config.faults_without_user.iter().filter_map(|fault| key_faults::locate(cx, fault)) {
        let name = code(&dotted(&found.path));
        let message = format!(
            "{name} has no `command` or `url` here, so Codex starts only for users whose own config defines it"
        );
        report
            .add(Severity::Info, found.entry.key_span, message)
            .note("no user config was read, so that couldn't be checked");
    }
}

/// Reports the faults that a layer's `[agents]` table has only when read alone, as Codex reads it to find agents.
fn check_own_agents_table(cx: &Context, report: &mut Report, config: &LayerConfig) {
    let own = config.faults_alone.iter().filter_map(|fault| key_faults::locate(cx, fault));
    for found in own.filter(|found| found.path[0] == "agents") {
        let (span, reason) = describe(&found);
        let draft = match config.unresolved.is_empty() {
            true => report.add(
                Severity::Error,
                span,
                format!("Codex drops this file's `[agents.NAME]` tables: {reason}"),
            ),
            false => report.refusal(span, reason),
        };
        draft.fixes(|| edits::for_fault(cx, &found));
    }
}

fn check_room_to_spawn(cx: &Context, report: &mut Report) {
    let session = &cx.setup.session;
    if session.runtime == Runtime::V2
        && session.blocked == Some(Failure::NoSubagents)
        && let Some(entry) = entry_in_force(cx, &NO_NATIVE_TOOLS)
    {
        report
            .add(
                Severity::Warning,
                entry.item.span,
                "no agent can spawn: this takes the spawn tool from the parent",
            )
            .note("to do without subagents, set `agents.enabled = false`")
            .fixes(|| [keys::remove(cx, entry)]);
    }
    if cx.setup.session.blocked == Some(Failure::NoRoom)
        && let Some(entry) = entry_in_force(cx, &V2_THREADS)
    {
        let raise = || Fix::new("Make room for one agent", cx.file(), [Edit::replace(entry.item.span, "2")]);
        report
            .add(Severity::Error, entry.item.span, "every spawn fails: this limit counts the parent too")
            .fixes(|| [raise()]);
    }
}

fn check_nicknames(cx: &Context, report: &mut Report, definition: &Definition, table: &Table) {
    for (item, reason) in nickname_faults(table) {
        let repair = || table.get(NICKNAMES).map(|entry| edits::nicknames(cx, entry));
        report.dropped(definition, item.span, reason).fixes(repair);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn an_agent_from_claude_code_is_told_what_codex_lacks() {
        check(
            r#"
            # .codex/agents/scout.toml
            AGENT
            tools = ["Read", "Grep"]
                    ^^^^^^^^^^^^^^^^ error[invalid-value] `tools` must be a table, not a list
            #  note: unlike Claude Code
            #  fix: Comment out `tools`
            model_verbosity = "xhigh"
                              ^^^^^^^ error[invalid-value] must be `low`, `medium` or `high`
            #  fix: Change to `high`
            nickname_candidates = ["Zoë", "Ada", "Ada "]
                                   ^^^^^ error[invalid-value] only ASCII
                                                 ^^^^^^ error[invalid-value] repeated
            "#,
        );
    }

    #[test]
    fn a_v2_thread_limit_of_one_fails_every_spawn() {
        check(
            r#"
            # .codex/config.toml
            features.multi_agent_v2.max_concurrent_threads_per_session = 1
                                                                         ^ error[invalid-value] counts the parent too
            #  fix: Make room for one agent
            "#,
        );
    }

    #[test]
    fn a_project_may_switch_a_server_that_only_its_users_define() {
        let server = "# .codex/config.toml\n[mcp_servers.a]";
        check(&format!(
            "{server}\n             ^ info[invalid-value] whose own config defines it\nenabled = true"
        ));
        check(&format!(
            "{server}\n^^^^^^^^^^^^^^^ error[invalid-value] needs `command` or `url`\nargs = ['x']"
        ));
        check(&format!(
            "# ~/.codex/config.toml\n{server}\n^^^^^^^^^^^^^^^ error[invalid-value] needs `command` or `url`\nenabled = true"
        ));
    }

    #[test]
    fn values_are_reshaped() {
        for (before, after) in [
            ("features.apps = \"true\"", "features.apps = true"),
            ("agents.max_threads = \"4\"", "agents.max_threads = 4"),
            ("project_doc_fallback_filenames = \"A.md\"", "project_doc_fallback_filenames = [\"A.md\"]"),
            ("[[agents]]\nname = \"a b\"\ndescription = \"d\"", "[agents.\"a b\"]\ndescription = \"d\""),
        ] {
            assert_eq!(fixed(&format!("# .codex/config.toml\n{before}"), ""), format!("{after}\n"));
        }
        let table =
            "# .codex/agents/a.toml\nname = \"a\"\ndescription = \"d\"\n[instructions]\ntext = '''\nGo.\n'''";
        assert_eq!(
            fixed(table, ""),
            "name = \"a\"\ndescription = \"d\"\ndeveloper_instructions = '''\nGo.\n'''\n"
        );
    }

    #[test]
    fn one_setting_under_two_names_costs_the_declared_agents() {
        check(
            r#"
            # .codex/config.toml
            [agents]
            max_threads = 4
            ^^^^^^^^^^^ error[invalid-value] Codex drops this file's `[agents.NAME]` tables
            #  fix: Comment out `max_threads`
            max_concurrent_threads_per_session = 6
            "#,
        );
    }
}
