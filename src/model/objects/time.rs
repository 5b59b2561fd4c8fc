//! Instants on the API server's clock.

use std::cell::Cell;
use std::ops::{Add, Sub};
use std::time::Duration;

/// Milliseconds since the Unix epoch, by the API server's clock.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time(i64);

impl Time {
    pub const fn from_millis(millis: i64) -> Self {
        Self(millis)
    }

    pub const fn millis(self) -> i64 {
        self.0
    }

    /// Zero if `earlier` is in fact later: clocks on nodes disagree.
    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(self.0.saturating_sub(earlier.0).max(0).unsigned_abs())
    }

    pub fn rfc3339_with_millis(self) -> String {
        format!(
            "{:.3}",
            jiff::Timestamp::from_millisecond(self.0).unwrap_or_default()
        )
    }

    pub fn rfc3339(self) -> String {
        format!(
            "{:.0}",
            jiff::Timestamp::from_millisecond(self.0).unwrap_or_default()
        )
    }
}

impl Add<Duration> for Time {
    type Output = Self;
    fn add(self, span: Duration) -> Self {
        Self(
            self.0
                .saturating_add(i64::try_from(span.as_millis()).unwrap_or(i64::MAX)),
        )
    }
}

impl Sub<Duration> for Time {
    type Output = Self;
    fn sub(self, span: Duration) -> Self {
        Self(
            self.0
                .saturating_sub(i64::try_from(span.as_millis()).unwrap_or(i64::MAX)),
        )
    }
}

impl Time {
    /// In UTC, as incident logs keep it.
    pub fn time_of_day(self) -> String {
        let moment = jiff::Timestamp::from_millisecond(self.millis());
        moment.unwrap_or_default().strftime("%H:%M:%SZ").to_string()
    }

    /// With the day, unless that is today.
    pub fn day_and_time(self, now: Self) -> String {
        const DAY: i64 = 86_400_000;
        if self.millis() / DAY == now.millis() / DAY {
            self.time_of_day()
        } else {
            self.rfc3339()
        }
    }
}

/// One unit, rounded down: `45s`, `3m`, `2h`, `9d`. Two digits up to 99 days, since columns are cut
/// to fit that.
pub fn age(elapsed: Duration) -> String {
    match elapsed.as_secs() {
        seconds @ ..100 => format!("{seconds}s"),
        seconds @ ..6_000 => format!("{}m", seconds / 60),
        seconds @ ..172_800 => format!("{}h", seconds / 3_600),
        seconds => format!("{}d", seconds / 86_400),
    }
}

/// Two units: `45s`, `2m20s`, `1h05m`.
pub fn format_duration(length: Duration) -> String {
    match length.as_secs() {
        seconds @ ..60 => format!("{seconds}s"),
        seconds @ ..3_600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3_600, seconds / 60 % 60),
    }
}

/// `0:42` or `1:02:03`, rounded up so that zero means due.
pub fn countdown(left: Duration) -> String {
    match left.as_millis().div_ceil(1_000) {
        seconds @ ..3_600 => format!("{}:{:02}", seconds / 60, seconds % 60),
        seconds => format!(
            "{}:{:02}:{:02}",
            seconds / 3_600,
            seconds / 60 % 60,
            seconds % 60
        ),
    }
}

/// `1:12`, rounded down.
pub fn stopwatch(elapsed: Duration) -> String {
    countdown(Duration::from_secs(elapsed.as_secs()))
}

/// The time, for verdicts that change with it. It remembers how long its answers hold.
pub struct Clock {
    now: Time,
    holds_until: Cell<Option<Time>>,
}

impl Clock {
    pub fn at(now: Time) -> Self {
        Self {
            now,
            holds_until: None.into(),
        }
    }

    pub fn is_past(&self, moment: Time) -> bool {
        if self.now <= moment {
            self.holds_until
                .update(|soonest| Some(soonest.unwrap_or(moment).min(moment)));
        }
        self.now > moment
    }

    pub fn holds_until(&self) -> Option<Time> {
        self.holds_until.get()
    }
}

#[test]
fn an_age_keeps_to_two_digits() {
    let ages =
        [99, 100, 5_999, 6_000, 172_799, 172_800].map(|seconds| age(Duration::from_secs(seconds)));
    assert_eq!(ages, ["99s", "1m", "99m", "1h", "47h", "2d"]);
}
