//! The analysis's IO: files, the watcher, running Codex, the cache.

pub mod app_server;
pub mod ask;
pub mod cache;
mod environment;
pub mod git;
mod installed;
pub mod interrupt;
pub mod locate;
pub mod log;
mod memo;
pub mod paths;
pub mod prices;
pub mod process;
pub mod read;
pub mod scratch;
mod snapshot;
pub mod source;
pub mod staging;
pub mod watch;

pub use environment::Environment;
pub use installed::Installed;
pub use snapshot::{Buffer, Snapshot};
