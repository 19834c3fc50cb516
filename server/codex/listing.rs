//! What agents cost by existing: Codex lists each of them in the spawn tool that it sends with a request.

use super::roster::{Definition, State};
use super::spawn::{EFFORT, MODEL, TIER};
use super::{Change, Runtime, Setup};

/// Measured with the `o200k_base` tokenizer on the listings of public agents.
const BYTES_PER_TOKEN: f64 = 4.3;

/// What Codex writes around an agent's name and description, and around each setting that it pins, in bytes.
const FRAME: usize = 7;
const MODEL_SENTENCE: usize = 56;
const EFFORT_SENTENCE: usize = 67;
const MODEL_AND_EFFORT_SENTENCE: usize = 106;
const TIER_SENTENCE: usize = 144;

/// About how many tokens the user's agents add to each of the parent's requests.
pub fn tokens(setup: &Setup) -> usize {
    as_tokens(setup, bytes(setup))
}

/// One agent's part of `tokens`.
pub fn tokens_of(setup: &Setup, agent: &Definition) -> usize {
    as_tokens(setup, entry_bytes(setup, agent))
}

/// The length of the user's agents' entries.
pub fn bytes(setup: &Setup) -> usize {
    entries(setup).map(|(_, bytes)| bytes).sum()
}

/// Each listed agent, with the length of its entry.
pub fn entries(setup: &Setup) -> impl Iterator<Item = (&Definition, usize)> {
    let listed = setup.roster.definitions.iter().filter(|definition| definition.state == State::Active);
    listed.map(|agent| (agent, entry_bytes(setup, agent)))
}

pub fn as_tokens(setup: &Setup, bytes: usize) -> usize {
    if is_in_every_request(setup) { (bytes as f64 / BYTES_PER_TOKEN).round() as usize } else { 0 }
}

/// A V1 parent on a model in the catalog gets the spawn tool only after searching for it.
fn is_in_every_request(setup: &Setup) -> bool {
    let session = &setup.session;
    let is_known = || setup.facts.catalog.lookup(&session.parent.model.value).is_some();
    session.tries_spawns() && (session.runtime != Runtime::V1 || !is_known())
}

fn entry_bytes(setup: &Setup, agent: &Definition) -> usize {
    let Entry { bytes, tier_bytes } = agent.listing;
    bytes + if setup.facts.release.has(Change::AgentTierIgnored) { 0 } else { tier_bytes }
}

/// The length of one agent's entry. It is measured once, since each keystroke in a config sums them all.
#[derive(Clone, Copy, Default)]
pub struct Entry {
    bytes: usize,
    /// Only older releases mention a tier.
    tier_bytes: usize,
}

impl Entry {
    pub(super) fn of(agent: &Definition, all: &[Definition]) -> Entry {
        let mut definitions = std::iter::successors(Some(agent), |upper| Some(&all[upper.replaces?]));
        let description = definitions.find_map(|definition| definition.own_description()?.item.as_str());
        let pinned = |path: &[&str]| agent.settings.as_ref()?.root().string(path).map(str::len);
        let settings = match (pinned(&MODEL), pinned(&EFFORT)) {
            (Some(model), Some(effort)) => MODEL_AND_EFFORT_SENTENCE + model + effort,
            (Some(model), None) => MODEL_SENTENCE + model,
            (None, Some(effort)) => EFFORT_SENTENCE + effort,
            (None, None) => 0,
        };
        let text = agent.name.len() + description.unwrap_or_default().trim().len();
        let tier_bytes = pinned(&TIER).map_or(0, |tier| TIER_SENTENCE + tier);
        Entry { bytes: FRAME + text + settings, tier_bytes }
    }
}
