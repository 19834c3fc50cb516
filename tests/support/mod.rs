//! What both tiers of tests use to run the built program.

#![allow(dead_code, reason = "each tier uses a part")]

pub mod client;
pub mod exercise;
pub mod machine;
pub mod program;
