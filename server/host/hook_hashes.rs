//! Asks Codex for the hashes by which it trusts hooks. Listing hooks in a scratch home runs none of them.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};
use serde_json::{Value, json};

use super::app_server::Scratch;
use crate::codex::hooks::trust::{Hashes, HookDefinition};
use crate::codex::hooks::{HOOKS, events};

const TIME_LIMIT: Duration = Duration::from_secs(10);

pub fn ask(codex: &Path, hooks: &[HookDefinition]) -> Result<Hashes> {
    let mut groups: BTreeMap<&str, Vec<&Value>> = BTreeMap::new();
    let mut positions = Vec::new();
    for hook in hooks {
        let of_event = groups.entry(&hook.event).or_default();
        positions.push(format!("{}:{}:0", events::snake_case(&hook.event), of_event.len()));
        of_event.push(&hook.group);
    }
    let scratch = Scratch::new(codex, TIME_LIMIT)?.keeping_environment();
    scratch.write(".codex/hooks.json", &json!({HOOKS: groups}).to_string())?;
    let mut server = scratch.serve(scratch.command())?;
    // Its own words may quote a command.
    let answer = server.request("hooks/list", json!({"cwds": [scratch.home()]}))?.ok();
    let listed = answer
        .as_ref()
        .and_then(|answer| answer["data"][0][HOOKS].as_array())
        .context("it listed no hooks")?;
    let by_position: BTreeMap<&str, &str> = listed
        .iter()
        .filter(|hook| hook["source"] == "user")
        .filter_map(|hook| {
            Some((hook["key"].as_str()?.rsplit_once("hooks.json:")?.1, hook["currentHash"].as_str()?))
        })
        .collect();
    let hash = |position: &str| by_position.get(position).map(|&hash| hash.to_owned());
    Ok(hooks.iter().zip(&positions).map(|(hook, position)| (hook.id(), hash(position))).collect())
}
