//! What we know about the cluster, and what follows from it, as typed facts.
//! No I/O and no clock: time is an argument.

mod assess;
#[cfg(test)]
pub mod fixtures;
mod kinds;
mod objects;
mod scale_down;
mod store;
#[cfg(test)]
mod tests;

pub use assess::assessed::Model;
pub use assess::bad_nodes::BadNode;
pub use assess::clock::Clock;
pub use assess::headroom::{Headroom, Overrun};
pub use assess::intervention::Intervention;
pub use assess::measures::{Measured, Measures};
pub use assess::omissions::{BlindSpot, Omissions};
pub use assess::onset::{Onset, Onsets, RECENT, Untraceable};
pub use assess::policy::Policy;
pub use assess::reconstruct::{concerns, reconstruct};
pub use assess::releases::{Release, releases};
pub use assess::revisions::{Presence, RevisionSummary};
pub use assess::rollout::{PacerState, Rollout, State};
pub use assess::summary::{facts, why};
pub use assess::time_left::{Simulation, TimeLeft, just_created};
pub use assess::timeline::{Happening, Sample, Timeline};
pub use assess::track_record::{TrackRecord, TrackRecords};
pub use assess::urgency::Urgency;
pub use kinds::argo_rollout::ArgoProgress;
pub use kinds::deployment::DEPLOYMENT_REVISION;
pub use kinds::job::{CREATED_BY_HAND, Job};
pub use kinds::kind::{Kind, Lacking};
pub use kinds::resource::{NormalReason, ObjectRef, Resource};
pub use kinds::spec::{Ability, ApiPath, Controller, HeldBy, Lack, PodLabel};
pub use kinds::specifics::Specifics;
pub use kinds::stateful_set::Ordinals;
pub use objects::change_cause::{CHANGE_CAUSE, without_arguments};
pub use objects::demand::{AddedBy, Addition, Demand};
pub use objects::edits::{Amounts, AnnotationEdit, ImageEdit};
pub use objects::input::{InvalidInput, check_name, parse_cost, parse_count};
pub use objects::manager::{FLUX_SWITCH, FieldManager, GitOps, SpecOwner};
pub use objects::neighbours::{Autoscaler, ClusterEvent, DisruptionBudget, OUR_REASON};
pub use objects::pacer_pause::{
    PACER_MANAGER_SUFFIX, PACER_PAUSED_LABEL, PACER_SEEN_LABEL, PacerPause,
};
pub use objects::pacing::{
    APPLIED_LABEL, Amount, NativePolicy, ORIGINAL_LABEL, Pacing, SavedPacing, Strategy,
};
pub use objects::pod::{COST_ANNOTATION, Class, Cost, Counts, Deletion, Owner, Phase, Pod};
pub use objects::quantity::Quantity;
pub use objects::quota::{Quota, QuotaLimit, QuotaScope};
pub use objects::revision::Revision;
pub use objects::revision_history::{
    Annotated, ContainerChoice, HistoryQuery, LogTail, RevisionHistory, StoredRevision,
    TemplateContainer, TemplateState,
};
pub use objects::safe_text::{
    may_quote_an_application, without_application_text, without_free_text,
};
pub use objects::scope::{Lifetime, Scope, Target};
pub use objects::selector::{Requirement, Selector};
pub use objects::standing_change::{Dial, Noted, Position, StandingChange, movement};
pub use objects::template::{
    ContainerSummary, DEFAULT_SCHEDULER, Placement, RESTARTED_AT, Resources, TEMPLATE_PARTS,
    Template,
};
pub use objects::template_diff::{
    DiffLine, FieldDiff, changed_fields, digest, show_value, template_diff,
};
pub use objects::text::{Text, clean, clean_message, count_of, name_list, to_ascii};
pub use objects::time::{Time, age, countdown, format_duration, stopwatch};
pub use objects::uid::Uid;
pub use objects::workload::{ControlledBy, Progress, ProgressReason, Workload, WorkloadStatus};
pub use scale_down::order::Place;
pub use scale_down::spread::Resize;
pub use scale_down::victims::Prediction;
pub use store::event::{Event, Object, Verbatim};
pub use store::link::{Health, Link};
pub use store::objects::Store;
