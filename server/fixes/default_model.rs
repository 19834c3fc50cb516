//! Fixes that add a cheaper `default_subagent_model`, or pin the parent's model.

use super::choice::{price_remark, terra_and_cheapest};
use super::{BulkEdit, Fix, pin, titled};
use crate::analysis::{Context, Role, Subject};
use crate::codex::Model;
use crate::codex::layers::LayerKind;
use crate::codex::spawn::{DEFAULT_MODEL, MODEL};
use crate::text::plain;

/// The newest Terra and the cheapest model, unless they cost more than what agents get now.
fn models_to_offer<'a>(cx: &Context<'a>) -> Vec<&'a Model> {
    let now = cx.setup.spawn(None);
    let mut offered = Vec::from_iter(terra_and_cheapest(cx, Role::Default));
    offered.retain(|model| {
        let ratio = cx.prices.ratio(&cx.thread_on(Role::Default, &model.slug), &now);
        model.slug != now.model.value.as_str() && ratio.is_none_or(|ratio| ratio <= 1.0)
    });
    offered
}

/// Whether this is a config, or an agent file that pins no model, whose layer could set the default.
pub fn applies_here(cx: &Context) -> bool {
    let Some(layer) = cx.layer() else { return false };
    let inherits = match cx.subject {
        Subject::Agent(..) => cx.root().find(&MODEL).is_none() && cx.file().is_fully_read(),
        subject => matches!(subject, Subject::Config(_)),
    };
    let mut from_here_up = cx.setup.config.parts.iter().filter(|part| Some(part.layer) >= cx.subject.layer());
    inherits
        && layer.is_editable()
        && layer.kind != LayerKind::Collection
        && cx.setup.session.tries_spawns()
        && cx.catalog_lists_provider()
        && cx.on_each_release.iter().all(|setup| setup.facts.are_known())
        && from_here_up.all(|part| part.kept.find(&DEFAULT_MODEL).is_none() && part.file.is_fully_read())
}

/// A fix that sets `default_subagent_model`, for each model on offer.
pub fn add(cx: &Context) -> Vec<Fix> {
    if applies_here(cx) {
        models_to_offer(cx).into_iter().filter_map(|model| set_default(cx, model)).collect()
    } else {
        Vec::new()
    }
}

fn set_default(cx: &Context, model: &Model) -> Option<Fix> {
    let config = pin::config_of(cx, cx.layer()?)?;
    let edit = config.document.put_string(&DEFAULT_MODEL, &model.slug)?;
    let (before, after) = (cx.setup.spawn(None), cx.thread_on(Role::Default, &model.slug));
    let effort = after.effort().filter(|_| after.effort() != before.effort());
    let remarks =
        [price_remark(cx, &after, &before), effort.map(|effort| format!("effort becomes {}", plain(effort)))];
    let title = format!(
        "Add default_subagent_model = \"{}\" to {}",
        plain(&model.slug),
        plain(&cx.setup.show(&config.path))
    );
    Some(Fix::new(titled(title, remarks), &config, [edit]).classed(BulkEdit::ModelChoice))
}

/// Writes down the model that the parent has now, so that the next release's default can't change it.
pub fn pin_parent(cx: &Context) -> Option<Fix> {
    let model = &cx.setup.session.parent.model;
    let is_unpinned = model.place.is_none() && cx.root().find(&MODEL).is_none() && cx.file().is_fully_read();
    let is_everywhere = cx
        .on_each_release
        .iter()
        .all(|setup| setup.facts.are_known() && setup.facts.catalog.get(&model.value).is_some());
    if !(is_unpinned
        && is_everywhere
        && cx.catalog_lists_provider()
        && matches!(cx.subject, Subject::Config(_)))
    {
        return None;
    }
    let title = format!("Pin the parent's model, {}", plain(&model.value));
    Some(Fix::new(title, cx.file(), [cx.document().put_string(&MODEL, &model.value)?]))
}
