//! Nodes refuse or evict the pods, and the controller makes new ones, again and again.

use std::time::Duration;

use super::shared::cause::Summary;
use super::shared::cause_id::CauseId;
use super::shared::context::{Reports, RuleContext};
use super::shared::diagnosis::Detail;
use super::shared::remedy::{Remedy, Trouble};
use super::shared::rule::{Rule, WorkloadFinding};
use super::shared::situation::{Situation, Timeout};
use crate::model::{Pod, RevisionSummary, Text, Time};

const REPEATS: u32 = 3;
/// Evicted pods stay listed for days.
const RECENT: Duration = Duration::from_secs(300);

pub const REJECTED: Situation = Situation {
    cause: CauseId::Rejected,
    timeout: Timeout::Immediate,
    waiting_for: None,
    next_step: "Fix what the node refuses, or cordon that node",
};

pub struct Rejected;

impl Rule for Rejected {
    fn remedy(&self, _: &Trouble, context: &RuleContext) -> Option<Remedy> {
        context.undo()
    }

    fn event_reasons(&self) -> &'static [&'static str] {
        // A StatefulSet's RecreatingFailedPod is also said of pods that a healthy rollout stops.
        &["FailedDaemonPod"]
    }

    fn in_workload<'a>(&self, context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
        let RuleContext {
            workload, rollout, ..
        } = *context;
        if rollout.available || workload.is_finished_job() {
            return None;
        }
        let mut revisions = rollout.revisions.iter().filter(|revision| revision.current);
        revisions
            .find_map(|revision| among_pods(revision, context))
            .or_else(|| among_deleted_pods(context))
            .or_else(|| in_events(context))
    }
}

/// A pod that a node has taken on makes the refusals before it history.
fn is_admitted(pod: &Pod) -> bool {
    pod.is_active() && (pod.ready || (!pod.node.is_empty() && pod.diagnosis.is_some()))
}

fn among_pods<'a>(
    revision: &RevisionSummary,
    context: &RuleContext<'a>,
) -> Option<WorkloadFinding<'a>> {
    let pods = || context.store.pods_of_revision(revision.uid);
    if revision.pods.finished < REPEATS
        || pods().filter(|pod| is_admitted(pod)).count() >= revision.desired as usize
    {
        return None;
    }
    if_repeated(pods().filter(|pod| pod.is_rejected()), context)
}

/// A StatefulSet or DaemonSet deletes each failed pod at once.
fn among_deleted_pods<'a>(context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
    let deleted = context.store.rejected_pods_of(context.workload.uid);
    if is_over(deleted.first()?.created, context) {
        return None;
    }
    let current = context.rollout.current()?.uid;
    if_repeated(deleted.iter().filter(|pod| pod.owner == current), context)
}

fn is_over(last_refusal: Time, context: &RuleContext) -> bool {
    let mut pods = context.rollout.all_pods(context.store);
    pods.any(|pod| is_admitted(pod) && pod.created >= last_refusal)
}

fn if_repeated<'a>(
    rejected: impl Iterator<Item = &'a Pod>,
    context: &RuleContext,
) -> Option<WorkloadFinding<'a>> {
    let ended = |pod: &Pod| pod.ready_changed.unwrap_or(pod.created);
    let recent: Vec<&Pod> = rejected
        .filter(|pod| !context.clock.is_past(ended(pod) + RECENT))
        .collect();
    let latest = recent
        .iter()
        .max_by_key(|pod| (ended(pod), pod.uid))?
        .diagnosis
        .as_ref()?;
    let summary = Summary::Pods {
        reason: latest.reason.clone(),
        container: Text::default(),
        detail: Detail::None,
        other_details: 0,
    };
    let evidence = Some(latest.message.clone()).filter(|message| !message.is_empty());
    (recent.len() >= REPEATS as usize).then_some(WorkloadFinding {
        situation: REJECTED,
        since: None,
        summary,
        evidence,
        pods: recent,
    })
}

/// For those who did not see the pods go.
fn in_events<'a>(context: &RuleContext<'a>) -> Option<WorkloadFinding<'a>> {
    let events = context.events(context.workload.uid, Rejected.event_reasons());
    let reports =
        Reports::sum(events.filter(|event| !context.clock.is_past(event.last_seen + RECENT)))?;
    let is_over = is_over(reports.latest.last_seen, context);
    let finding = WorkloadFinding::new(REJECTED, Summary::Quoted(reports.latest.message.clone()));
    (reports.count >= REPEATS && !is_over).then_some(finding)
}
