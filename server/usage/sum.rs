//! Tokens and dollars, added up.

use serde::Serialize;

use super::Spend;
use crate::pricing::{Prices, Tokens};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Sum {
    pub requests: u64,
    pub input_tokens: u64,
    pub cached_input_tokens: u64,
    pub cache_write_tokens: u64,
    pub output_tokens: u64,
    /// The cost of the tokens that have a price. `None` if none has.
    pub cost_usd: Option<f64>,
    pub unpriced_tokens: u64,
}

impl Sum {
    pub fn of<'a>(spends: impl IntoIterator<Item = &'a Spend>, prices: &Prices) -> Sum {
        let (mut sum, mut tokens) = (Sum::default(), Tokens::default());
        for spend in spends.into_iter().filter(|spend| spend.requests > 0) {
            sum.requests = sum.requests.saturating_add(spend.requests);
            tokens += spend.tokens;
            match spend.cost(prices) {
                Some(cost) => *sum.cost_usd.get_or_insert(0.0) += cost,
                None => sum.unpriced_tokens = sum.unpriced_tokens.saturating_add(spend.tokens.total()),
            }
        }
        Sum {
            input_tokens: tokens.input,
            cached_input_tokens: tokens.cached,
            cache_write_tokens: tokens.cache_write,
            output_tokens: tokens.output,
            cost_usd: sum.cost_usd.map(rounded).or((sum.unpriced_tokens == 0).then_some(0.0)),
            ..sum
        }
    }

    /// The cost, if there were requests and every one has a price.
    pub fn whole_cost(&self) -> Option<f64> {
        self.cost_usd.filter(|_| self.requests > 0 && self.unpriced_tokens == 0)
    }

    /// Its part of a larger sum's cost, from 0 to 1.
    pub fn share_of(&self, whole: &Sum) -> Option<f64> {
        Some(rounded(self.cost_usd? / whole.cost_usd.filter(|&cost| cost > 0.0)?))
    }
}

/// Rounds to nine decimals, to hide floating-point noise.
pub fn rounded(amount: f64) -> f64 {
    (amount * 1e9).round() / 1e9
}

/// The costs of single runs, sorted. Runs with unpriced tokens are left out.
pub(super) struct RunCosts(Vec<f64>);

impl RunCosts {
    pub fn of(costs: impl Iterator<Item = Option<f64>>) -> RunCosts {
        let mut costs: Vec<_> = costs.flatten().collect();
        costs.sort_by(f64::total_cmp);
        RunCosts(costs)
    }

    pub fn median(&self) -> Option<f64> {
        let last = self.0.len().checked_sub(1)?;
        Some(rounded(self.0[last / 2].midpoint(self.0[last.div_ceil(2)])))
    }

    /// By nearest rank: the lowest cost that nine runs in ten don't exceed.
    pub fn ninetieth_percentile(&self) -> Option<f64> {
        Some(self.0[(self.0.len() * 9).div_ceil(10).checked_sub(1)?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn median_and_percentile() {
        let of = |count: u32| {
            let run_costs = RunCosts::of((1..=count).rev().map(|cost| Some(cost.into())).chain([None]));
            run_costs.median().zip(run_costs.ninetieth_percentile())
        };
        assert_eq!(
            [0, 1, 2, 10, 11].map(of),
            [None, Some((1.0, 1.0)), Some((1.5, 2.0)), Some((5.5, 9.0)), Some((6.0, 10.0))]
        );
    }
}
