//! The list of kinds.

use std::fmt::{self, Display, Formatter};

use super::spec::{Ability, Controller, CurrentRevision, HeldBy, KindSpec, Lack};

macro_rules! kinds {
    ($($kind:ident in $file:ident,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Kind {
            $($kind,)*
        }

        impl Kind {
            pub const ALL: [Self; [$(Self::$kind),*].len()] = [$(Self::$kind),*];

            pub fn spec(self) -> &'static KindSpec {
                match self {
                    $(Self::$kind => &super::$file::SPEC,)*
                }
            }
        }
    };
}

kinds! {
    Deployment in deployment,
    StatefulSet in stateful_set,
    DaemonSet in daemon_set,
    Job in job,
    ReplicaSet in replica_set,
    ReplicationController in replication_controller,
    DeploymentConfig in deployment_config,
    ArgoRollout in argo_rollout,
}

/// A kind, and why it cannot do what was asked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Lacking {
    pub kind: Kind,
    pub lack: Lack,
}

impl Display for Lacking {
    fn fmt(&self, out: &mut Formatter) -> fmt::Result {
        let why = match self.lack {
            Lack::ScalesByOrdinal => "scales down by ordinal, whichever pod you would choose",
            Lack::AlwaysWaits => "always waits for a pod to end before it replaces it",
            Lack::NoPause => "cannot be paused",
            Lack::NoPolicy => "has no replacement policy",
            Lack::OnePerNode => "runs one pod on each node, and does not scale",
            Lack::RunsToCompletion => "runs to completion, and does not scale",
            Lack::CountsEvictions => "counts an evicted pod as a failure",
            Lack::NoRollouts => "does not roll out",
            Lack::LeftTo(tool) => &format!(
                "can only be scaled, annotated and given costs here: use {tool} for the rest"
            ),
        };
        write!(out, "A {} {why}.", self.kind.name())
    }
}

impl Kind {
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn name(self) -> &'static str {
        self.spec().name
    }

    pub fn short_name(self) -> &'static str {
        self.spec().short_name
    }

    /// Whether it is its own, and only, revision.
    pub fn is_standalone(self) -> bool {
        self.spec().revisions == HeldBy::Itself
    }

    /// Whether its pods are its own, and not its revisions'.
    pub fn owns_pods_of_revisions(self) -> bool {
        matches!(self.spec().revisions, HeldBy::ControllerRevisions { .. })
    }

    /// If so, and they cannot be read, new pods cannot be told from old.
    pub fn knows_current_only_by_revisions(self) -> bool {
        self.spec().current == CurrentRevision::HighestNumber
    }

    pub fn is_deployment(self) -> bool {
        self.spec().controller == Controller::Deployment
    }

    pub fn check(self, ability: Ability) -> Result<(), Lacking> {
        let checked = self.spec().abilities.check(ability);
        checked.map_err(|lack| Lacking { kind: self, lack })
    }

    pub fn can(self, ability: Ability) -> bool {
        self.check(ability).is_ok()
    }
}
