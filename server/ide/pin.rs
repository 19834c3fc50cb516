//! "Pin this agent to…": the models to choose from, and the edit for each.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::analysis::{Context, Role};
use crate::codex::roster::Definition;
use crate::fixes::Fix;
use crate::fixes::pin::{self, Choice, Pin};
use crate::pricing::{rates, share};
use crate::text::plain;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelChoice {
    pub model: String,
    /// Tier included.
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

/// Cheapest first, and those that have a successor last.
pub fn choices(cx: &Context, agent: &str) -> Vec<ModelChoice> {
    let Some(definition) = cx.setup.roster.active(agent) else { return Vec::new() };
    let now = cx.setup.spawn(Some(definition));
    let describe = |choice: Choice| {
        let ratio =
            cx.prices.ratio(&choice.thread, &now).map(|ratio| format!("{} today's price", share(ratio)));
        let successor =
            choice.model.upgrade.as_ref().map(|upgrade| format!("succeeded by {}", plain(&upgrade.model)));
        ModelChoice {
            model: choice.model.slug.clone(),
            price: price_of(&choice),
            detail: Vec::from_iter(ratio.into_iter().chain(successor)).join(" · "),
            is_current: choice.model.slug == now.model.value.as_str(),
        }
    };
    pin::choices(&pin::context_of(cx, definition), Role::Agent).into_iter().map(describe).collect()
}

/// For a menu: one for the cheapest current model of each family, titled with its price.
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
