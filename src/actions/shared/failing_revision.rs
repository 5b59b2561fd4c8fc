//! Ending a pause or a suspension can start again what it was there to stop.

use crate::model::{TrackRecord, TrackRecords};
use crate::plan::Plan;
use crate::plan::subject::Subject;
use crate::plan::warning::WarningId;

/// For a restart, a resume, and for a scale up that is a revert.
pub fn warn_if_the_template_fails(subject: Subject, plan: &mut Plan) {
    let Some(number) = subject.rollout.current().and_then(|current| current.number) else {
        return;
    };
    let starts = subject.rollout_starts();
    let record = TrackRecords::of(subject.rollout, subject.model).get(number);
    let why = match record {
        TrackRecord::Failing | TrackRecord::Unserved => format!("is {}", record.name()),
        _ if starts.was_put_back() && subject.rollout.has_old_pods() => {
            "was rolled back from".into()
        }
        _ => return,
    };
    let message = format!("That starts pods of revision {number}, which {why}.");
    plan.warn(WarningId::BadRevision, message);
}

/// We cannot read the source, so a mended one looks the same.
pub fn warn_if_a_sync_would_fail(subject: Subject, plan: &mut Plan) {
    let application = subject
        .ownership()
        .and_then(|it| it.application().map(|_| it.gitops));
    for (workload, rollout) in subject.model.rollouts() {
        let is_synced = workload.uid == subject.workload.uid
            || (application.is_some() && workload.gitops.as_deref() == application);
        if !is_synced {
            continue;
        }
        let starts = subject.world().about(workload, rollout).rollout_starts();
        let latest = starts
            .latest()
            .filter(|it| it.is_rollback || it.ours.is_some());
        if let Some(latest) = latest {
            let how = if latest.is_rollback {
                "rolled back from"
            } else {
                "replaced by hand"
            };
            let message = format!(
                "Unless the manifest in Git has been fixed, that brings back revision {} of {}, \
                 which was {how}.",
                latest.number - 1,
                workload.reference()
            );
            plan.warn(WarningId::BadRevision, message);
        }
    }
}
