//! What a strategy promises for the rollout under way, or else for the next.

use std::fmt::{self, Display, Formatter};

use crate::causes::CauseId;
use crate::model::{Text, TimeLeft};

/// For the emulated policy it takes a pacer to be running.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    pub worst_footprint: u32,
    pub budget: u32,
    pub fewest_ready: u32,
    /// Absent until a ready pod shows how long a start takes.
    pub duration: Option<TimeLeft>,
    /// What the rollout under way is stuck on. No strategy gets it past that in a known time.
    pub blocked_by: Option<CauseId>,
    pub not_covered: Vec<Uncovered>,
    /// The quota, if it admits fewer pods than the strategy would make.
    pub capped_by: Option<Text>,
    /// Why the worst footprint is above the budget although the policy waits.
    pub excess: Option<Excess>,
}

impl Forecast {
    pub fn finishes_before(&self, other: &Self) -> bool {
        let duration = |forecast: &Self| forecast.duration.map(|left| left.duration);
        let is_sooner = duration(self).is_some() && duration(self) < duration(other);
        self.blocked_by.is_none() && (other.blocked_by.is_some() || is_sooner)
    }

    pub fn why_over(&self) -> Option<Excess> {
        if self.worst_footprint > self.budget {
            self.excess
        } else {
            None
        }
    }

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

/// What can still take the footprint or the duration past the forecast.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Uncovered {
    TerminatingPods,
    NoPacer,
    OverduePods,
    Evictions,
    OthersScaleUps,
    /// The controller retries ever more rarely once a quota has refused it.
    Backoff,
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

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Excess {
    StepUnderWay,
    PodsLeaving,
    NoRoom,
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
