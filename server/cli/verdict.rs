//! The bare command in a terminal: one screen on this folder and the user's Codex home.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;

use super::args::Common;
use super::check;
use super::format::text::{self, Shown};
use super::format::{CheckResult, FixCommands, Position, confirmation};
use super::terminal::{self, BOLD, DIM, GREEN, RED, YELLOW, styled};
use crate::codex::roster::Definition;
use crate::fixes::Safety;
use crate::reports::overview::{Overview, PriceRow, RunsOn};
use crate::rules::Severity;
use crate::scope::CheckScope;
use crate::scope::invocation::existing;
use crate::text::{count, list, plain, printable};

const MOST_FAULTS: usize = 8;
const MOST_MODELS: usize = 4;
const PROGRAM: &str = env!("CARGO_PKG_NAME");

/// Returns whether there is no error.
pub fn run(common: &Common, out: &mut dyn Write) -> Result<bool> {
    let mut invocation = common.start_for_files_in(None)?;
    invocation.load_history();
    let scope = CheckScope::of_loaded(&invocation.workspace, existing(Path::new("."))?);
    let mut result = check::report(&mut invocation, &scope);
    result.commands = Some(FixCommands::new(&invocation.workspace, &scope, common.arguments(), &[]));
    let overview = Overview::of(invocation.view(), invocation.view().setup());
    let is_read_only = |it: &Definition| it.file.as_ref().is_some_and(|agent| agent.asks_for_read_only());
    let setup = invocation.view().setup();
    let lacks_guard = setup.roster.definitions.iter().any(is_read_only)
        && setup.patch_guards(&invocation.workspace.disk).is_empty();
    let shown = text::with_fixes(&result, &mut invocation.workspace);

    let (style, verb) = if overview.starts { (GREEN, "starts") } else { (RED, "won't start") };
    let confirmed = result.confirmed.as_ref().map(confirmation).unwrap_or_default();
    writeln!(
        out,
        "{} {confirmed}",
        styled(style.bold(), format!("Codex {} {verb} here.", overview.codex_version))
    )?;
    result.coverage().iter().try_for_each(|sentence| write_line(out, DIM, sentence))?;
    write_faults(out, &shown, &result)?;
    write_costs(out, &overview)?;
    let (command, effect) = next_step(&shown, &result, common, lacks_guard);
    writeln!(out, "\nNext, {effect}:\n  {}", styled(BOLD, printable(&command)))?;
    Ok(result.findings.iter().all(|finding| finding.severity != Severity::Error))
}

/// Writes one line, cut to the terminal's width.
fn write_line(out: &mut dyn Write, style: anstyle::Style, text: &str) -> io::Result<()> {
    writeln!(out, "{}", styled(style, terminal::truncated(&printable(text), terminal::width())))
}

fn write_faults(out: &mut dyn Write, shown: &[Shown], result: &CheckResult) -> io::Result<()> {
    let files = count(result.files, "file");
    match result.counts_of(&[Severity::Error, Severity::Warning]) {
        None => return writeln!(out, "\nNothing is broken in {files}."),
        Some(counts) => writeln!(out, "\n{}", styled(BOLD, format!("{counts} in {files}")))?,
    }
    let mut faults = Vec::from_iter(
        shown.iter().map(|(group, _)| group).filter(|it| it.first.severity <= Severity::Warning),
    );
    faults.sort_by_key(|group| group.first.severity);
    for group in faults.iter().take(MOST_FAULTS) {
        let (first, at) = (group.first, Position::of(&group.first.file, group.first.span));
        let file =
            result.commands.as_ref().map_or(at.file.clone(), |commands| commands.short(&first.file.path));
        let more = Some(group.others.len()).filter(|&more| more > 0).map(|more| format!(" (+{more})"));
        let line = format!("  {file}:{}{} {}", at.line, more.unwrap_or_default(), first.message);
        write_line(out, if first.severity == Severity::Error { RED } else { YELLOW }, &line)?;
    }
    let rest = faults.iter().skip(MOST_FAULTS).map(|group| 1 + group.others.len()).sum::<usize>();
    if rest > 0 { writeln!(out, "  and {rest} more") } else { Ok(()) }
}

fn write_costs(out: &mut dyn Write, overview: &Overview) -> io::Result<()> {
    let runs_on = |thread: &RunsOn| [PriceRow::rates(thread.price.as_ref()), plain(&thread.model)];
    let output_price = |thread: &RunsOn| thread.price.as_ref().map_or(0.0, |price| price.output);
    let mut alike: BTreeMap<[String; 2], (f64, Vec<String>)> = BTreeMap::new();
    let agents = overview.agents.iter().filter(|agent| agent.spawns || !overview.starts);
    let all = agents.map(|agent| (plain(&agent.name), &agent.runs_on));
    for (name, thread) in [("the parent".to_owned(), &overview.parent.runs_on)].into_iter().chain(all) {
        alike.entry(runs_on(thread)).or_insert((output_price(thread), Vec::new())).1.push(name);
    }
    let mut alike = Vec::from_iter(alike);
    alike.sort_by(|a, b| b.1.0.total_cmp(&a.1.0));
    writeln!(out, "\n{}", styled(BOLD, "Per million tokens, in/out"))?;
    let rows = alike.iter().take(MOST_MODELS).map(|([price, model], (_, names))| {
        let more = (names.len() > 4).then(|| format!("{} more", names.len() - 3));
        let named = names.iter().take(if more.is_some() { 3 } else { 4 }).cloned();
        [price.clone(), model.clone(), list(named.chain(more), "and")]
    });
    let lines = terminal::table(&[">", "", ""], rows);
    lines[1..].iter().try_for_each(|line| write_line(out, anstyle::Style::new(), &format!("  {line}")))?;
    let rest = alike.iter().skip(MOST_MODELS).map(|(_, (_, names))| names.len()).sum::<usize>();
    if rest > 0 { writeln!(out, "  and {} on cheaper models", count(rest, "agent")) } else { Ok(()) }
}

/// A command, and why to run it.
fn next_step(shown: &[Shown], result: &CheckResult, common: &Common, lacks_guard: bool) -> (String, String) {
    let with_flags = |command: &str| {
        let flags = shlex::try_join(common.arguments().iter().map(String::as_str)).unwrap_or_default();
        format!("{PROGRAM} {command} {flags}").trim_end().to_owned()
    };
    if let Some(command) = text::commands(shown, result).into_iter().next() {
        return (command.line, format!("this {} (`--diff` in place of `--fix` shows them)", command.effect));
    }
    let default = shown.iter().find(|(group, _)| group.first.rule.name == "implicit-subagent-model");
    let saving = default.and_then(|(group, fixes)| {
        let fix = fixes.first().filter(|fix| fix.safety < Safety::Manual)?;
        Some((result.commands.as_ref()?.for_rules(group.first.rule.name, [fix].into_iter())?, &fix.title))
    });
    let mut faults =
        shown.iter().map(|(group, _)| group.first).filter(|it| it.severity <= Severity::Warning).peekable();
    let is_broken = faults.peek().is_some();
    match saving {
        _ if is_broken && lacks_guard && faults.all(|fault| fault.rule.name == "sandbox-not-applied") => (
            with_flags("hook install"),
            "block the patches of the agents that ask to be read-only".to_owned(),
        ),
        _ if is_broken => (with_flags("check"), "see what to change by hand".to_owned()),
        Some((command, title)) => (command, format!("to pay less. {}", printable(title))),
        None => (with_flags("usage"), "see what each agent has really cost".to_owned()),
    }
}
