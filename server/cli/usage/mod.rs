//! `usage`: what each agent really ran on and cost.

mod csv;
mod text;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use clap::ValueEnum;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use jiff::civil::Date;
use jiff::{Span, Timestamp};
use serde::Serialize;

use super::args::Common;
use super::terminal::{self, say};
use crate::codex::{Model, Runtime};
use crate::core::session::existing;
use crate::host::{self, Environment};
use crate::pricing::day_of;
use crate::text::count;
use crate::usage::{self, AgentUsage, DayUsage, Period, Scan, ScanOptions, Sum, TaskUsage};
use crate::workspace::View;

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
    /// Count from this day on (UTC): 2026-12-01, or 7d for a week ago
    #[arg(long, value_name = "DAY", value_parser = day)]
    since: Option<Date>,
    /// Count up to and including this day, written the same way
    #[arg(long, value_name = "DAY", value_parser = day)]
    until: Option<Date>,
    /// A task is a session with all that it delegated
    #[arg(long, value_enum, default_value_t)]
    by: By,
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Leave out the CSV header, to append to another file
    #[arg(long)]
    no_header: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum By {
    #[default]
    Agent,
    Task,
    Day,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Csv,
}

#[derive(Serialize)]
struct UsageReport<'a> {
    project: Option<String>,
    since: Option<Date>,
    until: Option<Date>,
    period: Option<Period>,
    costs_are: &'a str,
    prices_seen: Option<Date>,
    total: Sum,
    agents: Vec<AgentUsage>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tasks: Option<Vec<TaskUsage>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    days: Option<Vec<DayUsage>>,
    rollouts: usize,
    skipped_lines: u64,
    unreadable_files: usize,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    if let Some((since, until)) = args.since.zip(args.until).filter(|(since, until)| since > until) {
        bail!("--since {since} is after --until {until}");
    }
    let folder = existing(args.dir.as_deref().unwrap_or(Path::new(".")))?;
    let session = args.common.session_in(Some(&folder))?;
    let (view, prices) = (session.view(), &session.view().prices);
    let project = (!args.all).then(|| view.project().unwrap_or(&folder));
    let options = ScanOptions { project, since: args.since, until: args.until, ..ScanOptions::default() };
    let scan = scan_with_progress(&session.environment, options)?;
    note_omissions(&scan, &session.environment);

    let total = Sum::of(scan.threads.iter().flat_map(|thread| &thread.spends), prices);
    let report = UsageReport {
        project: project.map(|project| project.to_string_lossy().into_owned()),
        since: args.since,
        until: args.until,
        period: Period::of(&scan.threads),
        costs_are: "estimates at reported API prices",
        prices_seen: prices.last_seen(),
        total,
        agents: usage::by_agent(&scan.threads, &total, prices, &usable_models(view)),
        tasks: (args.by == By::Task).then(|| usage::by_task(&scan.threads, &total, prices)),
        days: (args.by == By::Day).then(|| usage::by_day(&scan.threads, &total, prices)),
        rollouts: scan.rollouts,
        skipped_lines: scan.skipped_lines,
        unreadable_files: scan.unreadable,
    };
    match (args.format, &report.tasks, &report.days) {
        (Format::Text, ..) => text::write(out, &report)?,
        (Format::Json, ..) => terminal::json(out, &report)?,
        (Format::Csv, Some(tasks), _) => csv::tasks(out, tasks, !args.no_header)?,
        (Format::Csv, _, Some(days)) => csv::days(out, days, !args.no_header)?,
        (Format::Csv, ..) => csv::runs(out, &scan.threads, &total, prices, !args.no_header)?,
    }
    Ok(())
}

fn scan_with_progress(environment: &Environment, options: ScanOptions) -> Result<Scan> {
    let style = ProgressStyle::with_template("Reading rollouts {bar} {pos}/{len}")?;
    let bar = ProgressBar::no_length().with_style(style).with_finish(ProgressFinish::AndClear);
    Ok(usage::scan(environment, options, &|rollouts| {
        bar.set_length(rollouts as u64);
        bar.inc(1);
    }))
}

fn note_omissions(scan: &Scan, environment: &Environment) {
    if scan.skipped_lines > 0 {
        say(
            "note",
            &format!("skipped {}: cut off, corrupt or too long", count(scan.skipped_lines as usize, "line")),
        );
    }
    if scan.unreadable > 0 {
        say("note", &format!("could not read {} among the rollouts", count(scan.unreadable, "path")));
    }
    if let Err(error) = host::prices::fetched(environment) {
        say("note", &format!("these are the built-in prices: {error:#}"));
    }
}

/// The current models that an agent file could pin.
fn usable_models(view: &View) -> Vec<&str> {
    let is_usable = |model: &&Model| {
        let is_retired = view.prices.retirement(&model.slug).is_some_and(|retirement| retirement.confirmed);
        model.is_listed()
            && model.upgrade.is_none()
            && !is_retired
            && model.multi_agent_version != Some(Runtime::Disabled)
    };
    let models = view.setup().facts.catalog.models.iter().filter(|_| view.setup().uses_openai());
    models.filter(is_usable).map(|model| model.slug.as_str()).collect()
}

fn day(text: &str) -> Result<Date, &'static str> {
    let ago = || {
        let days: u32 = text.strip_suffix('d')?.parse().ok()?;
        day_of(Timestamp::now()).checked_sub(Span::new().try_days(days).ok()?).ok()
    };
    text.parse().ok().or_else(ago).ok_or("write a day like 2026-12-01, or a number of days ago like 7d")
}
