//! Codex's version numbers, and the one table of what changed when.

use std::fmt;
use std::str::FromStr;

use semver::Version;
use serde::{Deserialize, Serialize};

/// A Codex release. A pre-release sorts before its release, and behaves like the one before.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Release(Version);

/// A behaviour that Codex has from some release on. Keys and models are in `data/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The oldest release that is modelled.
    Supported,
    /// Under V2, `default_subagent_model` may be any model that isn't `disabled`.
    SpawnsV1Models,
    /// `features.multi_agent_v2 = true` in one layer merges with that table in another.
    FeatureFlagMergesWithTable,
    /// A full-history fork may name an agent.
    ForkTakesAgent,
    /// A hook may be `async`.
    AsyncHooks,
    /// A child inherits `--dangerously-bypass-hook-trust`. Before, it runs only the hooks that are trusted.
    ChildBypassesHookTrust,
    /// An agent file is no longer loaded as a config: only a few of its keys apply.
    AgentKeysLimited,
    /// On Windows, `managed_config.toml` in the Codex home is no layer. Read from the builds, and not run.
    WindowsManagedConfigIgnored,
    /// A symlinked agent file is listed, but can't be spawned.
    SymlinkedAgentFails,
    /// `approval_policy = "untrusted"` stops Codex.
    UntrustedPolicyRemoved,
    /// `service_tier` in an agent file does nothing.
    AgentTierIgnored,
    /// A child gets `service_tier` even where its parent's model is outside the catalog.
    TierPassesUnknownParent,
    /// The `flex` tier is sent for any model, whatever the catalog and `features.fast_mode` say.
    FlexOnAnyModel,
    /// `features.ultrafast_mode`, and no longer `fast_mode`, allows the `ultrafast` tier.
    UltrafastFeature,
    /// A `service_tier` that the parent's model lacks gives that model's default tier, not the standard one.
    DroppedTierGivesDefault,
    /// `amazon-bedrock-runtime` is a built-in provider.
    BedrockRuntimeProvider,
    /// A key that Amazon Bedrock's provider may not have makes a file unreadable, not just unusable.
    BedrockCheckedOnReading,
    /// `gcp` is a built-in provider.
    GcpProvider,
    /// A provider's `model_catalog_url` gives the catalog.
    ProviderCatalogUrl,
    /// With an API key, Codex fetches that account's list unless it is told not to.
    ApiKeyCatalog,
    /// `[model_providers.openai]` may be there, to set `model_catalog_url`.
    OpenAiCatalogUrl,
    /// A `.git` folder marks a project's root only if it holds `HEAD`.
    GitFolderNeedsHead,
    /// A linked worktree has its main checkout's trust only if that repository points back at it.
    WorktreeVerified,
    /// `managed_config.toml` has a say in finding and trusting a project.
    ManagedConfigTrusts,
    /// A profile's model, effort or tier beats `models.new_thread` in `requirements.toml`.
    ProfileBeatsRequiredModel,
    /// A blank `model` fails an agent's spawn, and stops a parent.
    EmptyModelFails,
    /// `features.multi_agent` is deprecated.
    MultiAgentFeatureDeprecated,
    /// A catalog's entry may have `model_messages.instructions_template` in place of `base_instructions`.
    CatalogTemplateSuffices,
    /// A catalog's entry no longer needs `supports_parallel_tool_calls`.
    CatalogDropsParallelCalls,
    /// In a permission profile, `:project_roots` is another name for `:workspace_roots`.
    ProjectRootsAlias,
    /// On Linux, a `deny` glob that starts at `/` keeps a session from starting.
    RootGlobRefused,
    /// An MCP server's name may have `.`, `:`, `@` and `/`.
    ServerNamesWidened,
    /// `project_doc_fallback_filenames` no longer takes a path.
    FallbackNamesOnly,
    /// A sandbox that may write no longer makes Codex trust a project that has no entry.
    TrustNeedsEntry,
}

impl Change {
    pub const fn since(self) -> Release {
        Release::minor(self.first_minor())
    }

    const fn first_minor(self) -> u64 {
        match self {
            Change::Supported => 145,
            Change::SpawnsV1Models | Change::FeatureFlagMergesWithTable => 147,
            Change::ForkTakesAgent | Change::AsyncHooks => 148,
            Change::ChildBypassesHookTrust => 149,
            Change::GitFolderNeedsHead | Change::WorktreeVerified | Change::ManagedConfigTrusts => 149,
            Change::AgentKeysLimited | Change::SymlinkedAgentFails => 149,
            Change::UntrustedPolicyRemoved => 149,
            Change::WindowsManagedConfigIgnored => 149,
            Change::AgentTierIgnored | Change::TierPassesUnknownParent => 152,
            Change::FlexOnAnyModel => 156,
            Change::UltrafastFeature => 162,
            Change::DroppedTierGivesDefault => 164,
            Change::BedrockRuntimeProvider => 148,
            Change::BedrockCheckedOnReading => 156,
            Change::ProviderCatalogUrl => 156,
            Change::ApiKeyCatalog => 161,
            Change::GcpProvider => 165,
            Change::OpenAiCatalogUrl => 166,
            Change::ProfileBeatsRequiredModel => 156,
            Change::EmptyModelFails => 160,
            Change::MultiAgentFeatureDeprecated => 168,
            Change::TrustNeedsEntry => 169,
            Change::CatalogTemplateSuffices => 147,
            Change::CatalogDropsParallelCalls => 148,
            Change::ProjectRootsAlias | Change::RootGlobRefused => 149,
            Change::ServerNamesWidened => 152,
            Change::FallbackNamesOnly => 156,
        }
    }
}

impl Release {
    pub const fn minor(minor: u64) -> Release {
        Release(Version::new(0, minor, 0))
    }

    pub fn has(&self, change: Change) -> bool {
        // As `*self >= change.since()`, which rules ask too often to build a version for.
        let Version { major, minor, patch, pre, .. } = &self.0;
        (*major, *minor, *patch, pre.is_empty()) >= (0, change.first_minor(), 0, true)
    }

    /// `0.165` for 0.165.0, as people say it.
    pub fn short(&self) -> String {
        let full = self.to_string();
        if self.0.patch == 0 && self.0.pre.is_empty() {
            format!("{}.{}", self.0.major, self.0.minor)
        } else {
            full
        }
    }
}

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.trim().trim_start_matches('v');
        Version::parse(number)
            .or_else(|_| Version::parse(&format!("{number}.0")))
            .map(Release)
            .map_err(|_| "not a Codex release: write it like 0.177.4".to_owned())
    }
}

impl TryFrom<String> for Release {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Release> for String {
    fn from(release: Release) -> String {
        release.to_string()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pre_release_behaves_like_the_release_before() {
        let has = |text: &str| text.parse::<Release>().unwrap().has(Change::SpawnsV1Models);
        assert_eq!(
            [has("0.146.1"), has("0.147.0-alpha.6"), has("0.147"), has("v1.0.0")],
            [false, false, true, true]
        );
    }
}
