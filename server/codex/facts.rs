//! What is known of the Codex that an answer is for.

use std::sync::Arc;

use jiff::Timestamp;

use super::hooks::trust::Hashes;
use super::keys::{Keys, Learned};
use super::{Catalog, Change, Release, recorded};

/// Where a catalog came from, most trusted first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CatalogSource {
    /// `model_catalog_json`.
    File,
    /// The signed-in account's list, and when Codex fetched it.
    Account(Timestamp),
    /// What the installed Codex ships, and when it was asked.
    Installed(Timestamp),
    BuiltIn,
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
    pub keys: Arc<Keys>,
    pub hook_hashes: Arc<Hashes>,
    /// The user is signed in, and the account's list, which may have more models, has not been fetched.
    pub awaits_account: bool,
}

impl Facts {
    /// A release as it was recorded.
    pub fn recorded(release: Release, basis: Basis) -> Facts {
        let catalog = Arc::new(recorded::catalog(&release));
        let keys = Arc::new(Keys::of(&release, &Learned::default()));
        Facts {
            release,
            basis,
            catalog,
            source: CatalogSource::BuiltIn,
            keys,
            hook_hashes: Arc::default(),
            awaits_account: false,
        }
    }

    /// Whether they would give the same answers. Keys differ only by what a new Codex has been asked.
    pub fn is_same_as(&self, other: &Facts) -> bool {
        (&self.release, self.basis, &self.catalog, &self.source, self.awaits_account)
            == (&other.release, other.basis, &other.catalog, &other.source, other.awaits_account)
            && self.hook_hashes == other.hook_hashes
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

    /// Whether a model that isn't in the catalog is unknown to Codex too.
    pub fn catalog_is_complete(&self) -> bool {
        self.source != CatalogSource::BuiltIn || self.release <= recorded::newest()
    }

    /// Whether that is sure enough for an error.
    pub fn catalog_is_certain(&self) -> bool {
        self.catalog_is_complete() && (!self.awaits_account || self.source == CatalogSource::File)
    }

    /// `Codex 0.177.4, refreshed 2 minutes ago`.
    pub fn describe_catalog(&self, now: Timestamp) -> String {
        let release = &self.release;
        match (&self.source, self.basis) {
            (CatalogSource::File, _) => format!("`model_catalog_json`, for Codex {release}"),
            (CatalogSource::Account(at), _) => {
                format!("your account's list from Codex {release}, refreshed {}", age(*at, now))
            }
            (CatalogSource::Installed(at), _) => format!("Codex {release}, refreshed {}", age(*at, now)),
            (CatalogSource::BuiltIn, Basis::Pending) => {
                format!("built in, as Codex {release}, until your Codex answers")
            }
            (CatalogSource::BuiltIn, Basis::Assumed) => {
                format!("built in, as Codex {release}, since no Codex answered")
            }
            (CatalogSource::BuiltIn, _) => format!("built in, as Codex {release}"),
        }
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
