//! Prices on disk and from the feed.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, bail};
use jiff::Timestamp;
use jiff::civil::Date;
use ureq::tls::{RootCerts, TlsConfig};

use super::Environment;
use super::staging::stage;
use crate::codex::recorded;
use crate::pricing::{PriceChange, Prices, day_of};

pub const FEED: &str =
    "https://raw.githubusercontent.com/BerriAI/litellm/main/model_prices_and_context_window.json";
pub const TIME_LIMIT: Duration = Duration::from_secs(30);
/// The feed is under 6 MB.
const MOST_FEED: u64 = 32 << 20;

/// The built-in prices, with those that `prices update` fetched.
pub fn load(environment: &Environment) -> Prices {
    load_or_say(environment, |problem| tracing::warn!("{problem}"))
}

/// Like `load`, but calls `say` with the reason if the fetched prices can't be read.
pub fn load_or_say(environment: &Environment, say: impl FnOnce(String)) -> Prices {
    let mut prices = Prices::built_in();
    match fetched(environment) {
        Ok(history) => prices.extend(history),
        Err(error) => say(format!("these are the built-in prices: {error:#}")),
    }
    prices
}

fn fetched(environment: &Environment) -> anyhow::Result<Prices> {
    history_path(environment).map_or(Ok(Prices::default()), |path| read(&path))
}

/// Whether today's prices (UTC) have yet to be fetched. A history that can't be read can't be updated.
pub fn is_stale(environment: &Environment) -> bool {
    environment.data.is_some()
        && fetched(environment).is_ok_and(|history| history.last_seen() != Some(today()))
}

#[derive(Debug)]
pub struct Update {
    pub path: PathBuf,
    /// How many models the feed prices.
    pub models: usize,
    pub changes: Vec<PriceChange>,
}

/// Where prices come from, and how long to wait for them.
#[derive(Clone, Copy, Debug)]
pub struct Feed<'a> {
    pub url: &'a str,
    pub time_limit: Duration,
}

/// Adds today's prices to the user's history. It blocks, and on any error nothing has changed.
pub fn update(environment: &Environment) -> anyhow::Result<Update> {
    Feed { url: FEED, time_limit: TIME_LIMIT }.update_history(environment)
}

impl Feed<'_> {
    pub fn update_history(self, environment: &Environment) -> anyhow::Result<Update> {
        let path = history_path(environment).context("there is no home folder to keep prices in")?;
        let (mut history, mut known, today) = (read(&path)?, Prices::built_in(), today());
        if let Some(built) = known.last_seen().filter(|built| today < *built) {
            bail!("this computer's date, {today}, is before that of the built-in prices, {built}");
        }
        history.clamp_dates(today);
        known.extend(history.clone());
        save(&path, history, self.fetch()?, &known)
    }

    /// Updates the built-in table's file. Every start parses it, so it gains only the models that Codex ships.
    pub fn update_table(self, path: &Path) -> anyhow::Result<Update> {
        let (table, newest) = (read(path)?, recorded::newest());
        let of_providers =
            recorded::providers_with_catalog(&newest).map(|name| recorded::provider_catalog(name, &newest));
        let shipped = of_providers.fold(recorded::catalog(&newest), |all, catalog| all.overlaid(&catalog));
        let mut feed = self.fetch()?;
        feed.retain(|model| shipped.get(model).is_some() || table.current(model).is_some());
        save(path, table.clone(), feed, &table)
    }

    fn fetch(self) -> anyhow::Result<Prices> {
        self.download().context("can't use the price feed, so prices are as they were")
    }

    /// `ureq` takes the proxy from the usual variables.
    fn download(self) -> anyhow::Result<Prices> {
        #[expect(deprecated, reason = "it lacks post-quantum key exchange, and the feed is public")]
        let crypto = rustls::crypto::ring::default_provider();
        // The system's certificates, since a company's proxy brings its own.
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(crypto.into());
        let agent = ureq::Agent::config_builder().tls_config(tls.build()).build().new_agent();
        let request = agent.get(self.url).config().timeout_global(Some(self.time_limit)).build();
        let response = request.call().map_err(|error| self.explained(error))?;
        // This limits the unpacked size, which `ureq`'s own limit doesn't.
        let mut body = io::Read::take(response.into_body().into_reader(), MOST_FEED);
        let prices = Prices::from_feed(&mut body, today());
        if body.limit() == 0 {
            bail!("it is larger than {} MiB", MOST_FEED >> 20);
        }
        prices.map_err(|error| {
            error.downcast::<io::Error>().map_or_else(|other| other, |error| self.explained(error.into()))
        })
    }

    fn explained(self, error: ureq::Error) -> anyhow::Error {
        match error {
            ureq::Error::Timeout(_) => anyhow::anyhow!("it did not arrive in {:?}", self.time_limit),
            ureq::Error::StatusCode(status) => anyhow::anyhow!("the server answered {status}"),
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                anyhow::anyhow!("it is cut off")
            }
            other => other.into(),
        }
    }
}

fn save(path: &Path, mut table: Prices, feed: Prices, known: &Prices) -> anyhow::Result<Update> {
    let (models, changes) = (feed.model_count(), feed.changes_since(known));
    table.extend(feed);
    let real_path = dunce::canonicalize(path).unwrap_or(path.into());
    stage(&real_path, table.to_string().as_bytes(), &real_path)
        .and_then(|staged| Ok(staged.persist(&real_path)?))
        .with_context(|| format!("can't write {}", path.display()))?;
    Ok(Update { path: path.into(), models, changes })
}

fn history_path(environment: &Environment) -> Option<PathBuf> {
    Some(environment.data.as_ref()?.join("prices.txt"))
}

/// A table that isn't there is empty.
fn read(path: &Path) -> anyhow::Result<Prices> {
    let table = match fs::metadata(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Prices::default()),
        Ok(metadata) if !metadata.is_file() => Err(anyhow::anyhow!("it is not a file")),
        _ => fs::read_to_string(path).map_err(anyhow::Error::from).and_then(|text| text.parse()),
    };
    table.with_context(|| format!("can't read the prices in {} (fix it, or move it away)", path.display()))
}

fn today() -> Date {
    day_of(Timestamp::now())
}
