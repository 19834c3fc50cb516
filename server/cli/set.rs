//! `set`: moves agents, or the parent, to another model or effort.

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ArgGroup;
use clap::builder::NonEmptyStringValueParser;

use super::args::{Common, confirm};
use super::check::{changes, fix};
use super::terminal::{self, say};
use super::usage::{MAY_DO_WORSE, scan_with_progress};
use crate::apply::set::{self, Request};
use crate::apply::write;
use crate::pricing::dollars;
use crate::savings::{Projection, Workload};
use crate::scope::CheckScope;
use crate::scope::invocation::existing;
use crate::usage::{Period, ScanOptions};

#[derive(clap::Args)]
#[command(
    group(ArgGroup::new("whom").required(true).args(["agents", "default", "tier"])),
    group(ArgGroup::new("what").required(true).multiple(true).args(["model", "effort", "tier"])),
    after_help = "Examples:\n  codex-agents-lsp set reviewer --model gpt-6.1-terra\n  \
codex-agents-lsp set scout tester --effort low --diff\n  codex-agents-lsp set --default --model gpt-6-luna\n  \
codex-agents-lsp set parent --model gpt-6.2-sol\n  codex-agents-lsp set --tier standard"
)]
pub struct Args {
    /// The agents to move, and no other. `parent` moves the parent, with the agents that follow it
    #[arg(value_name = "AGENT")]
    agents: Vec<String>,
    /// An effort that this model doesn't support becomes the nearest that it does
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    model: Option<String>,
    /// The reasoning effort
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    effort: Option<String>,
    /// Set the default for every agent that pins none, the built-in ones too
    #[arg(long)]
    default: bool,
    /// Set the service tier of the whole session
    #[arg(long, value_parser = ["standard", "fast", "flex"], conflicts_with_all = ["model", "effort"])]
    tier: Option<String>,
    /// Show the change as a diff, and write nothing
    #[arg(long)]
    diff: bool,
    /// Write in your Codex home: an agent of your own, or your own default or tier
    #[arg(long, conflicts_with = "no_user_config")]
    user: bool,
    /// A folder of the project [default: the current one]
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<()> {
    let folder = existing(args.dir.as_deref().unwrap_or(Path::new(".")))?;
    let mut invocation = match args.user {
        true => args.common.start_in(Some(&folder))?,
        false => args.common.start_for_files_in(args.dir.as_deref())?,
    };
    let (view, prices) = (invocation.view(), invocation.view().prices.clone());
    let options = ScanOptions { project: view.project(), ..ScanOptions::default() };
    let root = options.project.unwrap_or(&folder).to_owned();
    let threads = scan_with_progress(&invocation.environment, options).threads;
    // The packages of a monorepo inherit what is set here, so their agents must go on spawning too.
    CheckScope::load(&mut invocation, &[root], false);
    let definitions = &invocation.view().setup_if_trusted().roster.definitions;
    let is_for_parent = args.agents == [set::PARENT] && definitions.iter().all(|it| it.name != set::PARENT);
    let workspace = &mut invocation.workspace;
    let workload = Workload::load(workspace, &folder, &threads);
    let before = workload.projection(workspace, &prices);

    let request = Request {
        agents: if is_for_parent { Vec::new() } else { args.agents.clone() },
        is_for_parent,
        model: args.model.clone(),
        effort: args.effort.clone(),
        tier: args.tier.clone(),
        in_codex_home: args.user,
    };
    let (fixed, after) =
        set::preview(workspace, &folder, &request, |workspace| workload.projection(workspace, &prices))?;
    let saving = Period::of(&threads).and_then(|period| describe_saving(&before, &after, period, &request));
    fixed.notes.iter().for_each(|note| say("note", note));
    if args.diff || fixed.files.is_empty() {
        fix::show(out, &fixed)?;
        saving.inspect(|saving| say("note", saving));
        return Ok(());
    }
    write::files(&fixed.files)?;
    changes::write(out, &fixed.changes)?;
    if let Some(saving) = saving {
        writeln!(out, "\n{}", terminal::wrapped(&saving, terminal::width()).join("\n"))?;
    }
    workspace.reread_disk();
    match confirm(&mut invocation) {
        Ok(()) if invocation.workspace.views().all(|view| view.setup().starts()) => {
            writeln!(out, "Codex loads the result.")?
        }
        Ok(()) => say("note", "Codex doesn't start with these files: `codex-agents-lsp check` says why"),
        Err(reason) if invocation.reason_not_to_ask.is_none() => {
            say("note", &format!("not confirmed: {reason}"))
        }
        Err(_) => {}
    }
    Ok(())
}

fn describe_saving(
    before: &Projection,
    after: &Projection,
    period: Period,
    request: &Request,
) -> Option<String> {
    let saving = before.saving(after).filter(|&saving| saving != 0.0)?;
    let (amount, total) = (dollars(saving.abs()), dollars(after.total.cost_usd?));
    let outcome = if saving > 0.0 { format!("saves {amount}") } else { format!("costs {amount} more") };
    let caveat = request
        .model
        .as_ref()
        .filter(|_| saving > 0.0)
        .map(|_| format!(" {MAY_DO_WORSE}"))
        .unwrap_or_default();
    Some(format!("This {outcome} on the project's runs {period}, which would now cost {total}.{caveat}"))
}

/// The command-line arguments of `set` for a request. `more` holds extra flags.
pub(super) fn arguments(request: &Request, more: Vec<String>) -> Vec<String> {
    let is_default = request.agents.is_empty() && request.tier.is_none() && !request.is_for_parent;
    let values = [("--model", &request.model), ("--effort", &request.effort), ("--tier", &request.tier)];
    let values =
        values.into_iter().filter_map(|(flag, value)| Some([flag.to_owned(), value.clone()?])).flatten();
    let switch = |flag: &str, is_on: bool| is_on.then(|| flag.to_owned());
    let flags = switch("--default", is_default)
        .into_iter()
        .chain(values)
        .chain(switch("--user", request.in_codex_home))
        .chain(more);
    let mut words = vec!["set".to_owned()];
    words.extend(switch(set::PARENT, request.is_for_parent));
    if request.agents.iter().any(|name| name.starts_with('-')) {
        words.extend(flags.chain(["--".to_owned()]).chain(request.agents.clone()));
    } else {
        words.extend(request.agents.iter().cloned().chain(flags));
    }
    words
}
