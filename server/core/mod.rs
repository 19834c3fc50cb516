//! What the front ends share. It takes plain values and returns them, and prints nothing.

pub mod overview;
pub mod policy;
pub mod secrets;
pub mod session;
