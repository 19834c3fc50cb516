//! Usage from made-up rollouts. Real ones are in `tests/e2e/usage.rs`.

mod command;
mod limits;
mod reading;
pub mod rollout;
mod savings;
mod scanning;
