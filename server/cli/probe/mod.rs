//! `probe`: what each agent got from a real spawn, beside the prediction.

mod live;

use std::io::{self, Write};

use anstyle::Style;
use anyhow::{Context, Result, bail, ensure};
use serde_json::{Value, json};

use super::args::{Common, TextOrJson, confirm};
use super::terminal::{self, DIM, RED, YELLOW, styled, table, write_table};
use crate::codex::confirmation::Outcome;
use crate::codex::{Setup, tier};
use crate::probe::{LiveReport, LiveSession, Probe, ProbeResult, UNTESTED};
use crate::text::{code, count, plain, printable};
use crate::workspace::missing_agent;

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  codex-agents-lsp probe\n  codex-agents-lsp probe reviewer --format json\n  codex-agents-lsp probe --live"
)]
pub struct Args {
    /// The agents to spawn [default: all]
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// Also start your real MCP servers and trusted hooks once, after listing them and asking
    #[arg(long, conflicts_with_all = ["profile", "no_user_config"])]
    live: bool,
    /// With --live, don't ask
    #[arg(long, requires = "live")]
    yes: bool,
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
    ensure!(!args.common.no_confirm, "a probe asks Codex, so it doesn't take `--no-confirm`");
    let mut invocation = args.common.start_for_files_in(None)?;
    let confirmed = confirm(&mut invocation);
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
    let disk = &invocation.workspace.disk;
    let session =
        args.live.then(|| LiveSession::new(setup, disk, codex)).transpose()?.filter(|_| setup.starts());
    session.iter().try_for_each(|session| live::ask_consent(session, args.yes))?;
    let results = Probe::new(setup, disk, &args.agents)?.run(&codex.binary())?;
    let starts = results.iter().all(|result| result.starts);
    // The probe's copy of the config leaves out most keys, so Codex may start there and not with the real files.
    if let (true, None, Err(reason)) = (starts, &setup.confirmation, confirmed) {
        bail!("can't tell whether Codex starts with these files: {reason}");
    }
    let live = session.map(|session| session.run(codex)).transpose()?;
    let starts = starts && live.as_ref().is_none_or(|live| live.refusal.is_none());
    match args.format {
        TextOrJson::Json => {
            let mut json = json!({"codex_version": setup.facts.release, "starts": starts, "agents": results, "note": UNTESTED});
            if let (Some(json), Value::Object(live)) = (json.as_object_mut(), json!(live)) {
                json.extend(live);
            }
            terminal::json(out, &json)?
        }
        TextOrJson::Text => text(out, setup, &results, live.as_ref())?,
    }
    let has_failure = live.is_some_and(|live| live.failures().next().is_some());
    Ok(starts && !has_failure && results.iter().all(|result| result.as_predicted))
}

fn text(
    out: &mut dyn Write,
    setup: &Setup,
    results: &[ProbeResult],
    live: Option<&LiveReport>,
) -> io::Result<()> {
    match (results.iter().find(|result| !result.starts), live.and_then(|live| live.refusal.as_ref())) {
        (Some(stopped), _) => writeln!(out, "{}", styled(RED, stopped.summary()))?,
        (_, Some(refusal)) => writeln!(out, "{}", styled(RED, format!("Codex doesn't start ({refusal}).")))?,
        _ => spawns(out, setup, results)?,
    }
    for complaint in setup.complaints().iter().filter(|complaint| complaint.outcome == Outcome::Warns) {
        let file = printable(&terminal::path(&complaint.file.path)).into_owned();
        writeln!(out, "{}", styled(YELLOW, format!("Codex warns of {file}: {}", complaint.words)))?;
    }
    if results.iter().any(|result| result.observed.is_dropped_or_refused()) {
        writeln!(out, "`codex-agents-lsp check` says what Codex refuses, and why.")?;
    }
    live.into_iter().try_for_each(|report| live::write(out, report))?;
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
