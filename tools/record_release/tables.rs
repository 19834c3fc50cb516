//! Finds out which keys one table has, which it needs, and what it does with others.

use std::future::poll_fn;
use std::pin::Pin;
use std::rc::Rc;
use std::task::Poll;

use codex_agents_lsp::internals::host::app_server::expected_names;

use crate::hints::Names;
use crate::node::{Children, DUMMY, Node, Place, inline};
use crate::oracle::{filter_async, is_type_error, join_all};
use crate::values::{Explorer, SAMPLES};

/// A value that no typed key takes.
pub const NEVER_VALID: &str = "[[0.5]]";

/// Every probe has these already. The first three are an agent file's own, and no config's.
const AGENT_KEYS: [&str; 4] = ["name", "description", "nickname_candidates", "developer_instructions"];

fn missing_field(answer: &str) -> Option<&str> {
    answer.strip_prefix("missing field `")?.split('`').next()
}

fn is_among(name: &str, entries: &[String]) -> bool {
    entries.iter().any(|entry| entry.split('=').next() == Some(name))
}

impl Explorer<'_> {
    pub async fn root(&self) -> Node {
        let mut root = self.fields(&Place::default(), "the root", Vec::new()).await;
        Rc::make_mut(&mut root.children).insert(AGENT_KEYS[3].to_owned(), Node::of("text", "'z'"));
        root
    }

    /// The table that a key takes, given what Codex said of a number and of an empty table there.
    pub async fn table(&self, place: &Place, of_number: &str, of_empty: &str) -> Option<Node> {
        if is_type_error(of_empty) && missing_field(of_empty).is_none() {
            return None;
        }
        let kind = of_number.split_once(", expected ").map_or("", |(_, kind)| kind);
        let explore = async || match missing_field(of_empty).filter(|_| kind.contains("internally tagged")) {
            Some(tag) => self.tagged(place, kind, tag).await,
            None => self.fields(place, kind, Vec::new()).await,
        };
        if !kind.starts_with("struct ") || kind.starts_with("struct variant") {
            return Some(explore().await);
        }
        let identity = format!("{kind} {of_empty} {}", self.ask(place, NEVER_VALID).await);
        if !self.types.borrow().contains_key(&identity) {
            self.types.borrow_mut().insert(identity.clone(), None);
            let node = explore().await;
            self.types.borrow_mut().insert(identity.clone(), Some(node));
        }
        Some(poll_fn(|_| self.types.borrow()[&identity].clone().map_or(Poll::Pending, Poll::Ready)).await)
    }

    /// The table that a key takes, if any, where Codex refuses an empty one and gives no reason.
    pub async fn table_with_hidden_required_key(&self, place: &Place, widely: bool) -> Option<Node> {
        let names = self.hints.possible_required(&place.owner, widely).into_iter();
        let entries = names.flat_map(|name| [format!("{name}='z'"), format!("{name}=true")]);
        let is_enough = async |entry| !is_type_error(&self.oracle.ask_once(place.with_table(&[entry])).await);
        let enough = filter_async(entries, is_enough).await;
        let mut node = self.fields(place, "", vec![enough.first()?.clone()]).await;
        if enough.len() > 1 {
            let children = Rc::make_mut(&mut node.children).values_mut();
            children.for_each(|child| child.facts.retain(|fact| fact != "required"));
        }
        Some(node)
    }

    /// A table whose keys depend on the word in one of them. Each form is a child, named `type=command`.
    async fn tagged(&self, place: &Place, kind: &str, tag: &str) -> Node {
        let words = expected_names(&self.ask(&place.key(tag, &[]), "'z'").await).unwrap_or_default();
        let form = async |word: &String| {
            let node = self.fields(place, &format!("{kind} {word}"), vec![format!("{tag}='{word}'")]).await;
            (format!("{tag}={word}"), node)
        };
        let mut children: Children = join_all(words.iter().map(form)).await.into_iter().collect();
        let sample = children.values().find_map(|form| form.sample.clone());
        let facts = vec![format!("words {}", words.join(" ")), "required".to_owned()];
        children.insert(tag.to_owned(), Node { facts, ..Node::default() });
        Node { facts: vec![format!("table tagged {tag}")], sample, children: Rc::new(children) }
    }

    /// Adds entries until Codex misses no more.
    async fn complete(&self, place: &Place, mut needed: Vec<String>) -> Vec<String> {
        loop {
            let answer = self.oracle.ask(place.with_table(&needed)).await;
            let Some(name) = missing_field(&answer) else { return needed };
            let key = place.key(name, &needed);
            let mut values: Vec<String> = SAMPLES.iter().map(|(_, value)| (*value).to_owned()).collect();
            let words = expected_names(&self.ask(&key, "'z'").await).unwrap_or_default();
            values
                .splice(..0, words.iter().flat_map(|word| [format!("'{word}'"), format!("{{{word}='z'}}")]));
            let fitting = filter_async(values, async |value| {
                let next = self.ask(&key, &value).await;
                next != answer && (!is_type_error(&next) || missing_field(&next).is_some())
            });
            match fitting.await.first() {
                Some(value) if !is_among(name, &needed) => needed.push(format!("{name}={value}")),
                _ => return needed,
            }
        }
    }

    async fn fields(&self, place: &Place, kind: &str, needed: Vec<String>) -> Node {
        let needed = self.complete(place, needed).await;
        let other = place.key(DUMMY, &needed);
        let of_other = self.ask(&other, NEVER_VALID).await;
        let mut any_name = None;
        if !of_other.starts_with("unknown field") && (is_type_error(&of_other) || kind == "a map") {
            any_name = Some(self.explore(other).await).filter(|node| !node.facts.is_empty() || !place.opaque);
        }
        let is_closed = any_name.is_none() && is_type_error(&of_other);

        let mut names: Names = match expected_names(&of_other)
            .filter(|_| of_other.starts_with("unknown field"))
        {
            Some(names) => names.into_iter().collect(),
            None if any_name.is_some() && (place.opaque || kind == "a map") => Names::new(),
            None if is_closed && place.opaque => {
                let (names, is_complete) = self.hidden_keys(place, &needed).await;
                any_name = (!is_complete).then(Node::default);
                names
            }
            None => {
                let filler = any_name.as_ref().and_then(|node| node.sample.as_deref()).unwrap_or(NEVER_VALID);
                self.unlisted_keys(place, kind, &needed, filler).await
            }
        };
        // A tag is the first entry, and no key of its form's own.
        let required = needed.iter().skip(kind.contains("internally tagged").into());
        let required: Names =
            required.filter_map(|entry| Some(entry.split_once('=')?.0.to_owned())).collect();
        names.retain(|name| !is_among(name, &needed));
        names.extend(required.clone());
        let nodes = join_all(names.iter().map(|name| self.explore(place.key(name, &needed)))).await;
        let mut children: Children = names.into_iter().zip(nodes).collect();
        for name in required {
            children.entry(name).or_default().facts.push("required".to_owned());
        }
        self.mark_old_names(place, &needed, &mut children).await;
        if let Some(mut any_name) = any_name {
            if place.owner == "features" && any_name.fact("boolean").is_some() {
                for (name, fact) in self.features {
                    let feature = children.entry(name.clone()).or_insert_with(|| any_name.clone());
                    feature.facts.extend(Some(fact.clone()).filter(|fact| !fact.is_empty()));
                }
                any_name.facts.push("unknown".to_owned());
            }
            children.insert("*".to_owned(), any_name);
        } else if children.is_empty() && (place.opaque || !is_closed) {
            children.insert("*".to_owned(), Node::default());
        }
        let rule = match (children.contains_key("*"), is_closed) {
            (true, _) => "table map",
            (false, true) => "table closed",
            (false, false) => "table open",
        };
        let mut node = Node { children: Rc::new(children), ..Node::of(rule, &inline(&needed)) };
        node.facts.extend((rule == "table closed" && place.opaque).then(|| "opaque".to_owned()));
        node
    }

    /// The names that Codex treats differently from one that it doesn't know.
    async fn unlisted_keys(&self, place: &Place, kind: &str, needed: &[String], filler: &str) -> Names {
        let is_free = |name: &str| !(place.is_root() && AGENT_KEYS.contains(&name));
        let differs = async |name: &str, value: &str| {
            let usual = self.ask(&place.key(DUMMY, needed), value).await;
            let answer = self.ask(&place.key(name, needed), value).await;
            answer != usual && !answer.starts_with(&format!("unknown field `{name}`"))
        };
        let mut likely = self.hints.likely_keys(&place.owner);
        likely.retain(|name| is_free(name));
        let is_plain = filler == NEVER_VALID && !place.is_root() && kind.starts_with("struct ");
        let found = filter_async(&likely, async |name| {
            join_all(["0.5", NEVER_VALID].map(|value| differs(name, value))).await.contains(&true)
                || (is_plain && self.hints.is_printed(&place.path, name))
        });
        let mut found: Names = found.await.into_iter().cloned().collect();

        let mut rest = self.hints.possible_keys(if kind.is_empty() { &place.owner } else { kind });
        rest.retain(|name| is_free(name) && !likely.contains(*name) && !is_among(name, needed));
        let rest: Vec<&str> = rest.into_iter().collect();
        let usual = self.ask(&place.key(DUMMY, needed), filler).await;
        found.extend(self.narrow_down(place, needed, &rest, filler, &usual, 256).await);
        found
    }

    /// Tries names in groups, and splits each group that Codex doesn't treat as usual.
    fn narrow_down<'a>(
        &'a self,
        place: &'a Place,
        needed: &'a [String],
        names: &'a [&str],
        filler: &'a str,
        usual: &'a str,
        size: usize,
    ) -> Pin<Box<dyn Future<Output = Vec<String>> + 'a>> {
        let group = move |group: &'a [&'a str]| async move {
            let entries = group.iter().map(|name| [name, "=", filler].concat()).chain(needed.iter().cloned());
            let text = place.with_table(&entries.collect::<Vec<_>>());
            let answer = self.oracle.ask_once(text).await;
            match group {
                _ if answer == usual || answer.starts_with("unknown field") => Vec::new(),
                [name] => vec![(*name).to_owned()],
                _ => self.narrow_down(place, needed, group, filler, usual, size / 16).await,
            }
        };
        Box::pin(async move { join_all(names.chunks(size).map(group)).await.concat() })
    }

    /// The keys of a table that refuses others without saying which it has: each is tried alone.
    /// Also says whether these are known to be all.
    async fn hidden_keys(&self, place: &Place, needed: &[String]) -> (Names, bool) {
        let takes_any = async |name: String| {
            let key = place.key(&name, needed);
            let takes =
                async |(_, value): (&str, &str)| !is_type_error(&self.oracle.ask_once(key.with(value)).await);
            !filter_async(SAMPLES.into_iter().filter(|(kind, _)| *kind != "float"), takes).await.is_empty()
                || !self.words_among(&key, self.hints.likely_words(&name)).await.is_empty()
        };
        let mut likely = self.hints.likely_keys(&place.owner);
        likely.insert("enabled".to_owned());
        let mut found: Names = filter_async(likely, takes_any).await.into_iter().collect();
        // Only a struct of one field can be read from a list of one.
        if found.len() == 1
            && !is_type_error(&self.ask(place, "[true]").await)
            && is_type_error(&self.ask(place, "[]").await)
        {
            return (found, true);
        }
        loop {
            let others = |lists: Vec<&Vec<String>>| -> Names {
                lists.into_iter().flatten().filter(|name| !found.contains(*name)).cloned().collect()
            };
            let mut more =
                filter_async(others(self.hints.possible_fields(&place.owner, &found)), takes_any).await;
            if more.is_empty() {
                // What is left of the table's own list are keys that take only a word, or a table with keys in it.
                let has_facts =
                    async |name: String| !self.explore(place.key(&name, needed)).await.facts.is_empty();
                more =
                    filter_async(others(self.hints.lists_with(&found, found.len().min(4))), has_facts).await;
            }
            if more.is_empty() {
                let is_complete = found.len() > 1 && !self.hints.lists_with(&found, 0).is_empty();
                return (found, is_complete);
            }
            found.extend(more);
        }
    }

    /// Serde takes an old name as the same field, so it calls the two together a duplicate.
    async fn mark_old_names(&self, place: &Place, needed: &[String], children: &mut Children) {
        let tag: Vec<String> = needed
            .iter()
            .filter(|entry| !children.keys().any(|name| is_among(name, &[(*entry).clone()])))
            .cloned()
            .collect();
        let ask =
            async |entries: &[String]| self.oracle.ask(place.with_table(&[entries, &tag].concat())).await;
        let entry = |name: &str, node: &Node| Some(format!("{name}={}", node.sample.as_ref()?));
        loop {
            let current = children.iter().filter(|(_, node)| node.fact("renamed").is_none());
            let entries: Vec<String> = current.filter_map(|(name, node)| entry(name, node)).collect();
            let answer = ask(&entries).await;
            let Some(new) = answer.strip_prefix("duplicate field `").and_then(|rest| rest.split('`').next())
            else {
                return;
            };
            let Some(new_entry) = children.get(new).and_then(|node| entry(new, node)) else { return };
            let clashes =
                async |other: String| other != new_entry && ask(&[other, new_entry.clone()]).await == answer;
            let old = filter_async(entries, clashes).await;
            if old.is_empty() {
                return;
            }
            for (name, _) in old.iter().filter_map(|entry| entry.split_once('=')) {
                children.entry(name.to_owned()).or_default().facts.push(format!("renamed {new}"));
            }
        }
    }
}
