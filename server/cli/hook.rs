//! `hook install`, `hook uninstall` and `hook status`. Plain `hook` is a front end of its own.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use anyhow::{Result, bail};
use tracing::level_filters::LevelFilter;

use super::args::{Common, TextOrJson, confirm};
use super::terminal;
use crate::hook_setup::{self, Owner, TRUST_STEP};
use crate::host::log;
use crate::host::paths;
use crate::scope::invocation::{Invocation, Options};
use crate::text::printable;

#[derive(clap::Args)]
#[command(after_help = "With no command, it answers the event that Codex writes to its standard input.")]
pub struct Args {
    #[command(subcommand)]
    command: Option<HookCommand>,
}

#[derive(clap::Subcommand)]
enum HookCommand {
    /// Add the hook to your hooks, and keep those that are there
    Install(InstallArgs),
    /// Take the hook out again
    Uninstall(InstallArgs),
    /// Say whether Codex will run the hook in this folder. Exits 1 unless it will
    Status {
        /// How to print it
        #[arg(long, value_enum, default_value_t)]
        format: TextOrJson,
        #[command(flatten)]
        common: Common,
    },
}

#[derive(clap::Args)]
struct InstallArgs {
    /// Change this project's hooks, for everyone who works on it, and not your own
    #[arg(long)]
    project: bool,
    #[command(flatten)]
    common: Common,
}

/// Whether Codex started this process as its hook. A person is at a terminal, or gives a subcommand or `--help`.
pub fn is_from_codex(words: &[OsString]) -> bool {
    let mut plain = words.iter().filter(|word| !is_verbose(word));
    let is_for_people = |word: &OsString| {
        ["install", "uninstall", "status", "help", "--help", "-h"].iter().any(|name| word == name)
    };
    plain.next().is_some_and(|first| first == "hook")
        && !plain.any(is_for_people)
        && !io::stdin().is_terminal()
}

pub fn serve(words: &[OsString]) -> ExitCode {
    if words.iter().any(is_verbose) {
        log::set_level(LevelFilter::DEBUG);
    }
    match words.iter().filter(|word| !is_verbose(word)).count() {
        1 => crate::hook::serve(),
        _ => crate::hook::decline("it was given an argument that it doesn't know"),
    }
}

fn is_verbose(word: &OsString) -> bool {
    ["-v", "-vv", "--verbose"].iter().any(|flag| word == flag)
}

pub fn run(args: &Args, out: &mut dyn Write) -> Result<bool> {
    match &args.command {
        None => bail!("Codex runs this, with an event on standard input: set it up with `hook install`"),
        Some(HookCommand::Install(args)) => install(args, out)?,
        Some(HookCommand::Uninstall(args)) => uninstall(args, out)?,
        Some(HookCommand::Status { format, common }) => return status(*format, common, out),
    }
    Ok(true)
}

impl InstallArgs {
    fn load(&self) -> Result<(Invocation, Owner)> {
        let invocation = Invocation::in_folder(&Options { profile: None, ..self.common.options() }, None)?;
        Ok((invocation, if self.project { Owner::Project } else { Owner::User }))
    }
}

fn install(args: &InstallArgs, out: &mut dyn Write) -> Result<()> {
    let (invocation, owner) = args.load()?;
    let plan =
        hook_setup::install(&invocation.workspace.disk, invocation.view().setup_if_trusted(), owner, None)?;
    plan.write()?;
    match plan.files.first() {
        Some(file) => writeln!(
            out,
            "Added the hook to {}.\n{TRUST_STEP}",
            printable(&paths::shown(&file.original.path))
        )?,
        None => writeln!(
            out,
            "The hook is installed already. `codex-agents-lsp hook status` says whether Codex will run it."
        )?,
    }
    Ok(())
}

fn uninstall(args: &InstallArgs, out: &mut dyn Write) -> Result<()> {
    let (invocation, owner) = args.load()?;
    let plan = hook_setup::uninstall(invocation.view().setup_if_trusted(), owner)?;
    plan.write()?;
    for file in &plan.files {
        writeln!(out, "Removed the hook from {}.", printable(&paths::shown(&file.original.path)))?;
    }
    if plan.files.is_empty() {
        writeln!(
            out,
            "The hook is not among {} hooks.",
            if args.project { "this project's" } else { "your own" }
        )?;
    }
    Ok(())
}

fn status(format: TextOrJson, common: &Common, out: &mut dyn Write) -> Result<bool> {
    let mut invocation = common.start_in(None)?;
    let _ = confirm(&mut invocation);
    let status = hook_setup::status(&invocation.workspace.disk, invocation.view(), &invocation.environment);
    if format == TextOrJson::Json {
        terminal::json(out, &status)?;
    } else {
        writeln!(out, "{}", status.summary)?;
        for hook in &status.hooks {
            writeln!(out, "  {}", printable(&format!("{} {}: {}", hook.place(), hook.event, hook.state)))?;
        }
        status.notes.iter().try_for_each(|note| writeln!(out, "note: {}", printable(note)))?;
    }
    Ok(status.runs == Some(true))
}
