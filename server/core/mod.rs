//! What the front ends share. It takes plain values and returns them, and prints nothing.

pub mod caveats;
pub mod compare;
pub mod config_values;
pub mod confirming;
pub mod fix;
pub mod hook_setup;
pub mod invocation;
pub mod overview;
pub mod paths;
pub mod policy;
pub mod savings;
pub mod scope;
pub mod set;
pub mod since;
pub mod upgrade;
pub mod write;
