//! What follows from the objects: each workload's standing, and its timeline.

mod assessed;
mod bad_nodes;
mod clock;
mod headroom;
mod intervention;
mod judge;
mod omissions;
mod policy;
mod revisions;
mod rollout;
mod timeline;
mod track_record;
mod urgency;
pub use assessed::Model;
pub use bad_nodes::BadNode;
pub use clock::Clock;
pub use headroom::{Headroom, Overrun};
pub use intervention::Intervention;
pub use omissions::{BlindSpot, Omissions};
pub use policy::Policy;
pub use revisions::{Presence, RevisionSummary};
pub use rollout::{Rollout, State};
pub use timeline::{Happening, Sample, Timeline};
pub use track_record::{TrackRecord, TrackRecords};
