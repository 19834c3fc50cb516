//! Which names and words are worth trying where. A hint is never recorded unless Codex confirms it.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashSet};

use codex_agents_lsp::internals::syntax::dotted;
use serde_json::Value;

use crate::binary::{Constants, is_name};

pub type Names = BTreeSet<String>;

/// Hints are kept by owner, the nearest named key above, so that tables of one type share them.
#[derive(Default)]
pub struct Hints {
    keys: BTreeMap<String, Names>,
    words: BTreeMap<String, Names>,
    /// The paths that this release printed in `config/read`.
    printed: Names,
    constants: Constants,
    /// The binary's names and lists that no release before it in this run had.
    new: Constants,
    seen_names: HashSet<String>,
    seen_lists: HashSet<Vec<String>>,
    /// Searches that were made in full for an earlier release of this run, and for this one.
    searched: HashSet<String>,
    searching: RefCell<HashSet<String>>,
}

impl Hints {
    /// Takes a row of `keys.tsv`, without its releases.
    pub fn add_row(&mut self, row: &str) {
        let [table, name, facts] = row.split('\t').collect::<Vec<_>>()[..] else { return };
        let owner = table.rsplit('.').find(|step| is_name(step.as_bytes())).unwrap_or_default();
        let is_named = is_name(name.as_bytes());
        if is_named {
            self.keys.entry(owner.to_owned()).or_default().insert(dotted(&[name]));
        }
        let words =
            facts.split("; ").filter_map(|fact| fact.strip_prefix("words ")).flat_map(str::split_whitespace);
        self.words
            .entry(if is_named { name } else { owner }.to_owned())
            .or_default()
            .extend(words.map(Into::into));
    }

    pub fn add_printed(&mut self, table: &str, owner: &str, config: &Value) {
        for (name, value) in config.as_object().into_iter().flatten() {
            let name = dotted(&[name]);
            let path = format!("{table}.{name}");
            self.add_printed(&path, &name, value);
            self.printed.insert(path);
            self.keys.entry(owner.to_owned()).or_default().insert(name);
        }
    }

    pub fn begin_release(&mut self, constants: Constants) {
        self.printed.clear();
        self.searched.extend(self.searching.take());
        let lists: Vec<_> =
            constants.lists.iter().filter(|list| self.seen_lists.insert((*list).clone())).cloned().collect();
        let mut names: Names =
            constants.names.iter().filter(|name| self.seen_names.insert((*name).clone())).cloned().collect();
        names.extend(lists.iter().flatten().filter(|name| constants.names.contains(*name)).cloned());
        self.new = Constants { names, lists };
        self.constants = constants;
    }

    /// All of the binary the first time that a search is made, and after that only what is new in it.
    fn unsearched(&self, search: String) -> (&Constants, bool) {
        let is_first = !self.searched.contains(&search);
        self.searching.borrow_mut().insert(search);
        (if is_first { &self.constants } else { &self.new }, is_first)
    }

    pub fn is_printed(&self, table: &str, name: &str) -> bool {
        self.printed.contains(&format!("{table}.{name}"))
    }

    pub fn likely_keys(&self, owner: &str) -> Names {
        self.keys.get(owner).cloned().unwrap_or_default()
    }

    pub fn likely_words(&self, owner: &str) -> Names {
        self.words.get(owner).cloned().unwrap_or_default()
    }

    /// Every name that might be a key of a table.
    pub fn possible_keys(&self, table: &str) -> BTreeSet<&str> {
        let known = self.keys.values().flatten();
        known.chain(&self.unsearched(format!("keys of {table}")).0.names).map(String::as_str).collect()
    }

    /// The binary's lists that might be the fields of a table that has these keys.
    pub fn possible_fields(&self, owner: &str, keys: &Names) -> Vec<&Vec<String>> {
        let (unsearched, _) = self.unsearched(format!("fields of {owner}"));
        let lists = if keys.len() < 3 { &unsearched.lists } else { &self.constants.lists };
        let fits = |list: &&Vec<String>| {
            let shared = keys.iter().filter(|key| list.contains(key)).count();
            shared * 2 > keys.len() && list.len() <= keys.len() + 30
        };
        lists.iter().filter(fits).collect()
    }

    /// The binary's lists that have all of these names, and at most so many more.
    pub fn lists_with(&self, names: &Names, more: usize) -> Vec<&Vec<String>> {
        let fits = |list: &&Vec<String>| {
            list.len() <= names.len() + more && names.iter().all(|name| list.contains(name))
        };
        self.constants.lists.iter().filter(fits).collect()
    }

    /// Names to try where Codex refuses an empty table and won't say which key it misses.
    pub fn possible_required(&self, owner: &str, widely: bool) -> Names {
        let widely = widely && self.unsearched(format!("needs of {owner}")).1;
        let all = self.keys.values().flatten().filter(|_| widely).cloned();
        all.chain(self.likely_keys(owner)).chain(["name", "enabled"].map(Into::into)).collect()
    }

    /// Words to try where Codex won't list a key's own: all known ones, and the binary's lists near its name.
    pub fn possible_words(&self, path: &str, owner: &str) -> Names {
        if !self.unsearched(format!("words of {path}")).1 {
            return Names::new();
        }
        let lists = &self.constants.lists;
        let mut places: Vec<usize> =
            (0..lists.len()).filter(|at| lists[*at].iter().any(|name| name == owner)).collect();
        // The lists of its siblings come first.
        let siblings = self.likely_keys(path.rsplit('.').nth(1).unwrap_or_default());
        places.sort_by_key(|at| lists[*at].iter().filter(|name| !siblings.contains(*name)).count());
        let near =
            places.iter().take(3).flat_map(|at| &lists[at.saturating_sub(30)..lists.len().min(at + 30)]);
        let firsts = near.filter(|list| list.len() <= 6).map(|list| &list[0]);
        self.words.values().flatten().chain(firsts).cloned().collect()
    }

    /// The other words of the short lists that have most of these.
    pub fn words_beside(&self, words: &[String]) -> Names {
        let fits = |list: &&Vec<String>| {
            list.len() <= 10 && 2 * words.iter().filter(|word| list.contains(word)).count() > words.len()
        };
        self.constants.lists.iter().filter(fits).flatten().cloned().collect()
    }
}
