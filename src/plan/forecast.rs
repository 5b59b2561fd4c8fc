//! What a strategy promises for the rollout under way, or else for the next.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use crate::causes::CauseId;
use crate::model::{PodTimes, Text, TimeLeft, count_of, format_duration};

/// The controller's retries grow up to so far apart.
pub const LONGEST_BACKOFF: Duration = Duration::from_secs(1_000);

/// For the emulated policy it takes a pacer to be running.
#[derive(Clone, Debug, PartialEq)]
pub struct Forecast {
    pub worst_footprint: u32,
    pub budget: u32,
    pub fewest_ready: u32,
    /// Absent until a ready pod shows how long a start takes.
    pub duration: Option<TimeLeft>,
    /// Where `duration` is the top of a range: its bottom, and what both rest on.
    pub shortest: Option<(Duration, TimeBasis)>,
    /// What the rollout under way is stuck on. No strategy gets it past that in a known time.
    pub blocked_by: Option<CauseId>,
    pub not_covered: Vec<Uncovered>,
    /// The quota, if it admits fewer pods than the strategy would make.
    pub capped_by: Option<Text>,
    /// Why the worst footprint is above the budget although the policy waits.
    pub excess: Option<Excess>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeBasis {
    pub quickest: PodTimes,
    pub slowest: PodTimes,
    /// How many seconds longer the new pods' probes wait. It is negative if they wait less.
    pub probe_change: i64,
}

impl TimeBasis {
    /// Today's pods may be slower than their probes, so a change can only widen the range.
    pub fn slowest_new(self) -> PodTimes {
        let longer = Duration::from_secs(self.probe_change.max(0).unsigned_abs());
        PodTimes {
            start: self.slowest.start + longer,
            ..self.slowest
        }
    }

    pub fn quickest_new(self) -> PodTimes {
        let shorter = Duration::from_secs(self.probe_change.min(0).unsigned_abs());
        PodTimes {
            start: self.quickest.start.saturating_sub(shorter),
            ..self.quickest
        }
    }
}

impl Display for TimeBasis {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let [quickest, slowest, grace] =
            [self.quickest.start, self.slowest.start, self.slowest.stop].map(format_duration);
        write!(
            out,
            "today's pods took {quickest} to {slowest} to start, and may take {grace} to stop"
        )?;
        match self.probe_change {
            0 => Ok(()),
            longer @ 1.. => write!(out, ". The new probes wait {longer}s longer"),
            shorter => write!(out, ". The new probes wait {}s less", -shorter),
        }
    }
}

impl Forecast {
    /// For a plan that has no comparison to show.
    pub fn in_brief(&self) -> String {
        let pods = count_of(self.worst_footprint, "pod");
        let mut brief = format!("Up to {pods} at once, terminating ones included.");
        if self.blocked_by.is_none() && self.duration.is_some() {
            brief += &format!(" It takes {}.", self.duration_in_words());
        }
        brief
    }

    pub fn finishes_before(&self, other: &Self) -> bool {
        let duration = |forecast: &Self| forecast.duration.map(|left| left.duration);
        let is_sooner = duration(self).is_some() && duration(self) < duration(other);
        self.blocked_by.is_none() && (other.blocked_by.is_some() || is_sooner)
    }

    fn why_over(&self) -> Option<Excess> {
        if self.worst_footprint > self.budget {
            self.excess
        } else {
            None
        }
    }

    pub fn excess_sentence(&self) -> Option<String> {
        let (most, limit, why) = (self.worst_footprint, self.budget, self.why_over()?);
        Some(format!(
            "There can still be {most} pods, over the limit of {limit}, because {why}."
        ))
    }

    pub fn limits_sentence(&self) -> String {
        let parts = Vec::from_iter(self.not_covered.iter().map(ToString::to_string));
        format!("These figures do not allow for: {}.", parts.join(", "))
    }

    pub fn duration_in_words(&self) -> String {
        if let Some(cause) = self.blocked_by {
            return format!("stuck: {}", cause.name());
        }
        match (self.shortest, self.duration) {
            (_, None) => "unknown".into(),
            (Some((shortest, _)), Some(longest)) if shortest.as_secs() > 0 => {
                let longest = longest.duration + Duration::from_millis(500);
                format!(
                    "{} to {}",
                    format_duration(shortest),
                    format_duration(longest)
                )
            }
            (_, Some(left)) => left.to_string(),
        }
    }

    pub fn sentences(&self) -> Vec<String> {
        let (most, limit, fewest) = (self.worst_footprint, self.budget, self.fewest_ready);
        let cap = match self.capped_by {
            Some(_) => ", which is all that the quota allows",
            None => "",
        };
        let time = self.duration_in_words();
        let mut sentences = vec![format!(
            "Most pods: {most}{cap} (limit {limit}). Fewest ready: {fewest}. Time: {time}."
        )];
        sentences.extend(self.excess_sentence());
        sentences.push(self.limits_sentence());
        sentences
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
            Self::StepUnderWay => write!(out, "a larger step is already under way"),
            Self::PodsLeaving => write!(
                out,
                "pods of a scale-down or of the last rollout are still terminating"
            ),
            Self::NoRoom => write!(
                out,
                "a maxSurge this small leaves no room for terminating pods"
            ),
        }
    }
}
