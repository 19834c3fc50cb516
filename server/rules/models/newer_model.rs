use crate::analysis::model_verdict::{ModelVerdict, verdicts};
use crate::analysis::{Context, FileKind};
use crate::fixes::{choice, swap};
use crate::rules::{Report, Rule, Severity};
use crate::text::code;

pub const RULE: Rule = Rule {
    name: "newer-model",
    severity: "hint",
    worst: Severity::Hint,
    explanation: "Codex's catalog names an upgrade for a model that still works.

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
        let targets =
            [choice::successor(cx, site.role, site.name), choice::current_of_class(cx, site.role, site.name)];
        let message = format!("Codex names {} as the upgrade for {}", code(upgrade), code(site.name));
        report
            .add(Severity::Hint, site.entry.item.span, message)
            .notes(choice::release_note(cx, targets))
            .fixes(|| swap::options(cx, site, targets));
    }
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
}
