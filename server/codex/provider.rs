//! Which catalog Codex uses, which depends on the provider that it sends requests to.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;

use super::config::Config;
use super::disk::Disk;
use super::kinds::profile_of_file;
use super::layers::Machine;
use super::paths::CATALOG_FILE;
use super::spawn::MODEL;
use super::{Catalog, CatalogSource, Change, Doubt, Facts, SignIn, recorded};

/// Where Codex keeps the list that it last fetched, in its home.
pub const MODELS_CACHE: &str = "models_cache.json";
const PROVIDER: [&str; 1] = ["model_provider"];
const API_KEY_DISCOVERY: [&str; 2] = ["features", "api_key_model_discovery"];

/// The facts, with the catalog that Codex uses under this config.
pub(super) fn with_catalog_in_use(
    disk: &dyn Disk,
    machine: &Machine,
    config: &Config,
    facts: &Facts,
) -> Facts {
    let provider = config.merged.string(&PROVIDER).unwrap_or("openai");
    let has = |key| config.merged.find(&["model_providers", provider, key]).is_some();
    let has_catalog_url = has("model_catalog_url") && facts.release.has(Change::ProviderCatalogUrl);
    let (catalog, source, doubt) = if let Some(catalog) = from_file(disk, machine, config) {
        (catalog, CatalogSource::File, None)
    } else if let Some(name) = recorded::providers_with_catalog(&facts.release).find(|name| *name == provider)
    {
        let catalog = Arc::new(recorded::provider_catalog(name, &facts.release));
        (catalog, CatalogSource::BuiltInFor(name), Doubt::about_recorded(&facts.release))
    } else if has_catalog_url || has("auth") {
        // A list from `model_catalog_url` replaces the bundled one. One fetched with `auth.command` adds to it.
        let base = if has_catalog_url { Arc::default() } else { facts.bundled.clone() };
        match fetched_list(disk, machine, config, facts, provider) {
            Some(list) => {
                (Arc::new(base.overlaid(&list.catalog)), CatalogSource::Provider(list.fetched_at), list.doubt)
            }
            None => (base, CatalogSource::Unknown, Some(Doubt::ProviderListMissing)),
        }
    } else if fetches_account_list(config, facts, provider) {
        return facts.clone();
    } else {
        return facts.without_account();
    };
    Facts { catalog, source, doubt, ..facts.clone() }
}

fn from_file(disk: &dyn Disk, machine: &Machine, config: &Config) -> Option<Arc<Catalog>> {
    let (file, entry) = config.find(&[CATALOG_FILE])?;
    disk.catalog(&disk.resolve(entry.item.as_str()?, file.folder(), machine.home.as_deref())).ok()
}

fn takes_sign_in(config: &Config, provider: &str) -> bool {
    provider == "openai" || config.flag(&["model_providers", provider, "requires_openai_auth"]) == Some(true)
}

impl super::Setup {
    /// Whether requests are paid for by the account that Codex is signed in to.
    pub fn passes_sign_in_on(&self) -> bool {
        takes_sign_in(&self.config, self.config.merged.string(&PROVIDER).unwrap_or("openai"))
    }
}

fn fetches_account_list(config: &Config, facts: &Facts, provider: &str) -> bool {
    match facts.sign_in {
        SignIn::None => false,
        SignIn::ChatGpt => takes_sign_in(config, provider),
        SignIn::ApiKey => {
            provider == "openai"
                && config.flag(&API_KEY_DISCOVERY).unwrap_or(facts.release.has(Change::ApiKeyCatalog))
                && config.merged.get("openai_base_url").is_none()
        }
    }
}

struct FetchedList {
    catalog: Arc<Catalog>,
    fetched_at: Timestamp,
    doubt: Option<Doubt>,
}

/// The list in Codex's cache, if it is this provider's.
///
/// The cache names its provider only by a digest that includes the credentials, which we never read. So the
/// list is matched by when it was fetched, and by whether it has the parent's model.
fn fetched_list(
    disk: &dyn Disk,
    machine: &Machine,
    config: &Config,
    facts: &Facts,
    provider: &str,
) -> Option<FetchedList> {
    let home = machine.codex_home.as_ref()?;
    let catalog = disk.catalog(&home.join(MODELS_CACHE)).ok()?;
    let fetched_at = catalog.fetched_by(&facts.release)?;
    let is_newer_than_config = [&PROVIDER[..], &["model_providers", provider]]
        .into_iter()
        .filter_map(|path| config.find(path))
        .all(|(file, _)| disk.modified(&file.path).is_some_and(|saved| saved <= fetched_at));
    let parent = config.merged.string(&MODEL);
    let lists_parent = parent.map(|parent| catalog.get(parent).is_some());
    if is_newer_than_config && lists_parent != Some(false) && !has_provider_profile(disk, home) {
        return Some(FetchedList { catalog, fetched_at, doubt: None });
    }
    // An account's list has OpenAI's models too, so for a signed-in user, finding one of them proves nothing.
    let is_evidence =
        facts.sign_in == SignIn::None || parent.is_some_and(|name| facts.bundled.get(name).is_none());
    let doubt = Some(Doubt::ProviderListUnconfirmed);
    (lists_parent == Some(true) && is_evidence).then_some(FetchedList { catalog, fetched_at, doubt })
}

/// Whether a profile picks its own provider. That profile's sessions overwrite the same cache of models.
fn has_provider_profile(disk: &dyn Disk, home: &Path) -> bool {
    let entries = disk.list(home);
    let profiles = entries.iter().filter(|(path, _)| profile_of_file(path).is_some());
    profiles.filter_map(|(path, _)| disk.file(path)).any(|file| file.document.root.find(&PROVIDER).is_some())
}

#[cfg(test)]
mod tests {
    use crate::testing::check;

    const GATEWAY: &str = "model_provider = 'gate'\nmodel = 'house-large'\n\
        model_providers.gate = { name = 'G', base_url = 'https://g.test/v1', model_catalog_url = 'https://g.test/m' }";

    /// A gateway's set-up whose default is `house-tiny`, with this marker below it.
    fn check_gateway(marker: &str, other_files: &str) {
        let default = "agents.default_subagent_model = 'house-tiny'";
        check(&format!(
            "# ~/.codex/config.toml\n{GATEWAY}\n{default}\n{:32}^^^^^^^^^^^^ {marker}\n{other_files}",
            ""
        ));
    }

    fn cache(year: u32, release: &str, slug: &str) -> String {
        format!(
            "# ~/.codex/models_cache.json\n{{\"fetched_at\": \"{year}-01-01T00:00:00Z\", \
             \"client_version\": \"{release}\", \"models\": [{{\"slug\": \"{slug}\"}}]}}"
        )
    }

    #[test]
    fn a_gateways_list_gives_an_error_only_when_it_is_surely_that_gateways() {
        let fresh = cache(9000, "0.177.4", "house-large");
        check_gateway("error[model-not-spawnable] is not in your provider's list", &fresh);
        let unconfirmed = "warning[model-not-spawnable] may have fetched that list for another provider";
        check_gateway(unconfirmed, &cache(2020, "0.177.4", "house-large"));
        check_gateway(
            unconfirmed,
            &format!("{fresh}\n# ~/.codex/local.config.toml\nmodel_provider = 'ollama'"),
        );
    }

    #[test]
    fn without_the_gateways_list_the_default_is_said_to_be_unchecked() {
        let others =
            [cache(9000, "0.177.4", "gpt-6-sol"), cache(9000, "0.160.0", "house-large"), String::new()];
        for other in others {
            check_gateway("info[model-not-spawnable] can't tell whether `house-tiny` can be spawned", &other);
        }
    }

    #[test]
    fn a_provider_with_a_command_for_its_token_adds_to_the_bundled_list() {
        check(&format!(
            "# only model-not-spawnable\n# ~/.codex/config.toml\nmodel_provider = 'gate'\nmodel = 'house-large'\n\
             model_providers.gate = {{ name = 'G', base_url = 'https://g.test/v1', auth.command = 'token' }}\n\
             agents.default_subagent_model = 'gpt-6.1-terra'\n{}",
            cache(9000, "0.177.4", "house-large")
        ));
    }

    #[test]
    fn bedrock_has_its_own_names_and_a_fix_keeps_the_parents_region() {
        check(
            r#"
            # ~/.codex/config.toml
            model_provider = "amazon-bedrock"
            model = "openai.gpt-6.2-sol"
            review_model = "openai.gpt-oss-120b"
            agents.default_subagent_model = "gpt-6.1-terra"
                                            ^^^^^^^^^^^^^^^ error[model-not-spawnable] for `amazon-bedrock`
            #  fix: Swap gpt-6.1-terra for openai.gpt-6.1-terra ($1.10/$5.50 per million tokens)
            # .codex/agents/scout.toml
            AGENT
            model = "haiku"
                    ^^^^^^^ warning[unknown-model] `haiku`
            #  fix: for openai.gpt-6-luna
            "#,
        );
        check(
            r#"
            # ~/.codex/config.toml
            model_provider = "amazon-bedrock-runtime"
            model = "us.openai.gpt-6.2-sol"
            agents.default_subagent_model = "global.openai.gpt-6-luna"
            # .codex/agents/scout.toml
            AGENT
            model = "gpt-6-luna"
                    ^^^^^^^^^^^^ warning[unknown-model] for `amazon-bedrock-runtime`
            #  fix: for us.openai.gpt-6-luna
            "#,
        );
    }
}
