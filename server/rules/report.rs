//! Findings, and how a rule reports one.

use std::mem::discriminant;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use super::{Rule, Severity};
use crate::analysis::key_faults::LocatedFault;
use crate::analysis::{Context, Subject};
use crate::codex::confirmation::Outcome;
use crate::codex::disk::{File, Place};
use crate::codex::keys::{Effect, FaultKind};
use crate::codex::roster::Definition;
use crate::codex::{Doubt, Release};
use crate::fixes::Fix;
use crate::settings::policy;
use crate::syntax::Span;
use crate::text::code;

#[derive(Clone)]
pub struct Finding {
    pub rule: &'static Rule,
    pub severity: Severity,
    pub file: Arc<File>,
    pub span: Span,
    pub message: String,
    pub notes: Vec<String>,
    pub related: Vec<(Place, String)>,
    /// The best fix comes first. Empty unless fixes were asked for.
    pub fixes: Vec<Fix>,
    /// The releases that the finding holds on, where several were checked.
    pub releases: Vec<Release>,
    /// Set where findings with different messages may have the same cause.
    pub cause: Option<SharedCause>,
    pub is_in_agent: bool,
    /// Whether the rule panicked. This finding then stands for whatever the rule would have found.
    pub is_rule_failure: bool,
}

/// The terminal prints one entry for a rule's findings that have the same `shared`, and lists each `subject`.
#[derive(Clone)]
pub struct SharedCause {
    pub shared: String,
    pub subject: Option<String>,
}

impl Finding {
    /// Whether this finding says that something was not checked, which may hide findings of any rule.
    pub fn is_incomplete(&self) -> bool {
        self.is_rule_failure || self.rule.name == super::over_limit::RULE.name
    }

    pub(super) fn new(
        rule: &'static Rule,
        severity: Severity,
        file: &Arc<File>,
        span: Span,
        message: String,
    ) -> Finding {
        Finding {
            rule,
            severity,
            file: file.clone(),
            span,
            message,
            notes: Vec::new(),
            related: Vec::new(),
            fixes: Vec::new(),
            releases: Vec::new(),
            cause: None,
            is_in_agent: false,
            is_rule_failure: false,
        }
    }
}

/// Whether a finding should come with its fixes. It is asked before the finding has its notes.
pub type WantsFixes<'a> = &'a dyn Fn(&Finding) -> bool;

/// Maps the severity that a rule chose to the one that the user's settings give.
type Level<'a> = &'a dyn Fn(Severity) -> Severity;

pub struct Report<'a> {
    cx: &'a Context<'a>,
    rule: &'static Rule,
    level: Level<'a>,
    wanted: WantsFixes<'a>,
    /// Set for a fix's trial, where a rule that can give no error here may return at once.
    pub needs_only_errors: bool,
    findings: Vec<Finding>,
}

/// A finding that has just been reported, to which the rule may add notes and fixes.
pub struct Draft<'a> {
    finding: &'a mut Finding,
    wants_fixes: bool,
}

impl<'a> Report<'a> {
    /// Runs one rule. If it panics, one warning about that takes the place of its findings.
    pub(super) fn run(
        cx: &'a Context<'a>,
        rule: &'static Rule,
        level: Level<'a>,
        wanted: WantsFixes<'a>,
        needs_only_errors: bool,
    ) -> Vec<Finding> {
        let mut report = Report { cx, rule, level, wanted, needs_only_errors, findings: Vec::new() };
        if catch_unwind(AssertUnwindSafe(|| (rule.check)(cx, &mut report))).is_err() {
            let message =
                format!("the rule `{}` failed on this file, which is a bug in codex-agents-lsp", rule.name);
            let finding =
                Finding::new(rule, Severity::Warning, cx.file(), cx.document().first_line(), message);
            return vec![Finding { is_rule_failure: true, ..finding }];
        }
        report.findings
    }

    pub fn add(&mut self, severity: Severity, span: Span, message: impl Into<String>) -> Draft<'_> {
        debug_assert!(severity >= self.rule.worst, "{}", self.rule.name);
        let finding = Finding::new(self.rule, (self.level)(severity), self.cx.file(), span, message.into());
        let finding = Finding { is_in_agent: matches!(self.cx.subject, Subject::Agent(..)), ..finding };
        Draft { wants_fixes: (self.wanted)(&finding), finding: self.findings.push_mut(finding) }
    }

    /// Reports a fault of a key or value. Its effect decides the severity, and the consequence in the message.
    pub fn key_fault(&mut self, fault: &LocatedFault, span: Span, reason: &str) -> Draft<'_> {
        // A newer Codex may have gained a key, a word or a built-in name, but a key keeps its type.
        let may_be_new = matches!(
            fault.fault.kind,
            FaultKind::UnknownKey | FaultKind::WrongWord { .. } | FaultKind::Other { .. }
        );
        let doubt =
            self.cx.setup.facts.keys_doubt.filter(|_| may_be_new && !self.is_confirmed_by_codex(fault));
        let is_in_config = matches!(self.cx.subject, Subject::Config(_));
        let draft = match fault.effect {
            Effect::Unreadable => self.refusal(span, reason),
            Effect::Unusable => self.unusable(span, reason),
            Effect::Ignored => self.add(Severity::Warning, span, format!("Codex ignores this: {reason}")),
        };
        // One fault is often copied into every server's or project's table.
        match fault.path[..] {
            [table, _, .., key] if fault.effect != Effect::Ignored && is_in_config => draft
                .caused_by(format!("{table} {key} {:?}", discriminant(&fault.fault.kind)), None)
                .in_doubt(doubt),
            _ => draft.in_doubt(doubt),
        }
    }

    /// Whether Codex has refused this key, a table above it or a key below it.
    fn is_confirmed_by_codex(&self, fault: &LocatedFault) -> bool {
        let refusals = self.cx.setup.complaints().iter().filter(|it| it.outcome == Outcome::DoesNotStart);
        let mut keys = refusals.filter_map(|it| self.cx.root().entry_at(it.span_in(self.cx.file())?.start));
        keys.any(|(path, _)| path.iter().zip(&fault.path).all(|(a, b)| a == b))
    }

    /// Reports a fault that keeps this file from being read, with the consequence for this kind of file.
    pub fn refusal(&mut self, span: Span, reason: impl AsRef<str>) -> Draft<'_> {
        let reason = reason.as_ref();
        match self.cx.subject {
            Subject::Agent(definition, _) => self.dropped(definition, span, reason),
            Subject::Settings(settings) if policy::may_be_in(&settings.file) => {
                self.add(Severity::Error, span, format!("the policy may not be enforced: {reason}"))
            }
            Subject::Settings(_) => self.add(Severity::Warning, span, format!("this is skipped: {reason}")),
            _ => self.add(Severity::Error, span, format!("Codex won't start: {reason}")),
        }
    }

    /// Reports a fault in a file that Codex reads, but then can't build a session from.
    pub fn unusable(&mut self, span: Span, reason: impl AsRef<str>) -> Draft<'_> {
        let Subject::Agent(definition, _) = self.cx.subject else { return self.refusal(span, reason) };
        let severity = if self.cx.spawnable().is_some() { Severity::Error } else { Severity::Warning };
        self.add(severity, span, format!("spawning {} fails: {}", code(&definition.name), reason.as_ref()))
    }

    /// Reports a fault that makes Codex drop an agent, with a note on the agent that runs in its place.
    pub fn dropped(&mut self, definition: &Definition, span: Span, reason: &str) -> Draft<'_> {
        let cx = self.cx;
        let stand_in = cx
            .setup
            .agent(&definition.name)
            .filter(|_| definition.is_dropped() && cx.setup.facts.are_known());
        let draft = self.add(Severity::Error, span, format!("Codex drops this agent: {reason}"));
        let Some(agent) = stand_in else { return draft };
        let (name, model) = (code(agent.name), cx.priced(&agent.thread));
        match agent.definition.map(Definition::place) {
            Some(place) => draft
                .note(format!(
                    "the {name} in {} runs in its place, on {model}",
                    cx.setup.show(&place.file.path)
                ))
                .related(place, "this agent runs in its place"),
            None => draft.note(format!("the built-in {name} runs in its place, on {model}")),
        }
    }
}

impl Draft<'_> {
    /// Where there is a doubt, the message gives it, and an error becomes a warning.
    pub fn in_doubt(self, doubt: Option<Doubt>) -> Self {
        if let Some(doubt) = doubt {
            self.finding.severity = self.finding.severity.max(Severity::Warning);
            self.finding.message += &format!(" ({})", doubt.reason());
        }
        self
    }

    pub fn note(self, note: impl Into<String>) -> Self {
        self.notes([note.into()])
    }

    pub fn notes(self, notes: impl IntoIterator<Item = String>) -> Self {
        self.finding.notes.extend(notes);
        self
    }

    /// Names a cause that many files or keys may share, and what in particular this finding is about.
    pub fn caused_by(self, shared: impl Into<String>, subject: impl Into<Option<String>>) -> Self {
        self.finding.cause = Some(SharedCause { shared: shared.into(), subject: subject.into() });
        self
    }

    pub fn related(self, place: impl Into<Option<Place>>, message: &str) -> Self {
        self.finding.related.extend(place.into().map(|place| (place, message.to_owned())));
        self
    }

    pub fn fixes<I: IntoIterator<Item = Fix>>(self, fixes: impl FnOnce() -> I) -> Self {
        if self.wants_fixes && !is_placeholder(self.finding.file.document.slice(self.finding.span)) {
            // An unreadable file's text is empty here, so an edit would overwrite all that the file holds.
            let is_applicable = |fix: &Fix| fix.changes.iter().all(|change| change.file.unreadable.is_none());
            self.finding.fixes.extend(fixes().into_iter().filter(is_applicable));
        }
        self
    }
}

/// Whether a value is for a template's tool to fill in: `__MODEL__` or `{{ model }}`.
fn is_placeholder(written: &str) -> bool {
    let text = written.trim_matches(['"', '\'']);
    text.len() > 4 && text.starts_with("__") && text.ends_with("__")
        || text.split_once("{{").is_some_and(|(_, rest)| rest.contains("}}"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Fixture;

    #[test]
    fn a_rule_that_panics_costs_one_warning() {
        static BROKEN: Rule = Rule { check: |_, _| panic!("on purpose"), ..super::super::over_limit::RULE };
        let fixture = Fixture::new("# .codex/agents/scout.toml\nAGENT");
        let found = fixture.with_context(".codex/agents/scout.toml", |cx| {
            Report::run(cx, &BROKEN, &|own| own, &|_| false, false)
        });
        assert!(found[0].is_rule_failure);
        let messages: Vec<_> = found.iter().map(|finding| finding.message.as_str()).collect();
        assert_eq!(
            messages,
            ["the rule `over-limit` failed on this file, which is a bug in codex-agents-lsp"]
        );
    }

    #[test]
    fn no_fix_edits_a_file_that_cannot_be_read() {
        let fixture = Fixture::with_bytes(
            "# .codex/config.toml\n[agents.a]\ndescription = 'd'\nconfig_file = 'a.toml'\nmodel = 'gpt-6-luna'",
            &[
                (".codex/a.toml", b"developer_instructions = 'caf\xe9'"),
                (".codex/hooks.json", b"{\"\xe9\": 1}"),
            ],
        );
        let found = fixture.findings();
        let titles = |rule: &str| {
            let finding = found.iter().find(|finding| finding.rule.name == rule).unwrap();
            Vec::from_iter(finding.fixes.iter().map(|fix| fix.title.as_str()))
        };
        assert_eq!(titles("ignored-key"), ["Comment out `model`"]);
        assert_eq!(titles("json-syntax"), [""; 0]);
    }
}
