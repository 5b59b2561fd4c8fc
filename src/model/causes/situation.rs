//! The one table of patience: every situation that the rules tell apart, its
//! cause, and how long it may last before it blocks. docs/verdicts.md follows it.

use super::cause_id::CauseId;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Patience {
    /// It cannot heal.
    None,
    Seconds(u64),
    /// So many seconds, twice the start of the workload's ready pods, or what the pod's own probes
    /// allow, whichever is longest.
    Start(u64),
    /// What it waits for has a deadline of its own.
    WhileItLasts,
    /// It is trouble, and in no rollout's way.
    Aside,
}

macro_rules! situations {
    ($($situation:ident => $cause:ident, $patience:expr;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Situation {
            $($situation,)*
        }

        impl Situation {
            #[cfg(test)]
            pub const ALL: &[Self] = &[$(Self::$situation),*];

            pub fn cause(self) -> CauseId {
                match self {
                    $(Self::$situation => CauseId::$cause,)*
                }
            }

            pub fn patience(self) -> Patience {
                use Patience::*;
                match self {
                    $(Self::$situation => $patience,)*
                }
            }
        }
    };
}

situations! {
    Collisions         => Collisions,      None;
    QuotaFull          => Quota,           None;
    QuotaInTurnover    => Quota,           WhileItLasts;
    BackingOff         => Backoff,         Seconds(30);
    CreationDenied     => CreateDenied,    None;
    SchedulingGated    => SchedulingGated, Seconds(300);
    NoNodeFits         => Unschedulable,   Seconds(90);
    NoNodeComing       => Unschedulable,   Seconds(30);
    NodeComing         => Unschedulable,   Seconds(600);
    NodeNewsUnread     => Unschedulable,   Seconds(600);
    Preempting         => Unschedulable,   Seconds(600);
    RoomInTurnover     => Unschedulable,   WhileItLasts;
    OldPodsInTheWay    => Unschedulable,   Seconds(30);
    OldPodOnTheNode    => Unschedulable,   None;
    NoScheduler        => Unschedulable,   Seconds(120);
    Rejected           => Rejected,        None;
    VolumeDeadlock     => Volume,          None;
    VolumeElsewhere    => Volume,          Seconds(420);
    VolumeFailing      => Volume,          Seconds(180);
    ClaimMissing       => Volume,          Seconds(30);
    ClaimUnbound       => Volume,          Seconds(180);
    SandboxFailing     => Sandbox,         Seconds(120);
    ImageUnobtainable  => ImagePull,       None;
    PullFailing        => ImagePull,       Seconds(180);
    Misconfigured      => ConfigError,     Seconds(30);
    InitFailed         => InitFailing,     Seconds(60);
    InitLoop           => InitFailing,     None;
    OomKilledOnce      => OomKilled,       Seconds(60);
    OomLoop            => OomKilled,       None;
    Crashed            => CrashLoop,       Seconds(60);
    CrashLoop          => CrashLoop,       None;
    Restarted          => CrashLoop,       WhileItLasts;
    NodeSilent         => NodeNotReady,    Seconds(120);
    SlowStart          => ProbeFailing,    Start(90);
    SlowFirstStart     => ProbeFailing,    Start(180);
    LostReadiness      => ProbeFailing,    Seconds(30);
    GatePending        => ReadinessGate,   Start(300);
    InitRunning        => Waiting,         WhileItLasts;
    NotStarted         => Waiting,         WhileItLasts;
    Unexplained        => Waiting,         Seconds(300);
    ControllerWarns    => Waiting,         WhileItLasts;
    ControllerFails    => Waiting,         Seconds(120);
    HeldByFinalizer    => Finalizer,       Seconds(30);
    Overdue            => Overdue,         Seconds(60);
    DeadlineExceeded   => Deadline,        None;
    ControllerGaveUp   => Failed,          None;
    AutoscalerCapped   => HpaCapped,       Aside;
}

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
    use super::{Patience, Situation};
    use crate::model::objects::time::format_duration;
    use std::time::Duration;

    /// The page describes each situation in its own words, in the table's order.
    #[test]
    fn the_manual_has_each_situations_cause_and_patience() {
        let page = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/verdicts.md"))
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
                Patience::Seconds(seconds) => format_duration(Duration::from_secs(seconds)),
                Patience::Start(seconds) => format_duration(Duration::from_secs(seconds)) + "*",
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
