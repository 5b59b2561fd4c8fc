//! What follows from the objects: each workload's standing, and its timeline.

mod assessed;
mod clock;
mod intervention;
mod judge;
mod omissions;
mod policy;
mod revisions;
mod rollout;
mod timeline;
pub use assessed::Model;
pub use clock::Clock;
pub use intervention::Intervention;
pub use omissions::{BlindSpot, Omissions};
pub use policy::Policy;
pub use revisions::{Presence, RevisionSummary};
pub use rollout::{Rollout, State};
pub use timeline::{Happening, Sample, Timeline};
