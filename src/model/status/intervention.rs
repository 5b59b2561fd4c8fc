//! What cannot finish by itself, although nothing is wrong with it.

use super::rollout::Rollout;
use crate::model::kinds::specifics::Specifics;
use crate::model::objects::workload::Workload;

/// What someone must do.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Intervention {
    Resume,
    DeleteOldPods,
    RaiseParallelism,
    /// An Argo Rollout's pause has no duration.
    Promote,
    /// A DeploymentConfig has no trigger.
    StartByHand,
}

impl Intervention {
    pub fn of(rollout: &Rollout, workload: &Workload) -> Option<Intervention> {
        // A pause does not keep the current revision from scaling.
        let has_more_to_roll = rollout.has_old_pods() || rollout.current().is_none();
        match workload.job() {
            _ if rollout.available || !workload.is_observed() => None,
            Some(job) if job.finished => None,
            Some(_) if workload.paused => Some(Intervention::Resume),
            Some(job) => (job.parallelism == 0).then_some(Intervention::RaiseParallelism),
            None if workload.status.awaits_promotion => Some(Intervention::Promote),
            None if matches!(workload.specifics, Specifics::Argo(_)) => None,
            None if (workload.paused || rollout.is_left_paused()) && has_more_to_roll => {
                Some(Intervention::Resume)
            }
            None if workload.status.awaits_first_trigger => Some(Intervention::StartByHand),
            None if workload.updates_on_delete() && rollout.old_pods() > 0 => {
                Some(Intervention::DeleteOldPods)
            }
            None => None,
        }
    }
}
