//! Checks a thread's model, effort, tier and permissions against the limits of `[policy]`.

use super::{Context, Subject};
use crate::codex::disk::Place;
use crate::codex::permissions::Permissions;
use crate::codex::spawn::{EFFORTS, Stage, Thread};
use crate::pricing::{Prices, dollars};
use crate::settings::Severity;
use crate::settings::policy::{AllowedValues, Limit};
use crate::text::code;

/// The rule's name, as allow comments and `[rules]` write it.
pub const RULE_NAME: &str = "policy";

/// The setting that must change.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OffendingSetting {
    Model,
    Effort,
    Tier,
    Sandbox,
    Approvals,
    Network,
}

pub struct Violation<'a> {
    pub limit: &'a Limit,
    pub cause: OffendingSetting,
    /// The line that causes the violation. `None` where the cause is one of Codex's defaults.
    pub place: Option<Place>,
    pub reason: String,
}

/// The severity of a violation. `None` where the rule is off, which turns the policy off too.
pub fn severity(cx: &Context) -> Option<Severity> {
    cx.settings.level(RULE_NAME).unwrap_or(Some(Severity::Error))
}

/// The limits that are in force.
pub fn limits<'a>(cx: &Context<'a>) -> &'a [Limit] {
    if severity(cx).is_some() { &cx.settings.policy } else { &[] }
}

/// Each thread that this file can affect, as a message names it, with its violations.
pub fn judged<'a>(cx: &Context<'a>) -> Vec<(String, Vec<Violation<'a>>)> {
    let setup = cx.setup;
    if let Subject::Agent(..) = cx.subject {
        let own = cx.spawnable().map(|(definition, agent)| {
            (code(&definition.name), of_subagent(cx, &setup.session.spawn(&setup.facts, Some(agent))))
        });
        return Vec::from_iter(own);
    }
    let mut judged = vec![("the parent".to_owned(), of_parent(cx))];
    if setup.session.tries_spawns() {
        let agents = setup.agents().into_iter();
        judged.extend(agents.map(|agent| (code(agent.name), of_subagent(cx, &agent.thread))));
        // Such a fork gets the default model and effort, not those in the `default` agent's file.
        if setup.roster.active("default").is_some() {
            judged.push(("a fork that names no agent".to_owned(), of_subagent(cx, &setup.spawn(None))));
        }
    }
    judged
}

/// The line that causes a violation, or the policy's key where the cause is in no file or in an administrator's.
pub fn place_to_report<'a>(cx: &Context, violation: &'a Violation) -> &'a Place {
    let is_editable = |place: &&Place| {
        let mut configs = cx.setup.config.parts.iter().filter(|part| part.file.real == place.file.real);
        configs.all(|part| cx.setup.layers[part.layer].is_editable())
            && cx
                .setup
                .config
                .requirements
                .as_ref()
                .is_none_or(|required| required.file.real != place.file.real)
    };
    violation.place.as_ref().filter(is_editable).unwrap_or(&violation.limit.place)
}

/// Only the parent's tier and permissions are limited. Its subagents share those permissions.
pub fn of_parent<'a>(cx: &Context<'a>) -> Vec<Violation<'a>> {
    let (parent, Permissions { sandbox, approval, network, .. }) =
        (&cx.setup.session.parent, &cx.setup.permissions);
    violations(cx, parent, |limit| match &limit.allowed {
        AllowedValues::Approvals(policies) if !policies.contains(&approval.value.as_str()) => Some((
            OffendingSetting::Approvals,
            format!("the approval policy {} is not allowed", code(&approval.value)),
        )),
        AllowedValues::Network(false) if network.value => {
            Some((OffendingSetting::Network, "commands may use the network".to_owned()))
        }
        AllowedValues::Tiers(tiers) => check_tier(parent, tiers),
        AllowedValues::Sandboxes(modes) if !modes.contains(&sandbox.value) => Some((
            OffendingSetting::Sandbox,
            format!("the `{}` sandbox is not allowed", sandbox.value.name()),
        )),
        _ => None,
    })
}

pub fn of_subagent<'a>(cx: &Context<'a>, thread: &Thread) -> Vec<Violation<'a>> {
    violations(cx, thread, |limit| match &limit.allowed {
        AllowedValues::Models(patterns) if !patterns.matches(&thread.model.value) => {
            Some((OffendingSetting::Model, format!("{} is not an allowed model", code(&thread.model.value))))
        }
        AllowedValues::PriceUpTo(most) => {
            let mut all = limit.own_prices.as_deref().into_iter().chain([cx.prices]);
            all.find_map(|prices| check_price(prices, thread, *most))
        }
        AllowedValues::EffortUpTo(most) => check_effort(thread, most),
        AllowedValues::Tiers(tiers) => check_tier(thread, tiers),
        _ => None,
    })
}

/// Whether the policy allows the thread's model, at the thread's tier.
pub fn allows_model(cx: &Context, thread: &Thread) -> bool {
    let is_about_model =
        |limit: &Limit| matches!(limit.allowed, AllowedValues::Models(_) | AllowedValues::PriceUpTo(_));
    !of_subagent(cx, thread).iter().any(|violation| is_about_model(violation.limit))
}

pub fn allows_effort(cx: &Context, effort: &str) -> bool {
    limits(cx).iter().all(|limit| match limit.allowed {
        AllowedValues::EffortUpTo(most) => is_at_most(effort, most),
        _ => true,
    })
}

/// The setting at fault and the reason, where a limit is broken.
type CauseAndReason = Option<(OffendingSetting, String)>;

fn violations<'a>(
    cx: &Context<'a>,
    thread: &Thread,
    check: impl Fn(&Limit) -> CauseAndReason,
) -> Vec<Violation<'a>> {
    let violation = |limit: &'a Limit| {
        let (cause, reason) = check(limit)?;
        Some(Violation { limit, cause, place: place_of(cx, thread, cause).cloned(), reason })
    };
    limits(cx).iter().filter_map(violation).collect()
}

/// The line that sets the offending value. For a model's default effort or tier, the line that names the model.
fn place_of<'a>(cx: &Context<'a>, thread: &'a Thread, cause: OffendingSetting) -> Option<&'a Place> {
    let session = &cx.setup.session;
    let setting = match cause {
        OffendingSetting::Model => &thread.model,
        OffendingSetting::Effort => thread.effort.as_ref()?,
        OffendingSetting::Tier => thread.tier.as_ref().or(session.tiers.requested.as_ref())?,
        OffendingSetting::Sandbox => return cx.setup.permissions.sandbox.place.as_ref(),
        OffendingSetting::Approvals => return cx.setup.permissions.approval.place.as_ref(),
        OffendingSetting::Network => return cx.setup.permissions.network.place.as_ref(),
    };
    let model = match setting.step {
        _ if cause == OffendingSetting::Model => setting,
        Stage::Parent => &session.parent.model,
        Stage::Default => session.default_model.as_ref()?,
        Stage::Agent => &thread.model,
    };
    setting.place.as_ref().or(model.place.as_ref())
}

fn check_price(prices: &Prices, thread: &Thread, most: f64) -> CauseAndReason {
    let model = code(&thread.model.value);
    let Some(paid) = prices.paid(thread) else {
        return Some((OffendingSetting::Model, format!("{model} has no known price")));
    };
    let is_by_tier = prices.current(&thread.model.value).is_some_and(|standard| standard.output <= most);
    (paid.output > most).then(|| {
        let reason = format!(
            "{model} costs {} per million output tokens{}",
            dollars(paid.output),
            thread.tier_phrase()
        );
        (if is_by_tier { OffendingSetting::Tier } else { OffendingSetting::Model }, reason)
    })
}

fn check_effort(thread: &Thread, most: &str) -> CauseAndReason {
    let effort = thread.effort()?;
    let reason = match EFFORTS.contains(&effort) {
        true => "is too high",
        // A mistyped effort fails the spawn, which is a finding of its own.
        false if !thread.failures.is_empty() => return None,
        false => "can't be compared with the limit",
    };
    (!is_at_most(effort, most))
        .then(|| (OffendingSetting::Effort, format!("effort {} {reason}", code(effort))))
}

fn is_at_most(effort: &str, most: &str) -> bool {
    let strength = |effort| EFFORTS.iter().position(|known| *known == effort);
    strength(effort).is_some_and(|own| Some(own) <= strength(most))
}

fn check_tier(thread: &Thread, tiers: &[&str]) -> CauseAndReason {
    let tier = thread.tier_name();
    (!tiers.contains(&tier))
        .then(|| (OffendingSetting::Tier, format!("the {} tier is not allowed", code(tier))))
}
