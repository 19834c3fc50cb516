//! Settings that have the right type, and can't work as their author meant.

mod context_limit;
mod filtered_variable;
mod ignored_base_url;
mod ignored_fallback_file;
mod ignored_mcp_json;
mod ignored_permission;
mod ignored_skill_config;
mod invalid_catalog;
mod invalid_command;
mod invalid_permission_path;
mod invalid_server_name;
mod invalid_url;
mod invalid_variable_name;
mod setting_in_map;
mod unexpanded_variable;

/// Where one fix settles all the findings of a table, only this many of them carry it, as each copy is as large as the
/// table.
const MOST_WITH_SHARED_FIX: usize = 10;

pub(super) const RULES: &[&super::Rule] = &[
    &setting_in_map::RULE,
    &invalid_catalog::RULE,
    &invalid_permission_path::RULE,
    &ignored_permission::RULE,
    &invalid_server_name::RULE,
    &invalid_command::RULE,
    &invalid_url::RULE,
    &invalid_variable_name::RULE,
    &unexpanded_variable::RULE,
    &filtered_variable::RULE,
    &ignored_base_url::RULE,
    &context_limit::RULE,
    &ignored_skill_config::RULE,
    &ignored_fallback_file::RULE,
    &ignored_mcp_json::RULE,
];
