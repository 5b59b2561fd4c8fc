//! The API server's clock, worked out from the `Date` headers of its answers.

use http::{HeaderMap, header};
use std::cell::Cell;

use crate::model::Time;

#[derive(Default)]
pub struct ServerClock {
    /// The server's clock less ours, in milliseconds.
    skew: Cell<i64>,
}

/// A reading of this machine's clock, in milliseconds. No correction can change it afterwards.
#[derive(Clone, Copy)]
pub struct LocalTime(i64);

impl LocalTime {
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }
}

impl ServerClock {
    pub fn now(&self) -> Time {
        Time::from_millis(LocalTime::now().0 + self.skew.get())
    }

    pub fn learn_from(&self, headers: &HeaderMap, sent: LocalTime) {
        let header = headers
            .get(header::DATE)
            .and_then(|date| date.to_str().ok());
        if let Some(date) = header.and_then(|date| jiff::fmt::rfc2822::parse(date).ok()) {
            self.correct(date.timestamp().as_millisecond(), sent, LocalTime::now());
        }
    }

    /// `Date` is rounded down to the second, and was read at some moment during the request.
    /// The skew moves only as far as it must to agree with that.
    fn correct(&self, date: i64, sent: LocalTime, received: LocalTime) {
        let least = date - received.0;
        let most = date + 1_000 - sent.0;
        self.skew.set(self.skew.get().max(least).min(most));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_under_way_together_correct_the_clock_once() {
        for true_skew in [-3_600_000, -60_000, 0, 60_000] {
            let clock = ServerClock::default();
            let sent = LocalTime(1_000_000_400);
            for delay in 1..=13 {
                let date = (sent.0 + delay + true_skew) / 1_000 * 1_000;
                clock.correct(date, sent, LocalTime(sent.0 + 2 * delay));
            }
            assert!(
                (clock.skew.get() - true_skew).abs() < 1_000,
                "{true_skew}: {:?}",
                clock.skew
            );
        }
    }
}
