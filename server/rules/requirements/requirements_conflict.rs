use arcstr::Substr;

use crate::analysis::{Context, FileKind};
use crate::codex::disk::Place;
use crate::codex::hooks::{HOOKS, STATE};
use crate::codex::permissions::{DEFAULT_PERMISSIONS, SANDBOX_MODE, SandboxMode};
use crate::codex::requirements::{Conflict, Enforcement, MANAGED_HOOKS_ONLY};
use crate::fixes::{Fix, keys};
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Edit, Entry, dotted, quoted};
use crate::text::{code, list};

pub const RULE: Rule = Rule {
    name: "requirements-conflict",
    severity: "warning; error where Codex won't start",
    worst: Severity::Error,
    explanation: "The administrator's `requirements.toml` overrules a setting.

It can pick the model, the provider and the catalog, force features, and limit sandboxes, approvals, web search, \
MCP servers and hooks. Codex mostly carries on with another value. A sandbox that isn't allowed becomes \
`read-only`, even where `workspace-write` is allowed. Codex won't start with a provider that isn't allowed, with \
forbidden full access and `approval_policy = \"never\"`, or with a permission profile that both files define.

The fixes choose a value that is allowed, or remove the setting. They are manual, since the file may be shared \
with people who have other requirements.

> is disallowed by requirements
> is not permitted by requirements.toml
> is overridden by the required value",
    bad: r#"# /etc/codex/requirements.toml
allowed_sandbox_modes = ["read-only", "workspace-write"]
# .codex/config.toml
sandbox_mode = "danger-full-access""#,
    good: r#"# /etc/codex/requirements.toml
allowed_sandbox_modes = ["read-only", "workspace-write"]
# .codex/config.toml
sandbox_mode = "workspace-write""#,
    files: &[FileKind::Config, FileKind::Hooks],
    needs_release: true,
    check,
};

/// The keys whose values a message may quote, as they are no secret.
const QUOTED: [&str; 4] = ["model", "model_provider", "model_reasoning_effort", "service_tier"];

fn check(cx: &Context, report: &mut Report) {
    let conflicts = cx.setup.config.enforced.iter().flat_map(|enforced| &enforced.conflicts);
    for conflict in conflicts.filter(|conflict| conflict.setting.file.path == cx.file().path) {
        let path: Vec<&str> = conflict.path.iter().map(Substr::as_str).collect();
        let Some(entry) = cx.root().find(&path) else { continue };
        let is_about_value =
            entry.item.as_table().is_none() && conflict.outcome != Enforcement::ProfileRequired;
        let span = if is_about_value { entry.item.span } else { entry.key_span };
        let (reason, advice) = describe(cx, conflict, &path);
        let draft = match conflict.outcome.stops_codex() {
            true => report.refusal(span, reason),
            false => report.add(Severity::Warning, span, reason),
        };
        draft
            .note(format!("required by {}", cx.setup.show_place(&conflict.requirement)))
            .notes(advice)
            .related(conflict.requirement.clone(), "required here")
            .fixes(|| fixes(cx, conflict, &path, entry).into_iter().map(Fix::manual));
    }
    check_hooks(cx, report);
}

/// The message, which says what Codex does, and a note of advice.
fn describe(cx: &Context, conflict: &Conflict, path: &[&str]) -> (String, Option<String>) {
    let name = code(&dotted(path));
    let merged = &cx.setup.config.merged;
    let only = |allowed: &[Substr]| list(allowed.iter().map(|word| code(word)), "or");
    match &conflict.outcome {
        Enforcement::Replaced => {
            let item = merged.find(path).map(|entry| &entry.item);
            let word = item.and_then(|item| item.as_str()).filter(|_| QUOTED.contains(&path[0])).map(code);
            let flag = item.and_then(|item| item.as_bool()).map(|flag| format!("`{flag}`"));
            let is_default = QUOTED.contains(&path[0]) && path[0] != "model_provider";
            (
                match word.or(flag) {
                    Some(value) => format!("Codex uses {value} instead: `requirements.toml` sets {name}"),
                    None => format!("Codex ignores this: `requirements.toml` has its own {name}"),
                },
                is_default.then(|| {
                    "that is where an interactive session starts; `codex exec` uses this value".into()
                }),
            )
        }
        Enforcement::NotAllowed(allowed) => {
            let used = code(merged.string(path).unwrap_or(&allowed[0]));
            (format!("Codex uses {used} instead: `requirements.toml` allows only {}", only(allowed)), None)
        }
        Enforcement::ProfileRequired => {
            let profile = code(merged.string(&[DEFAULT_PERMISSIONS]).unwrap_or_default());
            let reason = format!("Codex ignores {name}, and uses the permission profile {profile}");
            (
                reason,
                Some("where the requirements list profiles, `default_permissions` chooses among them".into()),
            )
        }
        Enforcement::ServerOff => (
            format!(
                "Codex doesn't start the MCP server {}: `requirements.toml` doesn't allow it",
                code(path[1])
            ),
            Some("a server must be listed there under its name, with its exact command or URL".into()),
        ),
        Enforcement::ProviderNotAllowed(allowed) => {
            (format!("`requirements.toml` allows only the provider {}", only(allowed)), None)
        }
        Enforcement::NoFallback => (
            "`requirements.toml` forbids full access, and the approval policy is `never`".into(),
            Some("Codex falls back to read-only only if it may ask for approval".into()),
        ),
        Enforcement::ProfileDefinedTwice => (
            format!("`requirements.toml` also defines the permission profile {}", code(path[1])),
            Some("give this one another name, or remove it to use the administrator's".into()),
        ),
    }
}

fn fixes(cx: &Context, conflict: &Conflict, path: &[&str], entry: &Entry) -> Vec<Fix> {
    let reword = |word: &str| keys::change_to(cx, &entry.item, word);
    // `granular` needs a table, and newer releases refuse `untrusted`.
    let is_choosable = |word: &&Substr| !["granular", "untrusted"].contains(&word.as_str());
    match &conflict.outcome {
        // The most permissive mode comes first, as it is nearest to what was asked for.
        Enforcement::NotAllowed(modes) if path == [SANDBOX_MODE] => {
            modes.iter().rev().map(|mode| reword(mode)).collect()
        }
        Enforcement::NotAllowed(allowed) | Enforcement::ProviderNotAllowed(allowed) => {
            let mut fixes: Vec<Fix> = allowed.iter().filter(is_choosable).map(|word| reword(word)).collect();
            fixes.push(keys::remove(cx, entry));
            fixes
        }
        Enforcement::NoFallback => {
            let spelled = if path == [SANDBOX_MODE] { SandboxMode::name } else { SandboxMode::profile };
            [SandboxMode::WorkspaceWrite, SandboxMode::ReadOnly].map(|mode| reword(spelled(mode))).into()
        }
        Enforcement::ProfileRequired => as_profile(cx, entry).into_iter().collect(),
        Enforcement::Replaced | Enforcement::ProfileDefinedTwice => vec![keys::remove(cx, entry)],
        Enforcement::ServerOff => Vec::new(),
    }
}

/// Replaces a `sandbox_mode` by the built-in profile that means the same.
fn as_profile(cx: &Context, entry: &Entry) -> Option<Fix> {
    let profile = SandboxMode::named(entry.item.as_str()?)?.profile();
    let is_allowed = cx.setup.config.requirements.as_ref()?.allows_profile(profile);
    let title = format!("Replace with `{DEFAULT_PERMISSIONS} = {}`", quoted(profile));
    let edits =
        [Edit::replace(entry.key_span, DEFAULT_PERMISSIONS), Edit::replace(entry.item.span, quoted(profile))];
    (is_allowed && cx.root().get(DEFAULT_PERMISSIONS).is_none()).then(|| Fix::new(title, cx.file(), edits))
}

fn check_hooks(cx: &Context, report: &mut Report) -> Option<()> {
    let requirements = cx.setup.config.requirements.as_ref().filter(|it| it.allows_only_managed_hooks())?;
    let hooks = cx.root().get(HOOKS).filter(|_| cx.layer().is_some_and(|layer| layer.is_editable()))?;
    hooks.item.as_table()?.entries.iter().find(|event| event.key != STATE)?;
    let place = Place::new(&requirements.file, requirements.kept.get(MANAGED_HOOKS_ONLY)?.key_span);
    let message = "Codex runs none of these hooks: `requirements.toml` allows only the administrator's";
    report
        .add(Severity::Warning, hooks.key_span, message)
        .note(format!("required by {}", cx.setup.show_place(&place)))
        .related(place, "required here");
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::ide::completion::complete;
    use crate::testing::{Fixture, check, fixed};

    #[test]
    fn each_overruled_setting_says_what_codex_uses() {
        check(
            r#"
            # /etc/codex/requirements.toml
            allowed_sandbox_modes = ["read-only", "workspace-write"]
            allowed_approval_policies = ["on-request"]
            features.multi_agent_v2 = true
            models.new_thread.model = "gpt-6.1-terra"
            mcp_servers.docs.identity.url = "https://docs.example/mcp"
            # .codex/config.toml
            model = "gpt-6.2-sol"
                    ^^^^^^^^^^^^^ warning[requirements-conflict] Codex uses `gpt-6.1-terra` instead
            #  note: requirements.toml:4
            sandbox_mode = "danger-full-access"
                           ^^^^^^^^^^^^^^^^^^^^ warning[requirements-conflict] Codex uses `read-only` instead
            #  fix: Change to `workspace-write`
            approval_policy = "never"
                              ^^^^^^^ warning[requirements-conflict] allows only `on-request`
            features.multi_agent_v2.enabled = false
                                              ^^^^^ warning[requirements-conflict] Codex uses `true` instead
            mcp_servers.docs.url = "https://docs.example/mcp"
            mcp_servers.notes.url = "https://notes.example/mcp"
                        ^^^^^ warning[requirements-conflict] doesn't start the MCP server `notes`
            "#,
        );
    }

    #[test]
    fn a_provider_that_is_not_allowed_stops_codex() {
        check(
            r#"
            # /etc/codex/requirements.toml
            allowed_model_providers = ["openai"]
            # ~/.codex/config.toml
            model_provider = "ollama"
                             ^^^^^^^^ error[requirements-conflict] Codex won't start
            #  fix: Change to `openai`
            "#,
        );
    }

    #[test]
    fn a_sandbox_mode_becomes_the_profile_that_stands_for_it() {
        let files = "
            # /etc/codex/requirements.toml
            allowed_permission_profiles = { ':read-only' = true, ':workspace' = true }
            # .codex/config.toml
            sandbox_mode = 'read-only'";
        assert_eq!(fixed(files, "Replace"), "default_permissions = \":read-only\"\n");
    }

    #[test]
    fn the_file_itself_is_checked_against_its_own_keys() {
        check(
            r#"
            # /etc/codex/requirements.toml
            allowed_sandbox_mode = ["read-only"]
            ^^^^^^^^^^^^^^^^^^^^ warning[unknown-key] Codex ignores this
            #  fix: Rename to `allowed_sandbox_modes`
            allowed_web_search_modes = ["cahced"]
                                        ^^^^^^^^ error[invalid-value] Codex won't start
            #  fix: Change to `cached`
            allowed_approval_policies = []
                                        ^^ error[invalid-value] can't be empty
            model_catalog_json = "models.json"
                                 ^^^^^^^^^^^^^ error[missing-file] doesn't exist
            "#,
        );
    }

    #[test]
    fn a_configs_key_or_one_under_the_wrong_header_is_told_where_to_go() {
        check(
            r#"
            # /etc/codex/requirements.toml
            sandbox_mode = "read-only"
            ^^^^^^^^^^^^ warning[unknown-key] is not a requirement
            #  note: this file has `allowed_sandbox_modes`
            [features]
            apps = false
            allowed_approval_policies = ["on-request"]
            ^^^^^^^^^^^^^^^^^^^^^^^^^ error[misplaced-key] belongs at the top level
            "#,
        );
    }

    #[test]
    fn an_editor_completes_its_own_keys_and_words() {
        let labels = |text: &str| {
            let fixture = Fixture::new(&format!("# /etc/codex/requirements.toml\n{text}"));
            let found = fixture.at_cursor(|cx, offset| complete(cx, offset).unwrap().1);
            found.into_iter().map(|completion| completion.label).collect::<Vec<_>>()
        };
        let keys = labels("$0");
        assert!(
            keys.contains(&"allowed_sandbox_modes".into()) && !keys.contains(&"model".into()),
            "{keys:?}"
        );
        assert_eq!(labels("allowed_login_methods = ['$0']"), ["chatgpt", "api"]);
        assert!(labels("models.new_thread.model = '$0'").contains(&"gpt-6-luna".into()));
    }

    #[test]
    fn a_provider_that_the_cloud_may_define_is_no_error() {
        check(
            r#"
            # ~/.codex/cloud-config-bundle-cache.json
            {"signed_payload": {"bundle": {"config_toml": {"enterprise_managed": [{"contents": ""}]}}}}
            # ~/.codex/config.toml
            model_provider = "corp"
            "#,
        );
    }
}
