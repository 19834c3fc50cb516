//! The signed-in account's list of models. Codex fetches it and keeps it: we only read that file.

use std::fs;
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::{ACCOUNT_LIST, Installed, SIGN_IN, Stamp, TIME_LIMIT};
use crate::codex::{Model, Release};
use crate::host::process::{self, Running};

const REFRESH_LIMIT: Duration = Duration::from_secs(60);
/// Codex fetches the account's list again after this long.
const FRESH_FOR: SignedDuration = SignedDuration::from_secs(300);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct AccountList {
    pub fetched_at: Timestamp,
    client_version: String,
    pub models: Vec<Model>,
}

impl Installed {
    /// Codex with the user's own home, started where no project is.
    fn in_users_home(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(self.binary());
        let home = self.in_home("");
        command
            .args(arguments)
            .env("CODEX_HOME", &home)
            .current_dir(home.ancestors().last().unwrap_or(&home));
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }

    pub(super) fn look_at_account(&mut self) {
        let stamps = [SIGN_IN, ACCOUNT_LIST].map(|name| Stamp::of(&self.in_home(name)));
        let Some(mut known) = self.known.take() else { return };
        let [sign_in, list] = stamps.each_ref().map(Stamp::exists);
        // A sign-in that is kept in the system's keyring has no file to show a change.
        if known.looked_at.as_ref() != Some(&stamps) || !sign_in && known.uses_chatgpt {
            if known.looked_at.as_ref().is_none_or(|old| old[0] != stamps[0]) || !sign_in {
                known.uses_chatgpt = (sign_in || list) && self.ask_sign_in().unwrap_or(sign_in);
            }
            // A list that is missing or half written never replaces a good one.
            let read = self.read_account_list(&known.release);
            known.account = read.or(known.account.take()).filter(|_| known.uses_chatgpt);
            known.looked_at = Some(stamps);
        }
        self.known = Some(known);
    }

    /// `None` where Codex can't say, as when a config is broken. What it prints is never kept.
    fn ask_sign_in(&self) -> Option<bool> {
        let mut running =
            Running::start(self.in_users_home(&["login", "status"]).stderr(Stdio::piped())).ok()?;
        let stderr = running.0.stderr.take()?;
        let classify = |output: &mut dyn Read| {
            let said = io::read_to_string(output.take(16 << 10)).unwrap_or_default();
            (said.contains("API key"), said.contains("Not logged in"))
        };
        match process::read_to_exit(running, stderr, TIME_LIMIT, classify).ok()? {
            (status, (uses_key, _)) if status.success() => Some(!uses_key),
            (_, (_, is_signed_out)) => is_signed_out.then_some(false),
        }
    }

    fn read_account_list(&self, release: &Release) -> Option<AccountList> {
        let path = Some(self.in_home(ACCOUNT_LIST)).filter(|path| path.is_file())?;
        let list: AccountList = serde_json::from_reader(io::BufReader::new(
            fs::File::open(path).ok()?.take(process::MOST_OUTPUT),
        ))
        .ok()?;
        // Codex writes its version without the pre-release part.
        let is_ours = release.to_string().split('-').next() == list.client_version.split('-').next();
        (is_ours && !list.models.is_empty()).then_some(list)
    }

    /// What a new refresh is due for, when it changes.
    pub fn identity(&self) -> Option<(Release, bool)> {
        self.known.as_ref().map(|known| (known.release.clone(), known.uses_chatgpt))
    }

    /// Whether there is an account's list to fetch, and Codex would fetch it now.
    pub fn is_stale(&self) -> bool {
        let is_fresh = |list: &AccountList| Timestamp::now().duration_since(list.fetched_at) < FRESH_FOR;
        self.known
            .as_ref()
            .is_some_and(|known| known.uses_chatgpt && !known.account.as_ref().is_some_and(is_fresh))
    }

    /// Has Codex fetch the account's list. It may renew the user's token on the way, so it runs alone,
    /// and is left to finish if we exit.
    pub fn refresh(&mut self) -> Result<()> {
        let mut command = self.in_users_home(&["debug", "models"]);
        if let Some(lock) = self.refresh_lock() {
            match lock.try_lock() {
                Err(fs::TryLockError::WouldBlock) => return Ok(()),
                // As its standard input, the lock lasts as long as that process.
                _ => command.stdin(lock),
            };
        }
        let mut running = Running(process::start_apart(&mut command).context("it could not be started")?);
        let deadline = Instant::now() + REFRESH_LIMIT;
        while running.0.try_wait()?.is_none() && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        drop(running);
        self.update()?;
        if self.is_stale() {
            bail!("it could not fetch your account's list of models");
        }
        Ok(())
    }

    fn refresh_lock(&self) -> Option<fs::File> {
        let folder = self.environment.cache.as_ref()?;
        fs::create_dir_all(folder).ok()?;
        fs::File::options().read(true).append(true).create(true).open(folder.join("refresh.lock")).ok()
    }
}
