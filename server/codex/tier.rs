//! Which service tier a thread's requests ask for, as Codex's terminal interface decides it.

use super::config::Config;
use super::spawn::{Setting, Stage, TIER};
use super::{CatalogSource, Change, Facts};

const FAST_MODE: [&str; 2] = ["features", "fast_mode"];
const ULTRAFAST_MODE: [&str; 2] = ["features", "ultrafast_mode"];
pub const FAST_OPT_OUT: [&str; 2] = ["notice", "fast_default_opt_out"];
/// The `service_tier` that asks for the standard tier.
pub const STANDARD: &str = "default";
pub const FLEX: &str = "flex";
pub const ULTRAFAST: &str = "ultrafast";

pub fn is_fast(tier: &str) -> bool {
    matches!(tier, "fast" | "priority")
}

/// `standard`, `fast`, `flex` or `ultrafast`. A tier from a catalog that we don't know keeps its name.
pub fn name(tier: Option<&str>) -> &str {
    match tier {
        None | Some(STANDARD) => "standard",
        Some(tier) if is_fast(tier) => "fast",
        Some(tier) => tier,
    }
}

/// Why Codex leaves a `service_tier` out of its requests.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dropped {
    FeatureOff([&'static str; 2]),
    NotOnModel,
}

/// What the config says about tiers.
#[derive(Clone)]
pub struct TierConfig {
    /// `service_tier`, whether or not it takes effect.
    pub requested: Option<Setting>,
    fast_mode: bool,
    ultrafast_mode: bool,
    opted_out: bool,
    is_on_bedrock: bool,
}

impl TierConfig {
    pub fn of(config: &Config) -> TierConfig {
        TierConfig {
            requested: Setting::in_config(config, &TIER, Stage::Parent),
            fast_mode: config.flag(&FAST_MODE) != Some(false),
            ultrafast_mode: config.flag(&ULTRAFAST_MODE) != Some(false),
            is_on_bedrock: config
                .merged
                .string(&["model_provider"])
                .is_some_and(|name| name.starts_with("amazon-bedrock")),
            opted_out: config.flag(&FAST_OPT_OUT) == Some(true),
        }
    }

    /// `None` where a thread on this model gets the tier.
    pub fn why_dropped(&self, facts: &Facts, tier: &str, model: &str) -> Option<Dropped> {
        if tier == FLEX && facts.release.has(Change::FlexOnAnyModel) && !self.is_on_bedrock {
            return None;
        }
        let (feature, is_on) = match tier == ULTRAFAST && facts.release.has(Change::UltrafastFeature) {
            true => (ULTRAFAST_MODE, self.ultrafast_mode),
            false => (FAST_MODE, self.fast_mode),
        };
        // Without the provider's list, the tier that was asked for is the best guess.
        let has_tier = facts
            .catalog
            .lookup(model)
            .map_or(facts.source == CatalogSource::Unknown, |model| model.has_tier(tier));
        if !is_on && (has_tier || is_fast(tier)) {
            Some(Dropped::FeatureOff(feature))
        } else {
            (!has_tier).then_some(Dropped::NotOnModel)
        }
    }

    /// The tier of a parent on this model. `None` is the standard tier.
    pub fn for_parent(&self, facts: &Facts, model: &str) -> Option<Setting> {
        let is_sent = |tier: &str| self.why_dropped(facts, tier, model).is_none();
        match &self.requested {
            Some(tier) if tier.value == STANDARD => return None,
            Some(tier) if is_sent(&tier.value) => return Some(tier.clone()),
            Some(_) if !facts.release.has(Change::DroppedTierGivesDefault) => return None,
            _ => {}
        }
        // Only the terminal interface applies the model's default, and only to its exact name.
        let default = facts.catalog.get(model)?.default_service_tier.as_deref()?;
        (!self.opted_out && is_sent(default)).then(|| Setting::by_default(default, Stage::Parent))
    }

    /// The tier of a child on this model, where `own` is its agent file's tier. The model's default tier never applies.
    pub fn for_child(
        &self,
        facts: &Facts,
        parent: &str,
        model: &str,
        own: Option<Setting>,
    ) -> Option<Setting> {
        let own = own.filter(|_| !facts.release.has(Change::AgentTierIgnored));
        // Codex can't tell that a parent outside its catalog lacks the tier, so it passes the request on.
        let inherited = match facts.catalog.get(parent) {
            None if facts.release.has(Change::TierPassesUnknownParent) => self.requested.clone(),
            _ => self.for_parent(facts, parent),
        };
        own.into_iter().chain(inherited).find(|tier| self.why_dropped(facts, &tier.value, model).is_none())
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::Fixture;

    /// The tiers of the parent and of `scout`. Each expected pair is what the real terminal interface sent.
    fn tiers(release: &str, config: &str, agent: &str) -> String {
        let files = format!(
            "# codex {release}\n# ~/.codex/config.toml\n{config}\n# .codex/agents/scout.toml\nAGENT\n{agent}"
        );
        Fixture::new(&files).with_context(".codex/agents/scout.toml", |cx| {
            let child = cx.setup.agent("scout").unwrap().thread;
            format!("{} {}", cx.setup.session.parent.tier_name(), child.tier_name())
        })
    }

    #[test]
    fn a_parents_model_brings_its_default_tier_unless_the_config_declines() {
        for (config, expected) in [
            ("", "fast fast"),
            ("service_tier = 'default'", "standard standard"),
            ("notice.fast_default_opt_out = true", "standard standard"),
            ("features.fast_mode = false", "standard standard"),
            ("service_tier = 'flex'", "flex flex"),
            ("service_tier = 'standard'", "fast fast"),
            ("service_tier = 'fast'\nnotice.fast_default_opt_out = true", "fast fast"),
        ] {
            assert_eq!(tiers("0.177.4", &format!("model = 'gpt-6-sol'\n{config}"), ""), expected, "{config}");
        }
        assert_eq!(
            tiers("0.160.0", "model = 'gpt-6-sol'\nservice_tier = 'standard'", ""),
            "standard standard"
        );
        assert_eq!(tiers("0.177.4", "model = 'gpt-6-sol-2026-10-01'", ""), "standard standard");
    }

    #[test]
    fn a_child_keeps_the_tier_only_where_its_model_has_it() {
        let on_newest = |config, agent| tiers("0.177.4", config, agent);
        assert_eq!(on_newest("model = 'gpt-6.2-sol'", "model = 'gpt-6-luna'"), "standard standard");
        assert_eq!(on_newest("model = 'gpt-6-sol'", "model = 'house'"), "fast standard");
        assert_eq!(on_newest("service_tier = 'flex'", "model = 'house'"), "flex flex");
        assert_eq!(
            on_newest("model = 'house'\nservice_tier = 'fast'", "model = 'gpt-6-sol'"),
            "standard fast"
        );
        let lacking = "model = 'gpt-daybreak-blue-latest'\nservice_tier = 'fast'";
        assert_eq!(on_newest(lacking, "model = 'gpt-6-sol'"), "standard standard");
    }

    #[test]
    fn older_releases_let_an_agent_raise_its_tier_and_send_no_flex() {
        assert_eq!(tiers("0.146.0", "", "service_tier = 'fast'"), "standard fast");
        assert_eq!(
            tiers("0.146.0", "features.fast_mode = false", "service_tier = 'fast'"),
            "standard standard"
        );
        assert_eq!(tiers("0.146.0", "service_tier = 'fast'", "service_tier = 'flex'"), "fast fast");
        assert_eq!(tiers("0.146.0", "service_tier = 'flex'", ""), "standard standard");
        assert_eq!(tiers("0.160.0", "", "service_tier = 'fast'"), "standard standard");
    }
}
