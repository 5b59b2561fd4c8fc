//! The time, as an assessment reads it.

use std::cell::Cell;

use crate::model::objects::time::Time;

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
