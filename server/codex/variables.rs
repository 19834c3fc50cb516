//! Environment variables in a config. Codex expands none: some keys take a variable's name, and the rest are text.

use std::ops::Range;

use crate::text::{has_token_prefix, tokens};

/// An MCP server gets these without being named in `env_vars`.
pub const ALWAYS_FORWARDED: [&str; 10] =
    ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TERM", "TMPDIR", "TZ", "USER"];

/// `$NAME`, `${NAME}`, `${env:NAME}`, `{env:NAME}` or `%NAME%`, as shells and other tools write a variable.
#[derive(Clone, Debug, PartialEq)]
pub struct Reference<'a> {
    pub range: Range<usize>,
    pub meaning: ReferenceMeaning<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ReferenceMeaning<'a> {
    Variable(&'a str),
    /// An editor's name for the project's folder.
    Workspace,
    /// Something that only another tool knows, such as `${input:token}`.
    Foreign,
}

pub fn references(text: &str) -> impl Iterator<Item = Reference<'_>> {
    let mut next = 0;
    text.match_indices(['$', '%', '{']).filter_map(move |(start, _)| {
        let (length, meaning) = (start >= next).then(|| reference_at(text, start))??;
        next = start + length;
        Some(Reference { range: start..next, meaning })
    })
}

fn reference_at(text: &str, start: usize) -> Option<(usize, ReferenceMeaning<'_>)> {
    const LONGEST: usize = 200;
    let rest = &text[start..text.floor_char_boundary(start + LONGEST)];
    if let Some(inner) = ["${env:", "{env:", "${"].iter().find_map(|opening| rest.strip_prefix(opening)) {
        let (body, after) = inner.split_once('}')?;
        let name = body.split_once(":-").map_or(body, |(name, _default)| name);
        let meaning = match name {
            "workspaceFolder" | "workspaceRoot" | "CLAUDE_PROJECT_DIR" => ReferenceMeaning::Workspace,
            "userHome" => ReferenceMeaning::Variable("HOME"),
            "CLAUDE_PLUGIN_ROOT" => ReferenceMeaning::Foreign,
            _ if is_name(name) => ReferenceMeaning::Variable(name),
            _ if name.starts_with(|first: char| first.is_ascii_alphabetic()) => ReferenceMeaning::Foreign,
            _ => return None,
        };
        return Some((rest.len() - after.len(), meaning));
    }
    // Without braces, only a name in capitals counts: passwords, patterns and encoded URLs have `$` and `%` too.
    let inner = rest.strip_prefix("$env:").unwrap_or(&rest[1..]);
    let (name, after) = inner.split_at(inner.find(|letter| !is_name_letter(letter)).unwrap_or(inner.len()));
    let has_words = name.contains('_') || !name.contains(|letter: char| letter.is_ascii_digit());
    let is_usual = is_name(name) && name.len() > 2 && has_words && !name.contains(char::is_lowercase);
    let length = rest.len() - after.len();
    match &rest[..1] {
        "$" if is_usual && !text[..start].ends_with(|last: char| last.is_alphanumeric() || last == '$') => {
            Some((length, ReferenceMeaning::Variable(name)))
        }
        "%" if is_usual && after.starts_with('%') && u8::from_str_radix(&name[..2], 16).is_err() => {
            Some((length + 1, ReferenceMeaning::Variable(name)))
        }
        _ => None,
    }
}

/// The variable that a text consists of.
pub fn sole_variable(text: &str) -> Option<&str> {
    match references(text).next()? {
        Reference { range, meaning: ReferenceMeaning::Variable(name) } if range.len() == text.len() => {
            Some(name)
        }
        _ => None,
    }
}

pub fn starts_at_home(path: &str) -> bool {
    path == "~" || path.starts_with("~/") || path.starts_with("~\\")
}

fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

pub fn is_name(text: &str) -> bool {
    text.chars().all(is_name_letter) && text.starts_with(|first: char| !first.is_ascii_digit())
}

/// What is written where Codex wants only the name of a variable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NotAName<'a> {
    Blank,
    /// The name, with a `$`, braces or spaces around it.
    Decorated(&'a str),
    /// `Bearer NAME`.
    WithScheme(&'a str),
    /// `NAME=value`.
    Assignment(&'a str, &'a str),
    /// The variable's value, which must never be shown.
    Secret,
    /// No shell could export it, though a program could.
    Unusual,
}

impl NotAName<'_> {
    pub fn of(text: &str) -> Option<NotAName<'_>> {
        let name_in = |text| {
            let bare = str::trim(text);
            let name = sole_variable(bare).unwrap_or(bare.strip_prefix('$').unwrap_or(bare));
            (is_name(name) && tokens(name).is_empty()).then_some(name)
        };
        Some(match (name_in(text), text.split_once('=')) {
            (Some(name), _) if name == text => return None,
            (Some(name), _) => NotAName::Decorated(name),
            _ if text.trim().is_empty() => NotAName::Blank,
            _ if let Some(name) = text.strip_prefix("Bearer ").and_then(name_in) => {
                NotAName::WithScheme(name)
            }
            (_, Some((name, value))) if name_in(name) == Some(name) => NotAName::Assignment(name, value),
            _ if has_token_prefix(text) || !tokens(text).is_empty() || text.contains([' ', '$', '=']) => {
                NotAName::Secret
            }
            _ => NotAName::Unusual,
        })
    }

    /// Whether no variable can be expected to have this name.
    pub fn is_certain(self) -> bool {
        self != NotAName::Unusual
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_variable_is_found_in_each_tools_spelling() {
        for text in ["$A_B", "x=${A_B}/y", "${A_B:-z}", "${env:A_B}", "{env:A_B}", "%A_B%\\x", "$env:A_B"] {
            let found = Vec::from_iter(references(text).map(|reference| reference.meaning));
            assert_eq!(found, [ReferenceMeaning::Variable("A_B")], "in {text}");
        }
    }

    #[test]
    fn other_uses_of_the_same_marks_are_not_variables() {
        for text in [
            "^a+$",
            "pa$$WORD",
            "p$WORD",
            "$2b$10$ABC",
            "$ref",
            "$WORD2",
            "$5",
            "%E4%BDAB%",
            "{A_B}",
            "${",
            "é$é",
        ] {
            assert_eq!(references(text).next(), None, "in {text}");
        }
    }

    #[test]
    fn a_name_is_told_from_what_people_write_in_its_place() {
        for (text, expected) in [
            ("OPENAI_API_KEY_2", None),
            ("hf_token", None),
            ("${KEY}", Some(NotAName::Decorated("KEY"))),
            ("$key ", Some(NotAName::Decorated("key"))),
            ("Bearer $KEY", Some(NotAName::WithScheme("KEY"))),
            ("KEY=a", Some(NotAName::Assignment("KEY", "a"))),
            ("sk-made-up", Some(NotAName::Secret)),
            ("ghp_madeUpForThisTest123456", Some(NotAName::Secret)),
            ("a1b2c3d4e5f6a7b8c9d0e1f2", Some(NotAName::Secret)),
            ("lm-studio", Some(NotAName::Unusual)),
        ] {
            assert_eq!(NotAName::of(text), expected, "for {text}");
        }
    }
}
