//! Every config key that a release has, and what it refuses in one. See `CONTRIBUTING.md`.

mod checks;
mod fault;
mod key;
mod learned;
mod removed;
mod requirements;
mod rows;
#[cfg(test)]
mod tests;
mod validate;

use std::sync::{Arc, LazyLock};

pub use fault::{Effect, Fault, FaultKind, Validation};
pub use key::{Key, Shape};
pub(crate) use learned::{Answer, Topic};
pub use learned::{Learned, Question};
pub use rows::all_words;

use self::key::KeyRelease;
use super::{Release, paths, recorded};
use crate::syntax::{Step, Table};

/// The keys of one release. Paths hold the user's own names (`mcp_servers.docs.url`) and no array indices.
pub struct Keys {
    of_release: Arc<KeyRelease>,
    root: Key,
    agent_only: [Key; 3],
}

/// Which kind of document is read. An agent file also has `name`, `description` and `nickname_candidates`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Config,
    Agent,
}

/// A real key that the table lacks. From 0.161 it takes any value and is never printed, so recording can't find it.
const UNRECORDED_KEY: [&str; 5] = ["plugins", "*", "mcp_servers", "*", "ema_auth"];

impl Keys {
    /// The keys of a release. For one newer than the table, `learned` decides, and what it lacks becomes a question.
    pub fn of(release: &Release, learned: &Learned) -> Keys {
        Keys::with_table_until(&recorded::newest(), release, learned)
    }

    /// As `of`, but as if no release after `table_end` had been recorded.
    pub fn with_table_until(table_end: &Release, release: &Release, learned: &Learned) -> Keys {
        Keys::rooted_at(rows::ROOT, Arc::new(KeyRelease::new(release, table_end, learned)))
    }

    fn rooted_at(root: &'static str, of_release: Arc<KeyRelease>) -> Keys {
        let key = |name, attributes| Key::unrecorded(&of_release, name, attributes);
        let nicknames = key("nickname_candidates", "list; like agents.*.nickname_candidates");
        let agent_only = [key("description", "text"), key("name", "text"), nicknames];
        Keys { root: key(root, "table open"), agent_only, of_release }
    }

    /// Gives the `*` key for a name that the user picks, and nothing for an unknown feature.
    pub fn get(&self, scope: Scope, path: &[&str]) -> Option<&Key> {
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(self.top(scope, first)?, |key, name| {
            let tables = tables_of(key);
            let named = tables.iter().find_map(|table| table.child(name).filter(|child| child.is_named()));
            let mut untagged = tables.iter().filter(|table| !table.name().contains('='));
            let mut any_name = || untagged.find_map(|table| table.child(rows::ANY_NAME));
            named.or_else(|| any_name().filter(|key| !key.attributes().has("unknown")))
        })
    }

    /// The named keys of the table at a path, sorted.
    pub fn children(&self, scope: Scope, path: &[&str]) -> Vec<&Key> {
        let parent = if path.is_empty() { Some(&self.root) } else { self.get(scope, path) };
        let mut children = parent.map(keys_in).unwrap_or_default();
        children.extend(self.agent_only.iter().filter(|_| path.is_empty() && scope == Scope::Agent));
        children.retain(|key| key.is_named());
        children.sort_by_key(|key| key.name());
        children
    }

    /// The config keys of this name that have one fixed place: none in a list, or under a name that the user picks.
    pub fn named(&self, name: &str) -> Vec<&Key> {
        let mut tables = rows::tables_with(name);
        tables.dedup();
        tables.retain(|table| {
            table.split('.').all(|step| step != rows::ANY_NAME && !rows::is_virtual_step(step))
        });
        let path = |table: &'static str| {
            table.split('.').filter(|step| !step.is_empty()).chain([name]).collect::<Vec<_>>()
        };
        tables
            .into_iter()
            .filter_map(|table| self.get(Scope::Config, &path(table)))
            .filter(|key| key.name() == name)
            .collect()
    }

    /// Whether a key of this name is anywhere in the table, on any release.
    pub fn has_name(&self, name: &str) -> bool {
        !rows::tables_with(name).is_empty()
    }

    /// The first and last recorded releases that have a key, whichever release is in use.
    pub fn lifetime(&self, path: &[&str]) -> Option<(Release, Release)> {
        rows::lifetime(self.root.name(), path)
    }

    /// The paths that Codex removes from a project's config before it reads it.
    pub fn ignored_in_project(&self) -> impl Iterator<Item = &'static [&'static str]> {
        static PATHS: LazyLock<Vec<(Vec<&str>, recorded::Range)>> = LazyLock::new(|| {
            let rows = recorded::rows(include_str!("../data/project-ignored.tsv"));
            rows.map(|(path, range)| (path.split('.').collect(), range)).collect()
        });
        PATHS.iter().filter(|(_, range)| self.of_release.has(*range)).map(|(path, _)| &path[..])
    }

    /// Every fault in a merged config or in one agent file. A `Value::Broken` is never one, and counts as present.
    /// The document is judged alone, so a config under an agent file may settle one that is `Effect::Unusable`.
    pub fn validate(&self, scope: Scope, root: &Table) -> Validation {
        let mut validation = validate::validate(self, scope, root);
        validation.faults.retain(|fault| {
            fault.kind != FaultKind::UnknownKey || !paths::matches(&UNRECORDED_KEY, &Step::keys(&fault.path))
        });
        checks::check(self, root, &mut validation.faults);
        validation
    }

    fn top(&self, scope: Scope, name: &str) -> Option<&Key> {
        let mut agent_only = self.agent_only.iter().filter(|_| scope == Scope::Agent);
        agent_only.find(|key| key.name() == name).or_else(|| self.root.child(name))
    }
}

/// A key, the items of its list and the forms of its tagged table: a path doesn't tell these apart.
fn tables_of(key: &Key) -> Vec<&Key> {
    let virtual_steps = key.children().iter().filter(|child| rows::is_virtual_step(child.name()));
    [key].into_iter().chain(virtual_steps.flat_map(tables_of)).collect()
}

/// The keys that are one step of a path below this one, each name once.
fn keys_in(key: &Key) -> Vec<&Key> {
    let children = tables_of(key).into_iter().flat_map(Key::children);
    let mut keys: Vec<&Key> = children.filter(|child| !rows::is_virtual_step(child.name())).collect();
    keys.sort_by_key(|key| key.name());
    keys.dedup_by(|later, earlier| later.name() == earlier.name());
    keys
}
