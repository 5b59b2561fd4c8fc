//! What the changes of a pod template share.

use crate::change::forecast::Forecast;
use crate::change::kubectl::ShellCommand;
use crate::change::moved::{Found, Moved};
use crate::change::pace_fields::PaceFields;
use crate::change::plan::Plan;
use crate::change::subject::Subject;
use crate::change::warnings::WarningId;
use crate::change::young_pods::young_pods_at_risk;
use crate::model::{Pacing, Strategy, Template, TemplateState};

#[derive(Debug)]
pub enum RolloutFact {
    Recreates,
    OnDelete,
    Partition(u32),
    BrokenPods { delete: ShellCommand },
    Held { seconds: u32, forecast: Forecast },
}

/// Whether the template is no longer the one that was read or written.
pub fn template_moved(
    subject: Subject,
    seen: &TemplateState,
    wanted: Option<&Template>,
) -> Option<Moved> {
    let now = &subject.workload.template;
    // The watch can be behind a direct read.
    if subject.workload.version < seen.version || now.fingerprint == seen.summary.fingerprint {
        return None;
    }
    let has_arrived = wanted.is_some_and(|wanted| wanted.fingerprint == now.fingerprint);
    Some(subject.spec_moved(
        Found::Template {
            images: now.images.clone(),
        },
        has_arrived,
    ))
}

pub fn undo_command(subject: Subject, revision: i64) -> ShellCommand {
    let (reference, flag) = (
        subject.workload.reference(),
        format!("--to-revision={revision}"),
    );
    subject.command(&["rollout", "undo", &reference, &flag])
}

/// For any change of template.
pub fn guard_the_floor(
    subject: Subject,
    pacing: Pacing,
    to_revision: Option<i64>,
    plan: &mut Plan,
) {
    if let Some(warning) = young_pods_at_risk(subject, pacing, to_revision) {
        plan.warnings.push(warning);
        plan.confirm_by_name = Some(subject.workload.name.clone());
    }
}

/// What the pacing means for the rollout that a change starts.
pub fn describe_rollout(subject: Subject, to_revision: Option<i64>, plan: &mut Plan) {
    let Subject {
        workload,
        rollout,
        model,
        ..
    } = subject;
    guard_the_floor(subject, workload.pacing, to_revision, plan);
    if workload.pacing.strategy == Strategy::Recreate {
        plan.note(RolloutFact::Recreates);
    }
    if workload.updates_on_delete() {
        plan.note(RolloutFact::OnDelete);
    } else if let Some(ordinals) = workload.ordinals() {
        if ordinals.partition > 0 {
            plan.note(RolloutFact::Partition(ordinals.partition));
        }
        let broken = subject.names(&subject.broken_ordered_pods());
        if !broken.is_empty() {
            let mut arguments = vec!["delete", "pod"];
            arguments.extend(broken.iter().map(String::as_str));
            let delete = subject.command(&arguments);
            plan.warn(WarningId::BrokenPod, RolloutFact::BrokenPods { delete });
        }
    }
    if rollout.policy.is_emulated() {
        // A new revision leaves behind what blocks this one.
        let forecast = Forecast {
            blocked_by: None,
            ..Forecast::of(&PaceFields::of(workload), workload, rollout, model)
        };
        let seconds = workload.pacing.min_ready_seconds;
        plan.warn(WarningId::Emulated, RolloutFact::Held { seconds, forecast });
    }
}
