//! The causes, by their public ids.

macro_rules! cause_ids {
    ($($id:ident = $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum CauseId {
            $($id,)*
        }

        impl CauseId {
            pub const ALL: &[Self] = &[$(Self::$id),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$id => $name,)*
                }
            }
        }
    };
}

// An outage first, and then in the order in which a pod meets them. Their rules are tried in this
// order, and their findings are ranked by it.
cause_ids! {
    Unserved = "unserved",
    Collisions = "collisions",
    Quota = "quota",
    Backoff = "backoff",
    CreateDenied = "create-denied",
    SchedulingGated = "scheduling-gated",
    Unschedulable = "unschedulable",
    Rejected = "rejected",
    Volume = "volume",
    Sandbox = "sandbox",
    ImagePull = "image-pull",
    ConfigError = "config-error",
    InitFailing = "init-failing",
    OomKilled = "oom-killed",
    CrashLoop = "crash-loop",
    NodeNotReady = "node-not-ready",
    ProbeFailing = "probe-failing",
    ReadinessGate = "readiness-gate",
    Waiting = "waiting",
    Finalizer = "finalizer",
    Overdue = "overdue",
    Deadline = "deadline",
    Failed = "failed",
    HpaCapped = "hpa-capped",
}
