//! Reads hooks as their author meant them, from the shapes and names that people guess or bring from other tools.

use super::write::{Fields, NewGroup};
use crate::analysis::Context;
use crate::codex::hooks::events::{POST_TOOL_USE, PRE_TOOL_USE};
use crate::codex::hooks::matcher::{PATCH_TOOL, SHELL_TOOL};
use crate::codex::hooks::{COMMAND, HOOKS, MATCHER, STATE};
use crate::codex::keys::Scope;
use crate::syntax::{Entry, Item, Literal, Table, Value};
use crate::text::{folded, nearest};

const EVENT: &str = "event";
const TIMEOUT: &str = "timeout";
const TIMEOUT_MS: &str = "timeoutms";
/// Each key is compared with each other one, and no hook has this many.
const MOST_KEYS: usize = 64;
const ARGUMENTS: &str = "args";

/// Other names for events, folded, with the matcher that the name implies.
const OTHER_EVENTS: [(&[&str], &str, Option<&str>); 10] = [
    (&["beforetool", "beforetooluse", "pretool", "pretoolcall"], PRE_TOOL_USE, None),
    (&["aftertool", "aftertooluse", "posttool", "posttoolcall"], POST_TOOL_USE, None),
    (&["beforeshellexecution", "precommand", "preexec"], PRE_TOOL_USE, Some(SHELL_TOOL)),
    (&["aftershellexecution", "postcommand", "postexec"], POST_TOOL_USE, Some(SHELL_TOOL)),
    (&["afterfileedit", "postedit"], POST_TOOL_USE, Some(PATCH_TOOL)),
    (&["beforesubmitprompt", "userpromptsubmitted", "promptsubmit", "beforeagent"], "UserPromptSubmit", None),
    (&["afteragent", "agentstop", "agentturncomplete", "turncomplete", "turnend"], "Stop", None),
    (&["start", "startup"], "SessionStart", None),
    (&["exit", "sessionstop"], "SessionEnd", None),
    (&["precompress"], "PreCompact", None),
];

/// Other names for the keys of a group or a handler, folded.
const OTHER_KEYS: [(&[&str], &str); 7] = [
    (&["cmd", "run", "script", "bash", "exec"], COMMAND),
    (&["timeoutsec", "timeoutsecs", "timeoutseconds", TIMEOUT_MS], TIMEOUT),
    (&["match", "pattern", "tools", "toolname"], MATCHER),
    (&["handlers", "commands"], HOOKS),
    (&["on", "trigger", "eventname"], EVENT),
    (&["powershell"], "commandWindows"),
    (&["arguments", ARGUMENTS], ARGUMENTS),
];

const KEYS: [&str; 13] = [
    "type",
    COMMAND,
    "commandWindows",
    TIMEOUT,
    "async",
    "statusMessage",
    "additionalContextLimit",
    "onFailure",
    "server",
    "tool",
    MATCHER,
    HOOKS,
    EVENT,
];

#[derive(Clone, Copy)]
pub struct IntendedEvent<'a> {
    pub name: &'a str,
    pub implied_matcher: Option<&'static str>,
}

pub fn events<'a>(cx: &Context<'a>) -> impl Iterator<Item = &'a str> + Clone + use<'a> {
    cx.keys()
        .children(Scope::Config, &[HOOKS])
        .into_iter()
        .map(|key| key.name())
        .filter(|&name| name != STATE)
}

/// The event of this release that a name stands for.
pub fn event<'a>(cx: &Context<'a>, written: &str) -> Option<IntendedEvent<'a>> {
    let name = folded(written);
    let name = name.strip_prefix("on").unwrap_or(&name);
    let other = OTHER_EVENTS.iter().find(|(names, ..)| names.contains(&name));
    let other = other.map(|&(_, name, implied_matcher)| IntendedEvent { name, implied_matcher });
    other.or_else(|| Some(IntendedEvent { name: nearest(name, events(cx))?, implied_matcher: None }))
}

/// The key of a group or a handler that a name stands for, or else that name.
pub fn key(written: &str) -> &str {
    let name = folded(written);
    let other = OTHER_KEYS.iter().find(|(names, _)| names.contains(&&*name)).map(|&(_, key)| key);
    other.or_else(|| nearest(written, KEYS)).unwrap_or(written)
}

pub fn is_setting(name: &str) -> bool {
    name == ARGUMENTS || KEYS.contains(&name)
}

/// Whether a key says what a handler runs.
pub fn is_action(written: &str) -> bool {
    matches!(key(written), COMMAND | "server" | "prompt")
}

/// An entry's value, in the type that its key takes. `None` where that would be a guess.
pub fn value(cx: &Context, entry: &Entry) -> Option<Literal> {
    let number =
        || entry.item.as_number().or_else(|| entry.item.as_str()?.trim_end_matches('s').trim().parse().ok());
    Some(match (key(&entry.key), &entry.item.value) {
        (TIMEOUT, _) => {
            let seconds = number()? / if folded(&entry.key) == TIMEOUT_MS { 1000.0 } else { 1.0 };
            Literal::Scalar((seconds >= 0.0).then(|| seconds.ceil().to_string())?)
        }
        ("async", Value::String(word)) => Literal::Scalar(word.parse::<bool>().ok()?.to_string()),
        ("type", Value::String(word)) if key(word) == COMMAND || word == "shell" => {
            if word == COMMAND {
                copy(cx, &entry.item)
            } else {
                Literal::string(COMMAND)
            }
        }
        (COMMAND, Value::Array(_)) => Literal::string(&command_line(&entry.item)?),
        (MATCHER, Value::Array(_)) => Literal::string(&strings(&entry.item)?.join("|")),
        _ => copy(cx, &entry.item),
    })
}

fn copy(cx: &Context, item: &Item) -> Literal {
    Literal::copy(item, cx.document(), cx.document().language)
}

fn strings(item: &Item) -> Option<Vec<&str>> {
    item.as_array()?.iter().map(Item::as_str).collect()
}

/// A list of words as one shell command. `~` and `$NAME` are left for the shell to expand.
fn command_line(item: &Item) -> Option<String> {
    let is_bare = |word: &str| {
        !word.is_empty()
            && word.chars().all(|letter| letter.is_alphanumeric() || "~$/.-_=:@+".contains(letter))
    };
    let word = |word| if is_bare(word) { Some(word.into()) } else { shlex::try_quote(word).ok() };
    Some(strings(item)?.into_iter().map(word).collect::<Option<Vec<_>>>()?.join(" "))
}

/// The groups that an item stands for, under an event or with the event named inside it.
/// `None` unless all of it is understood.
pub fn groups<'a>(
    cx: &Context<'a>,
    item: &'a Item,
    event: Option<IntendedEvent<'a>>,
) -> Option<Vec<NewGroup>> {
    let mut reader = IntentReader { cx, groups: Vec::new() };
    reader.item(item, event, &[])?;
    Some(reader.groups).filter(|groups| !groups.is_empty())
}

struct IntentReader<'c, 'a> {
    cx: &'c Context<'a>,
    groups: Vec<NewGroup>,
}

impl<'a> IntentReader<'_, 'a> {
    /// `outer` holds the settings of the tables around it, which apply to it too.
    fn item(&mut self, item: &'a Item, event: Option<IntendedEvent<'a>>, outer: &[&'a Entry]) -> Option<()> {
        let is_one_command = |words: Vec<&str>| words.len() > 1 && !words[0].contains(' ');
        match &item.value {
            Value::String(_) => self.handler(event?, outer, Some(copy(self.cx, item))),
            Value::Array(_) if strings(item).is_some_and(is_one_command) => {
                self.handler(event?, outer, Some(Literal::string(&command_line(item)?)))
            }
            Value::Array(items) => items.iter().try_for_each(|inner| self.item(inner, event, outer)),
            Value::Table(table) => self.table(table, event, outer),
            _ => None,
        }
    }

    fn table(
        &mut self,
        table: &'a Table,
        mut event: Option<IntendedEvent<'a>>,
        outer: &[&'a Entry],
    ) -> Option<()> {
        if table.entries.len() + outer.len() > MOST_KEYS {
            return None;
        }
        let acts = table.entries.iter().any(|entry| is_action(&entry.key));
        let mut settings = outer.to_vec();
        let mut nested = Vec::new();
        for entry in &table.entries {
            let named_event = || self::event(self.cx, entry.item.as_str()?);
            let is_container = entry.item.as_table().is_some() || entry.item.as_array().is_some();
            match (key(&entry.key), entry.item.as_bool()) {
                // Nesting it would switch it on.
                ("enabled", Some(false)) | ("disabled", Some(true)) => return None,
                ("enabled" | "disabled", Some(_)) => {}
                (EVENT, _) => event = Some(named_event()?),
                ("type" | "name" | HOOKS, _) if event.is_none() && named_event().is_some() => {
                    event = named_event()
                }
                (HOOKS, _) => nested.push((entry, None)),
                (name, _) if !acts && is_container && name != MATCHER => {
                    nested.push((entry, self::event(self.cx, name)))
                }
                (name, _) => match settings.iter().find(|other| key(&other.key) == name) {
                    Some(other) if !other.item.same_as(&entry.item) => return None,
                    Some(_) => {}
                    None => settings.push(entry),
                },
            }
        }
        let shared: Vec<_> =
            settings.iter().copied().filter(|entry| !acts || key(&entry.key) == MATCHER).collect();
        for (entry, named) in &nested {
            self.item(&entry.item, event.or(*named), &shared)?;
        }
        if acts { self.handler(event?, &settings, None) } else { (!nested.is_empty()).then_some(()) }
    }

    fn handler(&mut self, event: IntendedEvent, settings: &[&Entry], command: Option<Literal>) -> Option<()> {
        let find = |name| settings.iter().find(|entry| key(&entry.key) == name);
        let mut fields: Fields = Vec::from_iter(command.map(|command| (COMMAND.to_owned(), command)));
        let mut matcher = event.implied_matcher.map(Literal::string);
        for entry in settings {
            match (key(&entry.key), find(ARGUMENTS)) {
                (ARGUMENTS, _) => find(COMMAND).map(drop)?,
                (MATCHER, _) => matcher = Some(value(self.cx, entry)?),
                (COMMAND, Some(arguments)) => {
                    let line = format!("{} {}", entry.item.as_str()?, command_line(&arguments.item)?);
                    fields.push((COMMAND.to_owned(), Literal::string(line.trim_end())));
                }
                (name, _) if fields.iter().any(|(taken, _)| taken == name) => return None,
                (name, _) => fields.push((name.to_owned(), value(self.cx, entry)?)),
            }
        }
        if find("type").is_none() {
            let kind = if find("server").is_some() { "mcp_tool" } else { COMMAND };
            fields.insert(0, ("type".to_owned(), Literal::string(kind)));
        }
        match self.groups.last_mut().filter(|last| last.event == event.name && last.matcher == matcher) {
            Some(last) => last.handlers.push(fields),
            None => {
                self.groups.push(NewGroup { event: event.name.to_owned(), matcher, handlers: vec![fields] })
            }
        }
        Some(())
    }
}
