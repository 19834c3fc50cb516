//! The keys that apply in this file, table and release.

use super::blocks::may_start_table;
use super::{Completion, CompletionKind, siblings};
use crate::analysis::Context;
use crate::codex::agent::{INSTRUCTIONS, NICKNAMES};
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::keys::{Key, Scope, Shape};
use crate::codex::layers::LayerKind;
use crate::codex::spawn::{DEFAULT_EFFORT, EFFORT};
use crate::ide::{description, hover};
use crate::syntax::{Cursor, Slot, Table, dotted};
use crate::{rules, settings};

/// The keys that most people want, in this order. The rest follow by name.
const FIRST: [&str; 11] = [
    "name",
    "description",
    INSTRUCTIONS,
    "model",
    EFFORT[0],
    "agents",
    "default_subagent_model",
    DEFAULT_EFFORT[1],
    "config_file",
    "base_url",
    NICKNAMES,
];

/// Keys that Codex knows, but refuses or ignores.
const NEVER_OFFERED: [&str; 7] = [
    "profile",
    "profiles",
    "experimental_thread_store_endpoint",
    "js_repl_node_path",
    "js_repl_node_module_dirs",
    "job_max_runtime_seconds",
    "bearer_token",
];

pub fn keys(cx: &Context, table: &[&str], cursor: &Cursor) -> Vec<Completion> {
    let ignored = if cx.layer().is_some_and(|layer| layer.kind == LayerKind::Project) {
        cx.keys().ignored_in_project().collect()
    } else {
        Vec::new()
    };
    let line = cx.document().slice(cx.document().lines_of(cursor.word)).trim_start();
    let suits_header = |key: &Key, path: &[&str]| match line.starts_with("[[") {
        true => cx
            .keys()
            .children(cx.scope(), path)
            .into_iter()
            .chain([key])
            .any(|key| key.takes(Shape::TableList)),
        false => key.takes(Shape::Table),
    };
    let fits = siblings::fits(cx, table);
    let here = table_at(cx.root(), table, cursor.word.start);
    let written = |key: &Key| here?.get(key.name());
    let applies = |key: &&Key| {
        let path = [table, &[key.name()]].concat();
        let is_taken =
            written(key).is_some_and(|entry| entry.key_span != cursor.word && entry.item.is_pair());
        let works = match cx.scope() {
            Scope::Agent => {
                path != ["instructions"]
                    && !matches!(in_agent_file(&path, cx.release()), Applies::Never | Applies::NoLonger(_))
            }
            Scope::Config => !ignored.iter().any(|ignored| path.starts_with(ignored)),
        };
        let is_current = key.new_name().is_none()
            && !matches!(key.stage(), Some("removed" | "deprecated"))
            && !NEVER_OFFERED.contains(&key.name());
        works
            && is_current
            && !is_taken
            && (cursor.slot != Slot::Header || suits_header(key, &path))
            && (written(key).is_some_and(|entry| !entry.item.is_broken()) || fits(key))
    };
    let mut keys: Vec<&Key> = cx.keys().children(cx.scope(), table).into_iter().filter(applies).collect();
    let is_needed = |key: &Key| match table {
        ["mcp_servers", _] => ["command", "url"].contains(&key.name()),
        _ => key.is_required(),
    };
    let rank = |key: &Key| FIRST.iter().position(|first| *first == key.name()).unwrap_or(FIRST.len());
    keys.sort_by_key(|key| (!is_needed(key), rank(key)));
    keys.into_iter().map(|key| key_completion(cx, table, key, cursor)).collect()
}

/// The table at a path. In an array of tables, it is the last one that starts before `offset`.
fn table_at<'a>(root: &'a Table, path: &[&str], offset: usize) -> Option<&'a Table> {
    path.iter().try_fold(root, |table, key| {
        let item = &table.get(key)?.item;
        let listed = || item.as_array()?.iter().rfind(|item| item.span.start <= offset)?.as_table();
        item.as_table().or_else(listed)
    })
}

fn key_completion(cx: &Context, table: &[&str], key: &Key, cursor: &Cursor) -> Completion {
    let path = [table, &[key.name()]].concat();
    let name = dotted(&[key.name()]);
    let shapes = [
        Shape::Boolean,
        Shape::Text,
        Shape::Word,
        Shape::List,
        Shape::Integer,
        Shape::Float,
        Shape::TableList,
    ];
    let shape = shapes.into_iter().find(|&shape| key.takes(shape));
    let (text, snippet) = match (cursor.slot, shape) {
        (Slot::Header | Slot::Key { has_value: true }, _) => (name, None),
        (_, Some(Shape::Boolean))
            if cx.scope() == Scope::Agent && in_agent_file(&path, cx.release()) == Applies::OnlyOff =>
        {
            (format!("{name} = false"), None)
        }
        (_, Some(Shape::Text | Shape::Word)) => (format!("{name} = "), Some(format!("{name} = \"$1\""))),
        (_, Some(Shape::List | Shape::TableList)) => (format!("{name} = "), Some(format!("{name} = [$1]"))),
        (_, Some(_)) => (format!("{name} = "), None),
        (_, None)
            if may_start_table(cx, cursor) && cx.root().find(&path).is_none_or(|it| it.item.is_broken()) =>
        {
            (format!("[{}]", dotted(&path)), None)
        }
        (_, None) => (format!("{name}."), None),
    };
    let detail = key.stage().map_or_else(|| key.expects(), str::to_owned);
    let kind = if shape.is_some() { CompletionKind::Key } else { CompletionKind::Table };
    Completion {
        text,
        snippet,
        detail: Some(detail),
        about: description(cx, &path).map(str::to_owned),
        ..Completion::new(key.name(), kind)
    }
}

pub fn settings_keys(cx: &Context, table: &[&str], cursor: &Cursor) -> Vec<Completion> {
    let names: Vec<&str> = match table {
        [] => settings::KEYS.to_vec(),
        ["policy"] => settings::policy::KEYS.map(|(name, _)| name).to_vec(),
        ["rules"] => rules::all().map(|rule| rule.name).collect(),
        ["prices"] => cx.catalog().models.iter().map(|model| &*model.slug).collect(),
        ["prices", _] => settings::PRICE_KEYS.to_vec(),
        _ => Vec::new(),
    };
    let completion = |name: &str| {
        let path = [table, &[name]].concat();
        let joint = match (cursor.slot, &path[..]) {
            (Slot::Header | Slot::Key { has_value: true }, _) => "",
            (_, ["policy" | "rules" | "prices"] | ["prices", _]) => ".",
            _ => " = ",
        };
        Completion {
            text: dotted(&[name]) + joint,
            snippet: (joint == " = " && settings::takes_list(&path)).then(|| format!("{name} = [$1]")),
            about: hover::describe_setting(&path),
            ..Completion::new(name, CompletionKind::Key)
        }
    };
    names.into_iter().map(completion).collect()
}
