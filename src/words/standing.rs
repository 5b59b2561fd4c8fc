//! A workload's standing in the words that the screen and the text output share.

use super::phrases::count_of;
use super::time::{age, countdown, stopwatch};
use crate::model::{
    Autoscaler, CauseId, Class, Detail, Gist, Link, Model, Ordinals, PacerState, Pod, Policy,
    Presence, Resource, RevisionSummary, Rollout, Situation, Specifics, State, Strategy, Time,
    Workload,
};

impl Rollout {
    /// For people. The JSON keeps a pacer's pause in a field of its own.
    pub fn state_name(&self) -> &'static str {
        match (self.state, self.pacer) {
            (State::Progressing | State::Pending, Some(PacerState::Pacing)) => "pacing",
            (state, _) => state.name(),
        }
    }

    /// `stalled 3m`: how long it has made no progress.
    pub fn state_with_age(&self, now: Time) -> String {
        match self.stalled_since {
            Some(since) => format!("{} {}", self.state.name(), age(now.since(since))),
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
                    _ if diagnosis.situation() == Some(Situation::SlowStart) => format!(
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
            (State::Draining, _) => format!(
                "{} still terminating",
                count_of(self.pods.terminating, "pod")
            ),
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
        let surge = workload.pacing.strategy.step(desired).surge;
        Some(match wanted.checked_sub(desired) {
            Some(extra) if self.has_old_pods() && extra <= surge => format!(
                "the rollout wants {} more than the {kind}'s {desired}, as maxSurge allows",
                count_of(extra, "pod")
            ),
            _ => format!("its revisions want {wanted} in all, and the {kind} wants {desired}"),
        })
    }

    /// `7 in all`, and during a rollout `12 in all, budget 10 !`.
    pub fn total(&self) -> String {
        let budget = self
            .budget_mark()
            .map(|budget| format!(", budget {budget}"));
        format!(
            "{} in all{}",
            self.pods.footprint(),
            budget.unwrap_or_default()
        )
    }

    /// With a `!` once it is passed.
    pub fn budget_mark(&self) -> Option<String> {
        let alarm = if self.over_budget() > 0 { " !" } else { "" };
        Some(format!("{}{alarm}", self.budget_in_force()?))
    }

    /// The summary, or a countdown where that says more.
    pub fn why(&self, workload: &Workload, model: &Model, now: Time) -> String {
        if let Some(cause) = self.causes.first()
            && let Some(awaited) = cause.awaited()
            && let Some(since) = cause.wait.and_then(|wait| wait.since)
            && self.state == State::Progressing
        {
            return format!(
                "{awaited}, {}: {}",
                stopwatch(now.since(since)),
                cause.message()
            );
        }
        if let Some(cause) = self.causes.first()
            && matches!(cause.gist, Gist::Quota { .. })
            && self.state <= State::Progressing
        {
            return cause.sentence_at(now);
        }
        let due = self
            .last_due
            .filter(|due| self.state == State::Draining && self.causes.is_empty() && *due > now);
        let is_paced = self.shows_a_pacer(model, now);
        match (due, self.time_left(workload, model, is_paced, now)) {
            (Some(due), _) => format!("last pod due to end in {}", countdown(due.since(now))),
            (_, Some(left)) => format!("{}, {left} left", self.summary(workload)),
            _ => self.summary(workload),
        }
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
                "{over} over the budget of {}: {active} active, and {terminating} \
                 terminating that the rollout ignores",
                self.budget
            )
        })
    }

    /// Strategy, policy, deadline, and who else has a say.
    pub fn facts(&self, workload: &Workload, model: &Model, now: Time) -> Vec<String> {
        let strategy = self.policy.limits(workload.pacing.strategy);
        let step = strategy.step(workload.desired);
        let limits = format!("+{} −{}", step.surge, step.unavailable);
        let strategy = match (&workload.specifics, workload.pacing.strategy) {
            (Specifics::Job(job), _) => format!("parallelism {}", job.parallelism),
            (Specifics::Argo(argo), _) => format!(
                "{} {limits}",
                if argo.blue_green {
                    "blue-green"
                } else {
                    "canary"
                }
            ),
            _ if workload.updates_on_delete() => "OnDelete".into(),
            (_, Strategy::Unpaced) => workload.kind.name().into(),
            (_, Strategy::Recreate) => "Recreate".into(),
            (
                Specifics::StatefulSet(Ordinals {
                    partition: partition @ 1..,
                    ..
                }),
                _,
            ) => {
                format!("RollingUpdate {limits}, partition {partition}")
            }
            _ => format!("RollingUpdate {limits}"),
        };
        let autoscaler = match (
            model.link(Resource::Autoscalers),
            model.autoscaler_of(workload),
        ) {
            (Some(Link::Forbidden(_)), _) => Some("HPA unknown (not permitted)".into()),
            // Its list can be in before its watch is open, and until then `H` is refused.
            (Some(Link::Loading), _) | (Some(Link::Down { .. } | Link::Absent), None) => {
                Some("HPA unknown".into())
            }
            (_, autoscaler) => autoscaler.map(|autoscaler| autoscaler.label()),
        };
        let deadline = self
            .deadline(workload)
            .map(|deadline| format!("deadline in {}", countdown(deadline.since(now))));
        // The default is not worth a word.
        let policy = (self.policy != Policy::TerminationStarted).then(|| self.policy.to_string());
        let gitops = workload.gitops.as_ref().map(ToString::to_string);
        let owner = workload
            .controlled_by
            .as_ref()
            .map(|by| format!("controlled by {by}"));
        [Some(strategy), policy, autoscaler, deadline, gitops, owner]
            .into_iter()
            .flatten()
            .collect()
    }
}

impl Autoscaler {
    fn label(&self) -> String {
        format!(
            "{} {}–{}",
            if self.scaled_object.is_some() {
                "KEDA HPA"
            } else {
                "HPA"
            },
            self.min,
            self.max
        )
    }

    pub fn describe(&self) -> String {
        let current = self
            .current
            .map(|current| format!("{current} now, "))
            .unwrap_or_default();
        let desired = self.desired.map_or("no count computed".into(), |desired| {
            format!("wants {desired}")
        });
        let counts = format!("{}: {current}{desired}", self.label());
        let limit = self.limit.as_deref().map(limit_in_words);
        let parts = std::iter::once(counts)
            .chain(self.metrics.iter().map(ToString::to_string))
            .chain(limit);
        parts.collect::<Vec<_>>().join(" · ")
    }
}

fn limit_in_words(reason: &str) -> String {
    let words = match reason {
        "TooManyReplicas" => "at its maximum",
        "TooFewReplicas" => "at its minimum",
        "ScaleUpLimit" => "scaling up as fast as it may",
        "ScaleDownLimit" => "scaling down as fast as it may",
        "ScalingDisabled" => "off while the workload is at 0",
        _ if reason.ends_with("Metric") => return format!("cannot read its metrics ({reason})"),
        _ => return format!("cannot scale ({reason})"),
    };
    words.into()
}

impl RevisionSummary {
    /// `new`, `stable`, `deleted` and the like, or nothing.
    pub fn remark(&self, workload: &Workload, rollout: &Rollout) -> &'static str {
        let argo = if let Specifics::Argo(argo) = &workload.specifics {
            Some(argo)
        } else {
            None
        };
        match self.presence {
            Presence::Deleted => "deleted",
            Presence::Inferred => "gone, matched by name",
            Presence::Exists if argo.is_some_and(|argo| argo.stable == self.name) => "stable",
            Presence::Exists
                if self.current
                    && let Some(argo) = argo =>
            {
                if argo.blue_green {
                    "preview"
                } else {
                    "canary"
                }
            }
            Presence::Exists if self.current && rollout.revisions.len() > 1 => "new",
            Presence::Exists => "",
        }
    }
}

impl Pod {
    /// Why it is in its class: a reason, or a countdown.
    pub fn reason(&self, now: Time) -> String {
        match (self.due(), &self.diagnosis) {
            (Some(due), _) if due > now => format!("due in {}", countdown(due.since(now))),
            (Some(due), _) => format!("overdue {}", age(now.since(due))),
            (None, _)
                if let Some(deletion) = &self.deletion
                    && !deletion.finalizers.is_empty() =>
            {
                Detail::Finalizers(deletion.finalizers.clone()).to_string()
            }
            (None, _) if self.proven_at().is_some_and(|at| at < now) => String::new(),
            (None, Some(diagnosis)) if diagnosis.recovers_at.is_some_and(|at| at < now) => {
                format!("NotReady in container {}", diagnosis.container)
            }
            (None, Some(diagnosis))
                if self.class() != Class::Finished || diagnosis.container.is_empty() =>
            {
                diagnosis.headline()
            }
            (None, _) if self.class() == Class::Finished => format!("{:?}", self.phase),
            (None, _) if self.node.is_empty() => "not scheduled yet".into(),
            (None, _) => String::new(),
        }
    }
}
