//! What tokens cost.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use super::Price;

/// A request with more input than this is billed whole at the long-context rate.
const LONG_CONTEXT: u64 = 272_000;
pub(super) const LONG_INPUT_FACTOR: f64 = 2.0;
const LONG_OUTPUT_FACTOR: f64 = 1.5;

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
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Billing {
    pub fast: bool,
    pub long_context: bool,
}

impl Billing {
    pub fn of_request(tokens: &Tokens, tier: Option<&str>) -> Billing {
        Billing { fast: matches!(tier, Some("fast" | "priority")), long_context: tokens.input > LONG_CONTEXT }
    }
}

impl Price {
    /// In dollars. Cached tokens with no rate of their own cost what other input does.
    pub fn cost(&self, tokens: &Tokens, billing: Billing) -> f64 {
        let cached = tokens.cached.min(tokens.input);
        let written = tokens.cache_write.min(tokens.input - cached);
        let mut input = (tokens.input - cached - written) as f64 * self.input
            + cached as f64 * self.cached.unwrap_or(self.input)
            + written as f64 * self.cache_write.unwrap_or(self.input);
        let mut output = tokens.output as f64 * self.output;
        if billing.long_context && self.long_context {
            input *= LONG_INPUT_FACTOR;
            output *= LONG_OUTPUT_FACTOR;
        }
        (input + output) * self.fast.filter(|_| billing.fast).unwrap_or(1.0) / 1e6
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::pricing::Prices;

    fn micro_dollars(model: &str, tokens: Tokens, tier: Option<&str>) -> f64 {
        let billing = Billing::of_request(&tokens, tier);
        (Prices::built_in().current(model).unwrap().cost(&tokens, billing) * 1e6).round()
    }

    #[test]
    fn each_kind_of_token_has_its_rate() {
        let tokens = Tokens { input: 1000, cached: 600, cache_write: 100, output: 10 };
        assert_eq!(micro_dollars("gpt-6-astra", tokens, None), 3000.0 + 600.0 + 1250.0 + 500.0);
        assert_eq!(micro_dollars("gpt-5.5", tokens, None), 2000.0 + 300.0 + 300.0);
        assert_eq!(micro_dollars("gpt-5.5", tokens, Some("priority")), 2600.0 * 2.5);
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
