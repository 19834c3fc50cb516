//! The analysis's IO: files, the watcher, running Codex, the cache.

pub mod app_server;
pub mod ask;
pub mod cache;
mod environment;
pub mod prices;
pub mod process;

pub use environment::Environment;
