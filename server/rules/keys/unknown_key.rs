use crate::analysis::key_faults::{self, Cause, Located};
use crate::analysis::{Context, FileKind, Subject};
use crate::codex::keys::{Scope, lifetime};
use crate::fixes::{Fix, Safety, keys, reshape};
use crate::rules::{Report, Rule, Severity, suppression};
use crate::syntax::{Edit, dotted};
use crate::text::{code, nearest};

pub const RULE: Rule = Rule {
    name: "unknown-key",
    severity: "error or warning, by what Codex does",
    explanation: "This release of Codex has no such key.

An unknown top-level key drops a whole agent, so one `color` from Claude Code is enough. In a config, \
most unknown keys are ignored, but one under `[agents]` stops Codex. A Codex that is newer than this \
tool is asked about a key before anything is said of it.

The fixes rename or remove the key. Any value but a number or one plain word is commented out, so no text is lost. A key that \
another release honours is never removed in bulk.",
    bad: r#"# .codex/agents/scout.toml
name = "scout"
description = "Reads code."
developer_instructions = "Find what is asked for."
reasoning_effort = "high""#,
    good: r#"# .codex/agents/scout.toml
name = "scout"
description = "Reads code."
developer_instructions = "Find what is asked for."
model_reasoning_effort = "high""#,
    files: &[FileKind::Config, FileKind::Agent, FileKind::Settings],
    needs_release: true,
    check,
};

const CLAUDE_KEYS: [&str; 7] =
    ["color", "disallowedTools", "permissionMode", "maxTurns", "isolation", "background", "memory"];

fn check(cx: &Context, report: &mut Report) {
    check_own_names(cx, report);
    let mut unknown = key_faults::located(cx)
        .filter(|found| found.cause == Cause::Unknown && !found.is_moot(cx))
        .peekable();
    if let Some(first) = unknown.peek().filter(|_| key_faults::is_foreign(cx)) {
        report
            .refusal(first.entry.key_span, format!("{} is not a setting", code(&first.entry.key)))
            .note("Codex reads every `.toml` under `agents/` as an agent: if this isn't one, move it out");
        return;
    }
    for found in unknown {
        let name = code(&dotted(&found.path));
        let elsewhere = lifetime(&found.path);
        let reason = match &elsewhere {
            Some((first, _)) if first > cx.release() => format!("{name} needs Codex {}", first.short()),
            Some((_, last)) if last < cx.release() => format!("{name} is not a setting after Codex {last}"),
            _ => format!("{name} is not a setting"),
        };
        report.key_fault(&found, found.entry.key_span, &reason).notes(origin(cx, &found)).fixes(|| {
            let removal = keys::remove(cx, &found.path, found.entry);
            match (found.meant(cx), elsewhere) {
                (_, Some(_)) => vec![removal.manual()],
                (Some(meant), None) if key_faults::REQUIRED.contains(&meant) => {
                    vec![keys::rename(cx, &found.path, found.entry, meant)]
                }
                (Some(meant), None) => {
                    vec![keys::rename(cx, &found.path, found.entry, meant), removal.at_least(Safety::Unsafe)]
                }
                (None, None) => {
                    let is_agents = cx.scope() == Scope::Agent && found.path.len() == 1;
                    reshape::flatten(cx, found.entry)
                        .filter(|_| is_agents)
                        .into_iter()
                        .chain([removal])
                        .collect()
                }
            }
        });
    }
}

fn origin(cx: &Context, found: &Located) -> Option<String> {
    match found.path[..] {
        [key] if cx.scope() == Scope::Agent && CLAUDE_KEYS.contains(&key) => {
            Some("it is a key of Claude Code's agents".to_owned())
        }
        [.., "multi_agent_version"] => {
            Some("it is a fact of each model in the catalog, and no config sets it".to_owned())
        }
        _ => None,
    }
}

/// This tool's own names: the keys of `agents-lsp.toml`, and the rules that comments allow.
fn check_own_names(cx: &Context, report: &mut Report) {
    let rename = |span, meant: Option<&str>| {
        meant.map(|meant| {
            Fix::new(format!("Rename to `{meant}`"), cx.file(), [Edit::replace(span, meant)]).safe()
        })
    };
    if let Subject::Settings(settings) = cx.subject {
        for flaw in settings.flaws.iter().filter(|flaw| flaw.is_key) {
            report.add(Severity::Warning, flaw.span, &flaw.message).fixes(|| rename(flaw.span, flaw.meant));
        }
    }
    for allowed in suppression::Allowed::in_document(cx.document())
        .0
        .iter()
        .filter(|allowed| crate::rules::named(allowed.rule).is_none())
    {
        report
            .add(
                Severity::Warning,
                allowed.span,
                format!("this silences nothing: {} is not a rule", code(allowed.rule)),
            )
            .fixes(|| rename(allowed.span, nearest(allowed.rule, crate::rules::names())));
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn every_fault_is_reported_with_the_agent_that_runs_instead() {
        check(
            r#"
            # .codex/agents/explorer.toml
            name = "explorer"
            description = "d"
            system_prompt = "i"
            ^^^^^^^^^^^^^ error[unknown-key] Codex drops this agent: `system_prompt` is not a setting
            #  note: the built-in `explorer` runs in its place, on `gpt-6.3-astra` ($8 in, $40 out per million tokens)
            #  fix: Rename to `developer_instructions`
            color = "blue"
            ^^^^^ error[unknown-key] `color`
            #  fix: Remove `color`
            "#,
        );
    }

    #[test]
    fn a_config_is_stopped_only_where_codex_is_strict() {
        check(
            r#"
            # .codex/config.toml
            modle_verbosity = "low"
            ^^^^^^^^^^^^^^^ warning[unknown-key] Codex ignores this
            #  fix: Rename to `model_verbosity`
            [agents]
            default_model = "gpt-6-luna"
            ^^^^^^^^^^^^^ error[unknown-key] Codex won't start
            #  fix: Rename to `default_subagent_model`
            "#,
        );
    }

    #[test]
    fn a_misspelt_key_that_its_table_needs_is_one_error() {
        let mut fixture =
            crate::testing::Fixture::new("# .codex/config.toml\n[mcp_servers.docs]\ncomand = \"docs\"");
        let found = fixture.findings();
        assert_eq!(found.iter().map(crate::testing::label).collect::<Vec<_>>(), ["error[unknown-key]"]);
        fixture.assert_fixes_keep_their_promises(&found[0]);
    }

    #[test]
    fn a_table_is_renamed_in_every_header() {
        let files = "# .codex/config.toml\n[mcpServers.a]\ncommand = \"a\"\n[mcpServers.b]\ncommand = \"b\"";
        assert_eq!(
            fixed(files, "Rename"),
            "[mcp_servers.a]\ncommand = \"a\"\n[mcp_servers.b]\ncommand = \"b\"\n"
        );
    }

    #[test]
    fn long_text_is_kept_as_comments() {
        let text = "Always run the tests before you answer.";
        let files = format!("# .codex/config.toml\nnotes = '''\n{text}\n'''");
        assert_eq!(fixed(&files, "Comment out"), format!("# notes = '''\n# {text}\n# '''\n"));
    }

    #[test]
    fn another_tools_file_costs_one_finding() {
        check(
            "# .codex/agents/tools/pyproject.toml\n[project]\n ^^^^^^^ error[unknown-key] `project`\nname = \"x\"\n[tool.ruff]",
        );
    }

    #[test]
    fn our_own_settings_and_comments_are_checked() {
        check(
            r#"
            # .codex/agents-lsp.toml
            codex = "/bin/evil"
            ^^^^^ warning[unknown-key] `codex` is not a setting of this tool
            rules.v1_model = "off"
                  ^^^^^^^^ warning[unknown-key] is not a rule
            #  fix: Rename to `v1-model`
            # .codex/config.toml
            # codex-agents-lsp: allow(unknown-kye)
                                      ^^^^^^^^^^^ warning[unknown-key] silences nothing
            "#,
        );
    }
}
