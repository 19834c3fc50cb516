//! Finds out which values one key takes, from what Codex says of wrong ones.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::pin::Pin;
use std::rc::Rc;

use codex_agents_lsp::internals::host::app_server::expected_names;

use crate::hints::{Hints, Names};
use crate::node::{Children, Node, Place};
use crate::oracle::{Answer, Oracle, filter_async, is_opaque, is_type_error, join_all};

/// One value of each kind, by the kind's name in a `sequence` fact.
pub const SAMPLES: [(&str, &str); 6] = [
    ("boolean", "true"),
    ("integer", "1"),
    ("float", "0.5"),
    ("text", "'z'"),
    ("list", "[]"),
    ("table", "{}"),
];

pub struct Explorer<'a> {
    pub oracle: &'a Oracle,
    pub hints: &'a Hints,
    /// Features are keys of a map, so only Codex's own list tells them from other names.
    pub features: &'a BTreeMap<String, String>,
    /// The tables by Codex's name for their type: nothing while one is being explored.
    pub types: RefCell<HashMap<String, Option<Node>>>,
}

impl Explorer<'_> {
    pub async fn ask(&self, place: &Place, value: &str) -> Answer {
        self.oracle.ask(place.with(value)).await
    }

    /// A node with no facts takes nothing that was tried.
    pub fn explore(&self, mut place: Place) -> Pin<Box<dyn Future<Output = Node> + '_>> {
        Box::pin(async move {
            if self.ask(&place, "0.5").await.ends_with("expected a boolean") {
                return Node::of("boolean", "true");
            }
            let answers = join_all(SAMPLES.map(|(_, value)| self.ask(&place, value))).await;
            if !answers.iter().any(|answer| is_type_error(answer)) {
                return Node::of("any", "'z'");
            }
            let [boolean, integer, float, text, list, table] = &answers[..] else { unreachable!() };
            let is_outermost = !place.opaque;
            place.opaque |= answers.iter().any(|answer| is_opaque(answer));

            let mut node = Node::default();
            if !is_type_error(boolean) {
                node.takes("boolean", "true");
            }
            if !is_type_error(float) {
                let is_signed = self.ask(&place, "-0.5").await == *float;
                node.takes(if is_signed { "float" } else { "float unsigned" }, "0.5");
            } else if !integer.starts_with("invalid type") {
                self.integers(&place, &mut node).await;
            }
            if !is_type_error(text) {
                let is_needed = text.is_empty() && !self.ask(&place, "''").await.is_empty();
                node.takes(if is_needed { "text nonempty" } else { "text" }, "'z'");
            } else if let Some(words) = expected_names(text) {
                self.listed_words(&place, words, &mut node).await;
                return node;
            }

            let found = match is_opaque(table) {
                true => {
                    self.table_with_hidden_required_key(&place, node.facts.is_empty() && is_type_error(list))
                        .await
                }
                false => self.table(&place, float, table).await,
            };
            let is_table = found.is_some();
            if let Some(found) = found {
                node.facts.extend(found.facts);
                node.sample = node.sample.or(found.sample);
                node.children = found.children;
            }
            if is_table && !self.takes_long_list(&place).await {
                node.facts.extend(self.sequence(&place, list).await);
            } else if !is_type_error(list) || self.takes_tuple(&place, list).await {
                node.takes("list", "[]");
                let item =
                    if is_type_error(list) { Node::default() } else { self.explore(place.item()).await };
                Rc::make_mut(&mut node.children).insert("[]".to_owned(), item);
            }
            if is_opaque(text) && (is_outermost || node.facts.is_empty()) {
                self.hidden_words(&place, &mut node).await;
            }
            node
        })
    }

    async fn integers(&self, place: &Place, node: &mut Node) {
        let answer = async |number: i64| self.ask(place, &number.to_string()).await;
        let starts = [1, 100, 10_000];
        let answers = join_all(starts.map(answer)).await;
        let fitting = starts.into_iter().zip(answers).filter(|(_, answer)| !is_type_error(answer));
        let Some((start, usual)) = fitting.min_by_key(|(_, answer)| !answer.is_empty()) else { return };
        let takes = async |number: i64| answer(number).await == usual;

        // The limits of Rust's types are tried at once. Any other is closed in on.
        let lows = [1, 0, i32::MIN.into(), i64::MIN];
        let highs = [100, 255, 65_535, i32::MAX.into(), u32::MAX.into(), i64::MAX];
        let limit = async |(usual_limits, step): (&[i64], i64)| {
            let taken = filter_async(usual_limits.iter().copied(), takes).await;
            let mut good =
                taken.into_iter().chain([start]).max_by_key(|n| i128::from(*n) * i128::from(step))?;
            if good.checked_add(step).is_none() || !takes(good + step).await {
                return Some(good);
            }
            let mut bad = *usual_limits.iter().find(|limit| limit.cmp(&&good) == step.cmp(&0))?;
            while good.abs_diff(bad) > 1 {
                let middle = good.midpoint(bad);
                if takes(middle).await { good = middle } else { bad = middle }
            }
            Some(good)
        };
        let limits = join_all([(&lows[..], -1), (&highs[..], 1)].map(limit)).await;
        let written = |limit: Option<i64>| {
            limit
                .filter(|limit| ![i64::MIN, i64::MAX].contains(limit))
                .map(|n| n.to_string())
                .unwrap_or_default()
        };
        node.takes(format!("integer {}..{}", written(limits[0]), written(limits[1])), start.to_string());
    }

    /// An enum: each of its variants is a word, or the one key of a table.
    async fn listed_words(&self, place: &Place, variants: Vec<String>, node: &mut Node) {
        let words = filter_async(variants.clone(), async |word| {
            !is_type_error(&self.ask(place, &format!("'{word}'")).await)
        })
        .await;
        if let Some(last) = words.last() {
            node.takes(format!("words {}", words.join(" ")), format!("'{last}'"));
        }
        let tables: Vec<String> = variants.into_iter().filter(|variant| !words.contains(variant)).collect();
        let nodes = join_all(tables.iter().map(|variant| self.explore(place.key(variant, &[])))).await;
        if let Some((name, sample)) =
            tables.iter().zip(&nodes).find_map(|(name, node)| Some((name, node.sample.as_ref()?)))
        {
            node.takes("table variant", format!("{{{name}={sample}}}"));
        }
        node.children = Rc::new(tables.into_iter().zip(nodes).collect::<Children>());
    }

    pub async fn words_among(&self, place: &Place, words: Names) -> Vec<String> {
        filter_async(words, async |word| {
            !is_type_error(&self.oracle.ask_once(place.with(&format!("'{word}'"))).await)
        })
        .await
    }

    async fn hidden_words(&self, place: &Place, node: &mut Node) {
        let likely = self.hints.likely_words(&place.owner);
        let mut words =
            filter_async(likely, async |word| !is_type_error(&self.ask(place, &format!("'{word}'")).await))
                .await;
        if words.is_empty() {
            words = self.words_among(place, self.hints.possible_words(&place.path, &place.owner)).await;
        }
        if words.is_empty() {
            return;
        }
        let mut candidates = self.hints.words_beside(&words);
        candidates.extend(words);
        let words = self.words_among(place, candidates).await;
        // Only a list in the binary shows that these are all, and not strings that happen to fit a format.
        let is_listed = !self.hints.lists_with(&words.iter().cloned().collect(), 0).is_empty();
        let fact = if is_listed { format!("words {}", words.join(" ")) } else { "text".to_owned() };
        node.takes(fact, format!("'{}'", words[0]));
    }

    /// Whether a key that refuses an empty list takes one of some fixed length.
    async fn takes_tuple(&self, place: &Place, of_empty: &str) -> bool {
        let takes = async |list| !is_type_error(&self.ask(place, list).await);
        of_empty.starts_with("invalid length")
            || (is_opaque(of_empty) && !filter_async(["['z']", "['z','z']"], takes).await.is_empty())
    }

    /// Whether a key that takes a table also takes real lists, which no struct is as long as.
    async fn takes_long_list(&self, place: &Place) -> bool {
        let takes =
            async |item: &str| !is_type_error(&self.ask(place, &format!("[{}]", [item; 99].join(","))).await);
        place.opaque && !filter_async(["'z'", "{}"], takes).await.is_empty()
    }

    /// Serde reads a struct from a list of its fields in order. Only the first few are looked into.
    async fn sequence(&self, place: &Place, empty: &str) -> Option<String> {
        let needed = |answer: &str| {
            Some(
                answer
                    .strip_prefix("invalid length ")?
                    .split_once(", expected struct")?
                    .0
                    .parse::<usize>()
                    .ok()?
                    + 1,
            )
        };
        let mut shortest = match needed(empty) {
            Some(needed) => needed,
            None if empty.starts_with("missing field") || is_opaque(empty) => 1,
            None if is_type_error(empty) => return None,
            None => 0,
        };
        let (mut items, mut positions) = (String::new(), String::new());
        for length in 1..=3 {
            let answers =
                join_all(SAMPLES.map(async |(_, value)| self.ask(place, &format!("[{items}{value}]")).await))
                    .await;
            let fitting = SAMPLES
                .iter()
                .zip(answers)
                .filter(|(_, answer)| !answer.starts_with("invalid type") && !is_opaque(answer));
            let (kinds, answers): (Vec<&(&str, &str)>, Vec<Answer>) = fitting.unzip();
            positions += &format!(" {}", kinds.iter().map(|(kind, _)| *kind).collect::<Vec<_>>().join("/"));
            // A list's own fields may be too few as well, so only a plain value shows that more is needed.
            let plain = kinds.iter().zip(&answers).filter(|((kind, _), _)| *kind != "list");
            let more = plain.filter_map(|((_, value), answer)| {
                Some((value, needed(answer).filter(|needed| *needed > length)?))
            });
            let Some((value, needed)) = more.min_by_key(|(_, needed)| *needed) else { break };
            shortest = needed;
            items += &format!("{value},");
        }
        let positions = positions.trim_end();
        (shortest == 0 || !positions.is_empty()).then(|| format!("sequence {shortest}{positions}"))
    }
}
