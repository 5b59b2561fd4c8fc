//! How a workload got here: bounded samples for the chart, and a bounded list of what happened.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use super::past_causes::SeenCauses;
use super::pod_times::RecentTimes;
use super::rollout::{PacerState, Rollout, State};
use super::service_gaps::ServiceGaps;
use super::stops::Stops;
use crate::causes::Cause;
use crate::model::kinds::spec::Ability;
use crate::model::objects::backend::Served;
use crate::model::objects::manager::FieldManager;
use crate::model::objects::neighbours::ClusterEvent;
use crate::model::objects::pod::Counts;
use crate::model::objects::strategy::StrategyFields;
use crate::model::objects::text::{Text, count_of};
use crate::model::objects::time::{Time, format_duration};
use crate::model::objects::unreverted_change::UnrevertedChange;
use crate::model::objects::workload::Workload;
use crate::model::store::link::Health;

const SAMPLE_LIMIT: usize = 96;
const TIMELINE_LIMIT: usize = 40;

#[derive(Debug, Default)]
pub struct Timeline {
    /// Each sample stands until the next. `None` marks a time when the link was down.
    samples: Vec<(Time, Option<Sample>)>,
    events: VecDeque<(Time, TimelineEvent)>,
    state: Option<State>,
    /// Since when we have been looking.
    pub opened: Option<Time>,
    revision: Option<i64>,
    /// The highest footprint since the workload was last complete, its budget then, and when.
    peak: Option<(u32, u32, Time)>,
    failure_noted: bool,
    /// Changes whenever the workload is reassessed.
    pub assessments: u64,
    /// When the watch last showed a deletion cost change on one of its pods.
    pub cost_edited: Option<Time>,
    pub(super) pod_times: RecentTimes,
    pub(super) stops: Option<Box<Stops>>,
    pub gaps: ServiceGaps,
    pub causes: SeenCauses,
    /// Without a break in them, or in our view.
    pub has_had_ready_pods_since: Option<Time>,
    /// When a running pacer last had it paused.
    pub(super) last_paced: Option<Time>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sample {
    pub pods: Counts,
    /// Those of the ready pods that are of the current revision.
    pub new_ready: u32,
    /// While it is in force.
    pub budget: Option<u32>,
    pub floor: u32,
    /// The worst of its Service ports.
    pub served: Served,
}

impl Sample {
    /// What stands for two samples that must share a slot: a gap is never hidden, and nor is a
    /// peak.
    pub fn merge(first: Option<Self>, second: Option<Self>) -> Option<Self> {
        let (first, second) = (first?, second?);
        Some(Self {
            served: first.served.max(second.served),
            ..std::cmp::max_by_key(first, second, |sample| sample.pods.footprint())
        })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum TimelineEvent {
    RevisionStarted {
        number: i64,
        images: Text,
        by: Option<FieldManager>,
    },
    Scaled {
        from: u32,
        to: u32,
        by: Option<FieldManager>,
    },
    Paused(bool),
    StrategyChanged {
        to: StrategyFields,
        by: Option<FieldManager>,
    },
    Peak {
        footprint: u32,
        budget: u32,
    },
    FirstFailure(Box<Cause>),
    /// Every pod is available, and so many others have yet to stop.
    AllReady {
        pods: u32,
        terminating: u32,
    },
    Complete {
        pods: u32,
        revision: Option<i64>,
    },
    Failed,
    /// With the port's address.
    Service(String, Served),
    /// By the run that made a recording.
    Written(Text),
    /// The rest are only ever reconstructed.
    Pods {
        step: PodStep,
        pods: usize,
        revision: Option<i64>,
        over: Duration,
    },
    AllAvailable,
    Noted(Box<UnrevertedChange>),
    Event(Box<ClusterEvent>),
}

impl fmt::Display for TimelineEvent {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::RevisionStarted { number, images, by } => {
                write!(out, "revision {number} started: {images}")?;
                by.iter().try_for_each(|by| write!(out, ", by {}", by.name))
            }
            Self::Pods {
                step,
                pods,
                revision,
                over,
            } => {
                let verb = match step {
                    PodStep::Created => "created",
                    PodStep::Ready => "turned ready",
                    PodStep::Unready => "lost readiness",
                };
                let of = revision
                    .map(|number| format!(" of revision {number}"))
                    .unwrap_or_default();
                write!(out, "{}{of} {verb}", count_of(*pods, "pod"))?;
                if over.is_zero() {
                    Ok(())
                } else {
                    write!(out, ", over {}", format_duration(*over))
                }
            }
            Self::AllAvailable => write!(out, "every new pod available"),
            Self::Noted(change) => {
                write!(
                    out,
                    "{}, by {}",
                    change.what(),
                    change.by.as_deref().unwrap_or("unknown")
                )
            }
            Self::Event(event) if event.warning => {
                write!(out, "first {}: {}", event.reason, event.message)
            }
            Self::Event(event) => write!(out, "{}", event.message),
            Self::Scaled {
                from,
                to,
                by: Some(by),
            } if by.applied => write!(out, "{by} changed replicas {from} → {to}"),
            Self::Scaled {
                from,
                to,
                by: Some(by),
            } => write!(out, "scaled {from} → {to} by {by}"),
            Self::Scaled { from, to, by: None } => write!(out, "scaled {from} → {to}"),
            Self::Paused(true) => write!(out, "paused"),
            Self::Paused(false) => write!(out, "resumed"),
            Self::StrategyChanged { to, by: Some(by) } => write!(out, "{by} set {to}"),
            Self::StrategyChanged { to, by: None } => write!(out, "set to {to}"),
            Self::Peak { footprint, budget } => {
                write!(out, "peak of {footprint} pods, against a limit of {budget}")
            }
            Self::FirstFailure(cause) => write!(out, "first failure: {}", cause.message()),

            Self::Service(address, served) => match served {
                Served::Not => write!(out, "Service {address} has no endpoint"),
                Served::ByStoppingPods => write!(out, "Service {address} has only stopping pods"),
                Served::Fully => write!(out, "Service {address} is served again"),
            },
            Self::Written(what) => write!(out, "rollout-top: {what}"),
            Self::AllReady { pods, terminating } => {
                let pods = count_of(*pods, "pod");
                write!(out, "{pods} ready, and {terminating} still terminating")
            }
            Self::Complete { pods, revision } => {
                write!(out, "complete: {}", count_of(*pods, "pod"))?;
                if let Some(number) = revision {
                    write!(out, " of revision {number}")?;
                }
                write!(out, " ready, and none terminating")
            }
            Self::Failed => write!(out, "failed: the controller has given up on the rollout"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum PodStep {
    Created,
    Ready,
    Unready,
}

impl Timeline {
    pub fn samples(&self) -> &[(Time, Option<Sample>)] {
        &self.samples
    }

    /// When its counts last changed, if they have since we began to look.
    pub fn last_movement(&self) -> Option<Time> {
        self.samples.get(1..)?.last().map(|(at, _)| *at)
    }

    /// Oldest first, with the peak so far of a rollout that is still under way.
    pub fn entries(&self) -> Vec<(Time, TimelineEvent)> {
        let mut entries: Vec<_> = self
            .events
            .iter()
            .cloned()
            .chain(self.peak_entry())
            .collect();
        entries.sort_by_key(|(at, _)| *at);
        entries
    }

    /// If this run saw it start.
    pub fn start_of(&self, revision: i64) -> Option<Time> {
        self.events.iter().find_map(|(at, event)| match event {
            TimelineEvent::RevisionStarted { number, .. } if *number == revision => Some(*at),
            _ => None,
        })
    }

    fn peak_entry(&self) -> Option<(Time, TimelineEvent)> {
        self.peak
            .map(|(footprint, budget, at)| (at, TimelineEvent::Peak { footprint, budget }))
    }

    pub(super) fn note(&mut self, at: Time, event: TimelineEvent) {
        if self.events.len() == TIMELINE_LIMIT {
            self.events.pop_front();
        }
        // Most of thousands of timelines hold one entry.
        self.events.reserve_exact(1);
        self.events.push_back((at, event));
    }

    pub fn note_edits(&mut self, before: &Workload, after: &Workload, now: Time) {
        if let Some(stops) = &mut self.stops
            && before.template.fingerprint != after.template.fingerprint
        {
            stops.begin_a_release();
        }
        if before.desired != after.desired && after.kind.can(Ability::Scale) {
            let by = after.replicas_manager.clone();
            self.note(
                now,
                TimelineEvent::Scaled {
                    from: before.desired,
                    to: after.desired,
                    by,
                },
            );
        }
        if before.paused != after.paused {
            self.note(now, TimelineEvent::Paused(after.paused));
        }
        if before.strategy_fields != after.strategy_fields && after.kind.is_deployment() {
            // A write that only removes fields leaves no mark, and the last mark is then somebody
            // else's.
            let left_a_mark = after.spec_manager != before.spec_manager;
            let by = if left_a_mark {
                after.spec_manager.clone()
            } else {
                None
            };
            self.note(
                now,
                TimelineEvent::StrategyChanged {
                    to: after.strategy_fields,
                    by,
                },
            );
        }
    }

    pub fn record(&mut self, workload: &Workload, rollout: &Rollout, health: &Health, now: Time) {
        self.assessments += 1;
        match health {
            Health::Live => {}
            _ if self.samples.is_empty() => return,
            Health::Stale { since, .. } => return self.lose_sight(*since),
            _ => return self.lose_sight(now),
        }
        for (address, served) in self.gaps.record(&rollout.services, now) {
            self.note(now, TimelineEvent::Service(address, served));
        }
        self.causes.record(rollout, now);
        let since = self.has_had_ready_pods_since.unwrap_or(now);
        self.has_had_ready_pods_since = (rollout.pods.ready > 0).then_some(since);
        self.opened.get_or_insert(now);
        match rollout.pacer {
            Some(PacerState::Pacing) => self.last_paced = Some(now),
            Some(PacerState::LeftPaused) => self.last_paced = None,
            None => {}
        }
        let (pods, budget, floor) = (rollout.pods, rollout.budget, rollout.floor);
        self.sample(
            now,
            Some(Sample {
                pods,
                new_ready: rollout.new_ready(),
                budget: rollout.budget_in_force(),
                floor,
                served: rollout.services.for_users(),
            }),
        );

        // After an undo, the current revision has its old number until the controller renumbers it.
        if let Some(number) = rollout.current().and_then(|current| current.number)
            && rollout
                .revisions
                .iter()
                .all(|revision| revision.number <= Some(number))
            && self.revision.replace(number) != Some(number)
            && self.state.is_some()
        {
            self.note(
                now,
                TimelineEvent::RevisionStarted {
                    number,
                    images: workload.template.images.clone(),
                    by: None,
                },
            );
            self.failure_noted = false;
        }
        if pods.footprint()
            > self
                .peak
                .map_or(workload.desired, |(footprint, ..)| footprint)
            && rollout.is_replacing()
        {
            self.peak = Some((pods.footprint(), budget, now));
        }
        // A failure that was there when we started did not begin then.
        if let Some(cause) = rollout.causes.first().filter(|cause| cause.blocking)
            && !std::mem::replace(&mut self.failure_noted, true)
            && self.state.is_some()
        {
            self.note(now, TimelineEvent::FirstFailure(Box::new(cause.clone())));
        }
        if rollout.state != State::Pending || self.state.is_none() {
            self.enter(rollout, now);
        }
    }

    fn lose_sight(&mut self, at: Time) {
        self.gaps.stop_counting(at);
        self.has_had_ready_pods_since = None;
        self.sample(at, None);
    }

    fn enter(&mut self, rollout: &Rollout, now: Time) {
        let (state, pods) = (rollout.state, rollout.pods.ready);
        let before = self.state.replace(state);
        if state == State::Complete {
            if let Some((at, peak)) = self.peak_entry() {
                self.note(at, peak);
            }
            (self.peak, self.failure_noted) = (None, false);
        }
        if before.is_none_or(|before| before == state) {
            return;
        }
        let (terminating, revision) = (rollout.draining(), self.revision);
        let event = match state {
            State::Draining => TimelineEvent::AllReady { pods, terminating },
            State::Complete => TimelineEvent::Complete { pods, revision },
            State::Failed => TimelineEvent::Failed,
            _ => return,
        };
        // A pod that comes and goes by itself ends nothing that the timeline has told of.
        let is_a_repeat = matches!(
            (self.events.back(), &event),
            (
                Some((_, TimelineEvent::Complete { .. })),
                TimelineEvent::Complete { .. }
            ) | (
                Some((
                    _,
                    TimelineEvent::Complete { .. } | TimelineEvent::AllReady { .. }
                )),
                TimelineEvent::AllReady { .. }
            )
        );
        if !is_a_repeat {
            self.note(now, event);
        }
    }

    fn sample(&mut self, at: Time, sample: Option<Sample>) {
        match *self.samples.as_mut_slice() {
            [.., (_, last)] if last == sample => {}
            // A burst within one second leaves two samples: its peak, and where it ended.
            [
                ..,
                (earlier, ref mut peak @ Some(_)),
                ref mut last @ (_, Some(_)),
            ] if at.since(earlier) < Duration::from_secs(1) => {
                *peak = Sample::merge(*peak, last.1);
                *last = (at.max(last.0), sample);
            }
            [.., (latest, _)] => self.samples.push((at.max(latest), sample)),
            [] => self.samples = vec![(at, sample)],
        }
        if self.samples.len() == SAMPLE_LIMIT {
            self.thin();
        }
    }

    /// Merges the closest pair of neighbours, so that detail is lost where it shows least.
    fn thin(&mut self) {
        let stands_for = |index: usize| self.samples[index + 2].0.since(self.samples[index].0);
        let latest = self.samples.last().map(|(at, _)| *at).unwrap_or_default();
        if latest.since(self.samples[1].0) > Self::SPAN {
            self.samples.remove(0);
        } else if let Some(index) =
            (0..self.samples.len() - 2).min_by_key(|index| stands_for(*index))
        {
            let (_, second) = self.samples.remove(index + 1);
            self.samples[index].1 = Sample::merge(self.samples[index].1, second);
        }
    }

    /// How far back the chart can reach.
    pub const SPAN: Duration = Duration::from_secs(15 * 60);
}
