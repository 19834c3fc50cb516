//! The settings that decide what a session may do, where it sends requests, and what it starts.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::values::changed_values;
use crate::codex::Setup;
use crate::codex::hooks::Hook;
use crate::codex::keys::{Keys, Scope};
use crate::secrets::{Policy, origin, program};
use crate::syntax::{Item, Table, Value, dotted};
use crate::text::plain;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Area {
    Permissions,
    Endpoint,
    /// MCP servers, hooks and `notify`.
    Programs,
}

/// The area of a key, and how many steps of its path name one thing, such as a server.
pub fn area_of(path: &[&str]) -> Option<(Area, usize)> {
    let is_address = |key: &str| key.ends_with("_url") || key.ends_with("endpoint");
    match path {
        ["mcp_servers", _, ..] => Some((Area::Programs, 2)),
        ["hooks", "state", ..] | ["projects", _, "trust_level"] => Some((Area::Permissions, path.len())),
        ["hooks" | "notify", ..] => Some((Area::Programs, 1)),
        ["permissions", _, ..] | ["features", "network_proxy", ..] => Some((Area::Permissions, 2)),
        ["model_providers", _, ..] => Some((Area::Endpoint, 2)),
        ["model_provider" | "oss_provider"] => Some((Area::Endpoint, 1)),
        ["sandbox_mode" | "default_permissions" | "approvals_reviewer" | "web_search"]
        | ["sandbox_workspace_write" | "approval_policy" | "shell_environment_policy" | "apps", ..]
        | ["windows", "sandbox"] => Some((Area::Permissions, path.len())),
        [key] | ["otel", .., key] if is_address(key) => Some((Area::Endpoint, path.len())),
        _ => None,
    }
}

/// `before` and `after` hold no secret, so they may read the same where a hidden part has changed.
#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
pub struct SettingChange {
    /// The folder that Codex is started in, where there are several.
    pub folder: Option<String>,
    pub key: String,
    /// `None` where it isn't set.
    pub before: Option<String>,
    pub after: Option<String>,
}

/// One set-up's settings, kept to be compared with another's.
#[derive(Default)]
pub struct ComparedSettings {
    merged: Table,
    hooks: Vec<HookSetting>,
}

#[derive(PartialEq, Eq, Hash)]
struct HookSetting {
    event: String,
    matcher: Option<String>,
    command: Option<String>,
}

impl ComparedSettings {
    pub fn of(setup: &Setup) -> ComparedSettings {
        let hook = |hook: Hook| HookSetting {
            event: hook.event.key.to_string(),
            matcher: hook.matcher().map(str::to_owned),
            command: hook.command().map(str::to_owned),
        };
        ComparedSettings { merged: setup.config.merged.clone(), hooks: setup.hooks().map(hook).collect() }
    }

    pub fn changes_to(&self, after: &ComparedSettings, keys: &Keys) -> Vec<SettingChange> {
        let mut seen = FxHashSet::default();
        let mut changes = Vec::new();
        for change in changed_values(&self.merged, &after.merged) {
            let Some((_, steps)) = area_of(&change.path) else { continue };
            let path = &change.path[..steps];
            // The agents' rows have the sandbox and approvals, and hooks come from more than the configs.
            let is_shown_elsewhere = matches!(path, ["sandbox_mode" | "approval_policy" | "hooks"]);
            if is_shown_elsewhere
                || keys.get(Scope::Config, &change.path).is_none()
                || !seen.insert(path.to_vec())
            {
                continue;
            }
            let shown = |root: &Table| Some(summary(path, &root.find(path)?.item));
            let key = dotted(path);
            changes.push(SettingChange {
                folder: None,
                key,
                before: shown(&self.merged),
                after: shown(&after.merged),
            });
        }
        let change = |hook: &HookSetting, is_new: bool| {
            let shown = hook.command.as_deref().map_or("set".to_owned(), runs);
            let (before, after) = if is_new { (None, Some(shown)) } else { (Some(shown), None) };
            SettingChange { folder: None, key: dotted(&["hooks", &hook.event]), before, after }
        };
        for (ours, theirs, is_new) in [(&self.hooks, &after.hooks, false), (&after.hooks, &self.hooks, true)]
        {
            let theirs = FxHashSet::from_iter(theirs);
            changes
                .extend(ours.iter().filter(|hook| !theirs.contains(hook)).map(|hook| change(hook, is_new)));
        }
        changes
    }
}

/// A setting in a few words: for a server or a provider, what it runs or where it is.
fn summary(path: &[&str], item: &Item) -> String {
    let shown = match (&item.value, path) {
        (Value::Boolean(flag), _) => Some(flag.to_string()),
        (Value::String(text), _) => Policy::CONFIG.shown_part(path, text).map(plain),
        (Value::Array(words), ["notify"]) => words.first().and_then(Item::as_str).map(runs),
        (Value::Array(items), _) => {
            let shown = items.iter().map(|item| Policy::CONFIG.shown_part(path, item.as_str()?).map(plain));
            shown.collect::<Option<Vec<_>>>().map(|items| items.join(", "))
        }
        (Value::Table(table), _) if table.get("enabled").and_then(|on| on.item.as_bool()) == Some(false) => {
            Some("off".to_owned())
        }
        (Value::Table(table), _) => match table.string(&["command"]) {
            Some(command) => Some(runs(command)),
            None => table.string(&["url"]).or(table.string(&["base_url"])).and_then(origin).map(plain),
        },
        _ => None,
    };
    shown.filter(|shown| !shown.is_empty()).unwrap_or_else(|| "set".to_owned())
}

fn runs(command: &str) -> String {
    program(command).map_or("runs a command".to_owned(), |program| format!("runs {}", plain(program)))
}
