//! `--at`.

use jiff::SignedDuration;
use std::str::FromStr;
use std::time::Duration;

use super::format::parse_time;
use crate::model::Time;

const DAY: i64 = 86_400_000;

#[derive(Clone, Copy, Debug)]
pub enum Moment {
    Exact(Time),
    /// Milliseconds since midnight in UTC, as our own output gives times.
    OfTheDay(i64),
    AfterTheStart(Duration),
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let of_the_day = || Some(parse_time(&format!("1970-01-01T{text}"))?.millis());
        let after = || {
            let length: SignedDuration = text.strip_prefix('+')?.parse().ok()?;
            Duration::try_from(length).ok()
        };
        (parse_time(text).map(Self::Exact))
            .or_else(|| of_the_day().map(Self::OfTheDay))
            .or_else(|| after().map(Self::AfterTheStart))
            .ok_or("use a time such as 14:03:20Z or 2026-03-01T14:03:20Z, or +90s from the start")
    }
}

impl Moment {
    /// A time of day is its first from the second in which the recording starts.
    pub fn counted_from(self, start: Time) -> Time {
        let second = start.millis() - start.millis() % 1_000;
        match self {
            Self::Exact(time) => time,
            Self::OfTheDay(millis) => Time::from_millis(second + (millis - second).rem_euclid(DAY)),
            Self::AfterTheStart(length) => start + length,
        }
    }
}

#[test]
fn every_spelling_gives_the_same_time_across_midnight() {
    let start = parse_time("2026-03-01T23:59:30Z").unwrap();
    for text in [
        "2026-03-02T00:01:00Z",
        "00:01:00Z",
        "01:01+01:00",
        "+90s",
        "+1m30s",
    ] {
        let time = text.parse::<Moment>().unwrap().counted_from(start);
        assert_eq!(time.rfc3339(), "2026-03-02T00:01:00Z", "{text}");
    }
    assert!(
        "00:01:00".parse::<Moment>().is_err(),
        "its zone would be a guess"
    );
}
