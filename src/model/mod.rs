//! What we know about the cluster, and what follows from it, as typed facts.
//! No I/O and no clock: time is an argument.

mod assess;
mod causes;
#[cfg(test)]
pub mod fixtures;
mod kinds;
mod objects;
mod scale_down;
mod store;
#[cfg(test)]
mod tests;
pub use assess::{
    BadNode, BlindSpot, Happening, Headroom, Intervention, Model, Omissions, Policy, Presence,
    RevisionSummary, Rollout, Sample, State, Timeline, TrackRecord, TrackRecords,
};
#[cfg(test)]
pub use causes::Patience;
pub use causes::{
    Cause, CauseId, Condition, Confinement, ContainerEvidence, ContainerExit, ContainerRole,
    ContainerState, Detail, Diagnosis, Evidence, Gist, Remedy, Situation,
};
pub use kinds::{
    Ability, ApiPath, ArgoProgress, DEPLOYMENT_REVISION, HeldBy, Job, Kind, Lack, Lacking,
    NormalReason, ObjectRef, Ordinals, PodLabel, Resource, Specifics,
};
pub use objects::{
    APPLIED_LABEL, Alteration, Amount, Amounts, Annotated, AnnotationEdit, Autoscaler,
    COST_ANNOTATION, Class, ClusterEvent, ContainerChoice, ContainerSummary, Cost, Counts,
    Deletion, Demand, DisruptionBudget, FLUX_SWITCH, FieldManager, GitOps, ImageEdit, InvalidInput,
    LogTail, NativePolicy, ORIGINAL_LABEL, Owner, Pacing, Phase, Pod, Progress, ProgressReason,
    Quantity, Quota, QuotaLimit, QuotaScope, Requirement, Revision, RevisionHistory, SavedPacing,
    Scope, Selector, StepSize, StoredRevision, Strategy, Target, Template, TemplateContainer,
    TemplateState, Text, Time, Uid, Workload, WorkloadStatus, check_name, clean, clean_message,
    parse_cost, parse_count,
};
pub use scale_down::{Criterion, Place, Placing, Prediction, Resize};
pub use store::{Event, Health, Link, Object};
