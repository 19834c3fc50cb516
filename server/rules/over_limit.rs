use super::{Finding, Report, Rule, Severity};
use crate::analysis::{Context, FileKind, Subject};
use crate::codex::discovery::{MOST_AGENTS, StrayKind};
use crate::codex::disk::{MOST_BYTES, Unreadable};
use crate::syntax::Span;
use crate::text::count;

pub const RULE: Rule = Rule {
    name: "over-limit",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "Something is past this tool's limits, and was not checked. Codex may well take it.

The limits are 4 MiB a file, 10,000 agents a layer, and 100 findings a file. The count of the findings \
that are left out has the severity of the worst of them.",
    bad: "",
    good: "",
    files: &[
        FileKind::Config,
        FileKind::Requirements,
        FileKind::Agent,
        FileKind::Hooks,
        FileKind::Stray,
        FileKind::Settings,
    ],
    needs_release: false,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    if cx.file().unreadable == Some(Unreadable::TooLarge) {
        report.add(
            Severity::Warning,
            Span::at(0),
            format!("this file is not checked: it is over {} MiB", MOST_BYTES >> 20),
        );
    }
    if matches!(cx.subject, Subject::Stray(stray) if stray.kind == StrayKind::TooMany) {
        report.add(
            Severity::Warning,
            Span::at(0),
            format!("this folder is not checked: it holds over {MOST_AGENTS} files"),
        );
    }
}

/// One finding that stands for those not shown. `rest` is sorted worst first.
pub fn count_of_rest(rest: &[Finding]) -> Finding {
    let first = &rest[0];
    let message = format!("this file has {} besides those shown", count(rest.len(), "finding"));
    Finding::new(&RULE, first.severity, &first.file, first.span, message)
}
