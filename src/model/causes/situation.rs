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
