//! The list of models that a Codex can use.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::Release;
use super::tier::is_fast;

/// Which multi-agent runtime a model asks for, or a session runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Runtime {
    V1,
    V2,
    Disabled,
    /// A runtime that only a newer Codex knows.
    #[serde(other)]
    Unknown,
}

impl Runtime {
    pub fn name(self) -> &'static str {
        match self {
            Runtime::V1 => "v1",
            Runtime::V2 => "v2",
            Runtime::Disabled => "disabled",
            Runtime::Unknown => "unknown",
        }
    }
}

/// The fields of a catalog entry that we use, under Codex's names. The rest is mostly prompts.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub slug: String,
    #[serde(default)]
    pub visibility: String,
    #[serde(default)]
    pub priority: i64,
    pub multi_agent_version: Option<Runtime>,
    pub default_reasoning_level: Option<String>,
    #[serde(default)]
    pub supported_reasoning_levels: Vec<ReasoningLevel>,
    #[serde(default)]
    pub service_tiers: Vec<Tier>,
    /// The tier that the terminal interface asks for with this model as the parent, unless the config sets one.
    pub default_service_tier: Option<String>,
    pub upgrade: Option<Upgrade>,
    pub context_window: Option<i64>,
    pub max_context_window: Option<i64>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReasoningLevel {
    pub effort: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tier {
    pub id: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Upgrade {
    pub model: String,
}

impl Model {
    pub fn efforts(&self) -> impl Iterator<Item = &str> {
        self.supported_reasoning_levels.iter().map(|level| level.effort.as_str())
    }

    pub fn has_effort(&self, effort: &str) -> bool {
        self.efforts().any(|known| known == effort)
    }

    pub fn has_tier(&self, tier: &str) -> bool {
        self.service_tiers.iter().any(|known| known.id == tier || is_fast(&known.id) && is_fast(tier))
    }

    /// Whether Codex's model picker shows it.
    pub fn is_listed(&self) -> bool {
        self.visibility == "list"
    }

    pub fn version_name(&self) -> &'static str {
        self.multi_agent_version.map_or("none", Runtime::name)
    }
}

/// Reads and writes as `codex debug models` prints it, and as Codex caches a list that it has fetched.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub models: Vec<Model>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fetched_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    client_version: Option<String>,
}

impl FromIterator<Model> for Catalog {
    fn from_iter<T: IntoIterator<Item = Model>>(models: T) -> Catalog {
        Catalog { models: models.into_iter().collect(), ..Catalog::default() }
    }
}

impl Catalog {
    /// When the list was fetched, if this release fetched it. Codex ignores a list that another release cached.
    pub fn fetched_by(&self, release: &Release) -> Option<Timestamp> {
        // Codex writes its version without the pre-release part.
        let is_same =
            release.to_string().split('-').next() == self.client_version.as_ref()?.split('-').next();
        self.fetched_at.as_ref().filter(|_| is_same)?.parse().ok()
    }

    /// The models of both catalogs. `other` wins where both have a slug.
    pub fn overlaid(&self, other: &Catalog) -> Catalog {
        let kept = self.models.iter().filter(|model| other.get(&model.slug).is_none());
        kept.chain(&other.models).cloned().collect()
    }

    pub fn get(&self, slug: &str) -> Option<&Model> {
        self.models.iter().find(|model| model.slug == slug)
    }

    /// The model whose facts Codex uses for a name: the longest prefix, also after one `provider/`.
    pub fn lookup(&self, name: &str) -> Option<&Model> {
        let by_prefix = |name: &str| {
            self.models
                .iter()
                .filter(|model| name.starts_with(&model.slug))
                .max_by_key(|model| model.slug.len())
        };
        by_prefix(name).or_else(|| {
            let (provider, rest) = name.split_once('/')?;
            let is_plain =
                provider.chars().all(|letter| letter.is_ascii_alphanumeric() || "_-".contains(letter));
            by_prefix(rest).filter(|_| is_plain && !provider.is_empty() && !rest.contains('/'))
        })
    }

    /// What a parent runs on when no config names a model.
    pub fn default_model(&self) -> Option<&Model> {
        self.models.iter().min_by_key(|model| (!model.is_listed(), model.priority))
    }
}
