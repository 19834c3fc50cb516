//! The calls that are denied: any past a brake, a spawn against the policy, and a read-only agent's patch.

use anyhow::Result;

use super::baseline::{Guarded, hash};
use super::event::Event;
use super::quoting::Censor;
use super::tracker::ChangeTracker;
use super::{brake, policy};
use crate::analysis::policy::severity;
use crate::codex::Trust;
use crate::host::Environment;
use crate::rules::Severity;
use crate::scope::invocation::Invocation;
use crate::usage::ThreadKind;

const READ_ONLY: &str = "Your agent file says that you are read-only, so change no file, by a patch or in any other \
                         way. Describe the change in your answer instead";
/// Ends a cycle in damaged rollouts. Real forks nest far less deeply.
const MOST_FORKS: usize = 64;

impl Guarded {
    pub fn of(invocation: &Invocation) -> Guarded {
        let (view, roster) = (invocation.view(), &invocation.view().setup().roster);
        let is_enforced = view.with_context(&invocation.workspace.disk, Trust::AsCodexDoes, severity)
            == Some(Severity::Error);
        let mut limits = view.settings.policy.iter().filter(|_| is_enforced);
        let has_brake = limits.clone().any(|limit| limit.brake().is_some());
        let is_read_only = |name: &&str| {
            let settings = roster.active(name).and_then(|definition| definition.settings.as_ref());
            settings.is_some_and(|file| file.asks_for_read_only())
        };
        let names = roster.definitions.iter().map(|agent| agent.name.as_str());
        Guarded {
            has_spawn_policy: limits.any(|limit| limit.brake().is_none()),
            brake_files: view
                .settings
                .files
                .iter()
                .filter(|_| has_brake)
                .map(|it| it.file.path.to_path_buf())
                .collect(),
            read_only_agents: names.filter(is_read_only).map(hash).collect(),
        }
    }
}

/// Why the call is denied, if it is. The set-up is loaded only if the baseline can't rule a denial out.
pub fn denial(
    event: &Event,
    tracker: &mut ChangeTracker,
    environment: &Environment,
) -> Result<Option<String>> {
    let call = event.spawn();
    if event.agent_id.is_none() && event.agent_type.is_none() && call.is_none() && event.follow_up().is_none()
    {
        return Ok(None);
    }
    let guarded = tracker.guarded()?;
    if let Some(reached) = brake::reached(event, &guarded.brake_files, environment) {
        tracker.notices().add(event, reached.brake, reached.for_user());
        return Ok(Some(reached.for_model(event)));
    }
    if let Some(call) = call.filter(|_| guarded.has_spawn_policy) {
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
    let is_read_only = |agent: &str| guarded.read_only_agents.contains(&hash(agent));
    let is_denied = !guarded.read_only_agents.is_empty()
        && event.is_patch()
        && match event.agent_type.as_deref() {
            Some(agent) if is_read_only(agent) => true,
            None | Some("default") => {
                forked_agent(event, environment).is_some_and(|agent| is_read_only(&agent))
            }
            Some(_) => false,
        };
    Ok(is_denied.then(|| READ_ONLY.to_owned()))
}

/// The agent that the caller was forked from. Codex reports every fork as `default`.
fn forked_agent(event: &Event, environment: &Environment) -> Option<String> {
    let rollout = event.transcript_path.as_deref()?;
    let session = brake::follow_session(event, environment);
    let caller = session.thread_at(rollout).filter(|thread| thread.kind == ThreadKind::Fork);
    let origins = std::iter::successors(caller, |fork| {
        session
            .threads()
            .find(|thread| fork.kind == ThreadKind::Fork && fork.parent.as_ref() == Some(&thread.id))
    });
    match &origins.take(MOST_FORKS).last()?.kind {
        ThreadKind::Agent(name) => Some(name.clone()),
        _ => None,
    }
}
