//! Each rule has one file, with its explanation, check, fixes and tests. To add a rule, list it in its family's
//! `mod.rs`.

mod agents;
mod config;
mod evidence;
mod hooks;
mod keys;
mod models;
mod over_limit;
mod report;
mod requirements;
pub mod suppression;

pub use report::{Finding, Report, WantsFixes};

use crate::analysis::{Context, FileKind};
pub use crate::settings::Severity;

pub struct Rule {
    pub name: &'static str,
    /// The severities that the rule gives, in words, for its documentation.
    pub severity: &'static str,
    /// The worst severity that the rule gives. Debug builds assert this of each finding.
    worst: Severity,
    /// Markdown: what it finds, why that matters, and what its fixes do. A last paragraph of lines that start with
    /// `> ` quotes Codex.
    pub explanation: &'static str,
    /// An example that the rule flags, and the same example fixed, in the format of `testing::Fixture`. Tests run both.
    pub bad: &'static str,
    pub good: &'static str,
    /// The kinds of file that the rule runs on.
    files: &'static [FileKind],
    /// False if the rule holds on every release, so that it can run before Codex has told its version.
    needs_release: bool,
    check: fn(&Context, &mut Report),
}

impl Rule {
    fn can_give_error(&self) -> bool {
        self.worst == Severity::Error
    }

    pub fn is_about_syntax(&self) -> bool {
        matches!(self.name, "toml-syntax" | "json-syntax")
    }

    pub fn summary(&self) -> &'static str {
        self.explanation.lines().next().unwrap_or_default()
    }

    /// The lines of the explanation that quote Codex.
    pub fn quotations(&self) -> impl Iterator<Item = &'static str> {
        self.explanation.lines().filter_map(|line| line.strip_prefix("> "))
    }

    /// The rule's whole documentation as Markdown, with each paragraph laid out by `wrap`.
    pub fn page(&self, wrap: impl Fn(&str) -> String) -> String {
        let lay_out = |text: &str| match text.starts_with("> ") {
            true => format!(
                "Codex's words for it:\n\n```text\n{}\n```",
                Vec::from_iter(self.quotations()).join("\n")
            ),
            false => wrap(text),
        };
        let paragraphs: String =
            self.explanation.split("\n\n").map(|text| format!("\n{}\n", lay_out(text))).collect();
        let mut page = format!("## {}\n\nSeverity: {}.\n{paragraphs}", self.name, self.severity);
        if !self.bad.is_empty() {
            page += &format!(
                "\nFlagged:\n\n```toml\n{}\n```\n\nUse instead:\n\n```toml\n{}\n```\n",
                self.bad, self.good
            );
        }
        page
    }
}

/// Bulk fixes go in this order, so that syntax and keys are fixed before models and prices.
const FAMILIES: &[&[&Rule]] = &[
    keys::RULES,
    requirements::RULES,
    config::RULES,
    hooks::RULES,
    agents::RULES,
    models::RULES,
    evidence::RULES,
    &[&over_limit::RULE],
];

pub fn all() -> impl Iterator<Item = &'static Rule> + Clone {
    FAMILIES.iter().copied().flatten().copied()
}

pub fn names() -> Vec<&'static str> {
    all().map(|rule| rule.name).collect()
}

pub fn named(name: &str) -> Option<&'static Rule> {
    all().find(|rule| rule.name == name)
}

pub const MOST_FINDINGS: usize = 100;

/// Runs every rule that isn't off on one file. Fixes are worked out only where they are wanted.
pub fn check(cx: &Context, wanted: WantsFixes) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in for_file(cx) {
        let level = cx.settings.level(rule.name);
        if level != Some(None) {
            let level = |own| level.flatten().unwrap_or(own);
            findings.extend(Report::run(cx, rule, &level, wanted, false));
        }
    }
    let allowed = suppression::Allowed::in_document(cx.document());
    findings
        .retain(|finding| finding.is_rule_failure || !allowed.covers_span(finding.rule.name, finding.span));
    findings
}

/// Every rule's errors, and all findings of the rules that `also` picks. Comments and settings can't silence or lower
/// these, because Codex refuses the file all the same.
pub fn check_unsilenced(cx: &Context, also: &dyn Fn(&Rule) -> bool) -> Vec<Finding> {
    let mut findings = Vec::new();
    for rule in for_file(cx) {
        let level = cx.settings.level(rule.name).flatten();
        let (keeps_all, is_raised) = (also(rule), level == Some(Severity::Error));
        if keeps_all || is_raised || rule.can_give_error() {
            let level = |own| level.map_or(own, |level| level.min(own));
            let found = Report::run(cx, rule, &level, &|_| false, !keeps_all && !is_raised).into_iter();
            findings
                .extend(found.filter(|it| keeps_all || it.severity == Severity::Error || it.is_rule_failure));
        }
    }
    findings
}

fn for_file(cx: &Context) -> impl Iterator<Item = &'static Rule> {
    let (kind, is_release_known) = (cx.subject.kind(), cx.setup.facts.are_known());
    all().filter(move |rule| rule.files.contains(&kind) && (is_release_known || !rule.needs_release))
}

/// Sorts one file's findings. Past `MOST_FINDINGS`, keeps the worst and adds a count of the rest.
pub fn finish(findings: &mut Vec<Finding>) {
    if findings.len() > MOST_FINDINGS {
        findings.sort_by_key(|finding| finding.severity);
        let rest = findings.split_off(MOST_FINDINGS);
        findings.push(over_limit::count_of_rest(&rest));
    }
    findings.sort_by_key(|finding| (finding.span.start, finding.severity));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Fixture, label};

    #[test]
    fn each_bad_example_is_flagged_and_each_good_one_is_not() {
        for rule in all().filter(|rule| !rule.bad.is_empty()) {
            let counts =
                |finding: &Finding| finding.severity <= Severity::Warning || finding.rule.name == rule.name;
            let mut bad = Fixture::new(rule.bad);
            let found: Vec<_> = bad.findings().into_iter().filter(counts).collect();
            assert_eq!(found.iter().map(|finding| finding.rule.name).collect::<Vec<_>>(), [rule.name]);
            bad.assert_fixes_keep_their_promises(&found[0]);
            let left: Vec<_> = Fixture::new(rule.good)
                .findings()
                .iter()
                .filter(|finding| counts(finding))
                .map(label)
                .collect();
            assert!(left.is_empty(), "the good example of {} has {left:?}", rule.name);
        }
    }

    #[test]
    fn the_words_for_a_rules_severities_name_its_worst() {
        for rule in all() {
            let named = Severity::ALL.into_iter().find(|severity| rule.severity.contains(severity.name()));
            assert_eq!(named, Some(rule.worst), "{}", rule.name);
        }
    }

    #[test]
    fn a_file_gets_a_hundred_findings_and_a_count_of_the_rest() {
        let keys: String = (0..130).map(|number| format!("key{number} = 1\n")).collect();
        let found = Fixture::new(&format!("# .codex/config.toml\n{keys}")).findings();
        assert_eq!(
            (found.len(), &*found[100].message),
            (101, "this file has 30 findings besides those shown")
        );
    }

    #[test]
    fn unsilenced_findings_are_the_errors_and_those_of_the_rules_that_are_picked() {
        let labels = |settings: &str, picked: &str| {
            let agent = "# .codex/agents/a.toml\nAGENT\nmodel = 'gpt-5.4'\ncolor = 'red' # codex-agents-lsp: allow(unknown-key)";
            let fixture = Fixture::new(&format!("{agent}\n# .codex/agents-lsp.toml\n{settings}"));
            let found = fixture
                .with_context(".codex/agents/a.toml", |cx| check_unsilenced(cx, &|rule| rule.name == picked));
            Vec::from_iter(found.iter().map(label))
        };
        assert_eq!(labels("", ""), ["error[unknown-key]"]);
        assert_eq!(labels("", "retired-model"), ["error[unknown-key]", "warning[retired-model]"]);
        for settings in ["sign_in = 'chatgpt'", "rules.retired-model = 'error'"] {
            assert_eq!(labels(settings, ""), ["error[unknown-key]", "error[retired-model]"]);
        }
    }

    #[test]
    fn settings_change_a_rules_severity_or_turn_it_off() {
        crate::testing::check(
            r#"
            # ~/.codex/agents-lsp.toml
            rules = { retired-model = "off", unknown-model = "off" }
            # .codex/agents-lsp.toml
            rules.unknown-model = "error"
            # .codex/config.toml
            model = "gpt-5.4"
            review_model = "sonnet"
                           ^^^^^^^^ error[unknown-model] sonnet
            "#,
        );
    }
}
