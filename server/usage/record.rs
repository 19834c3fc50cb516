//! The records of a rollout that matter. The rest, which is the conversation, is passed over unparsed.

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::LazyLock;

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::RunFailure;
use crate::codex::Runtime;
use crate::codex::hooks::matcher::SPAWN_TOOL;
use crate::pricing::Tokens;

const OPENING: &[u8] = br#"{"timestamp":""#;
static NEXT_OPENING: LazyLock<Finder> = LazyLock::new(|| Finder::new(OPENING));
static SPAWN: LazyLock<Finder> = LazyLock::new(|| Finder::new(SPAWN_TOOL));

#[derive(Deserialize)]
pub struct Record<P> {
    pub timestamp: Timestamp,
    pub ordinal: Option<u64>,
    pub payload: P,
}

pub enum Payload<'a> {
    SessionMeta(Box<SessionMeta>),
    TurnStarted(TurnStarted),
    TurnContext(TurnContext),
    TurnEnded(TurnEnded),
    SettingsApplied(SettingsApplied),
    TokenCount(TokenCount<'a>),
    UsageRecord(UsageRecord<'a>),
    FunctionCall(FunctionCall),
    FunctionOutput(FunctionOutput),
    /// Something that the model produced.
    Answer,
}

#[derive(Deserialize)]
pub struct SessionMeta {
    pub id: String,
    pub session_id: Option<String>,
    pub parent_thread_id: Option<String>,
    pub forked_from_id: Option<String>,
    pub subagent_history_start_ordinal: Option<u64>,
    /// Present if the thread continues another rollout, whose lines aren't copied.
    pub history_base: Option<IgnoredAny>,
    pub agent_role: Option<String>,
    pub originator: Option<String>,
    pub cwd: Option<PathBuf>,
    #[serde(default)]
    pub source: Value,
}

#[derive(Deserialize)]
pub struct TurnStarted {
    pub turn_id: Option<String>,
}

#[derive(Deserialize)]
pub struct TurnEnded {
    error: Option<TurnError>,
}

#[derive(Deserialize)]
struct TurnError {
    message: String,
    #[serde(default)]
    codex_error_info: Value,
}

impl TurnEnded {
    /// The message is the provider's, and may quote a key, so only its kind is kept.
    pub fn failure(&self, model: &str) -> Option<RunFailure> {
        let TurnError { message, codex_error_info: kind } = self.error.as_ref()?;
        let status = message.strip_prefix("unexpected status ").and_then(|rest| rest.get(..3));
        let words = message.split(", url: ").next().unwrap_or_default();
        // Codex has a kind of its own for limits, busy servers and a full context.
        let is_refusal =
            kind == "other" || kind == "bad_request" || kind == "invalid_request" || status.is_some();
        match status {
            _ if kind == "model_not_found" => Some(RunFailure::Model),
            Some(status) if !["400", "401", "403", "404", "422"].contains(&status) => None,
            _ if is_refusal && words.contains("reasoning.effort") => Some(RunFailure::Effort),
            _ if is_refusal && !model.is_empty() && words.contains(model) => Some(RunFailure::Model),
            Some("404") => Some(RunFailure::NotFound),
            Some("401" | "403") => Some(RunFailure::Credentials),
            _ => message.starts_with("Missing environment variable").then_some(RunFailure::Credentials),
        }
    }
}

#[derive(Deserialize)]
pub struct TurnContext {
    pub turn_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub multi_agent_version: Option<Runtime>,
}

#[derive(Deserialize)]
pub struct SettingsApplied {
    pub thread_settings: ThreadSettings,
}

#[derive(Deserialize)]
pub struct ThreadSettings {
    pub model: Option<String>,
    pub service_tier: Option<String>,
}

#[derive(Deserialize)]
pub struct TokenCount<'a> {
    pub info: Option<TokenCountInfo>,
    #[serde(borrow)]
    pub rate_limits: Option<RateLimits<'a>>,
}

#[derive(Deserialize)]
pub struct RateLimits<'a> {
    #[serde(borrow)]
    pub limit_id: Option<LineText<'a>>,
    #[serde(borrow)]
    pub plan_type: Option<LineText<'a>>,
    pub primary: Option<RateLimit>,
    pub secondary: Option<RateLimit>,
}

#[derive(Deserialize)]
pub struct RateLimit {
    pub used_percent: Option<f64>,
    pub window_minutes: Option<i64>,
    pub resets_at: Option<i64>,
}

#[derive(Deserialize)]
pub struct TokenCountInfo {
    #[serde(with = "Usage")]
    pub total_token_usage: Tokens,
    #[serde(with = "Usage")]
    pub last_token_usage: Tokens,
}

#[derive(Deserialize)]
pub struct UsageRecord<'a> {
    #[serde(borrow)]
    pub thread_id: Option<LineText<'a>>,
    #[serde(borrow)]
    pub model: Option<LineText<'a>>,
    #[serde(with = "Usage")]
    pub usage: Tokens,
}

/// A string that is borrowed from its line. Serde would copy a bare `Cow` in an `Option`, once for each response.
#[derive(Deserialize)]
pub struct LineText<'a>(#[serde(borrow)] pub Cow<'a, str>);

/// `Tokens`, under Codex's names.
#[derive(Deserialize)]
#[serde(remote = "Tokens")]
struct Usage {
    #[serde(rename = "input_tokens")]
    input: u64,
    #[serde(rename = "cached_input_tokens", default)]
    cached: u64,
    #[serde(rename = "cache_write_input_tokens", default)]
    cache_write: u64,
    #[serde(rename = "output_tokens")]
    output: u64,
}

#[derive(Deserialize)]
pub struct FunctionCall {
    pub name: String,
    pub call_id: String,
    pub arguments: String,
}

#[derive(Deserialize)]
pub struct FunctionOutput {
    pub call_id: String,
    pub output: Value,
}

#[derive(Debug)]
pub struct Corrupt;

/// Which conversation records the reader is waiting for. Others are skipped unparsed.
#[derive(Clone, Copy)]
pub struct Awaited {
    pub tool_output: bool,
    pub answer: bool,
}

/// `None` for a record that doesn't matter, or that isn't known.
pub fn parse(line: &[u8], awaited: Awaited) -> Result<Option<Record<Payload<'_>>>, Corrupt> {
    let is_one_record = || line.ends_with(b"}") && later_record(line).is_none();
    match kinds_at_start(line).filter(|_| is_one_record()) {
        Some((kind, inner)) => parse_as(line, kind, inner, awaited),
        None => {
            let (kind, inner) = kinds_anywhere(line)?;
            parse_as(line, kind.as_bytes(), inner.as_bytes(), awaited)
        }
    }
}

/// A record that was appended to a line cut off by a crash.
pub fn later_record(line: &[u8]) -> Option<&[u8]> {
    Some(&line[NEXT_OPENING.find(line.get(1..)?)? + 1..])
}

fn parse_as<'a>(
    line: &'a [u8],
    kind: &[u8],
    inner: &[u8],
    awaited: Awaited,
) -> Result<Option<Record<Payload<'a>>>, Corrupt> {
    match (kind, inner) {
        (b"session_meta", _) => parse_payload(line, Payload::SessionMeta),
        (b"turn_context", _) => parse_payload(line, Payload::TurnContext),
        (b"token_usage_record", _) => parse_payload(line, Payload::UsageRecord),
        (b"event_msg", b"task_started" | b"turn_started") => parse_payload(line, Payload::TurnStarted),
        (b"event_msg", b"task_complete" | b"turn_complete") => parse_payload(line, Payload::TurnEnded),
        (b"event_msg", b"thread_settings_applied") => parse_payload(line, Payload::SettingsApplied),
        (b"event_msg", b"token_count") => parse_payload(line, Payload::TokenCount),
        (b"response_item", b"function_call") if SPAWN.find(line).is_some() => {
            parse_payload(line, Payload::FunctionCall)
        }
        (b"response_item", b"function_call_output") if awaited.tool_output => {
            parse_payload(line, Payload::FunctionOutput)
        }
        (b"response_item", _) if awaited.answer && is_answer(line, inner) => {
            parse_payload(line, |IgnoredAny| Payload::Answer)
        }
        _ => Ok(None),
    }
}

fn is_answer(line: &[u8], item: &[u8]) -> bool {
    item == b"reasoning"
        || item.ends_with(b"_call")
        || memchr::memmem::find(line, br#""assistant""#).is_some()
}

fn parse_payload<'a, P: Deserialize<'a>>(
    line: &'a [u8],
    wrap: fn(P) -> Payload<'a>,
) -> Result<Option<Record<Payload<'a>>>, Corrupt> {
    let text = str::from_utf8(line).map_err(|_| Corrupt)?;
    let Record { timestamp, ordinal, payload } = serde_json::from_str(text).map_err(|_| Corrupt)?;
    Ok(Some(Record { timestamp, ordinal, payload: wrap(payload) }))
}

/// The types of a record and of its payload, where the line starts as Codex writes it.
fn kinds_at_start(line: &[u8]) -> Option<(&[u8], &[u8])> {
    let (_, mut rest) = until(b'"', line.strip_prefix(OPENING)?)?;
    rest = rest.strip_prefix(b",")?;
    if rest.starts_with(br#""ordinal":"#) {
        rest = until(b',', rest)?.1;
    }
    let (kind, rest) = until(b'"', rest.strip_prefix(br#""type":""#)?)?;
    let payload = rest.strip_prefix(br#","payload":{"#)?;
    match payload.strip_prefix(br#""type":""#) {
        Some(rest) => Some((kind, until(b'"', rest)?.0)),
        None => (kind != b"event_msg" && kind != b"response_item").then_some((kind, b"")),
    }
}

fn until(delimiter: u8, bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let at = memchr::memchr(delimiter, bytes)?;
    Some((&bytes[..at], &bytes[at + 1..]))
}

/// Like `kinds_at_start`, for any JSON layout, at the cost of parsing the line.
fn kinds_anywhere(line: &[u8]) -> Result<(String, String), Corrupt> {
    #[derive(Deserialize, Default)]
    #[serde(default)]
    struct Typed {
        r#type: String,
        payload: Option<Box<Typed>>,
    }
    match serde_json::from_slice::<Typed>(line) {
        Ok(record) => Ok((record.r#type, record.payload.unwrap_or_default().r#type)),
        Err(_) if line.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(line).is_ok() => {
            Ok(Default::default())
        }
        Err(_) => Err(Corrupt),
    }
}
