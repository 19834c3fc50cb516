//! A file's text as it may be printed. Any value may be a secret, so only those of known harmless keys show.

use crate::syntax::{Document, Piece};
use crate::words::is_unprintable;

/// Keys whose strings may show, outside the tables below.
const HARMLESS: [&str; 27] = [
    "name",
    "description",
    "nickname_candidates",
    "config_file",
    "review_model",
    "extract_model",
    "consolidation_model",
    "default_subagent_model",
    "default_subagent_reasoning_effort",
    "plan_mode_reasoning_effort",
    "reasoning_effort",
    "effort",
    "service_tier",
    "sandbox_mode",
    "approval_policy",
    "default_permissions",
    "web_search",
    "personality",
    "profile",
    "wire_api",
    "trust_level",
    "tools",
    "skills",
    "color",
    "sign_in",
    "codex_versions",
    "rules",
];

/// Parts of the names of keys that hold secrets under any name and in any type.
const SECRET: [&str; 9] = ["env", "header", "token", "secret", "passw", "key", "param", "auth", "credential"];

fn may_show(path: &[String], is_string: bool) -> bool {
    let is_secret = |key: &String| {
        SECRET.iter().any(|part| key.to_lowercase().contains(part)) && !key.ends_with("_limit")
    };
    let is_harmless = |key: &String| {
        HARMLESS.contains(&key.as_str())
            || key == "model"
            || key.starts_with("model_") && key != "model_providers"
    };
    !path.iter().any(is_secret)
        && (!is_string
            || path.last().is_some_and(is_harmless)
            || path.first().is_some_and(|table| table == "rules"))
}

/// Every offset and line stays where it is.
pub fn redacted(document: &Document) -> String {
    let mut text = document.text.to_string();
    let mut mask = |span: crate::syntax::Span| {
        let stars = document
            .slice(span)
            .bytes()
            .map(|byte| if b"\n\r\"'# ".contains(&byte) { char::from(byte) } else { '*' });
        text.replace_range(span.range(), &stars.collect::<String>());
    };
    document.pieces(&mut |piece| match piece {
        Piece::Comment(span) if !document.slice(span).contains("codex-agents-lsp:") => mask(span),
        Piece::Value { path, span } => {
            let raw = document.slice(span);
            let is_plain = ["true", "false"].contains(&raw)
                || raw.len() <= 12 && raw.bytes().all(|byte| byte.is_ascii_digit() || b"_.-".contains(&byte));
            if !(["true", "false"].contains(&raw) || !path.is_empty() && may_show(path, !is_plain)) {
                mask(span);
            }
        }
        Piece::Comment(_) => {}
    });
    if !text.contains(|letter: char| is_unprintable(letter) && letter != '\n') {
        return text;
    }
    let mut letters = text.chars().peekable();
    let mut shown = String::with_capacity(text.len());
    while let Some(letter) = letters.next() {
        let is_layout = letter == '\n' || letter == '\t' || letter == '\r' && letters.peek() == Some(&'\n');
        if is_unprintable(letter) && !is_layout {
            shown += &"?".repeat(letter.len_utf8())
        } else {
            shown.push(letter)
        }
    }
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_harmless_values_show() {
        for (text, shown) in [
            ("model = \"gpt\" # sk-1", "model = \"gpt\" # ****"),
            (
                "a = { env = { model = 'sk', PIN = 12 }, n = 12 }",
                "a = { env = { model = '**', PIN = ** }, n = 12 }",
            ),
            ("[x.env]\nname = \"é\"\non = true", "[x.env]\nname = \"**\"\non = true"),
            ("args = [\"--k\", \"sk\\d\"]", "args = [\"***\", \"****\"]"),
            ("token = sk-1.2 b", "token = ****.* *"),
            ("sk-pasted.here", "*********.****"),
            ("name = \"a\u{1b}[2J\"", "name = \"a?[2J\""),
        ] {
            assert_eq!(redacted(&Document::parse(text)), shown);
        }
    }
}
