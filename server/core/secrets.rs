//! A file's text as it may be printed. Any value may be a secret, so only those of known harmless keys show.

use std::ops::Range;

use crate::syntax::{Document, Piece};
use crate::text::{RUNNER_MARKS, SECRET, SHORTEST_TOKEN, is_unprintable, likely_tokens, mentions, nearest};

/// Keys whose strings may show, mistyped or not, outside the tables below.
const HARMLESS: [&str; 36] = [
    "name",
    "description",
    "nickname_candidates",
    "config_file",
    "model",
    "model_catalog_json",
    "model_instructions_file",
    "model_provider",
    "model_reasoning_effort",
    "model_reasoning_summary",
    "model_verbosity",
    "review_model",
    "extract_model",
    "consolidation_model",
    "default_subagent_model",
    "default_subagent_reasoning_effort",
    "plan_mode_reasoning_effort",
    "reasoning_effort",
    "reasoning_summary",
    "effort",
    "verbosity",
    "service_tier",
    "sandbox",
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
];

/// Keys whose text is written for a model to read.
const INSTRUCTIONS: [&str; 4] = ["developer_instructions", "instructions", "prompt", "system_prompt"];

/// Parts of the names of keys whose long numbers are amounts, and no PINs.
const AMOUNTS: [&str; 6] = ["max", "limit", "timeout", "window", "_ms", "_sec"];

/// Whether comments and instructions show, less what looks like a secret in them.
#[derive(Clone, Copy, PartialEq)]
pub enum Prose {
    Hidden,
    Shown,
}

enum Shows {
    All,
    Words,
    Nothing,
}

fn shows(path: &[String], raw: &str, prose: Prose) -> Shows {
    let Some(key) = path.last() else { return Shows::Nothing };
    // The name in `[agents.NAME]` says nothing of what the table holds.
    let keys = &path[if path[0] == "agents" && path.len() > 2 { 2 } else { 0 }..];
    let is_secret = keys.iter().any(|key| mentions(&SECRET, key) && !key.ends_with("_limit"));
    let is_number = raw.bytes().all(|byte| byte.is_ascii_digit() || b"_.-".contains(&byte));
    match raw {
        "true" | "false" => Shows::All,
        _ if is_secret => Shows::Nothing,
        _ if is_number && (raw.len() <= 3 || mentions(&AMOUNTS, key)) => Shows::All,
        _ if INSTRUCTIONS.contains(&&**key) && prose == Prose::Hidden => Shows::Nothing,
        _ if HARMLESS.contains(&&**key) || INSTRUCTIONS.contains(&&**key) => Shows::Words,
        _ if path[0] == "rules" || nearest(key, HARMLESS).is_some() => Shows::Words,
        _ => Shows::Nothing,
    }
}

/// Where a line of prose turns to what may be a secret.
fn secret_in(line: &str) -> Option<usize> {
    let mut end = 0;
    line.split_inclusive([' ', '\t']).find_map(|word| {
        let start = end;
        end += word.len();
        let bare = word.trim_start_matches(|letter: char| !letter.is_alphanumeric());
        let is_private_address = word.contains("://") && word.contains(['@', '?']);
        if is_private_address || ["sk-", "ghp_", "xoxb-"].iter().any(|prefix| bare.starts_with(prefix)) {
            return Some(start);
        }
        let is_assigned = line[end..].starts_with('=') || word.contains([':', '=']);
        let is_announced =
            mentions(&["bearer"], word) || line[end..].starts_with("is ") && mentions(&["passw"], word);
        let label = word.split_inclusive([':', '=']).next()?;
        (is_announced || is_assigned && mentions(&SECRET, label)).then_some(start + label.len())
    })
}

/// A comment may be a setting that was put aside, or a note on a secret.
fn is_plain_remark(comment: &str) -> bool {
    let is_code = comment.contains(['=', '"']) || comment.contains(" '") || comment.contains("://");
    !is_code && !mentions(&SECRET, comment) && likely_tokens(comment, 4).next().is_none()
}

fn to_mask(document: &Document, prose: Prose) -> Vec<Range<usize>> {
    let (mut ranges, mut comments, mut secret_ends) = (Vec::new(), Vec::new(), Vec::new());
    let in_words = |whole: Range<usize>| {
        document.text[whole.clone()].split_inclusive('\n').scan(whole.start, |next, line| {
            let start = std::mem::replace(next, *next + line.len());
            Some(start + secret_in(line).unwrap_or(line.len())..*next)
        })
    };
    document.pieces(&mut |piece| match piece {
        Piece::Comment(span) => comments.push(span),
        Piece::Value { path, span } => match shows(path, document.slice(span), prose) {
            Shows::All => {}
            Shows::Words => ranges.extend(in_words(span.range())),
            Shows::Nothing => {
                ranges.push(span.range());
                secret_ends.push(span.end);
            }
        },
    });
    for span in comments {
        let comment = document.slice(span);
        let line = document.lines_of(span);
        let before = secret_ends.partition_point(|&end| end <= span.start);
        let follows_secret = secret_ends[..before].last().is_some_and(|&end| end > line.start);
        if prose == Prose::Shown && !follows_secret && is_plain_remark(comment) {
            ranges.extend(in_words(span.range()));
        } else {
            let is_ours = comment.trim_start_matches(['#', ' ']).starts_with("codex-agents-lsp: allow");
            let ours = comment.find(')').filter(|_| is_ours).map_or(0, |at| at + 1);
            ranges.push(span.start + ours..span.end);
        }
    }
    ranges.extend(likely_tokens(&document.text, SHORTEST_TOKEN));
    ranges
}

/// Every offset and line stays where it is.
pub fn redacted(document: &Document, prose: Prose) -> String {
    let text = &document.text;
    let mut bytes = text.as_bytes().to_vec();
    for range in to_mask(document, prose) {
        bytes[range].iter_mut().filter(|byte| !b"\n\r\"'# ".contains(byte)).for_each(|byte| *byte = b'*');
    }
    for (at, letter) in text.char_indices().filter(|&(_, letter)| is_unprintable(letter)) {
        if letter != '\n' && letter != '\t' && !text[at..].starts_with("\r\n") {
            bytes[at..at + letter.len_utf8()].fill(b'?');
        }
    }
    for (at, mark) in RUNNER_MARKS.iter().flat_map(|mark| text.match_indices(mark)) {
        bytes[at + mark.len() - 1] = b'?';
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(prose: Prose, cases: &[(&str, &str)]) {
        for (text, shown) in cases {
            assert_eq!(redacted(&Document::parse(*text), prose), *shown);
        }
    }

    #[test]
    fn only_harmless_values_show() {
        check(
            Prose::Hidden,
            &[
                ("model = \"gpt\" # sk-1", "model = \"gpt\" # ****"),
                ("modle = 'gpt'\nmodel_url = 'gpt'", "modle = 'gpt'\nmodel_url = '***'"),
                (
                    "a = { env = { model = 'sk', PIN = 12 }, n = 12 }",
                    "a = { env = { model = '**', PIN = ** }, n = 12 }",
                ),
                ("pin = 4711\ntimeout = 4711", "pin = ****\ntimeout = 4711"),
                ("[x.env]\nname = \"é\"\non = true", "[x.env]\nname = \"**\"\non = true"),
                ("[agents.auth]\nconfig_file = 'a'", "[agents.auth]\nconfig_file = 'a'"),
                ("args = [\"--k\", \"sk\\d\"]", "args = [\"***\", \"****\"]"),
                ("token = sk-1.2 b", "token = ****.* *"),
                ("sk-pasted.here", "*********.****"),
                ("a1b2c3d4e5f6g7h8i9j0=", "********************="),
                ("name = \"a\u{1b}[2J ##[x]\"", "name = \"a?[2J ##?x]\""),
                ("# codex-agents-lsp: allow(x) pw", "# codex-agents-lsp: allow(x) **"),
            ],
        );
    }

    #[test]
    fn prose_shows_up_to_what_looks_like_a_secret() {
        check(
            Prose::Shown,
            &[
                ("# Keep gpt-5.4, it's cheap.", "# Keep gpt-5.4, it's cheap."),
                ("# X = 'abc'\n# hunter2\n# old token abc", "# * * '***'\n# *******\n# *** ***** ***"),
                ("url = 'a' # was b", "url = '*' # *** *"),
                ("prompt = 'Key facts. Be brief: yes'", "prompt = 'Key facts. Be brief: yes'"),
                ("prompt = '''\nTOKEN=é b\nGo.'''", "prompt = '''\nTOKEN=** *\nGo.'''"),
                ("prompt = 'Send Bearer abc'", "prompt = 'Send Bearer ***'"),
                ("prompt = 'See a://b@c'", "prompt = 'See *******'"),
            ],
        );
    }
}
