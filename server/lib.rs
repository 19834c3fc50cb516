//! A language server and checker for OpenAI Codex agents and `config.toml`.
//!
//! This library exists for the binary and its tests, and is not a stable API.

pub mod analysis;
pub mod cli;
pub mod codex;
pub mod confirm;
pub mod core;
pub mod fixes;
pub mod hook;
pub mod host;
pub mod ide;
pub mod lsp;
pub mod pricing;
pub mod probe;
pub mod rules;
pub mod secrets;
pub mod settings;
pub mod syntax;
#[cfg(test)]
mod testing;
pub mod text;
pub mod usage;
pub mod workspace;
