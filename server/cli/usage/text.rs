//! Usage as tables for people.

use std::collections::BTreeMap;
use std::io::{self, Write};

use super::{UsageReport, limits};
use crate::cli::terminal::{BOLD, DIM, bar, styled, table, width, wrapped, write_table};
use crate::pricing::{dollars, points};
use crate::text::{count, list, plain, printable};
use crate::usage::{AgentUsage, DayUsage, Sum, TaskUsage, UNKNOWN, rounded};

const BAR_CELLS: usize = 8;

pub fn write(out: &mut dyn Write, report: &UsageReport) -> io::Result<()> {
    limits::write(out, &report.limits, report.project.is_some())?;
    let place = report.project.as_ref().map_or("every project".into(), |project| printable(project));
    let Some(period) = report.period else {
        let bounds = [("since", report.since), ("until", report.until)];
        let asked: String =
            bounds.iter().filter_map(|(word, day)| Some(format!(" {word} {}", (*day)?))).collect();
        return match (report.rollouts, &report.project) {
            (0, _) => writeln!(out, "No runs: Codex has written no rollouts."),
            (_, None) => writeln!(out, "No runs{asked}."),
            (_, Some(_)) => writeln!(out, "No runs in {place}{asked}. `--all` counts every project."),
        };
    };
    writeln!(out, "Runs in {place}, {period}\n")?;
    let sections = match (&report.tasks, &report.days) {
        (Some(tasks), _) => vec![task_costs(tasks, &report.total)],
        (_, Some(days)) => vec![day_costs(days, &report.total)],
        _ => vec![
            agent_costs(report),
            ran_on(&report.agents),
            refusals(&report.agents),
            changed(&report.agents),
        ],
    };
    // A table with no rows has only its header.
    for lines in sections.iter().filter(|lines| lines.len() > 1) {
        write_table(out, lines, [])?;
        writeln!(out)?;
    }
    if report.total.unpriced_tokens > 0 {
        writeln!(
            out,
            "{} tokens have no reported price, and are in no cost or share. A + marks a cost that lacks some.\n\
             Run `codex-agents-lsp prices update`, or price the model in agents-lsp.toml.\n",
            tokens(report.total.unpriced_tokens)
        )?;
    }
    write_projection(out, report)?;
    write_savings(out, report)?;
    if !report.savings.is_empty() || report.doubts_provider {
        writeln!(out, "{}", wrapped(&report.savings_caveat, width()).join("\n"))?;
    }
    let untiered: usize = report.agents.iter().filter_map(|agent| agent.tiers.get(UNKNOWN)).sum();
    if untiered > 0 {
        let note = format!(
            "Codex recorded no tier for {}, priced here as standard. Fast costs at least double.",
            count(untiered, "run")
        );
        writeln!(out, "{}", styled(DIM, note))?;
    }
    let seen = report.prices_seen.map(|day| format!(" (prices as of {day})")).unwrap_or_default();
    writeln!(out, "{}", styled(DIM, format!("Costs are {}, each on its day{seen}.", report.costs_are)))
}

fn write_projection(out: &mut dyn Write, report: &UsageReport) -> io::Result<()> {
    let (total, projected) = (&report.total, &report.projected);
    let Some((was, would_be)) = total.cost_usd.zip(projected.cost_usd) else { return Ok(()) };
    let outcome = match change(was, would_be) {
        _ if total.unpriced_tokens != projected.unpriced_tokens => cost(projected),
        Some(change) => format!("{} ({change})", cost(projected)),
        None => "the same".to_owned(),
    };
    writeln!(out, "Under today's files and prices, the same tokens would cost {outcome}.\n")
}

fn write_savings(out: &mut dyn Write, report: &UsageReport) -> io::Result<()> {
    if report.savings.is_empty() {
        return Ok(());
    }
    writeln!(out, "{}", styled(BOLD, "What would save most on these tokens"))?;
    let amounts = Vec::from_iter(report.savings.iter().map(|saving| dollars(saving.saving_usd)));
    let column = amounts.iter().map(String::len).max().unwrap_or(0);
    for (saving, amount) in report.savings.iter().zip(amounts) {
        let mut margin = styled(BOLD, format!("{amount:>column$}"));
        let of_limit = saving.saving_points.zip(saving.limit.as_ref());
        let of_limit = of_limit.map(|(amount, limit)| format!(": {} points of your {limit}", points(amount)));
        for line in wrapped(
            &(saving.title.clone() + &of_limit.unwrap_or_default()),
            width().saturating_sub(column + 2),
        ) {
            writeln!(out, "{margin}  {line}")?;
            margin = " ".repeat(column);
        }
        // Never wrapped, so that it can be pasted.
        writeln!(out, "{margin}    {}", saving.command)?;
    }
    writeln!(out, "\nEach amount is for that step alone.")
}

/// A difference, such as `$28 less`. `None` where the two amounts would be shown as the same.
fn change(was: f64, would_be: f64) -> Option<String> {
    let direction = if would_be < was { "less" } else { "more" };
    (dollars(was) != dollars(would_be))
        .then(|| format!("{} {direction}", dollars(rounded(would_be - was).abs())))
}

/// A table of the agents whose tokens would cost more or less under today's files.
fn changed(agents: &[AgentUsage]) -> Vec<String> {
    let row = |agent: &AgentUsage| {
        let (was, would_be) = agent.sum.whole_cost().zip(agent.projected_cost_usd)?;
        Some([plain(&agent.name), dollars(was), dollars(would_be), change(was, would_be)?])
    };
    table(&["Under today's files", ">Was", ">Would be", ""], agents.iter().filter_map(row))
}

fn agent_costs(report: &UsageReport) -> Vec<String> {
    let row = |name: &str, runs: usize, sum: &Sum, per_run: [Option<f64>; 2]| {
        let [median, p90] = per_run.map(|cost| cost.map(dollars).unwrap_or_default());
        let share = sum.share_of(&report.total);
        let counts = [sum.input_tokens, sum.cached_input_tokens, sum.output_tokens].map(tokens);
        [[plain(name), runs.to_string()].as_slice(), &counts, &[median, p90, cost(sum), percent(share)]]
            .concat()
    };
    let agents = report.agents.iter().filter(|agent| agent.runs > 0);
    let rows = agents.clone().map(|agent| {
        let mut row = row(&agent.name, agent.runs, &agent.sum, [agent.median_cost_usd, agent.p90_cost_usd]);
        row.push(bar(BAR_CELLS, agent.share.unwrap_or(0.0), 1.0));
        row
    });
    let total = row("Total", agents.map(|agent| agent.runs).sum(), &report.total, [None; 2]);
    let header = ["Agent", ">Runs", ">In", ">Cached", ">Out", ">Median", ">p90", ">Cost", ">Share", ""];
    table(&header, rows.chain([total]))
}

/// A table of each agent's models, efforts, tiers and runtimes, with counts of runs where it had several.
fn ran_on(agents: &[AgentUsage]) -> Vec<String> {
    let lines = |agent: &AgentUsage| {
        let columns = [&agent.models, &agent.efforts, &agent.tiers, &agent.runtimes].map(most_first);
        let height = columns.iter().map(Vec::len).max().unwrap_or(0);
        let line = |index: usize| {
            let name = if index == 0 { plain(&agent.name) } else { String::new() };
            let cells = columns.iter().map(|column| column.get(index).cloned().unwrap_or_default());
            std::iter::once(name).chain(cells).collect::<Vec<_>>()
        };
        (0..height).map(line).collect::<Vec<_>>()
    };
    table(&["Ran on", "Model", "Effort", "Tier", "Runtime"], agents.iter().flat_map(lines))
}

fn most_first(counts: &BTreeMap<String, usize>) -> Vec<String> {
    let mut sorted: Vec<_> = counts.iter().collect();
    sorted.sort_by_key(|(_, runs)| std::cmp::Reverse(**runs));
    let cell = |(word, runs): (&String, _)| {
        if counts.len() > 1 { format!("{} ({runs})", plain(word)) } else { plain(word) }
    };
    sorted.into_iter().map(cell).collect()
}

fn refusals(agents: &[AgentUsage]) -> Vec<String> {
    let rows = agents.iter().flat_map(|agent| {
        agent
            .refused_spawns
            .iter()
            .map(|(reason, times)| [plain(&agent.name), times.to_string(), reason.clone()])
    });
    table(&["Refused", ">Spawns", "Why"], rows)
}

fn task_costs(tasks: &[TaskUsage], total: &Sum) -> Vec<String> {
    let row = |task: &TaskUsage| {
        let agents = task.agents.iter().map(|(name, &runs)| match runs {
            1 => plain(name),
            _ => format!("{} ({runs})", plain(name)),
        });
        vec![
            task.started.map(|moment| moment.strftime("%Y-%m-%d %H:%M").to_string()).unwrap_or_default(),
            plain(&task.id),
            cost(&task.sum),
            percent(task.share),
            percent(task.parent_share),
            percent(task.children_share),
            list(agents, "and"),
        ]
    };
    let total = vec!["Total".to_owned(), count(tasks.len(), "task"), cost(total)];
    table(
        &["Started (UTC)", "Task", ">Cost", ">Share", ">Parent", ">Children", ""],
        tasks.iter().map(row).chain([total]),
    )
}

fn day_costs(days: &[DayUsage], total: &Sum) -> Vec<String> {
    let highest_share = days.iter().filter_map(|day| day.share).fold(0.0, f64::max);
    let figures = |sum: &Sum| {
        let counts = [sum.input_tokens, sum.cached_input_tokens, sum.output_tokens].map(tokens);
        counts.into_iter().chain([cost(sum)])
    };
    let row = |day: &DayUsage| {
        let costliest = day.agents.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(name, _)| plain(name));
        let about = [day.day.to_string(), day.runs.to_string()];
        let marks = [bar(BAR_CELLS, day.share.unwrap_or(0.0), highest_share), costliest.unwrap_or_default()];
        Vec::from_iter(about.into_iter().chain(figures(&day.sum)).chain(marks))
    };
    let total = Vec::from_iter(["Total".to_owned(), String::new()].into_iter().chain(figures(total)));
    let header = ["Day (UTC)", ">Runs", ">In", ">Cached", ">Out", ">Cost", "", "Most expensive agent"];
    table(&header, days.iter().map(row).chain([total]))
}

fn cost(sum: &Sum) -> String {
    match sum.cost_usd {
        None => "no price".to_owned(),
        Some(cost) => dollars(cost) + if sum.unpriced_tokens > 0 { "+" } else { "" },
    }
}

fn percent(share: Option<f64>) -> String {
    match share {
        None => "-".to_owned(),
        Some(share) if share > 0.0 && share < 0.01 => "<1%".to_owned(),
        Some(share) => format!("{:.0}%", share * 100.0),
    }
}

fn tokens(number: u64) -> String {
    let units = [(999_950_000, 1e9, "B"), (999_950, 1e6, "M"), (10_000, 1e3, "K")];
    let unit = units.iter().find(|(least, ..)| number >= *least);
    unit.map_or(number.to_string(), |(_, size, letter)| format!("{:.1}{letter}", number as f64 / size))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shares_and_token_counts_are_short_and_never_hide_an_amount() {
        assert_eq!([0.0, 0.001, 0.5].map(Some).map(percent), ["0%", "<1%", "50%"]);
        assert_eq!([9999, 10_000, 999_999, 2_500_000_000].map(tokens), ["9999", "10.0K", "1.0M", "2.5B"]);
    }
}
