//! What tokens cost.

use std::ops::AddAssign;

use jiff::civil::Date;
use serde::{Deserialize, Serialize};

use super::{Price, Prices, plan};
use crate::codex::spawn::Thread;
use crate::codex::tier::{FLEX, ULTRAFAST, is_fast};

/// A request with more input than this is billed whole at the long-context rate.
const LONG_CONTEXT: u64 = 272_000;
const LONG_INPUT_FACTOR: f64 = 2.0;
const LONG_OUTPUT_FACTOR: f64 = 1.5;
const FLEX_FACTOR: f64 = 0.5;

/// Input includes what was read from the cache and written to it. Output includes reasoning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub cached: u64,
    pub cache_write: u64,
    pub output: u64,
}

impl Tokens {
    pub fn total(&self) -> u64 {
        self.input.saturating_add(self.output)
    }

    pub fn is_long_request(&self) -> bool {
        self.input > LONG_CONTEXT
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Tokens) {
        self.input = self.input.saturating_add(other.input);
        self.cached = self.cached.saturating_add(other.cached);
        self.cache_write = self.cache_write.saturating_add(other.cache_write);
        self.output = self.output.saturating_add(other.output);
    }
}

/// What changes a request's rate. Requests that are billed alike can be summed, then priced.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Billing<'a> {
    pub tier: Option<&'a str>,
    pub long_context: bool,
}

impl Prices {
    /// The rates that a thread pays today, tier included. Every price that is shown for a thread is this one.
    pub fn paid(&self, thread: &Thread) -> Option<Price> {
        self.at_tier(&thread.model.value, thread.tier())
    }

    /// How many times `base`'s price a thread pays, or for a subscriber, how many times as much of the limit.
    pub fn ratio(&self, thread: &Thread, base: &Thread) -> Option<f64> {
        let [own, other] = [thread, base].map(|it| plan::tier_factor(&it.model.value, it.tier()));
        match own.zip(other).filter(|_| self.is_for_subscriber) {
            Some((own, other)) => {
                let standard = self.current(&thread.model.value)?.times(self.current(&base.model.value)?)?;
                Some(standard * own / other)
            }
            None if self.is_for_subscriber && thread.tier_name() != base.tier_name() => None,
            None => self.paid(thread)?.times(&self.paid(base)?),
        }
    }

    /// A model's latest rates at a tier.
    pub fn at_tier(&self, model: &str, tier: Option<&str>) -> Option<Price> {
        let (price, factor) = (self.current(model)?, self.tier_factor(model, Date::MAX, tier));
        // Rounding removes floating-point noise.
        let scaled = |rate: f64| (rate * factor * 1e9).round() / 1e9;
        Some(Price {
            input: scaled(price.input),
            cached: price.cached.map(scaled),
            cache_write: price.cache_write.map(scaled),
            output: scaled(price.output),
            ..price.clone()
        })
    }

    /// In dollars, at the price on a day.
    pub fn cost(&self, model: &str, day: Date, tokens: &Tokens, billing: Billing) -> Option<f64> {
        let price = self.on(model, day)?;
        let has_long_rate =
            price.long_context || self.period(model, day).is_some_and(|period| period.price.long_context);
        let standard = price.standard_cost(tokens, billing.long_context && has_long_rate);
        Some(standard * self.tier_factor(model, day, billing.tier))
    }

    /// A tier that the model has no price for is billed as standard, since Codex asks only for the tiers
    /// that a model has. The user's own price replaces the rates, but not the tiers' multiples.
    fn tier_factor(&self, model: &str, day: Date, tier: Option<&str>) -> f64 {
        let reported = || self.period(model, day);
        let factor = match tier {
            Some(tier) if is_fast(tier) => reported().and_then(|period| period.price.fast),
            Some(ULTRAFAST) => reported().and_then(|period| period.ultrafast),
            Some(FLEX) => Some(FLEX_FACTOR),
            _ => None,
        };
        let of_plan = || plan::tier_factor(model, tier).filter(|_| self.weighs_as_plan);
        factor.map_or(1.0, |factor| of_plan().unwrap_or(factor))
    }
}

impl Price {
    /// Cached tokens with no rate of their own cost what other input does.
    fn standard_cost(&self, tokens: &Tokens, long_context: bool) -> f64 {
        let cached = tokens.cached.min(tokens.input);
        let written = tokens.cache_write.min(tokens.input - cached);
        let mut input = (tokens.input - cached - written) as f64 * self.input
            + cached as f64 * self.cached.unwrap_or(self.input)
            + written as f64 * self.cache_write.unwrap_or(self.input);
        let mut output = tokens.output as f64 * self.output;
        if long_context {
            input *= LONG_INPUT_FACTOR;
            output *= LONG_OUTPUT_FACTOR;
        }
        (input + output) / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn micro_dollars(model: &str, tokens: Tokens, tier: Option<&str>) -> f64 {
        let billing = Billing { tier, long_context: tokens.is_long_request() };
        (Prices::built_in().cost(model, jiff::civil::date(2027, 1, 1), &tokens, billing).unwrap() * 1e6)
            .round()
    }

    #[test]
    fn each_kind_of_token_has_its_rate() {
        let tokens = Tokens { input: 1000, cached: 600, cache_write: 100, output: 10 };
        assert_eq!(micro_dollars("gpt-6-astra", tokens, None), 3000.0 + 600.0 + 1250.0 + 500.0);
        assert_eq!(micro_dollars("gpt-5.5", tokens, None), 2000.0 + 300.0 + 300.0);
        assert_eq!(micro_dollars("gpt-5.5", tokens, Some("priority")), 2600.0 * 2.5);
        assert_eq!(micro_dollars("gpt-5.5", tokens, Some("flex")), 1300.0);
        assert_eq!(micro_dollars("gpt-5.5", tokens, Some("ultrafast")), 2600.0);
        assert_eq!(micro_dollars("gpt-6-astra", tokens, Some("ultrafast")), 5350.0 * 6.0);
    }

    #[test]
    fn a_long_request_is_dearer_as_a_whole() {
        let cost =
            |model, input| micro_dollars(model, Tokens { input, output: 100, ..Tokens::default() }, None);
        assert_eq!(cost("gpt-6-astra", 272_000), 2_720_000.0 + 5000.0);
        assert_eq!(cost("gpt-6-astra", 272_001), 5_440_020.0 + 7500.0);
        assert_eq!(cost("gpt-5.4-mini", 400_000), 300_000.0 + 450.0);
    }
}
