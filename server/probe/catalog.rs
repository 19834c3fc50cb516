//! The catalog of the user's own provider or account. The scripted provider would get the bundled one.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, bail};
use serde_json::{Value, json};

use crate::codex::provider::MODELS_CACHE;
use crate::codex::spawn::DEFAULT_MODEL;
use crate::codex::{CatalogSource, Setup};
use crate::host::process::MOST_OUTPUT;
use crate::host::scratch::{OFFLINE, Scratch};
use crate::syntax::quoted;

pub enum UsersCatalog {
    /// The catalog that Codex ships for this provider.
    BuiltIn(&'static str),
    /// The list that Codex last fetched, and the bundled models that it leaves in place.
    Fetched { cache: PathBuf, bundled: Vec<String> },
}

impl UsersCatalog {
    /// `None` where the scratch copy has the right catalog as it is.
    pub fn of(setup: &Setup, codex_home: Option<&Path>) -> Result<Option<UsersCatalog>> {
        let facts = &setup.facts;
        Ok(match facts.source {
            CatalogSource::BuiltInFor(provider) => Some(UsersCatalog::BuiltIn(provider)),
            CatalogSource::Account(_) | CatalogSource::Provider(_) => {
                let cache = codex_home.context("there is no Codex home")?.join(MODELS_CACHE);
                let slugs = facts.catalog.models.iter().map(|model| model.slug.clone());
                let bundled = slugs.filter(|slug| facts.bundled.get(slug).is_some()).collect();
                Some(UsersCatalog::Fetched { cache, bundled })
            }
            _ if facts.rejects_unlisted_models() => None,
            _ => {
                let default = setup.config.merged.string(&DEFAULT_MODEL);
                if facts.catalog.models.is_empty()
                    || default.is_some_and(|name| facts.catalog.get(name).is_none())
                {
                    bail!(
                        "a probe needs your account's or provider's list of models: start Codex once to fetch it"
                    );
                }
                None
            }
        })
    }

    /// The catalog as JSON, for `model_catalog_json`.
    pub fn text(&self, scratch: &Scratch) -> Result<String> {
        let models = match self {
            UsersCatalog::BuiltIn(provider) => shipped(scratch, provider)?,
            UsersCatalog::Fetched { cache, bundled } => {
                let mut models =
                    models_in(fs::File::open(cache)?).context("can't read Codex's list of models")?;
                let mut missing = bundled.clone();
                missing.retain(|slug| models.iter().all(|model| model["slug"] != **slug));
                if !missing.is_empty() {
                    let others = shipped(scratch, "openai")?.into_iter();
                    models.extend(others.filter(|model| missing.iter().any(|slug| model["slug"] == **slug)));
                }
                // Signed out, Codex would hide the models that only ChatGPT offers.
                for model in models.iter_mut().filter_map(Value::as_object_mut) {
                    model.insert("supported_in_api".into(), true.into());
                }
                models
            }
        };
        Ok(json!({"models": models}).to_string())
    }
}

/// Only `models` is copied, since a config can point `model_catalog_json` at any file.
pub fn models_in(file: impl io::Read) -> Option<Vec<Value>> {
    let mut catalog: Value = serde_json::from_reader(io::BufReader::new(file.take(MOST_OUTPUT))).ok()?;
    serde_json::from_value(catalog.get_mut("models")?.take()).ok()
}

/// A provider's bundled models. Codex prints them with no network and no credentials.
fn shipped(scratch: &Scratch, provider: &str) -> Result<Vec<Value>> {
    scratch.write_config(&format!("model_provider = {}\n{OFFLINE}", quoted(provider)))?;
    let models = scratch.read(&["debug", "models"], |output| models_in(output).context("it printed none"));
    models.with_context(|| format!("can't ask Codex for its catalog of `{provider}`"))
}
