//! Edits that choose what an agent runs on: its own model and effort, or the defaults for all.

use std::sync::Arc;

use super::choice::{candidates, has_effort, nearest_effort, price_remark, release_remark};
use super::{Fix, titled};
use crate::analysis::{Context, Role, Subject, policy};
use crate::codex::disk::{File, Kind, relative};
use crate::codex::layers::{Layer, LayerKind};
use crate::codex::roster::Definition;
use crate::codex::spawn::{DEFAULT_EFFORT, DEFAULT_MODEL, EFFORT, MODEL, Thread};
use crate::codex::{CatalogSource, Model};
use crate::pricing::Price;
use crate::syntax::{Document, Edit, difference, quoted};
use crate::text::{code, list, plain};

/// The model and effort to write. `None` leaves one as it is, except for an effort that the new model doesn't support.
#[derive(Clone, Copy, Default)]
pub struct Pin<'a> {
    pub model: Option<&'a str>,
    pub effort: Option<&'a str>,
}

/// A key, and the string that it is given.
pub type Assignment = (&'static [&'static str], String);

/// A model that could be picked, and the thread that would run on it.
pub struct Choice<'a> {
    pub model: &'a Model,
    pub thread: Thread,
    /// The price at the thread's tier.
    pub price: Option<Price>,
}

/// The models that the policy allows for a role. Models with no upgrade come first. Within each group the cheapest is
/// first, and those with no price are last.
pub fn choices<'a>(cx: &Context<'a>, role: Role) -> Vec<Choice<'a>> {
    let choice = |model: &'a Model| {
        let thread = cx.thread_on(role, &model.slug);
        (role == Role::Parent || policy::allows_model(cx, &thread)).then(|| Choice {
            model,
            price: cx.prices.paid(&thread),
            thread,
        })
    };
    let mut choices: Vec<_> = candidates(cx, role)
        .filter(|_| cx.catalog_lists_provider() || serves_openai_names(cx))
        .filter_map(choice)
        .collect();
    let output = |choice: &Choice| choice.price.as_ref().map_or(f64::INFINITY, |price| price.output);
    choices.sort_by(|a, b| {
        let by_age = a.model.upgrade.is_some().cmp(&b.model.upgrade.is_some());
        by_age.then(output(a).total_cmp(&output(b))).then(a.model.priority.cmp(&b.model.priority))
    });
    choices
}

/// Whether the parent runs on one of the catalog's models. A gateway that serves one may well serve the others.
fn serves_openai_names(cx: &Context) -> bool {
    let is_known = cx.setup.facts.source != CatalogSource::Unknown;
    is_known && cx.catalog().get(&cx.setup.session.parent.model.value).is_some()
}

/// A caveat to show with `choices`, where the catalog doesn't list the provider's models.
pub fn provider_doubt(cx: &Context) -> Option<&'static str> {
    (!cx.catalog_lists_provider()).then(|| match serves_openai_names(cx) {
        true => "your provider may not serve every model of OpenAI's, or at its prices: `probe --live` tries one",
        false => "no other model can be named, since your provider's are not listed: `model_catalog_json` lists them",
    })
}

/// The context of the file that an agent's settings come from, or `cx` if the agent has no such file.
pub fn context_of<'a>(cx: &Context<'a>, definition: &'a Definition) -> Context<'a> {
    definition.settings.as_deref().map_or(*cx, |file| cx.on(Subject::Agent(definition, file)))
}

/// Pins an agent in the file that its settings come from. An agent that is only an `[agents.NAME]` table gets a new
/// file.
pub fn agent(cx: &Context, definition: &Definition, pin: Pin) -> Option<Fix> {
    let model = pin.model.map_or_else(|| plain(&cx.setup.spawn(Some(definition)).model.value), plain);
    agent_with_headline(cx, definition, pin, format!("Pin {} to {model}", plain(&definition.name)))
}

/// Like `agent`, with a title that starts with `headline` and then lists what changes.
pub fn agent_with_headline(cx: &Context, definition: &Definition, pin: Pin, headline: String) -> Option<Fix> {
    let now = cx.setup.spawn(Some(definition));
    let then = pin.model.map_or_else(|| now.clone(), |model| cx.setup.agent_on(Some(definition), model));
    let assignments = agent_assignments(cx, &then, pin);
    let effort = assignments.iter().find(|(key, _)| *key == EFFORT).map(|(_, effort)| effort);
    let effort = effort.map(|effort| format!("effort becomes {}", plain(effort)));
    let title =
        titled(headline, [price_remark(cx, &then, &now), release_remark(cx, &then.model.value), effort]);
    match &definition.settings {
        Some(agent) => assign(title, &agent.file, &assignments),
        None => in_new_file(cx, definition, title, &assignments),
    }
}

/// The keys to set in an agent file. `then` is the agent's thread on the new model.
pub fn agent_assignments(cx: &Context, then: &Thread, pin: Pin) -> Vec<Assignment> {
    let supported = || {
        let effort = supported_effort(cx, pin.model?, then.effort()?)?;
        (Some(effort) != then.effort()).then_some(effort)
    };
    assignments([(&MODEL, pin.model), (&EFFORT, pin.effort.or_else(supported))])
}

/// The keys to set under `[agents]`. A default model resets every inherited effort to its own, even for agents that pin
/// a model, so this also writes down the effort that they have now.
pub fn default_assignments(cx: &Context, pin: Pin) -> Vec<Assignment> {
    let kept = || {
        let (now, then) = (cx.setup.spawn(None), cx.thread_on(Role::Default, pin.model?));
        let effort = supported_effort(cx, pin.model?, now.effort()?)?;
        (Some(effort) != then.effort() && policy::allows_effort(cx, effort)).then_some(effort)
    };
    assignments([(&DEFAULT_MODEL, pin.model), (&DEFAULT_EFFORT, pin.effort.or_else(kept))])
}

fn assignments(values: [(&'static [&'static str], Option<&str>); 2]) -> Vec<Assignment> {
    values.into_iter().filter_map(|(key, value)| Some((key, value?.to_owned()))).collect()
}

/// `` `model = "gpt-6-luna"` and `model_reasoning_effort = "low"` ``
pub fn describe(assignments: &[Assignment]) -> String {
    let pair = |(key, value): &Assignment| Some(code(&format!("{} = {}", key.last()?, quoted(value))));
    list(assignments.iter().filter_map(pair), "and")
}

/// `effort` if the model supports it, or else the model's nearest effort.
fn supported_effort<'a>(cx: &Context<'a>, model: &str, effort: &str) -> Option<&'a str> {
    let model = cx.catalog().lookup(model)?;
    let same = model.efforts().find(|own| *own == effort && has_effort(cx, &model.slug, effort));
    same.or_else(|| nearest_effort(cx, model, effort))
}

/// The config of a layer, which may not exist yet. `None` where it is not the user's to write.
pub fn config_of(cx: &Context, layer: &Layer) -> Option<Arc<File>> {
    (layer.is_editable() && layer.kind != LayerKind::Collection)
        .then(|| layer.config.clone().unwrap_or_else(|| cx.disk.blank(&layer.config_path)))
}

/// A fix that sets these keys. `None` where the file has a syntax error, or another kind of value is in a key's way.
pub fn assign(title: String, file: &Arc<File>, assignments: &[Assignment]) -> Option<Fix> {
    if assignments.is_empty() || file.is_malformed() || !file.is_fully_read() {
        return None;
    }
    // One at a time, because two new keys may need the same new table.
    let mut text = file.document.text.to_string();
    for (key, value) in assignments {
        text = crate::syntax::apply(&text, &[put(&Document::parse(text.clone()), key, value)?])?;
    }
    Some(Fix::new(title, file, difference(&file.document.text, &text)))
}

/// A new model or effort goes where a reader looks for it, and not below pages of instructions.
fn put(document: &Document, key: &[&str], value: &str) -> Option<Edit> {
    let neighbour = ["model", "description", "name"].into_iter().find_map(|key| document.root.get(key));
    match (key, neighbour) {
        ([name], Some(_)) if document.root.get(name).is_none() => {
            Some(document.insert_near_top(name, value, neighbour))
        }
        _ => document.put_string(key, value),
    }
}

fn in_new_file(
    cx: &Context,
    definition: &Definition,
    title: String,
    assignments: &[Assignment],
) -> Option<Fix> {
    let table = definition.declaration.as_ref()?;
    let stem = definition.name.replace(|letter: char| !letter.is_alphanumeric() && letter != '_', "-");
    let path = table.config.folder().join("agents").join(format!("{stem}.toml"));
    if cx.disk.node(&path).kind != Kind::Missing {
        return None;
    }
    let key = ["agents", &table.entry.key, "config_file"];
    let link = table.config.document.put_string(&key, &relative(&path, table.config.folder()))?;
    Some(assign(title, &cx.disk.blank(&path), assignments)?.and(&table.config, [link]))
}
