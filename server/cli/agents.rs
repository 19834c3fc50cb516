//! `agents`: the delegation tree.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::Style;
use anyhow::{Result, bail};

use super::args::{Common, TextOrJson, confirm};
use super::chain;
use super::format::confirmation;
use super::priced::{self, PricedRow};
use super::terminal::{self, RED, YELLOW};
use crate::apply::set::PARENT;
use crate::codex::{Runtime, tier};
use crate::reports::overview::{Overview, RunsOn};
use crate::scope::confirming::Confirmed;
use crate::scope::invocation::Invocation;
use crate::text::{about, list, plain};
use crate::workspace::missing_agent;

/// The efforts that cost the most.
const TOP_EFFORTS: [&str; 4] = ["xhigh", "max", "ultra", "persistent"];

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  codex-agents-lsp agents\n  codex-agents-lsp agents --explain reviewer\n  \
codex-agents-lsp agents --no-user-config --format json"
)]
pub struct Args {
    /// The folder that Codex is started in [default: the current one]
    dir: Option<PathBuf>,
    /// Show where each of this agent's settings comes from, or with `parent`, the parent's
    #[arg(long, value_name = "NAME")]
    explain: Option<String>,
    /// How to print them
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let mut invocation = args.common.start_for_files_in(args.dir.as_deref())?;
    if args.format == TextOrJson::Json {
        invocation.load_history();
    }
    let confirmed = confirm(&mut invocation);
    let view = invocation.view();
    let overview = Overview {
        confirmed: confirmed.is_ok(),
        not_confirmed_because: confirmed.clone().err(),
        ..Overview::of(view, view.setup())
    };
    match (&args.explain, args.format) {
        (Some(name), format) => explain(out, &invocation, overview, name, format)?,
        (None, TextOrJson::Json) => terminal::json(out, &overview)?,
        (None, TextOrJson::Text) => tree(out, &overview, &confirmed)?,
    }
    Ok(())
}

fn explain(
    out: &mut dyn Write,
    invocation: &Invocation,
    mut overview: Overview,
    name: &str,
    format: TextOrJson,
) -> Result<()> {
    let (view, setup) = (invocation.view(), invocation.view().setup());
    overview.agents.retain(|agent| agent.name == name);
    let others = missing_agent::unloaded(view, name);
    match &others[..] {
        _ if !overview.agents.is_empty() || name == PARENT => {}
        [] => bail!("{}", missing_agent::reason(view, name)),
        _ => bail!("{}", others.join(". ")),
    }
    match (format, overview.agents.first()) {
        (TextOrJson::Json, _) => terminal::json(out, &overview)?,
        (TextOrJson::Text, Some(agent)) => chain::explain_agent(out, setup, agent, &others)?,
        (TextOrJson::Text, None) => chain::explain_parent(out, setup, &overview)?,
    }
    Ok(())
}

fn tree(out: &mut dyn Write, overview: &Overview, confirmed: &Confirmed) -> io::Result<()> {
    let parent = &overview.parent;
    let ratio = parent.runs_on.price.as_ref().map(|_| 1.0);
    let refusal = (!overview.starts).then_some("won't start");
    let mut rows = vec![row(format!("parent ({})", parent.runtime.name()), &parent.runs_on, ratio, refusal)];
    let last = overview.agents.len() + overview.dropped.len();
    let branch =
        |place: usize, name: &str| format!("{} {}", if place == last { "└─" } else { "├─" }, plain(name));
    for agent in &overview.agents {
        let name = branch(rows.len(), &agent.name) + if agent.built_in { " (built in)" } else { "" };
        rows.push(row(name, &agent.runs_on, agent.price_multiple, (!agent.spawns).then_some("won't spawn")));
    }
    for agent in &overview.dropped {
        let name = branch(rows.len(), &agent.name);
        rows.push(PricedRow { name, remarks: vec!["dropped"], style: RED, ..PricedRow::default() });
    }
    priced::write(
        out,
        ["Agent", "Model", "Effort"],
        &rows,
        &[sentences(overview), vec![confirmation(confirmed)]].concat(),
        &overview.catalog,
    )
}

fn sentences(overview: &Overview) -> Vec<String> {
    let mut sentences = Vec::new();
    let reasons: BTreeSet<_> = overview.agents.iter().filter_map(|agent| agent.reason.as_deref()).collect();
    if !reasons.is_empty() {
        sentences.push(format!("Won't spawn: {}.", list(&reasons, "or")));
    }
    if !reasons.is_empty() || !overview.dropped.is_empty() {
        sentences.push("`codex-agents-lsp check` says what Codex refuses, and why.".to_owned());
    }
    let parent = &overview.parent.runs_on;
    if parent.tier_is_implicit {
        sentences.push(format!(
            "The {} tier is the default of {} in the terminal interface, and the prices include it. \
             `codex exec` uses the standard tier.",
            plain(tier::name(parent.tier.as_deref())),
            plain(&parent.model)
        ));
    }
    if overview.listing_tokens > 0 {
        let tokens = about(overview.listing_tokens);
        sentences.push(format!("Listing your agents adds {tokens} tokens to each of the parent's requests."));
    }
    let skipped = overview.untrusted.iter().map(|folder| terminal::path(folder.as_ref()));
    sentences.extend(skipped.map(|folder| format!("Codex skips {folder}: your config doesn't trust it.")));
    if has_top_effort(parent) || overview.agents.iter().any(|agent| has_top_effort(&agent.runs_on)) {
        sentences.push("▲ marks the efforts that cost the most.".to_owned());
    }
    sentences
}

fn has_top_effort(thread: &RunsOn) -> bool {
    thread.effort.as_deref().is_some_and(|effort| TOP_EFFORTS.contains(&effort))
}

fn row<'a>(name: String, thread: &'a RunsOn, ratio: Option<f64>, refusal: Option<&'a str>) -> PricedRow<'a> {
    let remarks = [
        thread.retired.then_some("retired"),
        (!thread.in_catalog && !thread.retired).then_some("unknown"),
        (thread.multi_agent_version == Some(Runtime::V1)).then_some("v1"),
        thread.tier.as_deref().map(|id| tier::name(Some(id))),
    ];
    let model = if thread.model.is_empty() { "?".to_owned() } else { plain(&thread.model) };
    let effort =
        plain(thread.effort.as_deref().unwrap_or("-")) + if has_top_effort(thread) { " ▲" } else { "" };
    PricedRow {
        name,
        details: Some([model, effort]),
        price: thread.price.as_ref(),
        ratio,
        remarks: refusal.map_or_else(|| remarks.into_iter().flatten().collect(), |refusal| vec![refusal]),
        style: match refusal {
            Some(_) => RED,
            None if thread.retired || !thread.in_catalog => YELLOW,
            None => Style::new(),
        },
    }
}
