//! `# codex-agents-lsp: allow(RULE)` and `allow-file(RULE)`.

use std::sync::LazyLock;

use memchr::memmem::Finder;

use crate::codex::disk::Place;
use crate::syntax::{Document, Span};

const MARK: &str = "codex-agents-lsp:";
static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(MARK));

pub fn comment_for(rule: &str) -> String {
    format!("# {MARK} allow({rule})")
}

/// Whether an allow comment silences a rule at one place.
pub fn is_allowed(rule: &str, place: &Place) -> bool {
    Allowed::in_document(&place.file.document).covers_span(rule, place.span)
}

/// One rule that an allow comment names.
pub struct Allowance<'a> {
    pub rule: &'a str,
    pub span: Span,
    /// The lines where the rule is silenced. `None` for the whole file.
    lines: Option<Span>,
}

impl Allowance<'_> {
    pub fn is_for_whole_file(&self) -> bool {
        self.lines.is_none()
    }
}

/// A file's allowances, sorted by rule and then by place, with those for the whole file first.
pub struct Allowed<'a>(pub Vec<Allowance<'a>>);

impl<'a> Allowed<'a> {
    pub fn in_document(document: &'a Document) -> Self {
        let mut found = Vec::new();
        if FINDER.find(document.text.as_bytes()).is_none() {
            return Allowed(found);
        }
        let mut previous = None;
        for comment in document.comments() {
            let text = document.slice(comment);
            let Some((command, rest)) = text.split_once(MARK).and_then(|(_, rest)| rest.split_once('('))
            else {
                continue;
            };
            let lines = match command.trim() {
                "allow" => Some(*previous.insert(silenced_lines(document, comment, previous))),
                "allow-file" => None,
                _ => continue,
            };
            let mut start = comment.end - rest.len();
            for name in rest.split(')').next().unwrap_or_default().split(',') {
                let from = start + name.len() - name.trim_start().len();
                found.push(Allowance {
                    rule: name.trim(),
                    span: Span::new(from, from + name.trim().len()),
                    lines,
                });
                start += name.len() + 1;
            }
        }
        found.sort_by_key(|allowance| (allowance.rule, allowance.lines));
        Allowed(found)
    }

    pub fn covers_span(&self, rule: &str, span: Span) -> bool {
        let from_rule = &self.0[self.0.partition_point(|allowance| allowance.rule < rule)..];
        let of_rule = &from_rule[..from_rule.partition_point(|allowance| allowance.rule == rule)];
        // No allowance ends before an earlier one does, so only the last that starts at or before `span` matters.
        let started = of_rule
            .partition_point(|allowance| allowance.lines.is_none_or(|lines| lines.start <= span.start));
        let covers = |allowance: &Allowance| allowance.lines.is_none_or(|lines| span.start <= lines.end);
        of_rule.first().is_some_and(Allowance::is_for_whole_file)
            || of_rule[..started].last().is_some_and(covers)
    }
}

/// A comment beside a statement silences that line. A comment on its own line silences the next line that isn't a
/// comment. `previous` is the result for the comment before, so that a block of comments is read only once.
fn silenced_lines(document: &Document, comment: Span, previous: Option<Span>) -> Span {
    let own = document.lines_of(Span::at(comment.start));
    if !document.text[own.start..comment.start].trim().is_empty() {
        return own;
    }
    if let Some(block) = previous.filter(|block| comment.start < block.end) {
        return Span::new(own.start, block.end);
    }
    let below = document.text[own.start..].split_inclusive('\n');
    let comments: usize = below.take_while(|line| line.trim_start().starts_with('#')).map(str::len).sum();
    Span::new(own.start, document.lines_of(Span::at(own.start + comments)).end)
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_comment_silences_its_line_the_next_or_the_file() {
        check(
            r#"
            # .codex/agents/scout.toml
            AGENT
            color = "blue" # codex-agents-lsp: allow(unknown-key)
            # codex-agents-lsp: allow(v1-model, unknown-key)
            # The icon is for our own tools.
            icon = "x"
            shape = "round"
            ^^^^^ error[unknown-key] `shape`
            sandbox_mode = "read-only"
            # codex-agents-lsp: allow-file(sandbox-not-applied)
            "#,
        );
    }

    #[test]
    fn the_words_in_a_string_silence_nothing() {
        check(
            r##"
            # .codex/agents/scout.toml
            AGENT
            color = "# codex-agents-lsp: allow-file(unknown-key)"
            ^^^^^ error[unknown-key] `color`
            "##,
        );
    }

    #[test]
    fn stacked_comments_are_all_for_the_line_below_them_and_no_other() {
        check(
            r#"
            # .codex/agents/scout.toml
            AGENT
            color = "blue"
            ^^^^^ error[unknown-key] `color`
            # codex-agents-lsp: allow(v1-model)
            # codex-agents-lsp: allow(unknown-key)
            icon = "x"
            shape = "round"
            ^^^^^ error[unknown-key] `shape`
            size = 1 # codex-agents-lsp: allow(unknown-key)
            "#,
        );
    }
}
