mod alternatives;

use crate::analysis::key_faults::{self, KeyDiagnosis, LocatedFault};
use crate::analysis::{Context, FileKind, Subject, required, translations};
use crate::codex::keys::{Effect, Scope};
use crate::fixes::{BulkEdit, Fix, keys, translate};
use crate::rules::{self, Report, Rule, Severity, suppression};
use crate::syntax::{Edit, dotted};
use crate::text::{code, folded, only_near};

pub const RULE: Rule = Rule {
    name: "unknown-key",
    severity: "error or warning, by what Codex does; hint for an MCP server's `type`",
    worst: Severity::Error,
    explanation: "This release of Codex has no such key.

An unknown top-level key drops a whole agent, so one `color` from Claude Code is enough. In a config, \
most unknown keys are ignored, but one under `[agents]` stops Codex. A Codex that is newer than this \
tool is asked about a key before anything is said of it.

Removing `color`, `colour`, `icon` or `emoji` is safe. Renaming a key that is one typo from one of Codex's is unsafe, \
and so is a recorded translation, such as `reasoning_effort` to `model_reasoning_effort`. For any other key, a note says \
what would work. Taking it away is manual, since it may be all that says what its author wanted.

> Ignoring malformed agent role definition
> unknown field
> unknown configuration field
> unrecognized configuration setting
> expected struct AgentRoleToml",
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
    files: &[FileKind::Config, FileKind::Requirements, FileKind::Agent, FileKind::Settings],
    needs_release: true,
    check,
};

const CLAUDE_KEYS: [&str; 7] =
    ["color", "disallowedTools", "permissionMode", "maxTurns", "isolation", "background", "memory"];

/// Keys of other tools that only change how something looks there.
const COSMETIC: [&str; 4] = ["color", "colour", "icon", "emoji"];

fn check(cx: &Context, report: &mut Report) {
    if !report.needs_only_errors {
        check_own_names(cx, report);
    }
    let is_foreign = key_faults::is_foreign(cx);
    for found in key_faults::located(cx).filter(|found| !found.is_in_ignored_table(cx)) {
        match found.diagnosis {
            KeyDiagnosis::Unknown if is_foreign => {
                report
                    .refusal(found.entry.key_span, format!("{} is not a setting", code(&found.entry.key)))
                    .note("Codex reads every `.toml` under `agents/` as an agent: if this isn't one, move it out");
                return;
            }
            KeyDiagnosis::Unknown if let Some(key) = implied_by(cx, &found) => {
                let message =
                    format!("{} is not needed: `{key}` tells Codex the transport", code(&found.entry.key));
                let remove = || keys::delete(cx, found.entry);
                report.add(Severity::Hint, found.entry.key_span, message).fixes(|| [remove()]);
            }
            KeyDiagnosis::Unknown => unknown(cx, report, &found),
            KeyDiagnosis::NetworkAsProfile => {
                let reason = "`[permissions.network]` defines a permission profile named `network`, and sets no network access";
                report
                    .key_fault(&found, found.entry.key_span, reason)
                    .note(alternatives::for_network_switch(cx));
            }
            _ => {}
        }
    }
}

/// `command` or `url`, where that key makes an MCP server's `type` redundant.
fn implied_by(cx: &Context, found: &LocatedFault) -> Option<&'static str> {
    let ["mcp_servers", _, "type" | "transport"] = found.path[..] else { return None };
    let key = match &*folded(found.item.as_str()?) {
        "stdio" | "local" => "command",
        "http" | "streamablehttp" | "remote" => "url",
        _ => return None,
    };
    let server = found.table(cx);
    let other = if key == "url" { "command" } else { "url" };
    (server.get(other).is_none() && found.effect == Effect::Ignored).then_some(key)
}

fn unknown(cx: &Context, report: &mut Report, found: &LocatedFault) {
    let name = code(&dotted(&found.path));
    let releases = cx.keys().lifetime(&found.path);
    let reason = match &releases {
        Some((first, _)) if first > cx.release() => format!("{name} needs Codex {}", first.short()),
        Some((_, last)) if last < cx.release() => format!("{name} is not a setting after Codex {last}"),
        _ if cx.subject.kind() == FileKind::Requirements => format!("{name} is not a requirement"),
        _ => format!("{name} is not a setting"),
    };
    let is_cosmetic = COSMETIC.contains(&&*found.entry.key) && found.item.as_str().is_some();
    let is_understood = is_cosmetic || releases.is_some() || is_replaceable(cx, found);
    let alternative = alternatives::for_unknown_key(cx, found)
        .or_else(|| (!is_understood).then(|| alternatives::keys_for_value(cx, found))?);
    let is_claudes =
        cx.scope() == Scope::Agent && matches!(found.path[..], [key] if CLAUDE_KEYS.contains(&key));
    let origin = is_claudes.then(|| "it is a key of Claude Code's agents".to_owned());
    report.key_fault(found, found.entry.key_span, &reason).notes(origin).notes(alternative).fixes(|| {
        if is_cosmetic {
            return vec![keys::delete(cx, found.entry).classed(BulkEdit::CosmeticRemoval)];
        }
        let Some(replacement) = replacement(cx, found, releases.is_some()) else {
            return vec![keys::remove(cx, found.entry)];
        };
        // Removal is not offered where the key stands for one that its table or the agent needs.
        let is_needed = found.effect != found.fault.effect
            || found.path.len() == 1
                && found.unset_intended(cx).is_some_and(|name| required::is_missing(cx, name));
        [replacement]
            .into_iter()
            .chain((!is_needed).then(|| keys::remove(cx, found.entry).manual()))
            .collect()
    });
}

fn is_replaceable(cx: &Context, found: &LocatedFault) -> bool {
    found.intended(cx).is_some() || translations::of(cx, &found.path, found.entry).is_some()
}

/// A translation, or else a respelling. A key that another release has is not a misspelling.
fn replacement(cx: &Context, found: &LocatedFault, is_in_another_release: bool) -> Option<Fix> {
    if translations::of(cx, &found.path, found.entry).is_some() {
        return translate::fix(cx, &found.path, found.entry);
    }
    let name = found.unset_intended(cx).filter(|_| !is_in_another_release)?;
    Some(keys::rename(cx, &found.path, found.entry, name).classed(BulkEdit::Respelling))
}

/// Checks this tool's own names: the keys of `agents-lsp.toml`, and the rules in allow comments.
fn check_own_names(cx: &Context, report: &mut Report) {
    if let Subject::Settings(settings) = cx.subject {
        for fault in settings.faults.iter().filter(|fault| fault.is_key) {
            report
                .add(Severity::Warning, fault.span, &fault.message)
                .fixes(|| keys::respell_setting(cx, fault));
        }
    }
    let allowances = suppression::Allowed::in_document(cx.document()).0;
    for allowance in allowances.iter().filter(|allowance| rules::named(allowance.rule).is_none()) {
        let message = format!("this silences nothing: {} is not a rule", code(allowance.rule));
        report.add(Severity::Warning, allowance.span, message).fixes(|| {
            let meant = only_near(allowance.rule, rules::names())?;
            let fix =
                Fix::new(format!("Rename to `{meant}`"), cx.file(), [Edit::replace(allowance.span, meant)]);
            Some(fix.classed(BulkEdit::Respelling))
        });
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
    fn a_servers_type_is_a_hint_unless_it_asks_for_what_codex_lacks() {
        check(
            r#"
            # .codex/config.toml
            mcp_servers.a = { type = "http", url = "https://a.example/mcp" }
                              ^^^^ hint[unknown-key] `url` tells Codex the transport
            mcp_servers.b = { type = "sse", url = "https://b.example/sse" }
                              ^^^^ warning[unknown-key] is not a setting
            #  note: not SSE
            "#,
        );
    }

    #[test]
    fn a_network_switch_under_permissions_is_one_finding_with_the_shape_that_works() {
        check(
            r#"
            # ~/.codex/config.toml
            [permissions.network]
            enabled = true
            ^^^^^^^ error[unknown-key] a permission profile named `network`
            #  note: `[permissions.NAME.network]`
            allow_local_binding = true
            "#,
        );
    }

    #[test]
    fn an_error_is_found_behind_any_number_of_unknown_keys() {
        let keys: String = (0..2_100).map(|number| format!("key{number} = 1\n")).collect();
        let fixture =
            crate::testing::Fixture::new(&format!("# .codex/config.toml\n{keys}[tui]\nanimations = 7"));
        let found =
            fixture.workspace.findings(&fixture.path(".codex/config.toml"), crate::workspace::Fixes::None);
        assert!(found.iter().any(|finding| crate::testing::label(finding) == "error[invalid-value]"));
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
