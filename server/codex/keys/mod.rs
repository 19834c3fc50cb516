//! Every config key that a release has, and what it refuses in one. See `docs/key-table.md`.

mod checks;
mod fault;
mod key;
mod learned;
mod removed;
mod rows;
#[cfg(test)]
mod tests;
mod validate;

use std::collections::VecDeque;
use std::sync::Arc;

pub use fault::{Effect, Fault, Problem, Verdict};
pub use key::{Key, Shape};
pub(crate) use learned::{Answer, Topic};
pub use learned::{Learned, Question};
pub use rows::lifetime;

use self::key::Edition;
use super::{Release, recorded};
use crate::syntax::Table;

/// The keys of one release. Paths hold the user's own names (`mcp_servers.docs.url`) and no array indices.
pub struct Keys {
    edition: Arc<Edition>,
    root: Key,
    agent_only: [Key; 3],
}

/// Which kind of document is read. An agent file also has `name`, `description` and `nickname_candidates`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Config,
    Agent,
}

impl Keys {
    /// The keys of a release. Past the table's end, `learned` decides, and what it lacks becomes a question.
    pub fn of(release: &Release, learned: &Learned) -> Keys {
        Keys::cut_back(&recorded::newest(), release, learned)
    }

    /// As `of`, had nothing been recorded after `table_end`.
    pub fn cut_back(table_end: &Release, release: &Release, learned: &Learned) -> Keys {
        let edition = Arc::new(Edition::new(release, table_end, learned));
        let key = |name, facts| Key::unrecorded(&edition, name, facts);
        let nicknames = key("nickname_candidates", "list; like agents.*.nickname_candidates");
        let agent_only = [key("description", "text"), key("name", "text"), nicknames];
        Keys { root: key(rows::ROOT, "table open"), agent_only, edition }
    }

    /// Gives the `*` key for a name that the user picks, and nothing for an unknown feature.
    pub fn get(&self, scope: Scope, path: &[&str]) -> Option<&Key> {
        let (first, rest) = path.split_first()?;
        rest.iter().try_fold(self.top(scope, first)?, |key, name| {
            let tables = tables_of(key);
            let named = tables.iter().find_map(|table| table.child(name).filter(|child| child.is_named()));
            let any_name = || {
                tables
                    .iter()
                    .filter(|table| !table.name().contains('='))
                    .find_map(|table| table.child(rows::ANY_NAME))
            };
            named.or_else(|| any_name().filter(|key| !key.facts().has("unknown")))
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

    /// Every config key of this name, at any depth, shallowest first.
    pub fn named(&self, name: &str) -> Vec<&Key> {
        let mut found = Vec::new();
        // Most names that are looked for are typos, which need no keys read.
        let mut queue = VecDeque::from_iter(rows::has_name(name).then_some(&self.root));
        while let Some(parent) = queue.pop_front() {
            let children = keys_in(parent);
            found.extend(children.iter().filter(|key| key.is_named() && key.name() == name));
            queue.extend(children.into_iter().filter(|key| !key.children().is_empty()));
        }
        found
    }

    /// The paths that Codex removes from a project's config before it reads it.
    pub fn ignored_in_project(&self) -> Vec<Vec<&str>> {
        let rows = recorded::rows(include_str!("../data/project-ignored.tsv"));
        rows.filter(|(_, range)| self.edition.has(*range))
            .map(|(path, _)| path.split('.').collect())
            .collect()
    }

    /// Every fault in a merged config or in one agent file. A `Value::Broken` is never one, and counts as present.
    /// The document is judged alone, so a config under an agent file may settle one that is `Effect::Unusable`.
    pub fn validate(&self, scope: Scope, root: &Table) -> Verdict {
        let mut verdict = validate::validate(self, scope, root);
        checks::check(self, root, &mut verdict.faults);
        verdict
    }

    fn top(&self, scope: Scope, name: &str) -> Option<&Key> {
        let mut agent_only = self.agent_only.iter().filter(|_| scope == Scope::Agent);
        agent_only.find(|key| key.name() == name).or_else(|| self.root.child(name))
    }
}

/// A key, the items of its list and the forms of its tagged table: a path doesn't tell these apart.
fn tables_of(key: &Key) -> Vec<&Key> {
    let unspelled = key.children().iter().filter(|child| rows::is_unspelled(child.name()));
    [key].into_iter().chain(unspelled.flat_map(tables_of)).collect()
}

/// The keys that are one step of a path below this one, each name once.
fn keys_in(key: &Key) -> Vec<&Key> {
    let children = tables_of(key).into_iter().flat_map(Key::children);
    let mut keys: Vec<&Key> = children.filter(|child| !rows::is_unspelled(child.name())).collect();
    keys.sort_by_key(|key| key.name());
    keys.dedup_by(|later, earlier| later.name() == earlier.name());
    keys
}
