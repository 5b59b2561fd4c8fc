//! One file for each change, and what those of the template share.

mod bounds;
mod cost;
mod job_policy;
mod new_revision;
mod pace;
mod pause;
mod remove;
mod restart;
mod restore;
mod scale;
mod undo;
pub use bounds::{Bounds, BoundsFact, SetBounds};
pub use cost::{CostEdit, CostFact, GOES_FIRST, PROTECTED, SetCosts};
pub use job_policy::{JobPolicyFact, SetJobPolicy};
pub use new_revision::RolloutFact;
pub use pace::{PaceFact, SetPace};
pub use pause::{PauseEffect, PauseFact, SetPaused};
pub use remove::{
    Evictions, REPLACEMENT_TIMEOUT, Remove, RemoveFact, Replacements, TakeReplacements,
};
pub use restart::{Restart, RestartFact};
pub use restore::RestoreFact;
pub use scale::{CostsSettling, Instalments, Scale, ScaleDown, ScaleFact};
pub use undo::{Undo, UndoFact};
