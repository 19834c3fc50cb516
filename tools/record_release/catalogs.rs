//! The models that a release ships: its own list, and those of the providers that have one built in.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use codex_agents_lsp::internals::codex::{Catalog, Model, Release, recorded};
use codex_agents_lsp::internals::host::scratch::{OFFLINE, Scratch};

const TIME_LIMIT: Duration = Duration::from_secs(60);

pub fn bundled(codex: &Path) -> Result<Vec<String>> {
    rows(&Scratch::new(codex, TIME_LIMIT)?.output(&["debug", "models", "--bundled"])?)
}

/// Each row starts with its provider. Codex prints these lists with no network and no credentials.
pub fn of_providers(codex: &Path, release: &Release) -> Result<Vec<String>> {
    let scratch = Scratch::new(codex, TIME_LIMIT)?;
    let mut found = Vec::new();
    for provider in recorded::providers_with_catalog(release) {
        scratch.write_config(&format!("model_provider = \"{provider}\"\n{OFFLINE}"))?;
        let models = rows(&scratch.output(&["debug", "models"])?)?;
        found.extend(models.iter().map(|row| format!("{provider}\t{row}")));
    }
    Ok(found)
}

fn rows(json: &str) -> Result<Vec<String>> {
    Ok(serde_json::from_str::<Catalog>(json)?.models.iter().map(row).collect())
}

fn row(model: &Model) -> String {
    let tiers: Vec<&str> = model.service_tiers.iter().map(|tier| tier.id.as_str()).collect();
    let number = |tokens: Option<i64>| tokens.map(|tokens| tokens.to_string()).unwrap_or_default();
    [
        model.slug.as_str(),
        &model.visibility,
        &model.priority.to_string(),
        model.version_name(),
        model.default_reasoning_level.as_deref().unwrap_or_default(),
        &model.efforts().collect::<Vec<_>>().join(" "),
        &tiers.join(" "),
        model.default_service_tier.as_deref().unwrap_or_default(),
        model.upgrade.as_ref().map_or("", |upgrade| upgrade.model.as_str()),
        &number(model.context_window),
        &number(model.max_context_window),
    ]
    .join("\t")
}
