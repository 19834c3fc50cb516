//! The settings that decide what a session may do, where it sends requests, and what it starts.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::values::changed_values;
use crate::codex::Setup;
use crate::codex::hooks::{COMMAND, Hook, MATCHER};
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

/// A changed setting. Secrets are hidden, so `before` and `after` may read the same.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub struct SettingChange {
    /// The folder that Codex is started in, where there are several.
    pub folder: Option<String>,
    pub key: String,
    /// `None` where it isn't set.
    pub before: Option<String>,
    pub after: Option<String>,
    /// The keys under `key` that differ, where it is a table both before and after.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changed_keys: Vec<String>,
}

/// One set-up's settings, kept to be compared with another's.
#[derive(Default)]
pub struct ComparedSettings {
    merged: Table,
    hooks: Vec<HookSetting>,
}

struct HookSetting {
    event: String,
    /// The handler's keys, plus its group's matcher.
    handler: Table,
}

impl ComparedSettings {
    pub fn of(setup: &Setup) -> ComparedSettings {
        let hook = |hook: Hook| {
            let mut handler = hook.handler.as_table().cloned().unwrap_or_default();
            handler.entries.extend(hook.group.field(MATCHER).cloned());
            handler.entries.sort_by(|a, b| a.key.cmp(&b.key));
            HookSetting { event: hook.event.key.to_string(), handler }
        };
        ComparedSettings { merged: setup.config.merged.clone(), hooks: setup.hooks().map(hook).collect() }
    }

    pub fn changes_to(&self, after: &ComparedSettings, keys: &Keys) -> Vec<SettingChange> {
        let mut seen = FxHashSet::default();
        let mut changes = Vec::new();
        for change in changed_values(&self.merged, &after.merged) {
            let Some((_, steps)) = area_of(&change.path) else { continue };
            let path = &change.path[..steps];
            // The agents' rows show the sandbox and approvals, and `hook_changes` shows hooks.
            let is_shown_elsewhere = matches!(path, ["sandbox_mode" | "approval_policy" | "hooks"]);
            if is_shown_elsewhere
                || keys.get(Scope::Config, &change.path).is_none()
                || !seen.insert(path.to_vec())
            {
                continue;
            }
            let shown = |root: &Table| Some(summary(path, &root.find(path)?.item));
            changes.push(SettingChange {
                folder: None,
                key: dotted(path),
                before: shown(&self.merged),
                after: shown(&after.merged),
                changed_keys: changed_keys(self.merged.table(path), after.merged.table(path)),
            });
        }
        changes.extend(self.hook_changes(after));
        changes
    }

    /// Pairs each event's removed hooks with its added hooks in order, and reports each pair as one change.
    fn hook_changes(&self, after: &ComparedSettings) -> Vec<SettingChange> {
        let mut by_event: BTreeMap<&str, [Vec<&Table>; 2]> = BTreeMap::new();
        for (side, [ours, theirs]) in [[self, after], [after, self]].into_iter().enumerate() {
            let identity = |hook: &HookSetting| (hook.event.clone(), hook.handler.to_toml());
            let theirs = FxHashSet::from_iter(theirs.hooks.iter().map(identity));
            for hook in ours.hooks.iter().filter(|hook| !theirs.contains(&identity(hook))) {
                by_event.entry(&hook.event).or_default()[side].push(&hook.handler);
            }
        }
        let mut changes = Vec::new();
        for (event, [gone, new]) in by_event {
            for index in 0..gone.len().max(new.len()) {
                let [old, new] = [&gone, &new].map(|handlers| handlers.get(index).copied());
                let [before, after] =
                    [old, new].map(|it| Some(it?.string(&[COMMAND]).map_or("set".to_owned(), runs)));
                let (key, changed_keys) = (dotted(&["hooks", event]), changed_keys(old, new));
                changes.push(SettingChange { folder: None, key, before, after, changed_keys });
            }
        }
        changes
    }
}

fn changed_keys(before: Option<&Table>, after: Option<&Table>) -> Vec<String> {
    let changes = before.zip(after).map(|(before, after)| changed_values(before, after)).unwrap_or_default();
    BTreeSet::from_iter(changes.iter().map(|change| plain(change.path[0]))).into_iter().collect()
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
