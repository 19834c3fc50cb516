//! An administrator's `requirements.toml`, as it meets the other files.

mod ignored_requirements;
mod requirements_conflict;

use super::Rule;

pub const RULES: &[&Rule] = &[&requirements_conflict::RULE, &ignored_requirements::RULE];
