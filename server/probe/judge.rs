//! Has a real Codex spawn agents, and reports what each one got.

use std::collections::{BTreeSet, VecDeque};
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::bail;
use serde::Serialize;
use serde_json::{Value, json};

use super::rollouts::progress;
use super::{Ending, Events, Exchange, Exec, ExecEvent, Launch, ModelRequest, message};
use crate::codex::Runtime;
use crate::pricing::Tokens;

/// V2's default limit on children at once. Spawns that hit a lower limit are retried.
const BATCH: usize = 3;
/// How often a spawn is tried if it hits the thread limit while no other child runs.
const TRIES_ALONE: usize = 3;
const CHILD_TIMEOUT: Duration = Duration::from_secs(15);
const ROLLOUT_TIMEOUT: Duration = Duration::from_secs(5);
const POLL: Duration = Duration::from_millis(5);
const TASK: &str = "probed_task_";

/// The arguments of one `spawn_agent` call, beyond its message.
#[derive(Clone, Debug, PartialEq)]
pub struct Spawn(pub Value);

impl Spawn {
    pub fn agent(name: &str) -> Spawn {
        Spawn(json!({"agent_type": name}))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Observation {
    /// Why Codex didn't start. Like a warning, it may quote a line of a config.
    pub fatal: Option<String>,
    pub warnings: Vec<String>,
    pub parent: Option<ObservedAgent>,
    /// The custom agents that a V2 parent is offered, sorted.
    pub agents: Option<Vec<String>>,
    /// One for each spawn, in order. None if Codex didn't start.
    pub spawns: Vec<Spawned>,
}

/// What an agent really ran with.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ObservedAgent {
    pub model: String,
    /// The effort in the request to the model.
    pub effort: Option<String>,
    /// The effort in the rollout. For some, such as `ultra`, the request has another in its place.
    #[serde(skip)]
    pub chosen_effort: Option<String>,
    pub service_tier: Option<String>,
    pub runtime: Option<Runtime>,
    pub sandbox: Option<String>,
    pub approval: Option<String>,
    /// Known under V2 only.
    pub can_spawn: Option<bool>,
    /// The words like `MARK_ABC` in its prompt, sorted: they show which instructions reached it.
    pub marks: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Spawned {
    Ran(ObservedAgent),
    /// Holds Codex's message.
    Refused(String),
    /// It spawned, but never asked the scripted model: it has another provider.
    Unseen,
}

impl Spawned {
    pub fn child(&self) -> Option<&ObservedAgent> {
        if let Spawned::Ran(seen) = self { Some(seen) } else { None }
    }

    pub fn refusal(&self) -> Option<&str> {
        if let Spawned::Refused(reason) = self { Some(reason) } else { None }
    }
}

/// Makes every spawn in one run of Codex. An error means that nothing could be learned.
pub fn observe(launch: &Launch, spawns: &[Spawn]) -> anyhow::Result<Observation> {
    spawn_each(&Exec::start(launch)?.events, &launch.codex_home, spawns)
}

/// Plays the model for a Codex that has just started: asks for each spawn, and then ends the turn.
pub fn spawn_each(events: &Events, codex_home: &Path, spawns: &[Spawn]) -> anyhow::Result<Observation> {
    let mut parent = loop {
        match events.next()? {
            ExecEvent::Request(exchange) => break exchange,
            ExecEvent::TurnEnded(_) => {}
            ExecEvent::Exited(Ending { warnings, errors }) => {
                return Ok(Observation {
                    fatal: Some(errors.trim().to_owned()),
                    warnings,
                    ..Observation::default()
                });
            }
        }
    };
    let first = parent.request.clone();
    let mut run = Spawner { events, codex_home, tasks: Vec::new(), to_close: Vec::new() };
    let mut outcomes = vec![Spawned::Unseen; spawns.len()];
    let mut queue: VecDeque<_> = (0..spawns.len()).map(|index| (index, 0)).collect();
    let mut width = BATCH;
    while !queue.is_empty() {
        let batch: Vec<_> = queue.drain(..width.min(queue.len())).collect();
        let results;
        (parent, results) = run.batch(parent, batch.iter().map(|&(index, _)| &spawns[index]))?;
        for (&(index, tries), outcome) in batch.iter().zip(results) {
            let tries = tries + usize::from(batch.len() == 1);
            if outcome.refusal().is_some_and(|reason| reason.contains("thread limit")) && tries < TRIES_ALONE
            {
                queue.push_back((index, tries));
                width = 1.max(width - 1);
            }
            outcomes[index] = outcome;
        }
    }
    let seen = run.observed_agent(&first, false);
    let warnings = run.finish(parent)?;
    Ok(Observation {
        fatal: None,
        warnings,
        parent: Some(seen),
        agents: first.custom_agents(),
        spawns: outcomes,
    })
}

struct Spawner<'a> {
    events: &'a Events,
    codex_home: &'a Path,
    /// For each spawn call so far, its child's first request, until that is reported.
    tasks: Vec<Option<ModelRequest>>,
    /// A V1 child counts against the thread limit until it is closed.
    to_close: Vec<Value>,
}

impl Spawner<'_> {
    /// Answers the parent with spawn calls, and holds its next request until their children are done.
    fn batch<'a>(
        &mut self,
        mut parent: Exchange,
        spawns: impl Iterator<Item = &'a Spawn>,
    ) -> anyhow::Result<(Exchange, Vec<Spawned>)> {
        if !self.to_close.is_empty() {
            let close = |id: Value| {
                parent.request.call(
                    &format!("close_{}", id.as_str().unwrap_or_default()),
                    "close_agent",
                    &json!({"target": id}),
                )
            };
            let calls: Vec<_> = self.to_close.drain(..).map(close).collect();
            parent = self.call(parent, &calls)?;
        }
        let first = self.tasks.len();
        let calls =
            spawns.zip(first..).map(|(spawn, task)| parent.request.spawn(&format!("{TASK}{task}"), &spawn.0));
        let calls: Vec<_> = calls.collect();
        self.tasks.resize(first + calls.len(), None);
        let parent = self.call(parent, &calls)?;
        let outcomes = (first..self.tasks.len()).map(|task| self.outcome(&parent.request, task));
        let outcomes = outcomes.collect::<anyhow::Result<_>>()?;
        Ok((parent, outcomes))
    }

    /// Serves children until the parent comes back with the calls' outputs.
    fn call(&mut self, parent: Exchange, calls: &[Value]) -> anyhow::Result<Exchange> {
        let thread = parent.request.thread.clone();
        parent.reply(calls, Tokens::default());
        loop {
            match self.events.next()? {
                ExecEvent::Request(exchange) if exchange.request.thread == thread => return Ok(exchange),
                other => self.serve(other)?,
            }
        }
    }

    fn serve(&mut self, event: ExecEvent) -> anyhow::Result<()> {
        match event {
            ExecEvent::Request(exchange) => {
                if let Some(slot) = task_of(&exchange.request).and_then(|task| self.tasks.get_mut(task)) {
                    slot.get_or_insert_with(|| exchange.request.clone());
                }
                exchange.reply(&[message("done")], Tokens::default());
                Ok(())
            }
            ExecEvent::TurnEnded(ending) | ExecEvent::Exited(ending) => {
                bail!("Codex stopped in the middle of a spawn: {}", ending.errors.trim())
            }
        }
    }

    fn outcome(&mut self, parent: &ModelRequest, task: usize) -> anyhow::Result<Spawned> {
        let Some(output) = parent.output_of(&format!("{TASK}{task}")) else {
            bail!("Codex did not answer a call to `spawn_agent`");
        };
        let Ok(Value::Object(child)) = serde_json::from_str(&output) else {
            return Ok(Spawned::Refused(output));
        };
        self.to_close.extend(child.get("agent_id").cloned());
        let deadline = Instant::now() + CHILD_TIMEOUT;
        loop {
            if let Some(request) = self.tasks[task].take() {
                return Ok(Spawned::Ran(self.observed_agent(&request, true)));
            }
            match self.events.next_within(deadline.saturating_duration_since(Instant::now())) {
                Some(event) => self.serve(event)?,
                None => return Ok(Spawned::Unseen),
            }
        }
    }

    /// Reads an agent's settings, waiting for its rollout. `until_finished` also waits for its thread to be free.
    fn observed_agent(&self, request: &ModelRequest, until_finished: bool) -> ObservedAgent {
        let deadline = Instant::now() + ROLLOUT_TIMEOUT;
        let context = loop {
            let progress = progress(self.codex_home, &request.thread);
            let is_ready = if until_finished { progress.finished } else { !progress.context.is_null() };
            if is_ready || Instant::now() > deadline {
                break progress.context;
            }
            std::thread::sleep(POLL);
        };
        let runtime = serde_json::from_value(context["multi_agent_version"].clone()).ok();
        ObservedAgent {
            model: request.model().to_owned(),
            effort: request.effort().map(str::to_owned),
            chosen_effort: setting_name(&context["effort"]),
            service_tier: request.service_tier().map(str::to_owned),
            runtime,
            sandbox: setting_name(&context["sandbox_policy"]["type"]),
            approval: setting_name(&context["approval_policy"]),
            can_spawn: (runtime == Some(Runtime::V2)).then(|| request.offers_v2_spawn()),
            marks: marks(&request.body.to_string()),
        }
    }

    /// Ends the parent's turn, and gives the warnings.
    fn finish(self, parent: Exchange) -> anyhow::Result<Vec<String>> {
        let mut event = ExecEvent::Request(parent);
        loop {
            match event {
                ExecEvent::Request(exchange) => exchange.reply(&[message("done")], Tokens::default()),
                ExecEvent::TurnEnded(ending) | ExecEvent::Exited(ending) => {
                    return Ok(ending.warnings);
                }
            }
            event = self.events.next()?;
        }
    }
}

/// The task that a child was given: the last one named, since a fork also holds its parent's history.
fn task_of(child: &ModelRequest) -> Option<usize> {
    let input = child.body["input"].to_string();
    input.rsplit_once(TASK)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok()
}

/// A setting's name in a rollout, which is a string or an object's only key.
fn setting_name(policy: &Value) -> Option<String> {
    policy.as_str().map(str::to_owned).or_else(|| policy.as_object()?.keys().next().cloned())
}

fn marks(text: &str) -> Vec<String> {
    let name = |rest: &str| rest.chars().take_while(char::is_ascii_uppercase).collect::<String>();
    let marks = text.split("MARK_").skip(1).map(|rest| format!("MARK_{}", name(rest)));
    Vec::from_iter(BTreeSet::from_iter(marks))
}
