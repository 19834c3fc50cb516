//! LiteLLM's price feed.

use std::collections::BTreeMap;
use std::io::Read;

use anyhow::ensure;
use jiff::civil::Date;
use serde_json::Value;

use super::{DatedPrice, Price, Prices, Retirement, without_date};

/// Dollars per million tokens. A figure above this must be in the wrong unit.
const HIGHEST_PRICE: f64 = 10_000.0;
/// The feed's name for a model of the `amazon-bedrock` provider starts with this.
const BEDROCK_PREFIX: &str = "bedrock_mantle/";
/// The prefixes of the `amazon-bedrock-runtime` provider's models, which the feed names as Codex does.
const BEDROCK_REGIONS: [&str; 2] = ["global.openai.", "us.openai."];
const SIGN_IN_PREFIX: &str = "chatgpt/";

impl Prices {
    /// The feed's OpenAI text models, at OpenAI and on Bedrock, as seen today.
    pub fn from_feed(feed: impl Read, today: Date) -> anyhow::Result<Prices> {
        let read = serde_json::from_reader(std::io::BufReader::new(feed));
        let entries: BTreeMap<String, Value> = read.map_err(|error| match error.classify() {
            serde_json::error::Category::Io => anyhow::Error::new(std::io::Error::from(error)),
            serde_json::error::Category::Eof => anyhow::anyhow!("it is cut off"),
            _ => anyhow::anyhow!("it is not a JSON object of models"),
        })?;
        let mut prices = Prices::default();
        for (name, entry) in &entries {
            if let Some((model, provider)) = priced_as(name) {
                prices
                    .periods
                    .extend(period(entry, provider, today).map(|period| (model.to_owned(), vec![period])));
            } else if let Some(model) = name.strip_prefix(SIGN_IN_PREFIX).filter(|model| is_slug(model)) {
                prices.retirements.extend(retirement(entry).map(|retirement| (model.to_owned(), retirement)));
            }
        }
        ensure!(!prices.periods.is_empty(), "it has no price for an OpenAI model");
        // A dated snapshot at its model's price is left out, so that it gets the model's whole history.
        let all = prices.periods.clone();
        prices.periods.retain(|name, own| without_date(name).and_then(|model| all.get(model)) != Some(own));
        Ok(prices)
    }
}

/// Codex's name for an entry of the feed, and the `litellm_provider` that the entry must have.
fn priced_as(name: &str) -> Option<(&str, &'static str)> {
    let priced = match name.strip_prefix(BEDROCK_PREFIX).filter(|model| model.starts_with("openai.")) {
        Some(model) => (model, "bedrock_mantle"),
        None if BEDROCK_REGIONS.iter().any(|region| name.starts_with(region)) => (name, "bedrock_converse"),
        None => (name, "openai"),
    };
    is_slug(priced.0).then_some(priced)
}

/// Names from the feed reach the terminal, the history and fixes, so they are plain or left out.
fn is_slug(name: &str) -> bool {
    name.len() <= 64
        && name.starts_with(|letter: char| letter.is_ascii_alphanumeric())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-._".contains(&byte))
}

fn period(entry: &Value, provider: &str, today: Date) -> Option<DatedPrice> {
    if entry["litellm_provider"] != provider || !(entry["mode"] == "chat" || entry["mode"] == "responses") {
        return None;
    }
    let tidy = |amount: f64| (amount * 1e6).round() / 1e6;
    let rate = |field: &str| {
        Some(tidy(entry[field].as_f64()? * 1e6)).filter(|&rate| rate > 0.0 && rate <= HIGHEST_PRICE)
    };
    let input = rate("input_cost_per_token")?;
    let multiple = |tier: &str| Some(tidy(rate(&format!("input_cost_per_token_{tier}"))? / input));
    let price = Price {
        input,
        cached: rate("cache_read_input_token_cost"),
        cache_write: rate("cache_creation_input_token_cost"),
        output: rate("output_cost_per_token")?,
        fast: multiple("priority"),
        long_context: multiple("above_272k_tokens").is_some_and(|multiple| multiple > 1.0),
        source: "LiteLLM".to_owned(),
        seen: Some(today),
    };
    Some(DatedPrice { from: Some(today), price, ultrafast: multiple("ultrafast") })
}

fn retirement(entry: &Value) -> Option<Retirement> {
    let successor = entry["successor_model"].as_str().map(|name| name.trim_start_matches(SIGN_IN_PREFIX));
    Some(Retirement {
        date: entry["deprecation_date"].as_str()?.parse().ok()?,
        confirmed: false,
        successor: successor.filter(|name| is_slug(name)).map(str::to_owned),
    })
}
