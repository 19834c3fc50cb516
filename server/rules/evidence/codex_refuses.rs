use crate::analysis::{Context, FileKind, Subject, policy};
use crate::codex::confirmation::Outcome;
use crate::rules::{self, Report, Rule, Severity};

pub const RULE: Rule = Rule {
    name: "codex-refuses",
    severity: "error",
    worst: Severity::Error,
    explanation: "Your Codex refuses a config or an agent, for a reason that no other rule knows.

The message is Codex's own, less any value that may be a secret. The key is found by leaving keys out of a copy until \
Codex loads it. Codex names one fault at a time, so another may follow. There is no such finding under `--no-confirm` \
or `--codex-version`.

> Invalid configuration; using defaults
> Error loading config.toml
> failed to load configuration
> failed to load bootstrap configuration
> Ignoring malformed agent role definition",
    bad: "",
    good: "",
    files: &[FileKind::Config, FileKind::Requirements, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for complaint in cx.setup.complaints() {
        let outcome = match complaint.outcome {
            Outcome::DoesNotStart if is_explained(cx) => continue,
            Outcome::DoesNotStart => "Codex won't start",
            Outcome::DropsAgent => "Codex drops this agent",
            Outcome::Warns => continue,
        };
        if let Some(span) = complaint.span_in(cx.file()) {
            let words = complaint.words.trim_start_matches("Ignoring malformed agent role definition: ");
            report.add(Severity::Error, span, format!("{outcome}: {words}"));
        }
    }
}

/// Whether another rule has an error that says why Codex doesn't start.
fn is_explained(cx: &Context) -> bool {
    let is_config = |subject: &Subject| matches!(subject, Subject::Config(_) | Subject::Requirements(_));
    !cx.setup.is_predicted_to_start()
        && Subject::all(cx.setup).filter(is_config).any(|it| has_error(&cx.on(it)))
}

/// Settings and allow comments don't count here, and nor does the policy: Codex knows none of them.
fn has_error(cx: &Context) -> bool {
    let others = rules::for_file(cx)
        .filter(|rule| rule.can_give_error() && ![RULE.name, policy::RULE_NAME].contains(&rule.name));
    let mut findings = others.flat_map(|rule| Report::run(cx, rule, &|own| own, &|_| false, true));
    findings.any(|finding| finding.severity == Severity::Error || finding.is_rule_failure)
}
