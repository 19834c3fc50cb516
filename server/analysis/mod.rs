//! What the rules render: a file within its set-up, and the diagnoses that more than one rule needs.

mod context;
mod history;
pub mod key_faults;
pub mod policy;
pub mod section;
pub mod services;

pub use context::{Context, FileKind, ModelSite, Role, Subject};
pub use history::{AgentHistory, History, Run};
