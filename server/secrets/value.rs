//! The parts of one value that its kind shows.

use std::ops::Range;

use super::Policy;
use super::kind::{Kind, is_codex_word};
use crate::codex::variables::{ReferenceMeaning, is_name, references};
use crate::text::tokens;

pub(super) const QUOTES: [char; 2] = ['"', '\''];

impl Policy {
    /// A string or a number, with `***` for each part that is hidden. `is_first` is false for the later items
    /// of a list.
    pub fn masked(self, path: &[&str], text: &str, is_first: bool) -> String {
        let mut is_shown = vec![false; text.len()];
        shown_ranges(self.kind(path, text), text, is_first).for_each(|range| is_shown[range].fill(true));
        tokens(text).into_iter().for_each(|range| is_shown[range].fill(false));
        let letter = |(at, letter): (usize, char)| match is_shown[at] {
            true => &text[at..at + letter.len_utf8()],
            false if at == 0 || is_shown[at - 1] => "***",
            false => "",
        };
        text.char_indices().map(letter).collect()
    }

    /// The name, the program or the origin that a string holds.
    pub fn shown_part<'a>(self, path: &[&str], text: &'a str) -> Option<&'a str> {
        main_part(self.kind(path, text), text)
    }
}

pub(super) fn shown_ranges(kind: Kind, text: &str, is_first: bool) -> impl Iterator<Item = Range<usize>> {
    let part = main_part(kind, text).filter(|_| is_first || kind != Kind::Command).map(|part| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    });
    // `${NAME:-value}` holds a value.
    let variables = references(text).filter(move |reference| {
        kind != Kind::Prose
            && reference.meaning != ReferenceMeaning::Foreign
            && !text[reference.range.clone()].contains(":-")
    });
    part.into_iter().chain(variables.map(|reference| reference.range))
}

fn main_part(kind: Kind, text: &str) -> Option<&str> {
    match kind {
        _ if is_codex_word(text) => Some(text),
        Kind::Name | Kind::Command if first_word(text).contains("://") => origin(text),
        // Where a quote is missing, the next key and its value are inside this string.
        Kind::Name => text.split_inclusive(['=', '\n']).next(),
        Kind::Variable => {
            Some(text.trim()).filter(|name| is_name(name) && !name.contains(char::is_lowercase))
        }
        Kind::Command => program(text),
        Kind::Url => origin(text),
        Kind::Prose | Kind::Opaque | Kind::Unknown => None,
    }
}

fn first_word(command: &str) -> &str {
    let command = command.trim_start().trim_start_matches("\\\"").trim_start_matches(QUOTES);
    let ends_word = |letter: char| letter.is_whitespace() || "\"',;|&<>(`".contains(letter);
    command.split(ends_word).next().unwrap_or_default()
}

/// The program that a command starts with. `NAME=value program` has none, since only a shell can tell where
/// the value ends.
pub fn program(command: &str) -> Option<&str> {
    Some(first_word(command)).filter(|word| !word.is_empty() && !word.contains('=') && !word.contains("://"))
}

/// The scheme, host and port of a URL. A user name before the host stays, for `without_tokens` to hide.
pub fn origin(url: &str) -> Option<&str> {
    let url = url.trim_start();
    let (scheme, rest) = url.split_once("://")?;
    let ends_authority = |letter: char| letter.is_whitespace() || "/\\?#\"',;".contains(letter);
    let (authority, path) = rest.split_at(rest.find(ends_authority).unwrap_or(rest.len()));
    let host = authority.rsplit('@').next()?;
    let port = host.rsplit(']').next()?.split_once(':').map(|(_, port)| port);
    // A password may hold any mark, so what seems to be a host and a port may be the start of one.
    let is_host = port.is_none_or(|port| port.parse::<u16>().is_ok()) && !path.contains('@');
    let is_scheme = scheme.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '+');
    is_scheme.then(|| &url[..scheme.len() + "://".len() + if is_host { authority.len() } else { 0 }])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_key_decides_what_shows() {
        for (path, text, shown) in [
            ("mcp_servers.a.auth", "oauht", "oauht"),
            ("mcp_servers.a.enabled", "yes", "yes"),
            ("profiles.a.model", "my-model", "my-model"),
            ("model", "sk-proj-abcdefghijklmnopqrst", "***"),
            ("reasoning_effort", "low", "low"),
            ("llm", "gpt-5.6-luna", "gpt-5.6-luna"),
            ("author", "ada", "***"),
            ("pin", "4711", "***"),
            ("permissions.a.filesystem.src", "raed", "raed"),
            ("permissions.a.filesystem.api_key", "plum", "***"),
            ("mcp_servers.a.env.model", "plum", "***"),
            ("mcp_servers.a.http_headers.A", "Bearer ${A_B} ${C:-plum}", "***${A_B}***"),
            ("model_providers.a.env_key", "MY_KEY", "MY_KEY"),
            ("model_providers.a.env_key", "plum", "***"),
            ("hooks.Stop.hooks.command", "sshpass -p plum", "sshpass***"),
            ("hooks.Stop.hooks.command", "mysql -pplum", "mysql***"),
            ("hooks.Stop.hooks.command", "curl https://a.example/plum", "curl***"),
            ("mcp_servers.a.command", "API_KEY='a plum' npx x", "***"),
            ("mcp_servers.a.command", "https://a.example/plum", "https://a.example***"),
            ("mcp_servers.a.url", "http://[::1]:80/plum", "http://[::1]:80***"),
            ("mcp_servers.a.url", "https://bob:plum@a.example?plum", "https://***@a.example***"),
            ("mcp_servers.a.url", "https://bob:12/plum@a.example", "https://***"),
            ("mcp_servers.a.url", "a.example/plum", "***"),
            ("log_dir", "https://a.example/plum", "https://a.example***"),
            ("developer_instructions", "Use plum.", "***"),
        ] {
            assert_eq!(Policy::CONFIG.masked(&Vec::from_iter(path.split('.')), text, true), shown, "{path}");
        }
        assert_eq!(Policy::CONFIG.masked(&["notify"], "plum", false), "***");
    }
}
