//! The tests that need only Rust. They are one program, so that they link once.

mod prices;
mod program;
mod usage;
