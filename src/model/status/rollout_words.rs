//! A workload's status in words.

use super::revisions::{Presence, RevisionSummary};
use super::rollout::{PacerState, Rollout, State};
use crate::causes::CauseId;
use crate::model::kinds::specifics::Specifics;
use crate::model::objects::text::count_of;
use crate::model::objects::time::{Time, age};
use crate::model::objects::workload::Workload;

impl Rollout {
    /// For people. The JSON keeps a pacer's pause in a field of its own.
    pub fn state_name(&self) -> &'static str {
        match (self.state, self.pacer) {
            (State::Progressing | State::Pending, Some(PacerState::Pacing)) => "pacing",
            (state, _) => state.word(),
        }
    }

    /// `stalled 3m`: how long it has made no progress.
    pub fn state_with_age(&self, now: Time) -> String {
        match self.stalled_since {
            Some(since) => format!("{} {}", self.state.word(), age(now.since(since))),
            None => self.state_name().into(),
        }
    }

    /// The one line that explains the state. It does not change as time passes.
    pub fn summary(&self, workload: &Workload) -> String {
        let desired = workload.desired;
        let new = self
            .current()
            .map(|current| current.pods)
            .unwrap_or_default();
        match (self.state, self.causes.first()) {
            _ if workload.deleting => "being deleted".into(),
            _ if let Some(cause) = self.unserved() => cause.sentence(),
            _ if self.is_left_paused() => "a pacer left it paused".into(),
            (State::Pending, Some(cause))
                if cause.id == CauseId::Waiting && cause.pods.is_empty() =>
            {
                cause.sentence()
            }
            (State::Pending, _) => "waiting for the controller to see the latest change".into(),
            (_, Some(cause))
                if cause.blocking && workload.is_ordered() && self.pods.active() > desired =>
            {
                format!("the scale-down to {desired} waits: {}", cause.sentence())
            }
            (_, Some(cause)) if cause.holds_up() || self.state != State::Progressing => {
                cause.sentence()
            }
            (State::Progressing, _) if let Some(diagnosis) = &self.starting => {
                match diagnosis.message.as_str() {
                    _ if diagnosis.situation().is_some() => format!(
                        "{} of {desired} pods ready, and container {} is still starting",
                        new.ready.min(desired),
                        diagnosis.container
                    ),
                    "" => diagnosis.headline(),
                    message => format!("{}: {message}", diagnosis.headline()),
                }
            }
            (State::Progressing, _) if self.pacer.is_some() && self.pods.terminating > 0 => {
                format!(
                    "{} of {desired} new pods ready, waiting for {} to stop",
                    new.ready.min(desired),
                    count_of(self.pods.terminating, "pod")
                )
            }
            (State::Draining, _) => {
                format!("{} still terminating", count_of(self.draining(), "pod"))
            }
            (State::Progressing | State::Complete, _)
                if let Some((pods, why)) = self.disrupted
                    && !self.is_replacing() =>
            {
                let (pods, ready) = (count_of(pods, "pod"), new.ready.min(desired));
                format!("{pods} {}, and {ready} of {desired} ready", why.words())
            }
            _ if let Some(summary) = self.summary_for_kind(workload) => summary,
            (State::Complete, _) => String::new(),
            (State::Paused, _) if self.available => String::new(),
            (_, _) if self.pods.active() == 0 && self.pods.terminating > 0 => {
                "waiting for the old pods to end".into()
            }
            (_, _) if self.has_old_pods() || self.current().is_none() => {
                let wanted = workload.to_update();
                format!("{} of {wanted} new pods ready", new.ready.min(wanted))
            }
            (_, _) if self.pods.active() > desired => format!("scaling down to {desired}"),
            (_, _) if new.ready >= desired && workload.own_min_ready_seconds() > 0 => {
                format!(
                    "ready, and held for minReadySeconds {}",
                    workload.own_min_ready_seconds()
                )
            }
            (_, _) if new.ready >= desired && self.pods.terminating > 0 => {
                format!(
                    "ready, with {} still terminating",
                    count_of(self.pods.terminating, "pod")
                )
            }
            (_, _) if new.ready >= desired && !workload.is_rolled_out() => {
                "ready, and its controller has yet to call it finished".into()
            }
            (_, _) => format!("{} of {desired} pods ready", new.ready.min(desired)),
        }
    }

    fn summary_for_kind(&self, workload: &Workload) -> Option<String> {
        let old = self.old_pods();
        match &workload.specifics {
            Specifics::Job(job) => {
                let of = job
                    .completions
                    .map(|completions| format!(" of {completions}"))
                    .unwrap_or_default();
                let idle = if job.parallelism == 0 && !job.finished {
                    "held at parallelism 0: "
                } else {
                    ""
                };
                Some(format!(
                    "{idle}{}{of} succeeded, {} failed, {} active",
                    job.succeeded,
                    job.failed,
                    self.pods.active()
                ))
            }
            Specifics::Argo(argo) if !self.available => {
                let pause = argo
                    .pause_reason
                    .as_deref()
                    .and_then(|reason| match reason {
                        "CanaryPauseStep" if argo.step.is_some() => None,
                        "BlueGreenPause" => Some("paused before its promotion".into()),
                        reason => Some(format!("paused ({reason})")),
                    });
                let mut parts: Vec<String> = argo
                    .step
                    .iter()
                    .map(ToString::to_string)
                    .chain(pause)
                    .collect();
                if parts.is_empty() && !argo.message.is_empty() {
                    parts.push(argo.message.to_string());
                } else if workload.is_rolled_out() && old > 0 {
                    parts = vec![format!(
                        "available, with {} kept for now",
                        count_of(old, "old pod")
                    )];
                }
                (!parts.is_empty()).then(|| parts.join(", "))
            }
            _ if old > 0 && workload.updates_on_delete() => Some(format!(
                "OnDelete: {} to delete by hand",
                count_of(old, "old pod")
            )),
            _ if self.available
                && let pods @ 1.. = workload.status.misscheduled =>
            {
                Some(format!(
                    "{} left where it would no longer be placed",
                    count_of(pods, "pod")
                ))
            }
            Specifics::StatefulSet(_) if old > 0 && self.available => {
                Some(format!("the partition keeps {}", count_of(old, "old pod")))
            }
            _ => None,
        }
    }

    /// Desired always comes from the workload. This says so when its revisions add up to something
    /// else.
    pub fn mismatch(&self, workload: &Workload) -> Option<String> {
        let (wanted, desired, kind) = (self.wanted(), workload.desired, workload.kind.name());
        if wanted == desired || workload.kind.owns_pods_of_revisions() {
            return None;
        }
        let surge = workload.strategy_fields.strategy.step(desired).surge;
        Some(match wanted.checked_sub(desired) {
            Some(extra) if self.has_old_pods() && extra <= surge => format!(
                "the rollout wants {} more than the {kind}'s {desired}, as maxSurge allows",
                count_of(extra, "pod")
            ),
            _ => format!("its revisions want {wanted} in all, and the {kind} wants {desired}"),
        })
    }

    /// `7 pods in all`, and during a rollout `12 pods in all, limit 10 !`.
    pub fn total(&self) -> String {
        let budget = self.budget_mark().map(|budget| format!(", limit {budget}"));
        format!(
            "{} in all{}",
            count_of(self.pods.footprint(), "pod"),
            budget.unwrap_or_default()
        )
    }

    /// With a `!` once it is passed.
    pub fn budget_mark(&self) -> Option<String> {
        let alarm = if self.over_budget() > 0 { " !" } else { "" };
        Some(format!("{}{alarm}", self.budget_in_force()?))
    }

    /// Why the footprint is above the budget, if it is.
    pub fn excess(&self) -> Option<String> {
        let (over, active, terminating) = (
            self.over_budget(),
            self.pods.active(),
            self.pods.terminating,
        );
        (over > 0 && active <= self.budget).then(|| {
            format!(
                "{over} over the limit of {}, as Kubernetes does not count {terminating} \
                 terminating pods",
                self.budget
            )
        })
    }

    /// `new`, `stable`, `deleted` and the like, or nothing.
    pub fn remark_on(&self, revision: &RevisionSummary, workload: &Workload) -> &'static str {
        let argo = if let Specifics::Argo(argo) = &workload.specifics {
            Some(argo)
        } else {
            None
        };
        match revision.presence {
            Presence::Deleted => "deleted",
            Presence::Inferred => "gone, matched by name",
            Presence::Exists if argo.is_some_and(|argo| argo.stable == revision.name) => "stable",
            Presence::Exists
                if revision.current
                    && let Some(argo) = argo =>
            {
                if argo.blue_green {
                    "preview"
                } else {
                    "canary"
                }
            }
            Presence::Exists if revision.current && self.revisions.len() > 1 => "new",
            Presence::Exists => "",
        }
    }
}
