//! What a tier takes of a ChatGPT plan's limit, which is not what it costs through the API.

use super::{Prices, without_date};
use crate::codex::tier::{STANDARD, ULTRAFAST, is_fast};

/// The fast tier's multiple, by the generation in a model's name.
/// From OpenAI's Speed and pricing pages, as of 2026-11-18.
const FAST_FACTORS: [(&str, f64); 6] =
    [("5.4", 2.0), ("5.5", 2.5), ("5.6", 2.5), ("6", 2.5), ("6.1", 2.5), ("6.2", 2.0)];
const ULTRAFAST_FACTORS: [(&str, f64); 4] =
    [("gpt-6-astra", 8.0), ("gpt-6.1-sol", 8.0), ("gpt-6.2-astra", 6.0), ("gpt-6.2-sol", 6.0)];

/// How many times as much of the limit a tier takes as the standard one. `None` where no figure is published.
pub(super) fn tier_factor(model: &str, tier: Option<&str>) -> Option<f64> {
    let model = without_date(model).unwrap_or(model);
    let (table, key) = match tier {
        Some(tier) if is_fast(tier) => (&FAST_FACTORS[..], model.strip_prefix("gpt-")?.split('-').next()?),
        Some(ULTRAFAST) => (&ULTRAFAST_FACTORS[..], model),
        None | Some(STANDARD) => return Some(1.0),
        Some(_) => return None,
    };
    table.iter().find(|(name, _)| *name == key).map(|&(_, factor)| factor)
}

impl Prices {
    /// Prices whose `cost` is in proportion to what the tokens take of a plan's limit.
    pub fn as_plan_weighs(&self) -> Prices {
        Prices { weighs_as_plan: true, ..self.clone() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tier_has_the_published_multiple_or_none() {
        let models = ["gpt-5.4-mini", "gpt-5.6-sol-2026-07-09", "gpt-6-luna", "gpt-6.2-sol", "gpt-6.3-astra"];
        let fast = models.map(|model| tier_factor(model, Some("priority")));
        assert_eq!(fast, [Some(2.0), Some(2.5), Some(2.5), Some(2.0), None]);
        assert_eq!(tier_factor("gpt-6.1-sol", Some("ultrafast")), Some(8.0));
        assert_eq!(tier_factor("house-7b", Some("default")), Some(1.0));
    }
}
