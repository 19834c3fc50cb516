//! A file's text as it may be printed: with what may be a secret masked, and the fault still in sight.

mod value;

use std::ops::Range;

use crate::syntax::{Document, Piece, Span};
use crate::text::secret::{self, has_token_prefix, is_secret_name, likely_tokens};
use crate::text::{RUNNER_MARKS, is_unprintable};
pub use value::masked;
use value::{Shows, hidden_in, shows};

/// Whether comments show, less what looks like a secret in them.
#[derive(Clone, Copy, PartialEq)]
pub enum Comments {
    Hidden,
    Shown,
}

/// A comment may be a setting that was put aside, or a note on a secret.
fn is_plain_remark(comment: &str) -> bool {
    let is_code = comment.contains(['=', '"']) || comment.contains(" '") || comment.contains("://");
    !is_code && !is_secret_name(comment) && likely_tokens(comment, 4).next().is_none()
}

/// The comments, and the values with what shows of each. Words that lack their quotes count as one value.
fn comments_and_values(document: &Document) -> (Vec<Span>, Vec<(Span, Shows)>) {
    let (mut comments, mut values) = (Vec::new(), Vec::<(Span, Shows)>::new());
    let (mut last_path, mut is_near_secret) = (Vec::new(), false);
    document.pieces(&mut |piece| {
        let (path, span) = match piece {
            Piece::Comment(span) => return comments.push(span),
            Piece::Value { path, span } => (path, span),
        };
        let (raw, is_same_key) = (document.slice(span), path == last_path);
        let before = &document.text[values.last().map_or(0, |(last, _)| last.end)..span.start];
        let shows = match shows(path, raw, false) {
            // Where a syntax error hides the key, any value may be a secret's.
            _ if path.is_empty() && (is_near_secret || before.contains('=')) => Shows::Variables,
            // A comment separates it from the option that it may belong to.
            Shows::CommandLine if is_same_key && before.contains('#') && !before.contains('=') => {
                Shows::Variables
            }
            shows => shows,
        };
        is_near_secret |= path.is_empty() && (is_secret_name(raw) || has_token_prefix(raw));
        let continues_last = is_same_key
            && before.chars().all(|letter| {
                " \t.".contains(letter) || shows == Shows::CommandLine && ",\r\n".contains(letter)
            });
        match values
            .last_mut()
            .filter(|(_, last)| continues_last && *last == shows && !matches!(shows, Shows::Variables))
        {
            Some((last, _)) => last.end = span.end,
            None => values.push((span, shows)),
        }
        path.clone_into(&mut last_path);
    });
    (comments, values)
}

fn to_mask(document: &Document, treatment: Comments) -> Vec<Range<usize>> {
    let hidden = |span: Span, shows| {
        let ranges = hidden_in(document.slice(span), shows).into_iter().filter(|range| !range.is_empty());
        ranges.map(move |range| span.start + range.start..span.start + range.end)
    };
    let (comments, values) = comments_and_values(document);
    let mut ranges: Vec<_> = values.into_iter().flat_map(|(span, shows)| hidden(span, shows)).collect();
    let mut secret_ends: Vec<usize> = ranges.iter().map(|range| range.end).collect();
    secret_ends.sort_unstable();
    for span in comments {
        let comment = document.slice(span);
        let before = secret_ends.partition_point(|&end| end <= span.start);
        let follows_secret =
            secret_ends[..before].last().is_some_and(|&end| end > document.lines_of(span).start);
        if treatment == Comments::Shown && !follows_secret && is_plain_remark(comment) {
            ranges.extend(hidden(span, Shows::Sentences));
        } else {
            let is_ours = comment.trim_start_matches(['#', ' ']).starts_with("codex-agents-lsp: allow");
            let ours = comment.find(')').filter(|_| is_ours).map_or(0, |at| at + 1);
            ranges.push(span.start + ours..span.end);
        }
    }
    ranges.extend(secret::in_any_text(&document.text));
    ranges
}

/// Every offset and line stays where it is.
pub fn redacted(document: &Document, treatment: Comments) -> String {
    let text = &document.text;
    let mut bytes = text.as_bytes().to_vec();
    for range in to_mask(document, treatment) {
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

    fn check(treatment: Comments, cases: &[(&str, &str)]) {
        for (text, shown) in cases {
            assert_eq!(redacted(&Document::parse(*text), treatment), *shown);
        }
    }

    #[test]
    fn what_may_be_a_secret_is_masked() {
        check(
            Comments::Hidden,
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
                ("args = [\"--k\", \"sk\\d\"]", "args = [\"--k\", \"****\"]"),
                ("token = sk-1.2 b", "token = ****.* *"),
                ("sk-pasted.here", "*********.****"),
                ("a1b2c3d4e5f6g7h8i9j0=", "********************="),
                ("name = \"a\u{1b}[2J ##[x]\"", "name = \"a?[2J ##?x]\""),
                ("# codex-agents-lsp: allow(x) pw", "# codex-agents-lsp: allow(x) **"),
            ],
        );
    }

    #[test]
    fn the_fault_stays_in_sight() {
        let whole = [
            r#"developer_instructions = "Rules:\n1. Match \d+""#,
            "developer_instructions = Fix the 2 bugs",
            "[history]\npersistence = 'saveall'",
            "[shell_environment_policy]\ninherit = 'al'",
            "---\nname: scout\n---",
            "name = 'Vue3ComponentArchitect'\nllm = 'gpt-6.2-sol'",
            r#"mcp_servers.auth = { command = "D:\apps\serve.exe", args = ["~/x.js", "${HOME}/y"] }"#,
            "base_url = '127.0.0.1:18080/v1/responses'\nenv_key = '$MY_TOKEN'\nenv = { A = '${B}' }",
            "env_vars = ['S3_BUCKET', 'OAUTH2_TOKEN']\nenv = { A = '${K8S_TOKEN}' }",
        ];
        check(Comments::Hidden, &whole.map(|text| (text, text)));
        check(
            Comments::Hidden,
            &[
                (
                    "url = 'https://b:pw@a.example/T0X9Y/mcp?k=v'",
                    "url = 'https://****@a.example/*****/mcp?***'",
                ),
                ("command = 'npx -p abc'\nenv_key = 'abc'", "command = 'npx -p ***'\nenv_key = '***'"),
                (
                    "args = ['a@1.2', '--key',\n'abc', 'B=c']\nDB = 'abc'",
                    "args = ['a@1.2', '--key',\n'***', 'B=*']\nDB = '***'",
                ),
                ("prompt = Use password: abc", "prompt = Use password: ***"),
                ("token: abc\nexport K=abc", "token: ***\n****** *=***"),
            ],
        );
    }

    #[test]
    fn json_is_masked_by_its_keys_too() {
        let text = r#"{"hooks": [{"command": "run.sh --token abc", "env": {"a": "bc"}, "timeout":60000}]}"#;
        let shown = r#"{"hooks": [{"command": "run.sh --token ***", "env": {"a": "**"}, "timeout":60000}]}"#;
        assert_eq!(redacted(&crate::syntax::Language::Json.parse(text), Comments::Hidden), shown);
    }

    #[test]
    fn prose_shows_up_to_what_looks_like_a_secret() {
        check(
            Comments::Shown,
            &[
                ("# Keep gpt-5.4, it's cheap.", "# Keep gpt-5.4, it's cheap."),
                ("# X = 'abc'\n# hunter2\n# old token abc", "# * * '***'\n# *******\n# *** ***** ***"),
                ("url = 'a' # was b", "url = '*' # *** *"),
                ("prompt = 'Key facts. Be brief: yes'", "prompt = 'Key facts. Be brief: yes'"),
                ("prompt = '''\nTOKEN=é b\nGo.'''", "prompt = '''\nTOKEN=** *\nGo.'''"),
                ("prompt = 'Send Bearer abc'", "prompt = 'Send Bearer ***'"),
                ("prompt = 'See a://b@c'", "prompt = 'See a://*@c'"),
            ],
        );
    }
}
