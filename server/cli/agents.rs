//! `agents`: the delegation tree.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::path::PathBuf;

use anstyle::Style;
use anyhow::{Result, bail};

use super::args::{Common, TextOrJson};
use super::session::Session;
use super::terminal::{self, DIM, RED, YELLOW, bar, styled, table, write_table};
use crate::codex::spawn::is_fast;
use crate::overview::{Overview, PriceRow, RunsOn};
use crate::pricing::{dollars, multiple};
use crate::words::{code, list, nearest, plain, printable};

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
    /// Show where each of this agent's settings comes from
    #[arg(long, value_name = "NAME")]
    explain: Option<String>,
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let mut session = Session::in_folder(&args.common, args.dir.as_deref())?;
    if args.format == TextOrJson::Json {
        session.load_history();
    }
    let view = session.view();
    let mut overview = Overview::of(view, view.setup());
    if let Some(name) = &args.explain {
        let meant = nearest(name, overview.agents.iter().map(|agent| &*agent.name)).map(code);
        overview.agents.retain(|agent| agent.name == *name);
        match meant {
            _ if !overview.agents.is_empty() => {}
            _ if overview.dropped.iter().any(|agent| agent.name == *name) => {
                bail!("Codex drops {}: `check` says why", code(name))
            }
            Some(meant) => bail!("there is no agent {} here: did you mean {meant}?", code(name)),
            None => bail!("there is no agent {} here", code(name)),
        }
    }
    match (args.format, &args.explain) {
        (TextOrJson::Json, _) => terminal::json(out, &overview)?,
        (TextOrJson::Text, Some(_)) => super::chain::explain(out, view.setup(), &overview.agents[0])?,
        (TextOrJson::Text, None) => tree(out, &overview)?,
    }
    Ok(())
}

fn tree(out: &mut dyn Write, overview: &Overview) -> io::Result<()> {
    let parent = &overview.parent;
    let threads =
        || std::iter::once(&parent.runs_on).chain(overview.agents.iter().map(|agent| &agent.runs_on));
    let dearest = overview.agents.iter().filter_map(|agent| agent.price_multiple).fold(1.0, f64::max);
    let mut rows = vec![cells(
        format!("parent ({})", parent.runtime.name()),
        &parent.runs_on,
        parent.runs_on.price.as_ref().map(|_| 1.0),
        dearest,
    )];
    let mut styles = vec![style(&parent.runs_on, overview.starts)];
    let last = overview.agents.len() + overview.dropped.len();
    let branch = |place: usize| if place == last { "└─" } else { "├─" };
    for agent in &overview.agents {
        let name = format!(
            "{} {}{}",
            branch(rows.len()),
            plain(&agent.name),
            if agent.built_in { " (built in)" } else { "" }
        );
        let mut row = cells(name, &agent.runs_on, agent.price_multiple, dearest);
        if !agent.spawns {
            row[6] = "won't spawn".to_owned();
        }
        rows.push(row);
        styles.push(style(&agent.runs_on, agent.spawns));
    }
    for agent in &overview.dropped {
        let mut row: [String; 7] = Default::default();
        (row[0], row[1]) = (format!("{} {}", branch(rows.len()), plain(&agent.name)), "dropped".to_owned());
        rows.push(row);
        styles.push(RED);
    }
    write_table(out, &fitted(rows), styles)?;
    writeln!(out)?;
    let reasons: BTreeSet<_> = overview.agents.iter().filter_map(|agent| agent.reason).collect();
    if !reasons.is_empty() {
        writeln!(out, "Won't spawn: {}.", list(reasons, "or"))?;
    }
    if !overview.starts || !overview.dropped.is_empty() {
        writeln!(out, "`codex-agents-lsp check` says what Codex refuses, and why.")?;
    }
    for folder in &overview.untrusted {
        writeln!(
            out,
            "Codex skips {}: your config doesn't trust it.",
            printable(&terminal::path(folder.as_ref()))
        )?;
    }
    let marks =
        if threads().any(has_top_effort) { "▲ marks the efforts that cost the most.\n" } else { "" };
    let prices = price_sources(threads().filter_map(|thread| thread.price.as_ref()));
    writeln!(out, "{}", styled(DIM, format!("{marks}Catalog: {}.\n{prices}", printable(&overview.catalog))))
}

fn has_top_effort(thread: &RunsOn) -> bool {
    thread.effort.as_deref().is_some_and(|effort| TOP_EFFORTS.contains(&effort))
}

fn style(thread: &RunsOn, runs: bool) -> Style {
    match runs {
        false => RED,
        true if thread.retired || !thread.in_catalog => YELLOW,
        true => Style::new(),
    }
}

fn cells(name: String, thread: &RunsOn, of_parent: Option<f64>, dearest: f64) -> [String; 7] {
    let remarks = [
        (thread.retired, "retired"),
        (!thread.in_catalog && !thread.retired, "unknown"),
        (thread.multi_agent_version == Some(crate::codex::Runtime::V1), "v1"),
        (thread.tier.as_deref().is_some_and(is_fast), "fast"),
    ];
    [
        name,
        plain(&thread.model),
        plain(thread.effort.as_deref().unwrap_or("-")) + if has_top_effort(thread) { " ▲" } else { "" },
        thread.price.as_ref().map_or("no price".to_owned(), |price| {
            format!("{}/{}", dollars(price.input), dollars(price.output))
        }),
        of_parent.map(multiple).unwrap_or_default(),
        bar(of_parent.unwrap_or(0.0), dearest),
        remarks.iter().filter(|(holds, _)| *holds).map(|&(_, remark)| remark).collect::<Vec<_>>().join(", "),
    ]
}

/// Where the terminal is too narrow, long names are cut, and then the bars go.
fn fitted(mut rows: Vec<[String; 7]>) -> Vec<String> {
    const SHORTEST_NAME: usize = 20;
    let render = |rows: &[[String; 7]]| {
        table(&["Agent", "Model", "Effort", ">In/out", "", "", ""], rows.iter().cloned())
    };
    let widest = |lines: &[String]| lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
    let lines = render(&rows);
    let excess = widest(&lines).saturating_sub(terminal::width());
    if excess == 0 {
        return lines;
    }
    let longest = rows.iter().map(|row| row[0].chars().count()).max().unwrap_or(0);
    let bars = if longest < SHORTEST_NAME + excess {
        rows.iter_mut().map(|row| std::mem::take(&mut row[5]).chars().count()).max()
    } else {
        None
    };
    let allowed = (longest + bars.unwrap_or(0)).saturating_sub(excess).max(SHORTEST_NAME);
    for row in rows.iter_mut().filter(|row| row[0].chars().count() > allowed) {
        row[0] = row[0].chars().take(allowed - 1).chain(['…']).collect();
    }
    render(&rows)
}

pub fn price_sources<'a>(prices: impl Iterator<Item = &'a PriceRow>) -> String {
    let sources: BTreeSet<String> = prices.map(PriceRow::credit).collect();
    match sources.is_empty() {
        true => "No prices are reported for these models.".to_owned(),
        false => {
            format!("Reported prices per million tokens: {}.", printable(&Vec::from_iter(sources).join("; ")))
        }
    }
}
