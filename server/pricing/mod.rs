//! Dated prices and their arithmetic.

mod cost;
mod feed;
mod merge;
mod plan;
mod table;
mod words;

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

pub use cost::{Billing, Tokens};
pub use merge::PriceChange;
pub use words::{dollars, multiple, points, rates, share};

/// US dollars per million tokens.
#[derive(Clone, Debug, PartialEq)]
pub struct Price {
    pub input: f64,
    pub cached: Option<f64>,
    pub cache_write: Option<f64>,
    pub output: f64,
    /// What the fast tier multiplies the price by.
    pub fast: Option<f64>,
    pub long_context: bool,
    /// Who reported it, such as `LiteLLM` or `agents-lsp.toml`.
    pub source: String,
    /// When it was last seen to hold. The user's own price has no date.
    pub seen: Option<Date>,
}

impl Price {
    /// How many times `other` this costs. Input stands for the whole: it is most of an agent's tokens.
    pub fn times(&self, other: &Price) -> Option<f64> {
        (other.input > 0.0).then(|| self.input / other.input)
    }
}

/// A model that ChatGPT sign-in can no longer use.
#[derive(Clone, Debug, PartialEq)]
pub struct Retirement {
    pub date: Date,
    /// False where only a price feed reports it.
    pub confirmed: bool,
    pub successor: Option<String>,
}

/// A price, and the day that it began. A model's first price also stands for all earlier days.
#[derive(Clone, Debug, PartialEq)]
struct DatedPrice {
    from: Option<Date>,
    price: Price,
    /// What the ultrafast tier multiplies the price by.
    ultrafast: Option<f64>,
}

/// Every price that is known, with its history.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prices {
    /// Oldest first.
    periods: BTreeMap<String, Vec<DatedPrice>>,
    retirements: BTreeMap<String, Retirement>,
    overrides: BTreeMap<String, Price>,
    /// Whether the user pays with a ChatGPT plan's limit, which `ratio` then follows.
    pub is_for_subscriber: bool,
    /// Whether `cost` has the plan's multiples for tiers too, and so is no longer in API dollars.
    weighs_as_plan: bool,
}

impl Prices {
    pub fn built_in() -> Prices {
        include_str!("prices.txt").parse().expect("a test reads the built-in table")
    }

    /// These prices, overridden on every date by the user's own.
    pub fn with_overrides(&self, overrides: impl IntoIterator<Item = (String, Price)>) -> Prices {
        let mut prices = self.clone();
        prices.overrides.extend(overrides);
        prices
    }

    /// The latest price of a model at the standard tier.
    /// A dated snapshot (`gpt-5.6-luna-2026-07-09`) has its model's price.
    pub fn current(&self, model: &str) -> Option<&Price> {
        self.on(model, Date::MAX)
    }

    /// The price of a model on a day.
    pub fn on(&self, model: &str, day: Date) -> Option<&Price> {
        find(&self.overrides, model).or_else(|| Some(&self.period(model, day)?.price))
    }

    fn period(&self, model: &str, day: Date) -> Option<&DatedPrice> {
        let periods = find(&self.periods, model)?;
        periods.iter().rfind(|period| period.from <= Some(day)).or(periods.first())
    }

    pub fn retirement(&self, model: &str) -> Option<&Retirement> {
        find(&self.retirements, model)
    }
}

/// Prices change by the day in UTC.
pub fn day_of(moment: Timestamp) -> Date {
    Offset::UTC.to_datetime(moment).date()
}

fn find<'a, T>(by_model: &'a BTreeMap<String, T>, model: &str) -> Option<&'a T> {
    by_model.get(model).or_else(|| by_model.get(without_date(model)?))
}

/// The model that a dated snapshot is of.
pub fn without_date(snapshot: &str) -> Option<&str> {
    let (model, date) = snapshot.split_at_checked(snapshot.len().checked_sub("2026-07-09".len())?)?;
    model.strip_suffix('-').filter(|_| date.parse::<Date>().is_ok())
}

#[cfg(test)]
mod tests {
    use jiff::civil::date;

    use super::*;

    #[test]
    fn a_day_has_the_price_that_held_then() {
        let prices = Prices::built_in();
        let input = |day| prices.on("gpt-5.6-sol", day).unwrap().input;
        let days = [date(2020, 1, 1), date(2026, 8, 20), date(2026, 8, 21), date(2026, 12, 15)];
        assert_eq!(days.map(input), [5.0, 5.0, 4.0, 5.0]);
    }

    #[test]
    fn only_a_date_may_follow_the_name() {
        let prices = Prices::built_in();
        assert_eq!(prices.on("gpt-5.6-luna-2026-07-09", date(2027, 1, 1)).unwrap().input, 0.2);
        for unknown in ["gpt-5.3-codex-spark", "gpt-5.6-luna-extralarge", "", "ééééééa"] {
            assert_eq!(prices.current(unknown), None);
        }
    }

    #[test]
    fn an_override_holds_on_every_day() {
        let built_in = Prices::built_in();
        let own = Price { input: 7.0, seen: None, ..built_in.current("gpt-5.5").unwrap().clone() };
        let prices = built_in.with_overrides([("gpt-5.6-sol".to_owned(), own.clone())]);
        assert_eq!(prices.on("gpt-5.6-sol-2026-07-09", date(2026, 9, 1)), Some(&own));
    }
}
