//! An administrator's `requirements.toml`: where it counts, and which settings it overrules.

mod ignored_requirements;
mod requirements_conflict;

pub(super) const RULES: &[&super::Rule] = &[&requirements_conflict::RULE, &ignored_requirements::RULE];
