//! What a strategy promises for the rollout under way, or else for the next.

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::fields::PolicyFields;
use crate::causes::{Cause, CauseId};
use crate::model::{
    Counts, Headroom, NativePolicy, Policy, Simulation, Strategy, Text, TimeLeft, Workload,
};
use crate::plan::subject::Subject;

/// The controller's retries grow up to so far apart.
const LONGEST_BACKOFF: Duration = Duration::from_secs(1_000);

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

impl Forecast {
    pub fn of(fields: &PolicyFields, subject: Subject) -> Self {
        let Subject { rollout, model, .. } = subject;
        let workload = &fields.applied_to(subject.workload);
        let (replicas, strategy) = (workload.desired, workload.strategy_fields.strategy);
        let policy = Policy::of(workload);
        let budget = replicas.saturating_add(policy.limits(strategy).step(replicas).surge);
        let (floor, fewest_ready) = if strategy == Strategy::Recreate {
            (0, new_pods(subject).ready)
        } else {
            let floor = replicas - strategy.step(replicas).unavailable;
            (floor, floor.min(rollout.pods.ready))
        };
        let (worst_footprint, excess) = worst_footprint(fields, subject, policy, budget);
        let headroom = Headroom::as_last_refused(workload, model);
        let mut forecast = Self {
            worst_footprint,
            budget,
            fewest_ready,
            duration: duration(workload, subject),
            not_covered: not_covered(policy, fields.native).into(),
            capped_by: None,
            excess,
            blocked_by: blocker(subject, headroom.is_some()),
        };
        if let Some(headroom) = headroom {
            forecast.keep_within(headroom, floor, workload, subject);
        }
        forecast
    }

    /// Under a quota, each wave of new pods waits for the last one's old pods to end.
    fn keep_within(&mut self, headroom: Headroom, floor: u32, to: &Workload, subject: Subject) {
        let footprint = subject.rollout.pods.footprint();
        let capacity = headroom.capacity(footprint);
        if capacity >= self.worst_footprint {
            return;
        }
        self.worst_footprint = capacity.max(footprint);
        self.capped_by = Some(headroom.quota);
        self.not_covered
            .retain(|it| *it != Uncovered::TerminatingPods);
        let is_nudged = Policy::of(to).is_emulated();
        self.not_covered
            .extend((!is_nudged).then_some(Uncovered::Backoff));
        let room = capacity.saturating_sub(floor);
        if capacity < to.desired || room == 0 {
            self.blocked_by = Some(CauseId::Quota);
        } else if let Some((left, pods)) = self.duration.as_mut().zip(simulation(to, subject)) {
            // Its retries double, so the one that finds room comes half a wait late on average.
            let backoff = (pods.stop / 2).min(LONGEST_BACKOFF) * u32::from(!is_nudged);
            let unready = to.desired.saturating_sub(new_pods(subject).ready);
            let waves = (pods.start + pods.stop + backoff).saturating_mul(unready.div_ceil(room));
            let first_wait = pods.stop * u32::from(capacity <= footprint);
            left.duration = left.duration.max(waves.saturating_add(first_wait));
        }
    }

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

/// Those of the rollout under way.
fn new_pods(subject: Subject) -> Counts {
    match subject.rollout.current() {
        Some(current) if subject.rollout.has_old_pods() => current.pods,
        _ => Counts::default(),
    }
}

fn worst_footprint(
    fields: &PolicyFields,
    subject: Subject,
    policy: Policy,
    budget: u32,
) -> (u32, Option<Excess>) {
    let (replicas, rollout) = (subject.workload.desired, subject.rollout);
    let (rolling, terminating) = (rollout.has_old_pods(), rollout.pods.terminating);
    let remaining = replicas.saturating_sub(new_pods(subject).active());
    let present = rollout
        .pods
        .active()
        .max(replicas)
        .saturating_add(terminating);
    let unchecked = present.saturating_add(remaining);
    let inherited = Some(if rolling {
        Excess::StepUnderWay
    } else {
        Excess::PodsLeaving
    });
    match policy {
        Policy::TerminationStarted => (unchecked, None),
        Policy::TerminationComplete if fields.native == Some(NativePolicy::TerminationComplete) => {
            (present.max(budget), inherited)
        }
        Policy::TerminationComplete => (present, inherited),
        Policy::Emulated { .. } => {
            let step = fields.strategy_fields.strategy.step(replicas);
            let ceiling = replicas.saturating_add(step.surge);
            let one_step = ceiling.saturating_add(step.width().min(remaining));
            // The controller can take its next step before a pacer has paused it.
            let active = ceiling.max(rollout.wanted()).max(rollout.pods.active());
            let next_step = active
                .saturating_add(terminating)
                .saturating_add(step.width().min(remaining));
            let is_narrow = fields.step_to_reach(replicas).is_none();
            let worst = next_step.max(budget).min(unchecked);
            if is_narrow && worst <= one_step {
                (worst, Some(Excess::NoRoom))
            } else {
                (worst, inherited)
            }
        }
    }
}

fn not_covered(policy: Policy, native: Option<NativePolicy>) -> &'static [Uncovered] {
    use Uncovered::{Evictions, NoPacer, OthersScaleUps, OverduePods, TerminatingPods};
    match policy {
        Policy::TerminationStarted => &[TerminatingPods],
        Policy::TerminationComplete if native == Some(NativePolicy::TerminationComplete) => {
            &[Evictions]
        }
        Policy::TerminationComplete => &[Evictions, OthersScaleUps],
        Policy::Emulated { .. } => &[NoPacer, OverduePods, Evictions, OthersScaleUps],
    }
}

/// With the step that a pacer will have narrowed it to.
fn simulation(workload: &Workload, subject: Subject) -> Option<Simulation> {
    let fields = PolicyFields::of(workload);
    let fields = fields.narrowed_further(workload.desired).unwrap_or(fields);
    let workload = fields.applied_to(workload);
    Simulation::new(&workload, subject.rollout, subject.model, true, subject.now)
}

fn duration(workload: &Workload, subject: Subject) -> Option<TimeLeft> {
    let simulation = simulation(workload, subject)?;
    if workload.strategy_fields.strategy == Strategy::Recreate {
        Some(simulation.stop_all_then_start())
    } else {
        simulation.run()
    }
}

/// A quota whose figures are known stands in the way only of a strategy that has no room in it.
fn blocker(subject: Subject, knows_the_quota: bool) -> Option<CauseId> {
    let causes = &subject.rollout.causes;
    let is_of_the_quota = |cause: &Cause| matches!(cause.id, CauseId::Quota | CauseId::Backoff);
    let is_counted_in = knows_the_quota && causes.iter().any(is_of_the_quota);
    let blocks = |cause: &&Cause| match cause.id {
        CauseId::Quota | CauseId::Deadline if is_counted_in => false,
        _ => cause.blocking,
    };
    let is_rolling = subject.rollout.is_rolling(subject.workload);
    let blocker = causes.iter().filter(|_| is_rolling).find(blocks);
    blocker.map(|cause| cause.id)
}
