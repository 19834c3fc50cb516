//! The two kinds of call that are denied: a spawn against the policy, and a read-only agent's patch.

use anyhow::Result;

use super::baseline::hash;
use super::event::Event;
use super::quoting::Censor;
use super::tracker::ChangeTracker;
use crate::codex::{Setup, Trust};
use crate::core::policy;

/// The set-up is read only where the baseline can't rule a denial out.
pub fn denial(event: &Event, tracker: &mut ChangeTracker) -> Result<Option<String>> {
    if let Some(call) = event.spawn() {
        if tracker.current().is_some_and(|baseline| !baseline.has_policy) {
            return Ok(None);
        }
        let invocation = tracker.invocation()?;
        let (workspace, view) = (&invocation.workspace, invocation.view());
        let reason = view.with_context(&workspace.disk, Trust::AsCodexDoes, |cx| policy::denial(cx, call));
        return Ok(reason.map(|reason| {
            format!(
                "This spawn is against the `[policy]` in agents-lsp.toml: {}",
                Censor::of(workspace).text(&reason)
            )
        }));
    }
    let Some(agent) = event.agent_type.as_deref().filter(|_| event.is_patch()) else { return Ok(None) };
    let is_denied = match tracker.current() {
        Some(baseline) => baseline.read_only_agents.contains(&hash(agent)),
        None => is_read_only(tracker.invocation()?.view().setup(), agent),
    };
    Ok(is_denied.then(|| {
        "Your agent file says that you are read-only, so change no file, by a patch or in any other way. \
         Describe the change in your answer instead"
            .to_owned()
    }))
}

pub fn is_read_only(setup: &Setup, agent: &str) -> bool {
    let settings = setup.roster.active(agent).and_then(|definition| definition.settings.as_ref());
    settings.is_some_and(|file| file.asks_for_read_only())
}
