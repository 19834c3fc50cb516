//! Dated prices and their arithmetic.

mod words;

use jiff::civil::Date;

pub use words::{dollars, multiple};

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

/// Every price that is known, with its history.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Prices {}

impl Prices {
    pub fn built_in() -> Prices {
        Prices {}
    }

    /// These prices with the user's own in front, for every date.
    pub fn with_overrides(&self, _overrides: impl IntoIterator<Item = (String, Price)>) -> Prices {
        Prices {}
    }

    /// The latest price of a model. A dated snapshot (`gpt-5.6-luna-2026-07-09`) has its model's.
    pub fn current(&self, _model: &str) -> Option<&Price> {
        None
    }

    pub fn retirement(&self, _model: &str) -> Option<&Retirement> {
        None
    }
}
