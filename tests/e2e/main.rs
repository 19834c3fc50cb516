//! Tests against real Codex releases and real editors. `tests/e2e/run` installs those and runs these.

mod installed;
mod judge;
mod judging;
mod keys;
mod usage;
