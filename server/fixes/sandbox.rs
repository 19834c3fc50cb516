//! Fixes that say what a sandbox setting says in the way that is in force.

use std::path::Path;

use super::Fix;
use super::commands::is_personal;
use crate::analysis::Context;
use crate::codex::disk::resolve;
use crate::codex::permissions::{DEFAULT_PERMISSIONS, SANDBOX_MODE, SandboxMode, WORKSPACE_WRITE};
use crate::syntax::{Entry, Item, Pair, quoted};
use crate::text::code;

/// The name for a profile that a fix adds.
const NEW_PROFILE: &str = "custom";

/// The special path that a key of `[sandbox_workspace_write]` makes read-only.
pub fn excluded_path(key: &str) -> Option<&'static str> {
    match key {
        "exclude_slash_tmp" => Some(":slash_tmp"),
        "exclude_tmpdir_env_var" => Some(":tmpdir"),
        _ => None,
    }
}

/// Removes the entries, and sets the pairs in the place of any that are there.
fn replace<'a>(
    cx: &Context<'a>,
    title: String,
    mut removed: Vec<&'a Entry>,
    pairs: Vec<Pair<'a>>,
) -> Option<Fix> {
    removed.extend(pairs.iter().filter_map(|pair| cx.root().find(&pair.path)));
    Some(Fix::new(title, cx.file(), cx.document().replace_entries(&removed, pairs)?))
}

/// Sets each switch, or the `enabled` of one that is a table.
pub fn switch_on<'a>(cx: &Context<'a>, title: &str, switches: &[Vec<&'a str>]) -> Option<Fix> {
    let pair = |path: &Vec<&'a str>| {
        let enabled = cx.setup.config.merged.table(path).map(|_| "enabled");
        Pair::new(&[&path[..], enabled.as_slice()].concat(), "true")
    };
    replace(cx, title.to_owned(), Vec::new(), switches.iter().map(pair).collect())
}

/// Puts these keys of `[sandbox_workspace_write]` into effect.
pub fn apply_workspace_table(cx: &Context, unmet: &[&Entry]) -> Option<Fix> {
    let permissions = &cx.setup.permissions;
    let choice =
        Vec::from_iter([SANDBOX_MODE, DEFAULT_PERMISSIONS].into_iter().filter_map(|key| cx.root().get(key)));
    let choose = |key, word: &str| match choice.first() {
        Some(old) => cx.document().pair_at(old, &[key]).with_value(quoted(word)),
        None => Pair::new(&[key], quoted(word)),
    };
    let (profile, mut removed, mut pairs) = match (&permissions.profile, permissions.sandbox.value) {
        (Some(profile), _) if permissions.has_custom_profile() => {
            (profile.value.as_str(), Vec::new(), Vec::new())
        }
        // Only a profile can add to what read-only allows.
        (_, SandboxMode::ReadOnly)
            if cx.setup.config.merged.find(&["permissions", NEW_PROFILE]).is_none() =>
        {
            let extends =
                Pair::new(&["permissions", NEW_PROFILE, "extends"], quoted(SandboxMode::ReadOnly.profile()));
            (NEW_PROFILE, choice.clone(), vec![choose(DEFAULT_PERMISSIONS, NEW_PROFILE), extends])
        }
        _ => {
            let mode = SandboxMode::WorkspaceWrite.name();
            let title = format!("Use `{SANDBOX_MODE} = \"{mode}\"`");
            return replace(cx, title, choice.clone(), vec![choose(SANDBOX_MODE, mode)]);
        }
    };
    let table = cx.root().get(WORKSPACE_WRITE)?;
    removed.extend(if table.item.as_table()?.entries.len() == unmet.len() {
        vec![table]
    } else {
        unmet.to_vec()
    });
    let roots = unmet.iter().filter_map(|entry| entry.item.as_array()).flatten();
    let roots: Vec<String> = roots.map(|root| root_in_profile(cx, root)).collect::<Option<_>>()?;
    for entry in unmet {
        let moved = |keys: [_; 2]| cx.document().pair_at(entry, &["permissions", profile, keys[0], keys[1]]);
        match (entry.item.as_array(), excluded_path(&entry.key)) {
            (Some(_), _) => pairs.extend(roots.iter().map(|root| match permissions.sandbox.value {
                SandboxMode::WorkspaceWrite => moved(["workspace_roots", root]).with_value("true"),
                _ => moved(["filesystem", root]).with_value(quoted("write")),
            })),
            (_, Some(path)) => pairs.push(moved(["filesystem", path]).with_value(quoted("read"))),
            _ => pairs.push(moved(["network", "enabled"])),
        }
    }
    replace(cx, format!("Move it to the profile {}", code(profile)), removed, pairs)
}

/// A relative root starts at the config, and in a profile it would start at the working folder.
fn root_in_profile(cx: &Context, root: &Item) -> Option<String> {
    let root = root.as_str()?;
    if root.starts_with('~') || Path::new(root).has_root() {
        return Some(root.to_owned());
    }
    is_personal(cx).then(|| resolve(root, cx.file().folder(), None).to_string_lossy().into_owned())
}
