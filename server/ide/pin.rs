//! "Pin this agent to…": the models to choose from, and the edit for each.

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::spending;
use crate::analysis::{Context, Role};
use crate::codex::roster::Definition;
use crate::codex::spawn::{Session, Thread};
use crate::fixes::Fix;
use crate::fixes::pin::{self, Choice, Pin};
use crate::pricing::{rates, share};
use crate::text::plain;
use crate::usage::ThreadKind;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelChoice {
    pub model: String,
    /// The price at the tier that the agent would get.
    pub price: String,
    /// How it compares with the model that the agent has now.
    pub detail: String,
    pub is_current: bool,
}

fn price_of(choice: &Choice) -> String {
    choice
        .price
        .as_ref()
        .map_or("no reported price".to_owned(), |price| rates(price) + &choice.thread.tier_phrase())
}

/// The models for an agent, or with `None` for the parent. A built-in agent follows the default for subagents. The
/// cheapest come first, and models that have a successor last.
pub fn choices(cx: &Context, agent: Option<&str>) -> Vec<ModelChoice> {
    let (setup, definition) = (cx.setup, agent.and_then(|name| cx.setup.roster.active(name)));
    let (cx, role, now) = match (definition, agent) {
        (Some(definition), _) => {
            (pin::context_of(cx, definition), Role::Agent, setup.spawn(Some(definition)))
        }
        (None, Some(_)) => (*cx, Role::Default, setup.spawn(None)),
        (None, None) => (*cx, Role::Parent, setup.session.parent.clone()),
    };
    let describe = |choice: Choice| {
        let (model, cx) = (&choice.model.slug, &cx);
        let saving = match agent.filter(|_| role == Role::Agent) {
            Some(name) => saving(cx, name, &now, &choice.thread),
            None if role == Role::Default => saving_of_all(cx, &setup.session.with_default_model(model)),
            None => saving_of_all(cx, &Session { parent: choice.thread.clone(), ..setup.session.clone() }),
        };
        let saving = saving.filter(|&saving| saving != 0.0).map(|saving| match saving > 0.0 {
            true => format!("would have saved {} {}", spending::amount(cx, saving), spending::period(cx)),
            false => format!("would have added {} {}", spending::amount(cx, -saving), spending::period(cx)),
        });
        let ratio =
            cx.prices.ratio(&choice.thread, &now).map(|ratio| format!("{} today's price", share(ratio)));
        let successor =
            choice.model.upgrade.as_ref().map(|upgrade| format!("succeeded by {}", plain(&upgrade.model)));
        ModelChoice {
            model: model.clone(),
            price: price_of(&choice),
            detail: Vec::from_iter(saving.or(ratio).into_iter().chain(successor)).join(" · "),
            is_current: *model == now.model.value.as_str(),
        }
    };
    pin::choices(&cx, role).into_iter().map(describe).collect()
}

fn saving(cx: &Context, agent: &str, now: &Thread, then: &Thread) -> Option<f64> {
    if (&now.model.value, now.tier()) == (&then.model.value, then.tier()) {
        return Some(0.0);
    }
    Some(spending::spent_on(cx, agent, now)? - spending::spent_on(cx, agent, then)?)
}

/// The saving under the changed session, summed over the parent and every agent that has run.
fn saving_of_all(cx: &Context, changed: &Session) -> Option<f64> {
    let of_agents = cx.history.by_agent.keys().filter_map(|name| cx.setup.agent(name)).map(|agent| {
        let file = agent.definition.and_then(|definition| definition.settings.as_deref());
        saving(cx, agent.name, &agent.thread, &changed.spawn(&cx.setup.facts, file))
    });
    of_agents.chain([saving(cx, &ThreadKind::Root.name(), &cx.setup.session.parent, &changed.parent)]).sum()
}

/// A fix for the cheapest current model of each family, titled with its price.
pub fn to_each_model(cx: &Context, definition: &Definition) -> Vec<(String, Fix)> {
    let cx = pin::context_of(cx, definition);
    let pinned = definition.settings.as_ref().and_then(|agent| agent.root().string(&["model"]));
    let mut families = FxHashSet::default();
    let is_offered = |choice: &Choice| {
        choice.model.upgrade.is_none()
            && families.insert(choice.model.slug.rsplit('-').next().map(str::to_owned))
            && pinned != Some(&choice.model.slug)
    };
    let to_fix = |choice: Choice| {
        let model = &choice.model.slug;
        let headline = format!("Pin this agent to {}, {}", plain(model), price_of(&choice));
        let fix =
            pin::agent_with_headline(&cx, definition, Pin { model: Some(model), effort: None }, headline)?;
        Some((model.clone(), fix))
    };
    pin::choices(&cx, Role::Agent).into_iter().filter(is_offered).filter_map(to_fix).collect()
}
