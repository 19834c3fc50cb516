mod edits;

use std::collections::BTreeMap;

use crate::analysis::policy::{self, OffendingSetting, Violation};
use crate::analysis::{Context, FileKind, Subject};
use crate::codex::disk::Place;
use crate::codex::spawn::Stage;
use crate::fixes::{keys, pin};
use crate::rules::{Report, Rule, Severity, suppression};
use crate::settings::SettingsFile;
use crate::syntax::Span;
use crate::text::{code, list};

pub const RULE: Rule = Rule {
    name: policy::RULE_NAME,
    severity: "error",
    worst: Severity::Error,
    explanation: "An agent would run on something that `[policy]` in `agents-lsp.toml` forbids.

Each agent is judged on what it resolves to, the built-in ones too, whether its model is pinned, inherited \
or the default. The finding is at the line that causes it, and names the agents that it affects. Where a \
default of Codex's causes it, it is at the policy's key. A model with no known price doesn't pass \
`max_subagent_price`. A fault in the policy itself is an error too, because the limit is then not enforced.

The first fix is the most expensive choice that complies. It never changes the parent's model or effort: agents \
that inherit them are given a default instead.",
    bad: r#"# .codex/agents-lsp.toml
[policy]
max_subagent_price = 12
# .codex/config.toml
model = "gpt-6.3-astra""#,
    good: r#"# .codex/agents-lsp.toml
[policy]
max_subagent_price = 12
# .codex/config.toml
model = "gpt-6.3-astra"
[agents]
default_subagent_model = "gpt-6.2-sol""#,
    files: &[FileKind::Config, FileKind::Agent, FileKind::Settings],
    needs_release: true,
    check,
};

const MOST_NAMES: usize = 8;
const MOST_NOTES: usize = 6;

fn check(cx: &Context, report: &mut Report) {
    if let Subject::Settings(settings) = cx.subject {
        report_faults(cx, report, settings);
    }
    let Some(severity) = policy::severity(cx).filter(|_| !cx.settings.policy.is_empty()) else { return };
    let mut by_line: BTreeMap<Span, Vec<(String, Violation)>> = BTreeMap::new();
    for (who, violations) in policy::judged(cx) {
        for violation in violations {
            let place = policy::place_to_report(cx, &violation);
            if place.file.is_at(&cx.file().real) {
                by_line.entry(place.span).or_default().push((who.clone(), violation));
            }
        }
    }
    // A fix's trial ignores allow comments, as Codex does. But one for the policy is a real exception, so this rule
    // applies them itself.
    let exceptions = suppression::Allowed::in_document(cx.document());
    for (span, found) in by_line.iter().filter(|(span, _)| !exceptions.covers_span(RULE.name, **span)) {
        report_line(cx, report, severity, *span, found);
    }
}

fn report_faults(cx: &Context, report: &mut Report, settings: &SettingsFile) {
    for fault in &settings.policy_faults {
        // The fix is withheld if the set-up breaks the corrected limit, so a note gives the spelling too.
        let hint = fault.meant.map(|meant| format!("did you mean `{meant}`?"));
        report
            .add(Severity::Error, fault.span, &fault.message)
            .notes(hint)
            .fixes(|| keys::respell_setting(cx, fault));
    }
}

fn report_line(
    cx: &Context,
    report: &mut Report,
    severity: Severity,
    span: Span,
    found: &[(String, Violation)],
) {
    let mut names: Vec<String> = found.iter().map(|(who, _)| who.clone()).collect();
    names.dedup();
    let verb = if names.len() == 1 { "breaks" } else { "break" };
    if names.len() > MOST_NAMES {
        let others = names.split_off(MOST_NAMES - 1).len();
        names.push(format!("{others} more"));
    }
    let violations: Vec<&Violation> = found.iter().map(|(_, violation)| violation).collect();
    let first = violations[0];
    let reasons =
        violations.iter().map(|violation| violation.reason.clone()).filter(|reason| *reason != first.reason);
    let notes = distinct(violations.iter().filter_map(|violation| origin(cx, violation)).chain(reasons));
    let limits =
        distinct(violations.iter().map(|violation| format!("the policy allows {}", violation.limit.allowed)));
    let mut places = Vec::from_iter(violations.iter().map(|violation| &violation.limit.place));
    places.retain(|place| !place.file.is_at(&cx.file().real));
    places.sort_by_key(|place| &place.file.real);
    places.dedup_by_key(|place| &place.file.real);
    let message = format!("{} {verb} the policy: {}", list(names, "and"), first.reason);
    let doubt = pin::provider_doubt(cx).filter(|_| first.cause == OffendingSetting::Model).map(str::to_owned);
    let draft = report.add(severity, span, message).notes(notes.into_iter().chain(limits).chain(doubt));
    places
        .into_iter()
        .fold(draft, |draft, place| draft.related(place.clone(), "the policy"))
        .fixes(|| edits::fixes(cx, &violations));
}

/// A note on where the offending value comes from, if the reported line doesn't show that.
fn origin(cx: &Context, violation: &Violation) -> Option<String> {
    let session = &cx.setup.session;
    let is_on = |place: &Option<Place>| {
        place.as_ref().map(|place| (&place.file.real, place.span))
            == violation.place.as_ref().map(|place| (&place.file.real, place.span))
    };
    let parent = code(&session.parent.model.value);
    Some(match (violation.cause, &violation.place) {
        (_, Some(place)) if !place.file.is_at(&cx.file().real) => {
            format!("it is set in {}", code(&cx.setup.show_place(place)))
        }
        (OffendingSetting::Model, _) if is_on(&session.parent.model.place) => {
            format!("agents that pin no model inherit the parent's {parent}")
        }
        (OffendingSetting::Tier, _) if session.parent.tier.as_ref()?.place.is_none() => {
            format!("{parent} brings that tier as its default, and subagents inherit it")
        }
        (OffendingSetting::Effort, _) => {
            let effort = cx.setup.spawn(None).effort.filter(|_| !matches!(cx.subject, Subject::Agent(..)))?;
            match (effort.step, effort.place) {
                (Stage::Parent, _) => "agents that set no effort inherit the parent's".to_owned(),
                (_, None) => "it is the default effort of that model".to_owned(),
                _ => return None,
            }
        }
        (OffendingSetting::Sandbox | OffendingSetting::Approvals, None) => "it is Codex's default".to_owned(),
        _ => return None,
    })
}

/// The first `MOST_NOTES` notes, without repeats.
fn distinct(notes: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = rustc_hash::FxHashSet::default();
    notes.filter(|note| seen.insert(note.clone())).take(MOST_NOTES).collect()
}

#[cfg(test)]
mod tests;
