use crate::analysis::intended_key::{self, Evidence, Intended};
use crate::analysis::key_faults::{self, KeyMistake, Located};
use crate::analysis::{Context, FileKind, Subject, alternatives, required};
use crate::codex::agent::INSTRUCTIONS;
use crate::codex::keys::{Effect, Scope};
use crate::fixes::{Fix, Safety, keys, translate};
use crate::rules::{Report, Rule, Severity, suppression};
use crate::syntax::{Edit, dotted};
use crate::text::{code, folded, is_prose_key, nearest};

pub const RULE: Rule = Rule {
    name: "unknown-key",
    severity: "error or warning, by what Codex does; hint for an MCP server's `type`",
    worst: Severity::Error,
    explanation: "This release of Codex has no such key.

An unknown top-level key drops a whole agent, so one `color` from Claude Code is enough. In a config, \
most unknown keys are ignored, but one under `[agents]` stops Codex. A Codex that is newer than this \
tool is asked about a key before anything is said of it.

The fixes write what was meant in Codex's own keys: `[sandbox] mode` becomes `sandbox_mode`, `[mcp.servers.x]` \
becomes `[mcp_servers.x]`, and a server's `disabled = true` becomes `enabled = false`. Two are safe: renaming to a \
key that decides no model, price or permission, and removing `color`, `icon` or `emoji`. Where Codex has no \
such setting, a note says what would work. Taking a key away is the last resort. It is manual where the key's aim \
is known, where it holds a table or instructions, and where another release honours it.",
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

fn check(cx: &Context, report: &mut Report) {
    if report.keeps(Severity::Warning) {
        check_own_names(cx, report);
    }
    let is_foreign = key_faults::is_foreign(cx);
    for found in key_faults::located(cx).filter(|found| !found.is_in_ignored_table(cx)) {
        match found.cause {
            KeyMistake::Unknown if is_foreign => {
                report
                    .refusal(found.entry.key_span, format!("{} is not a setting", code(&found.entry.key)))
                    .note("Codex reads every `.toml` under `agents/` as an agent: if this isn't one, move it out");
                return;
            }
            KeyMistake::Unknown if let Some(key) = implied_by(cx, &found) => {
                let message =
                    format!("{} is not needed: `{key}` tells Codex the transport", code(&found.entry.key));
                let remove = || keys::remove(cx, found.entry).safe();
                report.add(Severity::Hint, found.entry.key_span, message).fixes(|| [remove()]);
            }
            KeyMistake::Unknown => unknown(cx, report, &found),
            KeyMistake::NetworkAsProfile => {
                let reason = "`[permissions.network]` defines a permission profile named `network`, and sets no network access";
                report
                    .key_fault(&found, found.entry.key_span, reason)
                    .note(translate::network::shape_that_works(cx))
                    .fixes(|| translate::network::fix(cx));
            }
            _ => {}
        }
    }
}

/// The key of an MCP server that already says what its `type` does.
fn implied_by(cx: &Context, found: &Located) -> Option<&'static str> {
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

fn unknown(cx: &Context, report: &mut Report, found: &Located) {
    let name = code(&dotted(&found.path));
    let releases = cx.keys().lifetime(&found.path);
    let reason = match &releases {
        Some((first, _)) if first > cx.release() => format!("{name} needs Codex {}", first.short()),
        Some((_, last)) if last < cx.release() => format!("{name} is not a setting after Codex {last}"),
        _ if cx.subject.kind() == FileKind::Requirements => format!("{name} is not a requirement"),
        _ => format!("{name} is not a setting"),
    };
    let alternative = alternatives::for_unknown_key(cx, found);
    let is_manual = alternative.is_some() || releases.is_some();
    let is_claudes =
        cx.scope() == Scope::Agent && matches!(found.path[..], [key] if CLAUDE_KEYS.contains(&key));
    let origin = is_claudes.then(|| "it is a key of Claude Code's agents".to_owned());
    report.key_fault(found, found.entry.key_span, &reason).notes(origin).notes(alternative).fixes(|| {
        let mut fixes = if releases.is_none() { replacements(cx, found) } else { Vec::new() };
        // It stands for a key that its table or the agent can't do without.
        let is_needed = found.effect != found.fault.effect
            || found.path.len() == 1
                && found.free_intended(cx).is_some_and(|name| required::is_missing(cx, name));
        if is_needed && !fixes.is_empty() {
            return fixes;
        }
        let removal = keys::remove(cx, found.entry);
        let is_manual = is_manual || !fixes.is_empty() || is_substantial(cx, found);
        fixes.push(if is_manual { removal.manual() } else { removal });
        fixes
    });
}

fn replacements(cx: &Context, found: &Located) -> Vec<Fix> {
    let translated = translate::fixes(cx, found);
    match found.intended(cx).filter(|intended| intended.set_by.is_none() && translated.is_empty()) {
        Some(intended) => {
            let rename = keys::rename(cx, &found.path, found.entry, intended.name);
            vec![if is_certain(cx, found, intended) { rename.claim(Safety::Safe) } else { rename }]
        }
        None => translated,
    }
}

/// A misspelling of a low-risk key, or the only key here that can be a field that the agent lacks.
fn is_certain(cx: &Context, found: &Located, intended: Intended) -> bool {
    let means_it = |key: &str| intended_key::other_names(key).any(|name| name == intended.name);
    let has_rival =
        || found.table(cx).entries.iter().any(|other| other.key != found.entry.key && means_it(&other.key));
    match intended.evidence {
        Evidence::Spelling => keys::is_low_risk(&[found.table_path(), &[intended.name]].concat()),
        Evidence::OtherName => {
            found.path.len() == 1 && required::is_missing(cx, intended.name) && !has_rival()
        }
        Evidence::Guess => false,
    }
}

/// What may be the agent's instructions, or a table that Codex starts without. Commenting those out would only
/// hide that they do nothing.
fn is_substantial(cx: &Context, found: &Located) -> bool {
    let (key, is_table) = (&found.entry.key, found.item.as_table().is_some() || !found.item.is_pair());
    let is_text = is_table || found.item.as_str().is_some_and(|text| text.contains(' '));
    is_table && found.effect == Effect::Ignored
        || cx.scope() == Scope::Agent && is_prose_key(key) && !key.ends_with("description")
        || is_text && required::is_missing(cx, INSTRUCTIONS)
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
            #  fix: Move it to a new profile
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
