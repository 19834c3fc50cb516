//! What the rules look at: a file within its set-up, and the diagnoses that more than one rule needs.

mod context;
pub mod intended_key;
pub mod key_faults;
pub mod model_verdict;
pub mod overruled;
pub mod policy;
pub mod required;
pub mod section;
pub mod services;
pub mod translations;

pub use context::{Context, ModelSite, Role, Subject};

pub use crate::codex::kinds::FileKind;
