//! Tests against real Codex releases and real editors. `tests/e2e/run` installs those and runs these.

mod catalog_file;
#[cfg(target_os = "linux")]
mod config_values;
#[cfg(target_os = "linux")]
mod confirm;
#[path = "../conformance/mod.rs"]
mod conformance;
#[cfg(target_os = "linux")]
mod editors;
mod fixes;
#[cfg(target_os = "linux")]
mod hook;
mod hooked;
mod installed;
mod judge;
mod keys;
#[cfg(target_os = "linux")]
mod layouts;
#[path = "../conformance/live/mod.rs"]
mod live;
#[cfg(target_os = "linux")]
mod models;
mod policy;
mod probe;
mod random_set_ups;
mod sarif;
mod server;
#[cfg(target_os = "linux")]
mod sessions;
mod spending;
#[path = "../support/mod.rs"]
mod support;
mod upgrade;
mod usage;
