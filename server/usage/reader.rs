//! Sums a rollout's records into a thread.

use std::ops::ControlFlow;

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::lines::{Line, each_line};
use super::record::{self, Awaited, Corrupt, Payload, RateLimits, Record, SessionMeta, ThreadSettings};
use super::thread::{Millis, Request};
use super::{
    Reading, RecordedThread, RefusedSpawn, RequestSettings, SpawnTarget, Spend, ThreadKind, spawn_call,
};
use crate::codex::hooks::matcher::SPAWN_TOOL;
use crate::pricing::{Tokens, day_of};

/// A replay is written in one burst, and a real response takes longer than this to come.
const REPLAY_BURST: SignedDuration = SignedDuration::from_secs(1);

/// Reads a whole rollout. Any bytes will do: what makes no sense is counted as skipped.
pub fn read_rollout(bytes: &[u8]) -> RecordedThread {
    let mut reader = RolloutReader::default();
    let _ = each_line(bytes, |line| {
        reader.read(line);
        ControlFlow::Continue(())
    });
    reader.thread
}

/// The state of reading one rollout. It is cached, so that reading resumes when the rollout grows.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RolloutReader {
    pub thread: RecordedThread,
    settings: RequestSettings,
    replay: Option<Replay>,
    total: Tokens,
    /// A rollout that continues another may repeat that one's last token count, until the model answers.
    inherits_count: bool,
    /// Newer releases report a response's tokens twice. This is the last report, until its duplicate comes.
    unpaired: Option<(CountSource, Tokens)>,
    /// When the last response came. Its `token_count` is written only once its tool calls have ended.
    last_response: Millis,
    /// The call id and target of each spawn that awaits its output.
    spawns: Vec<(String, SpawnTarget)>,
}

/// The copy of its parent's lines that a fork starts with. Those lines aren't counted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Replay {
    ends_at_ordinal: Option<u64>,
    /// Whether the last turn's id tells when it began. Those of old releases don't.
    turn_is_dated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
enum CountSource {
    TokenCount,
    UsageRecord,
}

impl RolloutReader {
    /// `id` comes from the file's name, and is used if the first line is lost.
    pub fn of_thread(id: &str) -> RolloutReader {
        RolloutReader {
            thread: RecordedThread { id: id.to_owned(), ..RecordedThread::default() },
            ..RolloutReader::default()
        }
    }

    pub fn has_token_count(&self) -> bool {
        self.total.total() > 0
    }

    pub fn read(&mut self, line: Line) {
        let Line::Text(line) = line else { return self.thread.skipped_lines += 1 };
        let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line).trim_ascii();
        if !line.is_empty() && self.read_record(line).is_err() {
            self.thread.skipped_lines += 1;
            let _ = record::later_record(line).map(|later| self.read_record(later));
        }
    }

    fn read_record(&mut self, line: &[u8]) -> Result<(), Corrupt> {
        let awaited = Awaited { tool_output: !self.spawns.is_empty(), answer: self.inherits_count };
        let Some(record) = record::parse(line, awaited)? else { return Ok(()) };
        self.thread.started.get_or_insert(record.timestamp);
        self.notice_end_of_replay(&record);
        let is_own = self.replay.is_none();
        let at = record.timestamp;
        match record.payload {
            Payload::SessionMeta(meta) => self.identify(*meta),
            Payload::TurnStarted(_) => self.spawns.clear(),
            Payload::TurnEnded(end) => {
                let model = self.settings.model.clone().filter(|_| is_own);
                self.thread.failure = model.and_then(|model| Some((end.failure(&model)?, model)));
            }
            Payload::TurnContext(context) => {
                self.thread.cwd = self.thread.cwd.take().or(context.cwd);
                self.settings.model = context.model;
                self.settings.effort = context.effort;
                self.settings.runtime = context.multi_agent_version;
                if is_own && self.thread.spends.is_empty() {
                    self.spend(day_of(at), false);
                }
            }
            Payload::SettingsApplied(applied) => {
                let ThreadSettings { model, service_tier } = applied.thread_settings;
                // A compaction can come before the first turn's context.
                self.settings.model = self.settings.model.take().or(model);
                self.settings.tier = Some(service_tier.unwrap_or_else(|| "default".into()));
            }
            Payload::TokenCount(count) => {
                let (mut is_own, mut read_at) = (is_own, at.as_millisecond());
                if let Some(info) = count.info {
                    let (total, last) = (info.total_token_usage, info.last_token_usage);
                    // The count repeats after a retry and around a compaction, with its total unchanged.
                    let is_new = std::mem::replace(&mut self.total, total) != total;
                    let is_inherited = std::mem::take(&mut self.inherits_count) && total != last;
                    is_own &= !is_inherited;
                    if is_new && is_own && last.total() > 0 {
                        self.count(at, CountSource::TokenCount, last);
                        read_at = self.last_response;
                    }
                }
                count.rate_limits.filter(|_| is_own).inspect(|limits| self.note_readings(read_at, limits));
            }
            Payload::UsageRecord(response) => {
                let owner = response.thread_id.filter(|_| self.thread.kind != ThreadKind::Unknown);
                if owner.map_or(is_own, |id| id.0 == self.thread.id) {
                    if let Some(model) = response.model {
                        self.settings.model.get_or_insert_default().replace_range(.., &model.0);
                    }
                    self.count(at, CountSource::UsageRecord, response.usage);
                }
            }
            Payload::Answer => self.inherits_count = false,
            Payload::FunctionCall(call) => {
                self.inherits_count = false;
                if is_own && call.name == SPAWN_TOOL {
                    self.spawns.push((call.call_id, spawn_call::asked_for(&call.arguments)));
                }
            }
            Payload::FunctionOutput(output) => {
                if let Some(index) = self.spawns.iter().position(|(id, _)| *id == output.call_id) {
                    let (_, target) = self.spawns.remove(index);
                    let refusal = output.output.as_str().and_then(spawn_call::refusal_reason);
                    self.finish_spawn(at, target, refusal);
                }
            }
        }
        Ok(())
    }

    fn note_readings(&mut self, at: Millis, limits: &RateLimits) {
        for limit in [&limits.primary, &limits.secondary].into_iter().flatten() {
            let Some(reading) = Reading::of(at, limits, limit) else { continue };
            let last = self.thread.readings.iter().rev().take(2).find(|it| it.minutes == reading.minutes);
            if !last.is_some_and(|last| last.shares_window(&reading) && last.used == reading.used) {
                self.thread.readings.push(reading);
            }
        }
    }

    fn finish_spawn(&mut self, at: Timestamp, target: SpawnTarget, refusal: Option<String>) {
        if let Some(reason) = refusal {
            self.thread.refusals.push(RefusedSpawn { at, agent: target.agent, reason });
        } else if target.model.is_some() && !self.thread.spawns_with_model.contains(&target) {
            self.thread.spawns_with_model.push(target);
        }
    }

    fn identify(&mut self, meta: SessionMeta) {
        let thread = &mut self.thread;
        let is_first = thread.kind == ThreadKind::Unknown && self.replay.is_none();
        let may_be_parents = thread.skipped_lines > 0 && !thread.id.is_empty() && meta.id != thread.id;
        if is_first && !may_be_parents {
            let spawn = &meta.source["subagent"]["thread_spawn"];
            thread.parent =
                meta.parent_thread_id.clone().or_else(|| Some(spawn["parent_thread_id"].as_str()?.into()));
            thread.kind = kind_of(&meta);
            thread.depth = spawn["depth"].as_u64().map_or(thread.parent.is_some().into(), |it| it as u32);
            thread.task_path = spawn["agent_path"].as_str().map(Into::into);
            thread.is_exec = meta.originator.as_deref() == Some("codex_exec");
            thread.session = meta.session_id.filter(|session| *session != meta.id);
            (thread.id, thread.cwd) = (meta.id, meta.cwd);
            self.inherits_count = meta.history_base.is_some();
            let ends_at_ordinal = meta.subagent_history_start_ordinal;
            let is_fork = meta.forked_from_id.is_some() || ends_at_ordinal.is_some();
            self.replay = is_fork.then_some(Replay { ends_at_ordinal, turn_is_dated: false });
        } else if meta.id != thread.id && thread.spends.is_empty() {
            self.replay.get_or_insert_default();
        }
    }

    /// The ordinal alone won't do: `codex migrate-rollouts` sets it past the thread's own turns.
    fn notice_end_of_replay(&mut self, record: &Record<Payload>) {
        let Some(replay) = &mut self.replay else { return };
        let mut is_own = replay.ends_at_ordinal.is_some_and(|first_own| record.ordinal >= Some(first_own));
        let turn = match &record.payload {
            Payload::TurnStarted(turn) => turn.turn_id.as_deref(),
            Payload::TurnContext(context) => context.turn_id.as_deref(),
            _ => None,
        };
        if let Some(turn) = turn {
            replay.turn_is_dated = is_uuid_v7(turn) && is_uuid_v7(&self.thread.id);
            is_own |= replay.turn_is_dated && turn > self.thread.id.as_str();
        }
        if !replay.turn_is_dated {
            is_own |= self
                .thread
                .started
                .is_some_and(|start| record.timestamp.duration_since(start) > REPLAY_BURST);
        }
        if is_own {
            self.replay = None;
        }
    }

    fn count(&mut self, at: Timestamp, source: CountSource, tokens: Tokens) {
        let is_echo = self.unpaired.is_some_and(|(other, same)| other != source && same == tokens);
        self.unpaired = (!is_echo).then_some((source, tokens));
        if !is_echo && tokens.total() > 0 {
            // Drop the first turn's empty spend: it lacks the tier, which is recorded later.
            self.thread.spends.pop_if(|spend| spend.requests == 0);
            let index = self.spend(day_of(at), tokens.is_long_request());
            self.thread.spends[index].requests += 1;
            self.thread.spends[index].tokens += tokens;
            self.last_response = at.as_millisecond();
            self.thread.requests.push(Request { at: self.last_response, spend: index as u32, tokens });
        }
    }

    /// The index of the spend that the next request adds to.
    fn spend(&mut self, day: Date, long_context: bool) -> usize {
        let spends = &mut self.thread.spends;
        let is_alike = |spend: &Spend| {
            spend.day == day && spend.long_context == long_context && spend.settings == self.settings
        };
        spends.iter().rposition(is_alike).unwrap_or_else(|| {
            spends.push(Spend {
                day,
                settings: self.settings.clone(),
                long_context,
                requests: 0,
                tokens: Tokens::default(),
            });
            spends.len() - 1
        })
    }
}

fn kind_of(meta: &SessionMeta) -> ThreadKind {
    let subagent = &meta.source["subagent"];
    let job =
        [subagent, &subagent["other"], &meta.source["internal"]].into_iter().find_map(|job| job.as_str());
    let agent = meta.agent_role.as_deref().or(subagent["thread_spawn"]["agent_role"].as_str());
    match (agent, job) {
        (Some(agent), _) => ThreadKind::Agent(agent.to_owned()),
        (None, Some(job)) => ThreadKind::Internal(job.to_owned()),
        _ if subagent.is_null() && meta.parent_thread_id.is_none() => ThreadKind::Root,
        _ if meta.forked_from_id.is_some() => ThreadKind::Fork,
        _ => ThreadKind::Agent("default".to_owned()),
    }
}

/// A version 7 UUID starts with its time, so such ids sort by age.
pub(super) fn is_uuid_v7(id: &str) -> bool {
    id.len() == 36 && id.as_bytes()[13..15] == *b"-7"
}
