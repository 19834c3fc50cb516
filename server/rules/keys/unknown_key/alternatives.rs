//! Notes on what would work, for an unknown key whose aim is clear but that no rename can fix.

use crate::analysis::intended_key::fits;
use crate::analysis::key_faults::LocatedFault;
use crate::analysis::section::header;
use crate::analysis::{Context, Subject};
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::keys::Scope;
use crate::syntax::quoted;
use crate::text::{code, folded, list};

/// Keys of other tools' agents, folded, with what Codex has in their place.
const IN_AGENTS: [(&[&str], &str); 5] = [
    (
        &["readonly"],
        "no key makes an agent read-only: it gets the parent's sandbox, which `sandbox_mode` in `config.toml` sets",
    ),
    (
        &["disabled", "disable", "enabled"],
        "Codex has no switch for one agent: to turn it off, move its file out of `agents/`",
    ),
    (
        &["disallowedtools", "allowedtools", "excludetools"],
        "Codex has no list of the tools that an agent may use: it can only switch off `features.shell_tool` and `features.apps`",
    ),
    (
        &["permissionmode", "permission"],
        "an agent gets the parent's sandbox and approvals, which `config.toml` sets",
    ),
    (
        &["promptfile", "instructionsfile", "systempromptfile"],
        "an agent's instructions can't be in another file: put the text in `developer_instructions`",
    ),
];

/// Keys of other tools' MCP servers, folded, with what Codex has in their place.
const IN_SERVERS: [(&[&str], &str); 3] = [
    (
        &["autoapprove", "alwaysallow", "trust"],
        "approvals are set by `default_tools_approval_mode`, or for one tool by `tools.NAME.approval_mode`",
    ),
    (&["envfile"], "Codex reads no file of variables: set them in `env`, or pass yours on with `env_vars`"),
    (
        &["apikey", "token", "authtoken", "accesstoken"],
        "a server with `url` takes a variable's name in `bearer_token_env_var`, and one with `command` takes `env`",
    ),
];

/// A config's keys, with what `requirements.toml` has for each.
const IN_REQUIREMENTS: [(&str, &str); 7] = [
    ("sandbox_mode", "allowed_sandbox_modes"),
    ("approval_policy", "allowed_approval_policies"),
    ("approvals_reviewer", "allowed_approvals_reviewers"),
    ("web_search", "allowed_web_search_modes"),
    ("model", "models.new_thread.model"),
    ("model_reasoning_effort", "models.new_thread.model_reasoning_effort"),
    ("service_tier", "models.new_thread.service_tier"),
];

fn in_requirements(cx: &Context, path: &[&str]) -> Option<String> {
    cx.setup.facts.keys.get(Scope::Config, path).filter(|_| cx.keys().lifetime(path).is_none())?;
    Some(match IN_REQUIREMENTS.iter().find(|(key, _)| path == [*key]) {
        Some((_, own)) => format!("it is a key of `config.toml`: this file has `{own}`"),
        None => "it is a key of `config.toml`: to force it on everyone, set it in `managed_config.toml`"
            .to_owned(),
    })
}

/// Folded names for the address of a model's API.
const BASE_URL_NAMES: [&str; 5] = ["baseurl", "apibase", "apibaseurl", "apiurl", "openaiapibase"];

pub fn for_unknown_key(cx: &Context, found: &LocatedFault) -> Option<String> {
    if matches!(cx.subject, Subject::Requirements(_)) {
        return in_requirements(cx, &found.path);
    }
    let key = folded(&found.entry.key);
    let listed = |rows: &[(&[&str], &'static str)]| {
        rows.iter().find(|(keys, _)| keys.contains(&&*key)).map(|row| row.1)
    };
    let fits_at = |path: &[&str]| {
        let path = [path, &[&found.entry.key]].concat();
        cx.keys().get(Scope::Config, &path).is_some_and(|known| fits(known, found.item))
    };
    let note = match (&found.path[..], cx.scope()) {
        ([_], Scope::Agent) | (["agents", _, _], _) if let Some(note) = listed(&IN_AGENTS) => note,
        (["mcp_servers", _, _], _) if let Some(note) = listed(&IN_SERVERS) => note,
        (["mcp_servers", _, "type" | "transport"], _) if found.item.as_str() == Some("sse") => {
            "Codex speaks streamable HTTP to a `url`, not SSE: check that the server does too"
        }
        ([_], Scope::Config) if BASE_URL_NAMES.contains(&&*key) => {
            "to send OpenAI's models elsewhere, set `openai_base_url`; for another provider, set `base_url` under \
             `[model_providers.NAME]` and choose it with `model_provider`. Both go in your own config"
        }
        ([_] | ["model_providers", _, _], Scope::Config) if matches!(&*key, "apikey" | "openaiapikey") => {
            "a provider's `env_key` names the variable that holds its key; for OpenAI's, run `codex login`"
        }
        ([_], Scope::Config) if key != "name" && fits_at(&["model_providers", "name"]) => {
            "it is a provider's setting, which goes under `[model_providers.NAME]`"
        }
        ([_], Scope::Config) if fits_at(&["projects", "path"]) => {
            "it goes under `[projects.\"PATH\"]`, in your own config"
        }
        (["sandbox"], _) if found.item.as_str().is_none() => {
            "Codex's key is `sandbox_mode`, which takes `read-only`, `workspace-write` or `danger-full-access`"
        }
        (["env"], Scope::Config) => {
            "variables for the model's commands go under `[shell_environment_policy.set]`"
        }
        ([.., "multi_agent_version"], _) => {
            "it is a fact of each model in the catalog, and no config sets it"
        }
        (["computer_use", .., "always_allowed_app_ids"], _) => {
            "the desktop app is reported to write and read it"
        }
        ([_, _, ..], _) if fits_at(&[]) => "it is a top-level setting, and this file already sets it there",
        _ => return already_set(cx, found),
    };
    Some(note.to_owned())
}

fn already_set(cx: &Context, found: &LocatedFault) -> Option<String> {
    let intended = found.intended(cx)?;
    let other = intended.set_by.filter(|other| !other.item.same_as(found.item))?;
    Some(format!("it stands for {}, which is also set: merge the two", code(&other.key)))
}

/// A note with the keys of the same table that would take the value, if there are few enough to read.
pub fn keys_for_value(cx: &Context, found: &LocatedFault) -> Option<String> {
    const MOST_KEYS: usize = 12;
    let (table, holder) = (&found.path[..found.path.len() - 1], found.table(cx));
    let mut keys = cx.keys().children(cx.scope(), table);
    keys.retain(|key| key.new_name().is_none() && holder.get(key.name()).is_none() && fits(key, found.item));
    if cx.scope() == Scope::Agent {
        keys.retain(|key| in_agent_file(&[table, &[key.name()]].concat(), cx.release()) == Applies::Yes);
    }
    let names = || list(keys.iter().map(|key| code(key.name())), "or");
    (1..=MOST_KEYS).contains(&keys.len()).then(|| format!("here, such a value can go under {}", names()))
}

/// A note on where the keys of `[permissions.network]` would work in this set-up.
pub fn for_network_switch(cx: &Context) -> String {
    let merged = &cx.setup.config.merged;
    match merged.string(&["default_permissions"]) {
        Some(own) if !own.starts_with(':') => {
            format!("these keys go under {}", header(&["permissions", own, "network"]))
        }
        None if merged.get("sandbox_mode").is_some() => {
            "with `sandbox_mode = \"workspace-write\"`, the switch is `network_access` under `[sandbox_workspace_write]`"
                .to_owned()
        }
        built_in => format!(
            "set `default_permissions = \"NAME\"`, {} under `[permissions.NAME]`, and these keys under \
             `[permissions.NAME.network]`",
            code(&format!("extends = {}", quoted(built_in.unwrap_or(":workspace"))))
        ),
    }
}
