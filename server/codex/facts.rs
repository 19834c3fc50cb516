//! What is known of the Codex that an answer is for.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::keys::{Keys, Learned};
use super::{Catalog, Change, Release, recorded};

/// Where a catalog came from, most trusted first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CatalogSource {
    /// `model_catalog_json`.
    File,
    /// The signed-in account's list, and when Codex fetched it.
    Account(Timestamp),
    /// A gateway's own list, and when Codex fetched it.
    Provider(Timestamp),
    /// What the installed Codex ships.
    Installed,
    /// What the release ships, as we recorded it.
    BuiltIn,
    /// What the release ships for this provider, as we recorded it.
    BuiltInFor(&'static str),
    /// The provider has a list of its own, which we lack.
    Unknown,
}

/// Why a finding may not hold. No error depends on what is in doubt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// The release is newer than our tables, and can't be asked.
    NewerRelease,
    AccountListMissing,
    ProviderListMissing,
    /// The cached list may be another provider's.
    ProviderListUnconfirmed,
}

impl Doubt {
    /// The doubt about what our tables say of a release.
    pub fn about_recorded(release: &Release) -> Option<Doubt> {
        (*release > recorded::newest()).then_some(Doubt::NewerRelease)
    }

    pub fn reason(self) -> String {
        match self {
            Doubt::NewerRelease => format!("going by Codex {}, the newest release known", recorded::newest()),
            Doubt::AccountListMissing => "your account's list of models hasn't been fetched".to_owned(),
            Doubt::ProviderListMissing => {
                "your provider's list of models isn't known until Codex has fetched it".to_owned()
            }
            Doubt::ProviderListUnconfirmed => {
                "Codex may have fetched that list for another provider".to_owned()
            }
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum SignIn {
    #[default]
    None,
    ChatGpt,
    ApiKey,
}

/// Why we answer for this release.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Basis {
    Installed,
    /// A flag, a setting or `agents-lsp.toml` names it.
    Named,
    /// No Codex answers, so it is the newest that we know.
    Assumed,
    /// Codex has been asked, and hasn't answered yet.
    Pending,
}

#[derive(Clone)]
pub struct Facts {
    pub release: Release,
    pub basis: Basis,
    pub catalog: Arc<Catalog>,
    pub source: CatalogSource,
    /// Why `catalog` may not be the one that Codex uses.
    pub doubt: Option<Doubt>,
    /// The list that the release ships, which an account's or a provider's may replace.
    pub bundled: Arc<Catalog>,
    pub sign_in: SignIn,
    pub keys: Arc<Keys>,
    /// Why `keys` may not be this release's.
    pub keys_doubt: Option<Doubt>,
}

impl Facts {
    /// A release as it was recorded. A newer one is taken to be like the newest.
    pub fn recorded(release: Release, basis: Basis) -> Facts {
        let catalog = Arc::new(recorded::catalog(&release));
        Facts::shipping(release, basis, catalog)
    }

    /// As `recorded`, but with this catalog as the one that the release ships.
    pub fn shipping(release: Release, basis: Basis, catalog: Arc<Catalog>) -> Facts {
        let keys = Arc::new(Keys::of(&release.clone().min(recorded::newest()), &Learned::default()));
        let doubt = Doubt::about_recorded(&release);
        Facts {
            release,
            basis,
            catalog: catalog.clone(),
            source: CatalogSource::BuiltIn,
            doubt,
            bundled: catalog,
            sign_in: SignIn::None,
            keys,
            keys_doubt: doubt,
        }
    }

    /// The facts under a config that keeps Codex from using the account's list of models.
    pub(super) fn without_account(&self) -> Facts {
        let is_accounts = matches!(self.source, CatalogSource::Account(_));
        Facts {
            catalog: self.bundled.clone(),
            source: if is_accounts { CatalogSource::Installed } else { self.source.clone() },
            doubt: self.doubt_about_listed_models(),
            ..self.clone()
        }
    }

    /// Whether both would give the same answers. Never for an unrecorded release, whose keys change as it is asked.
    pub fn is_same_as(&self, other: &Facts) -> bool {
        (&self.release, self.basis, &self.catalog, &self.source, self.doubt, self.sign_in)
            == (&other.release, other.basis, &other.catalog, &other.source, other.doubt, other.sign_in)
            && self.release <= recorded::newest()
    }

    /// Whether anything that depends on the release may be said.
    pub fn are_known(&self) -> bool {
        self.basis != Basis::Pending && self.release.has(Change::Supported)
    }

    /// What the user must be told about a release that is too old to model.
    pub fn too_old(&self) -> Option<String> {
        let (release, oldest) = (&self.release, Change::Supported.since().short());
        (!release.has(Change::Supported)).then(|| {
            format!(
                "Codex {release} is older than {oldest}, so only syntax, names and paths are checked. \
                 On it, `default_subagent_model` stops Codex, and a V2 parent is offered no custom agent."
            )
        })
    }

    /// Whether to predict that Codex rejects a default model which this catalog lacks.
    pub fn rejects_unlisted_models(&self) -> bool {
        matches!(self.doubt, None | Some(Doubt::NewerRelease))
    }

    /// The doubt about a model that the catalog has. An account's list says the same of it as the bundled one.
    pub fn doubt_about_listed_models(&self) -> Option<Doubt> {
        self.doubt.filter(|doubt| *doubt != Doubt::AccountListMissing)
    }

    /// Whether the catalog is that of a provider other than OpenAI.
    pub fn has_providers_catalog(&self) -> bool {
        matches!(self.source, CatalogSource::Provider(_) | CatalogSource::BuiltInFor(_))
    }

    /// The catalog as a message names it, after "is not in".
    pub fn catalog_name(&self) -> String {
        match self.source {
            CatalogSource::File => "your `model_catalog_json`".to_owned(),
            CatalogSource::Account(_) => "your account's list of models".to_owned(),
            CatalogSource::Provider(_) => "your provider's list of models".to_owned(),
            CatalogSource::BuiltInFor(provider) => format!("Codex's catalog for `{provider}`"),
            _ if self.doubt == Some(Doubt::NewerRelease) => "Codex's catalog".to_owned(),
            _ => format!("the catalog of Codex {}", self.release),
        }
    }

    /// `your account's list from Codex 0.177.4, refreshed 2 minutes ago`.
    pub fn describe_catalog(&self, now: Timestamp) -> String {
        let release = &self.release;
        let fetched =
            |whose, at| format!("your {whose}'s list from Codex {release}, refreshed {}", age(at, now));
        let source = match (&self.source, self.basis) {
            (CatalogSource::File, _) => format!("`model_catalog_json`, for Codex {release}"),
            (CatalogSource::Account(at), _) => fetched("account", *at),
            (CatalogSource::Provider(at), _) => fetched("provider", *at),
            (CatalogSource::Unknown, _) => format!("unknown, for Codex {release}"),
            (CatalogSource::Installed, _) => format!("bundled with Codex {release}"),
            (CatalogSource::BuiltInFor(provider), _) => format!("that of `{provider}` in Codex {release}"),
            (CatalogSource::BuiltIn, Basis::Pending) => {
                format!("built in, as Codex {release}, until your Codex answers")
            }
            (CatalogSource::BuiltIn, Basis::Assumed) => {
                format!("built in, as Codex {release}, since no Codex answered")
            }
            (CatalogSource::BuiltIn, _) => format!("built in, as Codex {release}"),
        };
        self.doubt.iter().fold(source, |source, doubt| format!("{source} ({})", doubt.reason()))
    }
}

/// `just now`, `2 minutes ago`.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    let seconds = now.as_second() - then.as_second();
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    units.iter().find(|(length, _)| seconds >= *length).map_or("just now".to_owned(), |(length, unit)| {
        format!("{} ago", crate::text::count((seconds / length) as usize, unit))
    })
}
