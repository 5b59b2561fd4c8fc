//! The one state machine that carries out plans, for dashboard and commands.

pub mod consent;
pub mod delivery;
pub mod operation;
pub mod pacer;
pub mod queue;
pub mod record;
