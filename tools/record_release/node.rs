//! What was found out about one key, and its rows in `keys.tsv`.

use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

pub type Children = BTreeMap<String, Node>;

#[derive(Clone, Default)]
pub struct Node {
    /// As `CONTRIBUTING.md` lists them.
    pub facts: Vec<String>,
    /// A value that the key takes.
    pub sample: Option<String>,
    /// Tables of one type share these.
    pub children: Rc<Children>,
}

impl Node {
    pub fn of(fact: &str, sample: &str) -> Node {
        Node { facts: vec![fact.to_owned()], sample: Some(sample.to_owned()), ..Node::default() }
    }

    /// Adds a kind of value that it takes.
    pub fn takes(&mut self, fact: impl Into<String>, sample: impl Into<String>) {
        self.facts.push(fact.into());
        self.sample.get_or_insert(sample.into());
    }

    /// The rest of the fact that starts with this word.
    pub fn fact(&self, name: &str) -> Option<&str> {
        let mut facts = self.facts.iter().map(|fact| fact.split_once(' ').unwrap_or((fact, "")));
        facts.find(|(first, _)| *first == name).map(|(_, rest)| rest)
    }

    /// Each key's table, name and facts. Shared children are listed once, under their shallowest parent.
    pub fn rows(&self) -> Vec<(String, String, Vec<String>)> {
        let mut rows = Vec::new();
        let mut listed = BTreeMap::new();
        let mut queue = VecDeque::from([(".".to_owned(), self)]);
        while let Some((table, parent)) = queue.pop_front() {
            for (name, node) in parent.children.iter() {
                let path = if table == "." { name.clone() } else { format!("{table}.{name}") };
                let mut facts = node.facts.clone();
                if facts.iter().all(|fact| fact == "required") {
                    facts.insert(0, "any".to_owned());
                }
                let first = listed.entry(Rc::as_ptr(&node.children)).or_insert_with(|| path.clone());
                if *first == path {
                    queue.push_back((path, node));
                } else if !node.children.is_empty() {
                    facts.push(format!("like {first}"));
                }
                rows.push((table.clone(), name.trim_matches('"').to_owned(), facts));
            }
        }
        rows
    }
}

/// Where in a document a value goes.
#[derive(Clone, Default)]
pub struct Place {
    before: String,
    after: String,
    /// The nearest named key, which is this one unless it is a list's item or has a name of the user's.
    pub owner: String,
    /// The keys that lead here, each after a dot.
    pub path: String,
    /// Inside an untagged enum, where Codex says only yes or no.
    pub opaque: bool,
}

/// Stands for a name that the user picks, or one that Codex doesn't know, and for any string.
pub const DUMMY: &str = "z";

impl Place {
    pub fn is_root(&self) -> bool {
        self.before.is_empty()
    }

    pub fn with(&self, value: &str) -> String {
        format!("{}{value}{}", self.before, self.after)
    }

    /// The document in which the table here has these `key=value` entries.
    pub fn with_table(&self, entries: &[String]) -> String {
        if self.is_root() { entries.join("\n") } else { self.with(&inline(entries)) }
    }

    /// A key of the table here, beside the entries that this table can't do without.
    pub fn key(&self, name: &str, needed: &[String]) -> Place {
        let own = format!("{name}=");
        let others: String =
            needed.iter().filter(|entry| !entry.starts_with(&own)).map(|entry| format!(",{entry}")).collect();
        let owner = if name == DUMMY { &self.owner } else { name }.to_owned();
        let (open, close) = if self.is_root() { ("", "") } else { ("{", "}") };
        let (before, after) =
            (format!("{}{open}{own}", self.before), format!("{others}{close}{}", self.after));
        Place { before, after, owner, path: format!("{}.{name}", self.path), opaque: self.opaque }
    }

    pub fn item(&self) -> Place {
        Place { before: format!("{}[", self.before), after: format!("]{}", self.after), ..self.clone() }
    }
}

pub fn inline(entries: &[String]) -> String {
    format!("{{{}}}", entries.join(","))
}
