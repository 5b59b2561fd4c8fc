//! Warnings, by their public ids.

use serde::Serialize;

use super::fact::{Fact, Statement, state};

#[derive(Clone, Debug)]
pub struct Warning {
    pub id: WarningId,
    pub message: Statement,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum WarningId {
    Hpa,
    HpaUnknown,
    HpaSuspended,
    Keda,
    Gitops,
    ApplyResetsReplicas,
    Pdb,
    Paused,
    CostOutranked,
    Emulated,
    Controlled,
    BrokenPod,
    DeletesClaims,
    BadRevision,
    Quota,
    Floor,
    Outage,
    Cordon,
    HalfStep,
    OldSwitch,
    LeftPaused,
    FieldConflict,
    ApplyKeepsFields,
}

impl WarningId {
    pub fn says(self, fact: impl Fact + 'static) -> Warning {
        Warning {
            id: self,
            message: state(fact),
        }
    }
}
