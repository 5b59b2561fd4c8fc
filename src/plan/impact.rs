//! What a plan that starts or stops pods costs: how few stay ready, and whether the new ones fit.

use std::fmt::{self, Display, Formatter};

use super::forecast::Forecast;
use super::new_pods::finding::Findings;
use super::new_pods::forecast::forecast;
use super::new_pods::{NewPods, SameRelease};
use super::quota_fit::{self, QuotaFit};
use super::subject::Subject;
use crate::causes::CauseId;
use crate::model::{Policy, Prediction, RevisionSummary, Strategy, Uid, Workload};

#[derive(Clone, Debug)]
pub struct Impact {
    pub fewest_ready: u32,
    pub ready_now: u32,
    /// `None` if it starts no pod, or no quota counts them.
    pub quota: Option<QuotaFit>,
    /// `None` if it starts no pod of a rollout or a scale-up.
    pub forecast: Option<Forecast>,
    pub findings: Findings,
}

impl Impact {
    /// `after` has the new template and strategy. `kept` is the revision whose pods it already has.
    pub fn of_rollout(subject: Subject, after: &Workload, kept: Option<&RevisionSummary>) -> Self {
        Self::of(NewPods {
            subject,
            after,
            kept,
            same_release: &SameRelease::default(),
        })
    }

    pub fn of(new: NewPods) -> Self {
        let NewPods {
            subject,
            after,
            kept,
            ..
        } = new;
        let ready = subject.rollout.pods.ready;
        if after.updates_on_delete() {
            return Self::new(subject, ready.min(after.desired), None).with(new);
        }
        let by_the_partition = ready.min(after.desired).saturating_sub(after.to_update());
        let untouched = kept.map_or(0, |kept| kept.pods.ready) + by_the_partition;
        let fewest = floor(after).max(untouched.min(after.desired)).min(ready);
        let fewest = fewest.saturating_sub(counted_twice(new));
        let quota = quota_fit::of_rollout(subject, after, kept, floor(after));
        Self::new(subject, fewest, quota).with(new)
    }

    fn with(mut self, new: NewPods) -> Self {
        self.findings = new.findings();
        self.forecast = (new.to_create() > 0).then(|| Forecast {
            blocked_by: self.blocked_by(),
            ..forecast(new, self.fewest_ready, self.quota.as_ref())
        });
        self
    }

    fn blocked_by(&self) -> Option<CauseId> {
        let is_short = self.quota.as_ref().and_then(QuotaFit::fits) == Some(false);
        let by_the_quota = is_short.then_some(CauseId::Quota);
        self.findings.blocked_by().or(by_the_quota)
    }

    /// Of the rollout that is under way or waiting, if there is one.
    pub fn of_going_on(subject: Subject, after: &Workload) -> Option<Self> {
        let rollout = subject.rollout;
        let has_more_to_roll = rollout.has_old_pods() || rollout.current().is_none();
        (has_more_to_roll && !after.paused && after.job().is_none())
            .then(|| Self::of_rollout(subject, after, rollout.current()))
    }

    pub fn of_scale(subject: Subject, to: u32, prediction: &Prediction) -> Self {
        let Subject {
            workload, rollout, ..
        } = subject;
        let ready_among = |pods: &[Uid]| {
            let pods = pods.iter().filter_map(|uid| subject.active_pod(*uid));
            pods.filter(|pod| pod.ready).count() as u32
        };
        let of_the_tied = match prediction.from_tied {
            0 => ready_among(&prediction.tied),
            going => ready_among(&prediction.tied).min(going as u32),
        };
        // One that goes if the controller is behind goes in place of another.
        let removed = prediction.certain.len() + prediction.from_tied;
        let going = (ready_among(&prediction.certain) + of_the_tied).min(removed as u32);
        let mut fewest = rollout.pods.ready.saturating_sub(going).min(to);
        let after = Workload {
            desired: to,
            ..workload.clone()
        };
        if rollout.is_replacing() && rollout.has_old_pods() {
            let rolling = Self::of_going_on(subject, &after);
            fewest = rolling.map_or(fewest, |it| it.fewest_ready.min(fewest));
        }
        let impact = Self::new(subject, fewest, quota_fit::of_scale(subject, to));
        if to <= rollout.pods.active() || workload.job().is_some() {
            return impact;
        }
        impact.with(NewPods {
            subject,
            after: &after,
            kept: rollout.current(),
            same_release: &SameRelease::default(),
        })
    }

    pub fn is_an_outage(&self) -> bool {
        self.fewest_ready == 0 && self.ready_now > 0
    }

    pub fn new(subject: Subject, fewest_ready: u32, quota: Option<QuotaFit>) -> Self {
        Self {
            fewest_ready,
            ready_now: subject.rollout.pods.ready,
            quota,
            forecast: None,
            findings: Findings::default(),
        }
    }
}

impl Display for Impact {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        match (self.fewest_ready, self.ready_now) {
            (_, 0) => write!(out, "No pod is ready now."),
            (fewest, now) if fewest >= now => {
                write!(out, "The number of ready pods does not drop below {now}.")
            }
            (fewest, now) => write!(
                out,
                "The number of ready pods can drop from {now} to {fewest}."
            ),
        }
    }
}

/// With a new template and fewer replicas at once, the controller scales down first. It can then
/// still count those pods as available, and take as many again.
pub fn counted_twice(new: NewPods) -> u32 {
    let (before, after) = (new.subject.workload, new.after);
    if after.kind.is_deployment()
        && new.kept.is_none_or(|it| !it.current)
        && new.replaces_old_pods()
    {
        before.desired.saturating_sub(after.desired)
    } else {
        0
    }
}

/// How many pods its controller keeps through a rollout.
fn floor(workload: &Workload) -> u32 {
    let (strategy, desired) = (workload.strategy_fields.strategy, workload.desired);
    if strategy == Strategy::Recreate {
        return 0;
    }
    let step = Policy::of(workload).limits(strategy).step(desired);
    desired - step.unavailable
}
