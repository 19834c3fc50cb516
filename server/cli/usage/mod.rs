//! `usage`: what each agent really ran on and cost, and what would save most.

mod csv;
mod limits;
mod moment;
mod savings;
mod text;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail, ensure};
use clap::ValueEnum;
use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use super::args::Common;
use super::terminal::{self, say};
use crate::analysis::Role;
use crate::codex::Trust;
use crate::codex::disk::relative;
use crate::fixes::pin;
use crate::host::Environment;
use crate::savings::{UnusedAgents, WindowWorkload, Workload, steps};
use crate::scope::invocation::{Invocation, existing};
use crate::scope::repository_of;
use crate::text::{count, printable};
use crate::usage::{self, AgentUsage, DayUsage, LimitUsage, Period, Scan, ScanOptions, Sum, TaskUsage};
use moment::Moment;
use savings::Saving;

pub(super) const MAY_DO_WORSE: &str = "Another model may need more tokens, or do worse.";

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  codex-agents-lsp usage\n  codex-agents-lsp usage --by task --since 7d\n  \
codex-agents-lsp usage --all --format csv --no-header >> team.csv"
)]
pub struct Args {
    /// A folder of the project [default: the current one]
    dir: Option<PathBuf>,
    /// Count every project
    #[arg(long, conflicts_with = "dir")]
    all: bool,
    /// Count from then on (UTC): 2026-12-01, 2026-12-01T14:30, 14:30 today, or 7d or 5h ago
    #[arg(long, value_name = "WHEN")]
    since: Option<Moment>,
    /// Count up to then, written the same way. A day is included whole
    #[arg(long, value_name = "WHEN")]
    until: Option<Moment>,
    /// How to group the runs. A task is a session with all that it delegated
    #[arg(long, value_enum, default_value_t)]
    by: Grouping,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: UsageFormat,
    /// Leave out the CSV header, to append to another file
    #[arg(long)]
    no_header: bool,
    /// Print only the files of the project's agents that never ran, one a line
    #[arg(long, conflicts_with_all = ["all", "by", "format"])]
    unused: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Grouping {
    #[default]
    Agent,
    Task,
    Day,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum UsageFormat {
    #[default]
    Text,
    Json,
    Csv,
}

#[derive(Serialize)]
struct UsageReport<'a> {
    project: Option<String>,
    since: Option<Moment>,
    until: Option<Moment>,
    /// The plan's limits, which cover the whole account whatever the period.
    limits: Vec<LimitUsage>,
    period: Option<Period>,
    costs_are: &'a str,
    prices_seen: Option<Date>,
    total: Sum,
    /// The same tokens under today's files, at today's prices.
    projected: Sum,
    agents: Vec<AgentUsage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tasks: Option<Vec<TaskUsage>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    days: Option<Vec<DayUsage>>,
    savings: Vec<Saving>,
    savings_caveat: String,
    /// Whether the caveat also has a doubt about the provider, which is shown even with no savings.
    #[serde(skip)]
    doubts_provider: bool,
    rollouts: usize,
    skipped_lines: u64,
    unreadable_files: usize,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    if let Some((since, until)) =
        args.since.zip(args.until).filter(|(since, until)| since.start() >= until.end())
    {
        bail!("--since {since} is after --until {until}");
    }
    let folder = existing(args.dir.as_deref().unwrap_or(Path::new(".")))?;
    let mut invocation = args.common.start_in(Some(&folder))?;
    let prices = &*invocation.view().prices.clone();
    let project = (!args.all).then(|| invocation.view().project().unwrap_or(&folder).to_owned());
    let options = ScanOptions {
        project: project.as_deref(),
        since: args.since.map(Moment::start),
        before: args.until.map(Moment::end),
        with_limits: args.format != UsageFormat::Csv && !args.unused,
        ..ScanOptions::default()
    };
    let scan = scan_with_progress(&invocation.environment, options);
    note_omissions(&scan);
    let threads = &scan.threads;
    let total = Sum::of(threads.iter().flat_map(|thread| &thread.spends), prices);
    let tasks = (args.by == Grouping::Task).then(|| usage::by_task(threads, &total, prices));
    let days = (args.by == Grouping::Day).then(|| usage::by_day(threads, &total, prices));
    if args.format == UsageFormat::Csv {
        return match (tasks, days) {
            (Some(tasks), _) => csv::tasks(out, &tasks, !args.no_header),
            (_, Some(days)) => csv::days(out, &days, !args.no_header),
            _ => csv::runs(out, threads, &total, prices, !args.no_header),
        };
    }

    let workload = Workload::load(&mut invocation.workspace, &folder, threads);
    let repository =
        project.as_deref().filter(|&root| repository_of(&invocation.workspace.disk, root) == Some(root));
    let setup = invocation.view().setup();
    let unused = repository
        .map(|root| (UnusedAgents::find(&invocation.workspace, setup, threads, &workload, prices), root));
    if args.unused {
        ensure!(!threads.is_empty(), "there are no runs on record, so no agent can be called unused");
        return write_unused(out, unused.context("this folder is in no git repository")?);
    }
    let projection = workload.projection(&invocation.workspace, prices);
    let mut agents = usage::by_agent(threads, &total, prices, &usable_models(&invocation));
    for agent in &mut agents {
        agent.projected_cost_usd = projection.agents.get(&agent.name).and_then(Sum::whole_cost);
    }
    let limits = usage::by_limit(&scan.metered, prices, Timestamp::now());
    let window = limits.iter().find(|it| it.points_per_dollar > 0.0 && !it.project_threads.is_empty());
    let window = window.map(|limit| WindowWorkload::load(&mut invocation.workspace, &folder, limit, prices));
    let steps = steps(&mut invocation.workspace, &workload, &projection, window.as_ref(), prices);
    let doubt =
        invocation.view().with_context(&invocation.workspace.disk, Trust::AsCodexDoes, pin::provider_doubt);
    let report = UsageReport {
        project: project.as_ref().map(|project| project.to_string_lossy().into_owned()),
        since: args.since,
        until: args.until,
        limits,
        period: Period::of(threads),
        costs_are: "estimates at reported API prices",
        prices_seen: prices.last_seen(),
        total,
        projected: projection.total,
        agents,
        tasks,
        days,
        savings: savings::ranked(args, steps, unused, projection.total.cost_usd.unwrap_or_default()),
        doubts_provider: doubt.is_some(),
        savings_caveat: doubt
            .map_or(MAY_DO_WORSE.to_owned(), |doubt| format!("{MAY_DO_WORSE} Note that {doubt}.")),
        rollouts: scan.rollouts,
        skipped_lines: scan.skipped_lines,
        unreadable_files: scan.unreadable,
    };
    match args.format {
        UsageFormat::Json => terminal::json(out, &report)?,
        _ => text::write(out, &report)?,
    }
    Ok(())
}

fn write_unused(out: &mut dyn Write, (unused, root): (UnusedAgents, &Path)) -> Result<()> {
    Ok(unused.files.iter().try_for_each(|file| writeln!(out, "{}", printable(&relative(file, root))))?)
}

pub(super) fn scan_with_progress(environment: &Environment, options: ScanOptions) -> Scan {
    terminal::with_progress("Reading rollouts", |progress| usage::scan(environment, options, progress))
}

fn note_omissions(scan: &Scan) {
    if scan.skipped_lines > 0 {
        say(
            "note",
            &format!("skipped {}: cut off, corrupt or too long", count(scan.skipped_lines as usize, "line")),
        );
    }
    if scan.unreadable > 0 {
        say("note", &format!("could not read {} among the rollouts", count(scan.unreadable, "path")));
    }
}

/// The current models that an agent file could pin.
fn usable_models(invocation: &Invocation) -> Vec<String> {
    invocation.view().with_context(&invocation.workspace.disk, Trust::AsCodexDoes, |cx| {
        let models = pin::choices(cx, Role::Agent).into_iter().map(|choice| choice.model);
        models.filter(|model| model.upgrade.is_none()).map(|model| model.slug.clone()).collect()
    })
}
