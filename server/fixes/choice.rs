//! Which model or effort a fix offers. Each choice works on every release that must be served.

use std::cmp::Reverse;

use crate::analysis::{Context, Role};
use crate::codex::spawn::{EFFORTS, Thread};
use crate::codex::{Change, Model, Runtime, Setup, recorded};
use crate::pricing::{multiple, rates};
use crate::text::{code, list, nearest};

/// The classes of OpenAI's models, each with the words for that class in older models' names and in Claude's.
const CLASSES: [(&str, &[&str]); 4] = [
    ("luna", &["haiku", "spark", "mini", "nano"]),
    ("terra", &["sonnet"]),
    ("sol", &["opus"]),
    ("astra", &[]),
];

fn class_of(name: &str) -> Option<&'static str> {
    let mut words = name.split(|letter: char| !letter.is_ascii_alphabetic());
    words.find_map(|word| {
        let is_word = |known: &&str| word.eq_ignore_ascii_case(known);
        CLASSES
            .iter()
            .find(|(class, others)| is_word(class) || others.iter().any(is_word))
            .map(|(class, _)| *class)
    })
}

pub fn is_luna(name: &str) -> bool {
    name.split('-').any(|part| part == "luna")
}

/// Splits Bedrock's name for a model into its prefix, such as `us.openai.`, and OpenAI's own name.
fn split_prefix(name: &str) -> (&str, &str) {
    name.split_at(name.find("openai.").map_or(0, |at| at + "openai.".len()))
}

/// The models that a person could pick for a role.
pub fn candidates<'a>(cx: &Context<'a>, role: Role) -> impl Iterator<Item = &'a Model> + use<'a> {
    cx.catalog().models.iter().filter(is_candidate(*cx, role))
}

fn is_candidate<'a>(cx: Context<'a>, role: Role) -> impl Fn(&&Model) -> bool + use<'a> {
    // Bedrock lists a model once for each region, and a fix must not move requests out of the parent's.
    let parent = cx.catalog().get(&cx.setup.session.parent.model.value);
    let region = parent.map_or("", |model| split_prefix(&model.slug).0);
    move |model| {
        model.is_listed()
            && model.slug.starts_with(region)
            && model.multi_agent_version != Some(Runtime::Disabled)
            && !cx.prices.retirement(&model.slug).is_some_and(|retirement| retirement.confirmed)
            && works_on_every_release(&cx, role, model)
    }
}

pub fn works_on_every_release(cx: &Context, role: Role, model: &Model) -> bool {
    cx.on_each_release.iter().all(|setup| {
        setup.facts.catalog.get(&model.slug).is_some_and(|there| {
            role != Role::Default || setup.session.takes_as_default(there, &setup.facts.release)
        })
    })
}

pub fn newest_terra<'a>(cx: &Context<'a>, role: Role) -> Option<&'a Model> {
    current_of_class(cx, role, "terra")
}

/// The two models to offer as a saving: the newest Terra, and then the cheapest if that is another.
pub fn terra_and_cheapest<'a>(cx: &Context<'a>, role: Role) -> impl Iterator<Item = &'a Model> {
    let terra = newest_terra(cx, role);
    // Pricing every model is slow, and most callers stop at the first.
    let cheapest = std::iter::once_with(move || Some(by_price(cx, role).first()?.0)).flatten();
    terra.into_iter().chain(cheapest.filter(move |model| terra.is_none_or(|terra| terra.slug != model.slug)))
}

/// The newest model of the class that `name` suggests, such as Luna for `haiku`.
pub fn current_of_class<'a>(cx: &Context<'a>, role: Role, name: &str) -> Option<&'a Model> {
    let class = class_of(name)?;
    let is_of_class = |model: &&Model| {
        model.slug.strip_suffix(class).is_some_and(|start| start.is_empty() || start.ends_with('-'))
    };
    let of_class = cx.catalog().models.iter().filter(is_of_class);
    of_class.filter(is_candidate(*cx, role)).max_by_key(|model| (generation(model), Reverse(model.priority)))
}

/// `[6, 1]` for `gpt-6.1-terra`.
fn generation(model: &Model) -> Vec<u32> {
    model.slug.split(['-', '.']).filter_map(|part| part.parse().ok()).collect()
}

pub fn cheaper_first<'a>(
    cx: &Context,
    role: Role,
    mut pair: [Option<&'a Model>; 2],
) -> [Option<&'a Model>; 2] {
    let price = |model: &Option<&Model>| {
        model.and_then(|model| cx.price_on(role, &model.slug)).map_or(f64::INFINITY, |price| price.input)
    };
    pair.sort_by(|a, b| price(a).total_cmp(&price(b)));
    pair
}

/// The candidates that have a price, with that price for input. The cheapest come first, and ties go in Codex's order.
fn by_price<'a>(cx: &Context<'a>, role: Role) -> Vec<(&'a Model, f64)> {
    let mut priced: Vec<_> = candidates(cx, role)
        .filter_map(|model| Some((model, cx.price_on(role, &model.slug)?.input)))
        .collect();
    priced.sort_by(|a, b| a.1.total_cmp(&b.1).then(a.0.priority.cmp(&b.0.priority)));
    priced
}

/// Follows the chain of a model's upgrades and successors, to the last that can be picked here.
pub fn successor<'a>(cx: &Context<'a>, role: Role, name: &str) -> Option<&'a Model> {
    let next = |name: &str| match cx.catalog().get(name) {
        Some(Model { upgrade: Some(upgrade), .. }) => Some(upgrade.model.clone()),
        Some(_) => cx.prices.retirement(name).filter(|retirement| retirement.confirmed)?.successor.clone(),
        None => recorded::last_upgrade(name).or_else(|| cx.prices.retirement(name)?.successor.clone()),
    };
    // The bound ends a loop in a catalog that someone wrote by hand.
    let chain = std::iter::successors(next(name), |name| next(name)).take(8);
    let listed = chain.filter(|slug| slug != name).filter_map(|slug| cx.catalog().get(&slug));
    listed.filter(is_candidate(*cx, role)).last()
}

/// What to use for a model that has gone: its successor within its class, else that class's current model,
/// else the nearest in price.
pub fn replacement<'a>(cx: &Context<'a>, role: Role, name: &str) -> Option<&'a Model> {
    let nearest_in_price = || {
        let price = cx.price_on(role, name)?.input;
        let distance = |other: f64| (other / price).max(price / other);
        let others = by_price(cx, role).into_iter().filter(|(model, _)| model.slug != name);
        others.min_by(|a, b| distance(a.1).total_cmp(&distance(b.1))).map(|(model, _)| model)
    };
    let successor = successor(cx, role, name);
    successor
        .filter(|model| class_of(&model.slug) == class_of(name))
        .or_else(|| current_of_class(cx, role, name))
        .or(successor)
        .or_else(nearest_in_price)
        .or_else(|| newest_terra(cx, role))
}

/// The model that a name outside the catalog may stand for: the nearest in spelling, or the current one of its class.
pub fn meant<'a>(cx: &Context<'a>, role: Role, name: &str) -> Option<&'a Model> {
    respelt(cx, role, name).or_else(|| current_of_class(cx, role, name))
}

/// The model that `name` names, apart from a typo or a provider's prefix.
pub fn respelt<'a>(cx: &Context<'a>, role: Role, name: &str) -> Option<&'a Model> {
    let own_name = |model: &'a Model| split_prefix(&model.slug).1;
    let found = nearest(&bare_name(name), candidates(cx, role).map(own_name))?;
    candidates(cx, role).find(|&model| own_name(model) == found)
}

/// A name in lower case, with no provider before it and no effort after it.
fn bare_name(name: &str) -> String {
    let name = name.trim().to_lowercase();
    let name = split_prefix(name.rsplit('/').next().unwrap_or(&name)).1;
    let without_effort = |effort: &&str| name.strip_suffix(effort)?.strip_suffix(['-', ' ']);
    EFFORTS.iter().find_map(without_effort).unwrap_or(name).to_owned()
}

/// Whether the model has the effort on every release that knows the model.
pub fn has_effort(cx: &Context, model: &str, effort: &str) -> bool {
    cx.on_each_release
        .iter()
        .filter_map(|setup| setup.facts.catalog.lookup(model))
        .all(|model| model.has_effort(effort))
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
    // OpenAI's price for a name says nothing of a provider that lacks that name.
    let is_comparable =
        !cx.setup.facts.has_providers_catalog() || cx.catalog().get(&old.model.value).is_some();
    let price = match cx.prices.ratio(new, old).filter(|_| is_comparable).map(multiple) {
        Some(same) if same == "1×" => "same price".to_owned(),
        Some(times) => format!("{times} the price"),
        None => format!("{} per million tokens", rates(&cx.prices.paid(new)?)),
    };
    Some(if new.tier_name() == old.tier_name() { price } else { price + &new.tier_phrase() })
}

/// `needs Codex 0.165`, where a release that must be served is too old for the model.
pub fn release_remark(cx: &Context, model: &str) -> Option<String> {
    let (first, _) = recorded::shipped(model)?;
    let lacks_it = |setup: &Setup| setup.facts.release < first && setup.facts.catalog.get(model).is_none();
    cx.on_each_release.iter().any(lacks_it).then(|| format!("needs Codex {}", first.short()))
}

/// A note on the releases that these models need. Only a shared file gets it, and only if `codex_versions` doesn't say
/// which releases teammates run.
pub fn release_note<'a>(cx: &Context, models: impl IntoIterator<Item = Option<&'a Model>>) -> Option<String> {
    if !cx.settings.releases.is_empty() || !cx.layer()?.is_shared() {
        return None;
    }
    let need = |model: &Model| {
        let (first, _) = recorded::shipped(&model.slug)?;
        (first > Change::Supported.since())
            .then(|| format!("{} needs Codex {}", code(&model.slug), first.short()))
    };
    let mut needs: Vec<String> = models.into_iter().flatten().filter_map(need).collect();
    needs.dedup();
    (!needs.is_empty()).then(|| list(needs, "and"))
}
