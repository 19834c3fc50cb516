//! The hooks of a set-up, from each layer's `hooks.json` and `[hooks]`.

pub mod events;
mod file;
pub mod matcher;
pub mod own;
pub mod trust;

use std::sync::Arc;

pub use file::{HookFiles, HooksFile};

use super::disk::{File, Place};
use super::{Change, Facts, Setup};
use crate::codex::keys::Scope;
use crate::syntax::{Entry, Item};

/// The key of the table of events, and of a group's list of handlers.
pub const HOOKS: &str = "hooks";
/// The key under `[hooks]` where Codex keeps what the user has trusted and switched off.
pub const STATE: &str = "state";
pub const MATCHER: &str = "matcher";
pub const COMMAND: &str = "command";

/// One entry of an event's list, as in `[[hooks.Stop]]`: a matcher and its handlers.
#[derive(Clone, Copy)]
pub struct Group<'a> {
    pub source: &'a HooksFile,
    pub event: &'a Entry,
    pub index: usize,
    pub item: &'a Item,
}

/// One handler, as in `[[hooks.Stop.hooks]]`.
#[derive(Clone, Copy)]
pub struct Hook<'a> {
    pub layer: usize,
    pub file: &'a Arc<File>,
    pub event: &'a Entry,
    pub group: Group<'a>,
    pub index: usize,
    pub handler: &'a Item,
}

/// Why Codex skips a handler that it can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Skip {
    /// `prompt` and `agent`.
    UnsupportedType,
    Blank,
    Async,
    McpAtSessionEnd,
    /// `onFailure = "block"` on a hook that nothing waits for.
    CannotBlock,
}

impl<'a> Group<'a> {
    pub fn field(&self, key: &str) -> Option<&'a Entry> {
        self.item.as_table()?.get(key)
    }

    /// The matcher, unless Codex ignores it for this event.
    pub fn matcher(&self) -> Option<&'a str> {
        self.field(MATCHER)?.item.as_str().filter(|_| events::subject(&self.event.key).is_some())
    }

    pub fn hooks(self) -> impl Iterator<Item = Hook<'a>> {
        let handlers = self.field(HOOKS).and_then(|entry| entry.item.as_array()).unwrap_or_default();
        let (layer, file, event) = (self.source.layer, &self.source.file, self.event);
        handlers.iter().enumerate().map(move |(index, handler)| Hook {
            layer,
            file,
            event,
            group: self,
            index,
            handler,
        })
    }
}

impl<'a> Hook<'a> {
    pub fn matcher(&self) -> Option<&'a str> {
        self.group.matcher()
    }

    pub fn field(&self, key: &str) -> Option<&'a Entry> {
        self.handler.as_table()?.get(key)
    }

    /// The command may hold a secret.
    pub fn command(&self) -> Option<&'a str> {
        self.field(COMMAND)?.item.as_str()
    }

    /// `EVENT:GROUP:HANDLER`, which ends its key in `[hooks.state]`.
    pub fn position(&self) -> String {
        format!("{}:{}:{}", events::snake_case(&self.event.key), self.group.index, self.index)
    }

    /// The place of its command, or failing that of the whole handler.
    pub fn place(&self) -> Place {
        Place::new(self.file, self.field(COMMAND).map_or(self.handler.span, |command| command.item.span))
    }

    /// Why Codex skips this hook, and the entry that causes the skip.
    pub fn skip(&self, facts: &Facts) -> Option<(Skip, &'a Entry)> {
        let (event, kind) = (self.event.key.as_str(), self.field("type")?);
        let blank = |key: &&str| {
            self.field(key).filter(|entry| entry.item.as_str().is_some_and(|text| text.trim().is_empty()))
        };
        let needed: &[&str] = match kind.item.as_str()? {
            // A newer Codex may have learnt to run them.
            "prompt" | "agent" if facts.release <= super::recorded::newest() => {
                return Some((Skip::UnsupportedType, kind));
            }
            "mcp_tool" if event == events::SESSION_END => return Some((Skip::McpAtSessionEnd, kind)),
            "mcp_tool" => &["server", "tool"],
            COMMAND if self.field("commandWindows").or(self.field("command_windows")).is_none() => &[COMMAND],
            _ => &[],
        };
        if let Some(entry) = needed.iter().find_map(blank) {
            return Some((Skip::Blank, entry));
        }
        let is_async = self
            .field("async")
            .filter(|entry| entry.item.as_bool() == Some(true) && event != events::SESSION_END);
        if let Some(entry) = is_async.filter(|_| !facts.release.has(Change::AsyncHooks)) {
            return Some((Skip::Async, entry));
        }
        let blocks = self.field("onFailure").filter(|entry| entry.item.as_str() == Some("block"))?;
        let is_read = facts.keys.get(Scope::Config, &[HOOKS, event, HOOKS, "onFailure"]).is_some();
        (is_read && (is_async.is_some() || !events::can_block(event))).then_some((Skip::CannotBlock, blocks))
    }

    /// Whether Codex lists this hook. To run, it must also be trusted.
    pub fn is_loaded(&self, facts: &Facts) -> bool {
        self.group.source.is_readable()
            && self.skip(facts).is_none()
            && self.matcher().is_none_or(|pattern| matcher::syntax_error(pattern).is_none())
    }
}

impl Setup {
    /// The handlers of every layer that is loaded, whether or not Codex runs them.
    pub fn hooks(&self) -> impl Iterator<Item = Hook<'_>> {
        self.hook_files.all().flat_map(HooksFile::hooks)
    }

    /// The feature flag that turns all hooks off, if one does.
    pub fn hooks_turned_off(&self) -> Option<Place> {
        let flag = |name| self.config.flag(&["features", name]).map(|is_on| (name, is_on));
        let (name, is_on) = flag(HOOKS).or_else(|| flag("codex_hooks"))?;
        self.config.place(&["features", name]).filter(|_| !is_on)
    }
}
