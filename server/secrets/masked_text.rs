//! A file's text as it may be printed. Every offset and line stays where it is.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::Policy;
use super::kind::{KEYS, Kind};
use super::value::{QUOTES, shown_ranges};
use crate::syntax::{Language, Piece};
use crate::text::{RUNNER_MARKS, is_unprintable, tokens};

/// When one byte may be printed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Visibility {
    Always,
    /// In a diff, and where a finding marks it.
    Prose,
    /// Under no known key. Such a byte shows only beside a fix that puts it under one.
    Unplaced,
    Never,
}

pub struct MaskedText<'a> {
    pub(super) text: &'a str,
    /// For each byte.
    pub(super) visibility: Vec<Visibility>,
}

impl<'a> MaskedText<'a> {
    pub fn of(policy: Policy, language: Language, text: &'a str) -> MaskedText<'a> {
        let mut masked = MaskedText { text, visibility: vec![Visibility::Always; text.len()] };
        // Where each name and each piece of prose ends.
        let mut ends = FxHashSet::default();
        language.pieces(text, &mut |piece| match piece {
            Piece::Value { path, span, is_first } => {
                let kind = masked.mask_value(policy, path, span.range(), is_first);
                ends.extend(matches!(kind, Kind::Name | Kind::Prose).then_some(span.end));
            }
            Piece::Comment(span) => {
                let before = text[..span.start].trim_end_matches([' ', '\t', ',', ']']);
                masked.mask_comment(span.range(), ends.contains(&before.len()))
            }
        });
        tokens(text).into_iter().for_each(|token| masked.visibility[token].fill(Visibility::Never));
        masked
    }

    /// One masked line. Of prose, only the `marked` characters show, and none if the mark covers a whole value
    /// or statement.
    pub fn excerpt(&self, line: Range<usize>, marked: Range<usize>) -> String {
        let around = self.visibility.get(marked.start.saturating_sub(1)..=marked.end);
        let is_inside_prose = around.is_some_and(|bytes| bytes.iter().all(|&byte| byte == Visibility::Prose));
        let limit =
            |at| if is_inside_prose && marked.contains(&at) { Visibility::Prose } else { Visibility::Always };
        self.render(line, limit)
    }

    fn mask_value(&mut self, policy: Policy, path: &[String], place: Range<usize>, is_first: bool) -> Kind {
        let written = &self.text[place.clone()];
        let start = place.end - written.trim_start_matches(QUOTES).len();
        let text = self.text[start..place.end].trim_end().trim_end_matches(QUOTES);
        let kind = policy.kind(&Vec::from_iter(path.iter().map(String::as_str)), text);
        let bytes = &mut self.visibility[start..start + text.len()];
        bytes.fill(match kind {
            Kind::Prose => Visibility::Prose,
            Kind::Unknown => Visibility::Unplaced,
            _ => Visibility::Never,
        });
        shown_ranges(kind, text, is_first).for_each(|range| bytes[range].fill(Visibility::Always));
        // As in YAML's `name: scout`, a line that isn't TOML may still start with a key.
        if let Some((key, _)) = text.split_once(':').filter(|(key, _)| path.is_empty() && KEYS.has_name(key))
        {
            bytes[..=key.len()].fill(Visibility::Always);
        }
        kind
    }

    /// A remark on a name or on prose is prose. Any other comment may hold a value that was put aside.
    fn mask_comment(&mut self, place: Range<usize>, follows_name_or_prose: bool) {
        let comment = &self.text[place.clone()];
        let is_remark = follows_name_or_prose && !comment.contains('=');
        let body = comment.trim_start_matches(['#', ' ']);
        let shown = match body.split_once(" = ") {
            _ if body.starts_with("codex-agents-lsp: allow") => body.find(')').map_or(0, |at| at + 1),
            Some((key, _)) if !key.contains(' ') => key.len() + " = ".len(),
            _ => 0,
        };
        self.visibility[place.end - body.len() + shown..place.end].fill(if is_remark {
            Visibility::Prose
        } else {
            Visibility::Unplaced
        });
    }

    /// `limit` gives, for an offset, the least visible byte that shows there.
    pub(super) fn render(&self, range: Range<usize>, limit: impl Fn(usize) -> Visibility) -> String {
        let mut shown = String::with_capacity(range.len());
        for (offset, letter) in self.text[range.clone()].char_indices() {
            let at = range.start + offset;
            let stand_in = match letter {
                '\n' | '\t' | ' ' | '"' | '\'' | '\\' => None,
                '\r' if self.text[at..].starts_with("\r\n") => None,
                _ if self.visibility[at] > limit(at) => Some('*'),
                '[' if RUNNER_MARKS.iter().any(|mark| self.text[..=at].ends_with(mark)) => Some('?'),
                _ => is_unprintable(letter).then_some('?'),
            };
            match stand_in {
                Some(mark) => shown.extend(std::iter::repeat_n(mark, letter.len_utf8())),
                None => shown.push(letter),
            }
        }
        shown
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check(language: Language, cases: &[(&str, &str)]) {
        for (text, shown) in cases {
            assert_eq!(MaskedText::of(Policy::CONFIG, language, text).excerpt(0..text.len(), 0..0), *shown);
        }
    }

    #[test]
    fn values_and_comments_are_masked_in_place() {
        check(
            Language::Toml,
            &[
                ("model = \"gpt\" # plum", "model = \"gpt\" # ****"),
                ("a = { model = 'é', n = 1.5, on = true }", "a = { model = '**', n = ***, on = true }"),
                ("notify = ['say', # a\n'plum']", "notify = ['say', # *\n'****']"),
                ("[agents.auth]\nconfig_file = 'a'", "[agents.auth]\nconfig_file = 'a'"),
                ("a1b2c3d4e5f6g7h8i9j0=", "********************="),
                ("name = \"a\u{1b}[2J ##[x]\"", "name = \"a?[2J ##?x]\""),
                ("# codex-agents-lsp: allow(x) pw", "# codex-agents-lsp: allow(x) **"),
                ("# pin = 12", "# pin = **"),
            ],
        );
    }

    #[test]
    fn a_syntax_error_uncovers_nothing() {
        check(
            Language::Toml,
            &[
                ("model = gpt-5.4", "model = gpt-5.4"),
                ("model: plum\nexport K=plum", "model: ****\n****** ******"),
                ("name = \"a, pw = \"plum\"", "name = \"a, pw = \"****\""),
                ("name = '''\npw = 'plum'", "name = '''\n** * '****'"),
                ("[mcp_servers.a env]\nname = 'plum'", "[mcp_servers.a ****\nname = '****'"),
                ("agents = { a = b = c, enabled = 'plum' }", "agents = { a = * = *, enabled = '****' }"),
            ],
        );
    }

    #[test]
    fn json_is_masked_by_its_keys_too() {
        check(
            Language::Json,
            &[
                (
                    r#"{"hooks":{"Stop":[{"hooks":[{"command":"run \"a\": b","pw":1,"timeout":60}]}]}}"#,
                    r#"{"hooks":{"Stop":[{"hooks":[{"command":"run \"*\"* *","pw":*,"timeout":60}]}]}}"#,
                ),
                (
                    r#"{"hooks":{"Stop":[{"matcher": "a" // b, c"#,
                    r#"{"hooks":{"Stop":[{"matcher": "a" ** ** *"#,
                ),
            ],
        );
    }

    #[test]
    fn an_excerpt_shows_of_prose_what_is_marked() {
        let text = r#"description = "Use plum, \d+""#;
        let masked = MaskedText::of(Policy::CONFIG, Language::Toml, text);
        let shown = [25..27, 14..29].map(|marked| masked.excerpt(0..text.len(), marked));
        assert_eq!(shown, [r#"description = "*** ***** \d*""#, r#"description = "*** ***** \**""#]);
    }
}
