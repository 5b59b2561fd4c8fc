//! A workload in a line: why it is in its state, and how it is set up.

use super::model::Model;
use super::ownership::Ownership;
use super::policy::Policy;
use super::rollout::{Rollout, State};
use super::services::PortStatus;
use super::time_left::TimeLeft;
use crate::causes::Summary;
use crate::model::kinds::kind::Resource;
use crate::model::kinds::specifics::{Ordinals, Specifics};
use crate::model::objects::backend::Served;
use crate::model::objects::strategy::Strategy;
use crate::model::objects::time::{Time, countdown, stopwatch};
use crate::model::objects::workload::Workload;
use crate::model::store::link::Link;

/// The summary, or a countdown where that says more.
pub fn why(rollout: &Rollout, workload: &Workload, model: &Model, now: Time) -> String {
    if let Some(cause) = rollout.causes.first()
        && let Some(awaited) = cause.awaited()
        && let Some(since) = cause.wait.and_then(|wait| wait.since)
        && rollout.state == State::Progressing
    {
        return format!(
            "{awaited}, {}: {}",
            stopwatch(now.since(since)),
            cause.message()
        );
    }
    if let Some(cause) = rollout.causes.first()
        && matches!(cause.summary, Summary::Quota { .. })
        && rollout.state <= State::Progressing
    {
        return cause.sentence_at(now);
    }
    let due = rollout
        .last_due
        .filter(|due| rollout.state == State::Draining && rollout.causes.is_empty() && *due > now);
    let is_paced = model.shows_a_pacer(rollout.uid, now);
    match (due, TimeLeft::of(rollout, workload, model, is_paced, now)) {
        (Some(due), _) => format!("old pods end within {}", countdown(due.since(now))),
        (_, Some(left)) => format!("{}, {left} left", rollout.summary(workload)),
        _ => rollout.summary(workload),
    }
}

/// Who is behind each Service port: `Service web:80: 3 serving, 1 stopping`.
pub fn service_lines(rollout: &Rollout, model: &Model) -> Vec<(String, Served)> {
    let line = |status: &PortStatus| {
        let (address, counts) = (status.address(), status.counts(model));
        let headless = if status.service.is_headless {
            " (headless)"
        } else {
            ""
        };
        (
            format!("Service {address}{headless}: {counts}"),
            status.for_users(),
        )
    };
    rollout.services.ports().map(line).collect()
}

/// What is not checked, if Services are watched and cannot be read.
pub fn services_unchecked(model: &Model) -> Option<String> {
    let why = match model.link(Resource::Services)? {
        Link::Live => return None,
        Link::Forbidden(_) => "not permitted",
        Link::Loading => "not read yet",
        Link::Down { .. } | Link::Absent => "not readable",
    };
    Some(format!(
        "Not checked: whether Services have endpoints ({why})."
    ))
}

/// Strategy, policy, deadline, and who else has a say.
pub fn details(rollout: &Rollout, workload: &Workload, model: &Model, now: Time) -> Vec<String> {
    let strategy = rollout.policy.limits(workload.strategy_fields.strategy);
    let step = strategy.step(workload.desired);
    let limits = format!("+{} −{}", step.surge, step.unavailable);
    let strategy = match (&workload.specifics, workload.strategy_fields.strategy) {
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
    let deadline = rollout
        .deadline(workload)
        .map(|deadline| format!("deadline in {}", countdown(deadline.since(now))));
    // The default is not worth a word.
    let policy = (rollout.policy != Policy::TerminationStarted).then(|| rollout.policy.to_string());
    let gitops = Ownership::of(workload, model).map(|it| it.to_string());
    let owner = workload
        .controlled_by
        .as_ref()
        .map(|by| format!("controlled by {by}"));
    [Some(strategy), policy, autoscaler, deadline, gitops, owner]
        .into_iter()
        .flatten()
        .collect()
}
