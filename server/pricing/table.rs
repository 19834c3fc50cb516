//! The text form of the built-in table and of the fetched history.

use std::fmt;
use std::str::FromStr;

use anyhow::{Context, ensure};

use super::{DatedPrice, Price, Prices, Retirement};

const FORMAT: &str = "codex-agents-lsp prices 1";
const LEGEND: &str = "\
# Dollars per million tokens, and multiples for the two tiers. A dash is no value.
# price MODEL FROM SEEN INPUT CACHED CACHE-WRITE OUTPUT FAST ULTRAFAST LONG-CONTEXT SOURCE
# retired MODEL DATE confirmed|reported SUCCESSOR";

impl FromStr for Prices {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Prices> {
        let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).zip(1..);
        ensure!(lines.next() == Some((FORMAT, 1)), "its first line is not `{FORMAT}`");
        let mut prices = Prices::default();
        for (line, number) in lines.filter(|(line, _)| !line.is_empty() && !line.starts_with('#')) {
            prices.read_row(line).with_context(|| format!("line {number} is not a price or a retirement"))?;
        }
        prices.periods.values_mut().for_each(|periods| periods.sort_by_key(|period| period.from));
        Ok(prices)
    }
}

impl Prices {
    fn read_row(&mut self, line: &str) -> Option<()> {
        match *line.split_ascii_whitespace().collect::<Vec<_>>() {
            [
                "price",
                model,
                from,
                seen,
                input,
                cached,
                cache_write,
                output,
                fast,
                ultrafast,
                long @ ("yes" | "no"),
                source,
            ] => {
                let price = Price {
                    input: amount(input)??,
                    cached: amount(cached)?,
                    cache_write: amount(cache_write)?,
                    output: amount(output)??,
                    fast: amount(fast)?,
                    long_context: long == "yes",
                    source: source.to_owned(),
                    seen: Some(seen.parse().ok()?),
                };
                self.periods.entry(model.to_owned()).or_default().push(DatedPrice {
                    from: cell(from)?,
                    price,
                    ultrafast: amount(ultrafast)?,
                });
            }
            ["retired", model, date, status @ ("confirmed" | "reported"), successor] => {
                let (date, confirmed) = (date.parse().ok()?, status == "confirmed");
                self.retirements
                    .insert(model.to_owned(), Retirement { date, confirmed, successor: cell(successor)? });
            }
            _ => return None,
        }
        Some(())
    }
}

/// `Some(None)` for a dash, and `None` for text that doesn't parse.
fn cell<T: FromStr>(text: &str) -> Option<Option<T>> {
    if text == "-" { Some(None) } else { text.parse().ok().map(Some) }
}

fn amount(text: &str) -> Option<Option<f64>> {
    cell::<f64>(text).filter(|amount| amount.is_none_or(|amount| amount.is_finite() && amount >= 0.0))
}

fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

/// Writes the table, without the user's overrides.
impl fmt::Display for Prices {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{FORMAT}\n{LEGEND}")?;
        for (model, periods) in &self.periods {
            for DatedPrice { from, price, ultrafast } in periods {
                let dates = [*from, price.seen].map(or_dash).join(" ");
                let amounts = [
                    Some(price.input),
                    price.cached,
                    price.cache_write,
                    Some(price.output),
                    price.fast,
                    *ultrafast,
                ];
                let amounts = amounts.map(or_dash).join(" ");
                let long = if price.long_context { "yes" } else { "no" };
                writeln!(out, "price {model} {dates} {amounts} {long} {}", price.source)?;
            }
        }
        for (model, Retirement { date, confirmed, successor }) in &self.retirements {
            let status = if *confirmed { "confirmed" } else { "reported" };
            writeln!(out, "retired {model} {date} {status} {}", or_dash(successor.as_ref()))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUILT_IN_TABLE: &str = include_str!("prices.txt");

    #[test]
    fn the_built_in_table_is_sorted_and_written_as_it_is_read() {
        assert_eq!(Prices::built_in().to_string(), BUILT_IN_TABLE.replace('\r', ""));
    }

    #[test]
    fn a_table_saved_on_windows_reads_the_same() {
        let saved = format!("\u{feff}{}", BUILT_IN_TABLE.replace('\n', "\r\n"));
        assert_eq!(saved.parse::<Prices>().unwrap(), Prices::built_in());
    }

    #[test]
    fn a_bad_table_is_refused_with_its_line() {
        let error = |text: &str| text.parse::<Prices>().unwrap_err().to_string();
        assert_eq!(error("codex-agents-lsp prices 2"), "its first line is not `codex-agents-lsp prices 1`");
        for row in [
            "price m - 2027-01-01 NaN - - 1 - - no me",
            "price m - 2027-01-01 1 - -",
            "retired m soon reported -",
        ] {
            assert_eq!(error(&format!("{FORMAT}\n{row}")), "line 2 is not a price or a retirement");
        }
    }
}
