//! What of a value may be shown. Its key decides, and by default nothing is.

mod changes;
mod kind;
mod masked_text;
mod quotation;
mod value;

pub use changes::{HiddenWords, Prose, before_and_after};
pub use kind::Policy;
pub use masked_text::MaskedText;
pub use quotation::{values_in, without_values};
pub use value::{origin, program};
