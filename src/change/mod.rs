//! From what the operator wants to what will be sent, and through it step by
//! step. Nothing here sends anything, and what it has to say is typed facts.

mod changes;
mod diff;
mod dossier;
mod fact;
mod field_diff;
mod forecast;
mod hold;
mod impact;
mod intent;
mod kubectl;
mod moved;
mod narrowing;
mod next_apply;
mod opposition;
mod pace_fields;
mod pacer_rule;
mod pacer_step;
mod plan;
#[cfg(test)]
mod policy_tests;
mod quota_fit;
mod remedy_command;
mod runner;
mod sequel;
mod step;
mod subject;
mod tally;
#[cfg(test)]
mod tests;
mod warnings;
mod write;
mod young_pods;
pub use changes::{
    ANNOTATIONS_LIMIT, Annotate, AnnotateFact, AtFloor, AwaitPacer, Besides, Bounds, BoundsFact,
    ContainerEdit, ContainersFact, CordonFact, Cordoning, CostEdit, CostFact, CostsSettling,
    DaemonLimitsFact, EVERY_CONTAINER, Evictions, GOES_FIRST, Instalments, JobPolicyFact,
    NextEviction, Nudge, NudgeFact, Omit, OmitFact, PROTECTED, PaceFact, PacerAnswer, PauseEffect,
    PauseFact, READY_TIMEOUT, REPLACEMENT_TIMEOUT, ReadyReplacements, Remove, RemoveFact, Replace,
    ReplaceFact, Replacements, Restart, RestartFact, RestoreFact, Revert, RevertFact, RolloutFact,
    Scale, ScaleDown, ScaleFact, SetBounds, SetContainers, SetCosts, SetDaemonLimits, SetJobPolicy,
    SetPace, SetPaused, TakeReplacements, ToRevision, Undo, UndoFact, leave_node, propose_each,
};
pub use diff::{DiffLine, template_diff};
pub use dossier::{Histories, HistoryUnread, TemplateChange, Witness};
pub use fact::{Refusal, state};
pub use field_diff::{FieldDiff, changed_fields, outline};
pub use forecast::{Excess, Forecast, Uncovered};
pub use hold::AwaitController;
pub use impact::{Impact, Outage};
pub use intent::{Change, Intent, Proposal};
pub use kubectl::Kubectl;
pub use moved::{Drift, Found, Moved};
pub use next_apply::NextApply;
pub use opposition::{Opposition, Reaction, Unread, standing_warnings};
pub use pace_fields::{
    ForeignEdit, NATIVE_FIELD, NativeSupport, OnEdit, PaceFields, PolicyRequest, SwitchRefusal,
};
pub use pacer_rule::{WaitReason, choose};
pub use pacer_step::{PacerStep, StepFact, resuming};
pub use plan::{LeftOut, PacerOrder, Plan, Victims};
pub use quota_fit::QuotaFit;
pub use runner::{
    Activity, Answer, Approved, Doubt, Entry, Errand, Hindered, Irreversible, LINK_PATIENCE, News,
    Observed, Obstacle, Operation, OperationId, Paced, Question, RunFact, Runner, Setback,
    StepState,
};
pub use sequel::{Announcement, Note};
pub use step::{Debt, Ending};
pub use subject::{Author, Subject, Unchangeable, World};
pub use tally::{Counted, TALLY_TIMEOUT, Tally};
pub use warnings::{Warning, WarningId};
pub use write::{FieldChange, Write, disowning, value_at};
pub use young_pods::YoungPodsGoFirst;
