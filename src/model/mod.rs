//! What we know about the cluster, and what follows from it. It does no I/O and reads no clock.

#[cfg(test)]
pub mod fixtures;
mod kinds;
mod objects;
mod scale_down;
mod status;
mod store;
#[cfg(test)]
mod tests;

pub use kinds::kind::{Kind, Lacking, NormalReason, ObjectRef, Resource};
pub use kinds::spec::{Ability, ApiPath, Controller, HeldBy, Lack, PodLabel};
pub use kinds::specifics::{ArgoProgress, CREATED_BY_HAND, Job, Ordinals, Specifics};
pub use kinds::specs::DEPLOYMENT_REVISION;
pub use objects::backend::{
    Backend, BackendContainer, ContainerPort, Endpoints, Labels, OtherPod, Protocol, Served,
};
pub use objects::deletion::{ContainerEnd, Deletion, Disruption};
pub use objects::disruption_budget::{BudgetLimit, DisruptionBudget};
pub use objects::eviction_notes::{
    DO_NOT_DISRUPT, EVICTING_ANNOTATION, EvictionNotes, EvictionNotice, Protection, SAFE_TO_EVICT,
};
pub use objects::gitops::{
    Application, Exemption, FLUX_DRIFT_DETECTION, FLUX_OFF, FLUX_RECONCILE, GitOps, GitOpsObject,
    Parent, SAVED_SYNC_ANNOTATION, SyncMode, Tool,
};
pub use objects::input::{
    Amounts, AnnotationEdit, ImageEdit, check_name, parse_cost, parse_count, parse_duration,
};
pub use objects::invalid_input::InvalidInput;
pub use objects::manager::{FieldManager, SpecOwner};
pub use objects::neighbours::{Autoscaler, ClusterEvent, OUR_REASON};
pub use objects::node::{
    AntiAffinity, ClusterNode, HOSTNAME_LABEL, NodeRules, NodeSpec, Taint, Toleration,
};
pub use objects::own_rollout::OwnRollout;
pub use objects::pacer_pause::{
    PACER_MANAGER_SUFFIX, PACER_PAUSED_LABEL, PACER_SEEN_LABEL, PacerPause,
};
pub use objects::pod::{COST_ANNOTATION, Class, Cost, Counts, Owner, Phase, Pod};
pub use objects::position::{ChangedField, Position, movement};
pub use objects::quantity::Quantity;
pub use objects::quota::{AddedBy, Addition, Demand, Quota, QuotaLimit, QuotaScope};
pub use objects::reading::{Access, ConfigMap, Node, ObjectName, Reading};
pub use objects::revision::Revision;
pub use objects::revision_history::{
    Annotated, ContainerChoice, HistoryQuery, LogSource, LogTail, RevisionHistory, StoredRevision,
    TemplateContainer, TemplateState,
};
pub use objects::scope::{Lifetime, Scope, Target};
pub use objects::secrets::{
    CHANGE_CAUSE, may_quote_an_application, without_application_text, without_arguments,
    without_free_text,
};
pub use objects::selector::{Requirement, Selector};
pub use objects::service::{Mismatch, Service, ServiceEdit, ServicePort, TargetPort};
pub use objects::short_names::{cluster_in, context_label, shorten, shorten_image, split_tag};
pub use objects::strategy::{
    APPLIED_LABEL, Amount, NativePolicy, ORIGINAL_LABEL, SavedStrategy, Strategy, StrategyFields,
};
pub use objects::template::{
    ConfigMapUse, ContainerSummary, DEFAULT_SCHEDULER, HASH_LABEL, Placement, RESTARTED_AT,
    Resources, TEMPLATE_PARTS, Template,
};
pub use objects::template_diff::{
    DiffLine, FieldDiff, changed_fields, digest, show_value, template_diff,
};
pub use objects::text::{Text, clean, clean_message, count_of, name_list, to_ascii};
pub use objects::time::{Clock, Time, age, countdown, format_duration, stopwatch};
pub use objects::uid::Uid;
pub use objects::unreverted_change::{
    ANNOTATION_NOTE, CORDON_LABEL_END, Noted, UnrevertedChange, note_labels,
};
pub use objects::workload::{ControlledBy, Progress, ProgressReason, Workload, WorkloadStatus};
pub use scale_down::order::Place;
pub use scale_down::spread::Resize;
pub use scale_down::victims::Prediction;
pub use status::bad_nodes::BadNode;
pub use status::config_changes::{ConfigChange, Configuration};
pub use status::drains::{Drain, DrainSign, drains};
pub use status::headroom::{Headroom, Overrun};
pub use status::intervention::Intervention;
pub use status::measures::{Measured, Measures};
pub use status::model::Model;
pub use status::omissions::{BlindSpot, Omissions};
pub use status::ownership::{Correction, Ownership};
pub use status::past_causes::{CauseRecord, failing_revision};
pub use status::policy::Policy;
pub use status::reconstruct::{concerns, reconstruct};
pub use status::releases::{Release, releases};
pub use status::revisions::{Presence, RevisionSummary};
pub use status::rollout::{PacerState, Rollout, State};
pub use status::rollout_start::{RECENT, RolloutStart, Untraceable};
pub use status::rollout_starts::RolloutStarts;
pub use status::services::{LostBy, PortLoss, PortStatus};
pub use status::stop::Stopped;
pub use status::stops::{StopCounts, Stops};
pub use status::summary::{details, service_lines, services_unchecked, why};
pub use status::time_left::{PodTimes, Simulation, TimeLeft, just_created};
pub use status::timeline::{Sample, Timeline, TimelineEvent};
pub use status::track_record::{TrackRecord, TrackRecords};
pub use status::urgency::{Harm, Urgency};
pub use store::Store;
pub use store::event::{Event, Object, Verbatim};
pub use store::link::{Health, Link};
