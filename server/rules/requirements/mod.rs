//! An administrator's `requirements.toml`, as it meets the other files.

mod ignored_requirements;
mod requirements_conflict;

pub(super) const RULES: &[&super::Rule] = &[&requirements_conflict::RULE, &ignored_requirements::RULE];
