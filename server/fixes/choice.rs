//! Which model or effort to offer. Each choice holds on every release of the team.

use crate::analysis::{Context, Role};
use crate::codex::spawn::Thread;
use crate::codex::{Model, Runtime, recorded};
use crate::pricing::{multiple, rates};
use crate::text::nearest;

/// Weakest first.
pub const EFFORTS: [&str; 9] =
    ["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra", "persistent"];

pub fn is_luna(name: &str) -> bool {
    name.split('-').any(|part| part == "luna")
}

/// The models that a person could pick for a role.
pub fn candidates<'a>(cx: &Context<'a>, role: Role) -> impl Iterator<Item = &'a Model> + use<'a> {
    let cx = *cx;
    cx.catalog().models.iter().filter(move |model| {
        let works_on = |setup: &crate::codex::Setup| {
            let there = setup.facts.catalog.get(&model.slug);
            there.is_some_and(|there| {
                role != Role::Default || setup.session.takes_as_default(there, &setup.facts.release)
            })
        };
        let is_retired = cx.prices.retirement(&model.slug).is_some_and(|retirement| retirement.confirmed);
        model.is_listed()
            && !is_retired
            && model.multi_agent_version != Some(Runtime::Disabled)
            && cx.team.iter().all(works_on)
    })
}

pub fn newest_terra<'a>(cx: &Context<'a>, role: Role) -> Option<&'a Model> {
    candidates(cx, role).filter(|model| model.slug.ends_with("-terra")).max_by_key(|model| generation(model))
}

/// `[6, 1]` for `gpt-6.1-terra`.
fn generation(model: &Model) -> Vec<u32> {
    model.slug.split(['-', '.']).filter_map(|part| part.parse().ok()).collect()
}

/// The priced candidates, cheapest first. Of two at one price, the one that Codex lists first.
pub fn by_price<'a>(cx: &Context<'a>, role: Role) -> Vec<(&'a Model, f64)> {
    let mut priced: Vec<_> = candidates(cx, role)
        .filter_map(|model| Some((model, cx.price_on(role, &model.slug)?.input)))
        .collect();
    priced.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.priority.cmp(&b.0.priority)));
    priced
}

/// Follows named successors as far as a model that is current here.
pub fn successor<'a>(cx: &Context<'a>, role: Role, name: &str) -> Option<&'a Model> {
    let next = |name: &str| match cx.catalog().get(name) {
        Some(Model { upgrade: Some(upgrade), .. }) => Some(upgrade.model.clone()),
        Some(_) => cx.prices.retirement(name).filter(|retirement| retirement.confirmed)?.successor.clone(),
        None => recorded::last_upgrade(name).or_else(|| cx.prices.retirement(name)?.successor.clone()),
    };
    // The bound ends a loop in a catalog that someone wrote by hand.
    let chain = std::iter::successors(next(name), |name| next(name)).take(8);
    chain.filter_map(|slug| candidates(cx, role).find(|model| model.slug == slug && slug != name)).last()
}

/// What to use for a model that has gone: its successor, else the nearest in price.
pub fn replacement<'a>(cx: &Context<'a>, role: Role, name: &str) -> Option<&'a Model> {
    let nearest_in_price = || {
        let price = cx.price_on(role, name)?.input;
        let distance = |other: f64| (other / price).max(price / other);
        let others = by_price(cx, role).into_iter().filter(|(model, _)| model.slug != name);
        others.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1))).map(|(model, _)| model)
    };
    successor(cx, role, name).or_else(nearest_in_price).or_else(|| newest_terra(cx, role))
}

/// The model that a mistyped or shortened name most likely meant.
pub fn nearest_model<'a>(cx: &Context<'a>, role: Role, name: &str) -> Option<&'a Model> {
    let name = name.trim().to_lowercase();
    let name = name.rsplit('/').next().filter(|name| name.len() > 2)?;
    let name =
        EFFORTS.iter().find_map(|effort| name.strip_suffix(effort)?.strip_suffix(['-', ' '])).unwrap_or(name);
    let by_spelling = nearest(name, candidates(cx, role).map(|model| model.slug.as_str()))
        .and_then(|slug| cx.catalog().get(slug));
    by_spelling.or_else(|| {
        let extends = |model: &&Model| {
            model.slug.starts_with(&format!("{name}-")) || model.slug.ends_with(&format!("-{name}"))
        };
        candidates(cx, role).filter(extends).min_by_key(|model| model.priority)
    })
}

/// Whether the model has the effort on every release that knows the model.
pub fn has_effort(cx: &Context, model: &str, effort: &str) -> bool {
    cx.team.iter().filter_map(|setup| setup.facts.catalog.lookup(model)).all(|model| model.has_effort(effort))
}

/// The effort that a word most likely stands for. Codex's own menu calls `xhigh` "Extra high".
pub fn effort_meant(word: &str) -> Option<&'static str> {
    let word = word.to_lowercase().replace("extra", "x").replace("very", "x");
    let shares_start =
        |effort: &&str| word.len() > 2 && (word.starts_with(effort) || effort.starts_with(&word));
    nearest(&word, EFFORTS).or_else(|| EFFORTS.into_iter().find(shares_start))
}

/// The model's effort that is nearest to this one, in spelling and then in strength.
pub fn nearest_effort<'a>(cx: &Context, model: &'a Model, effort: &str) -> Option<&'a str> {
    let usable = || model.efforts().filter(|effort| has_effort(cx, &model.slug, effort));
    let strength = |effort: &str| EFFORTS.iter().position(|known| *known == effort);
    let by_strength = |wanted: usize| {
        usable().min_by_key(|&effort| strength(effort).map_or(usize::MAX, |own| own.abs_diff(wanted)))
    };
    effort_meant(effort).and_then(strength).and_then(by_strength).or_else(|| {
        usable()
            .find(|&effort| Some(effort) == model.default_reasoning_level.as_deref())
            .or_else(|| usable().next())
    })
}

/// `5× the price`, or `2× the price at the fast tier` where the change of model brings a tier.
pub fn price_remark(cx: &Context, new: &Thread, old: &Thread) -> Option<String> {
    let price = match cx.prices.ratio(new, old).map(multiple) {
        Some(same) if same == "1×" => "same price".to_owned(),
        Some(times) => format!("{times} the price"),
        None => format!("{} per million tokens", rates(&cx.prices.paid(new)?)),
    };
    Some(if new.tier_name() == old.tier_name() { price } else { price + &new.tier_phrase() })
}

/// `needs Codex 0.165`, for a shared file where the team's releases aren't listed.
pub fn release_remark(cx: &Context, model: &str) -> Option<String> {
    if !cx.settings.releases.is_empty() || !cx.layer()?.is_shared() {
        return None;
    }
    let first = recorded::shipped(model).map_or_else(|| cx.release().clone(), |(first, _)| first);
    (first > crate::codex::Change::Supported.since()).then(|| format!("needs Codex {}", first.short()))
}
