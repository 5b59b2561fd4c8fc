//! What the changes of a pod template share.

use crate::actions::policy::hold::{Occasion, lift_from_replica_sets};
use crate::actions::policy::pacer_step::AwaitPacer;
use crate::actions::policy::young_pods::young_pods_at_risk;
use crate::model::{
    Policy, PortStatus, Strategy, StrategyFields, Template, TemplateState, Workload, count_of,
    name_list,
};
use crate::plan::Plan;
use crate::plan::follow_up::RolloutNote;
use crate::plan::impact::Impact;
use crate::plan::kubectl::ShellCommand;
use crate::plan::refusal::{ChangedMeanwhile, Found};
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;

pub const LIFTS_HOLD: &str = "Its hold is lifted too, so that the rollback does not wait for it.";

/// Whether the template is no longer the one that was read or written.
pub fn template_moved(
    subject: Subject,
    seen: &TemplateState,
    wanted: Option<&Template>,
) -> Option<ChangedMeanwhile> {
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

/// For any change of template, once its plan has its writes and commands. `after` is the
/// workload with its new template, and whatever else the same write changes.
pub fn prepare_rollout(
    subject: Subject,
    after: &Workload,
    to_revision: Option<i64>,
    plan: &mut Plan,
) {
    // The plan takes any hold off the old pods first.
    let own = StrategyFields {
        min_ready_seconds: after.own_min_ready_seconds(),
        ..after.strategy_fields
    };
    let mut revisions = subject.rollout.revisions.iter();
    let kept = revisions.find(|it| to_revision.is_some() && it.number == to_revision);
    let mut impact = Impact::of_rollout(subject, after, kept);
    if let Some(at_risk) = young_pods_at_risk(subject, own, to_revision) {
        impact.fewest_ready = impact.fewest_ready.min(at_risk.ready_after);
        plan.warn(WarningId::Floor, at_risk);
        plan.confirm_by_name = Some(after.name.clone());
    }
    plan.impact = Some(impact);
    if to_revision.is_some() {
        plan.follow_up.rollout = RolloutNote::of(subject, true);
    }
    describe_rollout(subject, after, plan);
    AwaitPacer::add_to(plan, subject);
    let occasion = match to_revision {
        Some(_) => Occasion::Rollback,
        None => Occasion::Release,
    };
    lift_from_replica_sets(subject, occasion, plan);
}

pub fn warn_of_an_outage<'a>(lost: impl Iterator<Item = &'a PortStatus>, plan: &mut Plan) {
    let lost = Vec::from_iter(lost.map(PortStatus::address));
    if !lost.is_empty() {
        let message = format!(
            "Outage: Service {} will have no endpoint, since the new pods lack a label or port \
             that it asks for. Change the Service too.",
            name_list(&lost, 3)
        );
        plan.warn(WarningId::Outage, message);
        plan.confirm_by_name = Some(plan.name.clone());
    }
}

fn describe_rollout(subject: Subject, workload: &Workload, plan: &mut Plan) {
    if workload.strategy_fields.strategy == Strategy::Recreate {
        plan.note("The strategy is Recreate: every pod stops before any starts.");
    }
    if workload.updates_on_delete() {
        plan.note("The strategy is OnDelete: no pod changes until you delete it.");
    } else if let Some(ordinals) = workload.ordinals() {
        if ordinals.partition > 0 {
            plan.note(format!(
                "The partition keeps the first {} as they are.",
                count_of(ordinals.partition, "pod")
            ));
        }
        let broken = subject.names(&subject.broken_ordered_pods());
        if !broken.is_empty() {
            let mut arguments = vec!["delete", "pod"];
            arguments.extend(broken.iter().map(String::as_str));
            // kubectl waits for the name to go, and hangs if the pod is replaced before it looks.
            arguments.push("--wait=false");
            let delete = subject.command(&arguments);
            plan.warn(
                WarningId::BrokenPod,
                format!(
                    "A StatefulSet replaces nothing while a pod is not ready. Afterwards, run: \
                     {delete}"
                ),
            );
        }
    }
    if workload.has_a_hold() {
        let seconds = workload.strategy_fields.min_ready_seconds;
        plan.warn(
            WarningId::Emulated,
            format!("The emulated TerminationComplete holds each step for {seconds}s."),
        );
    } else if Policy::of(workload).is_emulated() {
        let pace = subject.own_command(&["wait", &workload.reference(), "--pace"]);
        plan.warn(
            WarningId::Emulated,
            format!(
                "TerminationComplete is emulated here. Unless a pacer is running, keep the pod \
                 limit with: {pace}"
            ),
        );
    }
}
