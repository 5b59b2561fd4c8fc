//! The slim records that we keep of the cluster's objects, and their parts.

mod change_cause;
mod clean;
mod demand;
mod edits;
mod input;
mod manager;
mod neighbours;
mod pacer_pause;
mod pacing;
mod pod;
mod quantity;
mod quota;
mod revision;
mod revision_history;
mod safe_text;
mod scope;
mod selector;
mod standing_change;
mod template;
mod time;
mod uid;
mod workload;
pub use change_cause::{CHANGE_CAUSE, without_arguments};
pub use clean::{Text, clean, clean_message};
pub use demand::{AddedBy, Addition, Demand};
pub use edits::{Amounts, AnnotationEdit, ImageEdit};
pub use input::{InvalidInput, check_name, parse_cost, parse_count};
pub use manager::{FLUX_SWITCH, FieldManager, GitOps, SpecOwner};
pub use neighbours::{Autoscaler, ClusterEvent, DisruptionBudget, OUR_REASON};
pub use pacer_pause::{PACER_MANAGER_SUFFIX, PACER_PAUSED_LABEL, PACER_SEEN_LABEL, PacerPause};
pub use pacing::{
    APPLIED_LABEL, Amount, NativePolicy, ORIGINAL_LABEL, Pacing, SavedPacing, StepSize, Strategy,
};
pub use pod::{COST_ANNOTATION, Class, Cost, Counts, Deletion, Owner, Phase, Pod};
pub use quantity::Quantity;
pub use quota::{Quota, QuotaLimit, QuotaScope};
pub use revision::Revision;
pub use revision_history::{
    Annotated, ContainerChoice, HistoryQuery, LogTail, RevisionHistory, StoredRevision,
    TemplateContainer, TemplateState,
};
pub use safe_text::{may_quote_an_application, without_application_text, without_free_text};
pub use scope::{Lifetime, Scope, Target};
pub use selector::{Requirement, Selector};
pub use standing_change::{Dial, Noted, Position, StandingChange};
pub use template::{
    Alteration, ContainerSummary, DEFAULT_SCHEDULER, Placement, RESTARTED_AT, Resources,
    TEMPLATE_PARTS, Template,
};
pub use time::Time;
pub use uid::Uid;
pub use workload::{ControlledBy, Progress, ProgressReason, Workload, WorkloadStatus};
