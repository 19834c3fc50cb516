//! `models`: the catalog, with prices.

use std::io::Write;

use anyhow::{Result, bail};
use jiff::Timestamp;
use serde::Serialize;

use super::args::{Common, TextOrJson};
use super::priced;
use super::terminal::{self, DIM, YELLOW};
use crate::codex::{Model, Runtime, tier};
use crate::reports::overview::PriceRow;
use crate::text::plain;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  codex-agents-lsp models\n  codex-agents-lsp models --codex-version 0.146.0 --format json"
)]
pub struct Args {
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct ModelRow<'a> {
    slug: &'a str,
    multi_agent_version: Option<Runtime>,
    /// Whether `default_subagent_model` may name it. An agent file may name any model.
    can_be_default_subagent: bool,
    listed: bool,
    efforts: Vec<&'a str>,
    default_effort: Option<&'a str>,
    upgrade: Option<&'a str>,
    retired: Option<jiff::civil::Date>,
    /// The tier that a subagent on it gets here, which its price includes.
    tier: Option<String>,
    price: Option<PriceRow>,
    price_multiple: Option<f64>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let invocation = args.common.start_for_files_in(None)?;
    let (setup, prices) = (invocation.view().setup(), &invocation.view().prices);
    if setup.facts.catalog.models.is_empty() {
        bail!("there is no list of models to show: start Codex once, so that it fetches your provider's");
    }
    let (parent, spawns) = (setup.session.parent.model.value.as_str(), setup.session.tries_spawns());
    let mut models: Vec<&Model> = setup.facts.catalog.models.iter().collect();
    models.sort_by_key(|model| (!model.is_listed(), model.priority));
    let rows = models.into_iter().map(|model| {
        let subagent = setup.agent_on(None, &model.slug);
        let retirement = prices.retirement(&model.slug).filter(|retirement| retirement.confirmed);
        ModelRow {
            slug: &model.slug,
            multi_agent_version: model.multi_agent_version,
            can_be_default_subagent: spawns && setup.session.takes_as_default(model, &setup.facts.release),
            listed: model.is_listed(),
            efforts: model.efforts().collect(),
            default_effort: model.default_reasoning_level.as_deref(),
            upgrade: model.upgrade.as_ref().map(|upgrade| &*upgrade.model),
            retired: retirement.map(|retirement| retirement.date),
            tier: subagent.tier().map(str::to_owned),
            price: prices.paid(&subagent).as_ref().map(PriceRow::from),
            price_multiple: prices.ratio(&subagent, &setup.session.parent),
        }
    });
    let rows: Vec<ModelRow> = rows.collect();
    let catalog = setup.facts.describe_catalog(Timestamp::now());
    if args.format == TextOrJson::Json {
        let report = serde_json::json!({
            "codex_version": setup.facts.release,
            "catalog": catalog,
            "parent": parent,
            "models": rows,
        });
        return Ok(terminal::json(out, &report)?);
    }
    let mut sentences =
        vec![format!("The parent runs on {}{}.", plain(parent), setup.session.parent.tier_phrase())];
    if rows.iter().any(|row| row.tier.is_some()) {
        sentences.push("Each price is a subagent's, with the tier that it would inherit.".to_owned());
    }
    if spawns && rows.iter().any(|row| !row.can_be_default_subagent) {
        sentences
            .push("\"pinned\": only in an agent file's `model`, not as `default_subagent_model`.".to_owned());
    }
    let upgrade = |row: &ModelRow| Some(format!("{} → {}", plain(row.slug), plain(row.upgrade?)));
    let upgrades: Vec<_> = rows.iter().filter_map(upgrade).collect();
    if !upgrades.is_empty() {
        sentences.push(format!("Upgrades that Codex names: {}.", upgrades.join(", ")));
    }
    let rows: Vec<_> = rows.iter().map(|row| row.in_table(spawns)).collect();
    Ok(priced::write(out, ["Model", "Version", "Subagent"], &rows, &sentences, &catalog)?)
}

impl ModelRow<'_> {
    fn in_table(&self, parent_spawns: bool) -> priced::PricedRow<'_> {
        let subagent = match (self.can_be_default_subagent, parent_spawns) {
            (true, _) => "yes",
            (false, true) => "pinned",
            (false, false) => "no",
        };
        let (remark, style) = match (self.retired, self.listed) {
            (Some(_), _) => (Some("retired"), YELLOW),
            (None, false) => (Some("hidden"), DIM),
            (None, true) => (None, anstyle::Style::new()),
        };
        priced::PricedRow {
            name: plain(self.slug),
            details: Some(
                [self.multi_agent_version.map_or("none", Runtime::name), subagent].map(str::to_owned),
            ),
            price: self.price.as_ref(),
            ratio: self.price_multiple,
            remarks: remark.into_iter().chain(self.tier.as_deref().map(|id| tier::name(Some(id)))).collect(),
            style,
        }
    }
}
