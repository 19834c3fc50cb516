//! Usage as rows that add up, so that the files of a team can be joined.

use std::io::Write;
use std::path::Path;

use anyhow::Result;

use crate::pricing::Prices;
use crate::text::printable;
use crate::usage::{self, DayUsage, RecordedThread, Sum, TaskUsage};

const RUN: &str = "day,folder,task,run,agent,model,effort,tier,runtime,refused";
const TASK: &str =
    "started,folder,task,children,parent_cost_usd,parent_share,children_cost_usd,children_share";
const DAY: &str = "day,runs";
const SUM: &str = "requests,input_tokens,cached_input_tokens,cache_write_tokens,output_tokens,unpriced_tokens,cost_usd,share";

/// A row for each run's requests that share a day and settings, and one for each refused spawn.
pub fn runs(
    out: &mut dyn Write,
    threads: &[RecordedThread],
    total: &Sum,
    prices: &Prices,
    header: bool,
) -> Result<()> {
    let mut rows = writer(out, RUN, header)?;
    for (thread, task) in threads.iter().zip(usage::roots(threads)) {
        let (folder, agent) = (folder(thread.cwd.as_deref()), thread.kind.name());
        for spend in &thread.spends {
            let (settings, sum) = (&spend.settings, Sum::of([spend], prices));
            let [model, effort, tier] = [&settings.model, &settings.effort, &settings.tier]
                .map(|word| word.as_deref().unwrap_or_default());
            let runtime = settings.runtime.map_or("", |runtime| runtime.name());
            let cells =
                [&spend.day.to_string(), &folder, task, &thread.id, &agent, model, effort, tier, runtime, ""];
            rows.write_record(cells.map(text).into_iter().chain(figures(&sum, sum.share_of(total))))?;
        }
        for refusal in &thread.refusals {
            let cells = [
                &refusal.day().to_string(),
                &folder,
                task,
                "",
                &refusal.agent,
                "",
                "",
                "",
                "",
                &refusal.reason,
            ];
            rows.write_record(cells.map(text).into_iter().chain(figures(&Sum::default(), None)))?;
        }
    }
    Ok(rows.flush()?)
}

pub fn tasks(out: &mut dyn Write, tasks: &[TaskUsage], header: bool) -> Result<()> {
    let mut rows = writer(out, TASK, header)?;
    for task in tasks {
        let children: usize = task.agents.values().sum();
        let about = [
            optional(task.started),
            text(&folder(task.cwd.as_deref())),
            text(&task.id),
            children.to_string(),
        ];
        let parts = [task.parent.cost_usd, task.parent_share, task.children.cost_usd, task.children_share];
        rows.write_record(
            about.into_iter().chain(parts.map(optional)).chain(figures(&task.sum, task.share)),
        )?;
    }
    Ok(rows.flush()?)
}

pub fn days(out: &mut dyn Write, days: &[DayUsage], header: bool) -> Result<()> {
    let mut rows = writer(out, DAY, header)?;
    for day in days {
        let about = [day.day.to_string(), day.runs.to_string()];
        rows.write_record(about.into_iter().chain(figures(&day.sum, day.share)))?;
    }
    Ok(rows.flush()?)
}

fn writer<'a>(out: &'a mut dyn Write, columns: &str, header: bool) -> Result<csv::Writer<&'a mut dyn Write>> {
    if header {
        writeln!(out, "{columns},{SUM}")?;
    }
    Ok(csv::Writer::from_writer(out))
}

fn figures(sum: &Sum, share: Option<f64>) -> impl Iterator<Item = String> + use<> {
    let counts = [
        sum.requests,
        sum.input_tokens,
        sum.cached_input_tokens,
        sum.cache_write_tokens,
        sum.output_tokens,
        sum.unpriced_tokens,
    ];
    counts.map(|count| count.to_string()).into_iter().chain([sum.cost_usd, share].map(optional))
}

/// Only the folder's name: teammates share it, and a full path would reveal the user's name.
fn folder(cwd: Option<&Path>) -> String {
    cwd.and_then(Path::file_name).unwrap_or_default().to_string_lossy().into_owned()
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Escapes a cell that starts like a formula, which a spreadsheet would run.
fn text(cell: &str) -> String {
    let guard = if cell.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", printable(cell))
}
