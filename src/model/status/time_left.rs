//! How long a rolling update has to go until its last old pod is gone. The controller's steps are
//! played through with the times that pods have been seen to take.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use super::model::Model;
use super::policy::Policy;
use super::rollout::{Rollout, State};
use crate::causes::Cause;
use crate::model::kinds::kind::Kind;
use crate::model::objects::pod::Pod;
use crate::model::objects::strategy::{StepSize, Strategy};
use crate::model::objects::time::{Time, format_duration};
use crate::model::objects::workload::Workload;

/// Each step of a longer rollout is not worth playing through on every frame.
const STEP_LIMIT: usize = 20_000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeLeft {
    pub duration: Duration,
    /// Nothing shows how long these pods take to stop, so each is given its whole grace period.
    pub is_at_most: bool,
}

impl Display for TimeLeft {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let how = if self.is_at_most { "up to" } else { "about" };
        let rounded = self.duration.saturating_add(Duration::from_millis(500));
        write!(
            out,
            "{how} {}",
            format_duration(rounded.max(Duration::from_secs(1)))
        )
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PodTimes {
    pub start: Duration,
    pub stop: Duration,
}

impl PodTimes {
    pub fn with_reaction(self, reaction: Duration) -> Self {
        Self {
            start: self.start + reaction,
            stop: self.stop + reaction,
        }
    }
}

/// How many pods get there at each time from now.
#[derive(Default)]
struct Due(BTreeMap<Duration, u32>);

impl Due {
    fn add(&mut self, at: Duration, pods: u32) {
        if pods > 0 {
            *self.0.entry(at).or_default() += pods;
        }
    }

    fn take_until(&mut self, now: Duration) -> u32 {
        let due = self.0.extract_if(..=now, |_, _| true);
        due.map(|(_, pods)| pods).sum()
    }

    fn pods(&self) -> u32 {
        self.0.values().sum()
    }

    fn first(&self) -> Option<Duration> {
        self.0.keys().next().copied()
    }

    fn last(&self) -> Duration {
        self.0.keys().next_back().copied().unwrap_or_default()
    }
}

pub struct Simulation {
    replicas: u32,
    step: StepSize,
    /// If set, a step waits until it fits beside the terminating pods.
    budget: Option<u32>,
    /// From a pod's creation until the controller counts it as available.
    pub start: Duration,
    pub stop: Duration,
    /// The part of a start that the rollout's end does not wait for.
    hold: Duration,
    /// From the end of a start, or of a stop, until the step that it allows.
    delay_after_start: Duration,
    delay_after_stop: Duration,
    is_at_most: bool,
    old: u32,
    available: u32,
    starting: Due,
    stopping: Due,
}

impl Simulation {
    /// Of the rollout under way, or else of the next. `None` until a pod shows how long a start
    /// takes.
    pub fn new(
        workload: &Workload,
        rollout: &Rollout,
        model: &Model,
        is_paced: bool,
        now: Time,
    ) -> Option<Self> {
        let times = &model.timeline(workload.uid)?.pod_times;
        let to_ready = times
            .starts
            .typical()
            .or_else(|| rollout.typical_start(model))?;
        let min_ready = workload.strategy_fields.min_ready_seconds;
        let (replicas, policy) = (workload.to_update(), Policy::of(workload));
        let waits = policy == Policy::TerminationComplete || (policy.is_emulated() && is_paced);
        let surge = policy
            .limits(workload.strategy_fields.strategy)
            .step(replicas)
            .surge;
        let mut simulation = Self {
            replicas,
            step: workload.strategy_fields.strategy.step(replicas),
            budget: waits.then_some(replicas.saturating_add(surge)),
            start: to_ready + Duration::from_secs(min_ready.into()),
            stop: rollout.grace,
            hold: Duration::from_secs(
                min_ready
                    .saturating_sub(workload.own_min_ready_seconds())
                    .into(),
            ),
            delay_after_start: times.starts.delay(),
            delay_after_stop: times.stops.delay(),
            is_at_most: true,
            old: replicas,
            available: 0,
            starting: Due::default(),
            stopping: Due::default(),
        };
        simulation.add_stopping_pods(times.stops.typical(), rollout, model, now);
        if workload.kind.owns_pods_of_revisions() && surge == 0 {
            // Each new pod waits for its own old one, and not for a whole step.
            (simulation.start, simulation.budget) = (simulation.start + simulation.stop, None);
        }
        if rollout.is_rolling(workload) {
            simulation.add_new_pods(to_ready, workload, rollout, model, now);
        }
        Some(simulation)
    }

    /// Of a rollout that begins now with so many pods. An emulated policy is taken to be paced.
    pub fn of_next(workload: &Workload, old: u32, available: u32, times: PodTimes) -> Self {
        let (replicas, policy) = (workload.desired, Policy::of(workload));
        let strategy = workload.strategy_fields.strategy;
        let budget = replicas.saturating_add(policy.limits(strategy).step(replicas).surge);
        Self {
            replicas,
            step: strategy.step(replicas),
            budget: (policy != Policy::TerminationStarted).then_some(budget),
            start: times.start,
            stop: times.stop,
            hold: Duration::ZERO,
            delay_after_start: Duration::ZERO,
            delay_after_stop: Duration::ZERO,
            is_at_most: true,
            old,
            available,
            starting: Due::default(),
            stopping: Due::default(),
        }
    }

    /// What the ReplicaSets want counts as begun, since the pods follow in a moment.
    fn add_new_pods(
        &mut self,
        to_ready: Duration,
        workload: &Workload,
        rollout: &Rollout,
        model: &Model,
        now: Time,
    ) {
        let Some(current) = rollout.current() else {
            return;
        };
        let min_ready = workload.strategy_fields.min_ready_seconds;
        for pod in model
            .pods_of_revision(current.uid)
            .filter(|pod| pod.is_active())
        {
            let seen = model
                .timer
                .as_ref()
                .and_then(|it| it.starting.get(&pod.uid));
            let ready = (*seen.unwrap_or(&pod.created) + to_ready).max(now);
            let expected = ready + Duration::from_secs(min_ready.into());
            let available = pod.available_from(min_ready).unwrap_or(expected);
            self.starting.add(available.since(now), 1);
        }
        if workload.kind.is_deployment() {
            self.old = rollout.wanted() - current.desired;
            self.stopping
                .add(self.stop, rollout.old_pods().saturating_sub(self.old));
            self.starting.add(
                self.start,
                current.desired.saturating_sub(current.pods.active()),
            );
            return;
        }
        let kept = workload.desired - self.replicas;
        self.old = rollout.old_pods().saturating_sub(kept);
        if self.step.surge == 0 {
            for (gone, pods) in &self.stopping.0 {
                self.starting.add(*gone + self.start - self.stop, *pods);
            }
        }
    }

    fn add_stopping_pods(
        &mut self,
        typical: Option<Duration>,
        rollout: &Rollout,
        model: &Model,
        now: Time,
    ) {
        let deleted_and_due = |pod: &Pod| {
            let due = pod.due()?;
            let seen = model
                .timer
                .as_ref()
                .and_then(|it| it.stopping.get(&pod.uid));
            let revision = model.revision(pod.owner);
            let grace = revision.map_or(rollout.grace, |revision| revision.template.grace);
            Some((seen.copied().unwrap_or(due - grace), due))
        };
        let pods = Vec::from_iter(rollout.all_pods(model).filter_map(deleted_and_due));
        let longest = pods.iter().map(|(deleted, _)| now.since(*deleted)).max();
        // Pods that have outlasted it by far show that it does not hold for them.
        let holds = |stop: &Duration| longest <= Some(*stop * 3 / 2 + Duration::from_secs(1));
        if let Some(stop) = typical.filter(holds) {
            (self.stop, self.is_at_most) = (stop, false);
        }
        for (deleted, due) in pods {
            self.stopping
                .add(due.min(deleted + self.stop).since(now), 1);
        }
    }

    pub fn run(mut self) -> Option<TimeLeft> {
        let mut now = Duration::ZERO;
        for _ in 0..STEP_LIMIT {
            self.available += self
                .starting
                .take_until(now.saturating_sub(self.delay_after_start));
            self.stopping
                .take_until(now.saturating_sub(self.delay_after_stop));
            self.take_a_step(now);
            if self.old == 0 && self.new_pods() >= self.replicas {
                let last_ready = self.starting.last().saturating_sub(self.hold);
                return Some(TimeLeft {
                    duration: now.max(last_ready).max(self.stopping.last()),
                    is_at_most: self.is_at_most,
                });
            }
            let next = [
                self.starting.first().map(|at| at + self.delay_after_start),
                self.stopping.first().map(|at| at + self.delay_after_stop),
            ];
            now = next.into_iter().flatten().min()?;
        }
        None
    }

    /// As Recreate does.
    pub fn stop_all_then_start(&self) -> TimeLeft {
        TimeLeft {
            duration: self.stop + self.start,
            is_at_most: self.is_at_most,
        }
    }

    fn new_pods(&self) -> u32 {
        self.available.saturating_add(self.starting.pods())
    }

    fn take_a_step(&mut self, now: Duration) {
        let (new, stopping) = (self.new_pods(), self.stopping.pods());
        let to_create = self.replicas.saturating_sub(new);
        let footprint = self.old.saturating_add(new).saturating_add(stopping);
        let room = self.budget.unwrap_or(u32::MAX).saturating_sub(footprint);
        let fits = stopping == 0 || self.step.width().min(to_create) <= room;
        let floor = self.replicas - self.step.unavailable;
        let spare = self
            .old
            .saturating_add(self.available)
            .saturating_sub(floor);
        if !fits && spare.min(to_create) > room {
            return;
        }
        let retired = spare.min(self.old);
        self.old -= retired;
        self.stopping.add(now + self.stop, retired);
        let ceiling = self.replicas.saturating_add(self.step.surge);
        let created = ceiling.saturating_sub(self.old.saturating_add(new));
        self.starting.add(now + self.start, created.min(to_create));
    }
}

impl TimeLeft {
    /// Only once a new pod has turned ready, and while nothing is in the way.
    pub fn of(
        rollout: &Rollout,
        workload: &Workload,
        model: &Model,
        is_paced: bool,
        now: Time,
    ) -> Option<TimeLeft> {
        let takes_known_steps = matches!(
            workload.strategy_fields.strategy,
            Strategy::RollingUpdate { .. }
        ) && (workload.kind == Kind::Deployment
            || workload.kind.owns_pods_of_revisions());
        let goes_on = matches!(rollout.state, State::Progressing | State::Pending)
            && !rollout.causes.iter().any(Cause::holds_up)
            && rollout.is_replacing()
            && rollout.is_rolling(workload)
            && rollout.current()?.pods.ready > 0;
        if !takes_known_steps || !goes_on {
            return None;
        }
        Simulation::new(workload, rollout, model, is_paced, now)?.run()
    }
}

/// New pods that are far too young to be ready, or have yet to appear. None until a start has been
/// timed.
pub fn just_created(rollout: &Rollout, model: &Model, now: Time) -> u32 {
    let timeline = model.timeline(rollout.uid);
    // Later steps can be much quicker than the first, which may have pulled the image.
    let start = timeline.and_then(|it| it.pod_times.starts.shortest());
    let (Some(start), Some(current), Some(timer)) = (start, rollout.current(), &model.timer) else {
        return 0;
    };
    let pods = model
        .pods_of_revision(current.uid)
        .filter(|pod| pod.is_active());
    let created = pods.filter_map(|pod| timer.starting.get(&pod.uid));
    let ages = Vec::from_iter(created.map(|at| now.since(*at)));
    // The pods of one step come of age a moment apart, and must not then pass for two steps.
    if ages.iter().any(|age| (start / 4..start / 2).contains(age)) {
        return 0;
    }
    let young = ages.iter().filter(|age| **age < start / 4).count() as u32;
    young + current.desired.saturating_sub(current.pods.active())
}
