use crate::analysis::model_verdict::{ModelVerdict, verdicts};
use crate::analysis::{Context, FileKind};
use crate::fixes::{choice, swap};
use crate::rules::suppression::Allowed;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::Span;
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "newer-model",
    severity: "hint",
    worst: Severity::Hint,
    explanation: "Codex's catalog names an upgrade for a model that still works.

Turning off `retired-model`, or allowing it in a comment, silences this rule too.

The fixes swap in that upgrade, or the newest model of the same class. They are unsafe. A parent that would \
then run at the fast tier by default is opted out of it in the same edit.",
    bad: r#"# .codex/config.toml
model = "gpt-5.6-sol""#,
    good: r#"# .codex/config.toml
model = "gpt-6.2-sol""#,
    files: &[FileKind::Config, FileKind::Agent],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    for (site, verdict) in verdicts(cx) {
        let ModelVerdict::HasUpgrade(upgrade) = verdict else { continue };
        if is_silenced_with_retirements(cx, site.entry.item.span) {
            continue;
        }
        let targets =
            [choice::successor(cx, site.role, site.name), choice::current_of_class(cx, site.role, site.name)];
        let message = format!("Codex names {} as the upgrade for {}", code(upgrade), code(site.name));
        report
            .add(Severity::Hint, site.entry.item.span, message)
            .notes(choice::release_note(cx, targets))
            .fixes(|| swap::options(cx, site, targets));
    }
}

/// Someone who doesn't want to hear that a model is retired doesn't want to hear of a mere upgrade.
fn is_silenced_with_retirements(cx: &Context, span: Span) -> bool {
    const RETIRED: &str = "retired-model";
    cx.settings.level(RETIRED) == Some(None) && cx.settings.level(RULE.name).is_none()
        || Allowed::in_document(cx.document()).covers_span(RETIRED, span)
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    const ON_TERRA: &str = r#"
        # .codex/config.toml
        model = "gpt-5.6-terra"
                ^^^^^^^^^^^^^^^ hint[newer-model] names `gpt-6-sol` as the upgrade
        #  note: `gpt-6-sol` needs Codex 0.156.1 and `gpt-6.1-terra` needs Codex 0.165
        #  fix: Swap gpt-5.6-terra for gpt-6-sol (same price, opts out of its fast tier)
        #  fix: Swap gpt-5.6-terra for gpt-6.1-terra (0.5× the price)
        "#;

    #[test]
    fn an_upgrade_never_makes_the_session_fast_unasked() {
        check(ON_TERRA);
        assert_eq!(
            fixed(ON_TERRA, "for gpt-6-sol"),
            "model = \"gpt-6-sol\"\n\n[notice]\nfast_default_opt_out = true\n"
        );
    }

    #[test]
    fn whatever_silences_retired_model_silences_this_unless_it_is_set_itself() {
        let config = "# only newer-model\n# .codex/config.toml\nmodel = 'gpt-5.6-sol'";
        check(&format!("{config} # codex-agents-lsp: allow(retired-model)"));
        let settings = "# .codex/agents-lsp.toml\nrules.retired-model = 'off'";
        check(&format!("{config}\n{settings}"));
        check(&format!(
            "{config}\n        ^^^^^^^^^^^^^ info[newer-model] upgrade\n{settings}\nrules.newer-model = 'info'"
        ));
    }
}
