//! `probe`: what each agent got from a real spawn, beside the prediction.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstyle::Style;
use anyhow::{Context, Result, bail, ensure};
use serde_json::json;

use super::args::{Common, TextOrJson};
use super::terminal::{self, DIM, RED, YELLOW, styled, table, write_table};
use crate::codex::{Setup, tier};
use crate::host::process;
use crate::probe::{Probe, ProbeResult, UNTESTED};
use crate::text::{code, count, plain, printable};
use crate::workspace::missing_agent;

static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  codex-agents-lsp probe\n  codex-agents-lsp probe reviewer --format json"
)]
pub struct Args {
    /// The agents to spawn [default: all]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// How to print the results
    #[arg(long, value_enum, default_value_t)]
    format: TextOrJson,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<bool> {
    ensure!(
        args.common.codex_version.is_empty(),
        "a probe runs Codex, so it takes `--codex PATH`, not `--codex-version`"
    );
    // With Codex gone, the probe unwinds and removes its scratch folder.
    ctrlc::set_handler(|| {
        INTERRUPTED.store(true, Ordering::SeqCst);
        process::end_all();
    })?;
    let invocation = args.common.start_for_files_in(None)?;
    let codex =
        invocation.codex.as_ref().context("a probe needs Codex: put it on PATH, or pass `--codex PATH`")?;
    if let Some(release) = codex.release_without_binary() {
        bail!("a probe can't run Codex {release}, which only your daemon still has");
    }
    let setup = invocation.view().setup();
    let is_defined = |name: &&String| {
        setup.agent(name).is_some()
            || setup.roster.definitions.iter().any(|definition| definition.name == **name)
    };
    if let Some(name) = args.agents.iter().find(|name| !is_defined(name)) {
        bail!(missing_agent::reason(invocation.view(), name));
    }
    let results = Probe::new(setup, &invocation.workspace.disk, &args.agents)?.run(&codex.binary());
    ensure!(!INTERRUPTED.load(Ordering::SeqCst), "interrupted");
    let results = results?;
    match args.format {
        TextOrJson::Json => terminal::json(
            out,
            &json!({
                "codex_version": setup.facts.release,
                "starts": results.iter().all(|result| result.starts),
                "agents": results,
                "note": UNTESTED,
            }),
        )?,
        TextOrJson::Text => text(out, setup, &results)?,
    }
    Ok(results.iter().all(|result| result.as_predicted))
}

fn text(out: &mut dyn Write, setup: &Setup, results: &[ProbeResult]) -> io::Result<()> {
    match results.iter().find(|result| !result.starts) {
        Some(stopped) => writeln!(out, "{}", styled(RED, stopped.summary()))?,
        None => spawns(out, setup, results)?,
    }
    if results.iter().any(|result| result.as_predicted && result.observed.is_dropped_or_refused()) {
        writeln!(out, "`codex-agents-lsp check` says what Codex refuses, and why.")?;
    }
    for layer in &setup.skipped {
        writeln!(
            out,
            "Codex skips {}: your config doesn't trust it.",
            printable(&terminal::path(&layer.folder))
        )?;
    }
    writeln!(out, "{}", styled(DIM, format!("No tokens were spent. {UNTESTED}")))
}

fn spawns(out: &mut dyn Write, setup: &Setup, results: &[ProbeResult]) -> io::Result<()> {
    let lines = table(
        &["Agent", "Result", "Model", "Effort", "Tier", "Sandbox", "As predicted"],
        results.iter().map(cells),
    );
    write_table(out, &lines, results.iter().map(style))?;
    writeln!(out)?;
    for result in results {
        if let Some(reason) = &result.reason {
            writeln!(out, "{}: {reason}", code(&result.name))?;
        }
        if !result.as_predicted {
            writeln!(out, "{}: the prediction was that {}", code(&result.name), result.predicted.describe())?;
        }
    }
    let number = |holds: fn(&ProbeResult) -> bool| results.iter().filter(|result| holds(result)).count();
    let verdict = match number(|result| !result.as_predicted) {
        0 => "All as predicted".to_owned(),
        surprises => format!("{surprises} not as predicted"),
    };
    writeln!(
        out,
        "Codex {} spawned {} of {}, and dropped {}. {verdict}.",
        setup.facts.release,
        number(|result| result.observed.spawns),
        count(results.len(), "agent"),
        number(|result| result.observed.dropped),
    )
}

fn cells(result: &ProbeResult) -> [String; 7] {
    let verdict = match (result.observed.dropped, result.observed.spawns) {
        (false, true) => "spawned",
        (false, false) => "refused",
        (true, true) => "dropped; another ran",
        (true, false) => "dropped",
    };
    let or_dash = |text: &Option<String>| plain(text.as_deref().unwrap_or("-"));
    [
        plain(&result.name),
        verdict.to_owned(),
        or_dash(&result.observed.model),
        or_dash(&result.observed.effort),
        plain(result.observed.model.as_ref().map_or("-", |_| tier::name(result.observed.tier.as_deref()))),
        or_dash(&result.observed.sandbox),
        if result.as_predicted { "yes" } else { "NO" }.to_owned(),
    ]
}

fn style(result: &ProbeResult) -> Style {
    match result.as_predicted {
        false => RED,
        true if result.observed.is_dropped_or_refused() => YELLOW,
        true => Style::new(),
    }
}
