//! What Codex does: releases, keys, catalog, layers, agents and the spawn. No IO.

mod catalog;
pub mod keys;
pub mod recorded;
mod release;

pub use catalog::{Catalog, Level, Model, Runtime, Tier, Upgrade};
pub use release::{Change, Release};
