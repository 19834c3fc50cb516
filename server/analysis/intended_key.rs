//! Which of Codex's keys an unknown one was meant to be, and where a misplaced one belongs.

use crate::analysis::{Context, required};
use crate::codex::agent::{INSTRUCTIONS, NICKNAMES};
use crate::codex::keys::{Key, Scope, Shape};
use crate::codex::permissions::SandboxMode;
use crate::syntax::{Entry, Item, Table, Value};
use crate::text::{folded, nearest};

/// What other tools, older releases and people's memories call Codex's keys. Case and `_` don't count.
const OTHER_NAMES: [(&[&str], &str); 25] = [
    (
        &["effort", "reasoning", "thinking", "reasoning_level", "thinking_level", "model_effort"],
        "model_reasoning_effort",
    ),
    (
        &[
            "prompt",
            "system",
            "system_prompt",
            "system_message",
            "developer_prompt",
            "system_instructions",
            "system_instruction",
            "role_definition",
            "custom_instructions",
        ],
        INSTRUCTIONS,
    ),
    (&["summary", "desc", "purpose", "when_to_use", "short_description"], "description"),
    (&["id", "agent_name", "slug"], "name"),
    (&["nickname", "nicknames"], NICKNAMES),
    (&["sandbox"], "sandbox_mode"),
    (&["approval", "approvals", "approval_mode", "ask_for_approval"], "approval_policy"),
    (&["trust"], "trust_level"),
    (&["llm", "model_name", "model_id", "default_model"], "model"),
    (&["llm", "model", "default_model", "subagent_model"], "default_subagent_model"),
    (
        &["model_reasoning_effort", "default_reasoning_effort", "reasoning_effort", "effort"],
        "default_subagent_reasoning_effort",
    ),
    (
        &["max_agents", "max_parallel", "max_concurrent", "max_concurrency"],
        "max_concurrent_threads_per_session",
    ),
    (&["path", "file", "config"], "config_file"),
    (&["experimental_instructions_file"], "model_instructions_file"),
    (&["context_servers", "servers", "mcp"], "mcp_servers"),
    (&["subagents"], "agents"),
    (&["headers"], "http_headers"),
    (&["environment"], "env"),
    (&["cmd", "executable"], "command"),
    (&["arguments"], "args"),
    (&["working_directory", "working_dir", "workdir"], "cwd"),
    (&["http_url", "server_url", "base_url", "uri", "endpoint"], "url"),
    (&["api_base", "api_url", "endpoint"], "base_url"),
    (&["include_tools", "allowed_tools"], "enabled_tools"),
    (&["exclude_tools", "disallowed_tools", "blocked_tools"], "disabled_tools"),
];

/// A name that starts with one of these means the opposite of its nearest neighbour without it.
const NEGATIONS: [&str; 5] = ["dis", "no_", "un", "exclude", "hide"];

/// Keys of other tools that are one letter from one of Codex's, and mean something else.
const LOOK_ALIKES: [&str; 2] = ["mode", "permission"];

/// A key of one word is too common a name to be looked for in any other table.
const FAMILIAR_TABLES: [&str; 5] = ["agents", "features", "history", "tui", "windows"];

/// Why a key is taken to mean another, from the surest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Evidence {
    Spelling,
    OtherName,
    /// Part of its name, or its value.
    Guess,
}

#[derive(Clone, Copy)]
pub struct Intended<'a> {
    pub name: &'a str,
    pub evidence: Evidence,
    /// The entry that already sets it, in the same table.
    pub set_by: Option<&'a Entry>,
}

/// The key of the table at `path`, whose entries are `holder`'s, that `entry` was meant to be.
pub fn in_table<'a>(
    cx: &Context<'a>,
    path: &[&str],
    holder: &'a Table,
    entry: &Entry,
) -> Option<Intended<'a>> {
    let (key, item) = (entry.key.as_str(), &entry.item);
    let siblings = cx.keys().children(cx.scope(), path);
    let named = |name: &str| siblings.iter().copied().find(|known| known.name() == name);
    let takes_it = |known: &&Key| fits_but_for_spelling(known, item);
    let by_other_name = || other_names(key).filter_map(named).find(takes_it);
    let by_spelling = || {
        if path.is_empty() && LOOK_ALIKES.contains(&key) {
            return None;
        }
        let is_negated =
            |name: &str| NEGATIONS.iter().position(|prefix| name.to_lowercase().starts_with(prefix));
        let names = siblings.iter().map(|known| known.name());
        let near = named(nearest(key, names).filter(|name| is_negated(name) == is_negated(key))?)?;
        named(near.new_name().unwrap_or(near.name()))
            .filter(|known| takes_it(known) || item.is_pair() && folded(key) == folded(near.name()))
    };
    let by_affix = || {
        // `model` under a provider is the top-level setting, not the start of `model_catalog_url`.
        if cx.keys().get(cx.scope(), &[key]).is_some() {
            return None;
        }
        let (suffix, prefix) = (format!("_{key}"), format!("{key}_"));
        let is_longer = |name: &str| name.ends_with(&suffix) || name.starts_with(&prefix);
        let longer =
            siblings.iter().copied().filter(|known| is_longer(known.name()) && known.new_name().is_none());
        let mut longer =
            longer.filter(|known| known.name().starts_with("model_") || !path.is_empty()).filter(takes_it);
        longer.next().filter(|_| path.is_empty() || longer.next().is_none())
    };
    let by_value = || named(key_for_value(cx, key, item.as_str()?).filter(|_| path.is_empty())?);
    let (known, evidence) = (by_other_name().map(|known| (known, Evidence::OtherName)))
        .or_else(|| Some((by_spelling()?, Evidence::Spelling)))
        .or_else(|| Some((by_affix().or_else(by_value)?, Evidence::Guess)))?;
    let mut names = siblings.iter().filter(|other| other.new_name().unwrap_or(other.name()) == known.name());
    Some(Intended { name: known.name(), evidence, set_by: names.find_map(|name| holder.get(name.name())) })
}

/// The keys of Codex's that this is another name for.
pub fn other_names(key: &str) -> impl Iterator<Item = &'static str> + use<> {
    let letters = |name: &'static str| name.bytes().filter(|&byte| byte != b'_');
    let key = folded(key);
    let rows =
        OTHER_NAMES.iter().filter(move |(names, _)| names.iter().any(|name| letters(name).eq(key.bytes())));
    rows.map(|&(_, name)| name)
}

/// The top-level key that a value gives away.
fn key_for_value(cx: &Context, key: &str, value: &str) -> Option<&'static str> {
    let is_model = ["haiku", "sonnet", "opus"].contains(&value)
        || value.starts_with("claude-")
        || cx.catalog().lookup(value).is_some();
    let is_sentence = value.split_whitespace().nth(4).is_some();
    match value {
        _ if is_model && cx.scope() == Scope::Agent && !key.contains("fallback") => Some("model"),
        _ if SandboxMode::named(value).is_some() => Some("sandbox_mode"),
        "on-request" => Some("approval_policy"),
        _ if is_sentence
            && required::is_missing(cx, INSTRUCTIONS)
            && !required::is_missing(cx, "description") =>
        {
            Some(INSTRUCTIONS)
        }
        _ => None,
    }
}

/// The one free place where this key and value would be right.
pub fn home<'a>(
    cx: &Context<'a>,
    path: &[&'a str],
    entry: &'a Entry,
    is_unknown: bool,
) -> Option<Vec<&'a str>> {
    let key = entry.key.as_str();
    let is_free = |home: &[&str]| home != path && cx.root().find(home).is_none();
    let fits_at =
        |home: &[&str]| cx.keys().get(cx.scope(), home).is_some_and(|known| fits(known, &entry.item));
    match *path {
        // A profile's keys go to its file, with the profile.
        ["profiles", ..] => return None,
        ["permissions", profile, _] if is_unknown && fits_at(&["permissions", profile, "network", key]) => {
            return Some(vec!["permissions", profile, "network", key]).filter(|home| is_free(home));
        }
        // Appended below a map of strings, such as `env`. What stands in braces was put there on purpose.
        [ref owner @ .., _, _]
            if !is_unknown && !entry.in_braces && !owner.is_empty() && fits_at(&[owner, &[key]].concat()) =>
        {
            return Some([owner, &[key]].concat()).filter(|home| is_free(home));
        }
        _ if fits_at(&[key]) => return is_free(&[key]).then(|| vec![key]),
        _ if !is_unknown || cx.scope() == Scope::Agent => return None,
        _ => {}
    }
    let mut homes = cx.keys().named(key);
    homes.retain(|known| known.new_name().is_none() || known.path()[0] != "features");
    homes.retain(|known| !matches!(known.stage(), Some("deprecated" | "removed")));
    homes.retain(|known| match known.path()[..] {
        ["tui", "keymap", ..] => false,
        [table, _] if FAMILIAR_TABLES.contains(&table) => true,
        _ => key.contains('_'),
    });
    let home = match homes[..] {
        [only] => only,
        _ => homes.into_iter().find(|known| known.path()[0] == "agents" && key != "enabled")?,
    };
    let is_known_there =
        |inner: &Entry| cx.keys().get(cx.scope(), &[&home.path()[..], &[&inner.key]].concat()).is_some();
    let holds_its_keys = entry.item.as_table().is_none_or(|table| table.entries.iter().all(is_known_there));
    (fits(home, &entry.item) && holds_its_keys && is_free(&home.path())).then(|| home.path())
}

/// As `fits`, but any string counts for a key that takes words.
pub fn fits_but_for_spelling(key: &Key, item: &Item) -> bool {
    fits(key, item) || key.takes(Shape::Word) && item.as_str().is_some()
}

/// Whether a key takes a value of this type, or this word.
pub fn fits(key: &Key, item: &Item) -> bool {
    match &item.value {
        Value::String(text) => key.takes(Shape::Text) || key.words().contains(&text.as_str()),
        Value::Integer(_) => key.takes(Shape::Integer) || key.takes(Shape::Float),
        Value::Float(_) => key.takes(Shape::Float),
        Value::Boolean(_) => key.takes(Shape::Boolean),
        Value::Array(_) => key.takes(Shape::List) || key.takes(Shape::TableList),
        Value::Table(_) => key.takes(Shape::Table),
        Value::Datetime(_) | Value::Null | Value::Broken => false,
    }
}
