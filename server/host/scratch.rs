//! Runs Codex in a scratch home. Only the sign-in, the daemon and `probe --live` need the user's real one.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, Result, ensure};

use super::app_server::AppServer;
use super::interrupt::TemporaryFolder;
use super::locate::is_codex_itself;
use super::process;
use crate::codex::disk::normalized;
use crate::codex::layers::DOT_CODEX;

/// Without these, Codex contacts GitHub and ChatGPT when it starts.
pub const OFFLINE: &str = "features.plugins = false\nanalytics.enabled = false\n";

/// Codex with this home folder, and none of the user's environment but what it needs to start.
pub fn in_scratch_home(codex: &Path, home: &Path) -> Command {
    let mut command = Command::new(codex);
    command.env_clear().current_dir(home).stdin(Stdio::null());
    for name in ["PATH", "PATHEXT", "SystemRoot", "ComSpec"] {
        command.envs(env::var_os(name).map(|value| (name, value)));
    }
    command.env("HOME", home).env("USERPROFILE", home);
    command
}

/// A version manager's shim needs the user's environment to find its Codex. Codex's own variables stay out, since
/// they may sign it in or send its state elsewhere.
pub fn variables_for_shim(codex: &Path) -> impl Iterator<Item = (OsString, OsString)> {
    let is_for_codex = |name: &OsStr| {
        ["CODEX_", "OPENAI_", "RUST_"].iter().any(|start| name.to_string_lossy().starts_with(start))
    };
    let is_shim = !is_codex_itself(codex);
    env::vars_os().filter(move |(name, _)| is_shim && !is_for_codex(name))
}

/// Where a path's copy lies relative to a scratch folder, with `/` before each component.
pub fn inside(path: &Path) -> String {
    let step = |step: Component| match step {
        Component::RootDir => None,
        _ => Some(format!("/{}", step.as_os_str().to_string_lossy())),
    };
    let whole: String = normalized(path).components().filter_map(step).collect();
    // A Windows drive or share prefix has characters that a folder's name can't.
    if cfg!(windows) { whole.replace([':', '?', '\\'], "") } else { whole }
}

/// Where the copy of a real path is, under a scratch folder. Relative paths between two copies still hold.
pub fn scratch_path(scratch: &Path, path: &Path) -> PathBuf {
    inside(path).split('/').skip(1).fold(scratch.to_owned(), |path, step| path.join(step))
}

/// One Codex, with a private home that is removed afterwards.
pub struct Scratch {
    pub codex: PathBuf,
    home: TemporaryFolder,
    limit: Duration,
}

impl Scratch {
    /// Each run of Codex in this home is ended after `limit`.
    pub fn new(codex: &Path, limit: Duration) -> Result<Scratch> {
        let home = TemporaryFolder::new().context("a scratch home can't be made")?;
        let scratch = Scratch { codex: codex.to_owned(), home, limit };
        scratch.write_config(OFFLINE)?;
        Ok(scratch)
    }

    pub fn home(&self) -> &Path {
        &self.home.path
    }

    pub fn write(&self, path: impl AsRef<Path>, text: &str) -> Result<()> {
        let path = self.home().join(path);
        fs::create_dir_all(path.parent().context("a file has a folder")?)?;
        Ok(fs::write(path, text)?)
    }

    pub fn write_config(&self, text: &str) -> Result<()> {
        self.write(".codex/config.toml", text)
    }

    pub fn command(&self) -> Command {
        let mut command = in_scratch_home(&self.codex, self.home());
        command.envs(variables_for_shim(&self.codex));
        command
            .env("CODEX_HOME", self.home().join(DOT_CODEX))
            .env("SQLITE_TMPDIR", self.home())
            .stderr(Stdio::null());
        command
    }

    /// Gives what Codex prints for these arguments to `read`.
    pub fn read<T: Send + 'static>(
        &self,
        arguments: &[&str],
        read: impl FnOnce(&mut dyn Read) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        process::read_output(self.command().args(arguments), self.limit, read)
    }

    pub fn output(&self, arguments: &[&str]) -> Result<String> {
        self.read(arguments, |output| Ok(io::read_to_string(output)?))
    }

    /// Each feature, with its stage.
    pub fn features(&self) -> Result<BTreeMap<String, String>> {
        features_in(&self.output(&["features", "list"])?)
    }

    /// Why Codex can't load its configs, in words that may quote them. `command` starts from `Scratch::command`. It
    /// runs `features list`, which starts nothing that a config names.
    pub fn refusal(&self, mut command: Command) -> Result<Option<String>> {
        let errors = tempfile::NamedTempFile::new_in(self.home())?;
        command.args(["features", "list"]).stderr(errors.reopen()?);
        let (status, listing) = process::run(&mut command, self.limit, |output| io::read_to_string(output))?;
        if status.success() {
            return features_in(&listing.unwrap_or_default()).map(|_| None);
        }
        let said = io::read_to_string(errors.take(1 << 20)).unwrap_or_default();
        let refusal = said.find("Error: ").filter(|_| status.code() == Some(1));
        Ok(Some(said[refusal.with_context(|| format!("it failed ({status})"))?..].to_owned()))
    }

    /// Fails for a shim that sends Codex to another home, where it would run the user's own config.
    pub fn ensure_home_is_used(&self) -> Result<()> {
        if !is_codex_itself(&self.codex) {
            self.write_config("not TOML")?;
            ensure!(
                self.refusal(self.command())?.is_some(),
                "it ignores `CODEX_HOME`: name Codex itself instead"
            );
        }
        self.write_config(OFFLINE)
    }

    /// Starts `codex app-server`. `command` starts from `Scratch::command`.
    pub fn serve(&self, command: Command) -> Result<AppServer> {
        AppServer::start(command, self.limit)
    }

    /// Writes each text into an otherwise valid agent file, and returns why Codex drops that file, if it does.
    pub fn refusals(&self, texts: &[impl AsRef<str>]) -> Result<Vec<Option<String>>> {
        // Two controls, one valid and one not, check that this Codex reports dropped files as we expect.
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).chain(["", "model = 1"]).collect();
        let folder = self.home().join(".codex").join("agents");
        fs::create_dir(&folder)?;
        for (index, text) in texts.iter().enumerate() {
            let needed = format!("name = 'a{index}'\ndescription = 'z'\ndeveloper_instructions = 'z'\n");
            fs::write(folder.join(format!("probe-{index:07}.toml")), needed + text)?;
        }
        let warnings = self.serve(self.command()).map(|server| server.warnings());
        fs::remove_dir_all(&folder)?;

        let mut refusals = vec![None; texts.len()];
        for warning in warnings? {
            let named = warning.rsplit_once("probe-").and_then(|(_, rest)| rest.split_once(".toml"));
            if let Some((index, reason)) = named
                && let Some(refusal) = index.parse().ok().and_then(|index: usize| refusals.get_mut(index))
            {
                *refusal = Some(reason.trim_start_matches(':').trim().to_owned());
            }
        }
        let controls = refusals.split_off(texts.len() - 2);
        ensure!(matches!(controls[..], [None, Some(_)]), "it does not say which agent files it drops");
        Ok(refusals)
    }
}

fn features_in(listing: &str) -> Result<BTreeMap<String, String>> {
    let feature = |line: &str| match line.split_whitespace().collect::<Vec<_>>().as_slice() {
        [name, stage @ .., "true" | "false"] => Some(((*name).to_owned(), stage.join(" "))),
        _ => None,
    };
    let features: BTreeMap<_, _> = listing.lines().filter_map(feature).collect();
    ensure!(!features.is_empty(), "it listed no features");
    Ok(features)
}
