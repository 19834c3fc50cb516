//! Joins two histories of prices.

use jiff::civil::Date;

use super::{DatedPrice, Price, Prices};

/// A model whose current price is new, or not what it was.
#[derive(Clone, Debug, PartialEq)]
pub struct PriceChange {
    pub model: String,
    pub before: Option<Price>,
    pub now: Price,
}

impl DatedPrice {
    fn has_rates_of(&self, other: &DatedPrice) -> bool {
        let rates = |DatedPrice { price, ultrafast, .. }: &DatedPrice| {
            (
                price.input,
                price.cached,
                price.cache_write,
                price.output,
                price.fast,
                price.long_context,
                *ultrafast,
            )
        };
        rates(self) == rates(other)
    }
}

impl Prices {
    /// Adds what `later` knows of the days since each of these prices was last seen. Earlier days stay as
    /// they are, so a newer built-in table corrects an older fetch. On the same day, `later` wins.
    pub fn extend(&mut self, later: Prices) {
        for (model, periods) in later.periods {
            let known = self.periods.entry(model).or_default();
            periods.into_iter().for_each(|period| append(known, period));
        }
        for (model, retirement) in later.retirements {
            if !self.retirements.get(&model).is_some_and(|known| known.confirmed) {
                self.retirements.insert(model, retirement);
            }
        }
    }

    /// Brings dates after today back to today. They come from a clock that ran fast, and would keep every
    /// later price out.
    pub fn clamp_dates(&mut self, today: Date) {
        for periods in self.periods.values_mut() {
            for mut period in std::mem::take(periods) {
                period.from = period.from.min(Some(today));
                period.price.seen = period.price.seen.min(Some(today));
                periods.pop_if(|last| last.from == period.from);
                periods.push(period);
            }
        }
    }

    pub fn retain(&mut self, keep: impl Fn(&str) -> bool) {
        self.periods.retain(|model, _| keep(model));
        self.retirements.retain(|model, _| keep(model));
    }

    pub fn changes_since(&self, before: &Prices) -> Vec<PriceChange> {
        let change = |(model, periods): (&String, &Vec<DatedPrice>)| {
            let (now, before) = (periods.last()?, before.period(model, Date::MAX));
            (!before.is_some_and(|before| before.has_rates_of(now))).then(|| PriceChange {
                model: model.clone(),
                before: before.map(|before| before.price.clone()),
                now: now.price.clone(),
            })
        };
        self.periods.iter().filter_map(change).collect()
    }

    /// How many models have a reported price.
    pub fn model_count(&self) -> usize {
        self.periods.len()
    }

    /// The last day on which any reported price was seen.
    pub fn last_seen(&self) -> Option<Date> {
        self.periods.values().flatten().filter_map(|period| period.price.seen).max()
    }
}

fn append(known: &mut Vec<DatedPrice>, mut period: DatedPrice) {
    match known.last_mut() {
        Some(last) if period.price.seen < last.price.seen => {}
        Some(last) if last.has_rates_of(&period) => last.price = period.price,
        Some(last) => {
            period.from = period.from.max(last.price.seen);
            known.pop_if(|last| last.from == period.from);
            known.push(period);
        }
        None => known.push(period),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each row is `FROM SEEN INPUT`, with days of January 2027.
    fn table(rows: &[(u8, u8, u8)]) -> Prices {
        let row = |(from, seen, input): &(u8, u8, u8)| {
            format!("\nprice m 2027-01-{from:02} 2027-01-{seen:02} {input} - - 1 - - no feed")
        };
        format!("codex-agents-lsp prices 1{}", rows.iter().map(row).collect::<String>()).parse().unwrap()
    }

    fn check(known: &[(u8, u8, u8)], later: &[(u8, u8, u8)], expected: &[(u8, u8, u8)]) {
        let mut prices = table(known);
        prices.extend(table(later));
        assert_eq!(prices, table(expected));
    }

    #[test]
    fn the_same_price_is_seen_again_and_another_begins_a_period() {
        check(&[(1, 5, 2)], &[(9, 9, 2)], &[(1, 9, 2)]);
        check(&[(1, 5, 2)], &[(9, 9, 3)], &[(1, 5, 2), (9, 9, 3)]);
    }

    #[test]
    fn a_second_fetch_on_one_day_replaces_the_first() {
        check(&[(1, 5, 2), (9, 9, 3)], &[(9, 9, 4)], &[(1, 5, 2), (9, 9, 4)]);
    }

    #[test]
    fn a_fetch_with_a_fast_clock_gives_way_to_the_next() {
        let today = jiff::civil::date(2027, 1, 9);
        for (known, expected) in [
            (table(&[(1, 30, 2)]), table(&[(1, 9, 2), (9, 9, 4)])),
            (table(&[(1, 5, 2), (29, 29, 7), (30, 30, 3)]), table(&[(1, 5, 2), (9, 9, 4)])),
        ] {
            let mut prices = known;
            prices.clamp_dates(today);
            prices.extend(table(&[(9, 9, 4)]));
            assert_eq!(prices, expected);
        }
    }

    #[test]
    fn days_that_are_known_stay_as_they_are() {
        check(&[(1, 20, 2)], &[(3, 4, 7), (9, 25, 3)], &[(1, 20, 2), (20, 25, 3)]);
    }
}
