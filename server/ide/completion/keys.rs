//! The keys that apply in this file, table and release.

use rustc_hash::FxHashSet;

use super::{Completion, CompletionKind};
use crate::analysis::{Context, Role};
use crate::codex::agent::{INSTRUCTIONS, NICKNAMES};
use crate::codex::applies::{Applies, in_agent_file};
use crate::codex::keys::{Key, Scope, Shape};
use crate::codex::layers::LayerKind;
use crate::codex::spawn::{DEFAULT_EFFORT, EFFORT};
use crate::fixes::choice;
use crate::ide::{description, hover};
use crate::syntax::{Cursor, Slot, dotted, quoted};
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
    "command",
    NICKNAMES,
];

/// Keys that Codex reads only to refuse or pass over.
const NEVER_OFFERED: [&str; 7] = [
    "profile",
    "profiles",
    "experimental_thread_store_endpoint",
    "js_repl_node_path",
    "js_repl_node_module_dirs",
    "job_max_runtime_seconds",
    "bearer_token",
];

pub fn whole_agent(cx: &Context, cursor: &Cursor) -> Option<Completion> {
    let is_empty =
        cx.root().entries.iter().all(|entry| entry.key_span == cursor.word && entry.item.is_broken());
    if cx.scope() != Scope::Agent || !is_empty || cursor.slot == Slot::Header {
        return None;
    }
    // Terra, unless the agent would inherit something cheaper.
    let inherited = cx.setup.session.default_child(&cx.setup.facts);
    let terra = choice::newest_terra(cx, Role::Agent).filter(|terra| {
        cx.catalog_lists_provider()
            && cx
                .prices
                .ratio(&cx.thread_on(Role::Agent, &terra.slug), &inherited)
                .is_some_and(|ratio| ratio < 1.0)
    });
    let effort = terra.and_then(|terra| choice::nearest_effort(cx, terra, "medium"));
    let name = free_name(cx);
    let fields = [
        ("name", Some(&*name)),
        ("description", Some("When the parent should use this agent.")),
        ("model", terra.map(|terra| &*terra.slug)),
        (EFFORT[0], effort),
        (INSTRUCTIONS, Some("What this agent does, and what it reports back.")),
    ];
    let (mut text, mut snippet) = (String::new(), String::new());
    for (stop, (key, value)) in
        fields.into_iter().filter_map(|(key, value)| Some((key, quoted(value?)))).enumerate()
    {
        let (inner, quotes) = (
            &value[1..value.len() - 1],
            if key == INSTRUCTIONS { ["\"\"\"\n", "\n\"\"\""] } else { ["\""; 2] },
        );
        let placeholder = inner.replace('\\', r"\\").replace('$', r"\$").replace('}', r"\}");
        text += &format!("{key} = {}{inner}{}\n", quotes[0], quotes[1]);
        snippet += &format!("{key} = {}${{{}:{placeholder}}}{}\n", quotes[0], stop + 1, quotes[1]);
    }
    let (detail, about) =
        (Some("a whole agent".to_owned()), Some(format!("```toml\n{}```", text.replace('`', "'"))));
    Some(Completion {
        text,
        snippet: Some(snippet),
        detail,
        about,
        ..Completion::new("agent", CompletionKind::Snippet)
    })
}

/// The file's stem, with a number if another agent has that name: the placeholder would take its place.
fn free_name(cx: &Context) -> String {
    let others = cx
        .setup
        .roster
        .definitions
        .iter()
        .filter(|other| other.file.as_ref().is_none_or(|agent| !agent.file.is_at(&cx.file().real)));
    let taken: FxHashSet<&str> = others.map(|other| other.name.as_str()).collect();
    let stem = cx.file().stem();
    let mut names = std::iter::once(stem.clone()).chain((2..).map(|number| format!("{stem}-{number}")));
    names.find(|name| !taken.contains(name.as_str())).unwrap_or_default()
}

pub fn keys(cx: &Context, table: &[&str], cursor: &Cursor) -> Vec<Completion> {
    let ignored = if cx.layer().is_some_and(|layer| layer.kind == LayerKind::Project) {
        cx.keys().ignored_in_project().collect()
    } else {
        Vec::new()
    };
    let is_header = cursor.slot == Slot::Header;
    let applies = |key: &&Key| {
        let path = [table, &[key.name()]].concat();
        let is_taken =
            cx.root().find(&path).is_some_and(|entry| entry.key_span != cursor.word && entry.item.is_pair());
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
            && (!is_header || key.takes(Shape::Table) || key.takes(Shape::TableList))
    };
    let mut keys: Vec<&Key> = cx.keys().children(cx.scope(), table).into_iter().filter(applies).collect();
    keys.sort_by_key(|key| FIRST.iter().position(|first| *first == key.name()).unwrap_or(FIRST.len()));
    keys.into_iter().map(|key| key_completion(cx, table, key, cursor)).collect()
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
    let opens_its_line = cx.document().lines_of(cursor.word).start == cursor.word.start;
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
        // A header would take the keys below it out of their table.
        (_, None) if opens_its_line && cx.document().text[cursor.word.end..].trim().is_empty() => {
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

pub fn own_keys(cx: &Context, table: &[&str], cursor: &Cursor) -> Vec<Completion> {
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
            about: hover::own_setting(&path),
            ..Completion::new(name, CompletionKind::Key)
        }
    };
    names.into_iter().map(completion).collect()
}
