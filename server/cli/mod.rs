//! The command line. It also starts the language server and the hook.

mod agents;
mod args;
mod chain;
mod check;
mod config;
mod explain;
mod format;
mod hook;
mod models;
mod priced;
mod prices;
mod probe;
mod set;
mod terminal;
mod usage;
mod verdict;

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::{CommandFactory, Parser};

use crate::host::log;
use crate::lsp;
use args::{Args, Command};

/// Exits with 0 where there are no errors, 1 where there are, and 2 where the command couldn't run.
pub fn main() -> ExitCode {
    // The parser exits with 2 on a wrong argument, which would block the tool call that Codex runs the hook for.
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    if hook::is_from_codex(&words) {
        return hook::serve(&words);
    }
    let args = Args::parse();
    log::set_level(args.log_level());
    tracing::info!("codex-agents-lsp {}", env!("CARGO_PKG_VERSION"));
    if args.command.is_none() && (args.stdio || !io::stdin().is_terminal()) {
        return lsp::serve(args.server_flags());
    }
    let mut out = terminal::Output::new();
    let outcome = run(args, &mut out).and_then(|passed| Ok(out.flush().map(|()| passed)?));
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::from(1),
        Err(error) => {
            terminal::say("error", &format!("{error:#}"));
            ExitCode::from(2)
        }
    }
}

fn run(args: Args, out: &mut dyn Write) -> Result<bool> {
    ensure!(args.command.is_none() || !args.has_server_flags(), "a command's flags go after its name");
    match args.command {
        Some(Command::Check(check)) => return check::run(&check, out),
        Some(Command::Agents(agents)) => agents::run(&agents, out)?,
        Some(Command::Config(config)) => config::run(&config, out)?,
        Some(Command::Models(models)) => models::run(&models, out)?,
        Some(Command::Usage(usage)) => usage::run(&usage, out)?,
        Some(Command::Set(set)) => set::run(&set, out)?,
        Some(Command::Prices(prices)) => prices::run(&prices, out)?,
        Some(Command::Probe(probe)) => return probe::run(&probe, out),
        Some(Command::Hook(hook)) => return hook::run(&hook, out),
        Some(Command::Explain(explain)) => explain::run(&explain, out)?,
        Some(Command::Completions { shell }) => {
            clap_complete::generate(shell, &mut Args::command(), env!("CARGO_PKG_NAME"), out)
        }
        None => return verdict::run(&args.common(), out),
    }
    Ok(true)
}
