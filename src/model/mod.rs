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
    BadNode, BlindSpot, Happening, Headroom, Intervention, Measured, Measures, Model, Omissions,
    Onset, Onsets, PacerState, PodStep, Policy, Presence, RECENT, Release, RevisionSummary,
    Rollout, Sample, Simulation, State, TimeLeft, Timeline, TrackRecord, TrackRecords, Untraceable,
    concerns, reconstruct, releases,
};
#[cfg(test)]
pub use causes::Patience;
pub use causes::{
    Cause, CauseId, Condition, Confinement, ContainerEvidence, ContainerExit, ContainerRole,
    ContainerState, Detail, Diagnosis, Evidence, Gist, Remedy, Situation,
};
pub use kinds::{
    Ability, ApiPath, ArgoProgress, CREATED_BY_HAND, DEPLOYMENT_REVISION, HeldBy, Job, Kind, Lack,
    Lacking, NormalReason, ObjectRef, Ordinals, PodLabel, Resource, Specifics,
};
pub use objects::{
    APPLIED_LABEL, AddedBy, Addition, Alteration, Amount, Amounts, Annotated, AnnotationEdit,
    Autoscaler, CHANGE_CAUSE, COST_ANNOTATION, Class, ClusterEvent, ContainerChoice,
    ContainerSummary, ControlledBy, Cost, Counts, DEFAULT_SCHEDULER, Deletion, Demand, Dial,
    DisruptionBudget, FLUX_SWITCH, FieldManager, GitOps, HistoryQuery, ImageEdit, InvalidInput,
    Lifetime, LogTail, NativePolicy, Noted, ORIGINAL_LABEL, OUR_REASON, Owner,
    PACER_MANAGER_SUFFIX, PACER_PAUSED_LABEL, PACER_SEEN_LABEL, PacerPause, Pacing, Phase,
    Placement, Pod, Position, Progress, ProgressReason, Quantity, Quota, QuotaLimit, QuotaScope,
    RESTARTED_AT, Requirement, Resources, Revision, RevisionHistory, SavedPacing, Scope, Selector,
    SpecOwner, StandingChange, StoredRevision, Strategy, TEMPLATE_PARTS, Target, Template,
    TemplateContainer, TemplateState, Text, Time, Uid, Workload, WorkloadStatus, check_name, clean,
    clean_message, parse_cost, parse_count, without_application_text, without_arguments,
    without_free_text,
};
pub use scale_down::{Criterion, Place, Placing, Prediction, Resize};
pub use store::{Event, Health, Link, Object, Verbatim};
