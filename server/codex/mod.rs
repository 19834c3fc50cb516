//! What Codex does: releases, keys, catalog, layers, agents and the spawn. No IO.

pub mod agent;
pub mod applies;
mod catalog;
pub mod catalog_file;
pub mod commands;
pub mod config;
pub mod discovery;
pub mod disk;
pub mod dotfiles;
mod facts;
pub mod hooks;
pub mod keys;
pub mod layers;
pub mod listing;
mod log;
pub mod os;
pub mod paths;
pub mod permission_paths;
pub mod permissions;
pub mod provider;
pub mod recorded;
mod release;
pub mod requirements;
pub mod roster;
pub mod servers;
mod setup;
pub mod spawn;
pub mod tier;
pub mod urls;
pub mod variables;

pub use catalog::{Catalog, Model, ReasoningLevel, Runtime, Tier, Upgrade};
pub use facts::{Basis, CatalogSource, Doubt, Facts, SignIn, age};
pub use os::Os;
pub use release::{Change, Release};
pub use setup::{Agent, Setup, Trust};
