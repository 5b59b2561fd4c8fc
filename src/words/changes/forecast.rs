//! What a pacing promises.

use std::fmt::{self, Display, Formatter};

use crate::change::forecast::{Excess, Forecast, Uncovered};

impl Forecast {
    /// Nothing, ` (one over)` or ` (quota)`, to follow the worst footprint.
    pub fn excess_in_words(&self) -> String {
        match self.worst_footprint.saturating_sub(self.budget) {
            _ if self.capped_by.is_some() => " (quota)".into(),
            0 => String::new(),
            1 => " (one over)".into(),
            over => format!(" ({over} over)"),
        }
    }

    pub fn duration_in_words(&self) -> String {
        if let Some(cause) = self.blocked_by {
            return format!("stuck: {}", cause.name());
        }
        self.duration
            .map_or("unknown".into(), |left| left.to_string())
    }

    pub fn not_covered_in_words(&self) -> String {
        Vec::from_iter(self.not_covered.iter().map(ToString::to_string)).join(", ")
    }

    pub fn sentences(&self) -> [String; 2] {
        let why = self
            .why_over()
            .map(|why| format!(": {why}"))
            .unwrap_or_default();
        let (budget, fewest_ready) = (self.budget, self.fewest_ready);
        let not_covered = self.not_covered_in_words();
        [
            format!(
                "Worst footprint {}{} against a budget of {budget}{why}.",
                self.worst_footprint,
                self.excess_in_words()
            ),
            format!(
                "Fewest ready {fewest_ready}. Duration {}. Not covered: {not_covered}.",
                self.duration_in_words()
            ),
        ]
    }
}

impl Display for Uncovered {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::TerminatingPods => write!(out, "terminating pods"),
            Self::NoPacer => write!(out, "time with no pacer"),
            Self::OverduePods => write!(out, "overdue pods"),
            Self::Backoff => write!(out, "the quota's back-off"),
            Self::Evictions => write!(out, "evictions"),
            Self::OthersScaleUps => write!(out, "others' scale-ups"),
        }
    }
}

impl Display for Excess {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match self {
            Self::StepUnderWay => write!(out, "it inherits the step already under way"),
            Self::PodsLeaving => write!(
                out,
                "the pods of a scale-down or the last rollout have yet to leave"
            ),
            Self::NoRoom => write!(out, "these limits leave no room"),
        }
    }
}
