//! The MCP servers that a session starts, and what is sure to keep one from starting.

use super::commands::{ConfiguredCommand, Surroundings};
use super::urls::UrlFault;
use super::variables::NotAName;
use super::{Change, Release};
use crate::syntax::Table;

pub const SERVERS: &str = "mcp_servers";
pub const BEARER_VARIABLE: &str = "bearer_token_env_var";

#[derive(Clone, Copy)]
pub struct McpServer<'a> {
    pub name: &'a str,
    /// Merged from every layer.
    pub table: &'a Table,
}

impl<'a> McpServer<'a> {
    pub fn all(config: &'a Table) -> impl Iterator<Item = McpServer<'a>> {
        let entries = config.entries_in(&[SERVERS]).iter();
        entries.filter_map(|entry| Some(McpServer { name: &entry.key, table: entry.item.as_table()? }))
    }

    /// Whether it is enabled, and runs on this machine.
    pub fn is_started(&self) -> bool {
        self.table.flag(&["enabled"]) != Some(false)
            && self.table.string(&["environment_id"]).is_none_or(|environment| environment == "local")
    }

    /// Whether a session can't start without it.
    pub fn is_required(&self) -> bool {
        self.table.flag(&["required"]) == Some(true)
    }

    pub fn has_valid_name(&self, release: &Release) -> bool {
        !self.name.is_empty() && self.name.chars().all(|letter| is_name_letter(letter, release))
    }

    pub fn fails(&self, release: &Release, around: &Surroundings) -> bool {
        !self.has_valid_name(release)
            || ConfiguredCommand::in_table(self.table).is_some_and(|command| command.fault(around).is_some())
            || self.table.string(&["url"]).and_then(UrlFault::of).is_some()
            || self.table.string(&[BEARER_VARIABLE]).and_then(NotAName::of).is_some_and(NotAName::is_certain)
    }
}

/// The punctuation that a server's name may have besides ASCII letters and digits.
pub fn name_marks(release: &Release) -> &'static str {
    if release.has(Change::ServerNamesWidened) { "_-.:@/" } else { "_-" }
}

pub fn is_name_letter(letter: char, release: &Release) -> bool {
    letter.is_ascii_alphanumeric() || name_marks(release).contains(letter)
}
