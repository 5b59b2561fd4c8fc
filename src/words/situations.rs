//! What a situation that usually heals is waiting for.

use crate::model::Situation;

impl Situation {
    /// To follow "waiting for". Those that cannot heal wait for nothing.
    pub fn awaits(self) -> Option<&'static str> {
        Some(match self {
            Self::QuotaInTurnover => "its own pods to free the quota",
            Self::BackingOff => "the controller to try again",
            Self::SchedulingGated => "its scheduling gate",
            Self::NoNodeFits | Self::NoNodeComing | Self::NodeNewsUnread => "a node with room",
            Self::NodeComing => "a new node",
            Self::Preempting => "preempted pods to leave",
            Self::RoomInTurnover => "its own pods to make room",
            Self::OldPodsInTheWay => "a node without one of its own old pods",
            Self::NoScheduler => "its scheduler",
            Self::ClaimMissing => "its volume claim",
            Self::ClaimUnbound => "its volume claim to be bound",
            Self::Restarted => "a restarted container to stay up",
            Self::InitRunning => "an init container to end",
            Self::NotStarted => "its node to start it",
            Self::Unexplained => "its node to get past this",
            Self::ControllerWarns | Self::ControllerFails => "its controller",
            Self::VolumeElsewhere => "a volume to be released",
            Self::VolumeFailing => "a volume",
            Self::SandboxFailing => "the pod network",
            Self::PullFailing => "the registry",
            Self::Misconfigured => "its configuration",
            Self::InitFailed | Self::OomKilledOnce | Self::Crashed => "a restart",
            Self::NodeSilent => "its node to answer",
            Self::SlowStart | Self::SlowFirstStart | Self::LostReadiness => "its probe to pass",
            Self::GatePending => "its readiness gate",
            Self::HeldByFinalizer => "a finalizer",
            Self::Overdue => "a pod to end",
            Self::Collisions
            | Self::QuotaFull
            | Self::CreationDenied
            | Self::OldPodOnTheNode
            | Self::Rejected
            | Self::VolumeDeadlock
            | Self::ImageUnobtainable
            | Self::InitLoop
            | Self::OomLoop
            | Self::CrashLoop
            | Self::DeadlineExceeded
            | Self::AutoscalerCapped
            | Self::ControllerGaveUp => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::time::span;
    use crate::model::{Patience, Situation};
    use std::time::Duration;

    /// The page describes each situation in its own words, in the table's order.
    #[test]
    fn the_manual_has_each_situations_cause_and_patience() {
        let page = include_str!("../../docs/verdicts.md")
            .split_once("| Cause | Blocks after |")
            .unwrap()
            .1;
        let mut rows = page
            .lines()
            .skip(2)
            .take_while(|line| line.starts_with('|'));
        for situation in Situation::ALL {
            let patience = match situation.patience() {
                Patience::None => "at once".into(),
                Patience::Seconds(seconds) => span(Duration::from_secs(seconds)),
                Patience::Start(seconds) => span(Duration::from_secs(seconds)) + "*",
                Patience::WhileItLasts | Patience::Aside => "never".into(),
            };
            assert_eq!(
                situation.awaits().is_none(),
                matches!(situation.patience(), Patience::None | Patience::Aside)
            );
            let start = format!(
                "| `{}` | {patience} | {} |",
                situation.cause().name(),
                situation.awaits().unwrap_or_default()
            );
            assert!(
                rows.next().unwrap().starts_with(&start),
                "{situation:?} needs: {start}"
            );
        }
        assert_eq!(rows.next(), None);
    }
}
