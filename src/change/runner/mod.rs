//! The one state machine that carries out plans, for dashboard and commands.

mod consent;
mod delivery;
mod operation;
mod pacer;
mod queue;
mod record;
pub use consent::{Approved, Question};
pub use delivery::{Answer, Doubt, Errand, LINK_PATIENCE, Observed, Obstacle, Setback};
pub use operation::Operation;
pub use pacer::{Hindered, News, Paced};
pub use queue::{Entry, Irreversible, OperationId, Runner};
pub use record::{Activity, RunFact, StepState};
