//! Models and efforts: what spawns, and at what price.

mod encrypted_task;
mod ignored_tier;
mod implicit_fast_tier;
mod implicit_subagent_model;
mod large_agent_listing;
mod model_drift;
mod model_not_spawnable;
mod newer_model;
mod policy;
mod retired_model;
mod unknown_model;
mod unsupported_effort;
mod v1_model;

pub(super) const RULES: &[&super::Rule] = &[
    &model_not_spawnable::RULE,
    &unknown_model::RULE,
    &retired_model::RULE,
    &unsupported_effort::RULE,
    &ignored_tier::RULE,
    &implicit_fast_tier::RULE,
    &policy::RULE,
    &v1_model::RULE,
    &encrypted_task::RULE,
    &newer_model::RULE,
    &implicit_subagent_model::RULE,
    &model_drift::RULE,
    &large_agent_listing::RULE,
];
