//! A language server and checker for OpenAI Codex agents and `config.toml`.
//!
//! This library exists for the binary and its tests, and is not a stable API.

pub mod codex;
pub mod host;
pub mod pricing;
pub mod probe;
pub mod syntax;
pub mod usage;
