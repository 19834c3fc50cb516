//! The worst fault of each model that a file names. Each verdict belongs to one rule, so that one name gets one
//! finding.

use jiff::civil::Date;

use super::{Context, ModelSite, Role};
use crate::codex::spawn::{Failure, is_refused_as_blank};
use crate::codex::{CatalogSource, Doubt, Model, Runtime, SignIn, recorded};
use crate::pricing::without_date;

/// The most severe first.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ModelVerdict<'a> {
    Blank,
    /// Codex rejects it as `default_subagent_model`.
    RejectedDefault(ModelRejection<'a>),
    /// A `default_subagent_model` that can't be checked, because the provider's list of models is missing.
    UncheckedDefault,
    /// Retired for ChatGPT sign-in on this day.
    Retired(Date),
    LeftCatalog,
    Unknown,
    /// A subagent of a V2 parent, on a model that isn't `v2`.
    V1(&'a Model),
    /// Holds the model that the catalog names as the upgrade.
    HasUpgrade(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ModelRejection<'a> {
    /// Its `multi_agent_version` doesn't suit the parent.
    WrongVersion(&'a Model),
    LeftCatalog,
    NotInCatalog,
}

/// Each model in this file that has a verdict.
pub fn verdicts<'a>(cx: &Context<'a>) -> impl Iterator<Item = (ModelSite<'a>, ModelVerdict<'a>)> + use<'a> {
    let cx = *cx;
    cx.model_sites().filter_map(move |site| Some((site, verdict(&cx, site)?)))
}

fn verdict<'a>(cx: &Context<'a>, site: ModelSite<'a>) -> Option<ModelVerdict<'a>> {
    let listed = cx.catalog().get(site.name);
    let is_in_force = || cx.setup.config.is_in_force(cx.file(), site.path);
    if is_refused_as_blank(site.name, cx.release())
        && (cx.spawnable().is_some() || site.role == Role::Parent && is_in_force())
    {
        return Some(ModelVerdict::Blank);
    }
    if site.role == Role::Default
        && cx.setup.session.tries_spawns()
        && is_in_force()
        && let Some(verdict) = verdict_on_default(cx, site.name, listed)
    {
        return Some(verdict);
    }
    if let Some(date) = retirement(cx, site.name, listed) {
        return Some(ModelVerdict::Retired(date));
    }
    let Some(model) = listed else { return verdict_on_unlisted(cx, site.name) };
    if is_v1_subagent(cx, site.role, model) {
        return Some(ModelVerdict::V1(model));
    }
    let upgrade = model.upgrade.as_ref().filter(|_| cx.catalog_lists_provider())?;
    Some(ModelVerdict::HasUpgrade(&upgrade.model))
}

fn verdict_on_default<'a>(
    cx: &Context<'a>,
    name: &str,
    listed: Option<&'a Model>,
) -> Option<ModelVerdict<'a>> {
    let facts = &cx.setup.facts;
    let rejection = match listed {
        Some(model) => {
            let fails = cx.setup.session.default_child(facts).failures.contains(&Failure::DefaultModel);
            fails.then_some(ModelRejection::WrongVersion(model))?
        }
        None if facts.doubt == Some(Doubt::ProviderListMissing) => {
            return Some(ModelVerdict::UncheckedDefault);
        }
        None if facts.doubt == Some(Doubt::AccountListMissing) => return None,
        None if has_left_catalog(cx, name) => ModelRejection::LeftCatalog,
        None => ModelRejection::NotInCatalog,
    };
    Some(ModelVerdict::RejectedDefault(rejection))
}

fn verdict_on_unlisted<'a>(cx: &Context<'a>, name: &str) -> Option<ModelVerdict<'a>> {
    let facts = &cx.setup.facts;
    let is_snapshot = without_date(name).is_some_and(|model| cx.catalog().get(model).is_some());
    // Bedrock and Vertex also serve other makers' models, under those makers' prefixes. Codex lists none of them.
    let is_another_makers = matches!(facts.source, CatalogSource::BuiltInFor(_))
        && (name.contains("gpt-oss")
            || name.starts_with("arn:")
            || !name.contains("gpt-") && name.contains(['.', '/']));
    let is_left_out = facts.source == CatalogSource::File && cx.catalog().lookup(name).is_none();
    if !(cx.catalog_lists_provider() || is_left_out) || is_snapshot || is_another_makers {
        return None;
    }
    Some(if has_left_catalog(cx, name) { ModelVerdict::LeftCatalog } else { ModelVerdict::Unknown })
}

/// The day on which the model was retired for ChatGPT sign-in, unless this user is known to be unaffected.
fn retirement(cx: &Context, name: &str, listed: Option<&Model>) -> Option<Date> {
    let facts = &cx.setup.facts;
    let retirement = cx.prices.retirement(name).filter(|retirement| retirement.confirmed)?;
    // A model in the account's own list is still available to that account.
    let is_on_account = listed.is_some() && matches!(facts.source, CatalogSource::Account(_));
    let uses_key = cx.settings.sign_in.unwrap_or(facts.sign_in) == SignIn::ApiKey;
    (cx.uses_openai() && !is_on_account && !uses_key).then_some(retirement.date)
}

/// Whether Codex once had a model that this catalog lacks.
fn has_left_catalog(cx: &Context, name: &str) -> bool {
    let was_shipped =
        || recorded::shipped(name).is_some_and(|(_, last)| last < *cx.release() && last < recorded::newest());
    !cx.setup.facts.has_providers_catalog()
        && (cx.prices.retirement(name).is_some_and(|retirement| retirement.confirmed) || was_shipped())
}

pub fn is_v1_subagent(cx: &Context, role: Role, model: &Model) -> bool {
    cx.setup.session.runtime == Runtime::V2
        && matches!(role, Role::Default | Role::Agent)
        && matches!(model.multi_agent_version, Some(Runtime::V1) | None)
}
