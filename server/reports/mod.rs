//! A set-up in plain values, for the command line and the editors to show.

pub mod caveats;
pub mod config_values;
pub mod overview;
