//! A plan's limits, for people.

use std::io::{self, Write};

use jiff::Timestamp;

use crate::cli::terminal::{BOLD, DIM, bar, styled, table, write_table};
use crate::pricing::points;
use crate::text::plain;
use crate::usage::{LimitUsage, time_until};

const LEVELS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const BAR_CELLS: usize = 20;

pub fn write(out: &mut dyn Write, limits: &[LimitUsage], is_for_project: bool) -> io::Result<()> {
    let now = Timestamp::now();
    for limit in limits {
        let headline = format!("Your {}: {:.0}% used", limit.name, limit.used_percent);
        let reset = limit.resets_at.strftime("%Y-%m-%d %H:%M UTC");
        writeln!(out, "{}, resets {} ({reset})", styled(BOLD, headline), time_until(limit.resets_at, now))?;
        let outlook = match limit.runs_out_at {
            Some(at) => format!("At this pace it runs out {}.", time_until(at, now)),
            None if limit.used_percent >= 100.0 => "It has run out.".to_owned(),
            None => "At this pace it lasts.".to_owned(),
        };
        writeln!(out, "{}  {outlook}\n", String::from_iter(limit.course.iter().map(level)))?;
        write_table(out, &by_agent(limit, is_for_project), [])?;
        writeln!(out)?;
    }
    if limits.is_empty() {
        return Ok(());
    }
    let note = "Points are percent of the limit, over every project. Their split is an estimate, by cost.\n\
                Unattributed: other machines, cloud tasks, compaction, and models with no price.";
    writeln!(out, "{}\n", styled(DIM, note))
}

/// A dot stands for the time that is still to come.
fn level(used: &Option<f64>) -> char {
    used.map_or('·', |used| LEVELS[(used / 100.0 * 7.0).round() as usize])
}

fn by_agent(limit: &LimitUsage, is_for_project: bool) -> Vec<String> {
    let mut agents = Vec::from_iter(&limit.agents);
    agents.sort_by(|a, b| b.1.total_cmp(a.1));
    let has_others = is_for_project && limit.project_agents != limit.agents;
    let row = |name: String, all: f64, here: Option<f64>| {
        let here = has_others.then(|| here.map(points).unwrap_or_default());
        Vec::from_iter([name, points(all)].into_iter().chain(here).chain([bar(BAR_CELLS, all, 100.0)]))
    };
    let rows =
        agents.iter().map(|&(name, &all)| row(plain(name), all, limit.project_agents.get(name).copied()));
    let rest = row("Unattributed".to_owned(), (limit.unattributed * 10.0).round() / 10.0, None);
    let total = row("Total".to_owned(), limit.used_percent, Some(limit.project_agents.values().sum()));
    let header =
        if has_others { &["Agent", ">Points", ">This project", ""][..] } else { &["Agent", ">Points", ""] };
    table(header, rows.chain([rest, total]))
}
