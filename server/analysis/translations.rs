//! Keys that people copy from other tools, older releases or articles, each with the key that Codex has for it.
//!
//! A row needs a case in `tests/e2e/fixes/translations.rs`, where real Codex judges the result.

use crate::analysis::Context;
use crate::analysis::intended_key::fits_but_for_spelling;
use crate::codex::keys::Scope;
use crate::syntax::Entry;

/// What becomes of the value.
#[derive(Clone, Copy, PartialEq)]
pub enum Conversion {
    Same,
    Negated,
    /// `true` becomes this word.
    OnAs(&'static str),
    /// A path loses this prefix.
    Without(&'static str),
    /// The first string of a list is the program, and the rest become `args`.
    ProgramAndArgs,
}

use Conversion::{Negated, OnAs, ProgramAndArgs, Same, Without};
use Scope::{Agent, Config};

/// Each row has the kind of file, the dotted key as people write it, and Codex's key. `*` is any name.
pub const TRANSLATIONS: [(Scope, &str, &str, Conversion); 21] = [
    (Agent, "instructions", "developer_instructions", Same),
    (Agent, "instructions.text", "developer_instructions", Same),
    (Agent, "system_prompt", "developer_instructions", Same),
    (Agent, "prompt", "developer_instructions", Same),
    (Agent, "reasoning_effort", "model_reasoning_effort", Same),
    (Agent, "effort", "model_reasoning_effort", Same),
    (Config, "reasoning_effort", "model_reasoning_effort", Same),
    (Config, "sandbox", "sandbox_mode", Same),
    (Config, "sandbox.mode", "sandbox_mode", Same),
    (Config, "analytics", "analytics.enabled", Same),
    (Config, "features.web_search_request", "web_search", OnAs("live")),
    (Config, "agents.model", "agents.default_subagent_model", Same),
    (Config, "agents.default_model", "agents.default_subagent_model", Same),
    (Config, "agents.model_reasoning_effort", "agents.default_subagent_reasoning_effort", Same),
    (Config, "agents.reasoning_effort", "agents.default_subagent_reasoning_effort", Same),
    (Config, "agents.*.config_file", "agents.*.config_file", Without(".codex/")),
    (Config, "mcp.servers", "mcp_servers", Same),
    (Config, "mcp_servers.*.command", "mcp_servers.*.command", ProgramAndArgs),
    (Config, "mcp_servers.*.disabled", "mcp_servers.*.enabled", Negated),
    (Config, "mcp_servers.*.headers", "mcp_servers.*.http_headers", Same),
    (Config, "mcp_servers.*.environment", "mcp_servers.*.env", Same),
];

/// A row, applied to one entry.
pub struct Translation<'a> {
    pub from: Vec<&'a str>,
    pub to: Vec<&'a str>,
    /// The entry at `from`.
    pub entry: &'a Entry,
    pub conversion: Conversion,
}

/// The translation for the entry at a path or, if that is a table with one key, for that key.
pub fn of<'a>(cx: &Context<'a>, path: &[&'a str], entry: &'a Entry) -> Option<Translation<'a>> {
    at(cx, cx.scope(), path, entry).or_else(|| match &entry.item.as_table()?.entries[..] {
        [only] => at(cx, cx.scope(), &[path, &[&only.key]].concat(), only),
        _ => None,
    })
}

/// The translation that the entry would have at this path in this kind of file.
pub fn at<'a>(cx: &Context<'a>, scope: Scope, path: &[&'a str], entry: &'a Entry) -> Option<Translation<'a>> {
    let is_at = |written: &str| {
        written.split('.').count() == path.len()
            && written.split('.').zip(path).all(|(step, key)| step == "*" || step == *key)
    };
    let &(.., to, conversion) = TRANSLATIONS.iter().find(|row| row.0 == scope && is_at(row.1))?;
    let to = to.split('.').enumerate().map(|(depth, step)| if step == "*" { path[depth] } else { step });
    let to: Vec<&str> = to.collect();
    let (key, item) = (cx.keys().get(scope, &to)?, &entry.item);
    let converts = match conversion {
        Same | Negated => fits_but_for_spelling(key, item),
        OnAs(_) => item.as_bool() == Some(true),
        Without(start) => item.as_str().is_some_and(|path| path.starts_with(start)),
        ProgramAndArgs => item.as_array().is_some_and(|words| words.iter().all(|it| it.as_str().is_some())),
    };
    converts.then(|| Translation { from: path.to_vec(), to, entry, conversion })
}
