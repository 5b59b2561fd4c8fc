//! Warnings, by their public ids.

use serde::Serialize;

#[derive(Clone, Debug)]
pub struct Warning {
    pub id: WarningId,
    pub message: String,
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
    ServiceGap,
    KilledAtDeadline,
    StopsTooSoon,
    NoReadinessProbe,
    ConfigChanged,
    ConfigMissing,
    Unschedulable,
    Volume,
}

impl WarningId {
    pub fn name(self) -> String {
        let name = serde_json::json!(self);
        name.as_str().unwrap_or_default().into()
    }

    pub fn says(self, message: impl ToString) -> Warning {
        Warning {
            id: self,
            message: message.to_string(),
        }
    }
}
