//! Fixes that say what `[sandbox_workspace_write]` says in the way that is in force.

use std::path::Path;

use super::Fix;
use super::commands::is_personal;
use crate::analysis::Context;
use crate::codex::disk::resolve;
use crate::codex::permissions::{DEFAULT_PERMISSIONS, SANDBOX_MODE, SandboxMode, WORKSPACE_WRITE};
use crate::syntax::{self, Document, Edit, Entry, Item, quoted};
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

/// A document edited in steps, since one step may add the table that the next writes in.
struct Rewrite(Document);

impl Rewrite {
    fn edit(&mut self, edits: &[Edit]) -> Option<()> {
        self.0 = Document::parse(syntax::apply(&self.0.text, edits)?);
        Some(())
    }

    fn set(&mut self, path: &[&str], value: &str) -> Option<()> {
        let edit = match self.0.root.find(path) {
            Some(entry) => entry.item.is_pair().then(|| Edit::replace(entry.item.span, value))?,
            None => self.0.insert(path, value)?,
        };
        self.edit(&[edit])
    }

    fn remove(&mut self, path: &[&str]) -> Option<()> {
        self.edit(&self.0.root.find(path).map(|entry| self.0.remove(entry)).unwrap_or_default())
    }

    fn into_fix(self, cx: &Context, title: impl Into<String>) -> Fix {
        Fix::new(title, cx.file(), syntax::difference(&cx.document().text, &self.0.text))
    }
}

/// Sets each switch, or the `enabled` of one that is a table.
pub fn switch_on(cx: &Context, title: &str, switches: &[Vec<&str>]) -> Option<Fix> {
    let mut rewrite = Rewrite(cx.document().clone());
    for path in switches {
        let enabled = cx.setup.config.merged.table(path).map(|_| "enabled");
        rewrite.set(&[&path[..], enabled.as_slice()].concat(), "true")?;
    }
    Some(rewrite.into_fix(cx, title))
}

pub fn apply_workspace_table(cx: &Context, unmet: &[&Entry]) -> Option<Fix> {
    let permissions = &cx.setup.permissions;
    let mut rewrite = Rewrite(cx.document().clone());
    let name = match (&permissions.profile, permissions.sandbox.value) {
        (Some(profile), _) if permissions.has_custom_profile() => profile.value.as_str(),
        // Read-only with more than that is what only a profile can say.
        (_, SandboxMode::ReadOnly)
            if cx.setup.config.merged.find(&["permissions", NEW_PROFILE]).is_none() =>
        {
            rewrite.remove(&[SANDBOX_MODE])?;
            rewrite.set(&[DEFAULT_PERMISSIONS], &quoted(NEW_PROFILE))?;
            rewrite
                .set(&["permissions", NEW_PROFILE, "extends"], &quoted(SandboxMode::ReadOnly.profile()))?;
            NEW_PROFILE
        }
        _ => {
            rewrite.remove(&[DEFAULT_PERMISSIONS])?;
            rewrite.set(&[SANDBOX_MODE], &quoted(SandboxMode::WorkspaceWrite.name()))?;
            return Some(rewrite.into_fix(cx, "Use `sandbox_mode = \"workspace-write\"`"));
        }
    };
    let table = cx.root().table(&[WORKSPACE_WRITE])?;
    match table.entries.len() == unmet.len() {
        true => rewrite.remove(&[WORKSPACE_WRITE])?,
        false => unmet.iter().try_for_each(|entry| rewrite.remove(&[WORKSPACE_WRITE, &entry.key]))?,
    }
    for entry in unmet {
        match (entry.item.as_array(), excluded_path(&entry.key)) {
            (Some(roots), _) => add_roots(cx, &mut rewrite, name, roots)?,
            (_, Some(path)) => rewrite.set(&["permissions", name, "filesystem", path], &quoted("read"))?,
            _ => rewrite
                .set(&["permissions", name, "network", "enabled"], cx.document().slice(entry.item.span))?,
        }
    }
    Some(rewrite.into_fix(cx, format!("Move it to the profile {}", code(name))))
}

/// Each root costs a parse of the file.
const MOST_ROOTS: usize = 50;

fn add_roots(cx: &Context, rewrite: &mut Rewrite, profile: &str, roots: &[Item]) -> Option<()> {
    let writes_in_roots = cx.setup.permissions.sandbox.value == SandboxMode::WorkspaceWrite;
    let (table, value) =
        if writes_in_roots { ("workspace_roots", "true") } else { ("filesystem", "\"write\"") };
    (roots.len() <= MOST_ROOTS).then_some(())?;
    roots.iter().try_for_each(|root| {
        // A relative root starts at the config, and in a profile it would start at the working folder.
        let root = root.as_str()?;
        let full = resolve(root, cx.file().folder(), None);
        let is_relative = !root.starts_with('~') && Path::new(root).is_relative();
        let root = if is_relative { full.to_str().filter(|_| is_personal(cx))? } else { root };
        rewrite.set(&["permissions", profile, table, root], value)
    })
}
