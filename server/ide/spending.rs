//! What agents spent, and what the same tokens would cost on other settings. The unit is points of a plan's limit where
//! Codex recorded one, and else dollars.

use jiff::civil::Date;

use crate::analysis::Context;
use crate::codex::spawn::Thread;
use crate::pricing::{Billing, dollars, points};

pub fn spent(cx: &Context, agent: &str) -> f64 {
    cx.history.of(agent).map_or(0.0, |history| history.spent)
}

/// What an agent's recorded tokens would cost on this thread's model and tier. `None` if that has no price.
pub fn spent_on(cx: &Context, agent: &str, thread: &Thread) -> Option<f64> {
    let Some(history) = cx.history.of(agent).filter(|history| history.spent > 0.0) else { return Some(0.0) };
    let limit = cx.history.limit.as_ref().map(|limit| (cx.prices.as_plan_weighs(), limit.points_per_dollar));
    let (prices, rate) = limit.as_ref().map_or((cx.prices, 1.0), |(prices, rate)| (prices, *rate));
    let cost = |(tokens, long_context)| {
        prices.cost(&thread.model.value, Date::MAX, tokens, Billing { tier: thread.tier(), long_context })
    };
    Some(history.tokens.iter().zip([false, true]).map(cost).sum::<Option<f64>>()? * rate)
}

/// `12.3 points` or `$56`.
pub fn amount(cx: &Context, spent: f64) -> String {
    if cx.history.limit.is_some() { format!("{} points", points(spent)) } else { dollars(spent) }
}

/// The words after an amount: `in 30 days` or `of your weekly limit`.
pub fn period(cx: &Context) -> String {
    cx.history.limit.as_ref().map_or("in 30 days".to_owned(), |limit| format!("of your {}", limit.name))
}
