use crate::analysis::policy::{self, OffendingSetting};
use crate::analysis::{Context, FileKind};
use crate::codex::Setup;
use crate::codex::config::LayerConfig;
use crate::codex::spawn::Thread;
use crate::fixes::choice::price_remark;
use crate::fixes::{BulkEdit, Fix, opt_out, titled};
use crate::pricing::multiple;
use crate::rules::{Report, Rule, Severity};
use crate::text::{code, plain};

pub const RULE: Rule = Rule {
    name: "implicit-fast-tier",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "The parent's model runs at the fast tier by default, and nothing asks for that.

Codex's terminal interface applies a model's `default_service_tier`, and so every subagent whose model has \
that tier pays for it too. `codex exec` doesn't apply it, and neither does a subagent's own model.

The fix opts out: with `service_tier = \"default\"` in your own config, or in a project's with \
`notice.fast_default_opt_out`, which leaves each person's own `service_tier` in force. It is unsafe, because \
it changes the speed and the price. To keep the fast tier, set `service_tier = \"fast\"`.",
    bad: r#"# .codex/config.toml
model = "gpt-6-sol""#,
    good: r#"# .codex/config.toml
model = "gpt-6-sol"
service_tier = "default""#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

fn check(cx: &Context, report: &mut Report) {
    let session = &cx.setup.session;
    let parent = &session.parent;
    // `ignored-tier` reports a `service_tier` that fails to override the default.
    if parent.tier.is_none() || session.tiers.requested.is_some() {
        return;
    }
    let breaks_policy =
        || policy::of_parent(cx).iter().any(|violation| violation.cause == OffendingSetting::Tier);
    if config_to_edit(cx.setup).is_none_or(|config| !config.file.is_at(&cx.file().real)) || breaks_policy() {
        return;
    }
    let here = parent.model.place.as_ref().filter(|place| place.file.is_at(&cx.file().real));
    let standard = Thread { tier: None, ..parent.clone() };
    let what = if cx.prices.is_for_subscriber { "use of your plan's limit" } else { "price" };
    let cost = cx.prices.ratio(parent, &standard).map(|ratio| format!(", at {} the {what}", multiple(ratio)));
    let message = format!(
        "{} runs the parent and its subagents at the {} tier by default{}",
        code(&parent.model.value),
        plain(parent.tier_name()),
        cost.unwrap_or_default()
    );
    report
        .add(Severity::Warning, here.map_or(cx.document().first_line(), |place| place.span), message)
        .note("this is in the terminal interface: `codex exec` uses the standard tier")
        .note("if you want it, say so with `service_tier = \"fast\"`")
        .fixes(|| {
            let (edit, setting) = opt_out::of_default_tier(cx)?;
            let title = titled(format!("Set `{setting}`"), [price_remark(cx, &standard, parent)]);
            Some(Fix::new(title, cx.file(), [edit]).classed(BulkEdit::ModelChoice))
        });
}

/// The config that names the parent's model, or else the highest that the user can edit.
fn config_to_edit(setup: &Setup) -> Option<&LayerConfig> {
    let named_in = setup.session.parent.model.place.as_ref().map(|place| &place.file.real);
    let editable = setup.config.parts.iter().filter(|part| setup.layers[part.layer].is_editable());
    editable.max_by_key(|part| Some(&part.file.real) == named_in)
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, fixed};

    #[test]
    fn a_users_config_asks_for_the_standard_tier() {
        check(
            r#"
            # ~/.codex/config.toml
            model = "gpt-6-luna"
                    ^^^^^^^^^^^^ warning[implicit-fast-tier] at the fast tier by default, at 2× the price
            #  note: `codex exec` uses the standard tier
            #  fix: Set `service_tier = "default"` (0.5× the price)
            # .codex/config.toml
            model_reasoning_effort = "low"
            "#,
        );
    }

    #[test]
    fn a_projects_config_leaves_each_persons_own_tier_in_force() {
        assert_eq!(
            fixed("# .codex/config.toml\nmodel = \"gpt-6-sol\"", "fast_default_opt_out"),
            "model = \"gpt-6-sol\"\n\n[notice]\nfast_default_opt_out = true\n"
        );
    }

    #[test]
    fn a_tier_that_someone_chose_is_left_alone() {
        for choice in ["service_tier = 'fast'", "service_tier = 'flex'", "features.fast_mode = false"] {
            check(&format!("# ~/.codex/config.toml\n{choice}\n# .codex/config.toml\nmodel = 'gpt-6-sol'"));
        }
        check("# .codex/agents/scout.toml\nAGENT\nmodel = 'gpt-6-sol'");
    }
}
