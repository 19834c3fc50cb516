//! `models`: the catalog, with prices.

use std::io::Write;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::args::{Common, TextOrJson};
use super::session::Session;
use super::terminal::{self, DIM, bar, styled, table, write_table};
use crate::codex::{Model, Runtime};
use crate::overview::PriceRow;
use crate::pricing::{dollars, multiple};
use crate::words::{plain, printable};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  codex-agents-lsp models\n  codex-agents-lsp models --codex-version 0.146.0 --format json"
)]
pub struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    common: Common,
}

#[derive(Serialize)]
struct Row<'a> {
    slug: &'a str,
    multi_agent_version: Option<Runtime>,
    /// Whether `default_subagent_model` may name it. An agent file may name any model.
    can_be_default_subagent: bool,
    listed: bool,
    efforts: Vec<&'a str>,
    default_effort: Option<&'a str>,
    upgrade: Option<&'a str>,
    retired: Option<jiff::civil::Date>,
    price: Option<PriceRow>,
    price_multiple: Option<f64>,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let session = Session::in_folder(&args.common, None)?;
    let (setup, prices) = (session.view().setup(), &session.view().prices);
    let parent = setup.session.parent.model.value.as_str();
    let mut models: Vec<&Model> = setup.facts.catalog.models.iter().collect();
    models.sort_by_key(|model| (!model.is_listed(), model.priority));
    let rows = models.into_iter().map(|model| Row {
        slug: &model.slug,
        multi_agent_version: model.multi_agent_version,
        can_be_default_subagent: setup.session.tries_spawns()
            && setup.session.takes_as_default(model, &setup.facts.release),
        listed: model.is_listed(),
        efforts: model.efforts().collect(),
        default_effort: model.default_reasoning_level.as_deref(),
        upgrade: model.upgrade.as_ref().map(|upgrade| &*upgrade.model),
        retired: prices
            .retirement(&model.slug)
            .filter(|retirement| retirement.confirmed)
            .map(|retirement| retirement.date),
        price: prices.current(&model.slug).map(PriceRow::from),
        price_multiple: prices.ratio(&model.slug, parent),
    });
    let rows: Vec<Row> = rows.collect();
    let catalog = setup.facts.describe_catalog(Timestamp::now());
    if args.format == TextOrJson::Json {
        let report = serde_json::json!({ "codex_version": setup.facts.release, "catalog": catalog, "parent": parent, "models": rows });
        return Ok(terminal::json(out, &report)?);
    }
    let dearest = rows.iter().filter_map(|row| Some(row.price.as_ref()?.input)).fold(0.0, f64::max);
    let cells = |row: &Row| {
        let amount = |pick: fn(&PriceRow) -> f64| {
            row.price.as_ref().map_or("-".to_owned(), |price| dollars(pick(price)))
        };
        let remarks = [
            (row.slug == parent).then(|| "the parent".to_owned()),
            row.retired.map(|_| "retired".to_owned()),
            (!row.listed).then(|| "hidden".to_owned()),
            row.upgrade.map(|upgrade| format!("→ {upgrade}")),
        ];
        [
            plain(row.slug),
            row.multi_agent_version.map_or("none", Runtime::name).to_owned(),
            (if row.can_be_default_subagent {
                "yes"
            } else if setup.session.tries_spawns() {
                "pinned"
            } else {
                "no"
            })
            .to_owned(),
            amount(|price| price.input),
            amount(|price| price.output),
            row.price_multiple.map(multiple).unwrap_or_default(),
            bar(row.price.as_ref().map_or(0.0, |price| price.input), dearest),
            remarks.into_iter().flatten().collect::<Vec<_>>().join(", "),
        ]
    };
    let lines =
        table(&["Model", "Version", "Subagent", ">In", ">Out", ">Of parent", "", ""], rows.iter().map(cells));
    write_table(out, &lines, rows.iter().map(|row| if row.listed { anstyle::Style::new() } else { DIM }))?;
    writeln!(out)?;
    if setup.session.tries_spawns() && rows.iter().any(|row| !row.can_be_default_subagent) {
        writeln!(out, "\"pinned\": only in an agent file's `model`, not as `default_subagent_model`.")?;
    }
    let source = super::agents::price_sources(rows.iter().filter_map(|row| row.price.as_ref()));
    Ok(writeln!(out, "{}", styled(DIM, format!("Catalog: {}.\n{source}", printable(&catalog))))?)
}
