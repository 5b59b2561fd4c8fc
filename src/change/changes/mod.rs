//! One file for each change, and what those of the template share.

mod annotate;
mod await_pacer;
mod bounds;
mod cordon;
mod cost;
mod daemon_limits;
mod job_policy;
mod left_out;
mod new_revision;
mod nudge;
mod pace;
mod pause;
mod remove;
mod replace;
mod restart;
mod restore;
mod revert;
mod scale;
mod set_containers;
mod undo;
pub use annotate::{ANNOTATIONS_LIMIT, Annotate, AnnotateFact};
pub use await_pacer::{AwaitPacer, PacerAnswer};
pub use bounds::{Bounds, BoundsFact, SetBounds};
pub use cordon::{CordonFact, Cordoning, leave_node};
pub use cost::{CostEdit, CostFact, GOES_FIRST, PROTECTED, SetCosts};
pub use daemon_limits::{DaemonLimitsFact, SetDaemonLimits};
pub use job_policy::{JobPolicyFact, SetJobPolicy};
pub use left_out::{Omit, OmitFact, propose_each};
pub use new_revision::RolloutFact;
pub use nudge::{Nudge, NudgeFact};
pub use pace::{PaceFact, SetPace};
pub use pause::{PauseEffect, PauseFact, SetPaused};
pub use remove::{
    Evictions, REPLACEMENT_TIMEOUT, Remove, RemoveFact, Replacements, TakeReplacements,
};
pub use replace::{AtFloor, NextEviction, READY_TIMEOUT, ReadyReplacements, Replace, ReplaceFact};
pub use restart::{Restart, RestartFact};
pub use restore::RestoreFact;
pub use revert::{Revert, RevertFact};
pub use scale::{CostsSettling, Instalments, Scale, ScaleDown, ScaleFact};
pub use set_containers::{ContainerEdit, ContainersFact, EVERY_CONTAINER, SetContainers};
pub use undo::{Besides, ToRevision, Undo, UndoFact};
