//! Brings a setting within the policy, giving up as little as possible.

use std::sync::Arc;

use crate::analysis::policy::{self, OffendingSetting, Violation};
use crate::analysis::{Context, Role, Subject};
use crate::codex::disk::File;
use crate::codex::permissions::{DEFAULT_PERMISSIONS, SANDBOX_MODE, SandboxMode};
use crate::codex::spawn::{EFFORTS, TIER, Thread};
use crate::codex::tier;
use crate::fixes::choice::{has_effort, price_remark, release_remark};
use crate::fixes::pin::{self, Assignment, Choice, Pin};
use crate::fixes::{BulkEdit, Fix, titled};
use crate::settings::policy::AllowedValues;
use crate::syntax::{Edit, quoted};
use crate::text::plain;

/// The fixes for the violations that one line causes. For a model: the most expensive that complies, and the cheapest.
pub fn fixes(cx: &Context, violations: &[&Violation]) -> Vec<Fix> {
    if let Some(fix) = violations.iter().find_map(|violation| stricter_permission(cx, violation)) {
        return vec![fix];
    }
    let role = if matches!(cx.subject, Subject::Agent(..)) { Role::Agent } else { Role::Default };
    if !violations.iter().any(|violation| violation.cause == OffendingSetting::Model) {
        return Vec::from_iter(fix(cx, violations, role, None));
    }
    let choices = pin::choices(cx, role);
    let price = |choice: &Choice| choice.price.as_ref().map(|price| price.output);
    // `choices` starts with the models that have no upgrade, and puts the newer of two at one price first.
    let current = choices.chunk_by(|a, b| a.model.upgrade.is_some() == b.model.upgrade.is_some()).next();
    let current = current.unwrap_or_default();
    let highest = current.iter().rev().find_map(price);
    let mut offered = Vec::from_iter(current.iter().find(|choice| price(choice) == highest));
    offered.extend(current.first().filter(|cheapest| price(cheapest) != highest));
    offered.into_iter().filter_map(|choice| fix(cx, violations, role, Some(&choice.thread))).collect()
}

/// `on_model` is what would run on the new model, if the model must change.
fn fix(cx: &Context, violations: &[&Violation], role: Role, on_model: Option<&Thread>) -> Option<Fix> {
    let has = |cause| violations.iter().any(|violation| violation.cause == cause);
    let now = match cx.subject {
        Subject::Agent(_, agent) => cx.setup.session.spawn(&cx.setup.facts, Some(agent)),
        _ => cx.setup.spawn(None),
    };
    let then = on_model.unwrap_or(&now);
    let brings_higher_effort = then.effort() != now.effort()
        && [then, &now]
            .iter()
            .all(|thread| thread.effort().is_some_and(|effort| !policy::allows_effort(cx, effort)));
    let effort = match has(OffendingSetting::Effort) || brings_higher_effort {
        true => Some(highest_effort(cx, &then.model.value)?),
        false => None,
    };
    let pin = Pin { model: on_model.map(|thread| thread.model.value.as_str()), effort };
    let mut assignments = match role {
        Role::Agent => pin::agent_assignments(cx, then, pin),
        _ => pin::default_assignments(cx, pin),
    };
    if has(OffendingSetting::Tier) {
        assignments.push(cheaper_tier(cx)?);
    }
    if has(OffendingSetting::Sandbox) {
        assignments.push(stricter_sandbox(cx)?);
    }
    assignments.first()?;
    let file = if role == Role::Agent { cx.file().clone() } else { config_to_edit(cx, violations)? };
    let elsewhere =
        (!file.is_at(&cx.file().real)).then(|| format!(" in {}", plain(&cx.setup.show(&file.path))));
    let price =
        on_model.filter(|_| !has(OffendingSetting::Tier)).and_then(|then| price_remark(cx, then, &now));
    let remarks = [price, pin.model.and_then(|model| release_remark(cx, model))];
    let title = format!("Set {}{}", pin::describe(&assignments), elsewhere.unwrap_or_default());
    let fix = pin::assign(titled(title, remarks), &file, &assignments)?;
    let may_be_unserved = pin.model.is_some() && !cx.catalog_lists_provider();
    Some(fix.classed((!has(OffendingSetting::Sandbox) && !may_be_unserved).then_some(BulkEdit::ModelChoice)))
}

/// The config of the cause's layer or of the policy's, whichever is higher: a project's policy is met in the project.
fn config_to_edit(cx: &Context, violations: &[&Violation]) -> Option<Arc<File>> {
    let layers = &cx.setup.layers;
    let of_limit = |violation: &&Violation| {
        layers.iter().position(|layer| *layer.folder == *violation.limit.place.file.folder())
    };
    let highest = violations.iter().filter_map(of_limit).chain(cx.subject.layer()).max()?;
    pin::config_of(cx, &layers[highest])
}

fn highest_effort(cx: &Context, model: &str) -> Option<&'static str> {
    EFFORTS.into_iter().rfind(|effort| policy::allows_effort(cx, effort) && has_effort(cx, model, effort))
}

fn cheaper_tier(cx: &Context) -> Option<Assignment> {
    let is_allowed = |word: &&str| {
        policy::limits(cx).iter().all(|limit| match &limit.allowed {
            AllowedValues::Tiers(tiers) => tiers.contains(&tier::name(Some(word))),
            _ => true,
        })
    };
    Some((&TIER, [tier::STANDARD, tier::FLEX].into_iter().find(is_allowed)?.to_owned()))
}

/// Tightens the approval policy or the network, where the offending line holds just that value.
fn stricter_permission(cx: &Context, violation: &Violation) -> Option<Fix> {
    let place = violation.place.as_ref().filter(|place| place.file.is_at(&cx.file().real))?;
    let value = match (&violation.limit.allowed, cx.document().slice(place.span)) {
        (AllowedValues::Approvals(policies), text) if text.starts_with(['"', '\'']) => {
            quoted(policies.iter().find(|policy| **policy != "granular")?)
        }
        (AllowedValues::Network(_), "true") => "false".to_owned(),
        _ => return None,
    };
    Some(Fix::new(format!("Change to `{value}`"), cx.file(), [Edit::replace(place.span, value)]))
}

fn stricter_sandbox(cx: &Context) -> Option<Assignment> {
    let permissions = &cx.setup.permissions;
    let is_allowed = |mode: &SandboxMode| {
        policy::limits(cx).iter().all(|limit| match &limit.allowed {
            AllowedValues::Sandboxes(modes) => modes.contains(mode),
            _ => true,
        })
    };
    let mode =
        SandboxMode::ALL.into_iter().filter(is_allowed).rfind(|mode| *mode < permissions.sandbox.value)?;
    Some(match permissions.profile {
        Some(_) => (&[DEFAULT_PERMISSIONS], mode.profile().to_owned()),
        None => (&[SANDBOX_MODE], mode.name().to_owned()),
    })
}
