//! An MCP server, as Claude Code, Cursor, Cline, Gemini or OpenCode write one.

use super::replace_in_place;
use crate::analysis::Context;
use crate::analysis::key_faults::Located;

use crate::fixes::{Fix, keys};
use crate::syntax::{Edit, Item, Value, dotted, quoted, string_list};
use crate::text::folded;

pub(super) fn fixes(cx: &Context, found: &Located) -> Vec<Fix> {
    let key = folded(&found.entry.key);
    let fix = match &*key {
        _ if key.contains("timeout") => return timeouts(cx, found, &key),
        _ if is_variable_name(&found.entry.key) && found.intended(cx).is_none() => move_to_env(cx, found),
        "command" => split_command(cx, found),
        "env" => variables_as_table(cx, found),
        "tools" => tool_list(cx, found),
        _ => None,
    };
    fix.into_iter().collect()
}

/// Codex has one timeout for the start and one for each tool call, both in seconds.
fn timeouts(cx: &Context, found: &Located, key: &str) -> Vec<Fix> {
    const START: &str = "startup_timeout_sec";
    const CALL: &str = "tool_timeout_sec";
    let Some(seconds) = seconds(key, found.item) else { return Vec::new() };
    let names: &[&str] = match key {
        _ if ["start", "init", "connect"].iter().any(|word| key.contains(word)) => &[START],
        _ if ["tool", "request", "call"].iter().any(|word| key.contains(word)) => &[CALL],
        _ => &[CALL, START],
    };
    let is_free = |name: &&&str| **name == &*found.entry.key || found.table(cx).get(name).is_none();
    let fix = |name: &&str| replace_in_place(cx, found.entry, name, &seconds.to_string());
    names.iter().filter(is_free).map(fix).collect()
}

/// Cline counts a bare `timeout` in seconds, up to an hour. Gemini and OpenCode count it in milliseconds.
fn seconds(key: &str, item: &Item) -> Option<f64> {
    let text = item.as_str().map(str::trim);
    let digits = text.map(|text| text.trim_end_matches(char::is_alphabetic));
    let number = item.as_number().or_else(|| digits?.trim().parse().ok()).filter(|number| *number > 0.0)?;
    let unit = text.zip(digits).map(|(text, digits)| &text[digits.len()..]).filter(|unit| !unit.is_empty());
    match unit.or_else(|| key.rsplit("timeout").next())? {
        "ms" | "millis" => Some(number / 1000.0),
        "s" | "sec" | "secs" | "seconds" => Some(number),
        "m" | "min" | "mins" | "minutes" => Some(number * 60.0),
        "" if number > 3600.0 || number % 1000.0 == 0.0 => Some(number / 1000.0),
        "" => Some(number),
        _ => None,
    }
}

fn is_variable_name(key: &str) -> bool {
    key.starts_with(|first: char| first.is_ascii_uppercase())
        && key.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

fn move_to_env(cx: &Context, found: &Located) -> Option<Fix> {
    let (document, server) = (cx.document(), found.table(cx));
    let path = [found.table_path(), &["env", &found.entry.key]].concat();
    if server.get("url").is_some() || cx.root().find(&path).is_some() {
        return None;
    }
    let pair = document.pair_at(found.entry, &path);
    let pair = match found.item.value {
        Value::String(_) => pair,
        Value::Array(_) => return None,
        _ => pair.with_value(quoted(document.slice(found.item.span))),
    };
    Some(Fix::new("Move it into `env`", cx.file(), document.replace_entries(&[found.entry], vec![pair])?))
}

/// The strings of a list that has no comments in it.
fn strings<'a>(cx: &Context, list: &'a Item) -> Option<Vec<&'a str>> {
    let items = list.as_array().filter(|_| !cx.document().has_comment_in(list.span))?;
    items.iter().map(Item::as_str).collect()
}

/// `command = ["npx", "-y"]`, or a URL in such a list.
fn split_command(cx: &Context, found: &Located) -> Option<Fix> {
    let (document, words) = (cx.document(), strings(cx, found.item)?);
    let (program, arguments) = words.split_first()?;
    let mut edits = vec![Edit::replace(found.item.span, quoted(program))];
    if program.starts_with("http://") || program.starts_with("https://") {
        edits.push(Edit::replace(found.entry.key_span, "url"));
        return arguments.is_empty().then(|| Fix::new("Make it the server's `url`", cx.file(), edits));
    }
    match found.table(cx).get("args") {
        _ if arguments.is_empty() => return Some(Fix::new("Make it one string", cx.file(), edits)),
        Some(rest) => {
            let all = [arguments, &strings(cx, &rest.item)?].concat();
            edits.push(Edit::replace(rest.item.span, string_list(&all)));
        }
        None => edits.push(document.insert_after(found.entry, "args", &string_list(arguments))),
    }
    Some(Fix::new("Split it into `command` and `args`", cx.file(), edits))
}

/// `env = ["NAME=value"]` becomes a table, and a list of names alone is `env_vars`.
fn variables_as_table(cx: &Context, found: &Located) -> Option<Fix> {
    let variables = strings(cx, found.item)?;
    if !variables.is_empty() && variables.iter().all(|name| is_variable_name(name)) {
        let is_free = found.table(cx).get("env_vars").is_none();
        return is_free.then(|| keys::rename(cx, &found.path, found.entry, "env_vars"));
    }
    let pair = |text: &&str| {
        text.split_once('=').map(|(name, value)| format!(" {} = {}", dotted(&[name]), quoted(value)))
    };
    let pairs: Vec<String> = variables.iter().map(pair).collect::<Option<_>>()?;
    Some(Fix::new(
        "Make it a table",
        cx.file(),
        [Edit::replace(found.item.span, format!("{{{} }}", pairs.join(",")))],
    ))
}

/// Copilot lists the tools to allow in `tools`, or `*` for all of them.
fn tool_list(cx: &Context, found: &Located) -> Option<Fix> {
    match strings(cx, found.item)?[..] {
        ["*"] => Some(keys::comment_out(cx, found.entry)),
        _ if found.table(cx).get("enabled_tools").is_some() => None,
        _ => Some(keys::rename(cx, &found.path, found.entry, "enabled_tools")),
    }
}
