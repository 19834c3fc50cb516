use std::cell::LazyCell;

use crate::analysis::{Context, FileKind};
use crate::codex::confirmation::Outcome;
use crate::rules::{self, Finding, Report, Rule, Severity};
use crate::syntax::Span;

pub const RULE: Rule = Rule {
    name: "codex-warns",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "Your Codex warns of a config, a hook, a `.rules` file or a skill, and no other rule does.

The message is Codex's own, less any value that may be a secret. One fault in a `.rules` file drops the rules of every \
layer, and stops `codex exec`. There is no such finding under `--no-confirm` or `--codex-version`.

> Error parsing rules; custom rules not applied
> failed to parse rules file
> failed to parse hooks config
> missing YAML frontmatter",
    bad: "",
    good: "",
    files: &[FileKind::Config, FileKind::Requirements, FileKind::Agent, FileKind::Hooks, FileKind::Unparsed],
    needs_release: true,
    check,
};

/// These rules are about whether a file is used, so their findings explain no warning about its contents.
const ABOUT_TRUST: [&str; 2] = ["untrusted-hook", "project-not-trusted"];

fn check(cx: &Context, report: &mut Report) {
    let ours = LazyCell::new(|| {
        rules::check_unsilenced(cx, &|rule| rule.name != RULE.name && !ABOUT_TRUST.contains(&rule.name))
    });
    for complaint in cx.setup.complaints().iter().filter(|complaint| complaint.outcome == Outcome::Warns) {
        let Some(span) = complaint.span_in(cx.file()) else { continue };
        let is_keyed = complaint.span.is_some() && cx.subject.kind() != FileKind::Hooks;
        let has_cause = |own: &Finding| match is_keyed {
            true => are_related(cx, own.span, span),
            false => own.severity <= Severity::Warning,
        };
        if !ours.iter().any(has_cause) {
            report.add(Severity::Warning, span, format!("Codex warns: {}", complaint.words));
        }
    }
}

/// Whether two spans are at the same key, or one's key is inside the other's table.
fn are_related(cx: &Context, one: Span, other: Span) -> bool {
    let [one, other] = [one, other].map(|span| cx.root().entry_at(span.start).map(|(path, _)| path));
    one.zip(other).is_some_and(|(one, other)| one.starts_with(&other) || other.starts_with(&one))
}
