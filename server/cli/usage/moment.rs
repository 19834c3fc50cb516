//! What `--since` and `--until` take.

use std::fmt;
use std::str::FromStr;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;
use jiff::{SignedDuration, Span, Timestamp};
use serde::Serialize;

use crate::pricing::day_of;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Moment {
    /// A whole day, in UTC.
    Day(Date),
    Instant(Timestamp),
}

impl Moment {
    pub fn start(self) -> Timestamp {
        match self {
            Moment::Day(day) => Offset::UTC.to_timestamp(day.into()).unwrap_or(Timestamp::MAX),
            Moment::Instant(instant) => instant,
        }
    }

    /// The first moment after it.
    pub fn end(self) -> Timestamp {
        let hours = if matches!(self, Moment::Day(_)) { 24 } else { 0 };
        self.start().checked_add(SignedDuration::from_hours(hours)).unwrap_or(Timestamp::MAX)
    }

    fn parse(text: &str, now: Timestamp) -> Option<Moment> {
        let number = |unit| text.strip_suffix(unit)?.parse::<u32>().ok();
        let ago = |minutes: i64| now.checked_sub(SignedDuration::from_mins(minutes)).ok();
        if let Some(days) = number('d') {
            return day_of(now).checked_sub(Span::new().try_days(days).ok()?).ok().map(Moment::Day);
        }
        if let Some(minutes) = number('h').map(|hours| i64::from(hours) * 60).or(number('m').map(i64::from)) {
            return Timestamp::from_second(ago(minutes)?.as_second()).ok().map(Moment::Instant);
        }
        if !text.contains([':', 'T', ' ']) {
            return text.parse().ok().map(Moment::Day);
        }
        let today_at = || text.parse::<Time>().ok().map(|time| day_of(now).to_datetime(time));
        let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok().or_else(today_at)?).ok();
        text.parse().ok().or_else(in_utc).map(Moment::Instant)
    }
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Moment, Self::Err> {
        Moment::parse(text, Timestamp::now())
            .ok_or("write a day like 2026-12-01, a time like 2026-12-01T14:30, or how long ago like 7d or 5h")
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Moment::Day(day) => day.fmt(out),
            Moment::Instant(instant) => instant.fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_of_day_is_kept() {
        let now = "2027-01-02T12:00:00.5Z".parse().unwrap();
        for (text, expected) in [
            ("2027-01-01", "2027-01-01"),
            ("7d", "2026-12-26"),
            ("5h", "2027-01-02T07:00:00Z"),
            ("90m", "2027-01-02T10:30:00Z"),
            ("2027-01-01T23:59", "2027-01-01T23:59:00Z"),
            ("2027-01-01 23:59", "2027-01-01T23:59:00Z"),
            ("2027-01-01T23:59+02:00", "2027-01-01T21:59:00Z"),
            ("09:30", "2027-01-02T09:30:00Z"),
        ] {
            assert_eq!(Moment::parse(text, now).unwrap().to_string(), expected);
        }
        assert_eq!(["", "yesterday", "4000000000h", "25:00"].map(|text| Moment::parse(text, now)), [None; 4]);
    }
}
