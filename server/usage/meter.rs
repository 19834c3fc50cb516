//! The meter of a ChatGPT plan's limit, as rollouts record it.

use std::hash::BuildHasher;

use jiff::Timestamp;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::record::{RateLimit, RateLimits};
use super::thread::Millis;
use crate::text::count;

pub(super) const MINUTE: Millis = 60_000;
/// After this long with no request, a rise of the meter may be anyone's.
pub(super) const IDLE: Millis = 5 * MINUTE;
/// The recorded time of one reset varies by a few minutes between readings.
const RESET_DRIFT: Millis = 10 * MINUTE;
/// The `limit_id` of the allowance that most models share.
const MAIN_LIMIT: &str = "codex";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub at: Millis,
    /// `None` for the main allowance.
    pub limit_id: Option<Box<str>>,
    /// A hash of the plan's name, which tells two accounts apart.
    plan: u32,
    pub minutes: u32,
    pub resets_at: Millis,
    /// In percent.
    pub used: f64,
}

impl Reading {
    /// `None` if the record is incomplete, or its window had already ended, as in a resumed session.
    pub(super) fn of(at: Millis, all: &RateLimits, limit: &RateLimit) -> Option<Reading> {
        let resets_at = Timestamp::from_second(limit.resets_at?).ok()?.as_millisecond();
        let reading = Reading {
            at,
            limit_id: all.limit_id.as_ref().filter(|id| id.0 != MAIN_LIMIT).map(|id| id.0.as_ref().into()),
            plan: FxBuildHasher.hash_one(all.plan_type.as_ref().map(|plan| &plan.0)) as u32,
            minutes: limit.window_minutes?.try_into().ok().filter(|&minutes| minutes > 0)?,
            resets_at,
            used: limit.used_percent?.clamp(0.0, 100.0),
        };
        (resets_at > at).then_some(reading)
    }

    pub(super) fn shares_window(&self, other: &Reading) -> bool {
        (&self.limit_id, self.plan, self.minutes) == (&other.limit_id, other.plan, other.minutes)
            && (self.resets_at - other.resets_at).abs() <= RESET_DRIFT
    }

    pub fn reset_time(&self) -> Timestamp {
        Timestamp::from_millisecond(self.resets_at).unwrap_or_default()
    }

    /// `weekly limit`, `5-hour limit`.
    pub fn window_name(&self) -> String {
        let length = match self.minutes {
            10_080 => "weekly".to_owned(),
            minutes if minutes % 1440 == 0 => format!("{}-day", minutes / 1440),
            minutes if minutes % 60 == 0 => format!("{}-hour", minutes / 60),
            minutes => format!("{minutes}-minute"),
        };
        let of_other = self.limit_id.as_ref().map(|id| format!(" {}", crate::text::code(id)));
        format!("{length} limit{}", of_other.unwrap_or_default())
    }
}

/// The highest reading of each window that is running now, fullest first. Threads lag behind each other, so the
/// latest reading is often not the highest.
pub fn current_windows<'a>(readings: impl Iterator<Item = &'a Reading>, now: Timestamp) -> Vec<Reading> {
    let mut all = Vec::from_iter(readings);
    all.sort_by_key(|it| (&it.limit_id, it.minutes, it.at));
    let current = |same: &[&Reading]| {
        // A window may be replaced early, and for a moment some threads still show the old one.
        let latest = same.last()?.at;
        let newest = same.iter().filter(|it| latest - it.at <= IDLE).max_by_key(|it| it.resets_at)?;
        let highest = same.iter().filter(|it| it.shares_window(newest)).map(|it| it.used).fold(0.0, f64::max);
        Some(Reading { at: latest, used: highest, ..(*newest).clone() })
    };
    let windows = all.chunk_by(|a, b| (&a.limit_id, a.minutes) == (&b.limit_id, b.minutes));
    let mut windows = Vec::from_iter(windows.filter_map(current).filter(|it| it.reset_time() > now));
    windows.sort_by(|a, b| b.used.total_cmp(&a.used));
    windows
}

/// `in 3 days`, `in 5 hours`.
pub fn time_until(then: Timestamp, now: Timestamp) -> String {
    let minutes = (then.duration_since(now).as_secs_f64() / 60.0).max(1.0);
    let units = [(1440.0, "day"), (60.0, "hour")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| minutes >= 2.0 * length).unwrap_or((1.0, "minute"));
    format!("in {}", count((minutes / length).round() as usize, unit))
}
