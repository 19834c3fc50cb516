//! Replaces a model by another, and changes the effort if the new model lacks it.

use super::choice::{self, has_effort, nearest_effort, price_remark, release_remark};
use super::{BulkEdit, FileEdits, Fix, opt_out, titled};
use crate::analysis::{Context, ModelSite, Role, Subject};
use crate::codex::spawn::{DEFAULT_EFFORT, EFFORT, runtime};
use crate::codex::{Change, Model, Runtime, recorded};
use crate::syntax::Edit;
use crate::text::{count, only_near, plain};

pub fn swap(cx: &Context, site: ModelSite, target: &Model) -> Fix {
    let (edits, effort) = edits(cx, site, target);
    let opts_out = brings_default_tier(cx, site, target).then(|| "opts out of its fast tier".to_owned());
    let remarks = [
        price_change(cx, site, target),
        opts_out,
        release_remark(cx, &target.slug),
        effort.map(|effort| format!("effort becomes {}", plain(effort))),
        side_effect(cx, site, target),
    ];
    let title = titled(headline(site.name, target), remarks);
    let is_certain = is_real_model(cx, site.name) || is_misspelling_of(cx, site.name, target);
    Fix::new(title, cx.file(), edits).classed(is_certain.then_some(BulkEdit::ModelChoice))
}

/// Whether any catalog has had the model. Any other name takes a guess to replace, so its swap is manual.
fn is_real_model(cx: &Context, name: &str) -> bool {
    cx.catalog().get(name).is_some()
        || recorded::shipped(name).is_some()
        || cx.prices.retirement(name).is_some()
}

fn is_misspelling_of(cx: &Context, name: &str, target: &Model) -> bool {
    only_near(name, cx.catalog().models.iter().map(|model| &*model.slug)) == Some(&target.slug)
}

/// Whether the new model would put the parent on a tier that nobody asked for.
fn brings_default_tier(cx: &Context, site: ModelSite, target: &Model) -> bool {
    let has_default_tier = |model| cx.setup.parent_on(model).has_implicit_tier();
    site.role == Role::Parent && has_default_tier(&target.slug) && !has_default_tier(site.name)
}

fn price_change(cx: &Context, site: ModelSite, target: &Model) -> Option<String> {
    let mut after = cx.thread_on(site.role, &target.slug);
    after.tier.take_if(|_| brings_default_tier(cx, site, target));
    price_remark(cx, &after, &cx.thread_on(site.role, site.name))
}

fn headline(old: &str, target: &Model) -> String {
    let old = if old.trim().is_empty() { "the blank model".to_owned() } else { plain(old) };
    format!("Swap {old} for {}", plain(&target.slug))
}

/// The edits, and the effort that they set, if any.
fn edits<'a>(cx: &Context, site: ModelSite, target: &'a Model) -> (Vec<Edit>, Option<&'a str>) {
    let session = &cx.setup.session;
    let (key, effort): (&[&str], _) = match (site.role, cx.subject) {
        (Role::Agent, Subject::Agent(_, agent)) => {
            (&EFFORT, session.spawn(&cx.setup.facts, Some(agent)).effort)
        }
        (Role::Default, _) => (&DEFAULT_EFFORT, session.default_effort.clone()),
        (Role::Parent, _) => (&EFFORT, session.parent.effort.clone().filter(|effort| effort.place.is_some())),
        _ => (&EFFORT, None),
    };
    let lacking = effort.filter(|effort| !has_effort(cx, &target.slug, &effort.value));
    let effort = lacking.and_then(|effort| nearest_effort(cx, target, &effort.value));
    let mut edits = vec![cx.document().set_string(&site.entry.item, &target.slug)];
    edits.extend(effort.and_then(|effort| cx.document().put_string(key, effort)));
    if brings_default_tier(cx, site, target) {
        edits.extend(opt_out::of_default_tier(cx).map(|(edit, _)| edit));
    }
    (edits, effort)
}

/// A remark for the title, where the swap changes the runtime or whether the agent can spawn others.
fn side_effect(cx: &Context, site: ModelSite, target: &Model) -> Option<String> {
    let session = &cx.setup.session;
    if site.role == Role::Parent {
        let after = runtime(&cx.setup.config, Some(target));
        return (after != session.runtime).then(|| format!("runtime becomes {}", after.name()));
    }
    if site.role == Role::Other || session.runtime != Runtime::V2 || !cx.has(Change::SpawnsV1Models) {
        return None;
    }
    let spawns =
        |model: Option<&Model>| model.is_some_and(|model| model.multi_agent_version == Some(Runtime::V2));
    match (spawns(Some(cx.catalog().lookup(site.name)?)), spawns(Some(target))) {
        (false, true) => Some("can spawn agents".to_owned()),
        (true, false) => Some("can't spawn agents".to_owned()),
        _ => None,
    }
}

/// The swap in every file of the set-up that names the model.
fn swap_everywhere(cx: &Context, old: &str, target: &Model) -> Option<Fix> {
    let mut fix = Fix { is_proven: true, ..Fix::empty("") };
    let (mut price, mut release_needed) = (None, None);
    let mut done = rustc_hash::FxHashSet::default();
    for there in Subject::all(cx.setup).map(|subject| cx.on(subject)) {
        let accepts_target = |site: &ModelSite| {
            site.role != Role::Default || choice::works_on_every_release(cx, site.role, target)
        };
        let sites: Vec<_> =
            there.model_sites().filter(|site| site.name == old).filter(accepts_target).collect();
        let found: Vec<Edit> = sites.iter().flat_map(|&site| edits(&there, site, target).0).collect();
        let is_editable =
            there.layer().is_some_and(|layer| layer.is_editable()) && !there.file().is_malformed();
        if !found.is_empty() && is_editable && done.insert(there.file().real.clone()) {
            // A config's model changes the runtime, and what other agents inherit.
            fix.is_proven &= matches!(there.subject, Subject::Agent(..));
            // The parent's model may bring a tier that every agent then pays for, so the title gives its price.
            if price.is_none() || sites[0].role == Role::Parent {
                price = price_change(&there, sites[0], target);
            }
            release_needed = release_needed.or_else(|| release_remark(&there, &target.slug));
            fix.changes.push(FileEdits { file: there.file().clone(), edits: found });
        }
    }
    let title = format!("{} in all {}", headline(old, target), count(fix.changes.len(), "file"));
    fix.title = titled(title, [price, release_needed]);
    (!fix.changes.is_empty()).then_some(fix)
}

/// A swap in this file for each target, and then for each a swap in every file.
pub fn options<'a>(
    cx: &Context,
    site: ModelSite,
    targets: impl IntoIterator<Item = Option<&'a Model>>,
) -> Vec<Fix> {
    let mut targets: Vec<&Model> =
        targets.into_iter().flatten().filter(|target| target.slug != site.name).collect();
    targets.dedup_by_key(|target| &target.slug);
    let here = targets.iter().map(|target| swap(cx, site, target));
    let in_all =
        targets.iter().filter(|_| cx.offers_bulk).filter_map(|target| swap_everywhere(cx, site.name, target));
    here.chain(in_all.filter(|fix| fix.changes.len() > 1)).collect()
}

/// Swaps that no finding asks for: Luna for Terra, and anything for a cheaper model.
pub fn rewrites(cx: &Context, site: ModelSite) -> Vec<Fix> {
    let mut fixes = Vec::new();
    if !cx.catalog_lists_provider() {
        return fixes;
    }
    if choice::is_luna(site.name) {
        fixes = options(cx, site, [choice::newest_terra(cx, site.role)]);
    }
    if let Some(price) = cx.price_on(site.role, site.name) {
        let is_cheaper =
            |model: &&Model| cx.price_on(site.role, &model.slug).is_some_and(|new| new.input < price.input);
        let targets = choice::terra_and_cheapest(cx, site.role).filter(is_cheaper);
        fixes.extend(targets.map(|target| swap(cx, site, target)));
    }
    fixes
}
