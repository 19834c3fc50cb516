//! The commands, and the flags that they share.

use std::path::{Path, PathBuf};

use clap::{ArgAction, Parser, Subcommand, ValueEnum};
use tracing::level_filters::LevelFilter;

use super::{agents, check, config, explain, hook, models, prices, probe, set, terminal, usage};
use crate::codex::{Os, Release, recorded};
use crate::lsp::Flags;
use crate::scope::confirming::Confirmed;
use crate::scope::invocation::{self, Invocation, Options};

/// Says whether your Codex agents will load and spawn, on which model, and at what price.
#[derive(Parser)]
#[command(
    version,
    max_term_width = 110,
    after_help = "\
Examples:
  codex-agents-lsp                             In a terminal: a verdict, and what to run next
  codex-agents-lsp check                       What Codex refuses or ignores here
  codex-agents-lsp check --fix                 Apply the safe fixes
  codex-agents-lsp check --upgrade-to 0.177.4  What changes with that release
  codex-agents-lsp agents                      Each agent's model and price
  codex-agents-lsp usage                       What each really cost, and what would save most
  codex-agents-lsp set NAME --model MODEL      Move one agent"
)]
pub struct Args {
    /// Run the language server, as an editor does
    #[arg(long)]
    pub stdio: bool,
    /// For the server: the Codex to ask, unless the editor's settings name one
    #[arg(long, value_name = "PATH")]
    codex: Option<PathBuf>,
    /// For the server: answer as this release, running no Codex
    #[arg(long, value_name = "X")]
    codex_version: Option<Release>,
    /// For the server: load NAME.config.toml
    #[arg(long, value_name = "NAME", value_parser = profile_name)]
    profile: Option<String>,
    /// For the server: leave out your own and this machine's files
    #[arg(long)]
    no_user_config: bool,
    /// Log which Codex, layers and files are used, on standard error. Twice for more
    #[arg(short, long, global = true, action = ArgAction::Count, display_order = 900)]
    verbose: u8,
    #[command(subcommand)]
    pub command: Option<Command>,
}

impl Args {
    pub fn log_level(&self) -> LevelFilter {
        match self.verbose {
            0 => LevelFilter::OFF,
            1 => LevelFilter::INFO,
            _ => LevelFilter::DEBUG,
        }
    }

    pub fn has_server_flags(&self) -> bool {
        let has_value = self.codex.is_some() || self.codex_version.is_some() || self.profile.is_some();
        self.stdio || self.no_user_config || has_value
    }

    /// The top-level flags as `Common`, for the verdict that the bare command gives in a terminal.
    pub fn common(&self) -> Common {
        let named =
            self.codex_version.iter().map(|it| Releases { text: it.to_string(), all: vec![it.clone()] });
        let (codex, profile, no_user_config) =
            (self.codex.clone(), self.profile.clone(), self.no_user_config);
        Common { codex, codex_version: named.collect(), profile, no_user_config, ..Common::default() }
    }

    pub fn server_flags(self) -> Flags {
        let log_level = Some(self.log_level());
        let Args { codex, codex_version, profile, no_user_config, .. } = self;
        Flags {
            codex_path: codex.map(invocation::program),
            codex_version,
            profile,
            no_user_config,
            log_level,
        }
    }
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Report what Codex refuses or ignores, and fix it
    Check(check::Args),
    /// Show each agent's model, effort and price, and whether it spawns
    Agents(agents::Args),
    /// Show the value that Codex will use for a key, and the layers that set it
    Config(config::Args),
    /// Show the catalog of models, with prices
    Models(models::Args),
    /// Show what each agent really ran on and cost, from Codex's rollouts
    Usage(usage::Args),
    /// Move agents to another model or effort, or set the default or the tier
    Set(set::Args),
    /// Keep prices current
    #[command(subcommand)]
    Prices(prices::Command),
    /// Have your Codex really spawn each agent, for no tokens
    Probe(probe::Args),
    /// Work inside Codex's loop: check its edits, and enforce the policy and read-only agents
    Hook(hook::Args),
    /// Explain a rule, or list them all
    Explain(explain::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

// Which Codex to answer for, and with which of the user's files. A doc comment would open every command's help.
#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Codex")]
pub struct Common {
    /// The Codex to ask [default: codex on PATH]
    #[arg(long, value_name = "PATH")]
    pub codex: Option<PathBuf>,
    /// Answer as this release, as `latest`, or as each in a range such as `0.160..`, running no Codex
    #[arg(long, value_name = "X", value_delimiter = ',', value_parser = Releases::parse)]
    pub codex_version: Vec<Releases>,
    /// Load NAME.config.toml, as Codex's own flag does
    #[arg(long, value_name = "NAME", value_parser = profile_name)]
    pub profile: Option<String>,
    /// Leave out your own and this machine's files, to see what a teammate gets
    #[arg(long)]
    pub no_user_config: bool,
    /// Answer for this system's sandbox rules and file names [default: this one]
    #[arg(long, value_name = "windows|macos|linux")]
    pub os: Option<Os>,
    /// Have Codex fetch your account's list of models first. That may renew your sign-in
    #[arg(long, conflicts_with = "codex_version")]
    pub refresh: bool,
    /// Don't ask Codex whether it loads these files
    #[arg(long)]
    pub no_confirm: bool,
}

impl Common {
    pub fn options(&self) -> Options {
        let Common { codex, codex_version, profile, no_user_config, os, refresh, no_confirm } = self.clone();
        Options {
            codex,
            releases: codex_version.into_iter().flat_map(|named| named.all).collect(),
            profile,
            no_user_config,
            os: os.unwrap_or_default(),
            refresh,
            no_confirm,
            ..Options::default()
        }
    }

    /// The flags that make another command answer for the same Codex and files.
    pub fn arguments(&self) -> Vec<String> {
        let codex = self.codex.iter().map(|path| ("--codex", path.to_string_lossy().into_owned()));
        let releases = self.codex_version.iter().map(|named| ("--codex-version", named.text.clone()));
        let profile = self.profile.iter().map(|name| ("--profile", name.clone()));
        let os = self.os.iter().map(|os| ("--os", os.name().to_owned()));
        let pairs =
            codex.chain(releases).chain(profile).chain(os).flat_map(|(flag, value)| [flag.to_owned(), value]);
        pairs.chain(self.no_user_config.then(|| "--no-user-config".to_owned())).collect()
    }

    /// Loads a folder, by default the current one, and prints any notes.
    pub fn start_in(&self, folder: Option<&Path>) -> anyhow::Result<Invocation> {
        Self::load(&self.options(), folder)
    }

    /// Like `start_in`, but loads the folder's dotfiles or collection if that is what `check` would read.
    pub fn start_for_files_in(&self, folder: Option<&Path>) -> anyhow::Result<Invocation> {
        Self::load(&Options { finds_dotfiles: true, ..self.options() }, folder)
    }

    fn load(options: &Options, folder: Option<&Path>) -> anyhow::Result<Invocation> {
        let mut invocation = Invocation::in_folder(options, folder)?;
        terminal::say_notes(&mut invocation.notes);
        Ok(invocation)
    }
}

/// What one `--codex-version` names.
#[derive(Clone)]
pub struct Releases {
    text: String,
    /// The newest first.
    all: Vec<Release>,
}

impl Releases {
    fn parse(text: &str) -> Result<Releases, String> {
        let one = |text: &str| if text == "latest" { Ok(recorded::newest()) } else { text.parse() };
        let bound = |text: &str| (!text.is_empty()).then(|| one(text)).transpose();
        let all = match text.split_once("..") {
            None => vec![one(text)?],
            Some((first, last)) => {
                let (first, last) = (bound(first)?, bound(last)?);
                let is_inside =
                    |it: &Release| Some(it) >= first.as_ref() && last.as_ref().is_none_or(|last| it <= last);
                recorded::releases().into_iter().rev().filter(is_inside).collect()
            }
        };
        if all.is_empty() {
            return Err("no recorded release is in that range".to_owned());
        }
        Ok(Releases { text: text.to_owned(), all })
    }
}

/// Asks Codex about the set-ups, with a bar where that takes a while.
pub fn confirm(invocation: &mut Invocation) -> Confirmed {
    let confirmed =
        terminal::with_progress("Asking Codex about set-ups", |progress| invocation.confirm(progress));
    terminal::say_notes(&mut invocation.notes);
    confirmed
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum TextOrJson {
    #[default]
    Text,
    Json,
}

fn profile_name(name: &str) -> Result<String, &'static str> {
    crate::codex::kinds::is_profile_name(name)
        .then(|| name.to_owned())
        .ok_or("a profile's name has only letters, digits, `-` and `_`")
}
