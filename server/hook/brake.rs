//! Brakes: the policy's limits on a running session's depth, cost and plan usage. They never stop the parent's work.

use std::cell::LazyCell;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;

use super::event::Event;
use super::note_failure;
use super::store::Store;
use crate::codex::Os;
use crate::codex::disk::Disk;
use crate::host::source::FileSystem;
use crate::host::{self, Environment, Snapshot};
use crate::pricing::{Prices, dollars};
use crate::settings::Settings;
use crate::settings::policy::Brake;
use crate::text::code;
use crate::usage::{LiveSession, RecordedThread, Sum, time_until};

/// A limit that has been reached.
pub struct Reached {
    pub brake: Brake,
    most: f64,
    /// How far things have gone, such as `82% of the weekly limit is used`.
    state: String,
}

impl Reached {
    pub fn for_model(&self, event: &Event) -> String {
        let instruction = match self.brake {
            Brake::Depth => "Do this work yourself",
            _ if event.agent_id.is_some() => {
                "Stop now: call no more tools, and answer with a report of what you have done and what is left"
            }
            Brake::RunCost => {
                "Give that agent no more work. You may still wait for its report, and go on yourself"
            }
            _ => {
                "Delegate no more. You may still wait for reports, and go on yourself or tell the user what is left"
            }
        };
        format!(
            "`{} = {}` in agents-lsp.toml is reached: {}. {instruction}",
            self.brake.key(),
            self.most,
            self.state
        )
    }

    pub fn for_user(&self) -> String {
        format!("subagents are held at {} = {}: {}", self.brake.key(), self.most, self.state)
    }
}

/// The first brake that stops this call. `files` are the `agents-lsp.toml` files, lowest layer first.
pub fn reached(event: &Event, files: &[PathBuf], environment: &Environment) -> Option<Reached> {
    let (is_child, follow_up) = (event.agent_id.is_some(), event.follow_up());
    if files.is_empty() || !(is_child || event.starts_agent() || follow_up.is_some()) {
        return None;
    }
    let disk = Snapshot::new(FileSystem, Os::HOST);
    let mut settings = Settings::read(files.iter().filter_map(|path| disk.file(path)), &[]);
    let prices = settings.apply_prices(&Arc::new(host::prices::load_or_say(environment, drop)));
    let session = LazyCell::new(|| follow_session(event, environment));
    let caller = || session.thread_at(event.transcript_path.as_deref()?);
    let mut limits = Vec::from_iter(settings.policy.iter().filter_map(|limit| Some((limit.brake()?, limit))));
    // A subagent that must stop should hear that, and not just that it may not delegate.
    limits.sort_by_key(|((brake, _), _)| *brake == Brake::Depth);
    limits.into_iter().find_map(|((brake, most), limit)| {
        // Also use the limit's own prices, so that another file can't evade the limit by lowering a price.
        let all_prices = || limit.own_prices.as_deref().into_iter().chain([&*prices]);
        let state = match brake {
            Brake::Depth if event.starts_agent() => {
                let depth = if is_child { caller().map_or(1, |thread| thread.depth.max(1)) + 1 } else { 1 };
                (f64::from(depth) > most).then(|| format!("a new agent would be at depth {depth}"))?
            }
            Brake::Depth => return None,
            Brake::LimitUsed => {
                let now = Timestamp::now();
                let window = session.windows(now).into_iter().find(|window| window.used >= most)?;
                let reset = time_until(window.reset_time(), now);
                format!("{:.0}% of the {} is used, and it resets {reset}", window.used, window.window_name())
            }
            Brake::TaskCost => {
                let cost =
                    all_prices().map(|prices| cost_of(session.threads(), prices)).find(|&it| it >= most)?;
                format!("this session has cost {}", dollars(cost))
            }
            Brake::RunCost => {
                let target = follow_up.and_then(|name| session.threads().find(|it| is_called(it, name)));
                let runs = is_child.then(caller).flatten().into_iter().chain(target);
                let mut costs = runs.flat_map(|run| all_prices().map(move |it| (run, cost_of([run], it))));
                let (run, cost) = costs.find(|&(_, cost)| cost >= most)?;
                format!("a run of {} has cost {}", code(&run.kind.name()), dollars(cost))
            }
        };
        Some(Reached { brake, most, state })
    })
}

/// Reads what the session's rollouts have gained since the last call, and returns the whole session.
pub fn follow_session(event: &Event, environment: &Environment) -> LiveSession {
    let Some((id, rollout)) = event.session_id.as_ref().zip(event.transcript_path.as_ref()) else {
        note_failure("the session has no rollout, so what it has spent is not known");
        return LiveSession::default();
    };
    let mut store = Store::open(environment, "sessions", id)
        .inspect_err(|error| note_failure(&format!("{error:#}")))
        .ok();
    let mut session: LiveSession = store.as_mut().and_then(Store::read).unwrap_or_default();
    session.update(id, rollout);
    let _ = store.map(|mut store| store.write(&session));
    session
}

fn cost_of<'a>(threads: impl IntoIterator<Item = &'a RecordedThread>, prices: &Prices) -> f64 {
    let sum = Sum::of(threads.into_iter().flat_map(|thread| &thread.spends), prices);
    if sum.unpriced_tokens > 0 {
        note_failure("a model has no price, so its tokens count toward no limit on cost");
    }
    sum.cost_usd.unwrap_or_default()
}

/// Whether `name` means this subagent. V1 uses the agent's id, and V2 its task's path or the end of that path.
fn is_called(thread: &RecordedThread, name: &str) -> bool {
    let start = thread.task_path.as_ref().and_then(|path| path.strip_suffix(name));
    let is_named_so =
        thread.id == name || start.is_some_and(|start| start.is_empty() || start.ends_with('/'));
    is_named_so && thread.parent.is_some()
}
