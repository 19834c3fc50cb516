//! What a hover says of a model or an agent. Lists and code spans are all that every editor shows well.

use jiff::Timestamp;

use crate::analysis::{Context, Role};
use crate::codex::roster::Definition;
use crate::codex::spawn::{Setting, Stage, Thread, runtime};
use crate::codex::{CatalogSource, Change, Model, Runtime, age};
use crate::pricing::{dollars, share};
use crate::reports::overview::{PriceRow, model_with_default};
use crate::text::{code, count, plain, sentence};
use crate::usage::AgentHistory;

/// Leaves a plain word as it is, and puts anything that could be read as Markdown in a code span.
fn markdown_safe(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphanumeric)
        && text.len() < 80
        && text.chars().all(|letter| letter.is_alphanumeric() || ".-".contains(letter));
    if is_plain && !text.starts_with("www.") { plain(text) } else { code(text) }
}

pub fn model(cx: &Context, name: &str, role: Role) -> String {
    let known = cx.catalog().lookup(name);
    let mut lines = vec![match known {
        Some(model) => {
            let (version, effect) = (model.version_name(), version_effect(cx, model, role));
            format!("`multi_agent_version`: **{version}**. {effect}")
        }
        None if lacks_catalog(cx) => "`multi_agent_version`: unknown.".to_owned(),
        None => "`multi_agent_version`: unknown. This model is not in the catalog.".to_owned(),
    }];
    lines.push(price(cx, &cx.thread_on(role, name), role == Role::Parent));
    if let Some(model) = known {
        let effort = |effort: &str| {
            markdown_safe(effort)
                + if Some(effort) == model.default_reasoning_level.as_deref() { " (default)" } else { "" }
        };
        let efforts = Vec::from_iter(model.efforts().map(effort)).join(", ");
        let successor = model.upgrade.as_ref().map(|next| format!(" Succeeded by {}.", code(&next.model)));
        lines.push(format!("Efforts: {efforts}.{}", successor.unwrap_or_default()));
        lines.extend((model.slug != name).then(|| format!("Codex treats it as {}.", code(&model.slug))));
    }
    lines.extend(cx.prices.retirement(name).map(|retirement| {
        format!(
            "{} for ChatGPT sign-in on {}.",
            if retirement.confirmed { "Retired" } else { "Reported, but not confirmed, as retired" },
            retirement.date
        )
    }));
    card(cx, name, &lines, name)
}

fn lacks_catalog(cx: &Context) -> bool {
    cx.setup.facts.source == CatalogSource::Unknown
}

/// What a model's `multi_agent_version` means for this role.
fn version_effect(cx: &Context, model: &Model, role: Role) -> String {
    let session = &cx.setup.session;
    let is_v2 = model.multi_agent_version == Some(Runtime::V2);
    let text = match (role, session.runtime) {
        (Role::Other, _) => "It makes no difference for this job.",
        (Role::Parent, _) => match runtime(&cx.setup.config, Some(model)) {
            Runtime::Disabled => "As the parent here, it has no subagents.",
            runtime => {
                return format!("As the parent here, it runs the {} runtime.", runtime.name().to_uppercase());
            }
        },
        _ if !session.tries_spawns() => "Your parent has no subagents, so nothing runs on it.",
        (Role::Default, _) if !session.takes_as_default(model, cx.release()) => {
            return format!(
                "Under your V2 parent, Codex {} rejects it as the default, so every spawn fails.",
                cx.release()
            );
        }
        (_, Runtime::V2) if is_v2 => "Runs under your V2 parent, and can spawn agents itself.",
        (_, Runtime::V2) if cx.has(Change::SpawnsV1Models) => {
            "Runs under your V2 parent, but can't spawn agents itself."
        }
        (_, Runtime::V2) => "Runs under your V2 parent from an agent file, but not as the default.",
        _ => "Your parent runs V1, which takes any model.",
    };
    text.to_owned()
}

fn price(cx: &Context, thread: &Thread, is_parent: bool) -> String {
    let Some(price) = cx.prices.paid(thread) else { return "There is no reported price.".to_owned() };
    let cached = price.cached.map(|cached| format!("{} cached, ", dollars(cached))).unwrap_or_default();
    let of_parent = cx.prices.ratio(thread, &cx.setup.session.parent).filter(|_| !is_parent);
    let compared = of_parent.map(|ratio| format!(": {} the parent's", share(ratio))).unwrap_or_default();
    let tier = thread.tier.as_ref().map(|_| format!(" at the {} tier", markdown_safe(thread.tier_name())));
    let origin = if thread.has_implicit_tier() {
        " The parent's model has that tier by default, except in `codex exec`."
    } else {
        ""
    };
    format!(
        "Reported price{}: {} in, {cached}{} out per million tokens{compared}.{origin}",
        tier.unwrap_or_default(),
        dollars(price.input),
        dollars(price.output)
    )
}

fn card(cx: &Context, title: &str, lines: &[String], priced_model: &str) -> String {
    let items: String = lines.iter().map(|line| format!("- {line}\n")).collect();
    let credit = cx.prices.current(priced_model).map(|price| PriceRow::from(price).credit());
    let prices = credit.map(|credit| format!(" Prices: {credit}.")).unwrap_or_default();
    let catalog = cx.setup.facts.describe_catalog(Timestamp::now());
    format!("**{}**\n{items}\nCatalog: {catalog}.{prices}", markdown_safe(title))
}

pub fn agent(cx: &Context, definition: &Definition) -> String {
    let agent = cx.setup.agent_of(definition);
    let (trouble, thread) = (agent.trouble(), agent.thread);
    let setting = |title: &str, setting: &Setting| {
        let from = match (&setting.place, model_with_default(cx.setup, &thread, setting)) {
            (Some(place), _) => code(&cx.setup.show_place(place)),
            (None, Some(model)) => format!("the default of {}", markdown_safe(model)),
            (None, None) => "Codex's default".to_owned(),
        };
        let joint = match (setting.step, &setting.place) {
            (Stage::Parent, Some(_)) => "inherited from the parent, set in ",
            (Stage::Parent, None) => "inherited from the parent, which uses ",
            (_, Some(_)) => "set in ",
            (_, None) => "",
        };
        format!("{title}: {}, {joint}{from}.", code(&setting.value))
    };
    let mut lines = vec![sentence(trouble.as_deref().unwrap_or("loads and spawns"))];
    lines.push(setting("Model", &thread.model));
    lines.extend(thread.effort.as_ref().map(|effort| setting("Effort", effort)));
    lines.push(thread.tier.as_ref().map_or("Tier: standard.".to_owned(), |tier| setting("Tier", tier)));
    lines.push(price(cx, &thread, false));
    let replaced = definition.replaces.map(|lower| cx.setup.roster.definitions[lower].place());
    lines.extend(
        replaced.map(|place| format!("It replaces the agent in {}.", code(&cx.setup.show_place(&place)))),
    );
    if !cx.has(Change::ForkTakesAgent) && cx.setup.session.runtime == Runtime::V2 {
        lines.push(format!(
            "On Codex {}, a full-history fork, which is the default, can't use this agent.",
            cx.release()
        ));
    }
    if let Some(history) = cx.history.of(&definition.name) {
        lines.extend(run_lines(history, &thread.model.value));
    }
    card(cx, &definition.name, &lines, &thread.model.value)
}

fn run_lines(history: &AgentHistory, model: &str) -> Vec<String> {
    let last = history.last.iter().take(3).map(|run| {
        let cost = run.cost.map(|cost| format!(", about {}", dollars(cost))).unwrap_or_default();
        format!("Ran {} on {}{cost}.", age(run.started, Timestamp::now()), code(&run.model))
    });
    std::iter::once(format!("So far: {}.", run_summary(history, model))).chain(last).collect()
}

/// `3 runs, median $0.12`. The median is that of the runs on `model`.
pub fn run_summary(history: &AgentHistory, model: &str) -> String {
    let (runs, medians) = (count(history.runs, "run"), &history.median_cost_by_model);
    match medians.get(model).map(|&cost| dollars(cost)) {
        Some(median) if medians.len() == 1 => format!("{runs}, median {median}"),
        Some(median) => format!("{runs}, median {median} on this model"),
        None if medians.is_empty() => runs,
        None => format!("{runs}, no cost yet on this model"),
    }
}

/// `$0.20 in, $1.20 out`, or `fast · $0.40 in, $2.40 out`.
pub fn short_price(cx: &Context, thread: &Thread) -> String {
    let tier = thread.tier.as_ref().map(|_| plain(thread.tier_name()) + " · ").unwrap_or_default();
    let price = cx.prices.paid(thread).map_or("no reported price".to_owned(), |price| {
        format!("{} in, {} out", dollars(price.input), dollars(price.output))
    });
    tier + &price
}

/// `v1 · $0.20 in, $1.20 out`.
pub fn short_model(cx: &Context, model: &str, role: Role) -> String {
    let version = match cx.catalog().lookup(model) {
        Some(known) if known.multi_agent_version.is_none() => "no version",
        Some(known) => known.version_name(),
        None if lacks_catalog(cx) => "version unknown",
        None => "not in the catalog",
    };
    format!("{version} · {}", short_price(cx, &cx.thread_on(role, model)))
}

#[cfg(test)]
mod tests {
    use crate::analysis::Role;
    use crate::testing::Fixture;

    #[test]
    fn a_models_card_has_the_price_that_its_role_would_pay() {
        Fixture::new("# .codex/config.toml\nmodel = 'gpt-6.2-sol'$0").at_cursor(|cx, _| {
            let [parent, child] =
                [Role::Parent, Role::Default].map(|role| super::model(cx, "gpt-6-sol", role));
            assert!(parent.contains("price at the fast tier: $4 in, $0.40 cached, $20 out"), "{parent}");
            assert!(parent.contains("except in `codex exec`"), "{parent}");
            assert!(child.contains("Reported price: $2 in, $0.20 cached, $10 out"), "{child}");
        });
    }
}
