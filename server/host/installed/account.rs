//! The signed-in account's list of models. Codex fetches it and keeps it: we only read that file.

use std::fs;
use std::io::{self, Read};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use jiff::{SignedDuration, Timestamp};

use super::{Installed, SIGN_IN, Stamp, TIME_LIMIT};
use crate::codex::provider::MODELS_CACHE;
use crate::codex::{Catalog, Release, SignIn, recorded};
use crate::host::process::{self, Running};
use crate::host::source::{FileSystem, Source};
use crate::host::{cache, read};

const REFRESH_LIMIT: Duration = Duration::from_secs(60);
/// Codex fetches the account's list again after this long.
const FRESH_FOR: SignedDuration = SignedDuration::from_secs(300);

impl Installed {
    /// A Codex command with the user's real home. It starts in the root folder, so it loads no project.
    pub fn in_users_home(&self, arguments: &[&str]) -> Command {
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
        let stamps = [SIGN_IN, MODELS_CACHE].map(|name| Stamp::of(&self.in_home(name)));
        let Some(mut known) = self.known.take() else { return };
        let [has_sign_in_file, has_list] = stamps.each_ref().map(Stamp::exists);
        // A sign-in that is kept in the system's keyring has no file to show a change.
        if known.looked_at != stamps || !has_sign_in_file && known.sign_in != SignIn::None {
            let before = known.sign_in;
            if known.looked_at[0] != stamps[0] || !has_sign_in_file {
                let asked = (has_sign_in_file || has_list).then(|| self.ask_sign_in()).flatten();
                known.sign_in = asked.unwrap_or_else(|| self.likely_sign_in());
            }
            // A list that is missing or half written never replaces a good one.
            let kept = known.account.take().filter(|_| known.sign_in == before && before == SignIn::ChatGpt);
            known.account = self.read_account_list(&known.release, known.sign_in).or(kept);
            known.looked_at = stamps;
        }
        self.known = Some(known);
    }

    /// A guess at the sign-in, until Codex has been asked.
    pub(super) fn likely_sign_in(&self) -> SignIn {
        if self.in_home(SIGN_IN).exists() { SignIn::ChatGpt } else { SignIn::None }
    }

    /// `None` where Codex can't say, as when a config is broken. What it prints is never kept.
    fn ask_sign_in(&self) -> Option<SignIn> {
        let mut running =
            Running::start(self.in_users_home(&["login", "status"]).stderr(Stdio::piped())).ok()?;
        let stderr = running.0.stderr.take()?;
        let read = |output: &mut dyn Read| io::read_to_string(output.take(16 << 10)).unwrap_or_default();
        match process::read_at_most(running, stderr, TIME_LIMIT, process::MOST_OUTPUT, read).ok()? {
            (status, said) if status.success() && said.contains("API key") => Some(SignIn::ApiKey),
            (status, _) if status.success() => Some(SignIn::ChatGpt),
            (_, said) => said.contains("Not logged in").then_some(SignIn::None),
        }
    }

    /// The list in Codex's models cache, if it is this account's. Only a digest names its owner, so that is inferred.
    pub(super) fn read_account_list(
        &self,
        release: &Release,
        sign_in: SignIn,
    ) -> Option<(Catalog, Timestamp)> {
        let path =
            Some(self.in_home(MODELS_CACHE)).filter(|path| path.is_file() && sign_in != SignIn::None)?;
        let list = read::catalog(fs::File::open(path).ok()?).ok()?;
        let fetched_at = list.fetched_by(release)?;
        let is_openais = list.models.iter().any(|model| recorded::shipped(&model.slug).is_some());
        // `auth.json` changes with an API key, but also whenever a ChatGPT token is renewed.
        let is_earlier_keys = sign_in == SignIn::ApiKey
            && FileSystem
                .modified(&self.in_home(SIGN_IN))
                .is_some_and(|signed_in_at| signed_in_at > fetched_at);
        (is_openais && !is_earlier_keys).then_some((list, fetched_at))
    }

    /// The release, and whether the sign-in is ChatGPT's. When either changes, a new refresh is due.
    pub fn identity(&self) -> Option<(Release, bool)> {
        self.known.as_ref().map(|known| (known.release.clone(), known.sign_in == SignIn::ChatGpt))
    }

    /// Whether there is a ChatGPT account's list to fetch, and Codex would fetch it now.
    pub fn is_stale(&self) -> bool {
        let is_fresh =
            |(_, fetched_at): &(Catalog, Timestamp)| Timestamp::now().duration_since(*fetched_at) < FRESH_FOR;
        self.known.as_ref().is_some_and(|known| {
            known.sign_in == SignIn::ChatGpt && !known.account.as_ref().is_some_and(is_fresh)
        })
    }

    /// Has Codex fetch the account's list. Codex may renew the user's token meanwhile, so only one refresh runs at a
    /// time, and it is left to finish if we exit.
    pub fn refresh(&mut self) -> Result<()> {
        let mut command = self.in_users_home(&["debug", "models"]);
        if let Some(lock) =
            cache::path(&self.environment, "refresh.lock").and_then(|it| cache::open(&it).ok())
        {
            match lock.try_lock() {
                Err(fs::TryLockError::WouldBlock) => return Ok(()),
                // Passed as Codex's standard input, the lock lasts until Codex exits.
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
}
