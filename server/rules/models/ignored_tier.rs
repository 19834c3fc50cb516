use crate::analysis::section::entry_in_force;
use crate::analysis::{Context, FileKind};
use crate::codex::Change;
use crate::codex::spawn::TIER;
use crate::codex::tier::{self, Dropped, FLEX, STANDARD};
use crate::fixes::{BulkEdit, Fix, keys, titled};
use crate::pricing::rates;
use crate::rules::{Report, Rule, Severity};
use crate::syntax::{Entry, dotted};
use crate::text::{code, list, nearest, plain};

pub const RULE: Rule = Rule {
    name: "ignored-tier",
    severity: "warning",
    worst: Severity::Warning,
    explanation: "Codex leaves `service_tier` out of the parent's requests.

The word is not a tier, the parent's model doesn't have that tier, or the feature that allows it is off. \
The standard tier is spelt `default`. From Codex 0.164 the model's own default tier applies instead, so \
`service_tier = \"standard\"` runs `gpt-6-sol` at the fast tier.

The fix for a misspelt tier is unsafe, and its title gives the price. Between a tier and the feature that \
switches it off, you choose.

> is not advertised as supported for model",
    bad: r#"# .codex/config.toml
service_tier = "standard""#,
    good: r#"# .codex/config.toml
service_tier = "default""#,
    files: &[FileKind::Config],
    needs_release: true,
    check,
};

/// What people write for the standard tier.
const MEANS_STANDARD: [&str; 7] = ["standard", "normal", "regular", "auto", "none", "off", ""];

fn check(cx: &Context, report: &mut Report) {
    let (session, facts) = (&cx.setup.session, &cx.setup.facts);
    let Some(entry) = entry_in_force(cx, &TIER) else {
        return;
    };
    let Some(written) = entry.item.as_str().filter(|written| *written != STANDARD) else { return };
    let (name, model) = (code(written), &session.parent.model);
    let Some(dropped) = session.tiers.why_dropped(facts, written, &model.value) else { return };
    let reason = match dropped {
        Dropped::FeatureOff(feature) => format!("`{}` is off", dotted(&feature)),
        Dropped::NotOnModel if cx.catalog().lookup(&model.value).is_none() => {
            format!("it knows no tiers for {}", code(&model.value))
        }
        Dropped::NotOnModel => format!("{} doesn't have it", code(&model.value)),
    };
    let message = format!(
        "Codex ignores the tier {name}, and runs the parent at the {} tier: {reason}",
        plain(session.parent.tier_name())
    );
    let draft = report.add(Severity::Warning, entry.item.span, message);
    match dropped {
        Dropped::FeatureOff(feature) => draft
            .related(cx.setup.config.place(&feature), "it is switched off here")
            .fixes(|| [keys::remove(cx, entry).manual()].into_iter().chain(switch_on(cx, &feature))),
        Dropped::NotOnModel => draft
            .in_doubt(facts.doubt_about_listed_models())
            .note(format!("the tiers here are {}", list(usable(cx).into_iter().map(code), "and")))
            .notes(session.parent.tier.as_ref().map(|_| "`codex exec` uses the standard tier".to_owned()))
            .related(model.place.clone(), "the parent's model")
            .fixes(|| [respell(cx, entry, written).unwrap_or_else(|| keys::remove(cx, entry).manual())]),
    };
}

/// The values of `service_tier` that work for the parent's model.
fn usable<'a>(cx: &Context<'a>) -> Vec<&'a str> {
    let model = cx.catalog().lookup(&cx.setup.session.parent.model.value);
    let own = model.into_iter().flat_map(|model| &model.service_tiers).map(|tier| tier::name(Some(&tier.id)));
    [STANDARD].into_iter().chain(own).chain(cx.has(Change::FlexOnAnyModel).then_some(FLEX)).collect()
}

fn respell(cx: &Context, entry: &Entry, written: &str) -> Option<Fix> {
    let usable = usable(cx);
    let meant = match nearest(written, MEANS_STANDARD.into_iter().chain(["priority"]).chain(usable.clone()))?
    {
        "priority" => "fast",
        word if MEANS_STANDARD.contains(&word) => STANDARD,
        word => word,
    };
    let price = cx.prices.at_tier(&cx.setup.session.parent.model.value, Some(meant));
    let price = price.map(|price| format!("{} per million tokens", rates(&price)));
    let title = titled(format!("Change to {}", code(meant)), [price]);
    usable.contains(&meant).then(|| {
        Fix::new(title, cx.file(), [cx.document().set_string(&entry.item, meant)])
            .classed(BulkEdit::ModelChoice)
    })
}

fn switch_on(cx: &Context, feature: &[&str]) -> Option<Fix> {
    let edit =
        cx.document().put_bool(feature, true).filter(|_| cx.setup.config.is_in_force(cx.file(), feature))?;
    Some(Fix::new(format!("Set `{} = true`", dotted(feature)), cx.file(), [edit]))
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    #[test]
    fn a_misspelt_tier_is_fixed_with_its_price() {
        check(
            r#"
            # ~/.codex/config.toml
            service_tier = "fsat"
                           ^^^^^^ warning[ignored-tier] runs the parent at the standard tier: `gpt-6.3-astra` doesn't have it
            #  note: the tiers here are `default`, `fast` and `flex`
            #  fix: Change to `fast` ($16/$80 per million tokens)
            "#,
        );
    }

    #[test]
    fn a_word_that_fails_to_decline_the_default_is_one_finding() {
        check(
            r#"
            # .codex/config.toml
            model = "gpt-6-sol"
            service_tier = "Standard"
                           ^^^^^^^^^^ warning[ignored-tier] runs the parent at the fast tier
            #  fix: Change to `default` ($2/$10 per million tokens)
            "#,
        );
    }

    #[test]
    fn a_feature_that_is_off_leaves_the_choice_to_the_author() {
        check(
            r#"
            # ~/.codex/config.toml
            service_tier = "fast"
                           ^^^^^^ warning[ignored-tier] `features.fast_mode` is off
            #  fix: `service_tier`
            #  fix: Set `features.fast_mode = true`
            features.fast_mode = false
            "#,
        );
    }

    #[test]
    fn flex_needs_codex_0_156_and_an_overridden_tier_is_not_judged() {
        check("# codex 0.156.0\n# .codex/config.toml\nservice_tier = 'flex'");
        check(
            "# codex 0.155.1\n# .codex/config.toml\nservice_tier = 'flex'\n               ^^^^^^ warning[ignored-tier] `flex`",
        );
        check(
            "# ~/.codex/config.toml\nservice_tier = 'fsat'\n# .codex/config.toml\nservice_tier = 'priority'",
        );
    }
}
