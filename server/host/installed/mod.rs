//! What the installed Codex says of itself: its release, its catalog and its keys. Answers are cached.

mod account;
mod daemon;
mod stamp;

use std::hash::BuildHasher;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use tracing::info;

use super::locate::{binary_to_run, is_codex_itself};
use super::process::TimedOut;
use super::scratch::Scratch;
use super::{Environment, ask, cache, read};
use crate::codex::keys::{Keys, Learned, Question};
use crate::codex::provider::MODELS_CACHE;
use crate::codex::{Basis, Catalog, CatalogSource, Change, Doubt, Facts, Release, SignIn, age, recorded};
use daemon::Daemon;
use stamp::Stamp;

const TIME_LIMIT: Duration = Duration::from_secs(10);
const HANG_REMEMBERED_FOR: Duration = Duration::from_secs(600);
const SIGN_IN: &str = "auth.json";

#[derive(Clone)]
pub struct Installed {
    /// The program as it was found, which may be npm's launcher.
    pub path: PathBuf,
    /// The binary behind `path`, at the last `update`.
    own_binary: PathBuf,
    pub environment: Environment,
    /// Whether to run Codex even if it hung recently.
    pub retries_hangs: bool,
    known: Option<Answers>,
    /// The stamps of `sources()` at the last `update`.
    stamps: Option<[Stamp; 5]>,
    follows_daemon: bool,
    /// A running daemon of another release. It runs the user's sessions, so the facts are about it.
    daemon: Option<Daemon>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Answers {
    binary: Stamp,
    release: Release,
    /// The bundled catalog. `None` until Codex has printed it.
    shipped: Option<Arc<Catalog>>,
    learned: Learned,
    /// Whether asking Codex about keys has failed in this process.
    #[serde(skip)]
    cannot_learn: bool,
    /// The stamps of `auth.json` and the models cache when they were last read. Both start as missing.
    looked_at: [Stamp; 2],
    sign_in: SignIn,
    /// The account's list of models, and when Codex fetched it.
    account: Option<(Catalog, Timestamp)>,
}

impl Answers {
    fn new(binary: Stamp, release: Release) -> Answers {
        let (shipped, learned, looked_at, sign_in, account) = Default::default();
        Answers { binary, release, shipped, learned, cannot_learn: false, looked_at, sign_in, account }
    }
}

impl Installed {
    /// Starts from what the cache knows of this very binary. It runs nothing.
    pub fn at(path: PathBuf, environment: &Environment) -> Installed {
        let (known, stamps, follows_daemon, daemon, retries_hangs) = Default::default();
        let (own_binary, environment) = (binary_to_run(&path), environment.clone());
        let installed =
            Installed { path, own_binary, environment, known, stamps, follows_daemon, daemon, retries_hangs };
        Installed { known: installed.known_without_asking(), ..installed }
    }

    fn known_without_asking(&self) -> Option<Answers> {
        let binary = Stamp::of(&self.binary());
        let cached = cache::read(&self.environment, &self.cache_name());
        cached.filter(|known: &Answers| known.binary == binary).or_else(|| {
            let release = self.packaged_release()?;
            let (shipped, sign_in) = (Some(recorded::catalog(&release).into()), self.likely_sign_in());
            Some(Answers { shipped, sign_in, ..Answers::new(binary, release) })
        })
    }

    /// The release in OpenAI's `codex-package.json`, if it is a recorded one. Codex then needn't be run.
    fn packaged_release(&self) -> Option<Release> {
        #[derive(Deserialize)]
        struct Package {
            version: Release,
        }
        let manifest = self.codex_itself()?.parent()?.with_file_name("codex-package.json");
        let package: Package =
            serde_json::from_slice(&read::bytes(&super::source::FileSystem, &manifest, 64 << 10).ok()?)
                .ok()?;
        recorded::releases().contains(&package.version).then_some(package.version)
    }

    /// The binary's real path. `None` for a script or a shim.
    fn codex_itself(&self) -> Option<PathBuf> {
        dunce::canonicalize(self.binary()).ok().filter(|real| is_codex_itself(real))
    }

    pub fn binary(&self) -> PathBuf {
        self.daemon.as_ref().and_then(Daemon::program).map_or_else(|| self.own_binary.clone(), binary_to_run)
    }

    fn program(&self) -> &Path {
        self.daemon.as_ref().and_then(Daemon::program).unwrap_or(&self.path)
    }

    /// The release of a daemon that has no binary to ask or to run.
    pub fn release_without_binary(&self) -> Option<&Release> {
        Some(&self.daemon.as_ref().filter(|daemon| daemon.program().is_none())?.app_server_version)
    }

    fn cache_name(&self) -> String {
        let key = (self.program(), &self.environment.codex_home, env!("CARGO_PKG_VERSION"));
        format!("codex-{:016x}.json", rustc_hash::FxBuildHasher.hash_one(key))
    }

    fn in_home(&self, name: &str) -> PathBuf {
        self.environment.codex_home.as_ref().map(|home| home.join(name)).unwrap_or_default()
    }

    /// The files whose change calls for `update`.
    pub fn sources(&self) -> [PathBuf; 5] {
        let [sign_in, list, socket] = [SIGN_IN, MODELS_CACHE, daemon::SOCKET].map(|name| self.in_home(name));
        [self.path.clone(), self.own_binary.clone(), sign_in, list, socket]
    }

    pub fn has_changed(&self) -> bool {
        self.stamps != Some(self.sources().map(|path| Stamp::of(&path)))
    }

    /// Makes the next `has_changed` true.
    pub fn look_again(&mut self) {
        self.stamps = None;
    }

    pub fn facts(&self) -> Option<Facts> {
        let known = self.known.as_ref()?;
        let stand_in = self.release_without_binary().map(|release| Answers {
            sign_in: known.sign_in,
            cannot_learn: true,
            account: self.read_account_list(release, known.sign_in),
            ..Answers::new(Stamp::default(), release.clone())
        });
        let known = stand_in.as_ref().unwrap_or(known);
        let mut facts = match known.shipped.clone() {
            Some(shipped) => Facts {
                source: CatalogSource::Installed,
                doubt: None,
                ..Facts::shipping(known.release.clone(), Basis::Installed, shipped)
            },
            None => Facts::recorded(known.release.clone(), Basis::Installed),
        };
        facts.sign_in = known.sign_in;
        if facts.keys_doubt.is_some() && !known.cannot_learn {
            (facts.keys, facts.keys_doubt) = (Arc::new(Keys::of(&known.release, &known.learned)), None);
        }
        if let Some((list, fetched_at)) = &known.account {
            (facts.catalog, facts.source) = (Arc::new(list.clone()), CatalogSource::Account(*fetched_at));
            facts.doubt = None;
        } else if known.sign_in != SignIn::None {
            facts.doubt = facts.doubt.or(Some(Doubt::AccountListMissing));
        }
        Some(facts)
    }

    /// Asks Codex whatever the cache can't answer. After an error, `facts` has the best that is left.
    pub fn update(&mut self) -> Result<()> {
        let before = self.known.clone();
        self.own_binary = binary_to_run(&self.path);
        self.stamps = Some(self.sources().map(|path| Stamp::of(&path)));
        self.daemon = self.daemon_of_another_release();
        let outcome = self.identify().and_then(|()| {
            self.look_at_account();
            self.ask_catalog().and(self.learn(&[]))
        });
        if let Some(known) = &self.known {
            info!(binary = ?self.binary(), release = %known.release, sign_in = ?known.sign_in, "this Codex answers");
        }
        if self.known != before {
            self.store();
        }
        outcome
    }

    fn store(&self) {
        // Without a cache, the next run asks again.
        let _ = cache::write(&self.environment, &self.cache_name(), &self.known);
    }

    fn identify(&mut self) -> Result<()> {
        let binary = Stamp::of(&self.binary());
        if self.known.as_ref().is_some_and(|known| known.binary != binary) {
            self.known = self.known_without_asking();
        }
        if self.known.is_some() && self.codex_itself().is_some() {
            return Ok(());
        }
        let printed = self.in_scratch("version", |scratch| scratch.output(&["--version"]))?;
        let release: Release =
            printed.split_whitespace().find_map(|word| word.parse().ok()).context("it printed no version")?;
        // A build from source calls itself 0.0.0. It is taken to be newer than every release.
        let release = if release == Release::minor(0) {
            "999.0.0-source".parse().map_err(|error| anyhow!("{error}"))?
        } else {
            release
        };
        if self.known.as_ref().is_none_or(|known| known.release != release) {
            self.known = Some(Answers::new(binary, release));
        }
        Ok(())
    }

    fn ask_catalog(&mut self) -> Result<()> {
        let lacks_catalog = |known: &Answers| known.shipped.is_none() && known.release.has(Change::Supported);
        if self.known.as_ref().is_some_and(lacks_catalog) {
            let read =
                |output: &mut dyn Read| read::catalog(output).map_err(|fault| anyhow!("its catalog {fault}"));
            let catalog =
                Arc::new(self.in_scratch("catalog", |it| it.read(&["debug", "models", "--bundled"], read))?);
            self.known.iter_mut().for_each(|known| known.shipped = Some(catalog.clone()));
        }
        Ok(())
    }

    /// Asks a Codex that is newer than the key table for its features, and about these keys.
    pub fn learn(&mut self, questions: &[Question]) -> Result<()> {
        let binary = self.binary();
        let Some(known) = self.known.as_mut().filter(|known| known.release > recorded::newest()) else {
            return Ok(());
        };
        if !questions.is_empty() || known.learned == Learned::default() {
            let outcome = ask::learn(&binary, questions, &mut known.learned);
            known.cannot_learn = outcome.is_err();
            outcome?;
            self.store();
        }
        Ok(())
    }

    /// Runs `work` with a scratch home. If Codex hung at the same `task` recently, it fails at once instead.
    pub fn in_scratch<T>(&self, task: &str, work: impl FnOnce(&Scratch) -> Result<T>) -> Result<T> {
        let (name, now) = (format!("{task}-hung-{}", self.cache_name()), Timestamp::now());
        let hung: Option<(u64, Timestamp)> = cache::read(&self.environment, &name);
        let is_recent =
            |&(build, time): &(u64, Timestamp)| build == self.build() && now < time + HANG_REMEMBERED_FOR;
        if let Some((_, time)) = hung.filter(is_recent).filter(|_| !self.retries_hangs) {
            bail!("{}, {}: `--refresh` tries again", TimedOut(TIME_LIMIT), age(time, now));
        }
        let outcome = work(&Scratch::new(&self.binary(), TIME_LIMIT)?);
        let hangs = outcome.as_ref().is_err_and(|error| error.is::<TimedOut>());
        if hangs || hung.is_some() {
            let _ = cache::write(&self.environment, &name, &hangs.then(|| (self.build(), now)));
        }
        outcome
    }

    /// A hash that differs for another binary, and after an upgrade.
    pub fn build(&self) -> u64 {
        let binary = self.binary();
        rustc_hash::FxBuildHasher.hash_one((&binary, Stamp::of(&binary), env!("CARGO_PKG_VERSION")))
    }
}
